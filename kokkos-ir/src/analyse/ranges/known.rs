//! What is known of a value, and what remains of that where several paths meet.

use super::linear::Linear;
use super::solver::{Case, Facts, Solver};
use super::truth::Truth;
use super::walker::USIZE;
use crate::analyse::fast_box::Given;
use crate::{DeviceLayout, Number, Type};
use std::rc::Rc;

/// Larger values are tables rather than a few sizes or subscripts, and are not followed.
pub(super) const MAX_FOLLOWED_BYTES: usize = 512;
/// A longer sum is a total of data rather than a subscript.
const MAX_TERMS: usize = 32;
/// The most parts of a condition. Dropping one recurses through them, and so needs a bound.
const MAX_CONDITION_PARTS: usize = 500;

#[derive(Clone)]
pub(super) enum Known {
    Nothing,
    /// The integer is equal to this sum, modulo the size of its type.
    Integer(Linear),
    Bool(Rc<Truth>),
    /// A view with these extents.
    View(Rc<[Linear]>, Origin),
    /// A tuple, an array or a record.
    Parts(Rc<[Known]>),
    /// A shared reference. What it refers to cannot change while it is in use, so this is that.
    Reference(Rc<Known>),
}

/// Where a view comes from, which tells whether the CPU skips its checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// It is the capture of this number.
    Capture(usize),
    /// It is scratch, or lies inside a captured value.
    Other,
    Unknown,
}

/// What one of several paths brings to the point where they meet.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    pub(super) known: &'a Known,
    /// All that holds on this path.
    pub(super) facts: &'a Facts,
}

impl Known {
    pub(super) fn truth(truth: Truth) -> Self {
        Self::Bool(Rc::new(truth))
    }

    pub(super) fn as_truth(&self) -> Rc<Truth> {
        match self {
            Self::Bool(truth) => truth.clone(),
            _ => Rc::new(Truth::Unknown),
        }
    }

    /// Any value of type `ty`, with a new symbol for each integer and extent in it.
    pub(super) fn any(ty: &Type, solver: &mut Solver) -> Self {
        if let Some(number) = ty.as_integer() {
            return Self::Integer(solver.symbol(number.range()));
        }
        if *ty == Type::Bool {
            return Self::truth(Truth::Unknown);
        }
        if let Type::Span(_, rank) = ty {
            let range = Number::Unsigned(size_of::<usize>()).range();
            let extents = (0..*rank).map(|_| solver.symbol(range.clone()));
            return Self::View(extents.collect(), Origin::Unknown);
        }
        match ty.part_count() {
            Some(count) if ty.layout().size <= MAX_FOLLOWED_BYTES => {
                let types = (0..count).filter_map(|position| ty.part(position));
                Self::Parts(types.map(|part| Self::any(&part, solver)).collect())
            }
            _ => Self::Nothing,
        }
    }

    /// The value of type `ty` that a launch passes at `offset` of its captures. Each integer and
    /// extent in it gets a new symbol, and is appended to `givens`.
    pub(super) fn given(
        ty: &Type,
        offset: usize,
        solver: &mut Solver,
        givens: &mut Vec<Given>,
    ) -> Self {
        let mut symbol = |offset: usize, number: Number| {
            givens.push(Given { offset, number });
            solver.symbol(number.range())
        };
        if let Some(number) = ty.as_integer() {
            return Self::Integer(symbol(offset, number));
        }
        if let Type::Span(_, rank) = ty {
            let starts = (0..*rank).map(DeviceLayout::offset_of_extent);
            let extents = starts.map(|start| symbol(offset + start, USIZE));
            return Self::View(extents.collect(), Origin::Other);
        }
        // A struct may hold many views and still be no table.
        let is_table = matches!(ty, Type::Array(..)) && ty.layout().size > MAX_FOLLOWED_BYTES;
        let Some(count) = ty.part_count().filter(|_| !is_table) else {
            return Self::Nothing;
        };
        let mut parts = Vec::new();
        for position in 0..count {
            let part = ty.part(position).expect("it has so many parts");
            let start = offset + ty.offset_of(position);
            parts.push(Self::given(&part, start, solver, givens));
        }
        Self::Parts(parts.into())
    }

    /// The value of type `ty` that has these `bytes`.
    pub(super) fn constant(ty: &Type, bytes: &[u8]) -> Self {
        if let Some(number) = ty.as_integer() {
            let value = Given { offset: 0, number }.read(bytes);
            return Self::Integer(Linear::constant(value).reduced(number));
        }
        let Some(count) = ty.part_count() else {
            return Self::Nothing;
        };
        let mut parts = Vec::new();
        for position in 0..count {
            let part = ty.part(position).expect("it has so many parts");
            parts.push(Self::constant(&part, &bytes[ty.offset_of(position)..]));
        }
        Self::Parts(parts.into())
    }

