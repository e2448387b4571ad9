//! Questions about a `for` loop, which decide whether its range bounds a subscript.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, Ident, Pat, PatIdent};

/// The variable of `for_loop`, if its name means the range's present value throughout the body.
/// That rules out `for mut k in …`, and a body with `let k = …` anywhere in it.
pub(super) fn stable_variable(for_loop: &mut ExprForLoop) -> Option<Ident> {
    let Pat::Ident(PatIdent {
        ident: variable,
        by_ref: None,
        mutability: None,
        subpat: None,
        ..
    }) = &*for_loop.pat
    else {
        return None;
    };
    let mut finder = BindingFinder {
        name: variable,
        is_found: false,
    };
    finder.visit_block_mut(&mut for_loop.body);
    if finder.is_found {
        return None;
    }
    Some(variable.clone())
}

struct BindingFinder<'a> {
    name: &'a Ident,
    is_found: bool,
}

impl VisitMut for BindingFinder<'_> {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        if binding.ident == *self.name {
            self.is_found = true;
        }
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}

/// Whether there is a `for`, a `while` or a `loop` anywhere in `body`.
pub(super) fn contains_loop(body: &mut Block) -> bool {
    let mut finder = LoopFinder { is_found: false };
    finder.visit_block_mut(body);
    finder.is_found
}

struct LoopFinder {
    is_found: bool,
}

impl VisitMut for LoopFinder {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)) {
            self.is_found = true;
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
