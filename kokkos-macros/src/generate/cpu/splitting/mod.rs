//! Splits a loop over gathered elements into stages. The runtime's module of this name says why.
//!
//! The *head* of a pass is the `let`s at its start that do not depend on earlier passes. A condition
//! right after them is its *filter*, and the rest is its *tail*:
//!
//! ```text
//! for k in 0..count[i] {
//!     let j = list[[i, k]];               head
//!     let d = here - x[j];                head
//!     if d.norm2() < CUT {                filter
//!         f += force(d);                  tail
//!     }
//! }
//! ```
//!
//! Heads and filters run ahead of the tails of earlier passes. They change nothing, and read nothing
//! that can change. The launch allows it only if they cannot fail either, apart from the subscripts
//! of captured views, which are tested first.
//!
//! | Module | Job |
//! |---|---|
//! | [`changing`] | Which names may stand for something that changes |
//! | [`loads`] | Takes the subscripts out of a head |
//! | [`plan`] | Divides a pass, and decides whether that pays |
//! | [`emit`] | The code for a plan |

mod changing;
mod emit;
mod loads;
mod plan;

use super::lockstep::mentions;
use crate::analyse::CaptureTable;
use crate::emit::generated_name;
use crate::generate::team::is_team_call;
use changing::Changing;
use proc_macro2::TokenStream;
use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident};

/// The parameter that says whether the launch allows its loops to be split.
pub(crate) fn may_split_flag() -> Ident {
    generated_name("may_split")
}

/// Gives each loop of an analysed `body` its split form too, if it has one.
pub(super) fn split_loops(runtime: &TokenStream, captures: &CaptureTable, body: &mut Expr) {
    // A head could read a shared view through a variable, and would miss the stores of the tails.
    if captures.may_change_rows() || mentions(&*body, &format_ident!("shared")) {
        return;
    }
    let mut splitter = Splitter {
        runtime,
        captures,
        changing: Changing::of(captures, body),
    };
    splitter.visit_expr_mut(body);
}

struct Splitter<'a> {
    runtime: &'a TokenStream,
    captures: &'a CaptureTable,
    changing: Changing<'a>,
}

impl VisitMut for Splitter<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::ForLoop(for_loop) => match plan::of(self.captures, &self.changing, for_loop) {
                Some(plan) => *expr = emit::form(self.runtime, for_loop, &plan),
                None => visit_mut::visit_expr_mut(self, expr),
            },
            Expr::MethodCall(call) if is_team_call(call) => {
                for argument in &mut call.args {
                    visit_mut::visit_expr_mut(self, argument);
                }
            }
            // Nothing is known of the parameters of any other closure.
            Expr::Closure(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
