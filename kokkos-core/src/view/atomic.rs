//! Relaxed atomic operations on an element, one primitive field at a time.
//!
//! For example, adding to a `Complex<f64>` is two atomic additions, each on a 64-bit word. The
//! ordering is relaxed because an atomic in a kernel publishes nothing else: other work sees its
//! results only after the launch has finished, and that synchronises.
//!
//! Everything here is inlined into the kernel. The operation and the kind of each field are
//! constants there, so every `match` on them folds away.

use super::scatter::add_fixed;
use crate::value::number::{Element, Primitive, Reducible, primitive_size, zeroed};
use kokkos_ir::Number;
use kokkos_maths::FixedSum;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

/// What to do to a field, given an operand.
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

/// Whether `new` replaces `old` under `operation`, which is `Min` or `Max`.
#[inline(always)]
fn wins<T: Reducible>(operation: AtomicOperation, new: T, old: T) -> bool {
    if operation == AtomicOperation::Max {
        new.key::<true>() < old.key::<true>()
    } else {
        new.key::<false>() < old.key::<false>()
    }
}

/// Gives back `closure`. Rust allows an attribute on a closure only in a few places, such as here.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

/// An unsigned integer that holds the bits of one field.
trait Word: Copy {
    /// Applies `operation` to the field at `at`, whose bits are those of a `kind`. Returns the old
    /// bits, except after a `Store`.
    ///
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

/// Implements [`Word`], given the other types of the same size.
macro_rules! words {
    ($(
        $word:ty { signed: $signed:ty, atomic: $atomic:ty $(, float: $float:ty)? }
    )*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn update(
                at: *mut Self,
                kind: Primitive,
                operation: AtomicOperation,
                operand: Self,
                is_private: bool,
            ) -> Self {
                use AtomicOperation::*;

                // This gives the field's new bits from its old ones.
                let combine = inlined(#[inline(always)] |old: Self| match (operation, kind) {
                    $(
                        (Add, Some(Number::Float(_))) => {
                            (<$float>::from_bits(old) + <$float>::from_bits(operand)).to_bits()
                        }
                        (Sub, Some(Number::Float(_))) => {
                            (<$float>::from_bits(old) - <$float>::from_bits(operand)).to_bits()
                        }
                        (Min | Max, Some(Number::Float(_))) => {
                            let new = <$float>::from_bits(operand);
                            let replaces = wins(operation, new, <$float>::from_bits(old));
                            if replaces { operand } else { old }
                        }
                    )?
                    (Min | Max, Some(Number::Signed(_))) => {
                        let replaces = wins(operation, operand as $signed, old as $signed);
                        if replaces { operand } else { old }
                    }
                    (Min | Max, _) => {
                        let replaces = wins(operation, operand, old);
                        if replaces { operand } else { old }
                    }
                    // A `bool` wraps around like an integer of one bit, so it stays 0 or 1.
                    (Add | Sub, None) | (Xor, _) => old ^ operand,
                    (Add, _) => old.wrapping_add(operand),
                    (Sub, _) => old.wrapping_sub(operand),
                    (And, _) => old & operand,
                    (Or, _) => old | operand,
                    (ExchangeIf(expected), _) if u64::from(old) != expected => old,
                    (Load, _) => old,
                    (Store | Exchange | ExchangeIf(_), _) => operand,
                });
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
                    (Add, Some(Number::Signed(_) | Number::Unsigned(_))) => {
                        cell.fetch_add(operand, Relaxed)
                    }
                    (Sub, Some(Number::Signed(_) | Number::Unsigned(_))) => {
                        cell.fetch_sub(operand, Relaxed)
                    }
                    // The rest take a compare-and-swap loop. It writes nothing if the bits would
                    // not change, as for most minima, so that threads can go on sharing the cache
                    // line.
                    _ => {
                        let mut old = cell.load(Relaxed);
                        loop {
                            let new = combine(old);
                            if new == old {
                                return old;
                            }
                            match cell.compare_exchange_weak(old, new, Relaxed, Relaxed) {
                                Ok(_) => return old,
                                Err(found) => old = found,
                            }
                        }
                    }
                }
            }
        }
    )*};
}
words! {
    u8 { signed: i8, atomic: AtomicU8 }
    u16 { signed: i16, atomic: AtomicU16 }
    u32 { signed: i32, atomic: AtomicU32, float: f32 }
    u64 { signed: i64, atomic: AtomicU64, float: f64 }
}

