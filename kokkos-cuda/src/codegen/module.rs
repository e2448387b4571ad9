//! What the functions of one program share: type definitions, constants and fault sites.

use super::call::Signature;
use kokkos_ir::syntax::Line;
use kokkos_ir::{Number, Record, Type};
use std::any::TypeId;
use std::fmt::Write;
use std::sync::Arc;

/// A place where a kernel can fail or print.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) file: &'static str,
    pub(crate) line: Line,
    pub(crate) check: Check,
}

/// What failed, and so which values the device records.
#[derive(Clone, Debug)]
pub(crate) enum Check {
    /// No values.
    Message(&'static str),
    /// The index.
    ArrayBounds { len: usize },
    /// The index, the extent and the view's number.
    ViewBounds { axis: usize, is_signed: bool },
    /// The bounds of a team loop.
    Range { is_signed: bool },
    /// The arguments of a `panic!`.
    Panic(Format),
    /// The arguments of a `print!`.
    Print { format: Format, to_stderr: bool },
}

/// How the host turns recorded arguments into text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub(crate) bytes: usize,
    pub(crate) text: fn(&[u8]) -> String,
}

#[derive(Default)]
pub(super) struct Module {
    /// Each comes after those that it uses.
    pub(super) definitions: String,
    pub(super) sites: Vec<Site>,
    /// Those that are printed, and those that are being printed, which have no signature yet.
    pub(super) functions: Vec<(TypeId, Option<Signature>)>,
    records: Vec<(Arc<Record>, String)>,
    tuple_arities: Vec<usize>,
    names: usize,
}

/// `name` in the letters that C++ takes everywhere.
fn plain(name: &str) -> String {
    let letter = |c: char| match c {
        _ if c.is_ascii_alphanumeric() || c == '_' => c.to_string(),
        '.' => "_".into(),
        _ => format!("u{:x}", u32::from(c)),
    };
    name.trim_start_matches("r#").chars().map(letter).collect()
}

/// The C++ name of a record's field number `position`, which is never a keyword.
pub(super) fn member(record: &Record, position: usize) -> String {
    let variant = record
        .variants
        .iter()
        .find(|variant| variant.fields.contains(&position));
    let name = plain(record.fields[position].name);
    // Two names that `plain` has changed may be equal, and a name that starts with `_` may be a macro's.
    let is_ordinary =
        name == record.fields[position].name && name.starts_with(|c: char| c.is_ascii_alphabetic());
    match variant {
        Some(variant) => format!("{}_{name}_{position}", plain(variant.name)),
        None if is_ordinary => format!("{name}_"),
        None => format!("field_{name}_{position}"),
    }
}

pub(super) fn number_name(number: Number) -> String {
    let class = match number {
        Number::Signed(_) => 'i',
        Number::Unsigned(_) => 'u',
        Number::Float(_) => 'f',
    };
    format!("{class}{}", 8 * number.bytes())
}

impl Module {
    /// A new identifier that recalls `name`.
    pub(super) fn fresh(&mut self, name: &str) -> String {
        self.names += 1;
        let name = plain(name.trim_start_matches("__kokkos").trim_start_matches('_'));
        let start = if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            ""
        } else {
            "v"
        };
        format!("{start}{name}_{}", self.names)
    }

    pub(super) fn site(&mut self, site: Site) -> usize {
        self.sites.push(site);
        self.sites.len() - 1
    }

    pub(super) fn define(&mut self, definition: &str) {
        let _ = writeln!(self.definitions, "{definition}\n");
    }

    /// The C++ type, defined now if it is new.
    pub(super) fn type_name(&mut self, ty: &Type) -> String {
        match ty {
            Type::Bool => "bool".into(),
            Type::Number(number) => number_name(*number),
            Type::Complex(part) => format!("Complex<{}>", number_name(*part)),
            Type::Ref(target) => format!("{}*", self.type_name(target)),
            Type::Array(element, len) => format!("Array<{}, {len}>", self.type_name(element)),
            Type::Span(element, rank) => format!("Span<{}, {rank}>", self.type_name(element)),
            Type::Tuple(items) if items.is_empty() => "Unit".into(),
            Type::Tuple(items) => {
                self.define_tuple(items.len());
                let items: Vec<String> = items.iter().map(|item| self.type_name(item)).collect();
                format!("Tuple{}<{}>", items.len(), items.join(", "))
            }
            Type::Record(record) => match self.records.iter().find(|(known, _)| known == record) {
                Some((_, name)) => name.clone(),
                None => self.define_record(record),
            },
        }
    }

    fn define_record(&mut self, record: &Arc<Record>) -> String {
        let (mut members, mut end) = (String::new(), 0usize);
        let padding = |from: usize, to: usize, align: usize| {
            if from.next_multiple_of(align) < to {
                format!("  u8 padding{from}[{}];\n", to - from)
            } else {
                String::new()
            }
        };
        for (position, field) in record.fields.iter().enumerate() {
            members += &padding(end, field.offset, field.ty.layout().align);
            members += &format!(
                "  {} {};\n",
                self.type_name(&field.ty),
                member(record, position)
            );
            end = field.offset + field.ty.layout().size;
        }
        let (name, size, align) = (
            self.fresh(record.name),
            record.layout.size,
            record.layout.align,
        );
        members += &padding(end, size, align);
        self.define(&format!(
            "struct alignas({align}) {name} {{\n{members}}};\nstatic_assert(sizeof({name}) == {size});"
        ));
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
        let members: String = (0..arity).map(|k| format!(" T{k} _{k};")).collect();
        self.define(&format!(
            "template <{}> struct Tuple{arity} {{{members} }};",
            parameters.join(", ")
        ));
    }
}
