//! Prints a kernel as CUDA C++ that means what the Rust means.
//!
//! Expressions stay expressions where C++'s order of evaluation cannot matter, which keeps the output
//! readable. Checks and control flow become statements ahead of them. Nothing here needs a GPU.

mod atomic;
mod branch;
mod builtin;
mod call;
mod closure;
mod control;
mod effects;
mod entry;
mod expression;
mod function;
mod kernel;
mod literal;
mod loops;
mod module;
mod operator;
mod option;
mod pattern;
mod place;
mod reducer;
mod sweep;
mod team;
mod text;

pub(crate) use entry::{UTILITIES, entry_name, generate, generate_for_host, sort_source};
pub(crate) use module::{Check, Site};
