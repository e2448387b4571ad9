//! The kinds of capture that a kernel only reads. [`dispatch`](super::dispatch) chooses among them.

use super::capture::{Bind, Inside};
use super::{ByValue, Captured, Proof};
use crate::runtime::memory::Placement;
use crate::value::device_data::{Capture, Data, DeviceType, Encoder, ViewInfo, constant_of};
use crate::value::number::Element;
use crate::view::{RawSpan, Span, ViewRef};
use kokkos_ir::{CaptureInfo, DeviceLayout};
use std::mem::ManuallyDrop;

/// A copy of plain data.
#[derive(Copy)]
pub struct Value<T: Copy> {
    pub(super) value: T,
    /// Whether the name is a `const` or a `static`. A device compiler then gets the value itself,
    /// and it is not among the launch's arguments.
    pub(super) is_constant: bool,
}

// A derived `Clone` would run the user's own `clone`. A device copies only bytes, so the CPU must
// too.
impl<T: Copy> Clone for Value<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'k, T: Data> Bind<'k> for Value<T> {
    type Inside = &'k T;
}

impl<T: Data> Captured for Value<T> {
    const LAYOUT: DeviceLayout = T::LAYOUT;

    #[inline(always)]
    unsafe fn bind(&self, _: Proof) -> &T {
        &self.value
    }

    fn encode(&self, out: &mut Encoder) {
        if !self.is_constant {
            self.value.encode(out);
        }
    }

    fn describe(this: Option<&Self>, out: &mut Vec<CaptureInfo>) {
        let info = match this {
            Some(this) if this.is_constant => CaptureInfo::Constant(constant_of(&this.value)),
            _ => CaptureInfo::Argument(T::describe()),
        };
        out.push(info);
    }
}

/// A [detached](Capture::detach) copy of a value that may hold views, such as a struct of them.
///
/// If `BY_REFERENCE`, the user's variable was a reference to the value, and the body sees one too.
pub struct Whole<T, const BY_REFERENCE: bool> {
    value: ManuallyDrop<T>,
}

// SAFETY: `Capture` promises that a detached value is data and views to read, and it is never
// dropped.
unsafe impl<T: Capture, const R: bool> Send for Whole<T, R> {}
// SAFETY: as above.
unsafe impl<T: Capture, const R: bool> Sync for Whole<T, R> {}

impl<T: Capture, const R: bool> Whole<T, R> {
    #[inline]
    pub(super) fn new(original: &T) -> Self {
        Self {
            // SAFETY: the copy is never dropped, and is used only by work that its allocations
            // outlive.
            value: ManuallyDrop::new(unsafe { original.detach() }),
        }
    }
}

impl<T, const R: bool> Clone for Whole<T, R> {
    fn clone(&self) -> Self {
        Self {
            // SAFETY: a detached value owns nothing.
            value: unsafe { std::ptr::read(&self.value) },
        }
    }
}

/// A value of a `host_kernel!` that may hold views. It is borrowed in place and not copied, but the
/// launch is still ordered by its views. `BY_REFERENCE` is as for [`Whole`].
pub struct Watched<'a, T, const BY_REFERENCE: bool>(pub(super) &'a T);

// SAFETY: `Capture` promises that the value is only data and views, which are `Sync`.
unsafe impl<T: Capture, const R: bool> Send for Watched<'_, T, R> {}
// SAFETY: as above.
unsafe impl<T: Capture, const R: bool> Sync for Watched<'_, T, R> {}

impl<T, const R: bool> Clone for Watched<'_, T, R> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

/// Implements [`Captured`] for the kinds that hold a value with views in it.
///
/// `field` leads to the value. `wrap` turns a reference to it into the type `inside`, which the
/// body receives. `described_as` is its variant of [`CaptureInfo`].
macro_rules! with_views {
    ($(
        $kind:ty {
            field: $field:tt,
            inside: $inside:ty,
            wrap: $wrap:expr,
            described_as: $info:ident,
        }
    )*) => {$(
        impl<'k, T: Capture> Bind<'k> for $kind {
            type Inside = $inside;
        }

        impl<T: Capture> Captured for $kind {
            const LAYOUT: DeviceLayout = T::LAYOUT;

            #[inline(always)]
            unsafe fn bind(&self, _: Proof) -> Inside<'_, Self> {
                let value: &T = &self.$field;
                $wrap(value)
            }

            unsafe fn visit_views<'a>(&'a self, _: usize, visit: &mut dyn FnMut(ViewInfo<'a>)) {
                T::visit_views(&self.$field, visit);
            }

            fn encode(&self, out: &mut Encoder) {
                T::encode(&self.$field, out);
            }

            fn describe(_: Option<&Self>, out: &mut Vec<CaptureInfo>) {
                out.push(CaptureInfo::$info(T::describe()));
            }
        }
    )*};
}
with_views! {
    Whole<T, false> {
        field: value,
        inside: &'k T,
        wrap: std::convert::identity,
        described_as: Argument,
    }
    Whole<T, true> {
        field: value,
        inside: ByValue<&'k T>,
        wrap: ByValue,
        described_as: Referent,
    }
    Watched<'_, T, false> {
        field: 0,
        inside: &'k T,
        wrap: std::convert::identity,
        described_as: Argument,
    }
    Watched<'_, T, true> {
        field: 0,
        inside: ByValue<&'k T>,
        wrap: ByValue,
        described_as: Referent,
    }
}

