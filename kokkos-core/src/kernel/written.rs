//! Captured views that a kernel writes.

use super::capture::{Bind, Inside};
use super::kinds::Read;
use super::{ByValue, Captured, Captures, Proof, Redirect};
use crate::value::device_data::{Encoder, ViewInfo};
use crate::value::number::Element;
use crate::view::{OwnSpan, SharedSpan, Updates, ViewRef, merge_private_copy, start_private_copy};
use kokkos_ir::{CaptureInfo, DeviceLayout};
use std::marker::PhantomData;

/// A view that a kernel writes.
///
/// If `IS_SHARED`, any index may update any element with stores and atomics. Otherwise, each index
/// writes only its own elements.
#[derive(Clone, Copy)]
pub struct Written<T, const N: usize, const IS_SHARED: bool> {
    view: Read<T, N>,
    /// See [`Redirect::first`]. It is 0 unless the view has been redirected.
    first: usize,
    updates: Updates,
}

// The macro captures a written name by calling one of these on it. They are methods so that
// auto-deref finds them through any kind of view. If the name is not a view, rustc reports a
// missing method, and the method's name explains the mistake.
impl<T: Element, const N: usize> ViewRef<T, N> {
    #[doc(hidden)]
    #[inline]
    pub fn only_a_view_can_be_written_by_a_kernel(&mut self) -> Captures<'_, Written<T, N, false>> {
        Captures::new(Written {
            view: Read::new(self),
            first: 0,
            updates: Updates::ATOMIC,
        })
    }

    #[doc(hidden)]
    #[inline]
    pub fn only_a_view_takes_stores_and_atomics(&mut self) -> Captures<'_, Written<T, N, true>> {
        Captures::new(Written {
            view: Read::new(self),
            first: 0,
            updates: Updates::ATOMIC,
        })
    }
}

/// Implements [`Captured`] for both kinds of written view.
///
/// `span` is the type that the body receives. `bind` is written like a closure, and makes one from
/// the capture and its raw span.
macro_rules! kinds {
    ($(
        Written<$is_shared:literal> {
            span: $span:ident,
            bind: |$this:ident, $raw:ident| $bind:expr,
        }
    )*) => {$(
        impl<'k, T: Element, const N: usize> Bind<'k> for Written<T, N, $is_shared> {
            type Inside = ByValue<$span<'k, T, N>>;
        }

        impl<T: Element, const N: usize> Captured for Written<T, N, $is_shared> {
            const LAYOUT: DeviceLayout = DeviceLayout::of_span(N);

            #[inline(always)]
            unsafe fn bind(&self, proof: Proof) -> Inside<'_, Self> {
                let $this = self;
                let $raw = self.view.raw(proof);
                ByValue($bind)
            }

            // Other threads may use any element of a shared view, so nothing can be promised of it.
            const ADDRESSES: usize = if $is_shared { 0 } else { 1 };

            #[inline(always)]
            fn list_addresses(&self, addresses: &mut [*mut u8]) {
                if !$is_shared && let Some(address) = addresses.first_mut() {
                    *address = self.view.raw.data.cast();
                }
            }

            #[inline(always)]
            unsafe fn use_addresses(inside: &mut Inside<'_, Self>, addresses: &[*mut u8]) {
                if !$is_shared && let Some(address) = addresses.first() {
                    inside.0.raw.data = address.cast();
                }
            }

            unsafe fn visit_views<'a>(
                &'a self,
                capture: usize,
                visit: &mut dyn FnMut(ViewInfo<'a>),
            ) {
                // SAFETY: the caller's promise.
                unsafe { self.view.visit_views(capture, visit) }
            }

            fn redirect(&mut self, number: usize, visit: &mut dyn FnMut(usize, &mut Redirect)) {
                let mut redirect = Redirect {
                    data: self.view.raw.data.cast(),
                    first: self.first,
                    is_private: self.updates.is_private,
                    cache: self.updates.cache,
                    start_copy: start_private_copy::<T>,
                    merge_copy: merge_private_copy::<T>,
                };
                visit(number, &mut redirect);
                self.view.raw.data = redirect.data.cast();
                self.first = redirect.first;
                self.updates.is_private = redirect.is_private;
                self.updates.cache = redirect.cache;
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
    Written<false> {
        span: OwnSpan,
        bind: |this, raw| OwnSpan {
            raw,
            first: this.first,
            borrow: PhantomData,
        },
    }
    Written<true> {
        span: SharedSpan,
        // SAFETY: the caller of `bind` promises that the view is this launch's, whose indices all
        // share it.
        bind: |this, raw| unsafe { SharedSpan::new(raw, this.updates.of_view()) },
    }
}
