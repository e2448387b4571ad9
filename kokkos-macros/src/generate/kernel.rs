//! Puts the expansion of a kernel together. For `kernel!(|i| y[i] = 2.0 * x[i])` it is:
//!
//! ```text
//! {
//!     let () = { /* The hygiene checks. */ };
//!     let captures = Gathering::new(|| Captures::NONE.with(/* y */).with(/* x */));
//!     let signature = captures.signature();
//!     let run = signature.body(move |(((), mut capture_0), capture_1), flags, [i]| {
//!         /* The CPU's copy of the body. */
//!     });
//!     let together = ();    // Or the lockstep form of the body, if it has one.
//!     let facts = signature.move_the_closure_…(|signature| { /* The probe. */ });
//!     let syntax = {
//!         static SYNTAX: KernelSyntax = KernelSyntax { indices: &["i"], body: &…, … };
//!         &SYNTAX
//!     };
//!     let scratch = [];     // The size of each of a team's scratch arrays.
//!     unsafe {
//!         Kernel::<_, ForRanges>::new(
//!             captures, syntax, (run, together), facts, &scratch, &CUDA_CHECK,
//!         )
//!     }
//! }
//! ```
//!
//! `signature` has no value of interest. It carries the types of the captures to each closure.

use super::cpu;
use super::device::Translator;
use super::{binding, gathering, team};
use crate::analyse::{self, Analysis, BodyKind, Capture, Subscript};
use crate::emit::{allow_all_lints, generated_name, never_run, option_tokens};
use crate::hygiene::{Twins, hygiene_checks};
use crate::parse::{ClosureInput, index_parameter};
use crate::predict;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Attribute, Error, Expr, Ident, Pat, Result, ReturnType, Type};

/// Expands `kernel!`, `team_kernel!` or `host_kernel!`.
pub(crate) fn kernel(kind: BodyKind, input: ClosureInput, twins: &Twins) -> Result<TokenStream> {
    let ClosureInput {
        runtime,
        attributes,
        mut parameters,
        output,
        mut body,
    } = input;
    analyse::normalise(kind, twins, &mut parameters, &mut body)?;
    let parameters = KernelParameters::read(kind, &parameters)?;
    let math = math_mode(&attributes)?;
    let analysis = analyse::kernel(kind, parameters.team, &parameters.indices, &mut body)?;
    // A host kernel may index types of its own, so it keeps all its checks.
    let mut lent = Vec::new();
    if kind != BodyKind::HostKernel {
        lent = predict::in_kernel(&analysis.captures, &parameters.indices, &mut body);
    }
    let kernel = AnalysedKernel {
        runtime,
        kind,
        math,
        indices: parameters.indices,
        annotations: parameters.annotations,
        output,
        body,
        analysis,
        lent,
    };
    kernel.expand()
}

struct KernelParameters {
    team: Option<Ident>,
    indices: Vec<Ident>,
    /// The types that the user gave to any of the parameters.
    annotations: Vec<Type>,
}

impl KernelParameters {
    fn read(kind: BodyKind, patterns: &[Pat]) -> Result<Self> {
        let mut names = Vec::new();
        let mut annotations = Vec::new();
        for (position, pattern) in patterns.iter().enumerate() {
            let (name, annotation) = index_parameter(position, pattern)?;
            names.push(name);
            annotations.extend(annotation.cloned());
        }
        for (position, name) in names.iter().enumerate() {
            if names[..position].contains(name) {
                let message = format!("two indices are named `{name}`; rename one");
                return Err(Error::new_spanned(name, message));
            }
        }

        let mut team = None;
        if kind == BodyKind::TeamKernel {
            if names.len() < 2 {
                let message = "a team kernel takes its team and its index: `|team, r|`";
                return Err(Error::new(Span::call_site(), message));
            }
            team = Some(names.remove(0));
        } else if names.is_empty() {
            let message = "a kernel takes its index: `|i|`, or `|_|` to ignore it";
            return Err(Error::new(Span::call_site(), message));
        }
        Ok(Self {
            team,
            indices: names,
            annotations,
        })
    }
}

/// The variant of the runtime's `Math` that the closure's attributes ask for.
fn math_mode(attributes: &[Attribute]) -> Result<TokenStream> {
    let mut is_fast = false;
    for attribute in attributes {
        match attribute.meta.require_path_only() {
            Ok(path) if path.is_ident("fast_math") => is_fast = true,
            Ok(path) if path.is_ident("contract") => {}
            _ => {
                let message = "a kernel takes only `#[contract]` or `#[fast_math]`";
                return Err(Error::new_spanned(attribute, message));
            }
        }
    }
    if attributes.is_empty() {
        Ok(quote!(Exact))
    } else if is_fast {
        Ok(quote!(Fast))
    } else {
        Ok(quote!(Contract))
    }
}

