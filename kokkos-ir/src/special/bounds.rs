//! The least and the greatest value of each integer of a flat body, under some assumptions.
//!
//! It knows nothing of conditions, so it is much coarser than the range analysis, and is never the
//! reason to drop a check. It tells which integers are constants, and which fit in 32 bits.

use crate::program::{Arithmetic, Function, Indices, Local, Operation, Place, Program, Property};
use crate::program::{Root, SHORT_INDEX_LIMIT, Statement, Value, walk};
use crate::{Number, Type};
use std::collections::{HashMap, HashSet};

/// The integers from `least` to `most`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub(super) least: i128,
    pub(super) most: i128,
}

impl Interval {
    pub(super) fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    pub(super) fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    fn all(number: Number) -> Self {
        Self::new(*number.range().start(), *number.range().end())
    }

    pub(super) fn as_point(self) -> Option<i128> {
        (self.least == self.most).then_some(self.least)
    }

    pub(super) fn fits(self, number: Number) -> bool {
        number.range().contains(&self.least) && number.range().contains(&self.most)
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    /// The results of a function that is monotonic in each of its two arguments.
    fn of_corners(self, other: Self, apply: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let mut all = Self::point(apply(self.least, other.least)?);
        for left in [self.least, self.most] {
            for right in [other.least, other.most] {
                all = all.hull(Self::point(apply(left, right)?));
            }
        }
        Some(all)
    }
}

/// The intervals of one body.
pub(super) struct Bounds<'a> {
    program: &'a Program,
    function: &'a Function,
    values: HashMap<Value, Interval>,
    /// The extents of the views that have been defined so far, where those are known.
    extents: HashMap<(Value, usize), Interval>,
    /// All that has been stored in each local so far.
    locals: HashMap<Local, Interval>,
    /// The locals whose loads may see a store that comes later in the text, or an indirect one.
    unfollowed: HashSet<Local>,
}

impl<'a> Bounds<'a> {
    /// Those for any index that the program's assumptions allow.
    pub(super) fn of(program: &'a Program, function: &'a Function) -> Self {
        let mut indices = Vec::new();
        for axis in 0..function.parameters.len() {
            let range = match &program.assumptions.indices {
                Indices::Any => 0..usize::MAX,
                Indices::Short => 0..SHORT_INDEX_LIMIT,
                Indices::Exactly(ranges) => ranges[axis].clone(),
            };
            indices.push(Interval::new(range.start as i128, range.end as i128 - 1));
        }
        Self::for_indices(program, function, &indices)
    }

    pub(super) fn for_indices(
        program: &'a Program,
        function: &'a Function,
        indices: &[Interval],
    ) -> Self {
        let parameters = function.parameters.iter().copied();
        let mut bounds = Self {
            program,
            function,
            values: parameters.zip(indices.iter().copied()).collect(),
            extents: HashMap::new(),
            locals: HashMap::new(),
            unfollowed: unfollowed_locals(function),
        };
        walk(&function.body, &mut |statement| bounds.follow(statement));
        bounds
    }

    /// It is `None` unless `value` is an integer.
    pub(super) fn get(&self, value: Value) -> Option<Interval> {
        let number = self.function.type_of(value).as_integer()?;
        let known = self.values.get(&value).copied();
        Some(known.unwrap_or(Interval::all(number)))
    }

    /// The subscripts that are within `view` on `axis`, if anything is known of its extent.
    pub(super) fn subscripts(&self, view: Value, axis: usize) -> Option<Interval> {
        let extent = self.extents.get(&(view, axis))?;
        Some(Interval::new(0, (extent.most - 1).max(0)))
    }

    /// How many passes a loop between these bounds makes, if that hardly varies.
    pub(super) fn passes(&self, start: Value, end: Value) -> Option<u64> {
        let most = self.get(end)?.most - self.get(start)?.least;
        u64::try_from(most.max(0))
            .ok()
            .filter(|&most| most < SHORT_INDEX_LIMIT as u64 / 2)
    }

