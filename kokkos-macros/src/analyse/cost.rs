//! A rough price for calls, which decides how finely a launch is divided.

#[rustfmt::skip]
const CHEAP: [&str; 24] = [
    "abs", "min", "max", "clamp", "mul_add", "lit", "from", "as_f64", "to_bits", "from_bits", "copysign", "signum",
    "is_nan", "is_finite", "is_some", "is_none", "unwrap", "unwrap_or", "rotate_left", "rotate_right",
    "count_ones", "leading_zeros", "trailing_zeros", "conj",
];
const MODERATE: [&str; 9] = [
    "sqrt",
    "recip",
    "powi",
    "floor",
    "ceil",
    "round",
    "trunc",
    "fract",
    "rem_euclid",
];
const COSTLY: [&str; 12] = [
    "exp", "ln", "log2", "log10", "sin", "cos", "tan", "tanh", "atan2", "powf", "hypot", "cbrt",
];

/// Roughly the operations in a call of `name`. The user's own function may loop, so it has no price.
pub(super) fn call_cost(name: &str) -> Option<u32> {
    let has_cheap_prefix = ["wrapping_", "saturating_", "checked_", "__kokkos"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    if has_cheap_prefix || CHEAP.contains(&name) || name.starts_with(char::is_uppercase) {
        Some(1)
    } else if MODERATE.contains(&name) {
        Some(8)
    } else {
        COSTLY.contains(&name).then_some(100)
    }
}

/// Whether this is the name of one of the numbers' methods, which return no reference.
pub(crate) fn is_numeric_method(name: &syn::Ident) -> bool {
    let name = name.to_string();
    call_cost(name.trim_start_matches("kokkos_")).is_some() || name == "map"
}