/// A kernel that has passed the write rule.
struct AnalysedKernel {
    runtime: TokenStream,
    kind: BodyKind,
    math: TokenStream,
    indices: Vec<Ident>,
    annotations: Vec<Type>,
    output: ReturnType,
    /// The body as the analysis left it, with generated names in place of its captures.
    body: Expr,
    analysis: Analysis,
    /// The numbers of the captures that the CPU's fast loop lends to marked functions.
    lent: Vec<usize>,
}

/// What a device needs of a body.
struct DeviceForm {
    /// The constant for the body's syntax.
    syntax: TokenStream,
    /// Statements that hold the probe, and evaluate to what it learns.
    facts: TokenStream,
}

impl AnalysedKernel {
    fn is_host_only(&self) -> bool {
        self.kind == BodyKind::HostKernel
    }

    fn expand(&self) -> Result<TokenStream> {
        let runtime = &self.runtime;
        let table = &self.analysis.captures;
        let captures = generated_name("captures");
        let signature = generated_name("signature");
        let run = generated_name("run");
        let together = generated_name("together");
        let facts = generated_name("facts");
        let syntax = generated_name("syntax");
        let scratch = generated_name("scratch");

        let hygiene_checks = hygiene_checks(runtime, &self.analysis.mentions);
        let annotations = &self.annotations;
        let declare_scratch = team::declare_scratch(runtime, &self.analysis.scratch_extents);
        let scratch_sizes = team::scratch_sizes(self.analysis.scratch_extents.len());
        let stand_ins = binding::stand_ins(runtime, table);
        let capture_list = gathering::capture_list(runtime, self.kind, table);
        let folded_constants = binding::folded_constants(runtime, table);

        let device_form = self.device_form(&signature)?;
        let read_facts = &device_form.facts;
        let mut cpu_body =
            cpu::prepare_closure(runtime, self.kind, table, &self.indices, &self.body);
        cpu_body.lend(runtime, table, &self.lent);
        let cpu_closure = self.cpu_closure(&cpu_body);
        let lockstep_closure = self.lockstep_closure(&signature, &cpu_body.prologue);
        let kernel_syntax = self.kernel_syntax(&device_form.syntax);

        let policy_marker = if self.kind == BodyKind::TeamKernel {
            quote!(ForTeams)
        } else {
            quote!(ForRanges)
        };
        let allow_kernel_lints = cpu::allow_kernel_lints();
        let allow_all_lints = allow_all_lints();
        Ok(quote!({
            #hygiene_checks
            // An index is always a `usize`, so rustc refuses any other type that is given to one.
            #(let _: #annotations = 0usize;)*
            #declare_scratch
            #stand_ins
            let #captures = #runtime::Gathering::new(|| #capture_list);
            #folded_constants
            let #signature = #captures.signature();
            #allow_kernel_lints
            let #run = #signature.body(#cpu_closure);
            #allow_all_lints
            let #together = #lockstep_closure;
            #allow_all_lints
            let #facts = #signature
                .move_the_closure_into_the_kernel_or_use_device_fn_and_call(
                    |#signature| { #read_facts }
                );
            #allow_all_lints
            let #syntax = #kernel_syntax;
            let #scratch = #scratch_sizes;
            // SAFETY: all of these come from one body, which has passed the write rule.
            unsafe {
                #runtime::Kernel::<_, #runtime::#policy_marker>::new(
                    #captures,
                    #syntax,
                    (#run, #together),
                    #facts,
                    &#scratch,
                    &#runtime::CUDA_CHECK
                )
            }
        }))
    }

    fn device_form(&self, signature: &Ident) -> Result<DeviceForm> {
        let captures = &self.analysis.captures;
        let indices = &self.indices;
        let mut translator = Translator::new(&self.runtime, captures);
        // No device runs a host kernel, so it has an empty body and nothing to probe.
        if self.is_host_only() {
            return Ok(DeviceForm {
                syntax: quote!(Expr::Tuple(&[])),
                facts: translator.facts(&TokenStream::new()),
            });
        }

        translator.acts_as_one = self.kind == BodyKind::TeamKernel;
        let mut probe = self.body.clone();
        let syntax = translator.expr(&mut probe)?;
        binding::dereference_for_probe(&mut probe, captures);
        let probe = never_run(probe);
        let bindings = binding::captures_parameter(captures);
        let output = &self.output;
        let facts = translator.facts(&quote! {
            #signature.probe(|#bindings, [#(#indices),*]| #output #probe);
        });
        Ok(DeviceForm { syntax, facts })
    }

