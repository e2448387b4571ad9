//! Spares the division where an index wraps around, as in `x[(i + n - 1) % n]`.
//!
//! ```text
//! (i + 1) % n    becomes    match (i + 1, n) {
//!                               (a, b) => match remainder::if_near(&a, &b) {
//!                                   None => a % b,
//!                                   Some(rest) => rest,
//!                               }
//!                           }
//! ```
//!
//! That means the same for any operands, so the choice of where to do it affects only speed. It is
//! done where a sum changes with the last index and the divisor does not. The optimiser does better
//! by itself with a constant divisor, or with a remainder that is the same for a whole row.

use crate::analyse::CaptureTable;
use crate::generate::team::is_team_call;
use crate::inspect::{identifiers, is_capitalised, strip_parens};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprBinary, ExprMethodCall, Ident, Local};
use syn::{parse_quote, parse_quote_spanned};

pub(super) fn shorten(
    runtime: &TokenStream,
    captures: &CaptureTable,
    indices: &[Ident],
    body: &mut Expr,
) {
    let mut shortener = Shortener {
        runtime,
        captures,
        changing: Vec::from_iter(indices.last().cloned()),
    };
    shortener.visit_expr_mut(body);
}

struct Shortener<'a> {
    runtime: &'a TokenStream,
    captures: &'a CaptureTable,
    /// The names that seem to change with the last index of the kernel, or of a team loop.
    changing: Vec<Ident>,
}

impl Shortener<'_> {
    fn changes(&self, expr: &Expr) -> bool {
        let names = identifiers(expr.to_token_stream());
        names.iter().any(|name| self.changing.contains(name))
    }

    fn is_constant(&self, expr: &Expr) -> bool {
        let looks_constant = |name: &Ident| match self.captures.lookup(name) {
            Some(capture) => capture.path.looks_constant(),
            None => is_capitalised(name),
        };
        match strip_parens(expr) {
            Expr::Cast(cast) => self.is_constant(&cast.expr),
            other => identifiers(other.to_token_stream())
                .iter()
                .all(looks_constant),
        }
    }

    fn wraps_around(&self, binary: &ExprBinary) -> bool {
        let Expr::Binary(dividend) = strip_parens(&binary.left) else {
            return false;
        };
        matches!(binary.op, BinOp::Rem(_))
            && matches!(dividend.op, BinOp::Add(_) | BinOp::Sub(_))
            && self.changes(&binary.left)
            && !self.changes(&binary.right)
            && !self.is_constant(&binary.right)
    }

    fn shortened(&self, binary: &ExprBinary) -> Expr {
        let ExprBinary {
            left, op, right, ..
        } = binary;
        // With the user's span, a division by zero reports the user's line.
        let span = left.span();
        let dividend = Ident::new("__kokkos_dividend", span);
        let divisor = Ident::new("__kokkos_divisor", span);
        let division: Expr = parse_quote_spanned!(span=> #dividend #op #divisor);
        let runtime = self.runtime;
        parse_quote!((match (#left, #right) {
            (#dividend, #divisor) => match #runtime::remainder::if_near(&#dividend, &#divisor) {
                ::core::option::Option::None => #division,
                ::core::option::Option::Some(__kokkos_rest) => __kokkos_rest,
            },
        }))
    }
}

impl VisitMut for Shortener<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Binary(binary) = expr
            && self.wraps_around(binary)
        {
            *expr = self.shortened(binary);
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        visit_mut::visit_local_mut(self, local);
        if let Some(init) = &local.init
            && self.changes(&init.expr)
        {
            let names = identifiers(local.pat.to_token_stream());
            self.changing.extend(names);
        }
    }

    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        let Some(Expr::Closure(body)) = call.args.last().filter(|_| is_team_call(call)) else {
            return visit_mut::visit_expr_method_call_mut(self, call);
        };
        // Inside a team loop, it is that loop's index which goes along a row.
        let index = identifiers(body.inputs.last().to_token_stream());
        let outer = std::mem::replace(&mut self.changing, index);
        visit_mut::visit_expr_method_call_mut(self, call);
        self.changing = outer;
    }
}
