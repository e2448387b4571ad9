//! *Counted* loops: an innermost `for k in a..b` checks its bounds once, against the views that it
//! indexes with a bare `k`. That is for bounds that depend on data, which no launch can prove. For
//! example, `for k in 0..n[i] { sum += x[k] }` becomes:
//!
//! ```text
//! for (k, fits) in counting::within(0..n[i], fast, [Bounded::bound(&x, 0)]) {
//!     sum += x[Hoisted::new(false, 0, k).and(fits, 0b1)]
//! }
//! ```
//!
//! If the range does not fit, the loop runs with its checks, and so faults at the same subscript as
//! it would have anyway. A loop is not counted if it is `a..=b`, has another loop inside it, or
//! shadows or changes its variable. A subscript such as `k + 1` keeps its check.
//!
//! An innermost `team.for_each` or `team.reduce` over one axis is counted in the same way.

use super::fast_flag;
use super::loops::{contains_loop, stable_variable};
use crate::analyse::{Capture, MAX_AXES, Subscript, TEAM, subscripts};
use crate::emit::generated_name;
use crate::generate::{binding, team};
use crate::inspect::{identifiers, strip_parens};
use crate::parse::index_parameter;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Block, Expr, ExprForLoop, ExprMethodCall, Ident, RangeLimits, parse_quote};

pub(super) struct CountedLoop {
    variable: Ident,
    /// The binding of each capture that the variable is a subscript of, with the axis.
    indexed_axes: Vec<(Ident, usize)>,
}

impl CountedLoop {
    /// Starts to count `for_loop`, if it has the right form.
    pub(super) fn of(for_loop: &mut ExprForLoop) -> Option<Self> {
        let Expr::Range(range) = strip_parens(&for_loop.expr) else {
            return None;
        };
        let is_half_open = matches!(range.limits, RangeLimits::HalfOpen(_)) && range.end.is_some();
        if !is_half_open || contains_loop(&mut for_loop.body) {
            return None;
        }
        Some(Self {
            variable: stable_variable(for_loop)?,
            indexed_axes: Vec::new(),
        })
    }

    /// Starts to count the loop of a team that `call` stands for, if it has the right form.
    pub(super) fn of_team_loop(call: &mut ExprMethodCall) -> Option<Self> {
        if call.method != "for_each" && call.method != "reduce" {
            return None;
        }
        let Some(Expr::Closure(closure)) = call.args.last_mut() else {
            return None;
        };
        let body = &closure.body;
        let mut body: Block = parse_quote!({ #body });
        let has_team_loop = identifiers(body.to_token_stream())
            .iter()
            .any(|name| name == TEAM);
        if closure.inputs.len() != 1 || has_team_loop || contains_loop(&mut body) {
            return None;
        }
        // The analysis lets nothing shadow or change the index of a team loop.
        let (variable, _) = index_parameter(0, &closure.inputs[0]).ok()?;
        Some(Self {
            variable,
            indexed_axes: Vec::new(),
        })
    }

    /// The variable that says whether the loop's range fits all the views that it indexes.
    pub(super) fn fits_flag() -> Ident {
        generated_name("fits")
    }

    /// Takes over the checks of `capture[index]` on the axes where the subscript is the loop's
    /// variable and is not `predicted`, and returns the mask of those axes.
    pub(super) fn take_over(&mut self, capture: &Capture, index: &Expr, predicted: u8) -> u8 {
        let subscripts = subscripts(index, std::slice::from_ref(&self.variable));
        let mut mask = 0;
        for (axis, subscript) in subscripts.iter().enumerate().take(MAX_AXES) {
            if *subscript == Subscript::Bare(0) && (predicted >> axis) & 1 == 0 {
                self.indexed_axes.push((capture.binding(), axis));
                mask |= 1 << axis;
            }
        }
        mask
    }

    /// An array of the extents that the loop's range must stay below.
    fn bounds(&self, runtime: &TokenStream) -> TokenStream {
        let mut bounds = Vec::new();
        for (view, axis) in &self.indexed_axes {
            let view = binding::as_pointer(view);
            bounds.push(quote!(#runtime::counting::Bounded::bound(&#view, #axis)));
        }
        quote!([#(#bounds),*])
    }

    /// What the CPU runs in place of the team loop `call`, with the checks that it has taken over.
    pub(super) fn team_loop(self, call: &mut ExprMethodCall, runtime: &TokenStream) -> Expr {
        if self.indexed_axes.is_empty() {
            return team::for_cpu(runtime, call);
        }
        let name = generated_name("range");
        let range = std::mem::replace(team::only_range(call), parse_quote!(#name));
        let team_loop = team::for_cpu(runtime, call);
        let bounds = self.bounds(runtime);
        let fast = fast_flag();
        let fits = Self::fits_flag();
        // The optimiser copies a plain loop for each value of a flag, but not the nested loops of a
        // reduction, which would go on testing it. So the copies are made here.
        parse_quote!((match #range {
            #name => {
                if #runtime::counting::fits(&#name, #fast, #bounds) {
                    let #fits = true;
                    #team_loop
                } else {
                    let #fits = false;
                    #team_loop
                }
            }
        }))
    }

    /// Makes `for_loop` do the checks that it has taken over.
    pub(super) fn add_checks(self, for_loop: &mut ExprForLoop, runtime: &TokenStream) {
        if self.indexed_axes.is_empty() {
            return;
        }
        let bounds = self.bounds(runtime);
        let range = &for_loop.expr;
        let fast = fast_flag();
        *for_loop.expr = parse_quote!(#runtime::counting::within(#range, #fast, #bounds));

        let variable = self.variable;
        let fits = Self::fits_flag();
        *for_loop.pat = parse_quote!((#variable, #fits));
    }
}
