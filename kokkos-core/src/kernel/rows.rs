//! How a kernel captures [`RowsMut`].
//!
//! If the macro sees a write, it is as for a view. If it sees none, the rows are only read. That
//! leaves a call such as `rows[i].fill(0)` whose result is used, which on an element of a view may
//! be a method of the user's that only reads. There the macro calls `kokkos_candidate`, and the type
//! decides.

use super::capture::{Bind, Inside};
use super::dispatch::ViewLike;
use super::kinds::Whole;
use super::{ByValue, Candidate, Captured, Captures, Proof};
use crate::value::device_data::{Capture, DeviceType, Encoder, ViewInfo};
use crate::value::number::Element;
use crate::view::{OwnRows, Rows, RowsMut, ViewRef};
use kokkos_ir::{CaptureInfo, DeviceLayout, Type};
use std::marker::PhantomData;

/// Rows that a kernel writes. [`Captures`] has their borrow.
#[derive(Clone, Copy)]
pub struct WrittenRows<T: 'static>(Rows<'static, T>);

impl<T: Element> RowsMut<'_, T> {
    /// The rows for a capture, which borrows nothing.
    fn unbound(&self) -> Rows<'static, T> {
        // SAFETY: only the lifetime changes, and a capture is used only as `Captured` allows.
        unsafe { std::mem::transmute::<Rows<'_, T>, Rows<'static, T>>(self.rows) }
    }

    #[doc(hidden)]
    pub fn only_a_view_can_be_written_by_a_kernel(&mut self) -> Captures<'_, WrittenRows<T>> {
        Captures::new(WrittenRows(self.unbound()))
    }

    /// In `rows[r][c]`, different values of `c` are different elements, which the `IndexMut` of a
    /// user's element need not heed.
    #[doc(hidden)]
    pub fn only_rows_take_the_index_of_a_team_loop_in_second_brackets(
        &mut self,
    ) -> Captures<'_, WrittenRows<T>> {
        self.only_a_view_can_be_written_by_a_kernel()
    }

    #[doc(hidden)]
    pub fn kokkos_candidate(&mut self) -> ChangedRows<'_, T> {
        ChangedRows(WrittenRows(self.unbound()), PhantomData)
    }
}

impl<T: Element> ViewLike for RowsMut<'_, T> {
    type Captured = Whole<Rows<'static, T>, false>;

    fn captured(&self) -> Self::Captured {
        Whole::new(&self.unbound())
    }
}

/// What stands in for a [`Candidate`] that turns out to be mutable rows.
pub struct ChangedRows<'a, T: 'static>(WrittenRows<T>, PhantomData<&'a mut T>);

/// The one choice for that.
pub trait AsChangedRows<'a, T> {
    fn capture(self, is_constant: bool) -> Captures<'a, WrittenRows<T>>;
}

impl<'a, T: Element> AsChangedRows<'a, T> for &&&&&ChangedRows<'a, T> {
    fn capture(self, _: bool) -> Captures<'a, WrittenRows<T>> {
        Captures::new(self.0)
    }
}

/// All else that a kernel can index.
pub trait MaybeRows {
    /// It is only read.
    fn kokkos_candidate(&self) -> Candidate<'_, Self> {
        Candidate(self)
    }
}

impl<T: Capture> MaybeRows for T {}
impl<T, const N: usize> MaybeRows for ViewRef<T, N> {}

impl<'k, T: Element> Bind<'k> for WrittenRows<T> {
    type Inside = ByValue<OwnRows<'k, T>>;
}

impl<T: Element> Captured for WrittenRows<T> {
    const LAYOUT: DeviceLayout = Rows::<T>::LAYOUT;

    #[inline(always)]
    unsafe fn bind(&self, _: Proof) -> Inside<'_, Self> {
        ByValue(OwnRows {
            values: self.0.values.window.raw,
            starts: self.0.starts.window.raw,
            borrow: PhantomData,
        })
    }

    unsafe fn visit_views<'a>(&'a self, _: usize, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        self.0.values.visit_views(&mut |view| {
            visit(ViewInfo {
                is_written_part: true,
                ..view
            });
        });
        self.0.starts.visit_views(visit);
    }

    fn encode(&self, out: &mut Encoder) {
        self.0.encode(out);
    }

    fn describe(_: Option<&Self>, out: &mut Vec<CaptureInfo>) {
        out.push(CaptureInfo::Argument(Type::written(Rows::<T>::describe())));
    }
}
