//! Views as fields of a captured struct. Marked code indexes them as it does spans.
//!
//! A view that a kernel names directly becomes a span inside it. A field cannot change its type, so
//! it stays a view. The launch copies the struct, and marks each view in the copy as *lent*, which
//! says that the launch has done the waiting. The host can call the same marked code on the
//! original struct. Its views are not lent, so there each access first waits for the view's
//! writers.

use super::{
    Hoisted, OwnSpan, RawSpan, SharedSpan, Span, SpanMut, SubView, View, ViewIndex, ViewRef, Window,
};
use crate::runtime::memory::Placement;
use crate::runtime::order::await_for_marked_code;
use crate::value::device_data::{Capture, DeviceType, Encoder, ViewInfo};
use crate::value::number::Element;
use kokkos_ir::{DeviceLayout, Type};
use std::ops::Index;

impl<T: Element, I: ViewIndex<N>, const N: usize, const MAY_BE_RANGE: bool>
    Index<Hoisted<I, (), MAY_BE_RANGE>> for ViewRef<T, N>
{
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: Hoisted<I, (), MAY_BE_RANGE>) -> &T {
        let raw = self.readable();
        // SAFETY: the view may be read while it is borrowed, and the offset is in bounds.
        unsafe { &*raw.data.add(raw.offset(index.unproven())) }
    }
}

impl<T, const N: usize> ViewRef<T, N> {
    /// Where its elements are, once they are known to be on the host with nothing writing them: a
    /// launch has lent the view, or else this waits.
    #[inline(always)]
    #[track_caller]
    pub(super) fn readable(&self) -> &RawSpan<T, N> {
        if !self.window.is_lent {
            await_for_marked_code(self.placement());
        }
        &self.window.raw
    }
}

/// Describes each kind of view and span to a device compiler.
macro_rules! handles {
    ($($handle:ty),*) => {$(
        // SAFETY: on a device, every handle of a view is a span.
        unsafe impl<T: DeviceType, const N: usize> DeviceType for $handle {
            type Owned = Self;

            fn describe() -> Type {
                Type::Span(Box::new(T::describe()), N)
            }
        }
    )*};
}
handles!(
    SharedSpan<'_, T, N>,
    Span<'_, T, N>,
    SpanMut<'_, T, N>,
    OwnSpan<'_, T, N>,
    View<T, N>,
    ViewRef<T, N>,
    SubView<'_, T, N>
);

/// Implements [`Capture`] for the types that such a field can have. `detach` is written like a
/// closure, and becomes the body of [`Capture::detach`].
macro_rules! fields {
    ($(
        $field:ty {
            detach: |$this:ident| $detach:expr,
        }
    )*) => {$(
        // SAFETY: it is one view, which it shows and encodes.
        unsafe impl<T: Element, const N: usize> Capture for $field {
            const LAYOUT: DeviceLayout = DeviceLayout::of_span(N);

            fn encode(&self, out: &mut Encoder) {
                let raw = &self.window.raw;
                out.span(raw.data, &raw.extents, &raw.strides);
            }

            fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>)) {
                visit(ViewInfo::new(None, &self.window.raw, &self.window.placement));
            }

            unsafe fn detach(&self) -> Self {
                let $this = self;
                // SAFETY: the copy is never dropped, and what it refers to outlasts both the borrow
                // of the original and the work that is queued during it.
                unsafe { $detach }
            }
        }
    )*};
}

/// A bitwise copy of a view, marked as lent. It must never be dropped.
macro_rules! lent {
    ($view:expr) => {{
        let mut copy = std::ptr::read($view);
        copy.window.is_lent = true;
        copy
    }};
}

/// Makes a lent copy of `window` that a reference can point to. The allocation keeps it, and
/// `runtime/memory/lent.rs` says for how long and why.
fn keep<T: Element, const N: usize>(window: &Window<T, N>) -> *const Window<T, N> {
    let allocation = window.placement.allocation();
    let copy = Window {
        is_lent: true,
        ..*window
    };
    allocation.lent.of_window(window, copy, &allocation.tracker)
}

fields! {
    View<T, N> {
        detach: |this| lent!(this),
    }
    SubView<'_, T, N> {
        detach: |this| lent!(this),
    }
    // A reference must not point at the caller's view, which may move or go before the kernel runs.
    // It points at a copy that the allocation keeps.
    &View<T, N> {
        detach: |this| {
            let copies = &this.placement().allocation().lent;
            &*copies.of_owner(|| lent!(*this))
        },
    }
    &ViewRef<T, N> {
        detach: |this| ViewRef::of(&*keep(&this.window)),
    }
}

impl<'a> ViewInfo<'a> {
    pub(crate) fn new<T, const N: usize>(
        capture: Option<usize>,
        raw: &'a RawSpan<T, N>,
        placement: &'a Placement,
    ) -> Self {
        Self {
            capture,
            is_written_part: false,
            takes_only_additions: false,
            placement,
            data: raw.data.cast(),
            element_size: size_of::<T>(),
            align: align_of::<T>(),
            extents: &raw.extents,
            strides: &raw.strides,
        }
    }
}
