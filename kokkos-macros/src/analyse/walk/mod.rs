//! The one pass over a body that tells locals from captures, and notes how each capture is used.
//!
//! Every expression enters through [`Walker::visit_place`], with the [`Role`](super::role::Role)
//! that its surroundings give it. The walker's methods are spread over these modules:
//!
//! | Module | What it visits |
//! |---|---|
//! | [`place`] | Names, fields and elements, where it finds the captures |
//! | [`value`] | All other expressions, and the roles that they give to their operands |
//! | [`parts`] | Subviews, and methods that change an element |
//! | [`declarations`] | Blocks, bindings and labels |
//! | [`rebinding`] | A host kernel's own macros, which could bind a name |
//! | [`team`], [`scratch`] | The methods of a team |

mod declarations;
mod parts;
mod place;
mod rebinding;
mod scratch;
mod team;
mod value;

pub(crate) use team::TEAM;

use super::certainty::runs_as_written;
use super::scope::Scopes;
use super::{Analysis, BodyKind, CaptureTable};
use quote::ToTokens;
use std::fmt::Display;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, Ident, Pat, Result};
use team::TeamState;

/// Walks `body`. A kernel passes its `indices` and perhaps its `team`, and a function passes its
/// `parameters`.
pub(super) fn walk(
    kind: BodyKind,
    team: Option<Ident>,
    indices: &[Ident],
    parameters: &mut [Pat],
    body: &mut Expr,
) -> Result<Analysis> {
    let mut walker = Walker {
        kind,
        indices,
        cost: Some(0),
        ..Walker::default()
    };
    walker.team.name = team;
    for index in indices {
        walker.scopes.bind(index);
    }
    for parameter in parameters {
        walker.visit_pat_mut(parameter);
    }

    // This must see the body as the user wrote it, before the walk changes it.
    let is_certain = runs_as_written(body);
    walker.visit_expr_mut(body);
    if let Some(error) = walker.error {
        return Err(error);
    }
    if !is_certain {
        walker.captures.make_all_conditional();
    }
    Ok(Analysis {
        captures: walker.captures,
        mentions: walker.scopes.into_mentions(),
        cost: walker.cost,
        scratch_extents: walker.team.scratch_extents,
        nests: walker.team.nests,
    })
}

#[derive(Default)]
struct Walker<'a> {
    kind: BodyKind,
    indices: &'a [Ident],
    scopes: Scopes,
    captures: CaptureTable,
    team: TeamState,
    /// How many closures enclose the present expression. Those of a team's `for_each` and `reduce`
    /// do not count, because another team loop may stand in them.
    closure_depth: usize,
    /// How many branches and loops enclose the present expression.
    branch_depth: usize,
    /// The subscripts in the brackets that follow the place being visited, from the last to the
    /// first. While it visits `levels[l]` in `levels[l].u[i]`, that is `i`.
    later_subscripts: Vec<Expr>,
    /// Whether the present pattern can fail, which makes its capitalised names constants.
    is_refutable: bool,
    /// The labels of the enclosing loops and blocks.
    labels: Vec<Ident>,
    /// Names in scope that a host kernel declares in some other way than as a plain local, such as
    /// with `const` or `use`. They hide any outer variable, so they are left for rustc to resolve.
    own_names: Vec<String>,
    /// The operations so far. It becomes `None` at the first thing whose cost is unknown.
    cost: Option<u32>,
    /// A visitor cannot return an error, so the first one is kept here while the walk goes on.
    error: Option<Error>,
}

impl Walker<'_> {
    fn is_host_kernel(&self) -> bool {
        self.kind == BodyKind::HostKernel
    }

    /// Refuses the body, unless an earlier error has done so.
    fn fail(&mut self, at: impl ToTokens, message: impl Display) {
        if self.error.is_none() {
            self.error = Some(Error::new_spanned(at, message));
        }
    }

    /// Adds `operations` to the cost. If they are unknown, so is the total.
    fn add_cost(&mut self, operations: Option<u32>) {
        self.cost = match (self.cost, operations) {
            (Some(cost), Some(operations)) => Some(cost.saturating_add(operations)),
            _ => None,
        };
    }

    /// Calls `visit` for code that may be skipped or repeated. What it declares stays in scope.
    fn conditionally(&mut self, visit: impl FnOnce(&mut Self)) {
        self.branch_depth += 1;
        visit(self);
        self.branch_depth -= 1;
    }

    /// Calls `visit` for code that may be skipped or repeated, and that has a scope of its own.
    fn in_branch(&mut self, visit: impl FnOnce(&mut Self)) {
        let scope_depth = self.scopes.depth();
        let label_count = self.labels.len();
        let own_name_count = self.own_names.len();
        self.conditionally(visit);
        self.own_names.truncate(own_name_count);
        self.labels.truncate(label_count);
        self.scopes.leave_to(scope_depth);
    }
}
