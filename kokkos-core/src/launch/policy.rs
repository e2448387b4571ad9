//! Which indices a kernel runs for, and where.
//!
//! An empty range does nothing, and a reversed one is an error at the launch. The builder methods
//! are hints: they never change a result.

use crate::kernel::{ForRanges, ForTeams};
use crate::launch::space::ExecutionSpace;
use crate::runtime::hints::{Hints, MAX_AXES};
use crate::value::reducer::Position;
use std::ops::Range;

/// The scratch that one team may have, in bytes, on any back end.
pub(crate) const MAX_SCRATCH_BYTES: usize = 256 << 20;

mod sealed {
    pub trait Sealed {}
}

/// What every policy has: an instance, a box of indices, and hints.
#[derive(Clone, Debug)]
pub struct Domain<E, const N: usize> {
    pub(crate) space: E,
    pub(crate) ranges: [Range<usize>; N],
    pub(crate) hints: Hints,
}

impl<E, const N: usize> Domain<E, N> {
    #[inline]
    pub(crate) fn new(space: E, ranges: [Range<usize>; N]) -> Self {
        const { assert!(N >= 1 && N <= MAX_AXES, "a grid has 1 to 6 axes") };
        Self {
            space,
            ranges,
            hints: Hints::default(),
        }
    }
}

/// A set of indices with `N` axes on an instance: a [`RangePolicy`], an [`MdRangePolicy`] or a
/// [`TeamPolicy`].
pub trait Policy<const N: usize>: sealed::Sealed {
    /// The type of its instance.
    type Space: ExecutionSpace;
    /// What [`MinLoc`](crate::MinLoc) gives for an index.
    type Index: Position;
    /// Whether it runs a `kernel!` or a `team_kernel!`, so that the wrong one does not compile.
    #[doc(hidden)]
    type Kind;

    #[doc(hidden)]
    fn domain(&self) -> &Domain<Self::Space, N>;
}

/// A range of indices, from [`range`](crate::ExecutionSpace::range).
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let uneven = kernel!(|i| {
///     let mut steps = 0;
///     for _ in 0..i {
///         steps += 1;
///     }
///     steps
/// });
/// assert_eq!(parallel_reduce("uneven", space.range(2..5).dynamic(), Sum, uneven)?, 9);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RangePolicy<E>(pub(crate) Domain<E, 1>);

/// A box of indices, from [`md_range`](crate::ExecutionSpace::md_range).
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut a = View::<usize, 2>::zeros(&space, "a", [2, 3])?;
/// let policy = space.md_range([0..2, 1..3]).tile([2, 2]);
/// parallel_for("table", policy, kernel!(|i, j| a[[i, j]] = 10 * i + j))?;
/// assert_eq!(a.to_vec()?, [0, 1, 2, 0, 11, 12]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MdRangePolicy<E, const N: usize>(pub(crate) Domain<E, N>);

/// A league of teams, from [`teams`](crate::ExecutionSpace::teams).
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// let mut sums = View::<i32>::zeros(&space, "sums", [2])?;
/// let rows = team_kernel!(|team, r| sums[r] = team.reduce(0..3, Sum, |c| a[[r, c]]));
/// parallel_for("rows", space.teams(2).team_size(4), rows)?;
/// assert_eq!(sums.to_vec()?, [6, 15]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TeamPolicy<E, L = usize, const N: usize = 1>(
    pub(crate) Domain<E, N>,
    pub(crate) std::marker::PhantomData<L>,
);

/// The number of teams: a `usize`, or an array with one for each axis.
pub trait League<const N: usize>: Position {
    #[doc(hidden)]
    fn extents(self) -> [usize; N];
}

impl League<1> for usize {
    fn extents(self) -> [usize; 1] {
        [self]
    }
}

impl<const N: usize> League<N> for [usize; N] {
    fn extents(self) -> [usize; N] {
        self
    }
}

/// Implements what all policies share. Each line has the further generics of the `impl`, the
/// policy's type, its rank, and its [`Policy::Index`] and [`Policy::Kind`].
macro_rules! policies {
    ($([$($generics:tt)*] $policy:ty: $rank:tt, $index:ty, $kind:ty;)*) => {$(
        impl<E: ExecutionSpace, $($generics)*> $policy {
            /// Says that indices differ much in cost, so that CPU threads take them in smaller
            /// blocks.
            #[must_use]
            pub fn dynamic(mut self) -> Self {
                self.0.hints.is_dynamic = true;
                self
            }
        }

        impl<E: ExecutionSpace, $($generics)*> sealed::Sealed for $policy {}

        impl<E: ExecutionSpace, $($generics)*> Policy<$rank> for $policy {
            type Space = E;
            type Index = $index;
            type Kind = $kind;

            #[inline]
            fn domain(&self) -> &Domain<E, $rank> {
                &self.0
            }
        }
    )*};
}
policies! {
    [] RangePolicy<E>: 1, usize, ForRanges;
    [const N: usize] MdRangePolicy<E, N>: N, [usize; N], ForRanges;
    [L: League<N>, const N: usize] TeamPolicy<E, L, N>: N, L, ForTeams;
}

impl<E, const N: usize> MdRangePolicy<E, N> {
    /// Suggests the extents of the tiles in which `parallel_for` walks the box.
    #[must_use]
    pub fn tile(mut self, extents: [usize; N]) -> Self {
        self.0.hints.tile[..N].copy_from_slice(&extents);
        self
    }
}

impl<E, L, const N: usize> TeamPolicy<E, L, N> {
    /// Suggests how many GPU threads a team has, lanes included. It becomes a power of two up to
    /// 256.
    #[must_use]
    pub fn team_size(mut self, threads: usize) -> Self {
        self.0.hints.team_size = threads;
        self
    }

    /// Suggests how many of them share each nested loop. It becomes a power of two up to 32.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// let policy = space.teams(3).team_size(64).vector_length(8);
    /// assert!(policy.max_scratch_bytes() >= 1024);
    /// let count = team_kernel!(|team, t| {
    ///     team.reduce(0..10, Sum, |r| team.reduce(0..20, Sum, |c| t + r + c))
    /// });
    /// assert_eq!(parallel_reduce("count", policy, Sum, count)?, 9000);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    #[must_use]
    pub fn vector_length(mut self, lanes: usize) -> Self {
        self.0.hints.vector_length = lanes;
        self
    }

    /// The most that a team's scratch arrays may hold together.
    pub fn max_scratch_bytes(&self) -> usize {
        MAX_SCRATCH_BYTES
    }
}
