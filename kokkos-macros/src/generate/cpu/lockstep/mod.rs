//! The form of a body in which several indices go through its loops together.
//!
//! An optimiser vectorises only innermost loops, and never a float sum along one, or a loop that
//! ends when its data says so. So this puts a loop over the *lanes*, one for each of several indices,
//! inside the user's loops. Each index does the same arithmetic in the same order as before, and the
//! variables that outlive a pass live in arrays:
//!
//! ```text
//! let mut sum = 0.0;              for lane in 0..count {
//!                                     let [i] = index(first, lane);
//!                                     let mut sum = 0.0;
//!                                     lanes_0.put(lane, sum);
//!                                 }
//! for k in 0..n {                 for item in 0..n {
//!     sum += a[[k, i]];               for lane in 0..count {
//! }                                       let [i] = index(first, lane);
//!                                         let mut sum = lanes_0.take(lane);
//!                                         let k = item;
//!                                         { sum += a[[k, i]]; }
//!                                         lanes_0.put(lane, sum);
//!                                     }
//!                                 }
//! y[i] = sum;                     for lane in 0..count {
//!                                     let [i] = index(first, lane);
//!                                     let mut sum = lanes_0.take(lane);
//!                                     values[lane].write({ y[i] = sum; });
//!                                 }
//! ```
//!
//! The lanes lie along the last index. Where they would part ways, in a `while`, at a `break` or in
//! an `if` around a loop, a *mask* says which of them take part.
//!
//! | Module | Job |
//! |---|---|
//! | [`variation`] | How a value differs from one lane to the next |
//! | [`contents`] | What a piece of a body holds: jumps, loops, subscripts |
//! | [`borrows`] | Which variables may be references, and so cannot move into arrays |
//! | [`plan`] | Which loops the lanes go through together, and whether that pays |
//! | [`emit`] | The code for a plan |

mod borrows;
mod contents;
mod emit;
mod plan;
mod variation;

pub(super) use borrows::borrowers;
pub(super) use contents::{bindings, declared_names, has_let, has_obstacle};
pub(super) use contents::{jumps, literal_passes, mentions};

use crate::analyse::CaptureTable;
use crate::emit::generated_name;
use crate::generate::team::is_team_call;
use crate::parse::index_parameter;
use emit::Ending;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, Ident, parse_quote};

/// The parameter with the indices of the first lane.
pub(super) fn first() -> Ident {
    generated_name("first")
}

/// The parameter with a place for the value of each index.
pub(super) fn values() -> Ident {
    generated_name("values")
}

/// The lockstep form of the analysed `body` of a kernel, if that has one.
///
/// The form runs some of the indices from [`first`] on, puts their results into [`values`], and
/// evaluates to their number. That is 0 if lockstep would not pay.
pub(super) fn of_kernel(
    runtime: &TokenStream,
    captures: &CaptureTable,
    indices: &[Ident],
    body: &Expr,
) -> Option<Expr> {
    let plan = plan::of(captures, indices, body)?;
    let values = values();
    let len = quote!(#values.len());
    emit::form(runtime, captures, indices, &plan, &len, Ending::Value)
}

/// Gives each `team.for_each` in an analysed `body` its lockstep form, if it has one. Its closure
/// then takes a first index and a number of indices, whose limit is a further argument.
pub(super) fn in_team_loops(runtime: &TokenStream, captures: &CaptureTable, body: &mut Expr) {
    // A loop could reach a shared view through a variable from outside it, and the plan would not
    // see its atomics.
    if contents::mentions(&*body, &format_ident!("shared")) {
        return;
    }
    TeamLoops { runtime, captures }.visit_expr_mut(body);
}

struct TeamLoops<'a> {
    runtime: &'a TokenStream,
    captures: &'a CaptureTable,
}

impl TeamLoops<'_> {
    /// The closure that takes the place of the `plain` one, and its most lanes.
    fn together(&self, plain: &Expr) -> Option<(Expr, usize)> {
        let Expr::Closure(plain) = plain else {
            return None;
        };
        let mut indices = Vec::new();
        for (position, parameter) in plain.inputs.iter().enumerate() {
            // The probe checks any type that the user has given, so it is not needed here.
            let (index, _) = index_parameter(position, parameter).ok()?;
            indices.push(index);
        }
        let plan = plan::of(self.captures, &indices, &plain.body)?;
        let runtime = self.runtime;
        let len = generated_name("len");
        let form = emit::form(
            runtime,
            self.captures,
            &indices,
            &plan,
            &quote!(#len),
            Ending::Nothing,
        )?;

        let first = first();
        let fast = super::fast_flag();
        let done = generated_name("done");
        let lane = generated_name("lane");
        let allow_all_lints = crate::emit::allow_all_lints();
        let plain_body = &plain.body;
        let closure = parse_quote!(|#first, #len| {
            if #runtime::lockstep::IS_COMPILED && #fast {
                #allow_all_lints
                let #done = #form;
                if #done > 0 {
                    return;
                }
            }
            for #lane in 0..#len {
                let [#(#indices),*] = #runtime::lockstep::index(#first, #lane);
                #plain_body;
            }
        });
        Some((closure, plan.width))
    }
}

impl VisitMut for TeamLoops<'_> {
    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        if is_team_call(call)
            && call.method == "for_each"
            && let Some(closure) = call.args.last_mut()
            && let Some((together, width)) = self.together(closure)
        {
            *closure = parse_quote!(#width);
            call.args.push(together);
            call.method = format_ident!("for_each_together", span = call.method.span());
        } else {
            visit_mut::visit_expr_method_call_mut(self, call);
        }
    }
}
