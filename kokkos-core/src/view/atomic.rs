//! Relaxed atomic operations on an element, one primitive field at a time.

use crate::value::number::{Element, Primitive, Reducible};
use kokkos_ir::Number;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AtomicOperation {
    Load,
    Store,
    Exchange,
    /// Exchanges if the old bits are these.
    ExchangeIf(u64),
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// One field, as its bits.
trait Word: Copy {
    /// # Safety
    /// `at` is aligned, and every access to it is atomic unless `is_private`.
    unsafe fn update(
        at: *mut Self,
        kind: Primitive,
        operation: AtomicOperation,
        operand: Self,
        is_private: bool,
    ) -> Self;
}

macro_rules! words {
    ($($word:ty, $signed:ty, $atomic:ty $(, $float:ty)?;)*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn update(at: *mut Self, kind: Primitive, operation: AtomicOperation, operand: Self, is_private: bool) -> Self {
                use AtomicOperation::*;
                macro_rules! pick {
                    ($old:expr, $view:expr) => {{
                        let (old, new) = ($view($old), $view(operand));
                        let wins = if operation == Max { new.key::<true>() < old.key::<true>() } else { new.key::<false>() < old.key::<false>() };
                        if wins { operand } else { $old }
                    }};
                }
                let combine = |old: Self| match (operation, kind) {
                    $(
                    (Add, Some(Number::Float(_))) => (<$float>::from_bits(old) + <$float>::from_bits(operand)).to_bits(),
                    (Sub, Some(Number::Float(_))) => (<$float>::from_bits(old) - <$float>::from_bits(operand)).to_bits(),
                    (Min | Max, Some(Number::Float(_))) => pick!(old, <$float>::from_bits),
                    )?
                    (Min | Max, Some(Number::Signed(_))) => pick!(old, |bits| bits as $signed),
                    (Min | Max, _) => pick!(old, |bits: Self| bits),
                    (Add | Sub, None) | (Xor, _) => old ^ operand,
                    (Add, _) => old.wrapping_add(operand),
                    (Sub, _) => old.wrapping_sub(operand),
                    (And, _) => old & operand,
                    (Or, _) => old | operand,
                    (ExchangeIf(expected), _) if u64::from(old) != expected => old,
                    (Load, _) => old,
                    (Store | Exchange | ExchangeIf(_), _) => operand,
                };
                if is_private {
                    // SAFETY: the caller's promise.
                    return unsafe { at.replace(combine(at.read())) };
                }
                // SAFETY: the caller's promise.
                let cell = unsafe { <$atomic>::from_ptr(at) };
                match (operation, kind) {
                    (Load, _) => cell.load(Relaxed),
                    (Store, _) => {
                        cell.store(operand, Relaxed);
                        0
                    }
                    (Exchange, _) => cell.swap(operand, Relaxed),
                    (Add, Some(Number::Signed(_) | Number::Unsigned(_))) => cell.fetch_add(operand, Relaxed),
                    (Sub, Some(Number::Signed(_) | Number::Unsigned(_))) => cell.fetch_sub(operand, Relaxed),
                    _ => cell.fetch_update(Relaxed, Relaxed, |old| Some(combine(old)).filter(|&new| new != old)).unwrap_or_else(|old| old),
                }
            }
        }
    )*};
}
words! {
    u8, i8, AtomicU8;
    u16, i16, AtomicU16;
    u32, i32, AtomicU32, f32;
    u64, i64, AtomicU64, f64;
}

/// Applies `operation` to each field of `*at` for which `operand` passes `filter`, and gives the old value.
///
/// # Safety
/// `at` is an element, and every access to it is atomic unless `is_private`. Each operation keeps a `bool` valid.
#[inline(always)]
unsafe fn update_where<T: Element>(
    at: *mut T,
    operation: AtomicOperation,
    operand: T,
    is_private: bool,
    filter: impl Fn(u64, Primitive) -> bool,
) -> T {
    let mut old = crate::value::number::zeroed::<T>();
    let (result, operand) = (&raw mut old, &raw const operand);
    T::for_each_primitive(0, &mut |offset, kind: Primitive| {
        macro_rules! as_word {
            ($word:ty) => {{
                let operand = operand.byte_add(offset).cast::<$word>().read();
                if filter(operand.into(), kind) {
                    let old = <$word>::update(
                        at.byte_add(offset).cast(),
                        kind,
                        operation,
                        operand,
                        is_private,
                    );
                    result.byte_add(offset).cast::<$word>().write(old);
                }
            }};
        }
        // SAFETY: the caller's promise, and `Element` promises a field of this kind at this offset.
        unsafe {
            match kind.map_or(1, Number::bytes) {
                1 => as_word!(u8),
                2 => as_word!(u16),
                4 => as_word!(u32),
                _ => as_word!(u64),
            }
        }
    });
    old
}

/// # Safety
/// As for [`update_where`].
#[inline(always)]
pub(super) unsafe fn update<T: Element>(
    at: *mut T,
    operation: AtomicOperation,
    operand: T,
    is_private: bool,
) -> T {
    // SAFETY: the caller's promise.
    unsafe { update_where(at, operation, operand, is_private, |_, _| true) }
}

/// The bits of what changes no bit when it is added to a field. For a float that is −0, since −0 + 0 is +0.
#[inline(always)]
fn neutral_bits(kind: Primitive) -> u64 {
    match kind {
        Some(Number::Float(bytes)) => 1 << (8 * bytes - 1),
        _ => 0,
    }
}

/// Prepares a private copy, so that every field holds its neutral term.
///
/// # Safety
/// `copy` has `len` zeroed elements, which nothing else uses.
pub(crate) unsafe fn start_private_copy<T: Element>(copy: *mut u8, len: usize) {
    for k in 0..len {
        // SAFETY: the caller's promise, and `Element` promises a field of this kind at this offset.
        T::for_each_primitive(k * size_of::<T>(), &mut |offset, kind| unsafe {
            match kind {
                Some(Number::Float(4)) => copy.add(offset).cast::<f32>().write(-0.0),
                Some(Number::Float(_)) => copy.add(offset).cast::<f64>().write(-0.0),
                _ => {}
            }
        });
    }
}

/// Adds a private copy to its view. Neutral terms are passed over, so the gaps of a strided view stay untouched.
///
/// # Safety
/// `copy` has `len` elements. Where one is not neutral, `view` has an element that nothing else uses.
pub(crate) unsafe fn merge_private_copy<T: Element>(view: *mut u8, copy: *const u8, len: usize) {
    for k in 0..len {
        // SAFETY: the caller's promise.
        unsafe {
            let sum = copy.cast::<T>().add(k).read();
            update_where(
                view.cast::<T>().add(k),
                AtomicOperation::Add,
                sum,
                true,
                |bits, kind| bits != neutral_bits(kind),
            );
        }
    }
}
