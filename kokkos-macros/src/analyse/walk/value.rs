//! The part of the walk that visits expressions which are not places.
//!
//! It gives each operand its role, notes which code runs only conditionally, and adds up the cost.
//! It also limits closures to the uses that a device can compile, unless in a host kernel:
//!
//! ```text
//! let f = |t| t * t; f(x[i])    Accepted.
//! row.map(|t| t * t)            Accepted, as an argument of any call.
//! (f, |t| t * t)                Refused.
//! ```

use super::Walker;
use super::parts::{Change, discard_value};
use crate::analyse::cost::call_cost;
use crate::analyse::role::Role;
use crate::analyse::sharing::role_of_receiver;
use crate::inspect::{is_compound_assignment, last_name, plain_name, strip_parens};
use crate::std_macros::MessageMacro;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprCall, ExprForLoop, ExprIf, ExprMatch, ExprMethodCall, Token};

impl Walker<'_> {
    pub(super) fn visit_value(&mut self, expr: &mut Expr) {
        self.add_cost(Some(1));
        match expr {
            Expr::Assign(assign) => {
                self.visit_place(&mut assign.left, Role::Overwritten);
                self.visit_expr_mut(&mut assign.right);
            }
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => {
                self.visit_place(&mut binary.left, Role::Modified);
                self.visit_expr_mut(&mut binary.right);
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.visit_expr_mut(&mut binary.left);
                // A `let` on the right binds its names for the enclosing `if`, so no scope ends.
                self.conditionally(|this| this.visit_expr_mut(&mut binary.right));
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.note_lasting_borrow(&borrow.expr);
                self.visit_place(&mut borrow.expr, Role::Modified);
            }
            Expr::Reference(borrow) => self.visit_place(&mut borrow.expr, Role::Borrowed),
            Expr::MethodCall(call) => self.visit_method_call(call, false),
            Expr::Call(call) => self.visit_call(call),
            // The length is a constant, which only rustc reads.
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            // A `break` can skip the rest of a labelled block.
            Expr::Block(block) if block.label.is_some() => {
                self.in_branch(|this| visit_mut::visit_expr_block_mut(this, block));
            }
            Expr::If(choice) => self.visit_if(choice),
            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                self.visit_refutable_pattern(&mut binding.pat);
            }
            Expr::Match(choice) => self.visit_match(choice),
            Expr::Loop(_) | Expr::While(_) => {
                self.cost = None;
                self.in_branch(|this| visit_mut::visit_expr_mut(this, expr));
            }
            Expr::ForLoop(for_loop) => self.visit_for_loop(for_loop),
            Expr::Closure(_) | Expr::Async(_) if self.is_host_kernel() => self.visit_closure(expr),
            // The closures that a device allows have gone straight to `visit_closure`.
            Expr::Closure(closure) => {
                let message =
                    "a closure in a kernel must be bound with `let`, or passed to a function";
                self.fail(closure.or1_token, message);
            }
            // A `const` block cannot name a variable.
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_if(&mut self, choice: &mut ExprIf) {
        if choice.else_branch.is_none() {
            discard_value(&mut choice.then_branch);
        }
        // What an `if let` binds is in scope in the first branch only.
        self.in_branch(|this| {
            this.visit_expr_mut(&mut choice.cond);
            this.visit_block_mut(&mut choice.then_branch);
        });
        if let Some((_, otherwise)) = &mut choice.else_branch {
            self.in_branch(|this| this.visit_expr_mut(otherwise));
        }
    }

    fn visit_match(&mut self, choice: &mut ExprMatch) {
        self.visit_expr_mut(&mut choice.expr);
        for arm in &mut choice.arms {
            self.in_branch(|this| {
                this.visit_refutable_pattern(&mut arm.pat);
                if let Some((_, guard)) = &mut arm.guard {
                    this.visit_expr_mut(guard);
                }
                this.visit_expr_mut(&mut arm.body);
            });
        }
    }

    fn visit_for_loop(&mut self, for_loop: &mut ExprForLoop) {
        self.cost = None;
        discard_value(&mut for_loop.body);
        // The range is evaluated once, and before the loop's variable is in scope.
        self.visit_expr_mut(&mut for_loop.expr);
        self.in_branch(|this| {
            if let Some(label) = &mut for_loop.label {
                this.visit_label_mut(label);
            }
            this.visit_pat_mut(&mut for_loop.pat);
            this.visit_block_mut(&mut for_loop.body);
        });
    }

    /// Visits a closure in a position where one is allowed.
    pub(super) fn visit_closure(&mut self, closure: &mut Expr) {
        match closure {
            Expr::Paren(inner) => self.visit_closure(&mut inner.expr),
            Expr::Group(inner) => self.visit_closure(&mut inner.expr),
            _ => {
                self.closure_depth += 1;
                self.in_branch(|this| visit_mut::visit_expr_mut(this, closure));
                self.closure_depth -= 1;
            }
        }
    }

    pub(super) fn visit_method_call(&mut self, call: &mut ExprMethodCall, is_result_unused: bool) {
        if self.team.is_receiver_of(call) {
            self.visit_team_call(call);
            return;
        }
        if self.visit_if_subview(call) {
            return;
        }
        let mut role = role_of_receiver(call, is_result_unused);
        if role == Role::Borrowed {
            self.add_cost(call_cost(&call.method.to_string()));
        } else {
            // A view's own methods cost about as much as indexing it.
            self.add_cost(Some(2));
        }
        match self.changes_element(call, is_result_unused) {
            Change::No => {}
            Change::Yes => {
                role = Role::Modified;
                if !is_result_unused {
                    self.note_lasting_borrow(&call.receiver);
                }
            }
            Change::IfRows(capture) => {
                if let Some(entry) = self.note_capture(&capture, Role::Borrowed) {
                    self.captures.get_mut(entry).is_changed_if_rows = true;
                }
            }
        }
        self.visit_place(&mut call.receiver, role);
        self.visit_arguments(&mut call.args);
    }

    fn visit_call(&mut self, call: &mut ExprCall) {
        let name = match last_name(&call.func) {
            Some(name) => name.to_string(),
            None => String::new(),
        };
        self.add_cost(call_cost(&name));
        self.visit_callee(&mut call.func);
        if name.starts_with("__kokkos") {
            // The call stands for a macro with a message, and an assertion may skip its arguments.
            self.conditionally(|this| this.visit_arguments(&mut call.args));
        } else {
            self.visit_arguments(&mut call.args);
        }
    }

    /// Visits what a call calls. A plain name there is never a capture.
    fn visit_callee(&mut self, callee: &mut Expr) {
        let Some(name) = plain_name(callee).cloned() else {
            self.visit_expr_mut(callee);
            return;
        };
        if self.scopes.is_local(&name) {
            self.scopes.mention(&name);
        } else if MessageMacro::named(&name).is_none() {
            // It is a function or a constructor. As verbatim tokens it does not look like a name,
            // which is how the translation for a device tells it from a local closure.
            *callee = Expr::Verbatim(name.into_token_stream());
        }
    }

    fn visit_arguments(&mut self, arguments: &mut Punctuated<Expr, Token![,]>) {
        for argument in arguments {
            if self.visit_if_closure(argument) {
                continue;
            }
            match argument {
                // This borrow is for one call, so it avoids `note_lasting_borrow`.
                Expr::Reference(borrow) if borrow.mutability.is_some() => {
                    self.visit_place(&mut borrow.expr, Role::Modified);
                }
                _ => self.visit_expr_mut(argument),
            }
        }
    }

    /// If `argument` is a closure, the name of one or a reference to one, this visits it and says so.
    fn visit_if_closure(&mut self, argument: &mut Expr) -> bool {
        if let Expr::Reference(borrow) = argument {
            return self.visit_if_closure(&mut borrow.expr);
        }
        if let Some(name) = plain_name(argument)
            && self.scopes.is_closure(name)
        {
            self.scopes.mention(name);
            return true;
        }
        let is_closure = matches!(strip_parens(argument), Expr::Closure(_));
        if is_closure {
            self.visit_closure(argument);
        }
        is_closure
    }
}