    fn follow(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(value, operation) => self.define(*value, operation),
            Statement::Store(place, value) | Statement::StoreOnce(place, value) => {
                if let Root::Local(local) = place.root
                    && let Some(stored) = self.get(*value)
                {
                    let all = self.locals.entry(local).or_insert(stored);
                    *all = all.hull(stored);
                }
            }
            Statement::For(counted) => {
                let range = [counted.start, counted.end];
                self.define_counter(counted.counter, range, counted.is_inclusive);
            }
            _ => {}
        }
    }

    fn define_counter(&mut self, counter: Value, [start, end]: [Value; 2], is_inclusive: bool) {
        if let Some(start) = self.get(start)
            && let Some(end) = self.get(end)
        {
            let last = end.most - i128::from(!is_inclusive);
            // If the loop never runs, any interval will do.
            let counters = Interval::new(start.least, last.max(start.least));
            self.values.insert(counter, counters);
        }
    }

    fn define(&mut self, value: Value, operation: &Operation) {
        match (operation, self.function.type_of(value)) {
            (Operation::Team(team), _) => {
                for lambda in team.lambdas() {
                    for (&index, &range) in lambda.parameters.iter().zip(&team.ranges) {
                        self.define_counter(index, range, false);
                    }
                }
            }
            (Operation::Scratch { extents, .. }, _) => {
                for (axis, &extent) in extents.iter().enumerate() {
                    let known = self.get(extent).map(|extent| ((value, axis), extent));
                    self.extents.extend(known);
                }
            }
            (Operation::Load(place), Type::Span(_, rank)) => {
                for axis in 0..*rank {
                    let known = self.extent_at(place, axis);
                    self.extents
                        .extend(known.map(|extent| ((value, axis), extent)));
                }
            }
            (_, ty) => {
                // A result that may not fit has wrapped around, and so may be anything.
                if let Some(number) = ty.as_integer()
                    && let Some(result) = self.unwrapped(operation, number)
                    && result.fits(number)
                {
                    self.values.insert(value, result);
                }
            }
        }
    }

    /// The extent on `axis` of the view at `place`, if anything is assumed of it.
    fn extent_at(&self, place: &Place, axis: usize) -> Option<Interval> {
        let assumptions = &self.program.assumptions;
        if let Some(extent) = assumptions.get(place, Property::Extent(axis)) {
            return Some(Interval::point(extent.into()));
        }
        let is_short = assumptions.is_short_view(place);
        is_short.then_some(Interval::new(0, SHORT_INDEX_LIMIT as i128 - 1))
    }

    /// What the operation would give if integers had no limit.
    fn unwrapped(&self, operation: &Operation, number: Number) -> Option<Interval> {
        match operation {
            Operation::Literal(bits) => Some(Interval::point(number.wrap((*bits).into()))),
            Operation::Load(place) => self.load(place, number),
            Operation::Extent(view, axis) => self.extents.get(&(*view, *axis)).copied(),
            Operation::Cast(from) if *self.function.type_of(*from) == Type::Bool => {
                Some(Interval::new(0, 1))
            }
            Operation::Cast(from) => self.get(*from),
            Operation::Negate(operand) => {
                let operand = self.get(*operand)?;
                Some(Interval::new(-operand.most, -operand.least))
            }
            Operation::Select {
                then, otherwise, ..
            } => Some(self.get(*then)?.hull(self.get(*otherwise)?)),
            Operation::Binary(operator, left, right) => {
                binary(*operator, self.get(*left)?, self.get(*right)?, number)
            }
            Operation::Intrinsic(intrinsic, operands) => {
                let operands = operands.iter().map(|&operand| self.get(operand));
                let operands: Vec<Interval> = operands.collect::<Option<_>>()?;
                intrinsic_result(intrinsic.name, &operands, number)
            }
            _ => None,
        }
    }

    fn load(&self, place: &Place, number: Number) -> Option<Interval> {
        match place.root {
            Root::Capture(_) => {
                let bits = self.program.assumptions.get(place, Property::Value)?;
                Some(Interval::point(number.wrap(bits.into())))
            }
            Root::Value(value) if place.path.is_empty() => self.get(value),
            Root::Local(local) if place.path.is_empty() && !self.unfollowed.contains(&local) => {
                self.locals.get(&local).copied()
            }
            Root::Table(table) => {
                let table = &self.program.tables[table.0];
                let mut item = &table.ty;
                while let Type::Array(inner, _) = item {
                    item = inner;
                }
                if *item != Type::Number(number) {
                    return None;
                }
                let items = table.bytes.chunks(number.bytes()).map(|bytes| {
                    let mut padded = [0; size_of::<i128>()];
                    padded[..bytes.len()].copy_from_slice(bytes);
                    Interval::point(number.wrap(i128::from_le_bytes(padded)))
                });
                items.reduce(Interval::hull)
            }
            _ => None,
        }
    }
}

