//! The form of a kernel in which several indices go through one loop together.
//!
//! An optimiser vectorises only innermost loops, and never a float sum along one. So this puts a
//! loop over the *lanes*, one for each of several indices, inside the user's loop. Each index does
//! the same arithmetic in the same order as before, and its variables live in arrays:
//!
//! ```text
//! let mut sum = 0.0;              for lane in 0..LANES {
//!                                     let i = first + lane;
//!                                     let mut sum = 0.0;
//!                                     lanes_0.put(lane, sum);
//!                                 }
//! for k in 0..n {                 for item in 0..n {
//!     sum += a[[k, i]];               for lane in 0..LANES {
//! }                                       let i = first + lane;
//!                                         let mut sum = lanes_0.take(lane);
//!                                         { let k = item; { sum += a[[k, i]]; } }
//!                                         lanes_0.put(lane, sum);
//!                                     }
//!                                 }
//! y[i] = sum;                     for lane in 0..LANES {
//!                                     let i = first + lane;
//!                                     let mut sum = lanes_0.take(lane);
//!                                     values.put(lane, { y[i] = sum; });
//!                                 }
//! ```
//!
//! The body must be some `let`s, then a `for` whose range is the same for every index, and then
//! anything. It has no lockstep form if it has `for k in 0..i`, a `return`, or a `break` in that
//! loop. Nor has it one with `let first = &row[0];`, because the variables move between the arrays
//! and the stack, and so none of them may be borrowed.

use super::by_value::gives_no_reference;
use crate::emit::generated_name;
use crate::inspect::{identifiers, strip_parens};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprForLoop, ExprMethodCall, Ident, Macro, PatIdent, Stmt, parse_quote};

/// The lockstep form of the CPU's `body`, if that has one.
///
/// The form runs the indices from `first` on, puts their results into `values`, and evaluates to
/// `true`. If lockstep would not pay, it returns `false` before it has run any of them.
///
/// The assertions and prints in `body` must still be calls, so that their arguments can be seen.
pub(super) fn form(
    runtime: &TokenStream,
    body: &Expr,
    index: &Ident,
    first: &Ident,
    values: &Ident,
) -> Option<Expr> {
    let parts = Parts::of(body, index)?;
    let lets = parts.lets;
    let range = &parts.main_loop.expr;
    let pattern = &parts.main_loop.pat;
    let loop_body = &parts.main_loop.body;
    let ending = parts.ending;

    let lane = generated_name("lane");
    let mut arrays = Vec::new();
    let mut put_all = TokenStream::new();
    let mut put_changed = TokenStream::new();
    let mut take_all = TokenStream::new();
    for (number, variable) in parts.live_variables().into_iter().enumerate() {
        let array = generated_name(&format!("lanes_{number}"));
        let name = &variable.ident;
        let mutability = variable.mutability;
        put_all.extend(quote!(#array.put(#lane, #name);));
        if mutability.is_some() {
            put_changed.extend(quote!(#array.put(#lane, #name);));
        }
        take_all.extend(quote! {
            // SAFETY: the first loop has set every lane, and each copy ends with its pass.
            let #mutability #name = unsafe { #array.take(#lane) };
        });
        arrays.push(array);
    }

    let passes = generated_name("passes");
    let item = generated_name("item");
    Some(parse_quote!({
        let #passes = #range;
        #(let mut #arrays = #runtime::lockstep::Lanes::EMPTY;)*
        if !(#runtime::lockstep::is_long(&#passes) #(&& #arrays.is_small())*) {
            return false;
        }
        for #lane in 0..#runtime::lockstep::LANES {
            let #index = #first + #lane;
            #(#lets)*
            #put_all
        }
        for #item in #passes {
            for #lane in 0..#runtime::lockstep::LANES {
                let #index = #first + #lane;
                #take_all
                // The loop's variable may hide one of the others, so it has a scope of its own.
                {
                    let #pattern = #item;
                    #loop_body
                }
                #put_changed
            }
        }
        for #lane in 0..#runtime::lockstep::LANES {
            let #index = #first + #lane;
            #take_all
            #values.put(#lane, { #(#ending)* });
        }
        true
    }))
}

/// The parts of a body that can run in lockstep.
struct Parts<'a> {
    lets: &'a [Stmt],
    /// The variables that the `let`s bind, in order.
    variables: Vec<PatIdent>,
    main_loop: &'a ExprForLoop,
    /// The statements after the loop.
    ending: &'a [Stmt],
}

impl<'a> Parts<'a> {
    fn of(body: &'a Expr, index: &Ident) -> Option<Self> {
        let statements = match strip_parens(body) {
            Expr::Block(block) if block.label.is_none() => &block.block.stmts,
            _ => return None,
        };
        let loop_position = statements
            .iter()
            .position(|statement| !matches!(statement, Stmt::Local(_)))?;
        let Stmt::Expr(Expr::ForLoop(main_loop), _) = &statements[loop_position] else {
            return None;
        };
        let lets = &statements[..loop_position];
        let mut variables = Vec::new();
        for statement in lets {
            variables.extend(movable_variables(statement)?);
        }
        if !is_uniform_range(&main_loop.expr, index, &variables) {
            return None;
        }

        // A jump that one index makes would take the other indices with it.
        let whole = Contents::of(statements);
        if whole.has_macro || whole.returns || Contents::of(&main_loop.body.stmts).jumps {
            return None;
        }
        Some(Self {
            lets,
            variables,
            main_loop,
            ending: &statements[loop_position + 1..],
        })
    }

