//! The types that a kernel can hold.

/// A primitive number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    /// A signed integer of this many bytes.
    Signed(usize),
    /// An unsigned integer of this many bytes.
    Unsigned(usize),
    /// A float of this many bytes.
    Float(usize),
}

impl Number {
    /// Its size.
    pub fn bytes(self) -> usize {
        let (Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes)) = self;
        bytes
    }
}

/// A type, with its lifetimes erased. On a device, tuples are laid out as C structs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `bool`.
    Bool,
    /// An integer or a float.
    Number(Number),
    /// A tuple; the empty one is `()`.
    Tuple(Vec<Type>),
    /// A struct's name and fields, laid out as in C.
    Struct(&'static str, Vec<Field>),
    /// An element type and a length.
    Array(Box<Type>, usize),
    /// A shared or mutable reference.
    Ref(Box<Type>),
    /// A view's element type and rank.
    Span(Box<Type>, usize),
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    /// Its type.
    pub ty: Type,
}

impl Type {
    /// `()`.
    pub const UNIT: Self = Self::Tuple(Vec::new());
    /// `usize`.
    pub const USIZE: Self = Self::Number(Number::Unsigned(size_of::<usize>()));
}

/// A type that a kernel can hold.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a `{Self}`",
    note = "kernels work with integers up to 64 bits, floats, `bool`, and tuples and arrays of those"
)]
pub trait DeviceType {
    /// `Self` without lifetimes, so that a slot can outlive the locals that it saw.
    type Erased: DeviceType + 'static;

    /// Its description.
    fn describe() -> Type;
}

impl<T: DeviceType> DeviceType for &T {
    type Erased = &'static T::Erased;

    fn describe() -> Type {
        Type::Ref(Box::new(T::describe()))
    }
}

impl<T: DeviceType> DeviceType for &mut T {
    type Erased = &'static mut T::Erased;

    fn describe() -> Type {
        Type::Ref(Box::new(T::describe()))
    }
}

impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    type Erased = [T::Erased; N];

    fn describe() -> Type {
        Type::Array(Box::new(T::describe()), N)
    }
}

impl<T: DeviceType, const N: usize> DeviceType for crate::Span<'_, T, N> {
    type Erased = crate::Span<'static, T::Erased, N>;

    fn describe() -> Type {
        Type::Span(Box::new(T::describe()), N)
    }
}
