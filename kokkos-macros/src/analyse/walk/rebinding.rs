//! The part of the walk that keeps a host kernel's own macros from hiding a capture.
//!
//! After `unpack!(x);`, the name `x` may be a new variable, or still the one outside. The walk takes it for the
//! one outside, and has rustc confirm that. Ahead of the call it writes code that never runs:
//!
//! ```text
//! if false {
//!     let x = /* a value of the outer type */;
//!     let kept = { unpack!(x); &x };
//!     never(kept);
//! }
//! ```
//!
//! That borrow outlives the inner block, so it compiles only if the macro has not bound `x`.

use crate::analyse::walk::Walker;
use crate::emit::allow_all_lints;
use crate::hygiene::untagged;
use crate::inspect::{identifiers, is_capitalised};
use syn::visit_mut::VisitMut;
use syn::{Stmt, StmtMacro, parse_quote};

/// A macro that stands as a statement, and so could bind any name among its arguments.
struct StatementMacro {
    position: usize,
    call: StmtMacro,
    /// Those names, unless they are locals, which rustc resolves anyway.
    names: Vec<String>,
    /// How often each capture had been used before it.
    earlier_uses: Vec<usize>,
}

impl Walker<'_> {
    /// Walks the statements of one block, and adds the checks that its macros need.
    pub(super) fn statements(&mut self, statements: &mut Vec<Stmt>) {
        let mut suspects = Vec::new();
        for (position, statement) in statements.iter_mut().enumerate() {
            self.visit_stmt_mut(statement);
            if let Stmt::Macro(call) = statement {
                suspects.push(self.suspect(position, call));
            }
        }
        // From the last, so that the positions of the others stay true.
        for suspect in suspects.into_iter().rev() {
            let checks = self.checks(&suspect);
            statements.splice(suspect.position..suspect.position, checks);
        }
    }

    fn suspect(&self, position: usize, call: &StmtMacro) -> StatementMacro {
        let mut names = identifiers(call.mac.tokens.clone());
        names.retain(|name| !self.scopes.is_local(name));
        StatementMacro {
            position,
            call: StmtMacro {
                semi_token: Some(Default::default()),
                ..call.clone()
            },
            names: names.iter().map(ToString::to_string).collect(),
            earlier_uses: self
                .captures
                .with_scratch()
                .map(|capture| capture.roots.len())
                .collect(),
        }
    }

    /// One check for each capture that `suspect` names and that the rest of its block uses.
    fn checks(&mut self, suspect: &StatementMacro) -> Vec<Stmt> {
        let mut checks = Vec::new();
        for capture in self.captures.all_mut() {
            let root = capture.path.root.clone();
            let earlier_uses = suspect
                .earlier_uses
                .get(capture.number)
                .copied()
                .unwrap_or(0);
            let is_used_later = capture.roots.len() > earlier_uses;
            let is_named = suspect.names.contains(&untagged(&root.to_string()));
            // A `let` cannot bind `self`, nor a name that may be a constant's.
            if !is_used_later || !is_named || root == "self" || is_capitalised(&root) {
                continue;
            }
            capture.needs_stand_in = true;
            let stand_in = capture.stand_in();
            let call = &suspect.call;
            let allow_all_lints = allow_all_lints();
            checks.push(parse_quote! {
                #allow_all_lints
                if false {
                    let #root = #stand_in.make();
                    let __kokkos_kept = { #call &#root };
                    #stand_in.stop(__kokkos_kept);
                }
            });
        }
        checks
    }
}
