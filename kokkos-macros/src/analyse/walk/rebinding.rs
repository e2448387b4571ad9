//! The part of the walk that keeps a host kernel's own macros from hiding a capture.
//!
//! After `unpack!(x);`, the name `x` may be a new variable, or still the one outside. The walk
//! takes it for the one outside, and has rustc confirm that. Ahead of the call it writes code that
//! never runs:
//!
//! ```text
//! if false {
//!     let x = stand_in.make();    // A value of the outer variable's type.
//!     let kept = { unpack!(x); &x };
//!     stand_in.stop(kept);
//! }
//! ```
//!
//! That borrow outlives the inner block, so it compiles only if the macro has not bound `x`.

use super::Walker;
use crate::analyse::Capture;
use crate::emit::allow_all_lints;
use crate::hygiene::untagged;
use crate::inspect::{identifiers, is_capitalised};
use syn::visit_mut::VisitMut;
use syn::{Stmt, StmtMacro, parse_quote};

/// A macro that stands as a statement, and so could bind any name among its arguments.
struct StatementMacro {
    /// Its position among the statements of its block.
    position: usize,
    call: StmtMacro,
    /// The names among its arguments. Locals are left out, since the walk does not replace those.
    names: Vec<String>,
    /// `earlier_uses[k]` is how often capture `k` had been used before it.
    earlier_uses: Vec<usize>,
}

impl Walker<'_> {
    /// Visits the statements of one block, and adds the checks that its macros need.
    pub(super) fn visit_statements(&mut self, statements: &mut Vec<Stmt>) {
        let mut macros = Vec::new();
        for (position, statement) in statements.iter_mut().enumerate() {
            self.visit_stmt_mut(statement);
            if let Stmt::Macro(call) = statement {
                macros.push(self.statement_macro(position, call));
            }
        }

        // The last macro gets its checks first, so that the positions of the others stay true.
        for statement_macro in macros.iter().rev() {
            let mut checks = Vec::new();
            for capture in self.captures.with_scratch_mut() {
                if statement_macro.could_hide(capture) {
                    capture.needs_stand_in = true;
                    checks.push(statement_macro.check(capture));
                }
            }
            let position = statement_macro.position;
            statements.splice(position..position, checks);
        }
    }

    fn statement_macro(&self, position: usize, call: &StmtMacro) -> StatementMacro {
        let mut names = identifiers(call.mac.tokens.clone());
        names.retain(|name| !self.scopes.is_local(name));
        let captures = self.captures.with_scratch();
        StatementMacro {
            position,
            // In the check an expression follows the call, so it always needs a semicolon.
            call: StmtMacro {
                semi_token: Some(Default::default()),
                ..call.clone()
            },
            names: names.iter().map(ToString::to_string).collect(),
            earlier_uses: captures.iter().map(|capture| capture.roots.len()).collect(),
        }
    }
}

impl StatementMacro {
    /// Whether the macro names `capture`, and the rest of its block uses that. The walk must have
    /// just reached the end of the block.
    fn could_hide(&self, capture: &Capture) -> bool {
        let root = &capture.path.root;
        // A `let` cannot bind `self`, nor a name that may be a constant's.
        if root == "self" || is_capitalised(root) {
            return false;
        }
        // A capture that was first used after the macro has no count.
        let earlier_uses = self.earlier_uses.get(capture.number).copied().unwrap_or(0);
        let is_used_later = capture.roots.len() > earlier_uses;
        is_used_later && self.names.contains(&untagged(&root.to_string()))
    }

    /// The statement that compiles only if the macro does not bind the variable of `capture`.
    fn check(&self, capture: &Capture) -> Stmt {
        let root = &capture.path.root;
        let stand_in = capture.stand_in();
        let call = &self.call;
        let allow_all_lints = allow_all_lints();
        parse_quote! {
            #allow_all_lints
            if false {
                let #root = #stand_in.make();
                let __kokkos_kept = { #call &#root };
                #stand_in.stop(__kokkos_kept);
            }
        }
    }
}
