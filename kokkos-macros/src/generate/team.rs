//! The code for a team's methods.
//!
//! The analysis leaves each call in one of these forms:
//!
//! ```text
//! TEAM.scratch(number, extents, init)
//! TEAM.for_each(frozen, nests, [ranges], body)
//! TEAM.reduce(frozen, nests, [ranges], reducer, body)
//! TEAM.scan(frozen, nests, [range], reducer, value, kind, store)
//! ```
//!
//! On the CPU one thread does a whole team's work, so each loop is a call of a plain function:
//!
//! ```text
//! team::for_each(frozen, team::bounds(0..n), #[inline(always)] |c| …)
//! ```
//!
//! The probe calls the function of the same name in `team::shadow`. A device gets an
//! `Expr::TeamLoop` or an `Expr::Scratch`.

use super::device::Translator;
use crate::analyse::TEAM;
use crate::emit::{generated_name, line_of};
use crate::inspect::plain_name;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Expr, ExprArray, ExprMethodCall, ExprRange, Ident, Result, parse_quote, parse_quote_spanned,
};

const CHECKED: &str = "the analysis checked the arguments";

pub(super) fn is_team_call(call: &ExprMethodCall) -> bool {
    plain_name(&call.receiver).is_some_and(|name| name == TEAM)
}

/// The variable that carries the element type of a scratch array out of the body, where rustc
/// infers it, to the launch, which needs its size.
fn scratch_type_name(number: impl ToTokens) -> Ident {
    generated_name(&format!("scratch_type_{}", number.to_token_stream()))
}

fn scratch_extents_name(number: usize) -> Ident {
    generated_name(&format!("extents_{number}"))
}

/// Statements for before the body, which evaluate the `extents` of each scratch array on the host.
pub(super) fn declare_scratch(runtime: &TokenStream, extents: &[Expr]) -> TokenStream {
    let type_names = (0..extents.len()).map(scratch_type_name);
    let extents_names = (0..extents.len()).map(scratch_extents_name);
    quote! {
        #(let (#type_names, #extents_names) = (#runtime::team::ScratchType::UNKNOWN, #extents);)*
    }
}

