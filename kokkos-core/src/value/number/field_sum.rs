//! Sums of structs, field by field, which `#[element(sum)]` asks for.

use super::{Accumulate, Element};
use crate::value::probe::Call;

/// A field that such a struct can have. A device adds any of them by its description alone.
#[diagnostic::on_unimplemented(
    message = "`#[element(sum)]` cannot add a field of type `{Self}`",
    note = "it adds numbers, arrays of those, and other structs that have this attribute"
)]
pub trait FieldSum: Element {
    /// The sum of no values.
    const NO_TERMS: Self;

    /// The sum of two.
    fn kokkos_plus(self, other: Self) -> Self;

    /// The [shadow](crate::value::probe) of that.
    fn kokkos_plus_marked_kokkos_function(self, _: Self) -> Call<Self> {
        Call::SHADOW
    }
}

#[diagnostic::do_not_recommend]
impl<T: Accumulate + Element> FieldSum for T {
    const NO_TERMS: Self = T::EMPTY_SUM;

    #[inline(always)]
    fn kokkos_plus(self, other: Self) -> Self {
        self.reducing_add(other)
    }
}

impl<T: FieldSum, const N: usize> FieldSum for [T; N] {
    const NO_TERMS: Self = [T::NO_TERMS; N];

    #[inline(always)]
    fn kokkos_plus(mut self, other: Self) -> Self {
        for (own, other) in self.iter_mut().zip(other) {
            *own = own.kokkos_plus(other);
        }
        self
    }
}
