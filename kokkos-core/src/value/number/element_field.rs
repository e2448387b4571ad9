//! What `#[derive(Element)]` calls for each field.

use crate::value::device_data::{Decoder, Encoder};
use crate::value::number::Element;
use kokkos_ir::Type;

pub use crate::value::number::Primitive;

/// The functions that handle a field of type `T`.
pub struct FieldFunctions<T, V> {
    /// Calls a visitor for each primitive in the field, given the field's offset.
    pub for_each_primitive: fn(usize, &mut V),
    /// Its `Element::HAS_ARITHMETIC`.
    pub has_arithmetic: bool,
    /// Gives its type.
    pub describe: fn() -> Type,
    /// Writes it at a position.
    pub encode: fn(&mut Encoder, usize, &T),
    /// Reads it at a position.
    pub decode: fn(&mut Decoder<'_>, usize) -> T,
}

/// Gives the functions for a field of type `T`.
///
/// The derive reaches a field's traits only through this function. A field that is not an `Element`
/// therefore causes one error, and not one for each method that the derive writes.
#[inline(always)]
pub const fn of<T: Element, V: FnMut(usize, Primitive)>() -> FieldFunctions<T, V> {
    const {
        assert!(
            size_of::<T>() > 0,
            "an `Element` cannot have a field of size zero"
        );
        T::CAN_BE_HELD
    };
    FieldFunctions {
        for_each_primitive: T::for_each_primitive,
        has_arithmetic: T::HAS_ARITHMETIC,
        describe: T::describe,
        encode: |out, position, value| out.field_at(position, value),
        decode: |input, position| input.field_at(position),
    }
}
