//! The remainder of an index that wraps around, such as `(i + 1) % n`, without a division.

use std::hint::black_box;
use std::mem::transmute_copy;
use std::ops::Sub;

/// `dividend % divisor`, if these are integers and the quotient is 0 or 1.
///
/// The macro knows no types, so this takes any. Which they are is settled when it is compiled.
#[inline(always)]
pub fn if_near<A, B, Output>(dividend: &A, divisor: &B) -> Option<Output> {
    let id = typeid::of::<A>();
    if cfg!(debug_assertions) || id != typeid::of::<B>() || id != typeid::of::<Output>() {
        return None;
    }
    macro_rules! try_as {
        ($($integer:ty)*) => {$(
            if id == typeid::of::<$integer>() {
                // SAFETY: all three types are this one.
                return unsafe {
                    let rest = subtract::<$integer>(transmute_copy(dividend), transmute_copy(divisor))?;
                    Some(transmute_copy(&rest))
                };
            }
        )*};
    }
    try_as!(usize isize u32 i32 u64 i64);
    None
}

#[inline(always)]
fn subtract<T: Copy + Default + Ord + Sub<Output = T>>(dividend: T, divisor: T) -> Option<T> {
    let zero = T::default();
    if dividend < zero || divisor < zero {
        None
    } else if dividend < divisor {
        Some(dividend)
    } else if dividend - divisor < divisor {
        Some(dividend - divisor)
    } else {
        // Without this, the optimiser would vectorise the loop with a test and a division for each
        // lane, which is slower than a branch that is never taken.
        black_box(());
        None
    }
}
