//! Finds a kernel's captures, checks the write rule, and estimates the cost of an index.

mod capture;
mod cost;
mod role;
mod scope;
mod subscript;
mod walk;
mod write_rule;

pub(crate) use capture::{Capture, CaptureTable, Write};
pub(crate) use subscript::{Subscript, subscripts};

use syn::{Error, Expr, Ident, Pat, Result};

pub(crate) struct Analysis {
    pub(crate) captures: CaptureTable,
    /// For each variable, its binding and then its uses, which hygiene must agree are one variable.
    pub(crate) mentions: Vec<Vec<Ident>>,
    pub(crate) cost: Option<u32>,
}

/// What a body belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Owner {
    #[default]
    Kernel,
    HostKernel,
    DeviceFn,
    Function,
}

/// Analyses a kernel, and replaces each capture in its body with a generated name.
pub(crate) fn kernel(owner: Owner, indices: &[Ident], body: &mut Expr) -> Result<Analysis> {
    let analysis = walk::walk(owner, indices, &mut [], body)?;
    analysis.captures.iter().try_for_each(|capture| write_rule::check(capture, indices))?;
    Ok(analysis)
}

/// As [`kernel`], for a `device_fn!` or a marked function. A function has no captures: its outer names are
/// constants, and are marked by becoming [`Expr::Verbatim`].
pub(crate) fn function(owner: Owner, parameters: &mut [Pat], body: &mut Expr) -> Result<Analysis> {
    let analysis = walk::walk(owner, &[], parameters, body)?;
    if let Some(site) = analysis.captures.iter().flat_map(|capture| &capture.sites).find(|site| site.writes) {
        let message =
            "a `device_fn!` cannot write what it captures, since every index may call it; return the value";
        return Err(Error::new_spanned(&site.source, message));
    }
    Ok(analysis)
}
