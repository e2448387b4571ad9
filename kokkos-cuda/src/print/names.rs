//! The C++ names of things. Each recalls the user's name, and ends in a number that makes it unique
//! and keeps it from being a keyword or one of the library's names.

use kokkos_ir::Record;
use kokkos_ir::program::{Function, FunctionId, Local, Program, TableId, Value};

/// The name that profilers show for a kernel with this label.
pub(crate) fn entry_name(label: &str) -> String {
    let mut name = String::from("kokkos");
    for word in label.split(|c: char| !c.is_ascii_alphanumeric()) {
        if !word.is_empty() {
            name.push('_');
            name.push_str(word);
        }
    }
    name.truncate(200);
    name
}

/// `name` in the letters that C++ takes everywhere.
fn plain(name: &str) -> String {
    let mut letters = String::new();
    for c in name.trim_start_matches("r#").chars() {
        match c {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => letters.push(c),
            '.' => letters.push('_'),
            _ => letters += &format!("u{:x}", u32::from(c)),
        }
    }
    letters
}

/// `name` as the start of an identifier. One that started with `_` might be a macro's.
pub(super) fn stem(name: &str) -> String {
    let name = plain(name.trim_start_matches("__kokkos").trim_start_matches('_'));
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("v{name}")
    }
}

pub(super) fn value(function: &Function, value: Value) -> String {
    match function.values[value.0].name {
        Some(name) => format!("{}_v{}", stem(name), value.0),
        None => format!("v{}", value.0),
    }
}

pub(super) fn local(function: &Function, local: Local) -> String {
    let name = function.locals[local.0].name.unwrap_or("local");
    format!("{}_l{}", stem(name), local.0)
}

pub(super) fn capture(program: &Program, number: usize) -> String {
    format!("{}_c{number}", stem(program.captures[number].name))
}

pub(super) fn function(program: &Program, id: FunctionId) -> String {
    format!("{}_f{}", stem(program.function(id).name), id.0)
}

pub(super) fn table(id: TableId) -> String {
    format!("table{}", id.0)
}

/// The name of a record's field number `position`.
///
/// An ordinary field `value` is `value_`, which is how the library names the fields of `Loc`.
pub(super) fn member(record: &Record, position: usize) -> String {
    let original = record.fields[position].name;
    let name = plain(original);
    if let Some(variant) = record
        .variants
        .iter()
        .find(|variant| variant.fields.contains(&position))
    {
        return format!("{}_{name}_{position}", stem(variant.name));
    }
    // Two names that `plain` has changed may be equal.
    if name == original && name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        format!("{name}_")
    } else {
        format!("field_{name}_{position}")
    }
}