/// Applies `operation` to the fields of `*at`, and gives the old value.
///
/// A field is left alone, and is zero in the result, unless the same field of `operand` passes
/// `filter`, which is given its bits and its kind.
///
/// # Safety
/// `at` is an element, and every access to it is atomic unless `is_private`. Each operation keeps a
/// `bool` valid.
#[inline(always)]
unsafe fn update_where<T: Element>(
    at: *mut T,
    operation: AtomicOperation,
    operand: T,
    is_private: bool,
    filter: impl Fn(u64, Primitive) -> bool,
) -> T {
    let mut old = zeroed::<T>();
    let result = &raw mut old;
    let operand = &raw const operand;
    if T::IS_FIXED_SUM {
        // SAFETY: the caller's promise, and that is its type. Such sums are only added to.
        unsafe { add_fixed(at.cast(), operand.cast::<FixedSum>().read(), is_private) };
        return old;
    }
    // This updates the field at `$offset`, given the word of its size.
    macro_rules! as_word {
        ($word:ty, $offset:ident, $kind:ident) => {{
            let operand = operand.byte_add($offset).cast::<$word>().read();
            if filter(operand.into(), $kind) {
                let field = at.byte_add($offset).cast();
                let old = <$word>::update(field, $kind, operation, operand, is_private);
                result.byte_add($offset).cast::<$word>().write(old);
            }
        }};
    }
    let mut update_field = inlined(
        #[inline(always)]
        // SAFETY: the caller's promise, and `Element` promises a field of this kind at this offset.
        |offset: usize, kind: Primitive| unsafe {
            match primitive_size(kind) {
                1 => as_word!(u8, offset, kind),
                2 => as_word!(u16, offset, kind),
                4 => as_word!(u32, offset, kind),
                _ => as_word!(u64, offset, kind),
            }
        },
    );
    T::for_each_primitive(0, &mut update_field);
    old
}

/// Applies `operation` to every field of `*at`, and gives the old value.
///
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

/// The bits of a field's neutral term, which is the value that changes no bit when it is added. For
/// an integer that is 0. For a float it is −0, since −0 + 0 is +0.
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

/// Adds `len` sums to the elements from `first` on. Neutral terms are passed over, so the gaps of a
/// strided view stay untouched.
///
/// # Safety
/// Where a sum is not neutral there is an element, and every access to it is atomic unless
/// `is_private`. A view of fixed sums has no gaps.
#[inline(always)]
pub(super) unsafe fn merge_sums<T: Element>(
    first: *mut T,
    sums: *const T,
    len: usize,
    is_private: bool,
) {
    for k in 0..len {
        let is_not_neutral = |bits, kind| bits != neutral_bits(kind);
        // SAFETY: the caller's promise.
        unsafe {
            let sum = sums.add(k).read();
            let element = first.wrapping_add(k);
            update_where(
                element,
                AtomicOperation::Add,
                sum,
                is_private,
                is_not_neutral,
            );
        }
    }
}

/// Adds a private copy to its view.
///
/// # Safety
/// `copy` has `len` elements. Where one is not neutral, `view` has an element that nothing else
/// uses.
pub(crate) unsafe fn merge_private_copy<T: Element>(view: *mut u8, copy: *const u8, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { merge_sums::<T>(view.cast(), copy.cast(), len, true) }
}
