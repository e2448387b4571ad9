//! What a function does, step by step.

use super::{Label, Local, Operation, Place, SiteId, Value};
use crate::syntax::Line;

/// Statements that run in order.
pub type Block = Vec<Statement>;

/// One step of a function.
///
/// To *fail* is to note a site and leave the kernel's body at once, through any calls.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Does nothing. What follows comes from this line of the source.
    Line(Line),
    /// Defines a value.
    Let(Value, Operation),
    /// Makes a local visible. It is stored to before it is loaded.
    Declare(Local),
    /// Writes a value to a place.
    Store(Place, Value),
    /// As `Store`, where all threads of a team run the statement with the same operands, and the
    /// place is memory that they share. One of them must write, when none is still reading.
    StoreOnce(Place, Value),
    /// Fails unless the requirement is met.
    Check(Requirement, SiteId),
    /// Fails, and records the value as the site's arguments.
    Panic(SiteId, Value),
    /// Prints the site's text for these arguments.
    Print(SiteId, Value),
    /// Does nothing, but hints that a team is about to read this part of a view of rank 1. The part
    /// need not be in bounds.
    Prefetch {
        /// The view.
        view: Value,
        /// The first subscript, and the one after the last.
        range: [Value; 2],
    },
    /// Runs one of two blocks.
    If {
        /// Chooses between them.
        condition: Value,
        /// Runs if it holds.
        then: Block,
        /// Runs if not.
        otherwise: Block,
    },
    /// Runs a block once.
    Scope(Label, Block),
    /// Runs a block again and again.
    Loop(Label, Block),
    /// Runs a block for each integer of a range.
    For(CountedLoop),
    /// Leaves a scope or a loop.
    Break(Label),
    /// Goes on to the next pass of a loop.
    Continue(Label),
    /// Leaves the function, or the innermost [`Lambda`](super::Lambda), with its result.
    Return(Value),
    /// Control never gets here.
    Unreachable,
}

/// A loop whose counter goes up in steps of one.
#[derive(Clone, Debug)]
pub struct CountedLoop {
    /// Its name.
    pub label: Label,
    /// Each pass defines this anew.
    pub counter: Value,
    /// The counter's first value.
    pub start: Value,
    /// Where it stops.
    pub end: Value,
    /// Whether there is a pass for `end` too. The counter is then a `usize`.
    pub is_inclusive: bool,
    /// A hint that it seldom runs, so that its code is best kept small.
    pub is_rolled: bool,
    /// A hint of how many passes to unroll into one.
    pub copies: Option<u32>,
    /// One pass.
    pub body: Block,
}

/// What must hold for a kernel to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// A subscript is less than its view's extent.
    Subscript {
        /// The view.
        view: Value,
        /// Its axis.
        axis: usize,
        /// A `usize`. A negative subscript has become a huge one.
        index: Value,
    },
    /// An index is less than its array's length.
    Item {
        /// A `usize`.
        index: Value,
        /// The length.
        len: usize,
    },
    /// Two integers of one type are the bounds of a team loop: `0 <= start <= end`.
    Ordered {
        /// The first index.
        start: Value,
        /// The one after the last.
        end: Value,
    },
    /// Three `usize`s are in order: `start <= end <= len`.
    Within {
        /// The first position that is used.
        start: Value,
        /// The one after the last.
        end: Value,
        /// How many there are.
        len: Value,
        /// The view that they are in, if it is one, for a fault to name.
        view: Option<Value>,
    },
    /// A `bool` is false.
    Not(Value),
}
