//! How values are joined.

use super::FunctionId;
use crate::{BuiltinReducer, Constant, Type};

/// A reducer, and the types that it is used with.
#[derive(Clone, Debug)]
pub struct Reducer {
    /// What it does.
    pub combiner: Combiner,
    /// The type of the reducer's own value.
    pub state: Type,
    /// The type of what it lifts.
    pub value: Type,
    /// The type of an index.
    pub index: Type,
    /// The type of what it joins.
    pub partial: Type,
    /// How many views receive its result.
    pub targets: usize,
}

/// What a reducer, or a part of one, does.
#[derive(Clone, Debug)]
pub enum Combiner {
    /// One of the library's, and its identity.
    Builtin(BuiltinReducer, Constant),
    /// One for each item of a tuple. The reducer's own value is a tuple too.
    Tuple(Vec<Combiner>),
    /// One for every item of an array.
    Each(Box<Combiner>),
    /// The user's own. Each function first takes a reference to the reducer's value.
    Custom {
        /// Gives a partial result.
        identity: FunctionId,
        /// Gives a partial result for a value and its index.
        lift: FunctionId,
        /// Gives a partial result for two of them.
        join: FunctionId,
    },
}

impl Combiner {
    /// The user's functions that it calls.
    pub fn functions(&self) -> Vec<FunctionId> {
        match self {
            Self::Builtin(..) => Vec::new(),
            Self::Tuple(items) => items.iter().flat_map(Self::functions).collect(),
            Self::Each(item) => item.functions(),
            Self::Custom {
                identity,
                lift,
                join,
            } => vec![*identity, *lift, *join],
        }
    }
}
