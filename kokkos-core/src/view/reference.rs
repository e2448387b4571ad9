//! Borrowed views.

use super::Window;
use crate::base::Internal;
use crate::runtime::memory::{Placement, Strided};
use crate::runtime::queue::Queue;
use crate::value::number::Element;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// What [`View`](super::View)s and subviews deref to, as `Vec<T>` does to `[T]`. Take this in
/// functions: `&ViewRef<T>` reads and `&mut ViewRef<T>` writes.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// fn double(space: &Space, x: &mut ViewRef<i32>) -> kokkos::Result<()> {
///     parallel_for("double", space.range(0..x.len()), kernel!(|i| x[i] *= 2))
/// }
///
/// let mut x = View::from_slice(&space, "x", [3], &[1, 1, 1])?;
/// double(&space, &mut x)?;
/// double(&space, &mut x.slice_mut(2..)?)?;
/// assert_eq!(x.to_vec()?, [2, 2, 4]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[repr(C)]
pub struct ViewRef<T, const N: usize = 1> {
    pub(crate) window: Window<T, N>,
    /// Makes the type unsized. Otherwise `mem::swap` on two `&mut ViewRef`s could exchange the
    /// window of an owner for that of a subview, which would then outlive its allocation.
    unsized_tail: [()],
}

impl<T, const N: usize> ViewRef<T, N> {
    /// Presents a window as a `ViewRef`.
    pub(crate) fn of(window: &Window<T, N>) -> &Self {
        // A pointer to this type carries the length of its tail. The only way to make such a
        // pointer is to cast one to a slice.
        let fat = std::ptr::slice_from_raw_parts(std::ptr::from_ref(window).cast::<()>(), 0);
        // SAFETY: `Self` is a `Window` followed by nothing.
        unsafe { &*(fat as *const Self) }
    }

    /// As [`of`](Self::of), for writing.
    pub(crate) fn of_mut(window: &mut Window<T, N>) -> &mut Self {
        let fat = std::ptr::slice_from_raw_parts_mut(std::ptr::from_mut(window).cast::<()>(), 0);
        // SAFETY: `Self` is a `Window` followed by nothing.
        unsafe { &mut *(fat as *mut Self) }
    }

    pub(crate) fn placement(&self) -> &Placement {
        &self.window.placement
    }

    /// Whether it is over the caller's own memory. Work on such a view must have finished when the
    /// call that queued it returns.
    #[doc(hidden)]
    pub fn is_borrowed(&self, _: Internal) -> bool {
        self.window.placement.is_borrowed()
    }

    /// Whether kernels on `queue` can use it.
    #[doc(hidden)]
    pub fn is_reached_by(&self, queue: &dyn Queue) -> bool {
        queue.reaches(self.placement().location())
    }

    /// The name that it was given, which errors quote. A subview has its owner's.
    pub fn label(&self) -> &str {
        self.placement().label()
    }

    /// The number of indices on each axis.
    pub fn extents(&self) -> [usize; N] {
        self.window.raw.extents
    }

    /// The number of indices on `axis`. Panics beyond the rank.
    #[track_caller]
    pub fn extent(&self, axis: usize) -> usize {
        assert!(
            axis < N,
            "view `{}` has rank {N}, so it has no axis {axis}",
            self.label()
        );
        self.extents()[axis]
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.window.raw.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A second handle for reading, which does not borrow the view.
    ///
    /// # Safety
    /// The handle does not outlive the view. Only one launch uses it, in which each index reads
    /// only the elements that it will write.
    #[doc(hidden)]
    pub unsafe fn alias<'a>(&self) -> SubView<'a, T, N> {
        SubView {
            window: Window { ..self.window },
            borrow: PhantomData,
        }
    }

    /// Lifts the poison that a fault left, or that work already queued will leave, on this view.
    /// The poison of a larger view that it is part of stays. The contents stay valid but
    /// unspecified.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// let mut x = View::<u32>::zeros(&space, "x", [4])?;
    /// parallel_for("overrun", space.range(0..5), kernel!(|i| x[i] = 1))?;
    /// assert!(space.fence().is_err() && x.to_vec().is_err());
    /// x.clear_fault();
    /// assert_eq!(x.to_vec()?.len(), 4);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn clear_fault(&mut self) {
        let placement = self.placement();
        let tracker = &placement.allocation().tracker;
        tracker.lock().cure(&placement.index_box);
    }
}

impl<T, const N: usize> fmt::Debug for ViewRef<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "view `{}` {:?} in {}",
            self.label(),
            self.extents(),
            self.placement().location()
        )
    }
}

/// A part of a view, borrowed for reading.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(a.slice((1, ..2))?.to_vec()?, [4, 5]);
/// assert_eq!(a.reshape([3, 2])?.get([1, 0])?, 3);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SubView<'a, T, const N: usize = 1> {
    pub(crate) window: Window<T, N>,
    borrow: PhantomData<&'a T>,
}

/// A part of a view, borrowed for writing.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::from_slice(&space, "x", [4], &[1, 2, 0, 0])?;
/// let (front, mut back) = x.split_at_mut(0, 2)?;
/// deep_copy(&space, &mut back, &front)?;
/// assert_eq!(x.to_vec()?, [1, 2, 1, 2]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub struct SubViewMut<'a, T, const N: usize = 1> {
    window: Window<T, N>,
    borrow: PhantomData<&'a mut T>,
}

/// Implements what both kinds of subview have in common.
macro_rules! subview_basics {
    ($subview:ident) => {
        impl<T: Element, const N: usize> $subview<'_, T, N> {
            /// # Safety
            /// The window is part of a view that is borrowed as this type says, for its lifetime.
            pub(super) unsafe fn new(window: Window<T, N>) -> Self {
                Self {
                    window,
                    borrow: PhantomData,
                }
            }
        }

        impl<T, const N: usize> Deref for $subview<'_, T, N> {
            type Target = ViewRef<T, N>;

            fn deref(&self) -> &ViewRef<T, N> {
                ViewRef::of(&self.window)
            }
        }

        impl<T, const N: usize> fmt::Debug for $subview<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(f)
            }
        }
    };
}
subview_basics!(SubView);
subview_basics!(SubViewMut);

impl<T, const N: usize> DerefMut for SubViewMut<'_, T, N> {
    fn deref_mut(&mut self) -> &mut ViewRef<T, N> {
        ViewRef::of_mut(&mut self.window)
    }
}

impl Placement {
    /// Where `view` lies in its allocation.
    pub fn of<T, const N: usize>(view: &ViewRef<T, N>) -> &Self {
        view.placement()
    }
}

impl<'a> Strided<'a> {
    pub(crate) fn of<T, const N: usize>(view: &'a ViewRef<T, N>) -> Self {
        let raw = &view.window.raw;
        Self {
            data: raw.data.cast(),
            memory: view.placement().allocation().memory,
            element_size: size_of::<T>(),
            extents: &raw.extents,
            strides: &raw.strides,
        }
    }
}