/// An array of the sizes in bytes of the `count` scratch arrays, for after the body.
pub(super) fn scratch_sizes(count: usize) -> TokenStream {
    let type_names = (0..count).map(scratch_type_name);
    let extents_names = (0..count).map(scratch_extents_name);
    quote!([#(#type_names.bytes(&#extents_names)),*])
}

/// The name of the runtime's function for a loop, such as `reduce`, or `reduce_2` for two axes.
fn loop_function(method: &Ident, ranges: &ExprArray) -> Ident {
    let suffix = if ranges.elems.len() == 2 { "_2" } else { "" };
    format_ident!("{}{}", method, suffix)
}

/// The arguments that pass `ranges` to that function. The runtime checks them, and makes them
/// ranges of `usize`.
fn range_arguments(runtime: &TokenStream, method: &Ident, ranges: &ExprArray) -> Vec<TokenStream> {
    let mut arguments = Vec::new();
    for range in &ranges.elems {
        arguments.push(quote_spanned!(method.span()=> #runtime::team::bounds(#range)));
    }
    arguments
}

/// The range of a loop over one axis.
pub(super) fn only_range(call: &mut ExprMethodCall) -> &mut Expr {
    let Expr::Array(ranges) = &mut call.args[2] else {
        unreachable!("{CHECKED}")
    };
    &mut ranges.elems[0]
}

/// What the CPU runs in place of `call`.
pub(super) fn for_cpu(runtime: &TokenStream, call: &ExprMethodCall) -> Expr {
    let method = &call.method;
    let arguments: Vec<&Expr> = call.args.iter().collect();
    if method == "scratch" {
        let [number, extents, init] = &arguments[..] else {
            unreachable!("{CHECKED}")
        };
        let scratch_type = scratch_type_name(number);
        return parse_quote_spanned!(method.span()=> #scratch_type.make(#extents, #init));
    }

    let [frozen, _nests, Expr::Array(ranges), rest @ ..] = &arguments[..] else {
        unreachable!("{CHECKED}")
    };
    let rest = match rest {
        [body] => quote!(#[inline(always)] #body),
        // This is a reducer, or the width of a loop in lockstep.
        [setting, body] => quote!(#setting, #[inline(always)] #body),
        [reducer, value, kind, store] => {
            // One closure of a scan may read what the other writes, so they cannot exist at once.
            // Each is made for one step, and is gone before the next is made.
            let step = generated_name("step");
            quote!(#reducer, #kind, #[inline(always)] |#step| #step.value(#value).store(#store))
        }
        _ => unreachable!("{CHECKED}"),
    };
    let function = loop_function(method, ranges);
    let ranges = range_arguments(runtime, method, ranges);
    parse_quote_spanned!(method.span()=> #runtime::team::#function(#frozen, #(#ranges,)* #rest))
}

impl Translator<'_> {
    /// Translates `expr`, which is a call of one of the team's methods.
    pub(super) fn team_call(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let Expr::MethodCall(call) = expr else {
            unreachable!("the caller matched a method call")
        };
        let method = call.method.clone();
        let mut arguments: Vec<Expr> = call.args.iter().cloned().collect();
        if method == "scratch" {
            self.scratch(expr, &method, &mut arguments)
        } else {
            self.team_loop(expr, &method, &mut arguments)
        }
    }

    fn scratch(
        &mut self,
        expr: &mut Expr,
        method: &Ident,
        arguments: &mut [Expr],
    ) -> Result<TokenStream> {
        let [number, extents, init] = arguments else {
            unreachable!("{CHECKED}")
        };
        let slot = self.new_slot(init.span());
        let extents_syntax = self.expr(extents)?;
        let init_syntax = self.expr(init)?;

        let runtime = self.runtime;
        *expr = parse_quote!(#runtime::team::shadow::scratch(#extents, #init));
        Self::record_type(expr, slot);

        let line = line_of(method.span());
        Ok(quote! {
            Expr::Scratch {
                number: #number,
                extents: &#extents_syntax,
                init: &#init_syntax,
                ty: #slot,
                line: #line
            }
        })
    }

    fn team_loop(
        &mut self,
        expr: &mut Expr,
        method: &Ident,
        arguments: &mut [Expr],
    ) -> Result<TokenStream> {
        // Borrows are not checked in a probe, so it has no use for the frozen variables.
        let [_frozen, nests, Expr::Array(ranges), rest @ ..] = arguments else {
            unreachable!("{CHECKED}")
        };
        let mut range_syntaxes = Vec::new();
        for range in &mut ranges.elems {
            range_syntaxes.push(self.team_range(range)?);
        }
        let mut rest_syntaxes = Vec::new();
        let acted_as_one = self.acts_as_one;
        self.acts_as_one = nests.to_token_stream().to_string() == "true";
        for argument in rest.iter_mut() {
            rest_syntaxes.push(self.expr(argument)?);
        }
        self.acts_as_one = acted_as_one;

        let runtime = self.runtime;
        let function = loop_function(method, ranges);
        let ranges = range_arguments(runtime, method, ranges);
        *expr = parse_quote_spanned! {method.span()=>
            #runtime::team::shadow::#function(#(#ranges,)* #(#rest),*)
        };

        // A loop with a reducer needs a slot, from which the device learns that reducer's
        // functions.
        let (body, action) = match &rest_syntaxes[..] {
            [body] => (body, quote!(ForEach)),
            [reducer, body] => {
                let slot = self.record_call(expr, method.span());
                (body, quote!(Reduce { reducer: #reducer, slot: #slot }))
            }
            [reducer, body, kind, store] => {
                let slot = self.record_call(expr, method.span());
                let scan =
                    quote!(Scan { reducer: #reducer, slot: #slot, kind: #kind, store: #store });
                (body, scan)
            }
            _ => unreachable!("{CHECKED}"),
        };
        let line = line_of(method.span());
        Ok(quote! {
            Expr::TeamLoop {
                ranges: &[#(#range_syntaxes),*],
                body: &#body,
                nests: #nests,
                action: &TeamAction::#action,
                line: #line
            }
        })
    }

    fn team_range(&mut self, range: &mut Expr) -> Result<TokenStream> {
        let Expr::Range(ExprRange {
            start: Some(start),
            end: Some(end),
            ..
        }) = range
        else {
            unreachable!("{CHECKED}")
        };
        let start = self.expr(start)?;
        let end = self.expr(end)?;
        Ok(quote!([#start, #end]))
    }
}
