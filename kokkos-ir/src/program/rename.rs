//! Replacing the values that a statement uses, for passes that copy code.

use super::{Operation, Place, Requirement, Root, Statement, Step, TeamAction, Value};

impl Statement {
    /// Replaces each of its [`operands`](Self::operands) with what `rename` makes of it.
    pub fn rename_operands(&mut self, rename: &mut impl FnMut(Value) -> Value) {
        for operand in self.own_operands_mut() {
            *operand = rename(*operand);
        }
        if let Some(place) = self.place_mut() {
            for operand in operands_of_place(place) {
                *operand = rename(*operand);
            }
        }
    }

    /// The values that it uses, apart from those of its place.
    fn own_operands_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Self::Let(_, operation) => operands_of_operation(operation),
            Self::Check(requirement, _) => match requirement {
                Requirement::Subscript { view, index, .. } => vec![view, index],
                Requirement::Ordered { start, end } => vec![start, end],
                Requirement::Within {
                    start,
                    end,
                    len,
                    view,
                } => [start, end, len].into_iter().chain(view).collect(),
                Requirement::Item { index: value, .. } | Requirement::Not(value) => vec![value],
            },
            Self::Store(_, value)
            | Self::StoreOnce(_, value)
            | Self::Panic(_, value)
            | Self::Print(_, value)
            | Self::If {
                condition: value, ..
            }
            | Self::Return(value) => vec![value],
            Self::Prefetch {
                view,
                range: [start, end],
            } => vec![view, start, end],
            Self::For(counted) => vec![&mut counted.start, &mut counted.end],
            Self::Line(_)
            | Self::Declare(_)
            | Self::Scope(..)
            | Self::Loop(..)
            | Self::Break(_)
            | Self::Continue(_)
            | Self::Unreachable => Vec::new(),
        }
    }
}

fn operands_of_place(place: &mut Place) -> Vec<&mut Value> {
    let mut operands = Vec::new();
    match &mut place.root {
        Root::Value(value) | Root::Pointee(value) => operands.push(value),
        Root::Element { view, subscripts } => {
            operands.push(view);
            operands.extend(subscripts);
        }
        Root::Capture(_) | Root::Table(_) | Root::Local(_) | Root::Staged(_) => {}
    }
    for step in &mut place.path {
        if let Step::Item(index) = step {
            operands.push(index);
        }
    }
    operands
}

fn operands_of_operation(operation: &mut Operation) -> Vec<&mut Value> {
    match operation {
        Operation::Literal(_)
        | Operation::Zero
        | Operation::Load(_)
        | Operation::LoadOrFlag(_)
        | Operation::Address { .. } => Vec::new(),
        Operation::Repeat(value)
        | Operation::Negate(value)
        | Operation::Not(value)
        | Operation::Cast(value)
        | Operation::Extent(value, _)
        | Operation::Stride(value, _)
        | Operation::Data(value) => vec![value],
        Operation::Binary(_, left, right)
        | Operation::Compare(_, left, right)
        | Operation::Offset(left, right) => vec![left, right],
        Operation::Subview { view, starts, kept } => {
            let mut operands = vec![view];
            operands.extend(starts);
            operands.extend(kept.iter_mut().map(|(_, extent)| extent));
            operands
        }
        Operation::Select {
            condition,
            then,
            otherwise,
        } => vec![condition, then, otherwise],
        Operation::Aggregate(values)
        | Operation::Test(_, values)
        | Operation::Intrinsic(_, values)
        | Operation::Call(_, values)
        | Operation::Atomic(_, _, values) => values.iter_mut().collect(),
        Operation::Scratch {
            extents, initial, ..
        } => extents.iter_mut().chain([initial]).collect(),
        Operation::Team(team) => {
            let mut operands: Vec<&mut Value> = team.ranges.iter_mut().flatten().collect();
            match &mut team.action {
                TeamAction::ForEach => {}
                TeamAction::Reduce { state, .. } => operands.push(state),
                TeamAction::Scan {
                    state,
                    is_inclusive,
                    ..
                } => operands.extend([state, is_inclusive]),
            }
            operands
        }
    }
}
