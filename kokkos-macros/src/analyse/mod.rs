//! Finds a kernel's captures, checks the write rule, and estimates the cost of an index.

mod capture;
mod scope;
mod subscript;
mod walk;
mod write_rule;

pub(crate) use capture::{Capture, CaptureTable, Write};
pub(crate) use subscript::{Subscript, subscripts};

use crate::parse::KernelInput;
use syn::{Ident, Result};

pub(crate) struct Analysis {
    pub(crate) captures: CaptureTable,
    /// For each variable, its binding and then its uses, which hygiene must agree are one variable.
    pub(crate) mentions: Vec<Vec<Ident>>,
    pub(crate) cost: Option<u32>,
}

/// Analyses `kernel`, and replaces each capture in its body with a generated name.
pub(crate) fn kernel(kernel: &mut KernelInput) -> Result<Analysis> {
    let indices: Vec<Ident> = kernel.indices.iter().map(|index| index.name.clone()).collect();
    let analysis = walk::walk(&indices, &mut kernel.body)?;
    analysis.captures.iter().try_for_each(|capture| write_rule::check(capture, &indices))?;
    Ok(analysis)
}
