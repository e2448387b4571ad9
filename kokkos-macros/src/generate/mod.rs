//! The code that analysed bodies expand to.
//!
//! [`kernel()`], [`device_fn()`] and [`describer`] each put one whole expansion together. They get
//! the CPU's copy of the body from [`cpu`], and the syntax and the probe from [`device`]. The
//! captures are collected by the code from [`gathering`], and reach the body through [`binding`].

mod binding;
mod cpu;
mod device;
mod device_fn;
mod function;
mod gathering;
mod kernel;
mod team;

pub(crate) use cpu::{force_inline, may_force_inline, prepare_function};
pub(crate) use device::{associated_function, operator_code};
pub(crate) use device_fn::device_fn;
pub(crate) use function::{Parameter, describer};
pub(crate) use kernel::kernel;
