//! Values that travel to and from a device, in the device's layout.
//!
//! They are written field by field, so no padding is read and every result is a valid value.

use super::{DeviceType, Number, Type};
use smallvec::SmallVec;

/// Data free of pointers, which a kernel can capture or return.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture or return a `{Self}`",
    label = "neither a view nor plain data",
    note = "copy a `Vec` or a slice into a view with `View::from_slice`, and name a struct's fields \
            (`params.dt`) instead of the struct"
)]
pub trait Data: DeviceType<Erased = Self> + Copy + Send + Sync + 'static {
    /// Its alignment on a device.
    const ALIGN: usize;

    /// Appends it.
    fn encode(&self, out: &mut Encoder);

    /// Takes the next value.
    fn decode(input: &mut Decoder<'_>) -> Self;
}

/// Builds the bytes of a C struct.
#[derive(Debug, Default)]
pub struct Encoder {
    bytes: SmallVec<[u8; 512]>,
    pub(crate) views: usize,
}

impl Encoder {
    /// The bytes of one value.
    pub fn of<T: Data>(value: &T) -> Self {
        let mut out = Self::default();
        value.encode(&mut out);
        out
    }

    /// Pads to a multiple of `alignment`.
    #[inline]
    pub fn align(&mut self, alignment: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment), 0);
    }

    /// What has been written.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// Reads the bytes of a C struct. Panics at their end.
#[derive(Debug)]
pub struct Decoder<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Decoder<'a> {
    /// Starts at the first byte.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// Skips to a multiple of `alignment`.
    pub fn align(&mut self, alignment: usize) {
        self.position = self.position.next_multiple_of(alignment);
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        self.position += count;
        &self.bytes[self.position - count..self.position]
    }
}

macro_rules! numbers {
    ($($class:ident: $($number:ty)*;)*) => {$($(
        impl DeviceType for $number {
            type Erased = Self;

            fn describe() -> Type {
                Type::Number(Number::$class(size_of::<Self>()))
            }
        }

        impl Data for $number {
            const ALIGN: usize = size_of::<Self>();

            fn encode(&self, out: &mut Encoder) {
                out.align(Self::ALIGN);
                out.bytes.extend_from_slice(bytemuck::bytes_of(self));
            }

            fn decode(input: &mut Decoder<'_>) -> Self {
                input.align(Self::ALIGN);
                bytemuck::pod_read_unaligned(input.take(size_of::<Self>()))
            }
        }
    )*)*};
}
numbers! {
    Signed: i8 i16 i32 i64 isize;
    Unsigned: u8 u16 u32 u64 usize;
    Float: f32 f64;
}

impl DeviceType for bool {
    type Erased = Self;

    fn describe() -> Type {
        Type::Bool
    }
}

impl Data for bool {
    const ALIGN: usize = 1;

    fn encode(&self, out: &mut Encoder) {
        u8::from(*self).encode(out);
    }

    fn decode(input: &mut Decoder<'_>) -> Self {
        u8::decode(input) != 0
    }
}

impl<T: Data, const N: usize> Data for [T; N] {
    const ALIGN: usize = if N == 0 { 1 } else { T::ALIGN };

    fn encode(&self, out: &mut Encoder) {
        self.iter().for_each(|element| element.encode(out));
        if N == 0 {
            ().encode(out);
        }
    }

    fn decode(input: &mut Decoder<'_>) -> Self {
        if N == 0 {
            <()>::decode(input);
        }
        std::array::from_fn(|_| T::decode(input))
    }
}

impl DeviceType for () {
    type Erased = Self;

    fn describe() -> Type {
        Type::UNIT
    }
}

// An empty struct takes one byte in C++.
impl Data for () {
    const ALIGN: usize = 1;

    fn encode(&self, out: &mut Encoder) {
        0u8.encode(out);
    }

    fn decode(input: &mut Decoder<'_>) -> Self {
        input.take(1);
    }
}

/// The largest of `alignments`.
const fn widest(alignments: &[usize]) -> usize {
    let (mut widest, mut k) = (1, 0);
    while k < alignments.len() {
        widest = if alignments[k] > widest { alignments[k] } else { widest };
        k += 1;
    }
    widest
}

macro_rules! tuples {
    ($($($item:ident $position:tt)*;)*) => {$(
        impl<$($item: DeviceType),*> DeviceType for ($($item,)*) {
            type Erased = ($($item::Erased,)*);

            fn describe() -> Type {
                Type::Tuple(vec![$($item::describe()),*])
            }
        }

        impl<$($item: Data),*> Data for ($($item,)*) {
            const ALIGN: usize = widest(&[$($item::ALIGN),*]);

            fn encode(&self, out: &mut Encoder) {
                out.align(Self::ALIGN);
                $(self.$position.encode(out);)*
                out.align(Self::ALIGN);
            }

            fn decode(input: &mut Decoder<'_>) -> Self {
                input.align(Self::ALIGN);
                let tuple = ($($item::decode(input),)*);
                input.align(Self::ALIGN);
                tuple
            }
        }
    )*};
}
tuples! {
    A 0;
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
    A 0 B 1 C 2 D 3 E 4;
    A 0 B 1 C 2 D 3 E 4 F 5;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tuples_have_the_layout_of_c_structs() {
        let value = (1u8, (2u32, true), [3u16; 2]);
        let encoded = Encoder::of(&value);
        assert_eq!(encoded.bytes(), [1, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 3, 0, 3, 0]);
        assert_eq!(<(u8, (u32, bool), [u16; 2])>::decode(&mut Decoder::new(encoded.bytes())), value);
    }
}
