//! Which captured numbers are worth fixing.

use crate::Type;
use crate::program::{Arithmetic, Function, Input, Operation, Place, Program, Property, Root};
use crate::program::{Requirement, Statement, Step, Value, walk};
use std::collections::{HashMap, HashSet};

/// The numbers that shape the accesses and the loops of a flat program: the strides, the
/// alignment and the extents of its views of several axes, and the other extents and integers that
/// it indexes with. A seed, or a count of steps that is only data, is not among them.
pub fn inputs(program: &Program) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut add = |place: &Place, property: Property| {
        if let Some(input) = Input::new(program, place, property)
            && !inputs.contains(&input)
        {
            inputs.push(input);
        }
    };
    for id in program.bodies() {
        let function = program.function(id);
        let indexing = indexing_values(function);
        let mut views = HashMap::new();
        walk(&function.body, &mut |statement| match statement {
            Statement::Let(value, Operation::Load(place)) => match *function.type_of(*value) {
                Type::Span(_, rank) => {
                    views.insert(*value, place);
                    if rank > 1 {
                        add(place, Property::Misalignment);
                        (0..rank).for_each(|axis| add(place, Property::Stride(axis)));
                    }
                }
                ref ty if ty.as_integer().is_some() && indexing.contains(value) => {
                    add(place, Property::Value);
                }
                _ => {}
            },
            Statement::Let(value, Operation::Extent(view, axis)) => {
                let has_strides = matches!(function.type_of(*view), Type::Span(_, 2..));
                if let Some(place) = views.get(view)
                    && (has_strides || indexing.contains(value))
                {
                    add(place, Property::Extent(*axis));
                }
            }
            Statement::Check(Requirement::Subscript { view, axis, .. }, _) => {
                if let Some(place) = views.get(view)
                    && matches!(function.type_of(*view), Type::Span(_, 2..))
                {
                    add(place, Property::Extent(*axis));
                }
            }
            _ => {}
        });
    }
    inputs
}

/// The values of a flat body from which its subscripts, the bounds of its counted loops and its
/// integer divisors are computed.
pub(super) fn indexing_values(function: &Function) -> HashSet<Value> {
    let mut pending = Vec::new();
    let mut definitions = HashMap::new();
    let mut stored = HashMap::<_, Vec<Value>>::new();
    walk(&function.body, &mut |statement| {
        pending.extend(direct_uses(function, statement));
        match statement {
            Statement::Let(value, _) => _ = definitions.insert(*value, statement),
            Statement::Store(place, value) | Statement::StoreOnce(place, value) => {
                if let Root::Local(local) = place.root {
                    stored.entry(local).or_default().push(*value);
                }
            }
            _ => {}
        }
    });
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if found.insert(value)
            && let Some(definition) = definitions.get(&value)
        {
            pending.extend(definition.operands());
            if let Some(Root::Local(local)) = definition.place().map(|place| &place.root) {
                pending.extend(stored.get(local).into_iter().flatten());
            }
        }
    }
    found
}

/// The operands of `statement` that are subscripts, bounds or divisors.
fn direct_uses(function: &Function, statement: &Statement) -> Vec<Value> {
    let mut uses = Vec::new();
    if let Some(place) = statement.place() {
        if let Root::Element { subscripts, .. } = &place.root {
            uses.extend(subscripts);
        }
        for step in &place.path {
            if let Step::Item(index) = step {
                uses.push(*index);
            }
        }
    }
    match statement {
        Statement::For(counted) => uses.extend([counted.start, counted.end]),
        Statement::Let(_, Operation::Team(team)) => uses.extend(team.ranges.concat()),
        Statement::Let(_, Operation::Scratch { extents, .. }) => uses.extend(extents),
        Statement::Let(value, operation) if function.type_of(*value).as_integer().is_some() => {
            match operation {
                Operation::Binary(Arithmetic::Div | Arithmetic::Rem, _, divisor) => {
                    uses.push(*divisor);
                }
                Operation::Intrinsic(intrinsic, operands)
                    if intrinsic.name.ends_with("_euclid") =>
                {
                    uses.extend(operands.last());
                }
                _ => {}
            }
        }
        _ => {}
    }
    uses
}
