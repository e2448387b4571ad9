//! The part of the walk that follows blocks, bindings and labels.
//!
//! ```text
//! |i| { let x = x[i]; x * x }        Accepted: a local may hide a capture.
//! |i| { let i = 0; y[i] = 1.0 }      Refused: the write rule knows an index by its name.
//! 'a: loop { 'a: loop { … } }        Refused: a device knows a label by its name.
//! ```

use super::Walker;
use crate::analyse::role::Role;
use crate::hygiene::untagged;
use crate::inspect::{identifiers, is_capitalised, plain_name, strip_parens};
use crate::std_macros::visit_arguments;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, FieldValue, Ident, Item, Label, Local, Macro, Pat, PatIdent, Stmt, Type, UseTree,
};

impl Walker<'_> {
    /// Visits a pattern that may fail to match, such as that of an `if let` or of an arm.
    pub(super) fn visit_refutable_pattern(&mut self, pattern: &mut Pat) {
        self.is_refutable = true;
        self.visit_pat_mut(pattern);
        self.is_refutable = false;
    }

    /// A constant would hide a variable of its name, such as an index, with no binding in sight.
    fn check_constant_name(&mut self, name: &Ident) {
        if !self.is_host_kernel() && (!is_capitalised(name) || self.scopes.has_spelling(name)) {
            let message = "a constant in a kernel needs a name in capitals that no variable has";
            self.fail(name, message);
        }
    }
}

impl VisitMut for Walker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.visit_place(expr, Role::Value);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let scope_depth = self.scopes.depth();
        let own_name_count = self.own_names.len();
        // An item is in scope in the whole of its block, even before its declaration.
        for statement in &block.stmts {
            if let Stmt::Item(item) = statement {
                declared_names(item, &mut self.own_names);
            }
            if let Stmt::Item(Item::Const(constant)) = statement {
                self.check_constant_name(&constant.ident);
            }
        }
        self.visit_statements(&mut block.stmts);
        self.own_names.truncate(own_name_count);
        self.scopes.leave_to(scope_depth);
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            // The semicolon shows that the result is unused, which matters for an atomic addition.
            Stmt::Expr(Expr::MethodCall(call), Some(_)) => self.visit_method_call(call, true),
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    // The value is always visited before the pattern, since it cannot see the pattern's names.
    fn visit_local_mut(&mut self, local: &mut Local) {
        if self.visit_if_scratch(local) {
            return;
        }
        let Some(init) = &mut local.init else {
            self.visit_pat_mut(&mut local.pat);
            return;
        };

        let is_closure = matches!(strip_parens(&init.expr), Expr::Closure(_));
        if is_closure && matches!(local.pat, Pat::Ident(_)) && !self.is_host_kernel() {
            self.visit_closure(&mut init.expr);
            self.visit_pat_mut(&mut local.pat);
            self.scopes.mark_last_as_closure();
            return;
        }

        self.visit_expr_mut(&mut init.expr);
        if let Some((_, otherwise)) = &mut init.diverge {
            self.in_branch(|this| this.visit_expr_mut(otherwise));
            self.visit_refutable_pattern(&mut local.pat);
        } else {
            self.visit_pat_mut(&mut local.pat);
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut FieldValue) {
        let name_before = plain_name(&field.expr).cloned();
        self.visit_expr_mut(&mut field.expr);
        // If `x` in `Point { x }` was replaced, the field must be written out: `x: capture_0`.
        if plain_name(&field.expr) != name_before.as_ref() {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            // A macro in a pattern may bind any name that it is given.
            Pat::Macro(call) => {
                for name in identifiers(call.mac.tokens.clone()) {
                    self.own_names.push(name.to_string());
                }
            }
            // The bounds and constants in a pattern are not expressions of the body.
            Pat::Range(_) | Pat::Path(_) | Pat::Const(_) => {}
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        let name = &binding.ident;
        // `ref mut` borrows with no `&mut` in sight, which would evade the rules for a team.
        let is_ref_mut = binding.by_ref.is_some() && binding.mutability.is_some();
        if is_ref_mut && self.team.name.is_some() {
            let message = "a team kernel cannot contain `ref mut`; match on `&mut` of a local";
            self.fail(binding.by_ref, message);
        }
        if self.indices.contains(name) || self.team.reserves(name) {
            let message = format!(
                "`{name}` is an index or the team, and cannot be shadowed; choose another name"
            );
            self.fail(name, message);
        }

        let looks_constant = self.is_refutable && is_capitalised(name);
        if !looks_constant {
            self.scopes.bind(name);
        } else if self.is_host_kernel() {
            // It is a constant by convention, but rustc binds it if there is none of that name.
            self.own_names.push(untagged(&name.to_string()));
        }
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_label_mut(&mut self, label: &mut Label) {
        // A device tells labels apart by name alone.
        if self.labels.contains(&label.name.ident) && !self.is_host_kernel() {
            let message = "this label is already in use; choose another name";
            self.fail(&label.name, message);
        }
        self.labels.push(label.name.ident.clone());
    }

    // Only the standard macros are looked into. Any other is left as it is, so its arguments name
    // the outer variables themselves, which a host kernel borrows.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        visit_arguments(call, |argument| {
            // In `format!("{n}", n = x)`, the `n = x` names an argument and assigns nothing.
            let value = match argument {
                Expr::Assign(named) => &mut *named.right,
                _ => argument,
            };
            self.in_branch(|this| this.visit_expr_mut(value));
        });
    }

    // No variable of the body can be named inside any of these four.
    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// Appends the names of the values that `item` declares or imports.
fn declared_names(item: &Item, names: &mut Vec<String>) {
    match item {
        Item::Const(constant) => names.push(constant.ident.to_string()),
        Item::Fn(function) => names.push(function.sig.ident.to_string()),
        Item::Static(variable) => names.push(variable.ident.to_string()),
        Item::Use(import) => imported_names(&import.tree, names),
        _ => {}
    }
}

fn imported_names(tree: &UseTree, names: &mut Vec<String>) {
    match tree {
        UseTree::Name(last) => names.push(last.ident.to_string()),
        UseTree::Rename(last) => names.push(last.rename.to_string()),
        UseTree::Path(path) => imported_names(&path.tree, names),
        UseTree::Group(group) => {
            for tree in &group.items {
                imported_names(tree, names);
            }
        }
        UseTree::Glob(_) => {}
    }
}
