//! Where values are kept.

use super::{Function, Local, Program, TableId, Value};
use crate::Type;

/// Something that can be loaded from or referred to: a root, or a part of one.
///
/// Using a place checks nothing. Its subscripts are in bounds, because a check comes before it or
/// an analysis has shown that none is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The whole.
    pub root: Root,
    /// The way from that to the part.
    pub path: Vec<Step>,
}

/// A whole that has a place of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Root {
    /// A value. It is only read.
    Value(Value),
    /// A capture that the launch passes. It is only read, and only by the kernel's own body.
    Capture(usize),
    /// A constant. It is only read.
    Table(TableId),
    /// A variable.
    Local(Local),
    /// What a reference points at.
    Pointee(Value),
    /// An element of a view.
    Element {
        /// The view.
        view: Value,
        /// A `usize` for each axis.
        subscripts: Vec<Value>,
    },
    /// The element of this captured view at the kernel's own index. The back end may load it before
    /// the fast body and store it afterwards.
    Staged(usize),
}

/// The way to one of the [parts](Type::part) of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The part at this position.
    Part(usize),
    /// The item of an array that this `usize` selects.
    Item(Value),
}

impl From<Root> for Place {
    fn from(root: Root) -> Self {
        Self {
            root,
            path: Vec::new(),
        }
    }
}

impl Root {
    /// Whether it can be stored to.
    pub fn is_writable(&self) -> bool {
        !matches!(self, Self::Value(_) | Self::Capture(_) | Self::Table(_))
    }

    /// Its type in `function`, or `None` if it is ill formed.
    pub fn ty(&self, program: &Program, function: &Function) -> Option<Type> {
        match self {
            Self::Value(value) => Some(function.type_of(*value).clone()),
            Self::Capture(capture) => Some(program.captures.get(*capture)?.ty.clone()),
            Self::Table(table) => Some(program.tables.get(table.0)?.ty.clone()),
            Self::Local(local) => Some(function.locals.get(local.0)?.ty.clone()),
            Self::Pointee(reference) => match function.type_of(*reference) {
                Type::Ref(target) => Some(Type::clone(target)),
                _ => None,
            },
            Self::Element { view, subscripts } => match function.type_of(*view) {
                Type::Span(element, rank) if *rank == subscripts.len() => {
                    Some(Type::clone(element))
                }
                _ => None,
            },
            Self::Staged(capture) => match &program.captures.get(*capture)?.ty {
                Type::Span(element, 1) => Some(Type::clone(element)),
                _ => None,
            },
        }
    }
}

impl Step {
    /// The type that it leads to from `whole`, or `None` if that has no such part.
    pub fn ty(self, whole: &Type) -> Option<Type> {
        match (self, whole) {
            (Self::Part(position), _) => whole.part(position),
            (Self::Item(_), Type::Array(item, _)) => Some(Type::clone(item)),
            (Self::Item(_), _) => None,
        }
    }
}

impl Place {
    /// Its type in `function`, or `None` if it is ill formed.
    pub fn ty(&self, program: &Program, function: &Function) -> Option<Type> {
        let mut ty = self.root.ty(program, function)?;
        for step in &self.path {
            ty = step.ty(&ty)?;
        }
        Some(ty)
    }

    /// The values that it takes to find it.
    pub fn operands(&self) -> Vec<Value> {
        let mut operands = match &self.root {
            Root::Value(value) | Root::Pointee(value) => vec![*value],
            Root::Element { view, subscripts } => [&[*view], &subscripts[..]].concat(),
            Root::Capture(_) | Root::Table(_) | Root::Local(_) | Root::Staged(_) => Vec::new(),
        };
        for step in &self.path {
            if let Step::Item(index) = step {
                operands.push(*index);
            }
        }
        operands
    }
}
