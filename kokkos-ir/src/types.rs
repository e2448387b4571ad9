//! The types that a kernel can hold.

use crate::DeviceLayout;
use std::ops::Range;
use std::sync::Arc;

/// A primitive number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// `bool`.
    Bool,
    /// An integer or a float.
    Number(Number),
    /// A complex number with parts of this type.
    Complex(Number),
    /// A tuple; the empty one is `()`.
    Tuple(Vec<Type>),
    /// A struct or an enum.
    Record(Arc<Record>),
    /// An element type and a length.
    Array(Box<Type>, usize),
    /// A shared or mutable reference.
    Ref(Box<Type>),
    /// A view's element type and rank. A shared reference to a view is that same handle.
    Span(Box<Type>, usize),
}

/// A struct, or an enum as a struct: a tag, then the fields of every variant side by side. With no
/// union, a device keeps them in registers, and any of them can be read.
#[derive(Debug, PartialEq, Eq)]
pub struct Record {
    /// Its name, without generics.
    pub name: &'static str,
    /// In the order of their offsets.
    pub fields: Vec<Field>,
    /// For an enum, in the order of their tags.
    pub variants: Vec<Variant>,
    /// Its size and alignment.
    pub layout: DeviceLayout,
}

/// A field of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name or position.
    pub name: &'static str,
    /// Its type.
    pub ty: Type,
    /// Where it starts.
    pub offset: usize,
}

/// A variant of an enum.
#[derive(Debug, PartialEq, Eq)]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// What `as` makes of it.
    pub discriminant: i128,
    /// Its fields among the record's.
    pub fields: Range<usize>,
}

/// Names and types of fields, in the order of their declaration.
type Declared = Vec<(&'static str, Type)>;

impl Type {
    /// `()`.
    pub const UNIT: Self = Self::Tuple(Vec::new());
    /// `usize`.
    pub const USIZE: Self = Self::Number(Number::Unsigned(size_of::<usize>()));
    /// The tag of an enum.
    pub const TAG: Self = Self::Number(Number::Unsigned(4));

    /// A struct laid out as in C.
    pub fn structure(name: &'static str, fields: Declared) -> Self {
        Self::in_order(name, fields, Vec::new())
    }

    /// An enum, from each variant's name, discriminant and fields.
    pub fn enumeration(name: &'static str, declared: Vec<(&'static str, i128, Declared)>) -> Self {
        let mut fields = vec![("tag", Self::TAG)];
        let variants = declared.into_iter().map(|(name, discriminant, own)| {
            let start = fields.len();
            fields.extend(own);
            Variant {
                name,
                discriminant,
                fields: start..fields.len(),
            }
        });
        let variants = variants.collect();
        Self::in_order(name, fields, variants)
    }

    /// A struct laid out as rustc lays out `T`.
    pub fn element<T>(name: &'static str, mut fields: Vec<Field>) -> Self {
        fields.sort_by_key(|field| field.offset);
        Self::Record(Arc::new(Record {
            name,
            fields,
            variants: Vec::new(),
            layout: DeviceLayout::of::<T>(),
        }))
    }

    fn in_order(name: &'static str, declared: Declared, variants: Vec<Variant>) -> Self {
        let layout = DeviceLayout::of_fields(
            &declared
                .iter()
                .map(|(_, ty)| ty.layout())
                .collect::<Vec<_>>(),
        );
        let mut end = 0usize;
        let place = |(name, ty): (&'static str, Self)| {
            let offset = end.next_multiple_of(ty.layout().align);
            end = offset + ty.layout().size;
            Field { name, ty, offset }
        };
        Self::Record(Arc::new(Record {
            name,
            fields: declared.into_iter().map(place).collect(),
            variants,
            layout,
        }))
    }

    /// The type of a shared reference to it.
    pub fn borrowed(self) -> Self {
        if matches!(self, Self::Span(..)) {
            self
        } else {
            Self::Ref(Box::new(self))
        }
    }

    /// Its size and alignment on a device.
    pub fn layout(&self) -> DeviceLayout {
        match self {
            Self::Bool => DeviceLayout::BYTE,
            Self::Number(number) => DeviceLayout {
                size: number.bytes(),
                align: number.bytes(),
            },
            Self::Complex(part) => Self::Number(*part).layout().repeated(2),
            Self::Tuple(items) => {
                DeviceLayout::of_fields(&items.iter().map(Self::layout).collect::<Vec<_>>())
            }
            Self::Record(record) => record.layout,
            Self::Array(element, len) => element.layout().repeated(*len),
            Self::Ref(_) => DeviceLayout::of::<usize>(),
            Self::Span(_, rank) => DeviceLayout::of_span(*rank),
        }
    }
}