fn binary(
    operator: Arithmetic,
    left: Interval,
    right: Interval,
    number: Number,
) -> Option<Interval> {
    let is_distance = right.least >= 0 && right.most < number.bits().into();
    match operator {
        Arithmetic::Add => left.of_corners(right, i128::checked_add),
        Arithmetic::Sub => left.of_corners(right, i128::checked_sub),
        Arithmetic::Mul => left.of_corners(right, i128::checked_mul),
        Arithmetic::Min => left.of_corners(right, |a, b| Some(a.min(b))),
        Arithmetic::Max => left.of_corners(right, |a, b| Some(a.max(b))),
        Arithmetic::Shl if is_distance => left.of_corners(right, |a, by| a.checked_mul(1 << by)),
        Arithmetic::Shr if is_distance => left.of_corners(right, |a, by| Some(a >> by)),
        Arithmetic::Div => left.of_corners(positive_divisor(right)?, i128::checked_div),
        Arithmetic::Rem => {
            let divisor = positive_divisor(right)?;
            if let Some(dividend) = left.as_point()
                && let Some(divisor) = divisor.as_point()
            {
                return Some(Interval::point(dividend % divisor));
            }
            // A remainder has the sign of its dividend, and is no larger than that.
            let largest = divisor.most - 1;
            let least = left.least.clamp(-largest, 0);
            Some(Interval::new(least, left.most.clamp(0, largest)))
        }
        Arithmetic::BitAnd => {
            let masks = [left, right].into_iter().filter(|mask| mask.least >= 0);
            Some(Interval::new(0, masks.map(|mask| mask.most).min()?))
        }
        _ => None,
    }
}

/// A division follows its check, so its divisor is not zero.
fn positive_divisor(divisor: Interval) -> Option<Interval> {
    let is_positive = divisor.least >= 0 && divisor.most > 0;
    is_positive.then(|| Interval::new(divisor.least.max(1), divisor.most))
}

/// The result of an intrinsic whose operands are all integers.
fn intrinsic_result(name: &str, operands: &[Interval], number: Number) -> Option<Interval> {
    match (name, operands) {
        ("rem_euclid", &[_, divisor]) => {
            Some(Interval::new(0, positive_divisor(divisor)?.most - 1))
        }
        ("saturating_sub", &[left, right]) => {
            let exact = left.of_corners(right, i128::checked_sub)?;
            let all = Interval::all(number);
            let saturate = |value: i128| value.clamp(all.least, all.most);
            Some(Interval::new(saturate(exact.least), saturate(exact.most)))
        }
        _ => None,
    }
}

/// The locals that are borrowed mutably, or stored to in a loop that they outlive.
fn unfollowed_locals(function: &Function) -> HashSet<Local> {
    let mut unfollowed = HashSet::new();
    walk(&function.body, &mut |statement| {
        if let Statement::Let(_, Operation::Address { place, is_mutable }) = statement
            && let Root::Local(local) = place.root
            && *is_mutable
        {
            unfollowed.insert(local);
        }
        if !matches!(statement, Statement::If { .. } | Statement::Scope(..)) {
            for block in statement.blocks() {
                unfollowed.extend(super::outer_locals_stored_in(block));
            }
        }
    });
    unfollowed
}
