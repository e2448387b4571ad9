//! The views that receive a reduction's result.

use crate::base::Result;
use crate::launch::space::ExecutionSpace;
use crate::runtime::memory::Placement;
use crate::value::number::Element;
use crate::value::reducer::ResultAddress;
use crate::view::{BorrowedViewMut, SubViewMut, View, ViewRef};
use smallvec::SmallVec;

/// The views that receive a result, each with the address that a back end writes to.
pub(crate) type Destinations<'a> = SmallVec<[(&'a Placement, ResultAddress); 4]>;

mod sealed {
    /// Without the parameter, another crate could let one of our views receive a type of its own.
    pub trait Sealed<P> {}
}
use sealed::Sealed;

/// Where results of type `P` go: a mutable reference to a view of rank `N`, or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot receive a result of type `{P}`",
    note = "pass `&mut` a view of rank {N} for each reducer; `MinLoc` and `MaxLoc` store a `Loc`"
)]
pub trait ResultViews<P, const N: usize = 0>: Sealed<P> {
    /// How many views it has.
    #[doc(hidden)]
    const COUNT: usize = 1;

    /// Appends its views to `out`, in order.
    #[doc(hidden)]
    fn list<'a>(&'a self, out: &mut Destinations<'a>);

    /// Queues the writing of `value` to its views, for a launch that has no index.
    #[doc(hidden)]
    fn fill(self, space: &impl ExecutionSpace, value: P) -> Result<()>;
}

/// Where a back end writes results into `view`, which has rank 0 or 1.
#[inline]
fn address_of<T: Element, const N: usize>(view: &ViewRef<T, N>) -> ResultAddress {
    let raw = &view.window.raw;
    ResultAddress {
        data: raw.data.cast(),
        stride: raw.strides.first().copied().unwrap_or(0),
        len: view.len(),
    }
}

/// Implements [`ResultViews`] for a mutable reference to each kind of view.
macro_rules! views {
    ($($view:ty),*) => {$(
        impl<T, const N: usize> Sealed<T> for &mut $view {}

        impl<T: Element, const N: usize> ResultViews<T, N> for &mut $view {
            fn list<'a>(&'a self, out: &mut Destinations<'a>) {
                let view: &ViewRef<T, N> = self;
                out.push((view.placement(), address_of(view)));
            }

            fn fill(self, space: &impl ExecutionSpace, value: T) -> Result<()> {
                crate::launch::copy::fill(space, self, value)
            }
        }
    )*};
}
views!(View<T, N>, ViewRef<T, N>, SubViewMut<'_, T, N>, BorrowedViewMut<'_, T, N>);

/// Implements [`ResultViews`] for tuples. For each member, a line names the type of its views, the
/// type of its value, and its position.
macro_rules! tuples {
    ($($($view:ident $value:ident $position:tt)*;)*) => {$(
        impl<$($value, $view),*> Sealed<($($value,)*)> for ($($view,)*) {}

        impl<$($value, $view: ResultViews<$value, RANK>,)* const RANK: usize>
            ResultViews<($($value,)*), RANK> for ($($view,)*)
        {
            const COUNT: usize = 0 $(+ $view::COUNT)*;

            fn list<'a>(&'a self, out: &mut Destinations<'a>) {
                $(self.$position.list(out);)*
            }

            fn fill(self, space: &impl ExecutionSpace, value: ($($value,)*)) -> Result<()> {
                $(self.$position.fill(space, value.$position)?;)*
                Ok(())
            }
        }
    )*};
}
tuples! {
    A S 0;
    A S 0 B T 1;
    A S 0 B T 1 C U 2;
    A S 0 B T 1 C U 2 D V 3;
    A S 0 B T 1 C U 2 D V 3 E W 4;
    A S 0 B T 1 C U 2 D V 3 E W 4 F X 5;
    A S 0 B T 1 C U 2 D V 3 E W 4 F X 5 G Y 6;
    A S 0 B T 1 C U 2 D V 3 E W 4 F X 5 G Y 6 H Z 7;
}
