//! Uses the [`Bounds`] of a body's integers. One that has a single value becomes a literal, and a
//! branch that always goes one way loses its other side. Divisions, comparisons, conversions to
//! floats and the counters of loops take 32 bits where those are enough, since a GPU needs several
//! instructions for each that has 64.
//!
//! Sums and products keep their width. Those of a subscript end up in an address anyway, and a
//! compiler moves their constant terms into the access only if nothing can wrap around before.

use super::bounds::{Bounds, Interval};
use crate::program::{Arithmetic, Block, Comparison, CountedLoop, Function, Operation, Program};
use crate::program::{Requirement, Statement, Value, rewrite_blocks, walk};
use crate::{Number, Type};
use std::collections::{HashMap, HashSet};
use std::mem;

const U32: Number = Number::Unsigned(4);
const I32: Number = Number::Signed(4);
/// A remainder whose quotient is at most this is cheaper to find by subtracting.
const MAX_WRAPS: i128 = 2;

pub(super) fn run(program: &mut Program) {
    for id in program.bodies() {
        let original = program.function(id);
        let mut function = original.clone();
        let mut body = mem::take(&mut function.body);
        let mut narrower = Narrower {
            bounds: Bounds::of(program, original),
            borrowed: original.borrowed_values(),
            conditions: HashMap::new(),
            checked: HashMap::new(),
            function: &mut function,
        };
        walk(&original.body, &mut |statement| narrower.decide(statement));
        rewrite_blocks(&mut body, &mut |block| {
            narrower.checked.clear();
            for statement in mem::take(block) {
                narrower.statement(statement, block);
                // A side of a branch that has taken its place may end in a jump.
                if block.last().is_some_and(is_jump) {
                    break;
                }
            }
        });
        function.body = body;
        program.functions[id.0] = function;
    }
}

fn is_jump(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::Break(_) | Statement::Continue(_) | Statement::Return(_)
    )
}

struct Narrower<'a> {
    bounds: Bounds<'a>,
    /// These need an address, which a literal lacks.
    borrowed: HashSet<Value>,
    /// The `bool`s that always have the same value.
    conditions: HashMap<Value, bool>,
    /// The subscripts that have passed a check earlier in the present block.
    checked: HashMap<Value, Interval>,
    function: &'a mut Function,
}

