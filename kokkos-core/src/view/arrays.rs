//! To and from ndarray 0.17, with no copy.

use super::owner::measure;
use super::{BorrowedView, BorrowedViewMut, RawSpan, View, ViewRef};
use crate::base::{Error, Result};
use crate::runtime::memory::{HostMemory, Layout};
use crate::value::number::Element;
use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, ShapeBuilder, StrideShape};

/// A view over the elements of an array of ndarray's.
///
/// # Safety
/// `data`, `shape` and `strides` describe an array that is borrowed for `'a`.
unsafe fn borrow<'a, T: Element, const N: usize>(
    label: &str,
    data: *mut T,
    shape: &[usize],
    strides: &[isize],
) -> Result<BorrowedView<'a, T, N>> {
    let extents: [usize; N] = std::array::from_fn(|axis| shape[axis]);
    measure::<T>(label, &extents)?;
    // No index ever uses the stride of an axis of extent 1, or any stride of an empty array.
    // ndarray leaves those arbitrary, even negative, so the view gets row-major ones in their
    // place.
    let mut view_strides = Layout::Right.strides(extents);
    let is_empty = extents.contains(&0);
    for axis in 0..N {
        if is_empty || extents[axis] == 1 {
            continue;
        }
        let Ok(stride) = usize::try_from(strides[axis]) else {
            return Err(Error::invalid(format!(
                "view `{label}` cannot have the negative stride of axis {axis}; call \
                 `invert_axis` on the array first"
            )));
        };
        view_strides[axis] = stride;
    }
    // SAFETY: the caller's promise.
    unsafe { BorrowedView::new(label, &HostMemory, data, extents, view_strides) }
}

/// The extents and strides of a span, as ndarray takes them.
fn shape_of<T, D: Dimension, const N: usize>(raw: &RawSpan<T, N>) -> StrideShape<D> {
    let dim = |values: [usize; N]| {
        let mut dim = D::zeros(N);
        for (axis, value) in values.into_iter().enumerate() {
            dim[axis] = value;
        }
        dim
    };
    if raw.len() == 0 {
        // ndarray requires that stepping along any axis stays within the allocation, even in an
        // empty array. The strides that it chooses itself satisfy that.
        dim(raw.extents).into()
    } else {
        dim(raw.extents).strides(dim(raw.strides))
    }
}

impl<T: Element, const N: usize> View<T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// A view that reads `array`, whose strides are not negative. Nothing is copied.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Threads::new()?;
    /// let array = ndarray::array![[1, 2], [3, 4]];
    /// let column = View::over_array("column", array.column(1))?;
    /// assert_eq!(parallel_reduce("sum", space.range(0..2), Sum, kernel!(|i| column[i]))?, 6);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn over_array<'a>(
        label: &str,
        array: ArrayView<'a, T, Dim<[usize; N]>>,
    ) -> Result<BorrowedView<'a, T, N>> {
        let data = array.as_ptr().cast_mut();
        // SAFETY: the array is borrowed.
        unsafe { borrow(label, data, array.shape(), array.strides()) }
    }

    /// A view that reads and writes `array`, whose strides are not negative. Nothing is copied.
    pub fn over_array_mut<'a>(
        label: &str,
        mut array: ArrayViewMut<'a, T, Dim<[usize; N]>>,
    ) -> Result<BorrowedViewMut<'a, T, N>> {
        let data = array.as_mut_ptr();
        // SAFETY: the array is borrowed.
        let view = unsafe { borrow(label, data, array.shape(), array.strides()) }?;
        // SAFETY: the array is borrowed mutably, so ndarray has seen to it that no element has two
        // indices.
        Ok(unsafe { BorrowedViewMut::new(view) })
    }
}

impl<T: Element, const N: usize> ViewRef<T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// As [`host`](Self::host), as an array of ndarray's.
    pub fn as_array(&self) -> Result<ArrayView<'_, T, Dim<[usize; N]>>> {
        self.host()?;
        let raw = &self.window.raw;
        // SAFETY: `host` has waited, and the borrow goes on.
        Ok(unsafe { ArrayView::from_shape_ptr(shape_of(raw), raw.data) })
    }

    /// As [`host_mut`](Self::host_mut), as an array of ndarray's.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Threads::new()?;
    /// let mut x = View::<i32, 2>::zeros(&space, "x", [2, 3])?;
    /// x.as_array_mut()?.row_mut(0).fill(2);
    /// assert_eq!(x.as_array()?.sum(), 6);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn as_array_mut(&mut self) -> Result<ArrayViewMut<'_, T, Dim<[usize; N]>>> {
        self.host_mut()?;
        let raw = &self.window.raw;
        // SAFETY: `host_mut` has waited, and the borrow goes on.
        Ok(unsafe { ArrayViewMut::from_shape_ptr(shape_of(raw), raw.data) })
    }
}
