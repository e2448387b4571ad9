//! *Shared* views: those that a kernel stores to, or updates with atomics.
//!
//! Any index may write any element of such a view, so a plain read could race. Every read becomes
//! an atomic load instead:
//!
//! ```text
//! y.atomic_add(k, y[j]);    becomes    y.atomic_add(k, (*&y.load(j)));
//! ```
//!
//! The macro knows no types, so it recognises the methods of views by their names and arguments.

use super::CaptureTable;
use super::role::Role;
use crate::attributes::replace_expr;
use crate::inspect::{last_name, plain_name};
use crate::std_macros::visit_arguments;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprMethodCall, Ident, Macro, Pat, Stmt, parse_quote, parse_quote_spanned};

const SHAPE_QUERIES: [&str; 4] = ["len", "is_empty", "extent", "extents"];

const ATOMIC_UPDATES: [&str; 9] = [
    "atomic_add",
    "atomic_sub",
    "atomic_min",
    "atomic_max",
    "atomic_and",
    "atomic_or",
    "atomic_xor",
    "atomic_exchange",
    "atomic_compare_exchange",
];

/// The orderings that `store` takes on an atomic of the standard library.
const STORE_ORDERINGS: [&str; 3] = ["Relaxed", "Release", "SeqCst"];

fn is_one_of(name: &Ident, names: &[&str]) -> bool {
    names.iter().any(|known| name == known)
}

/// Whether `method` asks a view only for its shape.
pub(crate) fn is_shape_query(method: &Ident) -> bool {
    is_one_of(method, &SHAPE_QUERIES)
}

/// Whether `method` is one of a shared view's own.
pub(crate) fn is_shared_access(method: &Ident) -> bool {
    is_one_of(method, &ATOMIC_UPDATES) || is_one_of(method, &["load", "store", "shared"])
}

/// What a call does to its receiver, if that is a view.
pub(super) fn role_of_receiver(call: &ExprMethodCall, is_result_unused: bool) -> Role {
    let method = &call.method;
    if is_shape_query(method) {
        Role::ShapeQueried
    } else if is_view_store(call) || (method == "shared" && call.args.is_empty()) {
        Role::Shared { only_adds: false }
    } else if is_one_of(method, &ATOMIC_UPDATES) {
        let adds = method == "atomic_add" || method == "atomic_sub";
        Role::Shared {
            only_adds: adds && is_result_unused,
        }
    } else {
        Role::Borrowed
    }
}

/// Tells a view's `y.store(k, v)` from `flag.store(v, Relaxed)`, which a host kernel may call on an
/// atomic of the standard library.
fn is_view_store(call: &ExprMethodCall) -> bool {
    if call.method != "store" || call.args.len() != 2 {
        return false;
    }
    !last_name(&call.args[1]).is_some_and(|name| is_one_of(name, &STORE_ORDERINGS))
}

/// Turns `y[k]` on each shared view into `y.load(k)`.
pub(super) fn make_reads_atomic(captures: &mut CaptureTable, body: &mut Expr) {
    let mut shared_views = Vec::new();
    for capture in captures.with_scratch_mut() {
        if capture.shared_write.is_none() {
            continue;
        }
        // A back end may collect additions in private copies, but a read would miss them there.
        if !capture.sites.is_empty() || capture.escape.is_some() {
            capture.only_adds = false;
        }
        // The view is no longer indexed anywhere, and the kernel may reach any of its elements.
        capture.sites.clear();
        capture.escape = capture.shared_write.clone();
        shared_views.push(capture.binding());
    }
    AtomicReads { shared_views }.visit_expr_mut(body);
}

struct AtomicReads {
    /// The names that stand for the shared views in the body.
    shared_views: Vec<Ident>,
}

impl AtomicReads {
    /// If `statement` declares a scratch array that is shared, this makes its variable mutable, and
    /// returns a statement that replaces it with its shared form.
    fn share_scratch(&self, statement: &mut Stmt) -> Option<Stmt> {
        if let Stmt::Local(local) = statement
            && let Pat::Ident(binding) = &mut local.pat
            && self.shared_views.contains(&binding.ident)
        {
            binding.mutability.get_or_insert_default();
            let name = &binding.ident;
            return Some(parse_quote!(let #name = #name.shared();));
        }
        None
    }
}

impl VisitMut for AtomicReads {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Index(site) = expr
            && plain_name(&site.expr).is_some_and(|name| self.shared_views.contains(name))
        {
            let view = &site.expr;
            let index = &site.index;
            // The load gives a copy. Behind `&`, that cannot be changed by a method that takes
            // `&mut self`, whose caller would believe that it had changed the element.
            let load = parse_quote_spanned!(site.span()=> (*&#view.load(#index)));
            replace_expr(expr, load);
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        for mut statement in std::mem::take(&mut block.stmts) {
            let sharing = self.share_scratch(&mut statement);
            block.stmts.push(statement);
            if let Some(sharing) = sharing {
                block.stmts.push(sharing);
            }
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        visit_arguments(call, |argument| self.visit_expr_mut(argument));
    }
}
