//! Going through statements, for analyses and passes that care about only a few kinds.

use super::{Block, Operation, Place, Requirement, Statement, Value};

/// Shows `visit` each statement at any depth, before the statements inside it.
pub fn walk<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        for inner in statement.blocks() {
            walk(inner, visit);
        }
    }
}

/// As [`walk`], but `visit` may change each statement.
pub fn walk_mut(block: &mut [Statement], visit: &mut impl FnMut(&mut Statement)) {
    for statement in block {
        visit(statement);
        for inner in statement.blocks_mut() {
            walk_mut(inner, visit);
        }
    }
}

/// Lets `rewrite` add and remove statements in each block at any depth. Inner blocks come first,
/// so it never sees a block that it has made itself.
pub fn rewrite_blocks(block: &mut Block, rewrite: &mut impl FnMut(&mut Block)) {
    for statement in block.iter_mut() {
        for inner in statement.blocks_mut() {
            rewrite_blocks(inner, rewrite);
        }
    }
    rewrite(block);
}

impl Statement {
    /// The blocks directly inside it.
    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::If {
                then, otherwise, ..
            } => vec![then, otherwise],
            Self::Scope(_, body) | Self::Loop(_, body) => vec![body],
            Self::For(counted) => vec![&counted.body],
            Self::Let(_, Operation::Team(team)) => team
                .lambdas()
                .into_iter()
                .map(|lambda| &lambda.body)
                .collect(),
            _ => Vec::new(),
        }
    }

    /// As [`blocks`](Self::blocks).
    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Self::If {
                then, otherwise, ..
            } => vec![then, otherwise],
            Self::Scope(_, body) | Self::Loop(_, body) => vec![body],
            Self::For(counted) => vec![&mut counted.body],
            Self::Let(_, Operation::Team(team)) => team.blocks_mut(),
            _ => Vec::new(),
        }
    }

    /// The place that it reads, writes or refers to.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Store(place, _)
            | Self::StoreOnce(place, _)
            | Self::Let(_, Operation::Load(place) | Operation::LoadOrFlag(place))
            | Self::Let(_, Operation::Address { place, .. } | Operation::Atomic(_, place, _)) => {
                Some(place)
            }
            _ => None,
        }
    }

    /// As [`place`](Self::place).
    pub fn place_mut(&mut self) -> Option<&mut Place> {
        match self {
            Self::Store(place, _)
            | Self::StoreOnce(place, _)
            | Self::Let(_, Operation::Load(place) | Operation::LoadOrFlag(place))
            | Self::Let(_, Operation::Address { place, .. } | Operation::Atomic(_, place, _)) => {
                Some(place)
            }
            _ => None,
        }
    }

    /// The values that it uses, those of its place included, and those of its blocks not.
    pub fn operands(&self) -> Vec<Value> {
        let mut operands = match self {
            Self::Let(_, operation) => operands_of(operation),
            Self::Check(requirement, _) => match *requirement {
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
            | Self::Return(value) => vec![*value],
            Self::Prefetch { view, range } => vec![*view, range[0], range[1]],
            Self::For(counted) => vec![counted.start, counted.end],
            Self::Line(_)
            | Self::Declare(_)
            | Self::Scope(..)
            | Self::Loop(..)
            | Self::Break(_)
            | Self::Continue(_)
            | Self::Unreachable => Vec::new(),
        };
        if let Some(place) = self.place() {
            operands.extend(place.operands());
        }
        operands
    }
}

/// The values that `operation` uses, apart from those of its place.
fn operands_of(operation: &Operation) -> Vec<Value> {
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
        | Operation::Data(value) => vec![*value],
        Operation::Binary(_, left, right)
        | Operation::Compare(_, left, right)
        | Operation::Offset(left, right) => vec![*left, *right],
        Operation::Subview { view, starts, kept } => {
            let mut operands = vec![*view];
            operands.extend(starts);
            operands.extend(kept.iter().map(|&(_, extent)| extent));
            operands
        }
        Operation::Select {
            condition,
            then,
            otherwise,
        } => vec![*condition, *then, *otherwise],
        Operation::Aggregate(values)
        | Operation::Test(_, values)
        | Operation::Intrinsic(_, values)
        | Operation::Call(_, values)
        | Operation::Atomic(_, _, values) => values.clone(),
        Operation::Scratch {
            extents, initial, ..
        } => [&extents[..], &[*initial]].concat(),
        Operation::Team(team) => team.operands(),
    }
}