    /// What is known of a value of type `ty` that is one of `items`, as where an array of offsets
    /// is indexed by a loop's counter.
    pub(super) fn one_of(ty: &Type, items: &[Self], solver: &mut Solver, facts: &Facts) -> Self {
        if let Some(number) = ty.as_integer() {
            let mut cases = Vec::new();
            for item in items {
                let Self::Integer(sum) = item else {
                    return Self::Nothing;
                };
                cases.push(Case {
                    value: solver.exact(sum, number, facts),
                    facts: Facts::new(),
                });
            }
            return Self::Integer(solver.one_of(number, cases));
        }
        let Some(Self::Parts(first)) = items.first() else {
            return Self::Nothing;
        };
        let mut parts = Vec::new();
        for position in 0..first.len() {
            let part = ty.part(position).expect("the parts are those of the type");
            let each: Vec<Self> = items.iter().map(|item| item.part(position)).collect();
            parts.push(Self::one_of(&part, &each, solver, facts));
        }
        Self::Parts(parts.into())
    }

    /// Itself, but with symbols if nothing is known, so that facts about it can be learnt.
    pub(super) fn or_any(self, ty: &Type, solver: &mut Solver) -> Self {
        match self {
            Self::Nothing => Self::any(ty, solver),
            known => known,
        }
    }

    /// Itself, or nothing if it has grown too large. A few nested calls can repeat one operation
    /// thousands of times, and each repetition would cost more than the last.
    pub(super) fn within_limits(self) -> Self {
        let is_too_large = match &self {
            Self::Integer(sum) => sum.terms.len() > MAX_TERMS,
            Self::Bool(truth) => truth.spare_parts(MAX_CONDITION_PARTS).is_none(),
            _ => false,
        };
        if is_too_large { Self::Nothing } else { self }
    }

    pub(super) fn part(&self, position: usize) -> Self {
        match self {
            Self::Parts(parts) => parts[position].clone(),
            _ => Self::Nothing,
        }
    }

    /// Whether both are sure to be one value. This errs towards `false`.
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Integer(first), Self::Integer(second)) => first == second,
            (Self::Bool(first), Self::Bool(second)) => Rc::ptr_eq(first, second),
            (Self::View(first, one), Self::View(second, other)) => first == second && one == other,
            (Self::Parts(first), Self::Parts(second)) => Rc::ptr_eq(first, second),
            (Self::Reference(first), Self::Reference(second)) => Rc::ptr_eq(first, second),
            _ => false,
        }
    }

    /// What is known of a value of type `ty` that came by one of several paths. All of them have
    /// the same first `common` facts.
    ///
    /// An integer remembers its cases. So after `let left = if i == 0 { n - 1 } else { i - 1 }`, a
    /// goal about `left` is proved once for `n − 1` with `i = 0`, and once for `i − 1` with `i ≥ 1`.
    pub(super) fn joined(
        ty: &Type,
        arrivals: &[Arrival<'_>],
        common: usize,
        solver: &mut Solver,
    ) -> Self {
        let first = arrivals[0].known;
        if arrivals.iter().all(|arrival| arrival.known.is_same(first)) {
            return first.clone();
        }
        if arrivals
            .iter()
            .any(|arrival| matches!(arrival.known, Self::Nothing))
        {
            return Self::Nothing;
        }
        let own_facts = |arrival: &Arrival<'_>| arrival.facts.clone().split_off(common);
        if let Some(number) = ty.as_integer() {
            let mut cases = Vec::new();
            for arrival in arrivals {
                let Self::Integer(value) = arrival.known else {
                    return Self::Nothing;
                };
                let value = solver.exact(value, number, arrival.facts);
                cases.push(Case {
                    value,
                    facts: own_facts(arrival),
                });
            }
            return Self::Integer(solver.one_of(number, cases));
        }
        if *ty == Type::Bool {
            let cases = arrivals
                .iter()
                .map(|arrival| (arrival.known.as_truth(), own_facts(arrival)));
            return Self::truth(Truth::OneOf(cases.collect()));
        }
        let Self::Parts(first_parts) = first else {
            return Self::Nothing;
        };
        let mut parts = Vec::new();
        for position in 0..first_parts.len() {
            let each: Vec<Self> = arrivals
                .iter()
                .map(|whole| whole.known.part(position))
                .collect();
            let mut of_part = Vec::new();
            for (known, whole) in each.iter().zip(arrivals) {
                of_part.push(Arrival {
                    known,
                    facts: whole.facts,
                });
            }
            let part_type = ty.part(position).expect("the parts are those of the type");
            parts.push(Self::joined(&part_type, &of_part, common, solver));
        }
        Self::Parts(parts.into())
    }
}
