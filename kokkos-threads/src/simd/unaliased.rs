//! Tells the optimiser that a loop's written views overlap neither each other nor what it reads.
//!
//! Without that, it compares every pair of addresses before the loop, and gives up on vectorising if
//! there are many. Rust has one way to say it: a `&mut` parameter of a function. But a `&mut [T]` of
//! the whole view would be a lie, since other threads write other parts of it, and two views may
//! interleave. So the parameter is an [`Anchor`], which has no size and claims no element by itself.
//! The loop reaches the view only through a pointer that is derived from it.
//!
//! LLVM's `noalias` then covers exactly the memory that is reached so during the call, and that is
//! also the rule of Tree Borrows. The older Stacked Borrows would confine the pointer to the anchor's
//! own bytes, as it does for a C struct with a flexible array at its end.

use std::ptr::NonNull;

/// Stands for the elements that one call reaches from its address.
pub(super) type Anchor = [u8; 0];

/// The anchor at `address`, which may be null if nothing is reached from it.
///
/// # Safety
/// While it lives, what is reached through it is reached in no other way.
#[inline(always)]
pub(super) unsafe fn anchor<'a>(address: *mut u8) -> &'a mut Anchor {
    let address = NonNull::new(address).unwrap_or(NonNull::dangling());
    // SAFETY: any address but null is valid for a value with no size and no alignment.
    unsafe { address.cast().as_mut() }
}

/// Declares an unsafe function with the parameters of `Simd::run_unaliased`. It runs `code` inside a
/// function that has these attributes, and an [`Anchor`] for each address.
macro_rules! entry_point {
    ($(#[$attribute:meta])* fn $name:ident) => {
        entry_point!($(#[$attribute])* fn $name with a b c d e f g h);
    };
    ($(#[$attribute:meta])* fn $name:ident with $($anchor:ident)*) => {
        #[inline(always)]
        unsafe fn $name<I: ?Sized, O: ?Sized>(
            input: &I,
            output: &mut O,
            addresses: Addresses,
            code: impl FnOnce(&I, &mut O, &Addresses),
        ) {
            use $crate::simd::unaliased::{Anchor, anchor};

            // What its parameters promise would be lost if rustc inlined it.
            #[inline(never)]
            #[allow(clippy::too_many_arguments)]
            $(#[$attribute])*
            fn anchored<I: ?Sized, O: ?Sized>(
                input: &I,
                output: &mut O,
                code: impl FnOnce(&I, &mut O, &Addresses),
                $($anchor: &mut Anchor),*
            ) {
                // After this, the optimiser drops the same test from each `exp` and its kin.
                #[cfg(target_arch = "x86_64")]
                assert!(kokkos_maths::has_fma());
                code(input, output, &[$(std::ptr::from_mut($anchor).cast()),*]);
            }

            let [$($anchor),*] = addresses;
            // SAFETY: the caller promises the instructions, and that the addresses are unaliased.
            unsafe { anchored(input, output, code, $(anchor($anchor)),*) }
        }
    };
}
pub(super) use entry_point;
