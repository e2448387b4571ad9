//! The shadows that generic code reaches through `Scalar` and `Real`. The shadows of all other
//! methods are in `kernel/methods.rs`, which explains them.
#![allow(missing_docs, clippy::wrong_self_convention)] // Each mirrors the method that it is named after.

use crate::value::probe::Call;

/// Declares a trait of shadows, grouped by signature.
macro_rules! declare_shadows {
    (@group $parameters:tt -> $output:ty: $($method:ident)*) => {
        $(fn $method $parameters -> Call<$output> { Call::SHADOW })*
    };
    ($name:ident $(: $parent:path)? { $(type $associated:ident;)? $(($($parameters:tt)*) -> $output:ty: $($method:ident)*;)* }) => {
        pub trait $name $(: $parent)? {
            $(type $associated;)?
            $(declare_shadows!(@group ($($parameters)*) -> $output: $($method)*);)*
        }
    };
}

pub(crate) use declare_shadows;

declare_shadows!(ScalarMethods: Sized {
    (_: f64) -> Self: lit_in_kernel;
    (self) -> f64: as_f64_in_kernel;
});

declare_shadows!(FloatMethods: Sized {
    type Bits;
    (self) -> Self::Bits: to_bits_in_kernel;
    (_: Self::Bits) -> Self: from_bits_in_kernel;
    (self) -> Self:
        abs_in_kernel signum_in_kernel recip_in_kernel floor_in_kernel ceil_in_kernel round_in_kernel
        round_ties_even_in_kernel trunc_in_kernel fract_in_kernel to_degrees_in_kernel to_radians_in_kernel
        sqrt_in_kernel cbrt_in_kernel exp_in_kernel exp2_in_kernel exp_m1_in_kernel ln_in_kernel
        ln_1p_in_kernel log2_in_kernel log10_in_kernel sin_in_kernel cos_in_kernel tan_in_kernel
        asin_in_kernel acos_in_kernel atan_in_kernel sinh_in_kernel cosh_in_kernel tanh_in_kernel
        asinh_in_kernel acosh_in_kernel atanh_in_kernel erf_in_kernel erfc_in_kernel gamma_in_kernel;
    (self, _: Self) -> Self:
        copysign_in_kernel min_in_kernel max_in_kernel div_euclid_in_kernel rem_euclid_in_kernel
        hypot_in_kernel powf_in_kernel log_in_kernel atan2_in_kernel;
    (self, _: Self, _: Self) -> Self: clamp_in_kernel mul_add_in_kernel;
    (self, _: i32) -> Self: powi_in_kernel;
    (self) -> (Self, Self): sin_cos_in_kernel;
    (self) -> bool:
        is_nan_in_kernel is_finite_in_kernel is_infinite_in_kernel is_normal_in_kernel
        is_sign_negative_in_kernel is_sign_positive_in_kernel;
});

macro_rules! floats {
    ($($float:ty, $bits:ty;)*) => {$(
        impl ScalarMethods for $float {}

        impl FloatMethods for $float {
            type Bits = $bits;
        }
    )*};
}
floats!(f32, u32; f64, u64;);
