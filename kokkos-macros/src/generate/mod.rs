//! The code that bodies expand to.

mod binding;
mod call;
mod control;
mod counting;
mod cpu;
mod expression;
mod function;
mod kernel;
mod literals;
mod lockstep;
mod operator;
mod pattern;
mod team;
mod translate;

pub(crate) use call::last_name;
pub(crate) use cpu::{RENAMED_METHODS, prepare_function};
pub(crate) use function::{Parameter, describer, device_fn};
pub(crate) use kernel::kernel;
pub(crate) use operator::{is_compound_assignment, operator_code};
pub(crate) use translate::allow_all_lints;
