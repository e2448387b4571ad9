//! The part of the walk that sees which methods reach into a view, and which change what they reach.
//!
//! ```text
//! u.slice_mut((i, ..))          A site that writes, with the subscripts `i` and `..`.
//! rows[i].fill(0);              A site that writes, since the call can have no other purpose.
//! rows[i].iter_mut()            So is this.
//! rows[i].fill(0)               It writes if `rows` are mutable rows, which rustc decides.
//! ```
//!
//! Any other method is taken to read. If it needs `&mut self`, the probe does not compile.

use super::Walker;
use crate::analyse::role::Role;
use crate::analyse::{BodyKind, Subscript, subscripts};
use crate::inspect::strip_parens;
use crate::standard::{is_mutator, lends_mutably};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ExprIndex, ExprMethodCall, Stmt, parse_quote};

impl Walker<'_> {
    /// If `call` takes a subview of a capture or of scratch, this visits it and says so.
    pub(super) fn visit_if_subview(&mut self, call: &mut ExprMethodCall) -> bool {
        let is_mutable = call.method == "slice_mut";
        if self.is_host_kernel() || !(is_mutable || call.method == "slice") || call.args.len() != 1
        {
            return false;
        }
        // A method of the user's could not be given a range before views had these.
        let Expr::Tuple(cuts) = strip_parens(&call.args[0]) else {
            return false;
        };
        let is_range = |cut: &Expr| matches!(strip_parens(cut), Expr::Range(_));
        if !cuts.elems.iter().any(is_range) {
            return false;
        }
        let Some(entry) = self.note_capture(&call.receiver, Role::Borrowed) else {
            return false;
        };
        let source = call.to_token_stream();
        let mut role = Role::Borrowed;
        if is_mutable {
            self.refuse_if_acting_as_one(source.clone());
            role = Role::Modified;
        }
        // Whoever gets the subview need not touch any of it.
        self.conditionally(|this| {
            this.add_site(&mut call.receiver, &call.args[0], source, entry, role)
        });
        self.visit_expr_mut(&mut call.args[0]);
        self.cost = None;
        true
    }

    /// Whether `call` is sure to change an element of a view. If only its type can tell, this notes
    /// that in the capture, once `visit_place` has made an entry for it.
    pub(super) fn changes_element(&self, call: &ExprMethodCall, is_result_unused: bool) -> Change {
        let Some(site) = self.site_of(&call.receiver) else {
            return Change::No;
        };
        // A write anywhere else would break the write rule, so the user has meant another method.
        let subscripts = subscripts(&site.index, self.indices);
        let is_bare = |position| subscripts.contains(&Subscript::Bare(position));
        let is_scratch =
            crate::inspect::plain_name(&site.expr).is_some_and(|name| self.scopes.is_local(name));
        if !is_scratch && !(0..self.indices.len()).all(is_bare) {
            return Change::No;
        }
        if lends_mutably(&call.method) || (is_mutator(call) && is_result_unused) {
            Change::Yes
        } else if is_mutator(call) && self.kind == BodyKind::Kernel {
            Change::IfRows(site.expr.clone())
        } else {
            Change::No
        }
    }

    /// The brackets of a capture or of scratch that `place` is in.
    fn site_of<'e>(&self, place: &'e Expr) -> Option<&'e ExprIndex> {
        match strip_parens(place) {
            Expr::Field(field) => self.site_of(&field.base),
            Expr::Index(site) if self.is_capture_or_scratch(&site.expr) => Some(site),
            Expr::Index(site) => self.site_of(&site.expr),
            _ => None,
        }
    }
}

/// What a method does to the element that is its receiver.
pub(super) enum Change {
    No,
    Yes,
    /// It changes it if this capture is of mutable rows.
    IfRows(Box<Expr>),
}

/// Ends a `block` that can have no value with a semicolon, if it ends with a call such as `fill`.
pub(super) fn discard_value(block: &mut Block) {
    if let Some(Stmt::Expr(Expr::MethodCall(call), semicolon)) = block.stmts.last_mut()
        && is_mutator(call)
    {
        *semicolon = Some(parse_quote!(;));
    }
}
