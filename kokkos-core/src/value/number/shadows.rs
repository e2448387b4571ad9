//! The shadows of the methods of numbers, made from the compiler's table of intrinsics. The shadows
//! of all other methods are in `kernel/methods.rs`, which explains them.
//!
//! The row `self.hypot(Self) -> Self` of the family `Float` becomes this item of `FloatMethods`:
//! `fn hypot_marked_kokkos_function(self, _: Self) -> Call<Self>`.
#![allow(missing_docs, clippy::wrong_self_convention)] // Each mirrors the method that it is named after.

use crate::value::device_data::DeviceType;
use crate::value::probe::{BuiltinOperand, Call};

macro_rules! declare_shadows {
    (@method self $name:ident ($($parameter:ty),*) -> $output:ty) => {
        declare_shadows!(@function $name (self, $(_: $parameter),*) -> $output);
    };
    (@method ref $name:ident ($($parameter:ty),*) -> $output:ty) => {
        declare_shadows!(@function $name (&self, $(_: $parameter),*) -> $output);
    };
    (@method Self $name:ident ($($parameter:ty),*) -> $output:ty) => {
        declare_shadows!(@function $name ($(_: $parameter),*) -> $output);
    };
    (@function $name:ident $parameters:tt -> $output:ty) => {
        pastey::paste! {
            fn [<$name _marked_kokkos_function>] $parameters -> Call<$output> {
                Call::SHADOW
            }
        }
    };
    (@rows {$(
        $receiver:ident . $name:ident $parameters:tt -> $output:ty, $cost:literal
        $(, panics $panics:tt)? $(=> $lowering:expr)?;
    )*}) => {
        $(declare_shadows!(@method $receiver $name $parameters -> $output);)*
    };
    (Scalar $scalar:tt Float $float:tt Integer $integer:tt Signed $signed:tt
     Unsigned $unsigned:tt Complex $complex:tt) => {
        pub trait ScalarMethods: Sized {
            declare_shadows!(@rows $scalar);
        }

        pub trait FloatMethods: Sized {
            type Bits: Ord + BuiltinOperand + DeviceType;
            declare_shadows!(@rows $float);
        }

        pub trait IntegerMethods: Sized {
            type Unsigned;
            declare_shadows!(@rows $integer);
        }

        pub trait SignedMethods: IntegerMethods {
            declare_shadows!(@rows $signed);
        }

        pub trait UnsignedMethods: Sized {
            type Signed;
            declare_shadows!(@rows $unsigned);
        }

        pub trait ComplexMethods: Sized {
            type Part;
            declare_shadows!(@rows $complex);
        }
    };
}
kokkos_ir::with_numeric_intrinsics!(declare_shadows);

/// The functions of `num_traits`. Probes do not import this trait, so that only the bound `Real`
/// leads to it, as only that leads to those. A user's own `f64::zero()` then keeps its meaning.
pub trait RealMethods: Sized {
    declare_shadows!(@rows {
        Self.zero() -> Self, 1;
        Self.neg_zero() -> Self, 1;
        Self.one() -> Self, 1;
        Self.epsilon() -> Self, 1;
        Self.infinity() -> Self, 1;
        Self.neg_infinity() -> Self, 1;
        Self.nan() -> Self, 1;
        Self.min_value() -> Self, 1;
        Self.max_value() -> Self, 1;
        Self.min_positive_value() -> Self, 1;
        Self.from(impl super::Scalar) -> Option<Self>, 1;
        ref.is_zero() -> bool, 1;
        ref.to_f32() -> Option<f32>, 1;
        ref.to_f64() -> Option<f64>, 1;
    });
}

macro_rules! floats {
    ($($float:ty, $bits:ty;)*) => {$(
        impl ScalarMethods for $float {}
        impl RealMethods for $float {}

        impl FloatMethods for $float {
            type Bits = $bits;
        }
    )*};
}
floats!(f32, u32; f64, u64;);

macro_rules! integers {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        impl ScalarMethods for $signed {}
        impl ScalarMethods for $unsigned {}
        impl SignedMethods for $signed {}

        impl UnsignedMethods for $unsigned {
            type Signed = $signed;
        }

        impl IntegerMethods for $signed {
            type Unsigned = $unsigned;
        }

        impl IntegerMethods for $unsigned {
            type Unsigned = $unsigned;
        }
    )*};
}
integers!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize;);

impl<T: super::Real> ComplexMethods for num_complex::Complex<T> {
    type Part = T;
}
