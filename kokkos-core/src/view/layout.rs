//! The order of a view's elements in memory.

/// Which index varies fastest in memory. It changes only speed: indexing, `from_slice` and `to_vec` are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The last index: row-major, as in C and ndarray.
    #[default]
    Right,
    /// The first index: column-major, as in Fortran and BLAS.
    Left,
}

impl Layout {
    pub(crate) fn strides<const N: usize>(self, extents: [usize; N]) -> [usize; N] {
        std::array::from_fn(|axis| match self {
            Self::Right => extents[axis + 1..].iter().product(),
            Self::Left => extents[..axis].iter().product(),
        })
    }
}
