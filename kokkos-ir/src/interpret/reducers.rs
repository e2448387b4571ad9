//! What reducers do to single values, and the fixed order in which many are joined.

use super::{Bytes, Interpreter, Outcome, assemble, numbers, part_of, word};
use crate::program::{Arithmetic, Combiner};
use crate::{BuiltinReducer, Type};

/// A reducer or a part of one, with its own value and its types.
#[derive(Clone)]
pub(super) struct Joiner<'a> {
    pub(super) combiner: &'a Combiner,
    /// The address of its own value.
    pub(super) state: usize,
    pub(super) state_type: Type,
    pub(super) value: Type,
    pub(super) partial: Type,
}

impl Joiner<'_> {
    /// The joiners of the items of a tuple or an array.
    fn items(&self) -> Vec<Self> {
        let part = |ty: &Type, position: usize| ty.part(position).expect("the types match");
        let mut items = Vec::new();
        for position in 0..self.partial.part_count().unwrap_or(0) {
            let mut item = self.clone();
            item.value = part(&self.value, position);
            item.partial = part(&self.partial, position);
            match self.combiner {
                Combiner::Tuple(combiners) => {
                    item.combiner = &combiners[position];
                    item.state += self.state_type.offset_of(position);
                    item.state_type = part(&self.state_type, position);
                }
                Combiner::Each(combiner) => item.combiner = combiner,
                _ => unreachable!("no other reducer has items"),
            }
            items.push(item);
        }
        items
    }

    /// A partial result whose items `make` gives, from each one's joiner and position.
    fn item_by_item(&self, mut make: impl FnMut(&Self, usize) -> Outcome<Bytes>) -> Outcome<Bytes> {
        let mut parts = Vec::new();
        for (position, item) in self.items().iter().enumerate() {
            parts.push(make(item, position)?);
        }
        Ok(assemble(&self.partial, parts))
    }

    pub(super) fn identity(&self, interpreter: &mut Interpreter<'_>) -> Outcome<Bytes> {
        match self.combiner {
            Combiner::Builtin(_, identity) => Ok(identity.bytes.clone()),
            Combiner::Custom { identity, .. } => interpreter.call(*identity, &[word(self.state)]),
            _ => self.item_by_item(|item, _| item.identity(interpreter)),
        }
    }

    pub(super) fn lift(
        &self,
        interpreter: &mut Interpreter<'_>,
        value: &[u8],
        index: &[u8],
    ) -> Outcome<Bytes> {
        match self.combiner {
            Combiner::Builtin(BuiltinReducer::MinLoc | BuiltinReducer::MaxLoc, _) => Ok(assemble(
                &self.partial,
                [value.to_vec(), index.to_vec(), vec![1]],
            )),
            Combiner::Builtin(..) => Ok(value.to_vec()),
            Combiner::Custom { lift, .. } => {
                interpreter.call(*lift, &[word(self.state), value.to_vec(), index.to_vec()])
            }
            _ => self.item_by_item(|item, position| {
                item.lift(interpreter, part_of(value, &self.value, position), index)
            }),
        }
    }

    fn join(&self, interpreter: &mut Interpreter<'_>, left: &[u8], right: &[u8]) -> Outcome<Bytes> {
        match self.combiner {
            Combiner::Builtin(builtin, _) => self.join_builtin(*builtin, left, right),
            Combiner::Custom { join, .. } => {
                interpreter.call(*join, &[word(self.state), left.to_vec(), right.to_vec()])
            }
            _ => self.item_by_item(|item, position| {
                let left = part_of(left, &self.partial, position);
                item.join(interpreter, left, part_of(right, &self.partial, position))
            }),
        }
    }

    fn join_builtin(&self, builtin: BuiltinReducer, left: &[u8], right: &[u8]) -> Outcome<Bytes> {
        use BuiltinReducer::{
            All, Any, BitAnd, BitOr, BitXor, Max, MaxLoc, Min, MinLoc, Prod, Sum,
        };
        let operator = match builtin {
            Sum => Arithmetic::Add,
            Prod => Arithmetic::Mul,
            All | BitAnd => Arithmetic::BitAnd,
            Any | BitOr => Arithmetic::BitOr,
            BitXor => Arithmetic::BitXor,
            Min | Max | MinLoc | MaxLoc => {
                // A `Loc` starts with its value, and of two equal ones the earlier wins.
                let size = self.value.layout().size;
                let is_maximum = matches!(builtin, Max | MaxLoc);
                let wins = numbers::beats(&right[..size], &left[..size], &self.value, is_maximum);
                return Ok(if wins { right } else { left }.to_vec());
            }
        };
        numbers::binary(operator, [left, right], [&self.partial; 2])
    }

    /// Joins `leaves`, of which there are some. A span splits at the largest power of two below its
    /// length.
    pub(super) fn tree(
        &self,
        interpreter: &mut Interpreter<'_>,
        leaves: &[Bytes],
    ) -> Outcome<Bytes> {
        if let [only] = leaves {
            return Ok(only.clone());
        }
        let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
        let left = self.tree(interpreter, left)?;
        let right = self.tree(interpreter, right)?;
        self.join(interpreter, &left, &right)
    }

    /// The prefix of each count of `leaves`, from none to all. That of a count joins the prefix of
    /// the count without its lowest bit, and the tree of the rest.
    pub(super) fn prefixes(
        &self,
        interpreter: &mut Interpreter<'_>,
        leaves: &[Bytes],
    ) -> Outcome<Vec<Bytes>> {
        let mut prefixes = vec![self.identity(interpreter)?];
        for count in 1..=leaves.len() {
            let earlier = count & (count - 1);
            let mut prefix = self.tree(interpreter, &leaves[earlier..count])?;
            if earlier > 0 {
                prefix = self.join(interpreter, &prefixes[earlier], &prefix)?;
            }
            prefixes.push(prefix);
        }
        Ok(prefixes)
    }
}
