//! Puts the expansion of a `device_fn!` together.
//!
//! It is a function of two parameters: its captures, and the tuple of its arguments. For
//! `device_fn!(|t: f64| a * t)` the expansion is:
//!
//! ```text
//! {
//!     let () = { /* The hygiene checks. */ };
//!     let captures = Captures::NONE.with(/* a */);
//!     let signature = captures.device_signature::<(f64,), _>();
//!     let run = signature.body(move |((), capture_0), (t,)| *capture_0 * t);
//!     let describe = move || FunctionDescription { /* The syntax and the probe. */ };
//!     unsafe { signature.join(captures, run, describe) }
//! }
//! ```

use super::device::Translator;
use super::function::FunctionSyntax;
use super::{binding, cpu, gathering};
use crate::analyse::{self, BodyKind, CaptureTable};
use crate::emit::{allow_all_lints, generated_name, never_run};
use crate::hygiene::{Twins, hygiene_checks};
use crate::parse::ClosureInput;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Pat, Result, ReturnType, Type, parse_quote};

pub(crate) fn device_fn(input: ClosureInput, twins: &Twins) -> Result<TokenStream> {
    let ClosureInput {
        runtime,
        attributes,
        mut parameters,
        output,
        mut body,
    } = input;
    if let Some(attribute) = attributes.first() {
        let message = "put this attribute on the kernel that calls the function";
        return Err(Error::new_spanned(attribute, message));
    }
    let kind = BodyKind::DeviceFn;
    analyse::normalise(kind, twins, &mut parameters, &mut body)?;
    let analysis = analyse::function(kind, &mut parameters, &mut body)?;
    let table = &analysis.captures;
    let warnings = warn_of_references(&runtime, &parameters);
    let (patterns, types) = split_off_types(parameters);

    let captures = generated_name("captures");
    let signature = generated_name("signature");
    let run = generated_name("run");
    let describe = generated_name("describe");

    let hygiene_checks = hygiene_checks(&runtime, &analysis.mentions);
    let capture_list = gathering::capture_list(&runtime, kind, table);
    let folded_constants = binding::folded_constants(&runtime, table);
    let bindings = binding::captures_parameter(table);
    let description = description(&runtime, &signature, table, &patterns, &output, &body)?;
    let cpu::ClosureBody { prologue, body, .. } =
        cpu::prepare_closure(&runtime, kind, table, &[], &body);
    let allow_kernel_lints = cpu::allow_kernel_lints();
    let allow_all_lints = allow_all_lints();
    Ok(quote!({
        #hygiene_checks
        #warnings
        let #captures = #capture_list;
        #folded_constants
        let #signature = #captures.device_signature::<(#(#types,)*), _>();
        #allow_kernel_lints
        let #run = #signature.body(
            #[inline(always)]
            move |#bindings, (#(#patterns,)*)| #output {
                #prologue
                #body
            }
        );
        #allow_all_lints
        let #describe = move || #description;
        // SAFETY: both closures come from one body, which writes no capture.
        unsafe { #signature.join(#captures, #run, #describe) }
    }))
}

/// A warning for each parameter that is a reference. Its lifetime outlasts the kernel, so nearly
/// every call fails, with an error of rustc's that names no cure. One with a constant works.
fn warn_of_references(runtime: &TokenStream, parameters: &[Pat]) -> TokenStream {
    let mut warnings = TokenStream::new();
    for parameter in parameters {
        if let Pat::Type(typed) = parameter
            && let Type::Reference(reference) = &*typed.ty
            && reference.lifetime.is_none()
        {
            let span = reference.span();
            warnings.extend(quote_spanned!(span=> let () = #runtime::probe::REFERENCE_PARAMETER;));
        }
    }
    warnings
}

/// The pattern and the type of each parameter. A type that the user did not give is `_`.
fn split_off_types(parameters: Vec<Pat>) -> (Vec<Pat>, Vec<TokenStream>) {
    let mut patterns = Vec::new();
    let mut types = Vec::new();
    for parameter in parameters {
        if let Pat::Type(typed) = parameter {
            patterns.push(*typed.pat);
            types.push(typed.ty.into_token_stream());
        } else {
            patterns.push(parameter);
            types.push(quote!(_));
        }
    }
    (patterns, types)
}

/// An expression for the `FunctionDescription`. The variable `signature` must be in scope there.
fn description(
    runtime: &TokenStream,
    signature: &Ident,
    captures: &CaptureTable,
    patterns: &[Pat],
    output: &ReturnType,
    body: &Expr,
) -> Result<TokenStream> {
    let mut translator = Translator::new(runtime, captures);
    let mut tuple_pattern: Pat = parse_quote!((#(#patterns,)*));
    let pattern_syntax = translator.irrefutable_pattern(&mut tuple_pattern)?;
    let arguments_slot = translator.new_slot(body.span());
    let output_slot = translator.new_slot(body.span());
    let mut probe = body.clone();
    let body_syntax = translator.expr(&mut probe)?;
    binding::dereference_for_probe(&mut probe, captures);

    let arguments = generated_name("arguments");
    let arguments_slot_name = Translator::slot_name(arguments_slot, body.span());
    let output_slot_name = Translator::slot_name(output_slot, body.span());
    let bindings = binding::captures_parameter(captures);
    let probe = never_run(quote! {
        let #tuple_pattern = #arguments_slot_name.sees(#arguments);
        #probe
    });
    let facts = translator.facts(&quote! {
        #signature.returns(#output_slot_name);
        let _ = #signature.body(|#bindings, #arguments| #output #probe);
    });

    let capture_names = captures.iter().map(|capture| &capture.name);
    let syntax = FunctionSyntax {
        name: "device_fn".into(),
        span: Span::call_site(),
        captures: Some(quote!(&[#(#capture_names),*])),
        parameters: vec![quote!((#pattern_syntax, #arguments_slot))],
        mutates_receiver: false,
        tracks_caller: false,
        output_slot,
        body: body_syntax,
    };
    let syntax = syntax.to_static(runtime);
    Ok(quote! {
        #runtime::ir::FunctionDescription {
            syntax: #syntax,
            captures: #signature.captures(),
            facts: { #facts }
        }
    })
}
