//! The index that a reducer sees.

use crate::value::number::Element;

mod sealed {
    pub trait Sealed {}
    impl Sealed for usize {}
    impl<const N: usize> Sealed for [usize; N] {}
}

/// The index of a policy: a `usize`, or an array of them for a grid.
pub trait Position: Element + sealed::Sealed {
    /// Builds the index from its coordinate on each axis.
    #[doc(hidden)]
    fn from_axes(index: &[usize]) -> Self;

    /// The index that is `steps` further along the last axis.
    #[doc(hidden)]
    fn ahead(self, steps: usize) -> Self;
}

impl Position for usize {
    #[inline(always)]
    fn from_axes(index: &[usize]) -> Self {
        index[0]
    }

    #[inline(always)]
    fn ahead(self, steps: usize) -> Self {
        self + steps
    }
}

impl<const N: usize> Position for [usize; N] {
    #[inline(always)]
    fn from_axes(index: &[usize]) -> Self {
        std::array::from_fn(|axis| index[axis])
    }

    #[inline(always)]
    fn ahead(mut self, steps: usize) -> Self {
        self[N - 1] += steps;
        self
    }
}
