//! The methods that the lockstep form takes to return no reference.
//!
//! The macro goes by the name alone. If a user's own method of such a name does return a reference,
//! the lockstep form fails to compile. So this list must not follow the table of intrinsics: a name
//! that is added here could break a program that compiles today.

use syn::Ident;

const PREFIXES: [&str; 4] = ["wrapping_", "saturating_", "checked_", "__kokkos"];

const NAMES: &str = "abs min max clamp mul_add lit from as_f64 to_bits from_bits copysign signum \
    is_nan is_finite is_some is_none unwrap unwrap_or rotate_left rotate_right count_ones \
    leading_zeros trailing_zeros conj sqrt recip powi floor ceil round trunc fract rem_euclid exp \
    ln log2 log10 sin cos tan tanh atan2 powf hypot cbrt map";

pub(super) fn gives_no_reference(method: &Ident) -> bool {
    let name = method.to_string();
    // The CPU's copy of a body calls our own `kokkos_powi` in place of `powi`.
    let name = name.trim_start_matches("kokkos_");
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.split_whitespace().any(|known| known == name)
}
