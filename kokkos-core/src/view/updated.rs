//! A view inside a captured value that kernels update with atomics, as that of a hash map is.

use super::{SharedSpan, Updates, ViewRef, Window};
use crate::runtime::memory::Fit;
use crate::value::device_data::{Capture, DeviceType, Encoder, ViewInfo};
use crate::value::number::Element;
use crate::value::probe::Call;
use kokkos_ir::{DeviceLayout, Type};
use std::marker::PhantomData;

/// While this exists, its view is used only through atomics. So any number of kernels may capture
/// it by a shared reference.
#[derive(Clone, Copy)]
pub struct UpdatedView<'a, T> {
    window: Window<T, 1>,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T: Element> UpdatedView<'a, T> {
    /// Borrows `view` for that.
    pub fn new(view: &'a mut ViewRef<T>) -> Self {
        let mut window = view.window;
        // Several host threads may launch kernels on it at once. Ordering allows for that among the
        // parts of a reshaped view, so it goes as one of those.
        window.placement.fit = Fit::Part;
        Self {
            window,
            borrow: PhantomData,
        }
    }

    /// The span that takes the atomics. It panics outside a kernel that has captured this.
    #[inline(always)]
    #[track_caller]
    pub fn shared(&self) -> SharedSpan<'_, T> {
        let label = || self.window.placement.label();
        assert!(
            self.window.is_lent,
            "only a `kernel!` can write view `{}`",
            label()
        );
        // SAFETY: the launch follows all other uses of the view, but for other kernels' atomics.
        unsafe { SharedSpan::new(self.window.raw, Updates::ATOMIC) }
    }

    /// The [shadow](crate::value::probe) of `shared`.
    pub fn shared_marked_kokkos_function(&self) -> Call<SharedSpan<'static, T>> {
        Call::SHADOW
    }
}

// SAFETY: it is one view.
unsafe impl<T: Element> DeviceType for UpdatedView<'_, T> {
    type Owned = Self;

    fn describe() -> Type {
        Type::written(ViewRef::<T>::describe())
    }
}

// SAFETY: it is one view, which it encodes, and shows as written.
unsafe impl<T: Element> Capture for UpdatedView<'_, T> {
    const LAYOUT: DeviceLayout = DeviceLayout::of_span(1);

    fn encode(&self, out: &mut Encoder) {
        let raw = &self.window.raw;
        out.span(raw.data, &raw.extents, &raw.strides);
    }

    fn visit_views<'v>(&'v self, visit: &mut dyn FnMut(ViewInfo<'v>)) {
        visit(ViewInfo {
            is_written_part: true,
            ..ViewInfo::new(None, &self.window.raw, &self.window.placement)
        });
    }

    unsafe fn detach(&self) -> Self {
        let mut copy = *self;
        copy.window.is_lent = true;
        copy
    }
}
