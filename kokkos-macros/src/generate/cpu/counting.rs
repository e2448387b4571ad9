//! On the CPU, an innermost `for k in a..b` checks its bounds once against the views that it indexes with `k`.

use super::binding;
use crate::analyse::{CaptureTable, Subscript, subscripts};
use crate::emit::generated_name;
use crate::inspect::{identifiers, plain_name, strip_parens};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, ExprIndex, Ident, Pat, PatIdent, RangeLimits, parse_quote};

pub(super) struct CountedLoop {
    variable: Ident,
    /// Each capture and axis that the variable is a subscript of.
    bounds: Vec<(Ident, usize)>,
}

/// What may rule a loop out: another inside it, or a binding that hides its variable.
pub(super) struct Obstacles<'a> {
    variable: &'a Ident,
    nests: bool,
    pub(super) shadows: bool,
}

impl<'a> Obstacles<'a> {
    pub(super) fn to(variable: &'a Ident, body: &mut Block) -> Self {
        let mut obstacles = Self {
            variable,
            nests: false,
            shadows: false,
        };
        obstacles.visit_block_mut(body);
        obstacles
    }
}

/// The name that `pattern` binds, if nothing can change its value.
pub(super) fn plain_variable(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(PatIdent {
            ident,
            by_ref: None,
            mutability: None,
            subpat: None,
            ..
        }) => Some(ident),
        _ => None,
    }
}

impl VisitMut for Obstacles<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.nests |= matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_));
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.shadows |= binding.ident == *self.variable;
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}

impl CountedLoop {
    pub(super) fn of(each: &mut ExprForLoop) -> Option<Self> {
        let ident = plain_variable(&each.pat)?;
        let is_range = matches!(strip_parens(&each.expr), Expr::Range(range) if matches!(range.limits, RangeLimits::HalfOpen(_)));
        let Obstacles { nests, shadows, .. } = Obstacles::to(ident, &mut each.body);
        // The launch checks a loop between literals.
        (is_range && !nests && !shadows && !identifiers(each.expr.to_token_stream()).is_empty())
            .then(|| Self {
                variable: ident.clone(),
                bounds: Vec::new(),
            })
    }

    /// The name of what tells whether the loop's bounds fit.
    pub(super) fn fits() -> Ident {
        generated_name("fits")
    }

    /// The mask of the axes of `site` that the loop checks.
    pub(super) fn axes(&mut self, site: &ExprIndex, captures: &CaptureTable) -> u8 {
        let Some(view) = plain_name(&site.expr).and_then(|name| captures.lookup(name)) else {
            return 0;
        };
        let axes = subscripts(&site.index, std::slice::from_ref(&self.variable))
            .into_iter()
            .zip(0..u8::BITS as usize);
        let own = axes
            .filter(|(subscript, _)| *subscript == Subscript::Bare(0))
            .map(|(_, axis)| axis);
        own.inspect(|&axis| self.bounds.push((view.binding(), axis)))
            .map(|axis| 1 << axis)
            .sum()
    }

    /// Makes the loop do those checks.
    pub(super) fn finish(self, each: &mut ExprForLoop, runtime: &TokenStream, fast: &Ident) {
        let (Self { variable, bounds }, fits, range) = (self, Self::fits(), &each.expr);
        if bounds.is_empty() {
            return;
        }
        let (views, axes): (Vec<Expr>, Vec<usize>) = bounds
            .iter()
            .map(|(view, axis)| (binding::as_pointer(view), axis))
            .unzip();
        *each.expr = parse_quote!(#runtime::counting::within(#range, #fast, [#(#runtime::counting::Bounded::bound(&#views, #axes)),*]));
        *each.pat = parse_quote!((#variable, #fits));
    }
}
