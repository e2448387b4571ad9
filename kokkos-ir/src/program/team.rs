//! The loops that the threads of a team share out.

use super::{Block, ReducerId, Value};
use crate::Type;

/// A loop over a box of indices, which may run at the same time. It fails if one of them does.
#[derive(Clone, Debug)]
pub struct TeamLoop {
    /// The start and the end on each axis. They are `usize`s, and no start is beyond its end.
    pub ranges: Vec<[Value; 2]>,
    /// Whether its body has team loops too. If so, each index runs on several threads as one.
    pub nests: bool,
    /// Runs one index.
    pub body: Lambda,
    /// What becomes of the body's results.
    pub action: TeamAction,
}

/// A function inside another, which sees the values and the locals around it.
#[derive(Clone, Debug)]
pub struct Lambda {
    /// The index on each axis, and for a scan's `store` also the prefix.
    pub parameters: Vec<Value>,
    /// The type of its result.
    pub output: Type,
    /// Its statements. Control never reaches their end, and no jump leaves them.
    pub body: Block,
}

/// What a team loop does with the results of its body.
#[derive(Clone, Debug)]
pub enum TeamAction {
    /// Nothing.
    ForEach,
    /// Joins them.
    Reduce {
        /// How.
        reducer: ReducerId,
        /// A reference to the reducer's own value.
        state: Value,
        /// A form of the body that reports no failure. If it fails for no index, its results stand.
        /// Otherwise the body runs for each index, and will fail for one. It is cheap and has no
        /// effects, so a back end may run it for an index more than once.
        draft: Option<Lambda>,
    },
    /// Joins them, and hands each index its prefix.
    Scan {
        /// How.
        reducer: ReducerId,
        /// A reference to the reducer's own value.
        state: Value,
        /// Whether an index's prefix includes its own result.
        is_inclusive: Value,
        /// Receives each index and its prefix.
        store: Lambda,
    },
}

impl TeamLoop {
    /// Its body, and the other lambda if it has one.
    pub fn lambdas(&self) -> Vec<&Lambda> {
        match &self.action {
            TeamAction::ForEach | TeamAction::Reduce { draft: None, .. } => vec![&self.body],
            TeamAction::Reduce {
                draft: Some(other), ..
            }
            | TeamAction::Scan { store: other, .. } => {
                vec![&self.body, other]
            }
        }
    }

    pub(super) fn blocks_mut(&mut self) -> Vec<&mut Block> {
        let body = &mut self.body.body;
        match &mut self.action {
            TeamAction::ForEach | TeamAction::Reduce { draft: None, .. } => vec![body],
            TeamAction::Reduce {
                draft: Some(other), ..
            }
            | TeamAction::Scan { store: other, .. } => {
                vec![body, &mut other.body]
            }
        }
    }

    pub(super) fn operands(&self) -> Vec<Value> {
        let mut operands = self.ranges.concat();
        match self.action {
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
