//! Rust's own types, as kernels hold them.

use super::{Capture, Data, Decoder, DeviceType, Encoder};
use crate::value::device_data::ViewInfo;
use kokkos_ir::{DeviceLayout, Number, Type};

// SAFETY: it is described as a reference to its target.
unsafe impl<T: DeviceType + ?Sized> DeviceType for &T {
    type Owned = T::Owned;

    fn describe() -> Type {
        T::describe().borrowed()
    }
}

// SAFETY: as above.
unsafe impl<T: DeviceType + ?Sized> DeviceType for &mut T {
    type Owned = T::Owned;

    fn describe() -> Type {
        Type::Ref(Box::new(T::describe()))
    }
}

/// Implements the traits for a type that holds no views.
macro_rules! plain {
    ([$($generics:tt)*] $plain:ty, $description:expr, $layout:expr, |$this:ident, $out:ident| $encode:expr, |$input:ident| $decode:expr) => {
        // SAFETY: each use of this macro gives the description of its own type.
        unsafe impl<$($generics)*> $crate::value::device_data::DeviceType for $plain {
            type Owned = Self;

            fn describe() -> kokkos_ir::Type {
                $description
            }
        }

        // SAFETY: it is only data, and all these items give one layout.
        unsafe impl<$($generics)*> $crate::value::device_data::Capture for $plain {
            const LAYOUT: kokkos_ir::DeviceLayout = $layout;

            #[inline]
            fn encode(&self, $out: &mut $crate::value::device_data::Encoder) {
                let $this = self;
                $encode
            }
        }

        impl<$($generics)*> $crate::value::device_data::Data for $plain {
            fn decode($input: &mut $crate::value::device_data::Decoder<'_>) -> Self {
                $decode
            }
        }
    };
}
pub(crate) use plain;

/// As `plain!`, for a `repr(C)` struct.
macro_rules! plain_struct {
    ($name:ident $(<$($generic:ident: $bound:path),*>)? { $($field:ident: $ty:ty),* }) => {
        $crate::value::device_data::standard::plain!(
            [$($($generic: $bound),*)?] $name $(<$($generic),*>)?,
            kokkos_ir::Type::structure(stringify!($name), vec![$((stringify!($field), <$ty as $crate::value::device_data::DeviceType>::describe())),*]),
            kokkos_ir::DeviceLayout::of_fields(&[$(<$ty as $crate::value::device_data::Capture>::LAYOUT),*]),
            |_this, out| $crate::value::device_data::Capture::encode(&($(_this.$field,)*), out),
            |input| {
                let ($($field,)*) = $crate::value::device_data::Data::decode(input);
                Self { $($field),* }
            }
        );
    };
}
pub(crate) use plain_struct;

macro_rules! unit_structs {
    ($($name:ident)*) => { $($crate::value::device_data::plain_struct!($name {});)* };
}
pub(crate) use unit_structs;

macro_rules! numbers {
    ($($class:ident: $($number:ty)*;)*) => {$($(
        plain!([] $number, Type::Number(Number::$class(size_of::<Self>())), DeviceLayout::of::<Self>(),
               |this, out| out.number(*this), |input| input.number());
    )*)*};
}
numbers! {
    Signed: i8 i16 i32 i64 isize;
    Unsigned: u8 u16 u32 u64 usize;
    Float: f32 f64;
}

plain!([] bool, Type::Bool, DeviceLayout::BYTE, |this, out| out.number(u8::from(*this)), |input| input.number::<u8>() != 0);
plain!(
    [](),
    Type::UNIT,
    DeviceLayout::BYTE,
    |_this, out| out.skip(DeviceLayout::BYTE),
    |input| input.skip(DeviceLayout::BYTE)
);

// SAFETY: it is described as its elements.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    type Owned = Self;

    fn describe() -> Type {
        Type::Array(Box::new(T::describe()), N)
    }
}

// SAFETY: it is its elements.
unsafe impl<T: Capture, const N: usize> Capture for [T; N] {
    const LAYOUT: DeviceLayout = T::LAYOUT.repeated(N);

    #[inline]
    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out, _| {
            self.iter().for_each(|element| element.encode(out))
        });
    }

    fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        self.iter().for_each(|element| element.visit_views(visit));
    }

    unsafe fn detach(&self) -> Self {
        // SAFETY: the caller's promise.
        std::array::from_fn(|k| unsafe { self[k].detach() })
    }
}

impl<T: Data, const N: usize> Data for [T; N] {
    fn decode(input: &mut Decoder<'_>) -> Self {
        input.record(Self::LAYOUT, |input, _| {
            std::array::from_fn(|_| T::decode(input))
        })
    }
}

// SAFETY: it is described as an enum with its two variants.
unsafe impl<T: DeviceType> DeviceType for Option<T> {
    type Owned = Self;

    fn describe() -> Type {
        Type::enumeration(
            "Option",
            vec![
                ("None", 0, Vec::new()),
                ("Some", 1, vec![("0", T::describe())]),
            ],
        )
    }
}

// SAFETY: it is a tag and its value, as it describes itself.
unsafe impl<T: Capture> Capture for Option<T> {
    const LAYOUT: DeviceLayout = DeviceLayout::of_fields(&[u32::LAYOUT, T::LAYOUT]);

    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out, _| {
            u32::from(self.is_some()).encode(out);
            self.iter().for_each(|value| value.encode(out));
        });
    }

    fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        self.iter().for_each(|value| value.visit_views(visit));
    }

    unsafe fn detach(&self) -> Self {
        // SAFETY: the caller's promise.
        self.as_ref().map(|value| unsafe { value.detach() })
    }
}

impl<T: Data> Data for Option<T> {
    fn decode(input: &mut Decoder<'_>) -> Self {
        input.record(Self::LAYOUT, |input, _| {
            (u32::decode(input) != 0).then(|| T::decode(input))
        })
    }
}

macro_rules! tuples {
    ($($($item:ident $position:tt)*;)*) => {$(
        // SAFETY: it is described as its items, in order.
        unsafe impl<$($item: DeviceType),*> DeviceType for ($($item,)*) {
            type Owned = Self;

            fn describe() -> Type {
                Type::Tuple(vec![$($item::describe()),*])
            }
        }

        // SAFETY: it is its items, in order.
        unsafe impl<$($item: Capture),*> Capture for ($($item,)*) {
            const LAYOUT: DeviceLayout = DeviceLayout::of_fields(&[$($item::LAYOUT),*]);

            fn encode(&self, out: &mut Encoder) {
                out.record(Self::LAYOUT, |out, _| { $(self.$position.encode(out);)* });
            }

            fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>)) {
                $(self.$position.visit_views(visit);)*
            }

            unsafe fn detach(&self) -> Self {
                // SAFETY: the caller's promise.
                unsafe { ($(self.$position.detach(),)*) }
            }
        }

        impl<$($item: Data),*> Data for ($($item,)*) {
            fn decode(input: &mut Decoder<'_>) -> Self {
                input.record(Self::LAYOUT, |input, _| ($($item::decode(input),)*))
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
