//! The part of the walk that visits *places*: variables, their fields and their elements.
//!
//! A name that the body has not bound is a capture, together with the fields that follow it.
//!
//! ```text
//! self.y[i].re = a;    Captures `self.y`, with a site that writes, and `a` as a whole.
//! x.len()              Captures `x`, but reaches none of its elements.
//! total += x[i];       Refused, since all indices would change `total` at once.
//! ```

use super::Walker;
use crate::analyse::capture::{FieldPath, Site};
use crate::analyse::role::Role;
use crate::analyse::subscript::scales_an_index;
use crate::analyse::{BodyKind, follows_an_index, subscripts};
use crate::attributes::replace_expr;
use crate::hygiene::untagged;
use crate::inspect::{has_attribute, is_capitalised, plain_name};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprArray, ExprIndex, ExprTuple, UnOp, parse_quote};

impl Walker<'_> {
    /// Visits any expression. If it is a place, `role` says what the body does to it.
    pub(super) fn visit_place(&mut self, expr: &mut Expr, role: Role) {
        if let Some(entry) = self.note_capture(expr, role) {
            self.visit_whole_capture(expr, entry, role);
            return;
        }
        match expr {
            Expr::Path(_) => self.visit_name(expr, role),
            Expr::Index(element) => self.visit_element(element, role),
            Expr::Field(field) => self.visit_place(&mut field.base, role.of_container()),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.visit_place(&mut unary.expr, role.of_container());
            }
            Expr::Paren(inner) => self.visit_place(&mut inner.expr, role),
            Expr::Group(inner) => self.visit_place(&mut inner.expr, role),
            // An assignment such as `(x[i], y[i]) = pair` overwrites each of its targets.
            Expr::Tuple(ExprTuple { elems, .. }) | Expr::Array(ExprArray { elems, .. })
                if role == Role::Overwritten =>
            {
                for target in elems {
                    self.visit_place(target, role);
                }
            }
            _ => {
                let outer = std::mem::take(&mut self.later_subscripts);
                self.visit_value(expr);
                self.later_subscripts = outer;
            }
        }
    }

    /// If `expr` is a capture or a scratch array, this notes the use and returns its entry's
    /// number.
    pub(super) fn note_capture(&mut self, expr: &Expr, role: Role) -> Option<usize> {
        if let Some(name) = plain_name(expr)
            && let Some(entry) = self.scopes.scratch_entry(name)
        {
            return Some(entry);
        }
        let path = self.outer_path(expr)?;
        // It may be a unit struct or a variant, which the host can simply name.
        if self.is_host_kernel() && role == Role::Value && path.looks_constant() {
            return None;
        }

        let root = &path.root;
        // The hygiene checks bind each name with `let`, which cannot bind `self` or a constant.
        if root != "self" && !is_capitalised(root) {
            self.scopes.mention(root);
        }
        if self.team.name.as_ref() == Some(root) {
            let message = format!(
                "`{root}` can only be the receiver of `for_each`, `reduce`, `scan` or `scratch`"
            );
            self.fail(expr, message);
        }
        Some(self.captures.note_use(path))
    }

    pub(super) fn is_capture_or_scratch(&self, expr: &Expr) -> bool {
        let scratch = plain_name(expr).and_then(|name| self.scopes.scratch_entry(name));
        scratch.is_some() || self.outer_path(expr).is_some()
    }

    /// The path that `expr` is, if it starts at a variable from outside the body.
    fn outer_path(&self, expr: &Expr) -> Option<FieldPath> {
        // A function can see no outer variables.
        if self.kind == BodyKind::Function {
            return None;
        }
        let path = FieldPath::of(expr)?;
        let root = &path.root;
        let is_own_name = self.own_names.contains(&untagged(&root.to_string()));
        if self.scopes.is_local(root) || is_own_name || root == "None" {
            return None;
        }
        Some(path)
    }

    /// Visits a use of the capture with this `entry` that does not index it.
    fn visit_whole_capture(&mut self, expr: &mut Expr, entry: usize, role: Role) {
        let capture = self.captures.get_mut(entry);
        match role {
            Role::ShapeQueried => {}
            Role::Shared { only_adds } => {
                capture.only_adds &= only_adds;
                if capture.shared_write.is_none() {
                    capture.shared_write = Some(expr.to_token_stream());
                }
            }
            Role::Value | Role::Borrowed | Role::Overwritten | Role::Modified => {
                if capture.escape.is_none() {
                    capture.escape = Some(expr.to_token_stream());
                }
            }
        }

        let span = root_span(expr);
        let replacement = if role == Role::Value && capture.path.looks_constant() {
            capture.may_fold = true;
            capture.constant_marker(span)
        } else {
            capture.binding_at(span)
        };
        if role.writes() {
            let name = &capture.name;
            let message = format!(
                "a kernel cannot change `{name}` as a whole, since all indices would do so at \
                 once\n\
                 to combine values, use `parallel_reduce`; if `{name}` is a view, write one \
                 element of it"
            );
            self.fail(&*expr, message);
        }
        replace_expr(expr, parse_quote!(#replacement));
    }

    /// Visits `base[index]`, which is a site if `base` is a capture or a scratch array.
    fn visit_element(&mut self, element: &mut ExprIndex, role: Role) {
        self.add_cost(Some(2));
        if let Some(entry) = self.note_capture(&element.expr, Role::Borrowed) {
            let source = element.to_token_stream();
            self.add_site(&mut element.expr, &element.index, source, entry, role);
        } else {
            self.later_subscripts.push(Expr::clone(&element.index));
            self.visit_place(&mut element.expr, role.of_container());
            self.later_subscripts.pop();
        }
        let outer = std::mem::take(&mut self.later_subscripts);
        self.visit_expr_mut(&mut element.index);
        self.later_subscripts = outer;
    }

    /// Notes that `base`, which has this `entry`, is used at `index`. `source` is all of that use.
    pub(super) fn add_site(
        &mut self,
        base: &mut Expr,
        index: &Expr,
        source: TokenStream,
        entry: usize,
        role: Role,
    ) {
        let mut has_index_later = false;
        for later in &self.later_subscripts {
            has_index_later |= follows_an_index(later, self.indices);
        }
        has_index_later &= !follows_an_index(index, self.indices);
        let capture = self.captures.get_mut(entry);
        capture.sites.push(Site {
            subscripts: subscripts(index, self.indices),
            source,
            writes: role.writes(),
            overwrites: role == Role::Overwritten,
            is_unconditional: self.branch_depth == 0,
            has_index_later,
            is_scaled: scales_an_index(index, self.indices),
            loops: self
                .team
                .enclosing_loops(index, self.later_subscripts.last()),
        });
        let name = capture.binding_at(root_span(base));
        *base = parse_quote!(#name);

        // In `y[[#[cfg(test)] 0, i]]`, the write rule could not know on which axis `i` stands.
        if has_attribute(index.to_token_stream()) {
            let message = "an attribute could change which axis a subscript is for; \
                           move it out of the brackets";
            self.fail(index, message);
        }
    }

    /// Visits a path that is not a capture.
    fn visit_name(&mut self, expr: &mut Expr, role: Role) {
        let Some(name) = plain_name(expr).cloned() else {
            return;
        };
        if role.writes() && self.is_bound_outside_team_loop(&name) {
            let message = format!(
                "a team loop cannot change `{name}`, since its indices run at once; \
                 use `team.reduce`, or scratch"
            );
            self.fail(&name, message);
        } else if self.scopes.is_closure(&name) {
            // A device has no closures as values. The uses that it does allow never get here.
            let message = format!("closure `{name}` can only be called, or passed to a function");
            self.fail(&name, message);
        } else if self.scopes.is_local(&name) {
            self.scopes.mention(&name);
        } else if !self.is_host_kernel() && name != "None" {
            // This is an outer name in a function, or a name that the body declares with `const`.
            // So it is a constant, which must not look like a local later.
            *expr = Expr::Verbatim(name.into_token_stream());
        }
    }
}

/// The span of the variable at which the field path `expr` starts.
fn root_span(expr: &Expr) -> Span {
    match FieldPath::of(expr) {
        Some(path) => path.root.span(),
        None => Span::call_site(),
    }
}
