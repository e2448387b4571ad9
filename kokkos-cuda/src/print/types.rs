//! The C++ form of types. Each record and tuple is defined when it is first named.

use super::code::Code;
use super::names;
use kokkos_ir::{Record, Type};
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Types {
    /// Each comes after those that it uses.
    definitions: Code,
    records: Vec<(Arc<Record>, String)>,
    tuple_arities: Vec<usize>,
}

impl Types {
    pub(super) fn name(&mut self, ty: &Type) -> String {
        match ty {
            Type::Bool | Type::Number(_) | Type::Complex(_) => ty.to_string(),
            Type::Ref(target) => format!("{}*", self.name(target)),
            Type::Array(item, len) => format!("Array<{}, {len}>", self.name(item)),
            Type::Span(element, rank) => format!("Span<{}, {rank}>", self.name(element)),
            Type::Tuple(items) if items.is_empty() => "Unit".into(),
            Type::Tuple(items) => {
                self.define_tuple(items.len());
                let items: Vec<String> = items.iter().map(|item| self.name(item)).collect();
                format!("Tuple{}<{}>", items.len(), items.join(", "))
            }
            Type::Record(_) if ty.is_fixed_sum() => "FixedSum".into(),
            Type::Record(record) => match self.records.iter().find(|(known, _)| known == record) {
                Some((_, name)) => name.clone(),
                None => self.define_record(record),
            },
        }
    }

    /// An element has rustc's layout, whose gaps may be larger than those that C++ would leave.
    fn define_record(&mut self, record: &Arc<Record>) -> String {
        let mut members = Vec::new();
        let mut end = 0;
        for (position, field) in record.fields.iter().enumerate() {
            let layout = field.ty.layout();
            members.extend(padding(end, field.offset, layout.align));
            members.push(format!(
                "{} {};",
                self.name(&field.ty),
                names::member(record, position)
            ));
            end = field.offset + layout.size;
        }
        let size = record.layout.size;
        let align = record.layout.align;
        members.extend(padding(end, size, align));

        let name = format!("{}_r{}", names::stem(record.name), self.records.len());
        let tail = format!(";\nstatic_assert(sizeof({name}) == {size});");
        self.definitions
            .item(format!("struct alignas({align}) {name}"), &members, &tail);
        self.records.push((record.clone(), name.clone()));
        name
    }

    fn define_tuple(&mut self, arity: usize) {
        // The library has pairs already.
        if arity == 2 || self.tuple_arities.contains(&arity) {
            return;
        }
        self.tuple_arities.push(arity);
        let parameters: Vec<String> = (0..arity).map(|k| format!("class T{k}")).collect();
        let members: Vec<String> = (0..arity).map(|k| format!("T{k} _{k};")).collect();
        let head = format!("template <{}> struct Tuple{arity}", parameters.join(", "));
        self.definitions.item(head, &members, ";");
    }

    pub(super) fn into_definitions(self) -> String {
        self.definitions.into_text()
    }
}

/// A member that fills the bytes from `from` to `to`, unless aligning to `align` does that.
fn padding(from: usize, to: usize, align: usize) -> Option<String> {
    (from.next_multiple_of(align) < to).then(|| format!("u8 padding{from}[{}];", to - from))
}

/// What follows a value of type `ty` to select its part at `position`.
pub(super) fn part_suffix(ty: &Type, position: usize) -> String {
    match ty {
        Type::Complex(_) => [".re_", ".im_"][position].into(),
        Type::Record(record) => format!(".{}", names::member(record, position)),
        Type::Array(..) => format!(".at[{position}]"),
        _ => format!("._{position}"),
    }
}

/// A value whose C++ type lists the numbers and `bool`s in `element`. See `atomics.cu`.
pub(super) fn primitive_fields(element: &Type) -> String {
    format!("{}{{}}", fields_at(element, 0))
}

fn fields_at(ty: &Type, offset: usize) -> String {
    match ty {
        Type::Complex(part) => fields_at(&Type::Array(Type::Number(*part).into(), 2), offset),
        Type::Array(item, len) => {
            format!(
                "Items<{offset}, {len}, {}, {}>",
                item.layout().size,
                fields_at(item, 0)
            )
        }
        Type::Record(_) if ty.is_fixed_sum() => format!("Field<{offset}, FixedSum>"),
        Type::Record(_) | Type::Tuple(_) => {
            let mut fields = Vec::new();
            for (position, part) in (0..).map_while(|position| ty.part(position)).enumerate() {
                fields.push(fields_at(&part, offset + ty.offset_of(position)));
            }
            format!("Fields<{}>", fields.join(", "))
        }
        _ => format!("Field<{offset}, {ty}>"),
    }
}
