//! Captured views that a kernel writes.

use super::capture::{Bind, Inside};
use super::kinds::Read;
use super::{ByValue, Captured, Captures, Proof, Redirect};
use crate::value::device_data::{Encoder, ViewInfo};
use crate::value::number::Element;
use crate::view::{OwnSpan, SharedSpan, ViewRef, merge_private_copy, start_private_copy};
use kokkos_ir::{CaptureInfo, DeviceLayout};
use std::marker::PhantomData;

/// If `IS_SHARED`, any index may update any element. Otherwise each writes its own.
#[derive(Clone, Copy)]
pub struct Written<T, const N: usize, const IS_SHARED: bool> {
    view: Read<T, N>,
    first: usize,
    is_private: bool,
}

// These are methods, so that auto-deref finds them. Their names are what rustc says about anything else.
impl<T: Element, const N: usize> ViewRef<T, N> {
    #[doc(hidden)]
    #[inline]
    pub fn only_a_view_can_be_written_by_a_kernel(&mut self) -> Captures<'_, Written<T, N, false>> {
        Captures::new(Written {
            view: Read::new(self),
            first: 0,
            is_private: false,
        })
    }

    #[doc(hidden)]
    #[inline]
    pub fn only_a_view_takes_stores_and_atomics(&mut self) -> Captures<'_, Written<T, N, true>> {
        Captures::new(Written {
            view: Read::new(self),
            first: 0,
            is_private: false,
        })
    }
}

macro_rules! kinds {
    ($($is_shared:literal: $span:ident, |$this:ident, $raw:ident| $bind:expr;)*) => {$(
        impl<'k, T: Element, const N: usize> Bind<'k> for Written<T, N, $is_shared> {
            type Inside = ByValue<$span<'k, T, N>>;
        }

        impl<T: Element, const N: usize> Captured for Written<T, N, $is_shared> {
            const LAYOUT: DeviceLayout = DeviceLayout::of_span(N);

            #[inline(always)]
            unsafe fn bind(&self, proof: Proof) -> Inside<'_, Self> {
                let ($this, $raw) = (self, self.view.raw(proof));
                ByValue($bind)
            }

            unsafe fn visit_views<'a>(&'a self, capture: usize, visit: &mut dyn FnMut(ViewInfo<'a>)) {
                // SAFETY: the caller's promise.
                unsafe { self.view.visit_views(capture, visit) }
            }

            fn redirect(&mut self, number: usize, visit: &mut dyn FnMut(usize, &mut Redirect)) {
                let Self { view, first, is_private } = *self;
                let mut to = Redirect {
                    data: view.raw.data.cast(),
                    first,
                    is_private,
                    start_copy: start_private_copy::<T>,
                    merge_copy: merge_private_copy::<T>,
                };
                visit(number, &mut to);
                (self.view.raw.data, self.first, self.is_private) = (to.data.cast(), to.first, to.is_private);
            }

            fn encode(&self, out: &mut Encoder) {
                self.view.encode(out);
            }

            fn describe(_: Option<&Self>, out: &mut Vec<CaptureInfo>) {
                Read::<T, N>::describe(None, out);
            }
        }
    )*};
}
kinds! {
    false: OwnSpan, |this, raw| OwnSpan { raw, first: this.first, borrow: PhantomData };
    // SAFETY: the caller of `bind` promises that the view is this launch's, whose indices all share it.
    true: SharedSpan, |this, raw| unsafe { SharedSpan::new(raw, this.is_private) };
}
