//! `min` and `max` of all but floats, for the CPU's copy.
//!
//! It renames those of floats, to fix the sign of a zero. The macros cannot tell a float from anything
//! else that has the two names, so the others need the new names too.

pub trait OrdExtremes: Ord + Sized {
    #[inline(always)]
    fn kokkos_min(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn kokkos_max(self, other: Self) -> Self {
        self.max(other)
    }
}

impl<T: Ord> OrdExtremes for T {}

pub trait IteratorExtremes: Iterator<Item: Ord> + Sized {
    #[inline(always)]
    fn kokkos_min(self) -> Option<Self::Item> {
        self.min()
    }

    #[inline(always)]
    fn kokkos_max(self) -> Option<Self::Item> {
        self.max()
    }
}

impl<I: Iterator<Item: Ord>> IteratorExtremes for I {}
