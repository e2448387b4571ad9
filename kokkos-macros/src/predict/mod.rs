//! Predicts which subscripts the range analysis will be able to prove.
//!
//! rustc compiles the CPU's fast loop long before a launch can prove anything, so the macro has to
//! choose which checks that loop leaves out. It chooses the subscripts that do not seem to depend on
//! data. In `y[i] = x[[i + m, column[i]]]`, those are all but `column[i]`.
//!
//! A prediction is only a guess, made without types. Each launch has all of a kernel's predictions
//! proved, and uses the checked loop if one is wrong. So nothing here affects safety.
//!
//! Each prediction is left in the body as a *marker*: the subscripts `[i + m, column[i]]` become
//! `([i + m, column[i]]).__kokkos_predicted(0b01)`. The CPU's copy and the device's syntax are both
//! made from that body, so they agree.

mod calls;
mod dependence;
mod iterators;
mod predictor;
mod scope;

use crate::analyse::CaptureTable;
use crate::inspect::strip_parens;
use predictor::Predictor;
use std::mem;
use syn::parse_quote_spanned;
use syn::spanned::Spanned;
use syn::token::Paren;
use syn::{Block, Expr, ExprLit, ExprMethodCall, ExprParen, Ident, Lit, Signature};

const MARKER: &str = "__kokkos_predicted";

/// Marks the subscripts of an analysed kernel. It returns the numbers of the captures to *lend*:
/// those whose predicted subscripts in marked functions are expected to be provable too.
pub(crate) fn in_kernel(captures: &CaptureTable, indices: &[Ident], body: &mut Expr) -> Vec<usize> {
    // A closure's body comes before its calls, so a trial finds out what those pass to it.
    let mut trial = Predictor::of_kernel(captures, indices);
    trial.expr(&mut body.clone());
    let mut predictor = Predictor::of_kernel(captures, indices).after(trial);
    predictor.expr(body);
    predictor.into_lent()
}

/// Marks the subscripts of a marked function, but not those in the arguments of a macro.
pub(crate) fn in_function(signature: &Signature, body: &mut Block) {
    let no_captures = CaptureTable::default();
    let mut trial = Predictor::of_function(&no_captures, signature);
    trial.block(&mut body.clone());
    Predictor::of_function(&no_captures, signature)
        .after(trial)
        .block(body);
}

fn mark(index: &mut Expr, axes: u8) {
    if axes == 0 {
        return;
    }
    let marker = Ident::new(MARKER, index.span());
    let mut call: ExprMethodCall = parse_quote_spanned!(index.span()=> ().#marker(#axes));
    // The subscripts are moved in and not parsed again, which would undo what the analysis has made
    // verbatim.
    *call.receiver = Expr::Paren(ExprParen {
        attrs: Vec::new(),
        paren_token: Paren(index.span()),
        expr: Box::new(mem::replace(index, Expr::PLACEHOLDER)),
    });
    *index = Expr::MethodCall(call);
}

/// The subscripts `index`, without their marker if they have one.
pub(crate) fn without_prediction(index: &Expr) -> &Expr {
    match index {
        Expr::MethodCall(call) if call.method == MARKER => match &*call.receiver {
            Expr::Paren(subscripts) => &subscripts.expr,
            subscripts => subscripts,
        },
        _ => index,
    }
}

/// The same, for changing them.
pub(crate) fn subscripts_mut(index: &mut Expr) -> &mut Expr {
    if !matches!(index, Expr::MethodCall(call) if call.method == MARKER) {
        return index;
    }
    let Expr::MethodCall(call) = index else {
        unreachable!("it is a marker")
    };
    match &mut *call.receiver {
        Expr::Paren(subscripts) => &mut subscripts.expr,
        subscripts => subscripts,
    }
}

/// Removes the marker from `index`, and returns its mask of axes, which is 0 if it has none.
pub(crate) fn take_prediction(index: &mut Expr) -> u8 {
    if let Expr::MethodCall(call) = index
        && call.method == MARKER
        && let Expr::Paren(subscripts) = &*call.receiver
        && let Some(Expr::Lit(ExprLit {
            lit: Lit::Int(mask),
            ..
        })) = call.args.first().map(strip_parens)
        && let Ok(axes) = mask.base10_parse()
    {
        *index = Expr::clone(&subscripts.expr);
        return axes;
    }
    0
}
