//! The code that `kernel!` expands to.

mod binding;
mod call;
mod control;
mod cpu;
mod expression;
mod kernel;
mod operator;
mod pattern;
mod translate;

pub(crate) use call::associated_function;
pub(crate) use kernel::kernel;
pub(crate) use operator::is_compound_assignment;
