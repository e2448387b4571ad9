//! `as`.

use super::Flow;
use super::body::Body;
use crate::program::{Operation, Value};
use crate::{Number, Type, Variant};

impl Body<'_> {
    pub(super) fn cast(&mut self, value: Value, to: &Type) -> Flow<Value> {
        let from = self.type_of(value);
        if from == *to {
            return Ok(value);
        }
        let Type::Number(number) = *to else {
            // A cast to any other type only spells out a coercion.
            return self.coerce_value(value, to);
        };
        if let Type::Record(record) = &from {
            return Ok(self.discriminant(value, &record.variants, number));
        }
        Ok(match self.known_integer(value) {
            Some(known) => self.converted_literal(known, number),
            None => self.define(to.clone(), Operation::Cast(value)),
        })
    }

    fn converted_literal(&mut self, value: i128, number: Number) -> Value {
        let bits = match number {
            Number::Float(4) => (value as f32).to_bits().into(),
            Number::Float(_) => (value as f64).to_bits(),
            _ => number.to_bits(value),
        };
        self.define(Type::Number(number), Operation::Literal(bits))
    }

    /// An enum's tag is the position of its variant, which need not be the discriminant.
    fn discriminant(&mut self, value: Value, variants: &[Variant], number: Number) -> Value {
        let enumeration = self.temporary(value);
        let mut discriminant = self.integer(0, number);
        for (tag, variant) in variants.iter().enumerate() {
            let select = Operation::Select {
                condition: self.has_tag(&enumeration, tag),
                then: self.integer(variant.discriminant, number),
                otherwise: discriminant,
            };
            discriminant = self.define(Type::Number(number), select);
        }
        discriminant
    }
}
