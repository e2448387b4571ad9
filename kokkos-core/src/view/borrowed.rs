//! Views over memory that the caller owns, or gives up.

use super::owner::measure;
use super::{View, ViewRef, Window};
use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::{Allocation, HostMemory, Layout, Memory};
use crate::value::number::Element;
use std::alloc;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

/// A view that reads the caller's own memory, from [`View::over`]. Every call that touches it has
/// finished when it returns.
///
/// ```
/// # use kokkos::prelude::*;
/// let data = vec![1, 2, 3, 4];
/// let x = View::over("x", [2, 2], &data)?;
/// let space = Threads::new()?;
/// assert_eq!(parallel_reduce("trace", space.range(0..2), Sum, kernel!(|i| x[[i, i]]))?, 5);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub struct BorrowedView<'a, T, const N: usize = 1> {
    window: Window<T, N>,
    /// Owns no memory, but keeps the label and the record of work that the window points to.
    _allocation: Arc<Allocation>,
    borrow: PhantomData<&'a T>,
}

/// A view that reads and writes the caller's own memory, from [`View::over_mut`]. Every call that
/// touches it has finished when it returns, and one that writes it returns its fault.
///
/// ```
/// # use kokkos::prelude::*;
/// let mut data = vec![1, 2, 3];
/// let mut x = View::over_mut("x", [3], &mut data)?;
/// parallel_for("double", Threads::new()?.range(0..3), kernel!(|i| x[i] *= 2))?;
/// drop(x);
/// assert_eq!(data, [2, 4, 6]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub struct BorrowedViewMut<'a, T, const N: usize = 1>(
    BorrowedView<'a, T, N>,
    PhantomData<&'a mut T>,
);

/// Fails unless a view with these extents has exactly `given` elements.
pub(crate) fn check_len<T>(label: &str, extents: &[usize], given: usize) -> Result<()> {
    let (len, _) = measure::<T>(label, extents)?;
    if len != given {
        return Err(Error::new(
            ErrorKind::ShapeMismatch,
            format!("view `{label}` {extents:?} needs {len} elements, but the slice has {given}"),
        ));
    }
    Ok(())
}

impl<T: Element, const N: usize> BorrowedView<'_, T, N> {
    /// # Safety
    /// Each index names a valid element in `memory`, which nothing writes for this type's lifetime.
    pub(super) unsafe fn new(
        label: &str,
        memory: &'static dyn Memory,
        data: *mut T,
        extents: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        measure::<T>(label, &extents)?;
        let allocation = Allocation::borrowed(label, memory);
        Ok(Self {
            window: Window::whole(&allocation, data, extents, strides),
            _allocation: allocation,
            borrow: PhantomData,
        })
    }
}

impl<'a, T: Element, const N: usize> BorrowedViewMut<'a, T, N> {
    /// # Safety
    /// No two indices of `view` name the same element, and nothing else uses them for `'a`.
    pub(super) unsafe fn new(view: BorrowedView<'a, T, N>) -> Self {
        Self(view, PhantomData)
    }

    /// A row-major view over `len` elements at `data`.
    ///
    /// # Safety
    /// They are valid, in `memory`, and used by nothing else for `'a`.
    #[doc(hidden)]
    pub unsafe fn in_memory(
        label: &str,
        memory: &'static dyn Memory,
        extents: [usize; N],
        data: *mut T,
        len: usize,
    ) -> Result<Self> {
        check_len::<T>(label, &extents, len)?;
        let strides = Layout::Right.strides(extents);
        // SAFETY: the caller's promise.
        let view = unsafe { BorrowedView::new(label, memory, data, extents, strides) }?;
        // SAFETY: the caller's promise, and row-major strides give each element one index.
        Ok(unsafe { Self::new(view) })
    }
}

impl<T: Element, const N: usize> View<T, N> {
    /// A view that reads `data`, which is in row-major order. Nothing is copied.
    pub fn over<'a>(
        label: &str,
        extents: [usize; N],
        data: &'a [T],
    ) -> Result<BorrowedView<'a, T, N>> {
        check_len::<T>(label, &extents, data.len())?;
        let first = data.as_ptr().cast_mut();
        let strides = Layout::Right.strides(extents);
        // SAFETY: the slice has the elements, and is borrowed.
        unsafe { BorrowedView::new(label, &HostMemory, first, extents, strides) }
    }

    /// A view that reads and writes `data`, which is in row-major order. Nothing is copied.
    pub fn over_mut<'a>(
        label: &str,
        extents: [usize; N],
        data: &'a mut [T],
    ) -> Result<BorrowedViewMut<'a, T, N>> {
        // SAFETY: the slice is borrowed mutably.
        unsafe {
            BorrowedViewMut::in_memory(label, &HostMemory, extents, data.as_mut_ptr(), data.len())
        }
    }

    /// A view in host memory that takes over `data`, which is in row-major order. Nothing is
    /// copied. The vector is left empty, or after an error as it was.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// let mut data = vec![1, 2, 3, 4, 5, 6];
    /// let x = View::adopt("x", [2, 3], &mut data)?;
    /// assert_eq!((x.get([1, 0])?, x.extent(1), x.is_empty(), data.len()), (4, 3, false, 0));
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn adopt(label: &str, extents: [usize; N], data: &mut Vec<T>) -> Result<Self> {
        check_len::<T>(label, &extents, data.len())?;
        // From here on, the view frees the vector's block.
        let mut data = ManuallyDrop::new(std::mem::take(data));
        let block_layout =
            alloc::Layout::array::<T>(data.capacity()).expect("the vector has this layout");
        // A vector with no capacity has a dangling pointer, and no block to free.
        let block = match block_layout.size() {
            0 => None,
            _ => NonNull::new(data.as_mut_ptr().cast()),
        };
        let layout = Layout::Right;
        // SAFETY: host memory is the global allocator's, and the elements are initialised.
        Ok(unsafe { Self::owning(label, &HostMemory, block, block_layout, extents, layout) })
    }
}

impl<T, const N: usize> Deref for BorrowedView<'_, T, N> {
    type Target = ViewRef<T, N>;

    fn deref(&self) -> &ViewRef<T, N> {
        ViewRef::of(&self.window)
    }
}

impl<T, const N: usize> Deref for BorrowedViewMut<'_, T, N> {
    type Target = ViewRef<T, N>;

    fn deref(&self) -> &ViewRef<T, N> {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for BorrowedViewMut<'_, T, N> {
    fn deref_mut(&mut self) -> &mut ViewRef<T, N> {
        ViewRef::of_mut(&mut self.0.window)
    }
}

impl<T, const N: usize> fmt::Debug for BorrowedView<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T, const N: usize> fmt::Debug for BorrowedViewMut<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
