//! Finds a body's captures, checks the write rule, and estimates the cost of one index.
//!
//! One pass over the body, the [`walk`], notes how each capture is used, and puts a generated name
//! in its place. For `kernel!(|i| y[i] = a * self.x[i + 1])`, it leaves this body and these notes:
//!
//! ```text
//! capture_0[i] = capture_1 * capture_2[i + 1]
//!
//! 0: `y`       indexed with `i`, always overwritten
//! 1: `a`       used as a whole
//! 2: `self.x`  indexed with `i + 1`, never written
//! ```
//!
//! The [`write_rule`] then checks those notes, and [`sharing`] rewrites the reads of views that
//! take stores or atomics.

mod capture;
mod certainty;
mod cost;
mod ranges;
mod role;
mod scope;
mod sharing;
mod subscript;
mod walk;
mod write_rule;

pub(crate) use capture::{Capture, CaptureTable, Write};
pub(crate) use cost::call_cost;
pub(crate) use ranges::{mark_ranges, may_be_range};
pub(crate) use sharing::{is_shape_query, is_shared_access};
pub(crate) use subscript::{MAX_AXES, Subscript, by_axis, follows_an_index, subscripts};
pub(crate) use walk::TEAM;

use crate::attributes::refuse_active;
use crate::hygiene::Twins;
use crate::std_macros;
use proc_macro2::TokenStream;
use syn::{Error, Expr, Ident, Pat, Result};

/// What the analysis learns about a body.
pub(crate) struct Analysis {
    pub(crate) captures: CaptureTable,
    /// For each variable, its binding and then its uses. rustc must agree that they are one.
    pub(crate) mentions: Vec<Vec<Ident>>,
    /// Roughly how many operations one index takes. It is `None` if the body has a loop, or calls a
    /// function that may have one.
    pub(crate) cost: Option<u32>,
    /// The extents of each of a team's scratch arrays, as the user wrote them.
    pub(crate) scratch_extents: Vec<Expr>,
    /// Whether a team loop has another inside it.
    pub(crate) nests: bool,
}

/// What a body belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum BodyKind {
    #[default]
    Kernel,
    TeamKernel,
    /// A kernel that only the CPU runs, and that may therefore be any Rust.
    HostKernel,
    DeviceFn,
    /// A function under `#[kokkos::function]`.
    Function,
}

/// Brings a body into the form that every analysis takes. In that form:
///
/// - the standard macros are ordinary syntax,
/// - variables that hygiene tells apart have different spellings,
/// - a subscript is in parentheses only if it [may be a range](ranges), and
/// - no attribute removes code, except in a host kernel.
pub(crate) fn normalise(
    kind: BodyKind,
    twins: &Twins,
    parameters: &mut [Pat],
    body: &mut Expr,
) -> Result<()> {
    // The macros go first, so that the variables among their arguments are tagged too.
    std_macros::expand(body)?;
    twins.tag_all(parameters, body);
    if kind != BodyKind::HostKernel {
        refuse_active(parameters, body)?;
    }
    match kind {
        BodyKind::HostKernel => {}
        BodyKind::Kernel | BodyKind::TeamKernel => mark_ranges(parameters, body),
        // The parameters of these have types.
        BodyKind::DeviceFn | BodyKind::Function => mark_ranges(&[], body),
    }
    Ok(())
}

/// Analyses a kernel, and replaces each capture in its body with a generated name.
pub(crate) fn kernel(
    kind: BodyKind,
    team: Option<Ident>,
    indices: &[Ident],
    body: &mut Expr,
) -> Result<Analysis> {
    let mut analysis = walk::walk(kind, team, indices, &mut [], body)?;
    write_rule::check_overlaps(&analysis.captures)?;
    for capture in analysis.captures.with_scratch_mut() {
        write_rule::check(capture, indices)?;
    }
    sharing::make_reads_atomic(&mut analysis.captures, body);
    Ok(analysis)
}

/// Does the same as [`kernel`] for a `device_fn!` or a marked function.
///
/// A marked function has no captures. Any outer name in it is a constant, and the walk marks that
/// by turning it into an [`Expr::Verbatim`].
pub(crate) fn function(
    kind: BodyKind,
    parameters: &mut [Pat],
    body: &mut Expr,
) -> Result<Analysis> {
    let analysis = walk::walk(kind, None, &[], parameters, body)?;
    if let Some(write) = first_write(&analysis.captures) {
        let message = "a `device_fn!` cannot write what it captures, since every index may call \
                       it; return the value";
        return Err(Error::new_spanned(write, message));
    }
    Ok(analysis)
}

/// The source of a plain write to a capture, or else of a store or an atomic.
fn first_write(captures: &CaptureTable) -> Option<&TokenStream> {
    let mut sites = captures.iter().flat_map(|capture| &capture.sites);
    if let Some(site) = sites.find(|site| site.writes) {
        return Some(&site.source);
    }
    captures
        .iter()
        .find_map(|capture| capture.shared_write.as_ref())
}
