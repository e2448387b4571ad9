//! The types that a kernel can hold.

use crate::DeviceLayout;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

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

    /// How many bits it has.
    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    /// The values of an integer.
    pub fn range(self) -> RangeInclusive<i128> {
        let count = 1i128 << self.bits();
        match self {
            Self::Signed(_) => -count / 2..=count / 2 - 1,
            _ => 0..=count - 1,
        }
    }

    /// The value of an integer that has the low bits of `value`, as `as` gives it.
    pub fn wrap(self, value: i128) -> i128 {
        let unused_bits = 128 - self.bits();
        let shifted = value << unused_bits;
        match self {
            Self::Signed(_) => shifted >> unused_bits,
            _ => (shifted.cast_unsigned() >> unused_bits).cast_signed(),
        }
    }

    /// The low bits of `value` that fit into it.
    pub fn to_bits(self, value: i128) -> u64 {
        Self::Unsigned(self.bytes()).wrap(value) as u64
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
        let mut variants = Vec::new();
        for (name, discriminant, own_fields) in declared {
            let start = fields.len();
            fields.extend(own_fields);
            variants.push(Variant {
                name,
                discriminant,
                fields: start..fields.len(),
            });
        }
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
        let mut fields = Vec::new();
        let mut layouts = Vec::new();
        let mut end = 0usize;
        for (name, ty) in declared {
            let layout = ty.layout();
            let offset = end.next_multiple_of(layout.align);
            end = offset + layout.size;
            fields.push(Field { name, ty, offset });
            layouts.push(layout);
        }
        let layout = DeviceLayout::of_fields(&layouts);
        Self::Record(Arc::new(Record {
            name,
            fields,
            variants,
            layout,
        }))
    }

    /// What kind of integer it is, if it is one.
    pub fn as_integer(&self) -> Option<Number> {
        match *self {
            Self::Number(number @ (Number::Signed(_) | Number::Unsigned(_))) => Some(number),
            _ => None,
        }
    }

    /// Whether it is a `bool` or a number.
    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number(_))
    }

    /// How many parts it has, if it is a tuple, an array, a complex number or a record.
    pub fn part_count(&self) -> Option<usize> {
        match self {
            Self::Complex(_) => Some(2),
            Self::Tuple(items) => Some(items.len()),
            Self::Record(record) => Some(record.fields.len()),
            Self::Array(_, len) => Some(*len),
            Self::Bool | Self::Number(_) | Self::Ref(_) | Self::Span(..) => None,
        }
    }

    /// The type of its part at `position`. Parts are counted in the order of their offsets.
    pub fn part(&self, position: usize) -> Option<Self> {
        match self {
            Self::Complex(part) if position < 2 => Some(Self::Number(*part)),
            Self::Tuple(items) => items.get(position).cloned(),
            Self::Record(record) => Some(record.fields.get(position)?.ty.clone()),
            Self::Array(item, len) if position < *len => Some(Self::clone(item)),
            _ => None,
        }
    }

    /// Where its part at `position` starts, which it has.
    pub fn offset_of(&self, position: usize) -> usize {
        match self {
            Self::Complex(part) => position * part.bytes(),
            Self::Record(record) => record.fields[position].offset,
            Self::Array(item, _) => position * item.layout().size,
            Self::Tuple(items) => {
                let mut end = 0usize;
                for item in &items[..position] {
                    end = end.next_multiple_of(item.layout().align) + item.layout().size;
                }
                end.next_multiple_of(items[position].layout().align)
            }
            Self::Bool | Self::Number(_) | Self::Ref(_) | Self::Span(..) => 0,
        }
    }

    /// Whether it is a reference, or has one among its parts.
    pub fn holds_reference(&self) -> bool {
        match self {
            Self::Ref(_) => true,
            Self::Tuple(items) => items.iter().any(Self::holds_reference),
            Self::Array(item, _) => item.holds_reference(),
            Self::Record(record) => record.fields.iter().any(|field| field.ty.holds_reference()),
            Self::Bool | Self::Number(_) | Self::Complex(_) | Self::Span(..) => false,
        }
    }

    /// The type behind all its outer references.
    pub fn dereferenced(&self) -> &Self {
        match self {
            Self::Ref(target) => target.dereferenced(),
            _ => self,
        }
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
            Self::Span(element, rank) if element.is_fixed_sum() => {
                DeviceLayout::of_fixed_sums(*rank)
            }
            Self::Span(_, rank) => DeviceLayout::of_span(*rank),
        }
    }
}
