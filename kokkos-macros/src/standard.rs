//! What the macros know about the standard library's methods. They have no types, so they go by name.
//!
//! A user's method may have any of these names. So a name alone decides only what is safe to get
//! wrong, and rustc decides the rest.

use syn::{ExprMethodCall, Ident};

/// The methods that make an iterator of an array or a slice. They take a reference, so a trait of
/// the user's could be found before them.
const SOURCES: &str =
    "iter iter_mut windows chunks chunks_mut chunks_exact chunks_exact_mut by_ref";

/// The methods that take an iterator by value, and give another.
const ADAPTORS: &str = "into_iter rev enumerate zip chain take skip step_by copied cloned map \
    inspect filter filter_map map_while take_while skip_while scan flat_map flatten";

/// The methods that take an iterator by value, and use it up.
const CONSUMERS: &str = "fold for_each sum product count last reduce min max min_by max_by \
    min_by_key max_by_key";

const CONVERSIONS: &str = "from into try_from try_into";

/// These have shadows only so that their errors can say what to write instead.
const LACKING: &str = "collect unzip peekable cycle to_vec";

/// The methods of real and complex numbers whose last bits are left open by the standard library or by
/// num-complex. A number's own method of such a name would be chosen before one of a trait.
const OWN_ARITHMETIC: &str = "powi cbrt hypot powf exp exp2 exp_m1 ln ln_1p log log2 log10 sin cos \
    sin_cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc gamma sqrt norm arg \
    to_polar from_polar cis finv fdiv min max";

/// The standard library leaves open which of several results these give, or words their panics
/// differently from release to release.
const OWN_ALGORITHMS: &str = "sort_unstable_by sort_unstable_by_key partition_point \
    binary_search binary_search_by binary_search_by_key copy_from_slice";

/// These mean something else on the host, or a generic number lacks them there.
const OWN_MEANINGS: &str = "slice slice_mut default total_cmp";

/// The methods that change a slice and return nothing, each with its number of arguments.
const MUTATORS: [(&str, usize); 10] = [
    ("fill", 1),
    ("fill_with", 1),
    ("copy_from_slice", 1),
    ("swap", 2),
    ("reverse", 0),
    ("rotate_left", 1),
    ("rotate_right", 1),
    ("sort_unstable", 0),
    ("sort_unstable_by", 1),
    ("sort_unstable_by_key", 1),
];

/// The methods that give mutable references into a slice.
const LENDERS: &str = "iter_mut chunks_mut chunks_exact_mut first_mut last_mut get_mut \
    split_at_mut as_mut_slice";

/// The methods whose last argument is a function of one value.
const TAKE_UNARY: &str = "map inspect filter filter_map map_while take_while skip_while flat_map \
    for_each any all find find_map position min_by_key max_by_key sort_unstable_by_key and_then \
    map_or is_some_and is_none_or";

/// The same, of two values.
const TAKE_BINARY: &str = "fold reduce min_by max_by sort_unstable_by";

fn is_in(name: &Ident, lists: &[&str]) -> bool {
    let mut known = lists.iter().flat_map(|list| list.split_whitespace());
    known.any(|known| name == known)
}

/// Whether `name` is that of a method which gives an iterator.
pub(crate) fn gives_iterator(name: &Ident) -> bool {
    is_in(name, &[SOURCES, ADAPTORS])
}

/// Whether `name` is that of a method which takes an iterator by value. No other method of that
/// name can then be meant, unless the call is ambiguous and does not compile.
pub(crate) fn takes_iterator(name: &Ident) -> bool {
    is_in(name, &[ADAPTORS, CONSUMERS])
}

/// Whether the shadow of a standard method of this `name` needs `special_fact`.
pub(crate) fn has_special_fact(name: &Ident) -> bool {
    is_in(name, &[SOURCES, ADAPTORS, CONVERSIONS, LACKING])
}

/// Whether the CPU's copy calls any method of this `name` with the prefix `kokkos_`, which only our
/// own methods and the aliases of marked ones have.
pub(crate) fn is_renamed(name: &Ident) -> bool {
    is_in(
        name,
        &[SOURCES, OWN_ARITHMETIC, OWN_ALGORITHMS, OWN_MEANINGS],
    )
}

/// Whether the CPU runs the body that `#[standard_methods]` has for the method `name`.
pub(crate) fn is_own_algorithm(name: &Ident) -> bool {
    is_in(name, &[OWN_ALGORITHMS])
}

/// Whether `call` looks like one that changes a slice and returns nothing, as `fill` does.
pub(crate) fn is_mutator(call: &ExprMethodCall) -> bool {
    let is_called =
        |&(name, count): &(&str, usize)| call.method == name && call.args.len() == count;
    MUTATORS.iter().any(is_called)
}

/// Whether `name` is that of a method like `iter_mut`.
pub(crate) fn lends_mutably(name: &Ident) -> bool {
    is_in(name, &[LENDERS])
}

/// If the last argument of the method `name` is a function, the number of that one's parameters.
pub(crate) fn arity_of_function_argument(name: &Ident) -> Option<usize> {
    if is_in(name, &[TAKE_UNARY]) {
        Some(1)
    } else {
        is_in(name, &[TAKE_BINARY]).then_some(2)
    }
}
