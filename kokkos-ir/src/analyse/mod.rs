//! What can be learnt about a program without changing it. Each result is plain data.

mod chain;
mod cost;
mod effects;
mod fast_box;
mod ranges;
mod reach;
mod splitting;
mod unknowns;

pub use cost::cost_per_index;
pub(crate) use cost::{cost_of_functions, cost_of_statement};
pub use effects::{Effects, effects_of_functions};
pub use fast_box::{Derivation, Derivations, Executor, Question};
pub use ranges::{REPEATED_METHODS, proven_checks};
pub use reach::Reach;
pub use unknowns::unknown_values;
