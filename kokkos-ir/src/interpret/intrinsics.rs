//! The meaning of each row of the table, which is the method that the CPU calls for it.

use super::numbers::{integer_bytes, integer_of, next_multiple, next_power};
use super::{Bytes, scatter};
use crate::intrinsics::{Family, Intrinsic};
use crate::{Number, Type, with_numeric_intrinsics};
use kokkos_maths::{Approximate, ApproximateComplex};
use num_complex::Complex;

/// A Rust value as bytes in the device's layout.
pub(super) trait Codec {
    fn decode(bytes: &[u8]) -> Self;
    fn encode(self) -> Bytes;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Codec for $number {
            fn decode(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().expect("validation has compared the types"))
            }

            fn encode(self) -> Bytes {
                self.to_le_bytes().to_vec()
            }
        }
    )*};
}
numbers!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);

impl<T: Codec> Codec for Complex<T> {
    fn decode(bytes: &[u8]) -> Self {
        let (re, im) = bytes.split_at(bytes.len() / 2);
        Self {
            re: T::decode(re),
            im: T::decode(im),
        }
    }

    fn encode(self) -> Bytes {
        [self.re.encode(), self.im.encode()].concat()
    }
}

/// What a method can return.
trait Returned {
    fn into_bytes(self) -> Bytes;
}

impl<T: Codec> Returned for T {
    fn into_bytes(self) -> Bytes {
        self.encode()
    }
}

impl Returned for bool {
    fn into_bytes(self) -> Bytes {
        vec![self.into()]
    }
}

/// The second item is as large as the first, or is a `bool`, which is then padded to that size.
impl<A: Codec, B: Returned> Returned for (A, B) {
    fn into_bytes(self) -> Bytes {
        let mut bytes = self.0.encode();
        let size = 2 * bytes.len();
        bytes.extend(self.1.into_bytes());
        bytes.resize(size, 0);
        bytes
    }
}

impl<T> Returned for Option<T> {
    fn into_bytes(self) -> Bytes {
        unreachable!("lowering takes the `checked_` methods apart")
    }
}

/// Makes `call_method`, which finds a row by its family and name, and calls it on a concrete type.
macro_rules! meanings {
    // Each parameter takes the next operand, as whatever type the method has there.
    (@argument $operands:ident $parameter:ty) => {
        Codec::decode($operands.next().expect("rustc has counted the arguments"))
    };
    (@call $rust:ty, $operands:ident, Self $name:ident $($parameter:ty)*) => {
        <$rust>::$name($(meanings!(@argument $operands $parameter)),*)
    };
    (@call $rust:ty, $operands:ident, $receiver:ident $name:ident $($parameter:ty)*) => {{
        let receiver: $rust = meanings!(@argument $operands $rust);
        receiver.$name($(meanings!(@argument $operands $parameter)),*)
    }};
    (@row [Approximate] $rust:ty, $operands:ident, $receiver:ident $name:ident $($parameter:ty)*) => {
        pastey::paste!(meanings!(@row [] $rust, $operands, $receiver [<kokkos_ $name>] $($parameter)*))
    };
    (@row [] $rust:ty, $operands:ident, $receiver:ident min $other:ty) => {
        meanings!(@row [Approximate] $rust, $operands, $receiver min $other)
    };
    (@row [] $rust:ty, $operands:ident, $receiver:ident max $other:ty) => {
        meanings!(@row [Approximate] $rust, $operands, $receiver max $other)
    };
    (@row $lowering:tt $($call:tt)*) => {
        meanings!(@call $($call)*).into_bytes()
    };
    (@rows $rust:ty, $wanted:ident, $operands:ident, {$(
        $receiver:ident . $name:ident ($($parameter:ty),*) -> $output:ty, $cost:literal
        $(, panics $panics:tt)? $(=> $lowering:ident $(($($details:tt)*))?)?;
    )*}) => {
        match $wanted {
            $(stringify!($name) => {
                meanings!(@row [$($lowering)?] $rust, $operands, $receiver $name $($parameter)*)
            })*
            _ => unreachable!("the name came from these rows"),
        }
    };
    (@types $owner:ident, $wanted:ident, $operands:ident, $rows:tt: $($number:pat => $rust:ty),*) => {
        match $owner {
            $($number => meanings!(@rows $rust, $wanted, $operands, $rows),)*
            _ => unreachable!("validation has found the type in the family"),
        }
    };
    (Scalar $scalar:tt Float $float:tt Integer $integer:tt Signed $signed:tt
     Unsigned $unsigned:tt Complex $complex:tt) => {
        fn call_method(intrinsic: &Intrinsic, owner: Number, operands: &[Bytes]) -> Bytes {
            use Number::{Float, Signed, Unsigned};
            let name = intrinsic.name;
            let mut operands = operands.iter();
            match intrinsic.family {
                Family::Float => meanings!(@types owner, name, operands, $float:
                    Float(4) => f32, Float(8) => f64),
                Family::Complex => meanings!(@types owner, name, operands, $complex:
                    Float(4) => Complex<f32>, Float(8) => Complex<f64>),
                Family::Signed => meanings!(@types owner, name, operands, $signed:
                    Signed(1) => i8, Signed(2) => i16, Signed(4) => i32, Signed(8) => i64),
                Family::Unsigned => meanings!(@types owner, name, operands, $unsigned:
                    Unsigned(1) => u8, Unsigned(2) => u16, Unsigned(4) => u32, Unsigned(8) => u64),
                Family::Integer => meanings!(@types owner, name, operands, $integer:
                    Signed(1) => i8, Signed(2) => i16, Signed(4) => i32, Signed(8) => i64,
                    Unsigned(1) => u8, Unsigned(2) => u16, Unsigned(4) => u32, Unsigned(8) => u64),
                _ => unreachable!("no call of another family is left after lowering"),
            }
        }
    };
}
with_numeric_intrinsics!(meanings);

