//! The arithmetic that vectors and matrices share, which goes number by number.

use super::{Matrix, Vector};
use crate::{Element, Scalar};
use kokkos_core::probe::{EQUALS, Operator, Summable};
use kokkos_ir::Callee;
use std::array::from_fn;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

#[crate::function]
impl<T: Element, const N: usize> Vector<T, N> {
    /// What `combine` makes of each of its numbers, with that of `other` at the same place.
    fn zipped(self, other: Self, combine: impl Fn(T, T) -> T) -> Self {
        Self(from_fn(|k| combine(self.0[k], other.0[k])))
    }
}

#[crate::function]
impl<T: Element, const R: usize, const C: usize> Matrix<T, R, C> {
    /// As for a vector.
    fn zipped(self, other: Self, combine: impl Fn(T, T) -> T) -> Self {
        Self(from_fn(|row| {
            from_fn(|column| combine(self.0[row][column], other.0[row][column]))
        }))
    }
}

/// Implements an operator and its assignment. The last argument is written like a closure.
macro_rules! operator {
    (
        $small:ident<$($size:ident),*>, $operator:ident::$method:ident, $assignment:ident::$assign:ident,
        |$this:ident, $right:ident: $right_type:ty| $result:expr
    ) => {
        #[crate::function]
        impl<T: Scalar, $(const $size: usize),*> $operator<$right_type> for $small<T, $($size),*> {
            type Output = Self;

            fn $method(self, $right: $right_type) -> Self {
                let $this = self;
                $result
            }
        }

        #[crate::function]
        impl<T: Scalar, $(const $size: usize),*> $assignment<$right_type> for $small<T, $($size),*> {
            fn $assign(&mut self, $right: $right_type) {
                let $this = *self;
                *self = $result;
            }
        }
    };
}

/// Implements the product of a number of type `$number` with a vector or a matrix.
macro_rules! scaling {
    ($number:ident, $small:ident<$($size:ident),*>) => {
        #[crate::function]
        impl<$(const $size: usize),*> Mul<$small<$number, $($size),*>> for $number {
            type Output = $small<$number, $($size),*>;

            fn mul(self, right: $small<$number, $($size),*>) -> $small<$number, $($size),*> {
                right * self
            }
        }
    };
}

macro_rules! arithmetic {
    ($small:ident<$($size:ident),*>) => {
        operator!($small<$($size),*>, Add::add, AddAssign::add_assign,
            |left, right: Self| left.zipped(right, |a, b| a + b));
        operator!($small<$($size),*>, Sub::sub, SubAssign::sub_assign,
            |left, right: Self| left.zipped(right, |a, b| a - b));
        operator!($small<$($size),*>, Mul::mul, MulAssign::mul_assign,
            |left, factor: T| left.zipped(left, |a, _| a * factor));
        operator!($small<$($size),*>, Div::div, DivAssign::div_assign,
            |left, divisor: T| left.zipped(left, |a, _| a / divisor));
        scaling!(f32, $small<$($size),*>);
        scaling!(f64, $small<$($size),*>);

        #[crate::function]
        impl<T: Scalar + Neg<Output = T>, $(const $size: usize),*> Neg for $small<T, $($size),*> {
            type Output = Self;

            fn neg(self) -> Self {
                self.zipped(self, |a, _| -a)
            }
        }

        // A device compares a record field by field, as the derived `PartialEq` does.
        impl<T: Scalar, $(const $size: usize),*> Operator<EQUALS, Self> for $small<T, $($size),*> {
            fn callee() -> Callee {
                Callee::Builtin
            }
        }

        #[crate::function]
        impl<T: Scalar, $(const $size: usize),*> Default for $small<T, $($size),*> {
            fn default() -> Self {
                Self::ZERO
            }
        }

        impl<T: Scalar, $(const $size: usize),*> Sum for $small<T, $($size),*> {
            #[inline(always)]
            fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
                items.fold(Self::ZERO, Add::add)
            }
        }

        impl<'a, T: Scalar, $(const $size: usize),*> Sum<&'a Self> for $small<T, $($size),*> {
            #[inline(always)]
            fn sum<I: Iterator<Item = &'a Self>>(items: I) -> Self {
                items.copied().sum()
            }
        }

        impl<T: Scalar, $(const $size: usize),*> Summable for $small<T, $($size),*> {}
    };
}
arithmetic!(Vector<N>);
arithmetic!(Matrix<R, C>);
