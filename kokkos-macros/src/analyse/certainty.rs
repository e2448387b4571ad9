//! Whether every index of a kernel is certain to reach the end of its body, through the code that
//! the macro sees.
//!
//! Only then may a write outside any branch count as always happening, which lets a back end skip
//! loading the old element. So this lists the syntax that is known to be harmless, and takes all
//! else as a way out.
//!
//! ```text
//! { assert!(c); y[i] = 1.0; }         Certain, since an index either faults or writes.
//! { if c { return; } y[i] = 1.0; }    Not certain.
//! { skip_if!(c); y[i] = 1.0; }        Not certain, since the macro could return.
//! { #[cfg(test)] { y[i] = 1.0; } }    Not certain, since the write may not be compiled.
//! ```

use crate::attributes::is_inert;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Macro};

/// Whether `body` runs from start to end as it is written, unless it faults.
pub(super) fn runs_as_written(body: &mut Expr) -> bool {
    let mut finder = ExitFinder { may_exit: false };
    finder.visit_expr_mut(body);
    !finder.may_exit
}

struct ExitFinder {
    may_exit: bool,
}

impl VisitMut for ExitFinder {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if !is_harmless(expr) {
            self.may_exit = true;
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if !is_inert(attribute) {
            self.may_exit = true;
        }
    }

    // The standard macros that the analysis knows have become ordinary syntax by now.
    fn visit_macro_mut(&mut self, _: &mut Macro) {
        self.may_exit = true;
    }
}

/// Whether `expr` itself cannot leave the body. Its operands are looked at separately.
///
/// `break` and `continue` are harmless, because they skip only code in a loop or a labelled block,
/// which the walk counts as conditional anyway.
fn is_harmless(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::Array(_)
            | Expr::Assign(_)
            | Expr::Binary(_)
            | Expr::Block(_)
            | Expr::Break(_)
            | Expr::Call(_)
            | Expr::Cast(_)
            | Expr::Closure(_)
            | Expr::Const(_)
            | Expr::Continue(_)
            | Expr::Field(_)
            | Expr::ForLoop(_)
            | Expr::Group(_)
            | Expr::If(_)
            | Expr::Index(_)
            | Expr::Infer(_)
            | Expr::Let(_)
            | Expr::Lit(_)
            | Expr::Loop(_)
            | Expr::Match(_)
            | Expr::MethodCall(_)
            | Expr::Paren(_)
            | Expr::Path(_)
            | Expr::Range(_)
            | Expr::Reference(_)
            | Expr::Repeat(_)
            | Expr::Struct(_)
            | Expr::Tuple(_)
            | Expr::Unary(_)
            | Expr::Unsafe(_)
            | Expr::While(_)
    )
}
