//! What comparisons and conversions give: `Ordering`, `Result`, and the standard errors.

use super::standard::plain;
use super::{Capture, Data, Decoder, DeviceType, Encoder};
use crate::value::probe::BuiltinOperand;
use kokkos_ir::{DeviceLayout, Type};
use std::array::TryFromSliceError;
use std::cmp::Ordering;
use std::convert::Infallible;
use std::num::TryFromIntError;

plain! {
    impl[] for Ordering {
        describe: Type::enumeration(
            "Ordering",
            vec![("Less", -1, Vec::new()), ("Equal", 0, Vec::new()), ("Greater", 1, Vec::new())],
        ),
        layout: u32::LAYOUT,
        encode: |this, out| (*this as i32 + 1).encode(out),
        decode: |input| u32::decode(input).cmp(&1),
    }
}

// Its tags are in the order of its values.
impl BuiltinOperand for Ordering {}

/// Applies `plain!` to errors that have no fields. Each comes with a way to make one.
macro_rules! errors {
    ($($error:ident: $make:expr;)*) => {$(
        plain! {
            impl[] for $error {
                describe: Type::structure(stringify!($error), Vec::new()),
                layout: DeviceLayout::BYTE,
                encode: |_this, out| out.skip(DeviceLayout::BYTE),
                decode: |input| {
                    input.skip(DeviceLayout::BYTE);
                    $make
                },
            }
        }
    )*};
}
errors! {
    TryFromIntError: u8::try_from(-1).expect_err("it is negative");
    TryFromSliceError: <[u8; 1]>::try_from(&[][..]).expect_err("it is empty");
    Infallible: unreachable!("no kernel makes one");
}

// SAFETY: it is described as an enum with its two variants.
unsafe impl<T: DeviceType, E: DeviceType> DeviceType for Result<T, E> {
    type Owned = Self;

    fn describe() -> Type {
        let ok = ("Ok", 0, vec![("0", T::describe())]);
        let error = ("Err", 1, vec![("0", E::describe())]);
        Type::enumeration("Result", vec![ok, error])
    }
}

// SAFETY: it is a tag and its two values, as it describes itself.
unsafe impl<T: Data, E: Data> Capture for Result<T, E> {
    const LAYOUT: DeviceLayout = DeviceLayout::of_fields(&[u32::LAYOUT, T::LAYOUT, E::LAYOUT]);

    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out, _| {
            u32::from(self.is_err()).encode(out);
            match self {
                Ok(value) => value.encode(out),
                Err(error) => {
                    out.skip(T::LAYOUT);
                    error.encode(out);
                }
            }
        });
    }
}

impl<T: Data, E: Data> Data for Result<T, E> {
    fn decode(input: &mut Decoder<'_>) -> Self {
        input.record(Self::LAYOUT, |input, _| {
            if u32::decode(input) == 0 {
                return Ok(T::decode(input));
            }
            input.skip(T::LAYOUT);
            Err(E::decode(input))
        })
    }
}
