//! What an iterator's `sum` and `product` take.
//!
//! A device adds from the left, and starts with what the host gets for no items. That is right only
//! for types whose `Sum` is known to do the same.

use super::{BuiltinOperand, Call, CalleeType, Operator};
use crate::value::device_data::{Data, constant_of};
use crate::value::number::Accumulate;
use kokkos_ir::Callee;
use std::iter::{self, Product, Sum};
use std::marker::PhantomData;
use std::ops::{Add, Mul};

/// The numbers that the macro gives these operators.
const ADD: u8 = 0;
const MUL: u8 = 2;

/// A type that `sum` can give.
#[diagnostic::on_unimplemented(
    message = "a kernel's `sum` cannot give a `{Self}`",
    note = "it gives a `Scalar`, or a vector or matrix of those; otherwise use `fold`, as in \
            `fold(zero, |a, b| a + b)`"
)]
pub trait Summable: Data + Sum + Add<Output = Self> + Operator<ADD, Self> {
    /// The shadow of the sum of no items.
    fn empty_sum_marked_kokkos_function() -> Call<Self, EmptySum<Self>> {
        Call::SHADOW
    }
}

#[diagnostic::do_not_recommend]
impl<T: Accumulate + BuiltinOperand + Sum + Add<Output = T>> Summable for T {}

/// A type that `product` can give.
#[diagnostic::on_unimplemented(
    message = "a kernel's `product` cannot give a `{Self}`",
    note = "it gives numbers; use `fold`, as in `fold(one, |a, b| a * b)`"
)]
pub trait Multipliable: Data + Product + Mul<Output = Self> + Operator<MUL, Self> {
    /// The shadow of the product of no items.
    fn empty_product_marked_kokkos_function() -> Call<Self, EmptyProduct<Self>> {
        Call::SHADOW
    }
}

#[diagnostic::do_not_recommend]
impl<T: Accumulate + BuiltinOperand + Product + Mul<Output = T>> Multipliable for T {}

/// Stands for the sum of no items.
pub struct EmptySum<T>(PhantomData<T>);

impl<T: Summable> CalleeType for EmptySum<T> {
    fn callee() -> Option<Callee> {
        Some(Callee::Constant(|| constant_of(&empty_sum::<T>())))
    }
}

/// Stands for the product of no items.
pub struct EmptyProduct<T>(PhantomData<T>);

impl<T: Multipliable> CalleeType for EmptyProduct<T> {
    fn callee() -> Option<Callee> {
        Some(Callee::Constant(|| constant_of(&empty_product::<T>())))
    }
}

/// An item of a sum or a product of type `T`.
pub trait Term<T>: Sized {
    /// Its value, which may be behind a reference.
    fn kokkos_owned(self) -> T;

    /// The shadow of that.
    fn kokkos_owned_marked_kokkos_function(self) -> Call<T> {
        Call::SHADOW
    }
}

impl<T> Term<T> for T {
    #[inline(always)]
    fn kokkos_owned(self) -> T {
        self
    }
}

impl<T: Copy> Term<T> for &T {
    #[inline(always)]
    fn kokkos_owned(self) -> T {
        *self
    }
}

/// The sum of no items. This and the next three are for the loops into which the macro turns chains.
#[inline(always)]
pub fn empty_sum<T: Sum>() -> T {
    iter::empty().sum()
}

/// A sum with one more item.
#[inline(always)]
#[track_caller]
pub fn sum_with<T: Add<Output = T>>(sum: T, item: impl Term<T>) -> T {
    sum + item.kokkos_owned()
}

/// The product of no items.
#[inline(always)]
pub fn empty_product<T: Product>() -> T {
    iter::empty().product()
}

/// A product with one more item.
#[inline(always)]
#[track_caller]
pub fn product_with<T: Mul<Output = T>>(product: T, item: impl Term<T>) -> T {
    product * item.kokkos_owned()
}
