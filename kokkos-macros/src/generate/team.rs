//! A team's methods, as the analysis left them.

use super::device::Translator;
use crate::analyse::TEAM;
use crate::emit::generated_name;
use crate::emit::line_of;
use crate::inspect::plain_name;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, Ident, Result, parse_quote, parse_quote_spanned};

pub(super) fn is_team_call(call: &ExprMethodCall) -> bool {
    plain_name(&call.receiver).is_some_and(|name| name == TEAM)
}

/// The variable that carries the element type of a scratch array.
pub(super) fn scratch_type(number: impl quote::ToTokens) -> Ident {
    generated_name(&format!("scratch_type_{}", number.to_token_stream()))
}

/// The name of the runtime's function for this loop, and its ranges.
fn loop_head(runtime: &TokenStream, method: &Ident, ranges: &Expr) -> (Ident, Vec<TokenStream>) {
    let Expr::Array(ranges) = ranges else {
        unreachable!("the analysis made an array")
    };
    let checked = ranges
        .elems
        .iter()
        .map(|range| quote_spanned!(method.span()=> #runtime::team::bounds(#range)));
    (
        format_ident!(
            "{}{}",
            method,
            if ranges.elems.len() == 2 { "_2" } else { "" }
        ),
        checked.collect(),
    )
}

/// What the CPU runs.
pub(super) fn for_cpu(runtime: &TokenStream, call: &ExprMethodCall) -> Expr {
    let (span, arguments) = (call.method.span(), Vec::from_iter(&call.args));
    match (&*call.method.to_string(), &arguments[..]) {
        ("scratch", [number, extents, init]) => {
            let scratch = scratch_type(number);
            parse_quote_spanned!(span=> #scratch.make(#extents, #init))
        }
        (method, [frozen, _, ranges, rest @ ..]) => {
            let ((function, ranges), step) = (
                loop_head(runtime, &call.method, ranges),
                generated_name("step"),
            );
            let rest = match (method, rest) {
                ("scan", [reducer, value, kind, store]) => {
                    quote!(#reducer, #kind, #[inline(always)] |#step| #step.value(#value).store(#store))
                }
                (_, [others @ .., body]) => quote!(#(#others,)* #[inline(always)] #body),
                _ => unreachable!("the analysis checked the arguments"),
            };
            parse_quote_spanned!(span=> #runtime::team::#function(#frozen, #(#ranges,)* #rest))
        }
        _ => unreachable!("the analysis checked the arguments"),
    }
}

impl Translator<'_> {
    pub(super) fn team_call(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let Expr::MethodCall(call) = expr else {
            unreachable!("the caller matched a method call")
        };
        let (runtime, method, line) = (
            self.runtime,
            call.method.clone(),
            line_of(call.method.span()),
        );
        let mut arguments = Vec::from_iter(call.args.iter().cloned());
        if let (true, [number, extents, init]) = (method == "scratch", &mut arguments[..]) {
            let (slot, syntax) = (
                self.new_slot(init.span()),
                [self.expr(extents)?, self.expr(init)?],
            );
            *expr = parse_quote!(#runtime::team::shadow::scratch(#extents, #init));
            Self::observe(expr, slot);
            let [extents, init] = syntax;
            return Ok(
                quote!(Expr::Scratch { number: #number, extents: &#extents, init: &#init, ty: #slot, line: #line }),
            );
        }
        let [_, nests, Expr::Array(array), rest @ ..] = &mut arguments[..] else {
            unreachable!("the analysis checked the arguments")
        };
        let mut ranges = Vec::new();
        for range in &mut array.elems {
            let Expr::Range(syn::ExprRange {
                start: Some(start),
                end: Some(end),
                ..
            }) = range
            else {
                unreachable!("as above")
            };
            let (start, end) = (self.expr(start)?, self.expr(end)?);
            ranges.push(quote!([#start, #end]));
        }
        let syntax = rest
            .iter_mut()
            .map(|argument| self.expr(argument))
            .collect::<Result<Vec<_>>>()?;
        let (function, checked) = loop_head(runtime, &method, &Expr::Array(array.clone()));
        *expr = parse_quote_spanned!(method.span()=> #runtime::team::shadow::#function(#(#checked,)* #(#rest),*));
        let slot = (method != "for_each").then(|| self.new_slot(method.span()));
        slot.into_iter()
            .for_each(|slot| Self::observe_call(expr, slot));
        let (body, action) = match &syntax[..] {
            [reducer, body] => (body, quote!(Reduce { reducer: #reducer, slot: #slot })),
            [reducer, body, kind, store] => (
                body,
                quote!(Scan { reducer: #reducer, slot: #slot, kind: #kind, store: #store }),
            ),
            _ => (&syntax[0], quote!(ForEach)),
        };
        Ok(
            quote!(Expr::TeamLoop { ranges: &[#(#ranges),*], body: &#body, nests: #nests, action: &TeamAction::#action, line: #line }),
        )
    }
}
