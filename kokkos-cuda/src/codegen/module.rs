//! What the functions of one program share: type definitions, constants and fault sites.

use kokkos_core::ir::syntax::Line;
use kokkos_core::ir::{Number, Type};
use std::fmt::Write;

/// A place where a kernel can fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub(crate) file: &'static str,
    pub(crate) line: Line,
    pub(crate) check: Check,
}

/// What failed, and so which values the device records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    /// No values.
    Message(&'static str),
    /// The index.
    ArrayBounds { len: usize },
    /// The index, the extent and the view's number.
    ViewBounds { axis: usize, is_signed: bool },
}

#[derive(Default)]
pub(super) struct Module {
    /// Each comes after those that it uses.
    pub(super) definitions: String,
    pub(super) sites: Vec<Site>,
    structs: Vec<(Type, String)>,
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

/// The C++ name of a field, which is never a keyword.
pub(super) fn member(field: &str) -> String {
    if field.starts_with(|c: char| c.is_ascii_digit()) {
        format!("_{field}")
    } else {
        format!("{}_", plain(field))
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
        format!("{}_{}", plain(name.trim_start_matches('_')), self.names).replace("__", "_")
    }

    pub(super) fn site(&mut self, site: Site) -> usize {
        self.sites.iter().position(|known| *known == site).unwrap_or_else(|| {
            self.sites.push(site);
            self.sites.len() - 1
        })
    }

    pub(super) fn define(&mut self, definition: &str) {
        let _ = writeln!(self.definitions, "{definition}\n");
    }

    /// The C++ type, defined now if it is new.
    pub(super) fn type_name(&mut self, ty: &Type) -> String {
        match ty {
            Type::Bool => "bool".into(),
            Type::Number(number) => number_name(*number),
            Type::Ref(target) => format!("{}*", self.type_name(target)),
            Type::Array(element, len) => format!("Array<{}, {len}>", self.type_name(element)),
            Type::Span(element, rank) => format!("Span<{}, {rank}>", self.type_name(element)),
            Type::Tuple(items) if items.is_empty() => "Unit".into(),
            Type::Tuple(items) => {
                self.define_tuple(items.len());
                let items: Vec<String> = items.iter().map(|item| self.type_name(item)).collect();
                format!("Tuple{}<{}>", items.len(), items.join(", "))
            }
            Type::Struct(name, fields) => {
                if let Some((_, known)) = self.structs.iter().find(|(known, _)| known == ty) {
                    return known.clone();
                }
                let members: String = fields
                    .iter()
                    .map(|field| format!("  {} {};\n", self.type_name(&field.ty), member(field.name)))
                    .collect();
                let name = self.fresh(name);
                self.define(&format!("struct {name} {{\n{members}}};"));
                self.structs.push((ty.clone(), name.clone()));
                name
            }
        }
    }

    fn define_tuple(&mut self, arity: usize) {
        // The library has pairs already.
        if arity == 2 || self.tuple_arities.contains(&arity) {
            return;
        }
        self.tuple_arities.push(arity);
        let parameters: Vec<String> = (0..arity).map(|k| format!("class T{k}")).collect();
        let members: String = (0..arity).map(|k| format!(" T{k} _{k};")).collect();
        self.define(&format!("template <{}> struct Tuple{arity} {{{members} }};", parameters.join(", ")));
    }
}
