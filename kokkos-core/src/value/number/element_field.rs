//! What `#[derive(Element)]` calls for each field.

use crate::value::device_data::{Decoder, Encoder};
use crate::value::number::Element;
use kokkos_ir::Type;

pub use crate::value::number::Primitive;

/// The operations on a field of type `T`.
pub struct FieldFunctions<T, V> {
    /// Shows its primitives to a visitor.
    pub for_each_primitive: fn(usize, &mut V),
    /// Gives its type.
    pub describe: fn() -> Type,
    /// Writes it at a position.
    pub encode: fn(&mut Encoder, usize, &T),
    /// Reads it at a position.
    pub decode: fn(&mut Decoder<'_>, usize) -> T,
}

/// The only bound on a field's type, so that a wrong one is one error.
#[inline(always)]
pub fn of<T: Element, V: FnMut(usize, Primitive)>() -> FieldFunctions<T, V> {
    const {
        assert!(
            size_of::<T>() > 0,
            "an `Element` cannot have a field of size zero"
        )
    };
    FieldFunctions {
        for_each_primitive: T::for_each_primitive,
        describe: T::describe,
        encode: |out, position, value| out.field_at(position, value),
        decode: |input, position| input.field_at(position),
    }
}
