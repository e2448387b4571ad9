//! To and from ndarray 0.17, with no copy.

use super::{BorrowedView, BorrowedViewMut, RawSpan, View, ViewRef};
use crate::base::{Error, Result};
use crate::runtime::memory::{HostMemory, Layout};
use crate::value::number::Element;
use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, ShapeBuilder, StrideShape};

/// # Safety
/// The three describe an array that is borrowed for `'a`.
unsafe fn borrow<'a, T: Element, const N: usize>(
    label: &str,
    data: *mut T,
    shape: &[usize],
    strides: &[isize],
) -> Result<BorrowedView<'a, T, N>> {
    let extents: [usize; N] = std::array::from_fn(|axis| shape[axis]);
    super::owner::measure::<T>(label, &extents)?;
    // Where a stride is never used, ndarray leaves it arbitrary.
    let mut kept = Layout::Right.strides(extents);
    for axis in (0..N).filter(|&axis| extents[axis] > 1 && !extents.contains(&0)) {
        kept[axis] = strides[axis].try_into().map_err(|_| {
            Error::invalid(format!("view `{label}` cannot have the negative stride of axis {axis}; call `invert_axis` on the array first"))
        })?;
    }
    // SAFETY: the caller's promise.
    unsafe { BorrowedView::new(label, &HostMemory, data, extents, kept) }
}

fn shape_of<T, D: Dimension, const N: usize>(raw: &RawSpan<T, N>) -> StrideShape<D> {
    let dim = |values: [usize; N]| {
        let mut dim = D::zeros(N);
        dim.as_array_view_mut()
            .iter_mut()
            .zip(values)
            .for_each(|(slot, value)| *slot = value);
        dim
    };
    if raw.len() == 0 {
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
        // SAFETY: the array is borrowed.
        unsafe {
            borrow(
                label,
                array.as_ptr().cast_mut(),
                array.shape(),
                array.strides(),
            )
        }
    }

    /// A view that reads and writes `array`, whose strides are not negative. Nothing is copied.
    pub fn over_array_mut<'a>(
        label: &str,
        mut array: ArrayViewMut<'a, T, Dim<[usize; N]>>,
    ) -> Result<BorrowedViewMut<'a, T, N>> {
        let data = array.as_mut_ptr();
        // SAFETY: the array is borrowed mutably, so ndarray has seen to it that no element has two indices.
        unsafe {
            borrow(label, data, array.shape(), array.strides())
                .map(|view| BorrowedViewMut::new(view))
        }
    }
}

impl<T: Element, const N: usize> ViewRef<T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// As [`host`](Self::host), as an array of ndarray's.
    pub fn as_array(&self) -> Result<ArrayView<'_, T, Dim<[usize; N]>>> {
        self.host()?;
        // SAFETY: `host` has waited, and the borrow goes on.
        Ok(unsafe { ArrayView::from_shape_ptr(shape_of(&self.window.raw), self.window.raw.data) })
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
        // SAFETY: `host_mut` has waited, and the borrow goes on.
        Ok(unsafe {
            ArrayViewMut::from_shape_ptr(shape_of(&self.window.raw), self.window.raw.data)
        })
    }
}
