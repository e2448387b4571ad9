//! The form of a kernel in which several indices go through one loop together. The runtime's module of this
//! name says why.
//!
//! It takes a body of some `let`s, then a `for` whose bounds no index changes, then anything. The `let`s'
//! variables move into arrays, so the rules here are those that keep any of them from being borrowed.

use crate::analyse::is_numeric_method;
use crate::emit::generated_name;
use crate::inspect::{identifiers, strip_parens};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprForLoop, Ident, Macro, PatIdent, Stmt, parse_quote};

/// What a piece of a body contains.
#[derive(Default)]
struct Contents {
    bindings: Vec<PatIdent>,
    returns: bool,
    jumps: bool,
    may_borrow: bool,
    /// Whether it has a macro, whose arguments could hide any of those.
    is_opaque: bool,
}

impl Contents {
    fn of(statements: &[Stmt]) -> Self {
        let mut contents = Self::default();
        statements
            .to_vec()
            .iter_mut()
            .for_each(|statement| contents.visit_stmt_mut(statement));
        contents
    }
}

impl VisitMut for Contents {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::Return(_) | Expr::Try(_) => self.returns = true,
            Expr::Break(_) | Expr::Continue(_) => self.jumps = true,
            Expr::Reference(_) => self.may_borrow = true,
            Expr::MethodCall(call) if call.method == "len" || call.method == "extent" => {}
            Expr::MethodCall(call) => self.may_borrow |= !is_numeric_method(&call.method),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.may_borrow |= binding.by_ref.is_some();
        self.bindings.push(binding.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_macro_mut(&mut self, _: &mut Macro) {
        self.is_opaque = true;
    }
}

/// Whether `bound` is only arithmetic on names and extents, so that it may run once, ahead of the `let`s.
fn is_plain_arithmetic(bound: &Expr) -> bool {
    let is_literal = |expr: &Expr| matches!(strip_parens(expr), Expr::Lit(_));
    match strip_parens(bound) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => {
            // A division by zero must not be reported in place of a fault that comes before the loop.
            let may_fault =
                matches!(binary.op, BinOp::Div(_) | BinOp::Rem(_)) && !is_literal(&binary.right);
            !may_fault && is_plain_arithmetic(&binary.left) && is_plain_arithmetic(&binary.right)
        }
        Expr::Cast(cast) => is_plain_arithmetic(&cast.expr),
        Expr::Field(field) => is_plain_arithmetic(&field.base),
        Expr::Reference(borrow) => is_plain_arithmetic(&borrow.expr),
        Expr::Unary(unary) => is_plain_arithmetic(&unary.expr),
        Expr::MethodCall(call) if call.method == "len" || call.method == "extent" => {
            is_plain_arithmetic(&call.receiver) && call.args.iter().all(is_literal)
        }
        _ => false,
    }
}

/// The variables that `statement` binds, if it is a `let` whose values can move.
fn movable(statement: &Stmt) -> Option<Vec<PatIdent>> {
    let Stmt::Local(local) = statement else {
        return None;
    };
    let init = local.init.as_ref().filter(|init| {
        init.diverge.is_none() && !matches!(strip_parens(&init.expr), Expr::Closure(_))
    })?;
    let (mut pattern, mut value) = (Contents::default(), Contents::default());
    pattern.visit_pat_mut(&mut local.pat.clone());
    value.visit_expr_mut(&mut init.expr.clone());
    (!pattern.may_borrow && !value.may_borrow).then_some(pattern.bindings)
}

/// The body of the closure `|captures, first, values|`, if the CPU's `body` has the shape. Its
/// assertions and prints are still calls, so that the jumps in their arguments can be seen.
pub(crate) fn form(
    runtime: &TokenStream,
    body: &Expr,
    index: &Ident,
    [first, values]: [&Ident; 2],
) -> Option<Expr> {
    let Expr::Block(syn::ExprBlock {
        block, label: None, ..
    }) = strip_parens(body)
    else {
        return None;
    };
    let position = block
        .stmts
        .iter()
        .position(|statement| !matches!(statement, Stmt::Local(_)))?;
    let (before, after) = (&block.stmts[..position], &block.stmts[position + 1..]);
    let Stmt::Expr(
        Expr::ForLoop(ExprForLoop {
            pat,
            expr: range,
            body: pass,
            ..
        }),
        _,
    ) = &block.stmts[position]
    else {
        return None;
    };
    let mut variables = before
        .iter()
        .map(movable)
        .collect::<Option<Vec<_>>>()?
        .concat();

    let Expr::Range(bounds) = strip_parens(range) else {
        return None;
    };
    let names = identifiers(range.to_token_stream());
    let varies =
        |name: &Ident| name == index || variables.iter().any(|variable| variable.ident == *name);
    // A loop between literals is better unrolled.
    let is_uniform = bounds
        .start
        .iter()
        .chain(&bounds.end)
        .all(|bound| is_plain_arithmetic(bound))
        && !names.is_empty()
        && !names.iter().any(varies);
    let whole = Contents::of(&block.stmts);
    if !is_uniform || whole.is_opaque || whole.returns || Contents::of(&pass.stmts).jumps {
        return None;
    }
    let mut used = identifiers(quote!(#pass #(#after)*));
    variables.reverse();
    variables.retain(|variable| used.extract_if(.., |name| *name == variable.ident).count() > 0);

    let [lane, passes, item] = ["lane", "passes", "item"].map(generated_name);
    let arrays = Vec::from_iter(
        (0..variables.len()).map(|number| generated_name(&format!("lanes_{number}"))),
    );
    let (names, mutabilities): (Vec<_>, Vec<_>) = variables
        .iter()
        .map(|variable| (&variable.ident, variable.mutability))
        .unzip();
    let changed = (0..names.len()).filter(|&k| mutabilities[k].is_some());
    let (changed_arrays, changed_names): (Vec<_>, Vec<_>) =
        changed.map(|k| (&arrays[k], names[k])).unzip();
    let each_lane = quote!(for #lane in 0..#runtime::lockstep::LANES);
    let resume = quote! {
        let #index = #first + #lane;
        // SAFETY: the first loop has set every lane, and each copy ends with its pass.
        #(let #mutabilities #names = unsafe { #arrays.take(#lane) };)*
    };
    Some(parse_quote!({
        let #passes = #range;
        #(let mut #arrays = #runtime::lockstep::Lanes::EMPTY;)*
        if !(#runtime::lockstep::is_long(&#passes) #(&& #arrays.is_small())*) {
            return false;
        }
        #each_lane {
            let #index = #first + #lane;
            #(#before)*
            #(#arrays.put(#lane, #names);)*
        }
        for #item in #passes {
            #each_lane {
                #resume
                { let #pat = #item; #pass }
                #(#changed_arrays.put(#lane, #changed_names);)*
            }
        }
        #each_lane {
            #resume
            #values.put(#lane, { #(#after)* });
        }
        true
    }))
}
