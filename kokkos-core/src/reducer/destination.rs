//! The views that receive a reduction's result.

use crate::view::Placement;
use crate::{BorrowedViewMut, Element, ExecutionSpace, Result, SubViewMut, View, ViewRef};
use smallvec::SmallVec;

/// The elements of a view of rank 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct ResultAddress {
    /// The first.
    pub data: *mut u8,
    /// The step, in elements.
    pub stride: usize,
    /// How many there are.
    pub len: usize,
}

// SAFETY: it grants no access by itself.
unsafe impl Send for ResultAddress {}
// SAFETY: as above.
unsafe impl Sync for ResultAddress {}

pub(crate) type Destinations<'a> = SmallVec<[(&'a Placement, ResultAddress); 4]>;

mod sealed {
    /// Without the parameter, another crate could let one of our views receive a type of its own.
    pub trait Sealed<P> {}
}
pub(super) use sealed::Sealed;

/// Where results of type `P` go: a mutable reference to a view of rank `N`, or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot receive a result of type `{P}`",
    note = "pass `&mut` a view of rank {N} for each reducer; `MinLoc` and `MaxLoc` store a `Loc`"
)]
pub trait ResultViews<P, const N: usize = 0>: Sealed<P> {
    #[doc(hidden)]
    const COUNT: usize = 1;

    #[doc(hidden)]
    fn list<'a>(&'a self, out: &mut Destinations<'a>);

    #[doc(hidden)]
    fn fill(self, space: &impl ExecutionSpace, value: P) -> Result<()>;
}

macro_rules! views {
    ($($view:ty),*) => {$(
        impl<T, const N: usize> Sealed<T> for &mut $view {}

        impl<T: Element, const N: usize> ResultViews<T, N> for &mut $view {
            fn list<'a>(&'a self, out: &mut Destinations<'a>) {
                let view: &ViewRef<T, N> = self;
                let (data, stride) = (view.window.raw.data.cast(), view.window.raw.strides.first().map_or(0, |&stride| stride));
                out.push((view.placement(), ResultAddress { data, stride, len: view.len() }));
            }

            fn fill(self, space: &impl ExecutionSpace, value: T) -> Result<()> {
                crate::fill(space, self, value)
            }
        }
    )*};
}
views!(View<T, N>, ViewRef<T, N>, SubViewMut<'_, T, N>, BorrowedViewMut<'_, T, N>);
