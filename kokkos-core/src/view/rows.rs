//! Rows of different lengths, which lie one after the other in a view.

use super::{RawSpan, SubView, ViewIndex, ViewRef};
use crate::base::{Error, ErrorKind, Result};
use crate::value::device_data::{Capture, DeviceType, Encoder, ViewInfo};
use crate::value::number::Element;
use crate::value::probe::{AllowedOnElementOf, Changes};
use kokkos_ir::{DeviceLayout, Type};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The rows into which some `Offsets` divide a view, for reading. A kernel captures it as it does a
/// view, and so can a struct. There, `rows[i]` is a slice.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let offsets = kokkos::Offsets::from_counts(&space, &View::from_slice(&space, "n", [2], &[1, 2])?)?;
/// let values = View::from_slice(&space, "values", [3], &[10, 20, 30])?;
/// let rows = values.rows(&offsets)?;
/// let total = kernel!(|i| rows[i].iter().sum::<i32>());
/// assert_eq!(parallel_reduce("largest", space.range(0..rows.len()), Max, total)?, 50);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a, T> {
    pub(crate) values: SubView<'a, T>,
    /// These never decrease, and the last is at most the length of `values`, which is contiguous.
    pub(crate) starts: SubView<'a, usize>,
}

/// The same for writing. Each index of a kernel may use only its own row, as the write rule says of
/// a view's elements.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let offsets = kokkos::Offsets::from_counts(&space, &View::from_slice(&space, "n", [2], &[1, 2])?)?;
/// let mut owners = View::<usize>::zeros(&space, "owners", [offsets.total()])?;
/// let mut rows = owners.rows_mut(&offsets)?;
/// parallel_for("own", space.range(0..2), kernel!(|i| rows[i].fill(i)))?;
/// assert_eq!(owners.to_vec()?, [0, 1, 1]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Debug)]
pub struct RowsMut<'a, T> {
    pub(crate) rows: Rows<'a, T>,
    borrow: PhantomData<&'a mut T>,
}

/// Written rows inside a kernel. The macro lets each index touch only its own.
pub struct OwnRows<'k, T> {
    pub(crate) values: RawSpan<T, 1>,
    pub(crate) starts: RawSpan<usize, 1>,
    pub(crate) borrow: PhantomData<&'k mut T>,
}

impl<'a, T: Element> Rows<'a, T> {
    /// # Safety
    /// There is at least one of `starts`. They never decrease, and the last is `total`.
    #[doc(hidden)]
    pub unsafe fn new(
        values: &'a ViewRef<T>,
        starts: &'a ViewRef<usize>,
        total: usize,
    ) -> Result<Self> {
        if values.len() < total {
            let message =
                format!("the rows have {total} elements, which do not fit into {values:?}");
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        }
        if !values.window.raw.is_contiguous() {
            return Err(Error::invalid(format!(
                "cannot divide {values:?} into rows, since it is strided; copy it into a new view"
            )));
        }
        Ok(Self {
            values: values.slice(..)?,
            starts: starts.slice(..)?,
        })
    }
}

impl<'a, T: Element> RowsMut<'a, T> {
    /// # Safety
    /// As for [`Rows::new`].
    #[doc(hidden)]
    pub unsafe fn new(
        values: &'a mut ViewRef<T>,
        starts: &'a ViewRef<usize>,
        total: usize,
    ) -> Result<Self> {
        Ok(Self {
            // SAFETY: the caller's promise.
            rows: unsafe { Rows::new(values, starts, total)? },
            borrow: PhantomData,
        })
    }
}

/// The methods that count the rows of a type, given the number of its starts.
macro_rules! counting {
    ($($rows:ident: |$this:ident| $starts:expr;)*) => {$(
        impl<T> $rows<'_, T> {
            /// The number of rows.
            #[inline(always)]
            pub fn len(&self) -> usize {
                let $this = self;
                $starts - 1
            }

            /// Whether there are no rows.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }
    )*};
}
counting! {
    Rows: |this| this.starts.len();
    RowsMut: |this| this.rows.starts.len();
    OwnRows: |this| this.starts.len();
}

/// The elements of one row. It faults if there is no such row.
///
/// # Safety
/// The spans are those of a [`Rows`], and `starts` may be read.
#[inline(always)]
#[track_caller]
unsafe fn row<T>(
    values: &RawSpan<T, 1>,
    starts: &RawSpan<usize, 1>,
    index: impl ViewIndex<1>,
) -> *mut [T] {
    let without_total = RawSpan {
        extents: [starts.extents[0] - 1],
        ..*starts
    };
    // SAFETY: the offset is in bounds, and another start follows it.
    unsafe {
        let start = starts.data.add(without_total.offset(index));
        let end = start.add(starts.strides[0]);
        std::ptr::slice_from_raw_parts_mut(values.data.wrapping_add(*start), *end - *start)
    }
}

/// On the host this waits for the view's writers, and panics if it cannot read the view.
impl<T: Element, I: ViewIndex<1>> Index<I> for Rows<'_, T> {
    type Output = [T];

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &[T] {
        // SAFETY: both views may be read while they are borrowed.
        unsafe { &*row(self.values.readable(), self.starts.readable(), index) }
    }
}

impl<T, I: ViewIndex<1>> Index<I> for OwnRows<'_, T> {
    type Output = [T];

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &[T] {
        // SAFETY: rows do not overlap, and by the write rule, no other index touches this one.
        unsafe { &*row(&self.values, &self.starts, index) }
    }
}

impl<T, I: ViewIndex<1>> IndexMut<I> for OwnRows<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut [T] {
        // SAFETY: as above.
        unsafe { &mut *row(&self.values, &self.starts, index) }
    }
}

impl<T> AllowedOnElementOf<OwnRows<'_, T>> for Changes {}

// SAFETY: it is its two views.
unsafe impl<T: Element> DeviceType for Rows<'_, T> {
    type Owned = Self;

    fn describe() -> Type {
        Type::rows(T::describe())
    }
}

// SAFETY: it is its two views, which it shows and encodes in order.
unsafe impl<T: Element> Capture for Rows<'_, T> {
    const LAYOUT: DeviceLayout = DeviceLayout::of_span(1).repeated(2);

    fn encode(&self, out: &mut Encoder) {
        self.values.encode(out);
        self.starts.encode(out);
    }

    fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        self.values.visit_views(visit);
        self.starts.visit_views(visit);
    }

    unsafe fn detach(&self) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self {
                values: self.values.detach(),
                starts: self.starts.detach(),
            }
        }
    }
}