    /// The variables that the loop or the ending may use, last first. Only those need arrays.
    fn live_variables(&self) -> Vec<&PatIdent> {
        let loop_body = &self.main_loop.body;
        let ending = self.ending;
        let used = identifiers(quote!(#loop_body #(#ending)*));
        let mut live: Vec<&PatIdent> = Vec::new();
        for variable in self.variables.iter().rev() {
            let is_shadowed = live.iter().any(|later| later.ident == variable.ident);
            if used.contains(&variable.ident) && !is_shadowed {
                live.push(variable);
            }
        }
        live
    }
}

/// The variables that `statement` binds, if it is a `let` whose values can be moved into arrays.
fn movable_variables(statement: &Stmt) -> Option<Vec<PatIdent>> {
    let Stmt::Local(local) = statement else {
        return None;
    };
    let init = local.init.as_ref()?;
    // An `else` leaves the body, and a closure may borrow the earlier variables.
    if init.diverge.is_some() || matches!(strip_parens(&init.expr), Expr::Closure(_)) {
        return None;
    }
    let mut pattern = Contents::default();
    pattern.visit_pat_mut(&mut local.pat.clone());
    let mut value = Contents::default();
    value.visit_expr_mut(&mut init.expr.clone());
    if pattern.may_borrow || value.may_borrow {
        return None;
    }
    Some(pattern.bindings)
}

/// Whether `range` is one that every index shares, and that is worth going through in lockstep.
fn is_uniform_range(range: &Expr, index: &Ident, variables: &[PatIdent]) -> bool {
    let Expr::Range(bounds) = strip_parens(range) else {
        return false;
    };
    let names = identifiers(range.to_token_stream());
    // A loop between literals is better unrolled.
    if names.is_empty() {
        return false;
    }
    let uses_a_variable = variables
        .iter()
        .any(|variable| names.contains(&variable.ident));
    if names.contains(index) || uses_a_variable {
        return false;
    }
    bounds.start.as_deref().is_none_or(is_plain_arithmetic)
        && bounds.end.as_deref().is_none_or(is_plain_arithmetic)
}

/// Whether `bound` is only arithmetic on names and extents, so that it may be evaluated once, ahead
/// of the `let`s.
fn is_plain_arithmetic(bound: &Expr) -> bool {
    let is_literal = |expr: &Expr| matches!(strip_parens(expr), Expr::Lit(_));
    match strip_parens(bound) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => {
            // A division by zero must not be reported in place of a fault in one of the `let`s.
            let divides = matches!(binary.op, BinOp::Div(_) | BinOp::Rem(_));
            let may_fault = divides && !is_literal(&binary.right);
            !may_fault && is_plain_arithmetic(&binary.left) && is_plain_arithmetic(&binary.right)
        }
        Expr::Cast(cast) => is_plain_arithmetic(&cast.expr),
        Expr::Field(field) => is_plain_arithmetic(&field.base),
        Expr::Reference(borrow) => is_plain_arithmetic(&borrow.expr),
        Expr::Unary(unary) => is_plain_arithmetic(&unary.expr),
        Expr::MethodCall(call) if asks_for_extent(call) => {
            is_plain_arithmetic(&call.receiver) && call.args.iter().all(is_literal)
        }
        _ => false,
    }
}

fn asks_for_extent(call: &ExprMethodCall) -> bool {
    call.method == "len" || call.method == "extent"
}

/// What a piece of a body contains.
#[derive(Default)]
struct Contents {
    bindings: Vec<PatIdent>,
    /// Whether it has a `return` or a `?`.
    returns: bool,
    /// Whether it has a `break` or a `continue`.
    jumps: bool,
    may_borrow: bool,
    /// Whether it has a macro, whose arguments could hide any of the above.
    has_macro: bool,
}

impl Contents {
    fn of(statements: &[Stmt]) -> Self {
        let mut contents = Self::default();
        for statement in statements {
            contents.visit_stmt_mut(&mut statement.clone());
        }
        contents
    }
}

impl VisitMut for Contents {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::Return(_) | Expr::Try(_) => self.returns = true,
            Expr::Break(_) | Expr::Continue(_) => self.jumps = true,
            Expr::Reference(_) => self.may_borrow = true,
            // A method that the macro does not know may return a reference into its receiver.
            Expr::MethodCall(call)
                if !asks_for_extent(call) && !gives_no_reference(&call.method) =>
            {
                self.may_borrow = true;
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        if binding.by_ref.is_some() {
            self.may_borrow = true;
        }
        self.bindings.push(binding.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_macro_mut(&mut self, _: &mut Macro) {
        self.has_macro = true;
    }
}
