//! num-complex's `Complex`, as an element and in reductions.

use super::{Accumulate, Element, Powi, Primitive, Real};
use crate::value::device_data::standard::plain;
use crate::value::probe;
use kokkos_ir::{Number, Type};
use num_complex::Complex;

plain! {
    impl[T: Real] for Complex<T> {
        describe: Type::Complex(Number::Float(size_of::<T>())),
        layout: T::LAYOUT.repeated(2),
        encode: |this, out| [this.re, this.im].encode(out),
        decode: |input| Self::new(T::decode(input), T::decode(input)),
    }
}

impl<T: Real> probe::BuiltinOperand for Complex<T> {}

// SAFETY: it is `repr(C)`, and its two parts are floats.
unsafe impl<T: Real> Element for Complex<T> {
    #[inline(always)]
    fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive)) {
        <[T; 2]>::for_each_primitive(start, visit);
    }
}

impl<T: Real> Accumulate for Complex<T> {
    const IS_EXACT: bool = false;
    const EMPTY_SUM: Self = Self::new(T::ZERO, T::ZERO);
    const NEUTRAL_TERM: Self = Self::new(T::NEUTRAL_TERM, T::NEUTRAL_TERM);
    const EMPTY_PRODUCT: Self = Self::new(T::ONE, T::ZERO);

    #[inline(always)]
    fn reducing_add(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn reducing_mul(self, other: Self) -> Self {
        self * other
    }
}

impl<T: Real> Powi for Complex<T> {
    #[inline(always)]
    fn kokkos_powi(self, exponent: i32) -> Self {
        self.powi(exponent)
    }
}
