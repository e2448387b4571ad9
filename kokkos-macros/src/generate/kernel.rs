//! Puts the parts of a kernel together.

use super::translate::{Translator, optional};
use super::{binding, cpu};
use crate::analyse::{Analysis, Capture, Subscript, Write};
use crate::parse::KernelInput;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Result};

pub(crate) fn kernel(kernel: &KernelInput, analysis: &Analysis) -> Result<TokenStream> {
    let KernelInput { runtime, output, .. } = kernel;
    let indices: Vec<Ident> = kernel.indices.iter().map(|index| index.name.clone()).collect();
    let index_types = kernel
        .indices
        .iter()
        .filter_map(|index| index.annotation.as_ref().map(|annotation| quote!(let _: #annotation = 0usize;)));
    let [captures, signature, run, facts, syntax, fast] =
        ["captures", "signature", "run", "facts", "syntax", "fast"]
            .map(|name| Ident::new(&format!("__kokkos_{name}"), Span::mixed_site()));

    let mut probe = kernel.body.clone();
    let mut translator = Translator::new(runtime, &analysis.captures, &indices);
    let body_syntax = translator.expr(&mut probe)?;
    binding::dereference_captures(&mut probe, &analysis.captures, false);
    let mut body = kernel.body.clone();
    cpu::prepare(&mut body, runtime, &analysis.captures, &indices, &fast);

    let bindings = binding::pattern(&analysis.captures);
    let read_facts =
        translator.facts(&quote!(#signature.probe(|#bindings, [#(#indices),*]| #output { #probe });));
    let capture_list = analysis.captures.iter().map(|capture| capture_expression(runtime, capture));
    let usages = analysis.captures.iter().map(usage);
    let hygiene = hygiene_checks(runtime, &analysis.mentions);
    let index_names = indices.iter().map(Ident::to_string);
    let cost = optional(analysis.cost);
    Ok(quote!({
        #hygiene
        #(#index_types)*
        let #captures = {
            #[allow(unused_imports)]
            use #runtime::{CaptureReference as _, CaptureValue as _, CaptureView as _};
            #runtime::Captures::NONE #(.with(#capture_list))*
        };
        let #signature = #captures.signature();
        // The first lints are about generated code; the others ask for what kernels lack.
        #[allow(unused_parens, unused_braces, clippy::borrow_deref_ref, clippy::explicit_auto_deref)]
        #[allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::manual_range_contains, clippy::manual_swap)]
        let #run = #signature.body(#[inline(always)] move |#bindings, #fast, [#(#indices),*]| #output {
            #[allow(unused_imports)]
            use #runtime::methods::Powi as _;
            #body
        });
        // The body above has had its warnings.
        #[allow(warnings, unused, overflowing_literals, arithmetic_overflow, unconditional_panic)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        let #facts = #signature.facts(|#signature| { #read_facts });
        let #syntax = {
            use #runtime::syntax::*;
            // Line numbers carry the user's spans, which lints would mistake for the user's literals.
            #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            static SYNTAX: KernelSyntax = KernelSyntax {
                file: ::core::file!(),
                line: ::core::line!(),
                checks_overflow: ::core::cfg!(debug_assertions),
                indices: &[#(#index_names),*],
                captures: &[#(#usages),*],
                body: &#body_syntax,
                cost: #cost,
            };
            &SYNTAX
        };
        // SAFETY: all three come from one body, which has passed the write rule.
        unsafe { #runtime::Kernel::new(#captures, #syntax, #run, #facts) }
    }))
}

fn capture_expression(runtime: &TokenStream, capture: &Capture) -> TokenStream {
    let (root, fields) = (&capture.path.root, &capture.path.fields);
    let span = Span::call_site().located_at(root.span());
    if capture.write() != Write::Never {
        return quote_spanned!(span=> #root #(.#fields)*.only_a_view_can_be_written_by_a_kernel());
    }
    let roots = &capture.roots;
    let is_constant = match capture.path.looks_constant() {
        true => quote!(#runtime::probe::is_constant(|| { #(let _borrowed = &#roots;)* })),
        false => quote!(false),
    };
    quote_spanned!(span=> (&&&#runtime::Candidate(&#root #(.#fields)*)).capture(#is_constant))
}

fn usage(capture: &Capture) -> TokenStream {
    let (name, escapes) = (&capture.name, capture.escape.is_some());
    let write = format_ident!("{}", format!("{:?}", capture.write()));
    let sites = capture.sites.iter().map(|site| {
        let subscripts = site.subscripts.iter().map(|subscript| match *subscript {
            Subscript::Bare(index) => quote!(Subscript::Near { index: #index, offset: 0 }),
            Subscript::Shifted(index, offset) => quote!(Subscript::Near { index: #index, offset: #offset }),
            Subscript::Other => quote!(Subscript::Other),
        });
        quote!(&[#(#subscripts),*])
    });
    quote!(Usage { name: #name, write: Write::#write, escapes: #escapes, sites: &[#(#sites),*] })
}

/// Fails to compile unless each use of a name means the binding that the analysis took it for.
fn hygiene_checks(runtime: &TokenStream, mentions: &[Vec<Ident>]) -> TokenStream {
    let token = quote!(#runtime::probe::TwoVariablesInThisKernelShareANameSoRenameOne);
    let checks = mentions.iter().map(|mentions| {
        let (binding, uses) = (&mentions[0], &mentions[1..]);
        quote!({ let #binding = #token; let _: &[&#token] = &[#(&#uses),*]; })
    });
    quote!(#[allow(warnings, clippy::all, clippy::pedantic, clippy::restriction)] let () = { #(#checks)* };)
}
