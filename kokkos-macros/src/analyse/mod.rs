//! Finds a kernel's captures, checks the write rule, and estimates the cost of an index.

mod capture;
mod certainty;
mod cost;
mod role;
mod scope;
mod sharing;
mod subscript;
mod walk;
mod write_rule;

pub(crate) use capture::{Capture, CaptureTable, Write};
pub(crate) use cost::is_numeric_method;
pub(crate) use sharing::{is_shape_query, is_shared_access};
pub(crate) use subscript::{Subscript, by_axis, subscripts};
pub(crate) use walk::{Scratch, TEAM};

use crate::attributes::refuse_active;
use crate::hygiene::Twins;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, Ident, Pat, Result};

pub(crate) struct Analysis {
    pub(crate) captures: CaptureTable,
    /// For each variable, its binding and then its uses, which hygiene must agree are one variable.
    pub(crate) mentions: Vec<Vec<Ident>>,
    pub(crate) cost: Option<u32>,
    pub(crate) scratches: Vec<Scratch>,
    /// Whether a team loop has another inside it.
    pub(crate) nests: bool,
}

/// What a body belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum BodyKind {
    #[default]
    Kernel,
    TeamKernel,
    HostKernel,
    DeviceFn,
    Function,
}

/// Brings a body into the form that every analysis takes: the standard macros are ordinary syntax, variables that
/// hygiene tells apart have different spellings, and unless it is a host kernel's, no attribute removes code.
pub(crate) fn normalise(
    owner: BodyKind,
    twins: &Twins,
    parameters: &mut [Pat],
    body: &mut Expr,
) -> Result<()> {
    crate::std_macros::expand(body)?;
    twins.tag_all(parameters, body);
    if owner == BodyKind::HostKernel {
        return Ok(());
    }
    refuse_active(parameters, body)
}

/// Analyses a kernel, and replaces each capture in its body with a generated name.
pub(crate) fn kernel(
    owner: BodyKind,
    team: Option<Ident>,
    indices: &[Ident],
    body: &mut Expr,
) -> Result<Analysis> {
    let mut analysis = walk::walk(owner, team, indices, &mut [], body)?;
    analysis
        .captures
        .with_scratch()
        .try_for_each(|capture| write_rule::check(capture, indices))?;
    sharing::make_reads_atomic(&mut analysis.captures, body);
    Ok(analysis)
}

/// As [`kernel`], for a `device_fn!` or a marked function. A function has no captures: its outer names are
/// constants, and are marked by becoming [`Expr::Verbatim`].
pub(crate) fn function(
    owner: BodyKind,
    parameters: &mut [Pat],
    body: &mut Expr,
) -> Result<Analysis> {
    let analysis = walk::walk(owner, None, &[], parameters, body)?;
    let plain = analysis
        .captures
        .iter()
        .flat_map(|capture| &capture.sites)
        .filter(|site| site.writes)
        .map(|site| &site.source);
    if let Some(write) = plain
        .chain(
            analysis
                .captures
                .iter()
                .filter_map(|capture| capture.shared.as_ref()),
        )
        .next()
    {
        let message = "a `device_fn!` cannot write what it captures, since every index may call it; return the value";
        return Err(Error::new_spanned(write, message));
    }
    Ok(analysis)
}
