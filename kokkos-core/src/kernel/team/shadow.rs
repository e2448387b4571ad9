//! The shadows of a team's methods, which the [probe](crate::value::probe) calls in their place.
//!
//! They give the closures their parameter types. Those of a reduction or a scan also record its
//! reducer as the callee, so that a device compiler can generate its `join`.
#![allow(missing_docs)] // Each mirrors the function of its name.

use super::scratch::ScratchShadow;
use crate::value::device_data::DeviceType;
use crate::value::probe::{Call, CalleeType, never};
use crate::value::reducer::{Position, Reducer, Scan, describe_reducer};
use kokkos_ir::Callee;
use std::marker::PhantomData;
use std::ops::Range;

/// Stands for a reduction or a scan with the reducer `R`, over values `V` and indices `I`.
pub struct Reduces<V, I, R>(PhantomData<(V, I, R)>);

impl<V: DeviceType, I: Position, R: Reducer<V, I>> CalleeType for Reduces<V, I, R> {
    fn callee() -> Option<Callee> {
        Some(Callee::Reducer(describe_reducer::<V, I, R>))
    }
}

/// What the shadow of a reduction or a scan returns.
type Reduced<V, I, R> = Call<<R as Reducer<V, I>>::Output, Reduces<V, I, R>>;

pub fn scratch<T, const N: usize>(_: [usize; N], _: T) -> ScratchShadow<T, N> {
    never()
}

pub fn for_each(_: Range<usize>, _: impl FnMut(usize)) {}

pub fn for_each_2(_: Range<usize>, _: Range<usize>, _: impl FnMut(usize, usize)) {}

pub fn reduce<V, R: Reducer<V>>(
    _: Range<usize>,
    _: R,
    _: impl FnMut(usize) -> V,
) -> Reduced<V, usize, R> {
    never()
}

pub fn reduce_2<V, R: Reducer<V, [usize; 2]>>(
    _: Range<usize>,
    _: Range<usize>,
    _: R,
    _: impl FnMut(usize, usize) -> V,
) -> Reduced<V, [usize; 2], R> {
    never()
}

pub fn scan<V, R: Reducer<V>>(
    _: Range<usize>,
    _: R,
    _: impl FnMut(usize) -> V,
    _: Scan,
    _: impl FnMut(usize, R::Partial),
) -> Reduced<V, usize, R> {
    never()
}
