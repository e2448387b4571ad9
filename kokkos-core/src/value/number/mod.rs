//! What views hold, and the bounds of generic numbers.

mod complex;
pub mod element_field;
mod field_sum;
#[cfg(feature = "half")]
mod halves;
mod real;
mod reducing;
pub(crate) mod shadows;
mod tuples;

pub use field_sum::FieldSum;
pub use real::{Powi, Real};
pub(crate) use reducing::{Accumulate, Reducible};

use crate::value::device_data::Data;
use crate::value::number::shadows::ScalarMethods;
use crate::value::probe;
use kokkos_ir::Number;
use std::fmt::{Debug, Display};
use std::iter;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

/// What a view can hold: the numbers, `bool`, `Complex`, arrays and tuples of elements, and structs
/// that `#[derive(Element)]`. With the feature `half`, so are that crate's `f16` and `bf16`.
///
/// rustc may reorder a tuple of three or more items whose alignments differ. A view of such a one
/// does not build, so put the larger numbers first.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// fn constant<T: Element>(space: &Space, value: T) -> kokkos::Result<View<T>> {
///     let mut view = View::zeros(space, "constant", [2])?;
///     fill(space, &mut view, value).map(|()| view)
/// }
///
/// assert_eq!(constant(&space, [1u8, 2])?.to_vec()?, [[1, 2]; 2]);
/// # Ok::<(), kokkos::Error>(())
/// ```
///
/// # Safety
/// The type has no pointers, all-zero bytes are a valid value, and its description gives its
/// layout.
#[diagnostic::on_unimplemented(
    message = "a view cannot hold a `{Self}`",
    note = "views hold integers up to 64 bits, floats, `bool`, `Complex`, arrays, tuples, and \
            structs with `#[derive(Element)]`; store an enum or an `Option` as a number",
    note = "in place of a type of glam or nalgebra, use `kokkos::Vector` or `kokkos::Matrix`"
)]
pub unsafe trait Element: Data {
    /// Making a view evaluates this, so that a type can refuse to build.
    #[doc(hidden)]
    const CAN_BE_HELD: () = ();

    /// Whether its [primitives](Self::for_each_primitive) are its values, and not only their bits.
    #[doc(hidden)]
    const HAS_ARITHMETIC: bool = true;

    /// Whether it is a `FixedSum`, whose words carry into one another.
    #[doc(hidden)]
    const IS_FIXED_SUM: bool = false;

    /// Calls `visit` with the offset and the kind of each number or `bool` in an element that
    /// starts at the offset `start`. For `[f32; 2]` at 16, the offsets are 16 and 20.
    #[doc(hidden)]
    fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive));
}

/// The kind of a field that has no fields of its own: `Some` for a number, and `None` for `bool`.
pub type Primitive = Option<Number>;

/// The size in bytes of a field of this kind.
#[inline(always)]
pub(crate) fn primitive_size(kind: Primitive) -> usize {
    // This calls nothing, so that it is a constant before the optimiser splits an element into its
    // fields.
    match kind {
        Some(Number::Signed(bytes) | Number::Unsigned(bytes) | Number::Float(bytes)) => bytes,
        None => 1,
    }
}

// SAFETY: zero is `false`, and a device's `bool` is one byte too.
unsafe impl Element for bool {
    #[inline(always)]
    fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive)) {
        visit(start, None);
    }
}

// SAFETY: an array is its elements, with nothing between them.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const CAN_BE_HELD: () = T::CAN_BE_HELD;
    const HAS_ARITHMETIC: bool = T::HAS_ARITHMETIC;

    #[inline(always)]
    fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive)) {
        for k in 0..N {
            T::for_each_primitive(start + k * size_of::<T>(), visit);
        }
    }
}

/// The element whose bytes are all zero.
#[inline(always)]
pub fn zeroed<T: Element>() -> T {
    // SAFETY: `Element` promises that this is a valid value.
    unsafe { std::mem::zeroed() }
}

/// A primitive integer or float, for code that is generic over its numbers.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// fn squares<T: Scalar>(space: &Space, x: &ViewRef<T>) -> kokkos::Result<T> {
///     parallel_reduce("squares", space.range(0..x.len()), Sum, kernel!(|i| x[i] * x[i]))
/// }
///
/// assert_eq!(squares(&space, &View::from_slice(&space, "x", [2], &[3, 4])?)?, 25);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub trait Scalar:
    Element
    + Reducible
    + Accumulate
    + probe::BuiltinOperand
    + ScalarMethods
    + Debug
    + Display
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + iter::Sum
    + for<'a> iter::Sum<&'a Self>
    + iter::Product
    + for<'a> iter::Product<&'a Self>
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// `value as Self`, for literals in generic code.
    fn lit(value: f64) -> Self;

    /// `self as f64`.
    fn as_f64(self) -> f64;
}

/// Implements [`Element`] and [`Scalar`]. Each row starts with its types' variant of [`Number`].
macro_rules! scalars {
    ($($class:ident: $($number:ty)*;)*) => {$($(
        // SAFETY: every bit pattern is a value, with the same layout on a device.
        unsafe impl Element for $number {
            #[inline(always)]
            fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive)) {
                visit(start, Some(Number::$class(size_of::<Self>())));
            }
        }

        impl Scalar for $number {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;

            #[inline(always)]
            fn lit(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn as_f64(self) -> f64 {
                self as f64
            }
        }
    )*)*};
}
scalars! {
    Signed: i8 i16 i32 i64 isize;
    Unsigned: u8 u16 u32 u64 usize;
    Float: f32 f64;
}
