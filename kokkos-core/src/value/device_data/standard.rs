//! Rust's own types, as kernels hold them.

use super::{Capture, Data, Decoder, DeviceType, Encoder};
use crate::value::device_data::ViewInfo;
use kokkos_ir::{DeviceLayout, Number, Type};

// SAFETY: it is described as a reference to its target.
unsafe impl<T: DeviceType + ?Sized> DeviceType for &T {
    type Owned = T::Owned;

    fn describe() -> Type {
        if T::IS_SLICE {
            T::describe()
        } else {
            T::describe().borrowed()
        }
    }
}

// SAFETY: as above.
unsafe impl<T: DeviceType + ?Sized> DeviceType for &mut T {
    type Owned = T::Owned;

    fn describe() -> Type {
        if T::IS_SLICE {
            T::describe()
        } else {
            Type::Ref(Box::new(T::describe()))
        }
    }
}

// SAFETY: a kernel holds only references to it, which are described so.
unsafe impl<T: DeviceType> DeviceType for [T] {
    type Owned = Self;
    const IS_SLICE: bool = true;

    fn describe() -> Type {
        Type::slice(T::describe())
    }
}

/// Implements [`DeviceType`], [`Capture`] and [`Data`] for a type that holds no views.
///
/// The type's generic parameters go in the square brackets. `encode` and `decode` are written like
/// closures, and become the bodies of the methods of those names.
macro_rules! plain {
    (
        impl[$($generics:tt)*] for $plain:ty {
            describe: $description:expr,
            layout: $layout:expr,
            encode: |$this:ident, $out:ident| $encode:expr,
            decode: |$input:ident| $decode:expr,
        }
    ) => {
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
            const HAS_STANDARD_DEFAULT: bool = true;

            fn decode($input: &mut $crate::value::device_data::Decoder<'_>) -> Self {
                $decode
            }
        }
    };
}
pub(crate) use plain;

/// Applies `plain!` to a `repr(C)` struct, which a device lays out as a tuple of its fields.
macro_rules! plain_struct {
    (
        $name:ident $(<$($generic:ident: $bound:path),*>)? {
            $($field:ident: $ty:ty,)*
        }
    ) => {
        $crate::value::device_data::standard::plain! {
            impl[$($($generic: $bound),*)?] for $name $(<$($generic),*>)? {
                describe: kokkos_ir::Type::structure(
                    stringify!($name),
                    vec![$((
                        stringify!($field),
                        <$ty as $crate::value::device_data::DeviceType>::describe(),
                    )),*],
                ),
                layout: kokkos_ir::DeviceLayout::of_fields(&[
                    $(<$ty as $crate::value::device_data::Capture>::LAYOUT),*
                ]),
                encode: |_this, out| {
                    let fields = ($(_this.$field,)*);
                    $crate::value::device_data::Capture::encode(&fields, out)
                },
                decode: |input| {
                    let ($($field,)*) = $crate::value::device_data::Data::decode(input);
                    Self { $($field),* }
                },
            }
        }
    };
}
pub(crate) use plain_struct;

/// Applies `plain_struct!` to each of several structs with no fields.
macro_rules! unit_structs {
    ($($name:ident),*) => {
        $($crate::value::device_data::plain_struct!($name {});)*
    };
}
pub(crate) use unit_structs;

/// Applies `plain!` to numbers. Each row starts with their variant of [`Number`], and the method
/// that encodes them.
macro_rules! numbers {
    ($($class:ident, $method:ident: $($number:ty)*;)*) => {$($(
        plain! {
            impl[] for $number {
                describe: Type::Number(Number::$class(size_of::<Self>())),
                layout: DeviceLayout::of::<Self>(),
                encode: |this, out| out.$method(*this),
                decode: |input| input.number(),
            }
        }
    )*)*};
}
numbers! {
    Signed, number: i8 i16 i32 i64 isize;
    Unsigned, number: u8 u16 u32 u64 usize;
    Float, float: f32 f64;
}

plain! {
    impl[] for bool {
        describe: Type::Bool,
        layout: DeviceLayout::BYTE,
        encode: |this, out| out.number(u8::from(*this)),
        decode: |input| input.number::<u8>() != 0,
    }
}

// C++ has no type of size zero, so on a device `()` takes one byte.
plain! {
    impl[] for () {
        describe: Type::UNIT,
        layout: DeviceLayout::BYTE,
        encode: |_this, out| out.skip(DeviceLayout::BYTE),
        decode: |input| input.skip(DeviceLayout::BYTE),
    }
}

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
            for element in self {
                element.encode(out);
            }
        });
    }

    fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        for element in self {
            element.visit_views(visit);
        }
    }

    unsafe fn detach(&self) -> Self {
        // SAFETY: the caller's promise.
        std::array::from_fn(|k| unsafe { self[k].detach() })
    }
}

impl<T: Data, const N: usize> Data for [T; N] {
    const HAS_STANDARD_DEFAULT: bool = T::HAS_STANDARD_DEFAULT;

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
        let none = ("None", 0, Vec::new());
        let some = ("Some", 1, vec![("0", T::describe())]);
        Type::enumeration("Option", vec![none, some])
    }
}

// SAFETY: it is a tag and its value, as it describes itself.
unsafe impl<T: Capture> Capture for Option<T> {
    const LAYOUT: DeviceLayout = DeviceLayout::of_fields(&[u32::LAYOUT, T::LAYOUT]);

    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out, _| {
            u32::from(self.is_some()).encode(out);
            // For `None`, the room for the value stays zero.
            if let Some(value) = self {
                value.encode(out);
            }
        });
    }

    fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        if let Some(value) = self {
            value.visit_views(visit);
        }
    }

    unsafe fn detach(&self) -> Self {
        // SAFETY: the caller's promise.
        self.as_ref().map(|value| unsafe { value.detach() })
    }
}

impl<T: Data> Data for Option<T> {
    const HAS_STANDARD_DEFAULT: bool = true;

    fn decode(input: &mut Decoder<'_>) -> Self {
        input.record(Self::LAYOUT, |input, _| match u32::decode(input) {
            0 => None,
            _ => Some(T::decode(input)),
        })
    }
}

/// Implements the traits for tuples. Each row lists a type parameter and a position for each item.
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
                out.record(Self::LAYOUT, |out, _| {
                    $(self.$position.encode(out);)*
                });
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
            const HAS_STANDARD_DEFAULT: bool = $($item::HAS_STANDARD_DEFAULT)&&*;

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
