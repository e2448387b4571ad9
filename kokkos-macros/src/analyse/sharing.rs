//! Views that a kernel stores to or updates with atomics.

use super::role::Role;
use super::{Capture, CaptureTable};
use crate::attributes::replace_expr;
use crate::inspect::plain_name;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprMethodCall, Ident, Macro, Pat, Stmt, parse_quote, parse_quote_spanned};

const UPDATES: [&str; 9] = [
    "add",
    "sub",
    "min",
    "max",
    "and",
    "or",
    "xor",
    "exchange",
    "compare_exchange",
];

const ORDERINGS: [&str; 3] = ["Relaxed", "Release", "SeqCst"];

/// Whether `method` asks a view only for its shape.
pub(crate) fn is_shape_query(method: &Ident) -> bool {
    ["len", "is_empty", "extent", "extents"]
        .iter()
        .any(|name| method == name)
}

/// Whether `method` is one of a shared view's own.
pub(crate) fn is_shared_access(method: &Ident) -> bool {
    let method = method.to_string();
    let is_update = method
        .strip_prefix("atomic_")
        .is_some_and(|update| UPDATES.contains(&update));
    is_update || ["load", "store", "shared"].contains(&method.as_str())
}

/// What a call does to its receiver, if that is a view.
pub(super) fn role_of_receiver(call: &ExprMethodCall, is_result_unused: bool) -> Role {
    let (method, last) = (
        call.method.to_string(),
        call.args.last().and_then(crate::inspect::last_name),
    );
    match (&*method, method.strip_prefix("atomic_")) {
        // std's atomics have a `store` too.
        ("store", _)
            if call.args.len() != 2
                || last.is_some_and(|last| ORDERINGS.iter().any(|ordering| last == ordering)) =>
        {
            Role::Borrowed
        }
        ("shared", _) if !call.args.is_empty() => Role::Borrowed,
        _ if is_shape_query(&call.method) => Role::ShapeQueried,
        ("store" | "shared", _) => Role::Shared { only_adds: false },
        (_, Some(update)) if UPDATES.contains(&update) => Role::Shared {
            only_adds: is_result_unused && matches!(update, "add" | "sub"),
        },
        _ => Role::Borrowed,
    }
}

/// Turns `y[k]` on each such view into `y.load(k)`. Those reads can then be anywhere.
pub(super) fn make_reads_atomic(captures: &mut CaptureTable, body: &mut Expr) {
    let mut names = Vec::new();
    for capture in captures
        .all_mut()
        .iter_mut()
        .filter(|capture| capture.shared.is_some())
    {
        let Capture {
            sites,
            escape,
            shared,
            only_adds,
            ..
        } = capture;
        *only_adds &= sites.is_empty() && escape.is_none();
        (*sites, *escape) = (Vec::new(), shared.clone());
        names.push(capture.binding(capture.path.root.span()));
    }
    AtomicReads(names).visit_expr_mut(body);
}

struct AtomicReads(Vec<Ident>);

impl VisitMut for AtomicReads {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Index(site) = expr
            && plain_name(&site.expr).is_some_and(|name| self.0.contains(name))
        {
            let (view, index) = (&site.expr, &site.index);
            // Behind `&`, the copy cannot be changed in the belief that it is the element.
            let load = parse_quote_spanned!(site.span()=> (*&#view.load(#index)));
            replace_expr(expr, load);
        }
    }

    /// A scratch array is borrowed in its shared form right after it is made.
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        for mut statement in std::mem::take(&mut block.stmts) {
            let mut borrow = None;
            if let Stmt::Local(local) = &mut statement
                && let Pat::Ident(binding) = &mut local.pat
                && self.0.contains(&binding.ident)
            {
                binding.mutability.get_or_insert_default();
                let name = &binding.ident;
                borrow = Some(parse_quote!(let #name = #name.shared();));
            }
            block.stmts.extend([statement].into_iter().chain(borrow));
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        crate::std_macros::visit_arguments(call, |argument| self.visit_expr_mut(argument));
    }
}
