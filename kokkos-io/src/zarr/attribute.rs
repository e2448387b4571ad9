//! The values that an attribute may have: those that are read back as they were given.

use castaway::cast;
use serde_json::Value;

/// serde_json reads 127 levels, and the metadata around an attribute takes two.
const MAX_DEPTH: usize = 125;

/// How the names of vectors, slices and arrays begin.
const LIST_PREFIXES: [&str; 3] = ["alloc::vec::Vec<", "&[", "["];

const NOT_FINITE: &str = "JSON has no NaN or infinity; save it as a string, or in an array";

/// Converts `value`, or says why JSON cannot hold it.
pub(super) fn convert<T: Into<Value>>(value: T) -> Result<Value, String> {
    // Converting turns NaN and infinity into null, so only the type can tell them from a null that
    // was meant.
    if has_non_finite_option::<T, f64>(&value) || has_non_finite_option::<T, f32>(&value) {
        return Err(NOT_FINITE.into());
    }
    let value = value.into();
    let float_depth = depth_of_floats(std::any::type_name::<T>());

    // The value may be too deep for recursion, so its parts are kept in a list, each with its
    // depth.
    let mut unvisited = vec![(&value, 0)];
    while let Some((part, depth)) = unvisited.pop() {
        match part {
            Value::Null if Some(depth) == float_depth => return Err(NOT_FINITE.into()),
            Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => {
                dismantle(value);
                return Err(format!(
                    "it has more than {MAX_DEPTH} levels, and could not be read; flatten it"
                ));
            }
            Value::Array(items) => unvisited.extend(items.iter().map(|item| (item, depth + 1))),
            Value::Object(fields) => {
                unvisited.extend(fields.values().map(|field| (field, depth + 1)))
            }
            _ => {}
        }
    }
    Ok(value)
}

/// Whether `value` is an optional float `F`, or a list of those, and holds NaN or infinity.
fn has_non_finite_option<T, F>(value: &T) -> bool
where
    F: castaway::LifetimeFree + Copy + Into<f64>,
{
    let options = if let Ok(option) = cast!(value, &Option<F>) {
        std::slice::from_ref(option)
    } else if let Ok(list) = cast!(value, &Vec<Option<F>>) {
        list.as_slice()
    } else {
        &[]
    };
    options
        .iter()
        .flatten()
        .any(|&float| !float.into().is_finite())
}

/// For a float, or vectors, slices and arrays of floats, how many levels of lists are around each
/// float.
///
/// That is 0 for `f64`, 1 for `Option<Vec<f64>>`, and 2 for `Vec<[f32; 3]>`.
///
/// A null at that depth was not finite. No other type gets an answer, and neither does one whose
/// floats are optional. A bound on the type would be surer than its name, but `Into<Value>` is all
/// that callers promise.
fn depth_of_floats(type_name: &str) -> Option<usize> {
    let mut rest = type_name;
    let mut depth = 0;
    let mut is_optional = false;
    loop {
        if let Some(inner) = LIST_PREFIXES
            .iter()
            .find_map(|prefix| rest.strip_prefix(prefix))
        {
            rest = inner;
            depth += 1;
            is_optional = false;
        } else if let Some(inner) = rest.strip_prefix("core::option::Option<") {
            rest = inner;
            is_optional = true;
        } else {
            break;
        }
    }
    let element = rest.split(['>', ']', ';', ',']).next();
    let is_float = matches!(element, Some("f32" | "f64"));
    if is_float && !is_optional {
        Some(depth)
    } else {
        None
    }
}

/// Drops `value` without the recursion that would overflow the stack if it is very deep.
fn dismantle(value: Value) {
    let mut parts = vec![value];
    while let Some(part) = parts.pop() {
        match part {
            Value::Array(items) => parts.extend(items),
            Value::Object(fields) => parts.extend(fields.into_values()),
            _ => {}
        }
    }
}
