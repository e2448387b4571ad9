//! What can be learnt about a program without changing it. Each result is plain data.

mod cost;
mod effects;
mod ranges;

pub use cost::cost_per_index;
pub use effects::{Effects, effects_of_functions};
pub use ranges::proven_checks;