/// Anything else that a `host_kernel!` names. Its launch waits for the kernel, so the borrow lasts
/// long enough. No device ever sees it, so it has no bytes and no description.
pub struct Borrowed<'a, T: ?Sized>(pub(super) &'a T);

impl<T: ?Sized> Clone for Borrowed<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<'a, T: Sync + ?Sized> Bind<'_> for Borrowed<'a, T> {
    type Inside = &'a T;
}

impl<'a, T: Sync + ?Sized> Captured for Borrowed<'a, T> {
    const LAYOUT: DeviceLayout = DeviceLayout::BYTE;

    #[inline(always)]
    unsafe fn bind(&self, _: Proof) -> &'a T {
        self.0
    }

    fn encode(&self, _: &mut Encoder) {}

    fn describe(_: Option<&Self>, _: &mut Vec<CaptureInfo>) {}
}

/// A view to read.
#[derive(Clone, Copy)]
pub struct Read<T, const N: usize> {
    pub(super) raw: RawSpan<T, N>,
    /// This points into the caller's view, so it is valid only until the launch has been queued.
    placement: *const Placement,
}

// SAFETY: the placement is `Sync`, and only `visit_views` follows the pointer.
unsafe impl<T: Element, const N: usize> Send for Read<T, N> {}
// SAFETY: as above.
unsafe impl<T: Element, const N: usize> Sync for Read<T, N> {}

impl<T: Element, const N: usize> Read<T, N> {
    #[inline]
    pub(super) fn new(view: &ViewRef<T, N>) -> Self {
        Self {
            raw: view.window.raw,
            placement: view.placement(),
        }
    }

    /// The view's span. Where `proof` says that a stride is 1 it is set to 1 again, which changes
    /// nothing but lets the optimiser see it as a constant.
    #[inline(always)]
    pub(super) fn raw(&self, proof: Proof) -> RawSpan<T, N> {
        let mut raw = self.raw;
        if proof == Proof::TeamRows {
            // A team's loop often has one subscript that walks down a column, as `c` does in
            // `d[[c, k]]`. Given a bare stride, the optimiser would vectorise that loop only for a
            // stride of 1. No stride that is used is changed by this.
            for stride in &mut raw.strides {
                *stride = (*stride).min(isize::MAX as usize);
            }
        }
        if let Some(axis) = proof.unit_axis(N) {
            raw.strides[axis] = 1;
        }
        raw
    }
}

impl<'k, T: Element, const N: usize> Bind<'k> for Read<T, N> {
    type Inside = ByValue<Span<'k, T, N>>;
}

impl<T: Element, const N: usize> Captured for Read<T, N> {
    const LAYOUT: DeviceLayout = DeviceLayout::of_span(N);

    #[inline(always)]
    unsafe fn bind(&self, proof: Proof) -> Inside<'_, Self> {
        // SAFETY: the caller promises that the view is on the host and that nothing writes it.
        ByValue(unsafe { Span::new(self.raw(proof)) })
    }

    unsafe fn visit_views<'a>(&'a self, capture: usize, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        // SAFETY: the caller promises that the view, which holds the placement, is still borrowed.
        let placement = unsafe { &*self.placement };
        visit(ViewInfo::new(Some(capture), &self.raw, placement));
    }

    fn encode(&self, out: &mut Encoder) {
        out.span(self.raw.data, &self.raw.extents, &self.raw.strides);
    }

    fn describe(_: Option<&Self>, out: &mut Vec<CaptureInfo>) {
        out.push(CaptureInfo::View(Span::<T, N>::describe()));
    }
}
