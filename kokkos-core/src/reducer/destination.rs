//! The views that receive a reduction's result.

use crate::view::Placement;
use crate::{Element, ExecutionSpace, Result, SubViewMut, View, ViewRef};
use smallvec::SmallVec;

pub(crate) type Destinations<'a> = SmallVec<[(&'a Placement, *mut u8); 4]>;

mod sealed {
    pub trait Sealed {}
}
pub(super) use sealed::Sealed;

/// Where [`parallel_reduce_into`](crate::parallel_reduce_into) puts a result of type `P`: a mutable
/// reference to a view of rank 0, or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot receive a result of type `{P}`",
    note = "pass `&mut` a view of rank 0 for each reducer; `MinLoc` and `MaxLoc` store a `Loc`"
)]
pub trait ResultViews<P>: Sealed {
    #[doc(hidden)]
    fn list<'a>(&'a self, out: &mut Destinations<'a>);

    #[doc(hidden)]
    fn fill(self, space: &impl ExecutionSpace, value: P) -> Result<()>;
}

macro_rules! views {
    ($($view:ty),*) => {$(
        impl<T> Sealed for &mut $view {}

        impl<T: Element> ResultViews<T> for &mut $view {
            fn list<'a>(&'a self, out: &mut Destinations<'a>) {
                let view: &ViewRef<T, 0> = self;
                out.push((view.placement(), view.window.raw.data.cast()));
            }

            fn fill(self, space: &impl ExecutionSpace, value: T) -> Result<()> {
                crate::fill(space, self, value)
            }
        }
    )*};
}
views!(View<T, 0>, ViewRef<T, 0>, SubViewMut<'_, T, 0>);
