//! The functions as methods. Marked code calls them in place of std's, whose names they have after a
//! prefix.
#![allow(missing_docs)] // Each mirrors the method that it is named after.

use crate::{double, single};

/// Calls one function, inlined.
#[cfg(not(kokkos_has_optimised_copy))]
macro_rules! call {
    ($float:ident $module:ident $name:ident $x:ident $($parameter:ident)*) => {
        $module::functions::$name($x $(, $parameter)*)
    };
}

/// Calls one function of the optimised copy.
#[cfg(kokkos_has_optimised_copy)]
macro_rules! call {
    ($float:ident $module:ident $name:ident $x:ident $($parameter:ident)*) => {{
        unsafe extern "C" {
            #[link_name = symbol!($float $name)]
            fn optimised(x: $float $(, $parameter: $float)*) -> $float;
        }
        #[cfg(target_arch = "x86_64")]
        if !is_known_to_have_fma() {
            return $module::functions::$name($x $(, $parameter)*);
        }
        // SAFETY: `optimised_copy.rs` has defined it so, and the CPU has the instructions it uses.
        unsafe { optimised($x $(, $parameter)*) }
    }};
}

/// Without optimisation, std's test takes longer than most of the functions. So its answer is kept.
#[cfg(all(kokkos_has_optimised_copy, target_arch = "x86_64"))]
#[inline(always)]
fn is_known_to_have_fma() -> bool {
    use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

    static HAS_FMA: AtomicU8 = AtomicU8::new(0);
    if HAS_FMA.load(Relaxed) == 1 {
        return true;
    }
    let has_fma = crate::has_fma();
    HAS_FMA.store(has_fma.into(), Relaxed);
    has_fma
}

/// Whether both are zero, and at least one is -0. In this form, the optimiser sees that it is false of
/// absolute values, and of most constants.
macro_rules! are_zeros_with_minus {
    ($a:expr, $b:expr) => {
        $a.to_bits() | $b.to_bits() == Self::to_bits(-0.0)
    };
}

macro_rules! declare {
    ($($name:ident($($parameter:ident)*))*) => {pastey::paste! {
        /// The methods of a float whose bits std leaves open.
        pub trait Approximate: Copy {
            $(fn [<kokkos_ $name>](self $(, $parameter: Self)*) -> Self;)*

            #[inline(always)]
            fn kokkos_sin_cos(self) -> (Self, Self) {
                (self.kokkos_sin(), self.kokkos_cos())
            }

            /// This one is exact. It is here because that of a complex number is not.
            fn kokkos_sqrt(self) -> Self;

            /// These count -0 as less than 0, as a GPU does. std's may give either.
            fn kokkos_min(self, other: Self) -> Self;
            fn kokkos_max(self, other: Self) -> Self;
        }
    }};
}
with_functions!(declare);

macro_rules! define {
    ($float:ident $module:ident: $($name:ident($($parameter:ident)*))*) => {pastey::paste! {
        impl Approximate for $float {
            $(
                #[cfg_attr(not(kokkos_has_optimised_copy), inline(always))]
                fn [<kokkos_ $name>](self $(, $parameter: Self)*) -> Self {
                    call!($float $module $name self $($parameter)*)
                }
            )*

            #[inline(always)]
            fn kokkos_sqrt(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn kokkos_min(self, other: Self) -> Self {
                if are_zeros_with_minus!(self, other) { -0.0 } else { self.min(other) }
            }

            #[inline(always)]
            fn kokkos_max(self, other: Self) -> Self {
                // The sum of two zeros is -0 only if both are.
                if are_zeros_with_minus!(self, other) { self + other } else { self.max(other) }
            }
        }
    }};
}
with_functions!(define f32 single:);
with_functions!(define f64 double:);