/// The result of `intrinsic`, which belongs to the type `owner`.
pub(super) fn evaluate(intrinsic: &Intrinsic, owner: &Type, operands: &[Bytes]) -> Bytes {
    if intrinsic.family == Family::View {
        return scatter::evaluate(intrinsic.name, operands);
    }
    let (Type::Number(number) | Type::Complex(number)) = *owner else {
        unreachable!("no call on another type is left after lowering")
    };
    if intrinsic.family == Family::Float && intrinsic.name == "powi" {
        return power_by_squaring(&operands[0], i32::decode(&operands[1]));
    }
    if owner.as_integer().is_some()
        && let Some(result) = overflowing_method(intrinsic.name, owner, operands)
    {
        return integer_bytes(result, number.bytes());
    }
    call_method(intrinsic, number, operands)
}

/// std's forms of these panic on overflow if this crate has overflow checks, whatever the kernel has.
fn overflowing_method(name: &str, ty: &Type, operands: &[Bytes]) -> Option<i128> {
    let operand = |position: usize| integer_of(&operands[position], ty);
    match name {
        "abs" => Some(operand(0).abs()),
        "pow" => Some(operand(0).wrapping_pow(u32::decode(&operands[1]))),
        "next_multiple_of" => Some(next_multiple(operand(0), operand(1))),
        "next_power_of_two" => Some(next_power(operand(0))),
        _ => None,
    }
}

/// std's `powi` does not promise its last bits, so kernels have these fixed steps in its place.
fn power_by_squaring(base: &[u8], exponent: i32) -> Bytes {
    macro_rules! steps {
        ($float:ty) => {{
            let mut base = <$float>::decode(base);
            let mut power: $float = 1.0;
            let mut rest = exponent.unsigned_abs();
            while rest != 0 {
                if rest & 1 == 1 {
                    power *= base;
                }
                base *= base;
                rest >>= 1;
            }
            if exponent < 0 { 1.0 / power } else { power }.encode()
        }};
    }
    if base.len() == 4 {
        steps!(f32)
    } else {
        steps!(f64)
    }
}
