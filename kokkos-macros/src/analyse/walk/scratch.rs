//! The part of the walk that handles the declarations of a team's scratch arrays.
//!
//! The launch must know how much scratch to reserve, so the extents are also evaluated on the host,
//! before the kernel runs. They can therefore use only captures that are not indexed.
//!
//! ```text
//! let mut s = team.scratch([n + 1], 0.0);       Accepted, if `n` is a capture.
//! let mut s = team.scratch([r], 0.0);           Refused, if `r` is an index or a local.
//! let mut s = team.scratch([sizes[0]], 0.0);    Refused.
//! ```
//!
//! The first of these becomes `let mut scratch_1 = TEAM.scratch(0, [capture_0 + 1], 0.0);`, where
//! the added argument counts the kernel's scratch arrays.

use super::Walker;
use super::team::{mark_receiver, remove_parens};
use crate::inspect::identifiers;
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprMethodCall, Local, Pat, parse_quote};

impl Walker<'_> {
    /// Visits `local` if it is `let name = team.scratch(extents, init)`, and says whether it was.
    pub(super) fn visit_if_scratch(&mut self, local: &mut Local) -> bool {
        let Pat::Ident(binding) = &local.pat else {
            return false;
        };
        let name = binding.ident.clone();
        let Some(init) = &mut local.init else {
            return false;
        };
        remove_parens(&mut init.expr);
        let Expr::MethodCall(call) = &mut *init.expr else {
            return false;
        };
        // Any other call of `scratch` goes on to `visit_team_call`, which refuses it.
        if !self.is_allowed_scratch_call(call) {
            return false;
        }

        let number = self.team.scratch_extents.len();
        self.visit_scratch_extents(&mut call.args[0]);
        self.visit_expr_mut(&mut call.args[1]);
        call.args.insert(0, parse_quote!(#number));
        mark_receiver(call);

        // The variable is a local, but the write rule must see its uses, as those of a capture.
        self.visit_pat_mut(&mut local.pat);
        let entry = self.captures.add_scratch(&name);
        self.scopes.mark_last_as_scratch(entry);
        if let Pat::Ident(binding) = &mut local.pat {
            binding.ident = self.captures.get_mut(entry).binding();
        }
        true
    }

    fn is_allowed_scratch_call(&self, call: &ExprMethodCall) -> bool {
        self.team.is_receiver_of(call)
            && call.method == "scratch"
            && call.args.len() == 2
            && !self.team.is_inside_loop()
            && self.closure_depth == 0
    }

    /// Visits the extents of a scratch array, and refuses those that the host could not evaluate.
    fn visit_scratch_extents(&mut self, extents: &mut Expr) {
        // The host's copy keeps the user's own names, since it stands outside the body.
        let original = extents.clone();
        self.team.scratch_extents.push(original.clone());

        let start = self.scopes.checkpoint();
        let earlier_sites = self.captures.site_count();
        self.visit_expr_mut(extents);
        if self.captures.site_count() > earlier_sites {
            let message = "the extents of scratch are fixed before the launch; \
                           read this element into a variable first";
            self.fail(&original, message);
        }

        // Another scratch array is a local too, but its uses are not noted among those of locals.
        let mut locals = self.scopes.outer_locals_used_since(start);
        for name in identifiers(original.to_token_stream()) {
            if self.scopes.scratch_entry(&name).is_some() {
                locals.push(name);
            }
        }
        if let Some(local) = locals.first() {
            let message = format!(
                "the extents of scratch are fixed before the launch, \
                 so they cannot depend on `{local}`; use captures"
            );
            self.fail(local, message);
        }
    }
}
