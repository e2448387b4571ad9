//! The code that bodies expand to.

mod binding;
mod cpu;
mod device;
mod function;
mod kernel;
mod team;

pub(crate) use cpu::{RENAMED_METHODS, prepare_function};
pub(crate) use device::operator_code;
pub(crate) use function::{Parameter, describer, device_fn};
pub(crate) use kernel::kernel;