impl Narrower<'_> {
    /// Notes the value of the condition that `statement` defines, if that is certain.
    fn decide(&mut self, statement: &Statement) {
        let Statement::Let(value, operation) = statement else {
            return;
        };
        if *self.function.type_of(*value) == Type::Bool
            && let Some(holds) = self.outcome(operation)
        {
            self.conditions.insert(*value, holds);
        }
    }

    fn outcome(&self, operation: &Operation) -> Option<bool> {
        let known = |condition: &Value| self.conditions.get(condition).copied();
        match operation {
            Operation::Literal(bits) => Some(*bits != 0),
            Operation::Not(condition) => Some(!known(condition)?),
            Operation::Binary(Arithmetic::BitAnd, left, right) => {
                Some(known(left)? & known(right)?)
            }
            Operation::Compare(comparison, left, right) => compare(
                *comparison,
                self.bounds.get(*left)?,
                self.bounds.get(*right)?,
            ),
            _ => None,
        }
    }

    fn statement(&mut self, statement: Statement, out: &mut Block) {
        match statement {
            Statement::Let(value, operation) => {
                let better = self
                    .as_literal(value, &operation)
                    .or_else(|| self.as_narrow(value, &operation, out));
                out.push(Statement::Let(value, better.unwrap_or(operation)));
            }
            Statement::If {
                condition,
                then,
                otherwise,
            } if self.conditions.contains_key(&condition) => {
                let holds = self.conditions[&condition];
                out.extend(if holds { then } else { otherwise });
            }
            Statement::For(mut counted) => {
                self.narrow_counter(&mut counted, out);
                out.push(Statement::For(counted));
            }
            Statement::Check(Requirement::Subscript { view, axis, index }, _) => {
                let within = self.bounds.subscripts(view, axis);
                self.checked.extend(within.map(|within| (index, within)));
                out.push(statement);
            }
            other => out.push(other),
        }
    }

    fn as_literal(&self, value: Value, operation: &Operation) -> Option<Operation> {
        if self.borrowed.contains(&value) || matches!(operation, Operation::Literal(_)) {
            return None;
        }
        if let Some(&holds) = self.conditions.get(&value) {
            return Some(Operation::Literal(holds.into()));
        }
        if let Operation::Cast(from) = *operation
            && let Some(only) = self.bounds.get(from).and_then(Interval::as_point)
        {
            // Rust rounds an integer to the nearest float, whatever its width.
            match *self.function.type_of(value) {
                Type::Number(Number::Float(4)) => {
                    return Some(Operation::Literal((only as f32).to_bits().into()));
                }
                Type::Number(Number::Float(_)) => {
                    return Some(Operation::Literal((only as f64).to_bits()));
                }
                _ => {}
            }
        }
        // Only an operation with no effect has bounds narrower than its type.
        let number = self.function.type_of(value).as_integer()?;
        let only = self.bounds.get(value)?.as_point()?;
        Some(Operation::Literal(number.to_bits(only)))
    }

    /// The operation in 32 bits. What it needs first is appended to `out`.
    fn as_narrow(
        &mut self,
        value: Value,
        operation: &Operation,
        out: &mut Block,
    ) -> Option<Operation> {
        match *operation {
            Operation::Binary(operator @ (Arithmetic::Div | Arithmetic::Rem), left, right) => {
                let wraps = self.wraps(left, right);
                let (number, [left, right]) = self.narrow_all([left, right], out)?;
                let ty = Type::Number(number);
                let result = match wraps {
                    Some(wraps) if operator == Arithmetic::Rem => {
                        self.subtract_repeatedly(left, right, wraps, out)
                    }
                    _ => self
                        .function
                        .define(out, ty, Operation::Binary(operator, left, right)),
                };
                Some(Operation::Cast(result))
            }
            Operation::Intrinsic(intrinsic, ref operands)
                if matches!(intrinsic.name, "rem_euclid" | "div_euclid") =>
            {
                let (number, operands) = self.narrow_all([operands[0], operands[1]], out)?;
                let narrow = Operation::Intrinsic(intrinsic, operands.into());
                let result = self.function.define(out, Type::Number(number), narrow);
                Some(Operation::Cast(result))
            }
            Operation::Compare(comparison, left, right) => {
                let (_, [left, right]) = self.narrow_all([left, right], out)?;
                Some(Operation::Compare(comparison, left, right))
            }
            Operation::Cast(from) if self.function.type_of(value).as_integer().is_none() => {
                let (_, [from]) = self.narrow_all([from], out)?;
                Some(Operation::Cast(from))
            }
            _ => None,
        }
    }

    /// How often `divisor` goes into `dividend` at most, if neither is negative and that is seldom.
    /// It is 1 for the periodic neighbour `(i + 1) % n`.
    fn wraps(&self, dividend: Value, divisor: Value) -> Option<i128> {
        let dividend = self.bounds.get(dividend)?;
        let divisor = self.bounds.get(divisor)?;
        if dividend.least < 0 || divisor.least <= 0 {
            return None;
        }
        Some(dividend.most / divisor.least).filter(|&wraps| wraps <= MAX_WRAPS)
    }

    /// The remainder of two `u32`s whose quotient is at most `wraps`.
    fn subtract_repeatedly(
        &mut self,
        dividend: Value,
        divisor: Value,
        wraps: i128,
        out: &mut Block,
    ) -> Value {
        let mut rest = dividend;
        for _ in 0..wraps {
            // A difference that would be negative wraps around, and so is not the lesser.
            let difference = Operation::Binary(Arithmetic::Sub, rest, divisor);
            let difference = self.function.define(out, Type::Number(U32), difference);
            let lesser = Operation::Binary(Arithmetic::Min, rest, difference);
            rest = self.function.define(out, Type::Number(U32), lesser);
        }
        rest
    }

    fn narrow_counter(&mut self, counted: &mut CountedLoop, out: &mut Block) {
        if counted.is_inclusive {
            return;
        }
        let Some((number, [start, end])) = self.narrow_all([counted.start, counted.end], out)
        else {
            return;
        };
        let narrow = self.function.new_value(Type::Number(number));
        let widening = Statement::Let(counted.counter, Operation::Cast(narrow));
        counted.body.insert(0, widening);
        counted.counter = narrow;
        counted.start = start;
        counted.end = end;
    }

    /// The values that an integer can have at the present statement.
    fn interval_here(&self, value: Value) -> Option<Interval> {
        let anywhere = self.bounds.get(value)?;
        match self.checked.get(&value) {
            Some(&within) if !anywhere.fits(U32) => Some(within),
            _ => Some(anywhere),
        }
    }

    /// A type of 32 bits that holds all these integers of 64, and copies of them in that type.
    fn narrow_all<const N: usize>(
        &mut self,
        values: [Value; N],
        out: &mut Block,
    ) -> Option<(Number, [Value; N])> {
        let wide = self.function.type_of(values[0]).as_integer()?;
        if wide.bytes() <= U32.bytes() {
            return None;
        }
        let mut all = self.interval_here(values[0])?;
        for value in values {
            all = all.hull(self.interval_here(value)?);
        }
        let number = if all.fits(U32) {
            U32
        } else if all.fits(I32) && all.least > i32::MIN.into() {
            // The least `i32` is left out, since dividing it by -1 would overflow.
            I32
        } else {
            return None;
        };
        let copies = values.map(|value| {
            let operation = match self.bounds.get(value).and_then(Interval::as_point) {
                Some(only) => Operation::Literal(number.to_bits(only)),
                None => Operation::Cast(value),
            };
            self.function.define(out, Type::Number(number), operation)
        });
        Some((number, copies))
    }
}

/// The outcome of a comparison, if it is the same for all the values of its sides.
fn compare(comparison: Comparison, left: Interval, right: Interval) -> Option<bool> {
    match comparison {
        Comparison::Lt if left.most < right.least => Some(true),
        Comparison::Lt if left.least >= right.most => Some(false),
        Comparison::Lt => None,
        Comparison::Gt => compare(Comparison::Lt, right, left),
        Comparison::Ge => Some(!compare(Comparison::Lt, left, right)?),
        Comparison::Le => Some(!compare(Comparison::Lt, right, left)?),
        Comparison::Eq if left.most < right.least || right.most < left.least => Some(false),
        Comparison::Eq => Some(left.as_point()? == right.as_point()?),
        Comparison::Ne => Some(!compare(Comparison::Eq, left, right)?),
    }
}
