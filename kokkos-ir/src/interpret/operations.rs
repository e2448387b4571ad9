//! The value of each operation.

use super::frame::Frame;
use super::{Bytes, Outcome, assemble, intrinsics, numbers, part_of, scatter, word};
use crate::Type;
use crate::program::{Arithmetic, Atomic, Operation, Place, Value};

impl Frame<'_, '_> {
    pub(super) fn operation(&mut self, operation: &Operation, ty: &Type) -> Outcome<Bytes> {
        let function = self.function;
        let size = ty.layout().size;
        Ok(match operation {
            Operation::Literal(bits) => bits.to_le_bytes()[..size].to_vec(),
            Operation::Zero => vec![0; size],
            Operation::Aggregate(parts) => assemble(ty, self.get_all(parts)),
            Operation::Repeat(item) => {
                assemble(ty, vec![self.get(*item); ty.part_count().unwrap_or(0)])
            }
            Operation::Load(place) => {
                let address = self.address(place)?;
                self.interpreter.read(address, ty)
            }
            Operation::LoadOrFlag(place) => match self.address_if_in_bounds(place)? {
                Some(address) => self.interpreter.read(address, ty),
                None => {
                    self.interpreter.is_flagged = true;
                    vec![0; size]
                }
            },
            Operation::Address { place, .. } => word(self.address(place)?),
            Operation::Negate(value) => numbers::negate(&self.get(*value), ty),
            Operation::Not(value) if *ty == Type::Bool => vec![u8::from(self.word(*value) == 0)],
            Operation::Not(value) => self.get(*value).iter().map(|byte| !byte).collect(),
            Operation::Binary(operator, left, right) => {
                let types = [function.type_of(*left), function.type_of(*right)];
                numbers::binary(*operator, [&self.get(*left), &self.get(*right)], types)?
            }
            Operation::Compare(comparison, left, right) => {
                let sides = [self.get(*left), self.get(*right)];
                let holds = numbers::compare(*comparison, &sides, function.type_of(*left));
                vec![u8::from(holds)]
            }
            Operation::Cast(value) => {
                numbers::cast(&self.get(*value), function.type_of(*value), ty)
            }
            Operation::Select {
                condition,
                then,
                otherwise,
            } => {
                let chosen = if self.word(*condition) != 0 {
                    then
                } else {
                    otherwise
                };
                self.get(*chosen)
            }
            Operation::Test(hazard, operands) => {
                let types: Vec<&Type> = operands
                    .iter()
                    .map(|&value| function.type_of(value))
                    .collect();
                vec![u8::from(numbers::holds(
                    *hazard,
                    &self.get_all(operands),
                    &types,
                ))]
            }
            Operation::Intrinsic(intrinsic, operands) => {
                let owner = if intrinsic.has_receiver {
                    function.type_of(operands[0])
                } else {
                    ty
                };
                intrinsics::evaluate(intrinsic, owner, &self.get_all(operands))
            }
            Operation::Extent(view, axis) => word(self.view(*view).extent(*axis)),
            Operation::Stride(view, axis) => word(self.view(*view).stride(*axis)),
            Operation::Subview { view, starts, kept } => {
                let starts = Vec::from_iter(starts.iter().map(|&start| self.word(start)));
                let kept = Vec::from_iter(kept.iter().map(|&(axis, len)| [axis, self.word(len)]));
                self.view(*view).part(&starts, &kept, size_of_item(ty))
            }
            Operation::Data(view) => word(self.view(*view).data()),
            Operation::Offset(reference, count) => {
                word(self.word(*reference) + self.word(*count) * size_of_item(ty))
            }
            Operation::Call(callee, arguments) => {
                let arguments = self.get_all(arguments);
                self.interpreter.call(*callee, &arguments)?
            }
            Operation::Atomic(atomic, place, operands) => {
                let old = self.atomic(*atomic, place, operands)?;
                if *ty == Type::UNIT {
                    vec![0; size]
                } else {
                    old
                }
            }
            Operation::Scratch {
                extents, initial, ..
            } => self.scratch(extents, *initial),
            Operation::Team(team) => self.team_loop(team)?,
        })
    }

    fn atomic(&mut self, atomic: Atomic, place: &Place, operands: &[Value]) -> Outcome<Bytes> {
        let ty = place
            .ty(self.interpreter.program, self.function)
            .expect("it has been validated");
        let address = self.address(place)?;
        let old = self.interpreter.read(address, &ty);
        let operands = self.get_all(operands);
        let new = match atomic {
            Atomic::Load => return Ok(old),
            Atomic::CompareExchange if old != operands[0] => return Ok(old),
            Atomic::CompareExchange => operands[1].clone(),
            Atomic::Store | Atomic::Exchange => operands[0].clone(),
            _ => updated(atomic, &old, &operands[0], &ty)?,
        };
        self.interpreter.write(address, &new);
        Ok(old)
    }
}

/// The size of what a view or a reference leads to.
fn size_of_item(ty: &Type) -> usize {
    match ty {
        Type::Span(item, _) | Type::Ref(item) => item.layout().size,
        _ => unreachable!("validation has found a view or a reference"),
    }
}

/// What an atomic update makes of an element, one number or `bool` at a time.
fn updated(atomic: Atomic, old: &[u8], operand: &[u8], ty: &Type) -> Outcome<Bytes> {
    if ty.is_fixed_sum() {
        return Ok(scatter::sum(old, operand));
    }
    if let Some(count) = ty.part_count() {
        let mut parts = Vec::new();
        for position in 0..count {
            let part_type = ty.part(position).expect("the parts were counted");
            let old = part_of(old, ty, position);
            parts.push(updated(
                atomic,
                old,
                part_of(operand, ty, position),
                &part_type,
            )?);
        }
        return Ok(assemble(ty, parts));
    }
    let operator = match atomic {
        Atomic::Min | Atomic::Max => {
            let wins = numbers::beats(operand, old, ty, atomic == Atomic::Max);
            return Ok(if wins { operand } else { old }.to_vec());
        }
        Atomic::Add | Atomic::Sub if *ty == Type::Bool => Arithmetic::BitXor,
        Atomic::Add => Arithmetic::Add,
        Atomic::Sub => Arithmetic::Sub,
        Atomic::And => Arithmetic::BitAnd,
        Atomic::Or => Arithmetic::BitOr,
        _ => Arithmetic::BitXor,
    };
    numbers::binary(operator, [old, operand], [ty, ty])
}
