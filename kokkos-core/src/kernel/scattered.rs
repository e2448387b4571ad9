//! A captured `ScatterSum`. A back end sees it as any view that a kernel adds to.

use super::capture::{Bind, Inside};
use super::lending::Lend;
use super::written::Written;
use super::{ByValue, Captured, Captures, Proof, Redirect};
use crate::value::device_data::{Capture, DeviceType, Encoder, ViewInfo};
use crate::value::number::Real;
use crate::view::{ScatterSpan, ViewRef};
use kokkos_ir::{CaptureInfo, DeviceLayout};
use kokkos_maths::{FixedSum, Scale};
use std::marker::PhantomData;

/// Sums that take terms of type `T`.
#[derive(Clone, Copy)]
pub struct Scattered<T, const N: usize> {
    sums: Written<FixedSum, N, true>,
    scale: Scale,
    term: PhantomData<T>,
}

impl<T, const N: usize> Scattered<T, N> {
    /// Captures `sums`, whose terms have this `scale`.
    #[inline]
    pub fn capture(sums: &mut ViewRef<FixedSum, N>, scale: Scale) -> Captures<'_, Self> {
        Captures::new(Self {
            sums: sums.only_a_view_takes_stores_and_atomics().list,
            scale,
            term: PhantomData,
        })
    }
}

impl<'k, T: Real, const N: usize> Bind<'k> for Scattered<T, N> {
    type Inside = ByValue<ScatterSpan<'k, T, N>>;
}

impl<T, const N: usize> Lend for ByValue<ScatterSpan<'_, T, N>> {}

impl<T: Real, const N: usize> Captured for Scattered<T, N> {
    const LAYOUT: DeviceLayout = DeviceLayout::of_fixed_sums(N);

    #[inline(always)]
    unsafe fn bind(&self, proof: Proof) -> Inside<'_, Self> {
        ByValue(ScatterSpan {
            // SAFETY: the caller's promise.
            sums: unsafe { self.sums.bind(proof) }.0,
            scale: self.scale,
            term: PhantomData,
        })
    }

    unsafe fn visit_views<'a>(&'a self, capture: usize, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        let mut visit_sums = |view| {
            visit(ViewInfo {
                takes_only_additions: true,
                ..view
            });
        };
        // SAFETY: the caller's promise.
        unsafe { self.sums.visit_views(capture, &mut visit_sums) }
    }

    fn redirect(&mut self, number: usize, visit: &mut dyn FnMut(usize, &mut Redirect)) {
        self.sums.redirect(number, visit);
    }

    fn encode(&self, out: &mut Encoder) {
        self.sums.encode(out);
        self.scale.largest().encode(out);
        self.scale.factors().encode(out);
    }

    fn describe(_: Option<&Self>, out: &mut Vec<CaptureInfo>) {
        out.push(CaptureInfo::View(ScatterSpan::<T, N>::describe()));
    }
}