    /// The closure that the CPU calls for each index.
    fn cpu_closure(&self, cpu_body: &cpu::ClosureBody) -> TokenStream {
        // A host kernel borrows the variables that the analysis did not capture, such as those in
        // the arguments of the user's macros.
        let move_keyword = if self.is_host_only() {
            TokenStream::new()
        } else {
            quote!(move)
        };
        let bindings = binding::captures_parameter(&self.analysis.captures);
        let fast = cpu::fast_flag();
        let may_split = cpu::may_split_flag();
        let indices = &self.indices;
        let output = &self.output;
        let prologue = &cpu_body.prologue;
        let body = &cpu_body.body;
        quote! {
            #[inline(always)]
            #move_keyword |#bindings, (#fast, #may_split), [#(#indices),*]| #output {
                #prologue
                #body
            }
        }
    }

    /// The closure that runs several indices in lockstep, or `()` if the kernel has none.
    fn lockstep_closure(&self, signature: &Ident, prologue: &TokenStream) -> TokenStream {
        let runtime = &self.runtime;
        if self.kind == BodyKind::TeamKernel {
            return quote!(#runtime::lockstep::InTeamLoops);
        }
        if self.kind != BodyKind::Kernel {
            return quote!(());
        }
        let captures = &self.analysis.captures;
        let indices = &self.indices;
        match cpu::lockstep_closure(runtime, captures, indices, prologue, &self.body) {
            Some(closure) => quote!(#signature.together(#closure)),
            None => quote!(()),
        }
    }

    /// A block that evaluates to the `&'static KernelSyntax` with this `body`.
    fn kernel_syntax(&self, body: &TokenStream) -> TokenStream {
        let runtime = &self.runtime;
        let math = &self.math;
        let is_host_only = self.is_host_only();
        let index_names = self.indices.iter().map(Ident::to_string);
        let captures = self.analysis.captures.iter();
        let usages = captures.map(|capture| usage(capture, self.lent.contains(&capture.number)));

        let mut team = None;
        if self.kind == BodyKind::TeamKernel {
            let nests = self.analysis.nests;
            let scratches = self.analysis.scratch_extents.len();
            team = Some(quote!(TeamSyntax { nests: #nests, scratches: #scratches }));
        }
        let team = option_tokens(team);
        // A host kernel may hide any amount of work in an operator or a macro.
        let cost = if is_host_only {
            None
        } else {
            self.analysis.cost
        };
        let cost = option_tokens(cost);

        quote!({
            use #runtime::syntax::*;
            static DERIVATIONS: Derivations = Derivations::new();
            static SYNTAX: KernelSyntax = KernelSyntax {
                file: ::core::file!(),
                line: ::core::line!(),
                checks_overflow: ::core::cfg!(debug_assertions),
                math: Math::#math,
                is_host_only: #is_host_only,
                team: #team,
                indices: &[#(#index_names),*],
                captures: &[#(#usages),*],
                body: &#body,
                cost: #cost,
                derivations: &DERIVATIONS,
            };
            &SYNTAX
        })
    }
}

/// The constant that tells the launch how the kernel uses `capture`.
fn usage(capture: &Capture, is_lent: bool) -> TokenStream {
    let name = &capture.name;
    let write = format_ident!("{}", format!("{:?}", capture.write()));
    let escapes = capture.escape.is_some();
    let mut sites = Vec::new();
    for site in &capture.sites {
        let subscripts = site.subscripts.iter().map(subscript_syntax);
        sites.push(quote!(&[#(#subscripts),*]));
    }
    quote! {
        Usage {
            name: #name,
            write: Write::#write,
            escapes: #escapes,
            sites: &[#(#sites),*],
            is_lent: #is_lent
        }
    }
}

fn subscript_syntax(subscript: &Subscript) -> TokenStream {
    match subscript {
        Subscript::Bare(index) => quote!(Subscript::Near { index: #index, offset: 0 }),
        Subscript::Shifted(index, offset) => {
            quote!(Subscript::Near { index: #index, offset: #offset })
        }
        Subscript::Other => quote!(Subscript::Other),
    }
}
