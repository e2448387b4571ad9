//! Prints a kernel as CUDA C++ that means what the Rust means.
//!
//! Expressions stay expressions where C++'s order of evaluation cannot matter, which keeps the output
//! readable. Checks and control flow become statements ahead of them. Nothing here needs a GPU.

mod builtin;
mod control;
mod entry;
mod expression;
mod function;
mod literal;
mod module;
mod operator;
mod pattern;
mod place;

pub(crate) use entry::{ENTRY_NAME, Reducing, UTILITIES, generate};
pub(crate) use module::{Check, Site};
