//! Structs and enums, whose fields the syntax knows by name and the IR by position.

use super::body::Body;
use super::term::Term;
use super::{Flow, unsupported};
use crate::Type;
use crate::program::{Comparison, Operation, Value};
use crate::syntax::{Expr, Name, Node};

/// An enum's tag is its first part.
const TAG_POSITION: usize = 0;

/// A struct, or one variant of an enum.
pub(super) struct Members {
    /// For an enum, the tag that selects these fields.
    pub(super) tag: Option<usize>,
    /// The name of each field, and its position among the parts of the whole.
    pub(super) fields: Vec<(Name, usize)>,
}

impl Members {
    /// Those of the struct `ty`, or of its variant `variant` if it is an enum.
    pub(super) fn of(ty: &Type, variant: &str) -> Flow<Self> {
        let record = match ty {
            Type::Record(record) => record,
            Type::Complex(_) => {
                return Ok(Self {
                    tag: None,
                    fields: vec![("re", 0), ("im", 1)],
                });
            }
            _ => return unsupported("fields of this type"),
        };
        let tag = record
            .variants
            .iter()
            .position(|known| known.name == variant);
        let positions = match tag {
            Some(tag) => record.variants[tag].fields.clone(),
            None if record.variants.is_empty() => 0..record.fields.len(),
            None => {
                return unsupported(format!(
                    "`{variant}` as another name for a variant of `{}`; use its own",
                    record.name
                ));
            }
        };
        let fields = positions.map(|position| (record.fields[position].name, position));
        Ok(Self {
            tag,
            fields: fields.collect(),
        })
    }

    pub(super) fn position(&self, name: &str) -> Flow<usize> {
        match self.fields.iter().find(|(known, _)| *known == name) {
            Some(&(_, position)) => Ok(position),
            None => unsupported(format!("a field `{name}` that is reached through `Deref`")),
        }
    }
}

impl Body<'_> {
    /// `base.name`.
    pub(super) fn field(&mut self, base: Term, name: Name) -> Flow<Term> {
        let base = self.dereference(base);
        let position = match (&base.ty, name.parse::<usize>()) {
            (Type::Tuple(_), Ok(position)) => position,
            _ => Members::of(&base.ty, "")?.position(name)?,
        };
        Ok(base.part(position))
    }

    /// `Variant { fields, ..rest }`.
    pub(super) fn construct(
        &mut self,
        ty: &Type,
        variant: Name,
        fields: &[(Name, Expr)],
        rest: Option<Node>,
    ) -> Flow<Value> {
        let mut values = Vec::new();
        for (name, expr) in fields {
            values.push((*name, self.value(expr)?));
        }
        let rest = match rest {
            Some(rest) => Some(self.term(rest)?),
            None => None,
        };
        self.record(ty, variant, &values, rest)
    }

    /// A struct or a variant with these `fields`. Its other parts are those of `rest`, or else zero.
    pub(super) fn record(
        &mut self,
        ty: &Type,
        variant: Name,
        fields: &[(Name, Value)],
        rest: Option<Term>,
    ) -> Flow<Value> {
        let members = Members::of(ty, variant)?;
        let mut given = vec![None; ty.part_count().unwrap_or(0)];
        if let Some(tag) = members.tag {
            given[TAG_POSITION] = Some(self.tag_literal(tag));
        }
        for &(name, value) in fields {
            given[members.position(name)?] = Some(value);
        }
        let mut parts = Vec::new();
        for (position, value) in given.into_iter().enumerate() {
            let part_type = ty.part(position).expect("the parts were counted");
            parts.push(match (value, &rest) {
                (Some(value), _) => self.coerce_value(value, &part_type)?,
                (None, Some(rest)) => self.load(rest.part(position)),
                (None, None) => self.define(part_type, Operation::Zero),
            });
        }
        Ok(self.define(ty.clone(), Operation::Aggregate(parts)))
    }

    pub(super) fn tag_literal(&mut self, tag: usize) -> Value {
        self.define(Type::TAG, Operation::Literal(tag as u64))
    }

    pub(super) fn tag_of(&mut self, enumeration: &Term) -> Value {
        self.load(enumeration.part(TAG_POSITION))
    }

    pub(super) fn has_tag(&mut self, enumeration: &Term, tag: usize) -> Value {
        let actual = self.tag_of(enumeration);
        let wanted = self.tag_literal(tag);
        self.compare_primitives(Comparison::Eq, actual, wanted)
    }
}
