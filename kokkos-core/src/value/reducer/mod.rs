//! Ways to combine a kernel's values.
//!
//! Adding floats in another order gives other bits. So the order of joins is part of the definition
//! of a result, and every back end follows it. [`tree`] states that order for reductions, and
//! [`prefix`] for scans.

mod array;
mod builtin;
mod extreme;
mod position;
mod prefix;
mod result_address;
mod tree;
mod trusted;
mod tuple;

pub use builtin::{All, Any, BitAnd, BitOr, BitXor, Prod, Sum};
pub use extreme::{Loc, Max, MaxLoc, Min, MinLoc};
pub use position::Position;
pub use prefix::{Prefixes, Scan, sweep_down, sweep_up};
pub use result_address::ResultAddress;
pub use tree::{BLOCK, MAX_BUFFERED_SIZE, NodeBuffer, Subtrees, join_fours, tree_of_buffer};

use crate::value::device_data::{Data, DeviceType, unit_structs};
use kokkos_ir::{Reducing, Reduction};
use trusted::Trusted;

unit_structs!(
    All, Any, BitAnd, BitOr, BitXor, Max, MaxLoc, Min, MinLoc, Prod, Sum
);

/// Combines values of type `V`: [`Sum`], [`Prod`], [`Min`], [`Max`], [`MinLoc`], [`MaxLoc`],
/// [`All`], [`Any`], [`BitAnd`], [`BitOr`], [`BitXor`], a tuple of reducers for a tuple of values,
/// or your own.
///
/// `Sum`, `Prod`, `Min` and `Max` also combine arrays, element by element.
///
/// For your own, derive `Capture` on a `Copy` type and mark the `impl` with `#[kokkos::function]`.
/// `join` should be associative, but need not commute: `left` always comes from lower indices. To
/// reduce over grids too, implement `Reducer<V, I>` for every `I: Position`.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// #[derive(Clone, Copy, Capture)]
/// struct Mean;
///
/// #[kokkos::function]
/// impl Reducer<f64> for Mean {
///     type Partial = (f64, usize);
///     type Output = f64;
///
///     fn identity(&self) -> (f64, usize) {
///         (0.0, 0)
///     }
///     fn lift(&self, value: f64, _index: usize) -> (f64, usize) {
///         (value, 1)
///     }
///     fn join(&self, left: (f64, usize), right: (f64, usize)) -> (f64, usize) {
///         (left.0 + right.0, left.1 + right.1)
///     }
///     fn finish(&self, total: (f64, usize)) -> f64 {
///         total.0 / total.1 as f64
///     }
/// }
///
/// let mean = parallel_reduce("mean", space.range(0..5), Mean, kernel!(|i| i as f64))?;
/// assert_eq!(mean, 2.0);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot reduce values of type `{V}`",
    note = "the kernel's last expression is its value; a tuple of reducers needs a tuple of values"
)]
pub trait Reducer<V, I: Position = usize>: Data {
    /// The result for a part of the range, and what `parallel_reduce_into` stores.
    type Partial: Data;
    /// What `parallel_reduce` returns.
    type Output;

    /// Whether the order of joins cannot change a bit, so that a plain loop can replace the tree.
    #[doc(hidden)]
    const IS_EXACT: Trusted<bool> = Trusted(false);

    /// How many views receive its result.
    #[doc(hidden)]
    const TARGETS: Trusted<usize> = Trusted(1);

    /// The result for no indices.
    fn identity(&self) -> Self::Partial;

    /// The result for one index.
    fn lift(&self, value: V, index: I) -> Self::Partial;

    /// The result for two adjacent spans of indices.
    fn join(&self, left: Self::Partial, right: Self::Partial) -> Self::Partial;

    /// Turns the result for the whole range into the output.
    fn finish(&self, total: Self::Partial) -> Self::Output;

    /// Describes the reducer to a device compiler. `#[kokkos::function]` writes this method, and
    /// its name is what rustc tells a user who has left that attribute out.
    #[doc(hidden)]
    fn mark_this_impl_with_kokkos_function() -> Reduction;

    /// A value that changes no bit when it is joined on the right, if one is known. It lets a short
    /// tree be padded to a fixed length.
    #[doc(hidden)]
    #[inline(always)]
    fn padding(&self) -> Trusted<Option<Self::Partial>> {
        Trusted(None)
    }

    /// Reduces the [`BLOCK`] indices that start at `first`. `value(k)` is the value of the index
    /// that is `k` steps after it.
    #[doc(hidden)]
    #[inline(always)]
    fn block(&self, value: impl Fn(usize) -> V, first: I) -> Trusted<Self::Partial> {
        Trusted(tree::block(self, value, first))
    }

    /// Writes `total` to element `index` of the first of `targets`, and removes that from the
    /// slice. A tuple of reducers does so once for each of its items.
    ///
    /// # Safety
    /// The targets are those of [`ResultViews`](crate::ResultViews) for this reducer. They are in
    /// host memory, and have that element.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn store(
        total: Self::Partial,
        targets: &mut &[ResultAddress],
        index: usize,
    ) -> Trusted<()> {
        let target = targets
            .split_off_first()
            .expect("there is a view for each reducer");
        let first = target.data.cast::<Self::Partial>();
        // SAFETY: the caller's promise.
        unsafe { first.add(index * target.stride).write(total) };
        Trusted(())
    }
}

/// Describes `R` for a device's compiler.
pub fn describe_reducer<V: DeviceType, I: Position, R: Reducer<V, I>>() -> Reducing {
    Reducing {
        reducer: R::mark_this_impl_with_kokkos_function(),
        state: R::describe(),
        value: V::describe(),
        index: I::describe(),
        partial: R::Partial::describe(),
        targets: R::TARGETS.0,
    }
}
