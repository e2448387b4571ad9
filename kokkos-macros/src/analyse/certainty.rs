//! Whether every index of a kernel is certain to reach the end of its body, through the code that the macro sees.
//!
//! Only then may a write outside any branch count as always happening, which lets a back end skip loading the
//! old element. So this lists the syntax that is known to be harmless, and takes all else as a way out.

use crate::attributes::is_inert;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Macro};

/// Whether `body` runs from start to end as it is written, unless it faults.
pub(super) fn runs_as_written(body: &mut Expr) -> bool {
    let mut survey = Survey { is_certain: true };
    survey.visit_expr_mut(body);
    survey.is_certain
}

struct Survey {
    is_certain: bool,
}

impl VisitMut for Survey {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // `break` and `continue` cannot leave a loop or a labelled block, which the walk counts as a branch.
        self.is_certain &= matches!(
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
        );
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        self.is_certain &= is_inert(attribute);
    }

    // The standard macros that the analysis knows have become ordinary syntax by now.
    fn visit_macro_mut(&mut self, _: &mut Macro) {
        self.is_certain = false;
    }
}
