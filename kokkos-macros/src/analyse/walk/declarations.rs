//! The part of the walk that follows blocks, bindings and labels.

use crate::analyse::BodyKind;
use crate::analyse::role::Role;
use crate::analyse::walk::Walker;
use crate::hygiene::untagged;
use crate::inspect::{identifiers, is_capitalised, plain_name, strip_parens};
use crate::std_macros::visit_arguments;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, FieldValue, Item, Label, Local, Macro, Pat, PatIdent, Stmt, Type, UseTree};

impl VisitMut for Walker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.place(expr, Role::Value);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let depth = self.scopes.depth();
        let own_names = self.own_names.len();
        for statement in &block.stmts {
            if let Stmt::Item(item) = statement {
                declared_names(item, &mut self.own_names);
            }
        }
        self.statements(&mut block.stmts);
        self.own_names.truncate(own_names);
        self.scopes.leave_to(depth);
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Expr(Expr::MethodCall(call), Some(_)) => self.method_call(call, true),
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        if self.declares_scratch(local) {
            return;
        }
        let Some(init) = &mut local.init else {
            return self.visit_pat_mut(&mut local.pat);
        };
        let names_closure = matches!(strip_parens(&init.expr), Expr::Closure(_))
            && matches!(local.pat, Pat::Ident(_));
        if names_closure && self.owner != BodyKind::HostKernel {
            self.closure(&mut init.expr);
            self.visit_pat_mut(&mut local.pat);
            return self.scopes.bound_a_closure();
        }
        self.visit_expr_mut(&mut init.expr);
        let Some((_, otherwise)) = &mut init.diverge else {
            return self.visit_pat_mut(&mut local.pat);
        };
        self.branch(|this| this.visit_expr_mut(otherwise));
        self.refutable_pattern(&mut local.pat);
    }

    fn visit_field_value_mut(&mut self, field: &mut FieldValue) {
        let before = plain_name(&field.expr).cloned();
        self.visit_expr_mut(&mut field.expr);
        if plain_name(&field.expr) != before.as_ref() {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            // It may bind any name that it is given.
            Pat::Macro(call) => self.own_names.extend(
                identifiers(call.mac.tokens.clone())
                    .iter()
                    .map(ToString::to_string),
            ),
            // Bounds and constants are not expressions of the body.
            Pat::Range(_) | Pat::Path(_) | Pat::Const(_) => {}
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        let name = &binding.ident;
        if self.teams.name.is_some() && binding.by_ref.is_some() && binding.mutability.is_some() {
            self.fail(
                binding.by_ref,
                "a team kernel cannot contain `ref mut`; match on `&mut` of a local".into(),
            );
        }
        if self.indices.contains(name) || self.teams.reserves(name) {
            self.fail(
                name,
                format!(
                    "`{name}` is an index or the team, and cannot be shadowed; choose another name"
                ),
            );
        }
        if !(self.is_refutable && is_capitalised(name)) {
            self.scopes.bind(name);
        } else if self.owner == BodyKind::HostKernel {
            // It is a constant by convention, but rustc binds it if there is none of that name.
            self.own_names.push(untagged(&name.to_string()));
        }
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    // A device tells labels apart by name alone.
    fn visit_label_mut(&mut self, label: &mut Label) {
        if self.labels.contains(&label.name.ident) && self.owner != BodyKind::HostKernel {
            self.fail(
                &label.name,
                "this label is already in use; choose another name".into(),
            );
        }
        self.labels.push(label.name.ident.clone());
    }

    // Any macro but std's is left as it is, so its arguments name the outer variables themselves.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        visit_arguments(call, |argument| {
            let value = if let Expr::Assign(named) = argument {
                &mut *named.right
            } else {
                argument
            };
            self.branch(|this| this.visit_expr_mut(value));
        });
    }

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
        UseTree::Group(group) => group
            .items
            .iter()
            .for_each(|tree| imported_names(tree, names)),
        UseTree::Glob(_) => {}
    }
}
