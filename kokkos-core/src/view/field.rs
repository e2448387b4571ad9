//! Views as fields of a captured struct. Marked code indexes them as it does spans.

use super::{Hoisted, RawSpan, Span, SpanMut, SubView, View, ViewIndex, ViewRef, Window};
use crate::runtime::memory::Placement;
use crate::runtime::order::await_for_marked_code;
use crate::value::device_data::{Capture, DeviceType, Encoder, ViewInfo};
use crate::value::number::Element;
use crate::view::OwnSpan;
use kokkos_ir::{DeviceLayout, Type};
use std::ops::Index;

impl<T: Element, I: ViewIndex<N>, const N: usize> Index<Hoisted<I>> for ViewRef<T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: Hoisted<I>) -> &T {
        if !self.window.is_lent {
            await_for_marked_code(self.placement());
        }
        // SAFETY: the view is on the host and nothing writes it: a launch lent it, or the wait is over and
        // it is borrowed. The offset is in bounds.
        unsafe {
            &*self
                .window
                .raw
                .data
                .add(self.window.raw.offset(index.unproven()))
        }
    }
}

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
handles!(super::SharedSpan<'_, T, N>, Span<'_, T, N>, SpanMut<'_, T, N>, OwnSpan<'_, T, N>, View<T, N>, ViewRef<T, N>, SubView<'_, T, N>);

macro_rules! fields {
    ($($field:ty: |$this:ident| $detach:expr;)*) => {$(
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
                // SAFETY: the copy is never dropped, and what it refers to outlasts both the borrow of the
                // original and the work that is queued during it.
                unsafe { $detach }
            }
        }
    )*};
}

macro_rules! lent {
    ($view:expr) => {{
        let mut copy = std::ptr::read($view);
        copy.window.is_lent = true;
        copy
    }};
}

/// An address for a lent copy of `window`. `memory/lent.rs` says how long that lasts, and why.
fn keep<T: Element, const N: usize>(window: &Window<T, N>) -> *const Window<T, N> {
    let allocation = window.placement.allocation();
    allocation.lent.of_window(
        window,
        Window {
            is_lent: true,
            ..*window
        },
        &allocation.tracker,
    )
}

fields! {
    View<T, N>: |this| lent!(this);
    SubView<'_, T, N>: |this| lent!(this);
    &View<T, N>: |this| &*this.placement().allocation().lent.of_owner(|| lent!(*this));
    &ViewRef<T, N>: |this| ViewRef::of(&*keep(&this.window));
}

impl<'a> ViewInfo<'a> {
    pub(crate) fn new<T, const N: usize>(
        capture: Option<usize>,
        raw: &'a RawSpan<T, N>,
        placement: &'a Placement,
    ) -> Self {
        let RawSpan {
            data,
            extents,
            strides,
            ..
        } = raw;
        Self {
            capture,
            placement,
            data: data.cast(),
            element_size: size_of::<T>(),
            align: align_of::<T>(),
            extents,
            strides,
        }
    }
}
