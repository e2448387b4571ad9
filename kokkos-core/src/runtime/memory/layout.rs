//! The order of a view's elements in memory.

/// Which index varies fastest in memory. It changes only speed: indexing, `from_slice` and `to_vec`
/// are the same.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut a = View::<usize, 2>::zeros_with(&space, "a", [2, 2], Layout::Left)?;
/// parallel_for("count", space.md_range([0..2, 0..2]), kernel!(|i, j| a[[i, j]] = 2 * i + j))?;
/// assert_eq!(a.layout(), Layout::Left);
/// assert_eq!(a.to_vec()?, [0, 1, 2, 3]); // always read row by row
/// # Ok::<(), kokkos::Error>(())
/// ```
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
    /// The strides, in elements, of a view with no gaps. For the extents `[2, 3, 4]` they are
    /// `[12, 4, 1]` in `Right` and `[1, 2, 6]` in `Left`.
    #[inline(always)]
    pub(crate) fn strides<const N: usize>(self, extents: [usize; N]) -> [usize; N] {
        let mut strides = [1usize; N];
        for step in 1..N {
            let (axis, inner) = match self {
                Self::Right => (N - 1 - step, N - step),
                Self::Left => (step, step - 1),
            };
            strides[axis] = strides[inner].wrapping_mul(extents[inner]);
        }
        strides
    }
}
