//! Puts the parts of a kernel together.

use super::device::Translator;
use super::{binding, cpu, team};
use crate::analyse::{self, BodyKind, Capture, CaptureTable, Subscript, Write};
use crate::emit::generated_name;
use crate::emit::{allow_all_lints, never_run, option_tokens};
use crate::hygiene::{Twins, hygiene_checks};
use crate::parse::{ClosureInput, index_parameter};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, Error, Ident, Result};

pub(crate) fn kernel(owner: BodyKind, input: ClosureInput, twins: &Twins) -> Result<TokenStream> {
    let ClosureInput {
        runtime,
        attributes,
        mut parameters,
        output,
        mut body,
    } = input;
    let runtime = &runtime;
    analyse::normalise(owner, twins, &mut parameters, &mut body)?;
    let (mut indices, annotations): (Vec<Ident>, Vec<_>) = parameters
        .iter()
        .enumerate()
        .map(|(position, pattern)| index_parameter(position, pattern))
        .collect::<Result<_>>()?;
    for (position, index) in indices.iter().enumerate() {
        if indices[..position].contains(index) {
            return Err(Error::new_spanned(
                index,
                format!("two indices are named `{index}`; rename one"),
            ));
        }
    }
    let team = (owner == BodyKind::TeamKernel && !indices.is_empty()).then(|| indices.remove(0));
    if indices.is_empty() && owner == BodyKind::TeamKernel {
        return Err(Error::new(
            Span::call_site(),
            "a team kernel takes its team and its index: `|team, r|`",
        ));
    } else if indices.is_empty() {
        return Err(Error::new(
            Span::call_site(),
            "a kernel takes its index: `|i|`, or `|_|` to ignore it",
        ));
    }
    let (math, is_host_only) = (math(&attributes)?, owner == BodyKind::HostKernel);
    let analysis = analyse::kernel(owner, team.clone(), &indices, &mut body)?;
    let [captures, signature, run, facts, syntax, fast, scratch] = [
        "captures",
        "signature",
        "run",
        "facts",
        "syntax",
        "fast",
        "scratch",
    ]
    .map(generated_name);
    let bindings = binding::pattern(&analysis.captures);

    let mut translator = Translator::new(runtime, &analysis.captures, &indices);
    let (body_syntax, probe) = if is_host_only {
        (quote!(Expr::Tuple(&[])), quote!())
    } else {
        let mut probe = body.clone();
        let body_syntax = translator.expr(&mut probe)?;
        binding::dereference_captures(&mut probe, &analysis.captures, false);
        let probe = never_run(probe);
        (
            body_syntax,
            quote!(#signature.probe(|#bindings, [#(#indices),*]| #output #probe);),
        )
    };
    let read_facts = translator.facts(&probe);
    let prepare = |body: &mut syn::Expr, counts| {
        cpu::prepare_kernel(
            body,
            owner,
            runtime,
            &analysis.captures,
            &indices,
            &fast,
            counts,
        )
    };
    let mut plain = body.clone();
    prepare(&mut plain, false);
    let (prologue, literals) = prepare(&mut body, true);
    cpu::restore_macros(&mut body);

    let [first, values, together] = ["first", "values", "together"].map(generated_name);
    let lockstep = if let (BodyKind::Kernel, [index]) = (owner, &indices[..]) {
        cpu::lockstep::form(runtime, &plain, index, [&first, &values])
    } else {
        None
    };
    let lockstep = lockstep.map_or(quote!(()), |mut form| {
        cpu::restore_macros(&mut form);
        quote!(#signature.together(#[inline(always)] move |#bindings, #first, #values| {
            #prologue
            let #fast = true;
            #form
        }))
    });

    let constants = binding::constants(runtime, &analysis.captures);
    let stand_ins = binding::stand_ins(runtime, &analysis.captures);
    let list = capture_list(runtime, owner, &analysis.captures);
    let usages = analysis
        .captures
        .iter()
        .map(|capture| usage(capture, &literals.least_extents(capture.number)));
    let (hygiene, allow_all_lints, allow_kernel_lints) = (
        hygiene_checks(runtime, &analysis.mentions),
        allow_all_lints(),
        cpu::allow_kernel_lints(),
    );
    let (index_names, annotations) = (
        indices.iter().map(Ident::to_string),
        annotations.iter().flatten(),
    );
    let cost = option_tokens(analysis.cost.filter(|_| !is_host_only));
    let (nests, extents, scratches) = (
        analysis.nests,
        &analysis.scratch_extents,
        analysis.scratch_extents.len(),
    );
    let scratch_types = Vec::from_iter((0..scratches).map(team::scratch_type));
    let scratch_extents =
        Vec::from_iter((0..scratches).map(|number| generated_name(&format!("extents_{number}"))));
    let kind = if team.is_some() {
        quote!(ForTeams)
    } else {
        quote!(ForRanges)
    };
    let team =
        option_tokens(team.map(|_| quote!(TeamSyntax { nests: #nests, scratches: #scratches })));
    // A host kernel borrows what the analysis did not capture.
    let moves = (!is_host_only).then(|| quote!(move));
    Ok(quote!({
        #hygiene
        #(let _: #annotations = 0usize;)*
        #(let (#scratch_types, #scratch_extents) = (#runtime::team::ScratchType::UNKNOWN, #extents);)*
        #stand_ins
        let #captures = #runtime::Gathering::new(|| #list);
        #constants
        let #signature = #captures.signature();
        #allow_kernel_lints
        let #run = #signature.body(#[inline(always)] #moves |#bindings, #fast, [#(#indices),*]| #output {
            #prologue
            #body
        });
        #allow_all_lints
        let #together = #lockstep;
        #allow_all_lints
        let #facts = #signature.facts(|#signature| { #read_facts });
        #allow_all_lints
        let #syntax = {
            use #runtime::syntax::*;
            static SYNTAX: KernelSyntax = KernelSyntax {
                file: ::core::file!(),
                line: ::core::line!(),
                checks_overflow: ::core::cfg!(debug_assertions),
                math: Math::#math,
                is_host_only: #is_host_only,
                team: #team,
                indices: &[#(#index_names),*],
                captures: &[#(#usages),*],
                body: &#body_syntax,
                cost: #cost,
            };
            &SYNTAX
        };
        let #scratch = [#(#scratch_types.bytes(&#scratch_extents)),*];
        // SAFETY: all of these come from one body, which has passed the write rule.
        unsafe { #runtime::Kernel::<_, #runtime::#kind>::new(#captures, #syntax, (#run, #together), #facts, &#scratch) }
    }))
}

fn math(attributes: &[Attribute]) -> Result<TokenStream> {
    let is = |attribute: &Attribute, name: &str| {
        attribute
            .meta
            .require_path_only()
            .is_ok_and(|path| path.is_ident(name))
    };
    if let Some(unknown) = attributes
        .iter()
        .find(|attribute| !is(attribute, "contract") && !is(attribute, "fast_math"))
    {
        return Err(Error::new_spanned(
            unknown,
            "a kernel takes only `#[contract]` or `#[fast_math]`",
        ));
    }
    Ok(match attributes {
        [] => quote!(Exact),
        _ if attributes
            .iter()
            .any(|attribute| is(attribute, "fast_math")) =>
        {
            quote!(Fast)
        }
        _ => quote!(Contract),
    })
}

/// The expression that gathers the captures.
pub(super) fn capture_list(
    runtime: &TokenStream,
    owner: BodyKind,
    captures: &CaptureTable,
) -> TokenStream {
    let choices = if owner == BodyKind::HostKernel {
        quote!(for_host)
    } else {
        quote!(for_device)
    };
    let each = captures
        .iter()
        .map(|capture| capture_expression(runtime, owner, capture));
    quote!({
        #[allow(unused_imports)]
        use #runtime::#choices::*;
        #runtime::Captures::NONE #(.with(#each))*
    })
}

fn capture_expression(runtime: &TokenStream, owner: BodyKind, capture: &Capture) -> TokenStream {
    let (root, fields, roots) = (&capture.path.root, &capture.path.fields, &capture.roots);
    let span = Span::call_site().located_at(root.span());
    match capture.write() {
        Write::Never => {}
        Write::Shared | Write::Adds => {
            return quote_spanned!(span=> #root #(.#fields)*.only_a_view_takes_stores_and_atomics());
        }
        _ => {
            return quote_spanned!(span=> #root #(.#fields)*.only_a_view_can_be_written_by_a_kernel());
        }
    }
    // A `device_fn!` is described by its type alone, so it passes even constants as values.
    let embeds = owner != BodyKind::DeviceFn;
    let is_constant = match capture.path.looks_constant() {
        true => {
            quote!(#runtime::probe::is_constant(|| { #(let _borrowed = &#roots;)* }) && #embeds)
        }
        false => quote!(false),
    };
    quote_spanned!(span=> (&&&&&#runtime::Candidate(&#root #(.#fields)*)).capture(#is_constant))
}

fn usage(capture: &Capture, least: &[usize]) -> TokenStream {
    let (name, escapes) = (&capture.name, capture.escape.is_some());
    let write = format_ident!("{}", format!("{:?}", capture.write()));
    let sites = capture.sites.iter().map(|site| {
        let subscripts = site.subscripts.iter().map(|subscript| match *subscript {
            Subscript::Bare(index) => quote!(Subscript::Near { index: #index, offset: 0 }),
            Subscript::Shifted(index, offset) => {
                quote!(Subscript::Near { index: #index, offset: #offset })
            }
            Subscript::Other => quote!(Subscript::Other),
        });
        quote!(&[#(#subscripts),*])
    });
    quote!(Usage { name: #name, write: Write::#write, escapes: #escapes, sites: &[#(#sites),*], least_extents: &[#(#least),*] })
}
