//! The shadow of one function.

use super::Marking;
use crate::emit::allow_all_lints;
use crate::generate::{Parameter, RENAMED_METHODS, describer, prepare_function};
use crate::inspect::identifiers;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Error, FnArg, GenericParam, Generics, Ident, Result, ReturnType, Signature,
    Type, Visibility, parse_quote,
};

pub(super) struct MarkedFunction<'a> {
    runtime: &'a TokenStream,
    signature: Signature,
    conditions: Vec<Attribute>,
    /// The closure that describes it, or an expression that stands in after an error. A trait may have none.
    describer: Option<TokenStream>,
}

fn parameter_slot(position: usize) -> Ident {
    format_ident!("__kokkos_parameter_{position}", span = Span::mixed_site())
}

/// `T: DeviceType` for each type parameter, which spares users from writing it.
pub(super) fn device_bounds(runtime: &TokenStream, generics: &Generics) -> Vec<TokenStream> {
    generics
        .type_params()
        .map(|parameter| &parameter.ident)
        .map(|name| quote!(#name: #runtime::ir::DeviceType))
        .collect()
}

impl<'a> MarkedFunction<'a> {
    /// Reads a function, and edits its attributes and body for the CPU. An unsupported body is noted in `marking`.
    pub(super) fn new(
        runtime: &'a TokenStream,
        attributes: &mut Vec<Attribute>,
        signature: &Signature,
        block: Option<&mut Block>,
        marking: &mut Marking<'_>,
    ) -> Result<Self> {
        if signature.asyncness.is_some()
            || signature.unsafety.is_some()
            || signature.variadic.is_some()
        {
            return Err(Error::new_spanned(
                signature,
                "a kernel cannot call an `async` or `unsafe` function; make it a plain one",
            ));
        }
        if identifiers(signature.output.to_token_stream())
            .iter()
            .any(|name| name == "impl")
        {
            return Err(Error::new_spanned(
                &signature.output,
                "a marked function cannot return `impl Trait`; name the type",
            ));
        }
        let conditions = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"))
            .cloned()
            .collect();
        let mut marked = Self {
            runtime,
            signature: signature.clone(),
            conditions,
            describer: None,
        };
        let Some(block) = block else {
            return Ok(marked);
        };
        let parameters = signature
            .inputs
            .iter()
            .enumerate()
            .map(|(position, input)| {
                let pattern = match input {
                    FnArg::Receiver(receiver) => {
                        let ident = receiver.self_token.into();
                        // In `&mut self` it is the target that is mutable, and not the variable.
                        let mutability =
                            receiver.mutability.filter(|_| receiver.reference.is_none());
                        syn::Pat::Ident(syn::PatIdent {
                            attrs: Vec::new(),
                            by_ref: None,
                            mutability,
                            ident,
                            subpat: None,
                        })
                    }
                    FnArg::Typed(typed) => (*typed.pat).clone(),
                };
                Parameter {
                    pattern,
                    slot: parameter_slot(position).into_token_stream(),
                }
            });
        let described = describer(
            runtime,
            marking.twins,
            signature,
            parameters.collect(),
            &marked.output(),
            parse_quote!(#block),
        );
        // A `const fn` can use neither our `Index` nor our methods.
        if described.is_ok() && signature.constness.is_none() {
            attributes.extend(Attribute::parse_outer.parse2(prepare_function(block, runtime)?)?);
        }
        if !attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("inline"))
        {
            attributes.push(parse_quote!(#[inline]));
        }
        marked.describer = Some(described.unwrap_or_else(|error| {
            marking.errors.push(error);
            quote!(|| ::core::unreachable!())
        }));
        Ok(marked)
    }

    fn output(&self) -> Type {
        match &self.signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, output) => (**output).clone(),
        }
    }

    pub(super) fn conditions(&self) -> TokenStream {
        self.conditions
            .iter()
            .map(ToTokens::to_token_stream)
            .collect()
    }

    /// The signature under another name, with plain parameters, and the names of those.
    fn renamed(&self, name: &Ident) -> (Signature, Vec<TokenStream>) {
        let mut signature = Signature {
            ident: name.clone(),
            constness: None,
            abi: None,
            ..self.signature.clone()
        };
        let names = signature
            .inputs
            .iter_mut()
            .enumerate()
            .map(|(position, input)| match input {
                FnArg::Receiver(receiver) => {
                    receiver
                        .mutability
                        .take_if(|_| receiver.reference.is_none());
                    receiver.self_token.to_token_stream()
                }
                FnArg::Typed(typed) => {
                    // The pattern's span makes errors about an argument equal those for the method itself.
                    let name =
                        format_ident!("__kokkos_argument_{position}", span = typed.pat.span());
                    typed.pat = parse_quote!(#name);
                    name.into_token_stream()
                }
            });
        let names = names.collect();
        (signature, names)
    }

    /// The shadow of a free function, which also says what function that is.
    pub(super) fn free_shadow(&self, visibility: &Visibility) -> TokenStream {
        let name = &self.signature.ident;
        // Lifetimes cannot always be given, and the call infers them and each `impl Trait`.
        let generics =
            self.signature
                .generics
                .params
                .iter()
                .filter_map(|parameter| match parameter {
                    GenericParam::Type(ty) => Some(&ty.ident),
                    GenericParam::Const(constant) => Some(&constant.ident),
                    GenericParam::Lifetime(_) => None,
                });
        let (_, arguments) = self.renamed(name);
        let finish = quote! {
            let __kokkos_original = #name::<#(#generics),*>;
            let _ = || __kokkos_original(#(#arguments),*);
            __kokkos_call.shadow_of(__kokkos_original)
        };
        self.shadow(visibility, &parse_quote!(in_kernel), &[], &finish)
    }

    /// The shadow in a trait's impl, which also states `check`. The trait has the method's other name.
    pub(super) fn implemented_shadow(
        &self,
        bounds: &[TokenStream],
        check: &TokenStream,
    ) -> TokenStream {
        let name = format_ident!("{}_in_kernel", self.signature.ident);
        self.shadow(
            &Visibility::Inherited,
            &name,
            bounds,
            &quote!(#check __kokkos_call),
        )
    }

    /// The shadow, called `name`, with further `bounds`. The statements of `finish` return `__kokkos_call`.
    fn shadow(
        &self,
        visibility: &Visibility,
        name: &Ident,
        bounds: &[TokenStream],
        finish: &TokenStream,
    ) -> TokenStream {
        let (runtime, output) = (self.runtime, self.output());
        let (mut signature, arguments) = self.renamed(name);
        ImplTraitBounds(runtime).visit_signature_mut(&mut signature);
        signature.output =
            parse_quote!(-> #runtime::probe::Call<#output, impl #runtime::probe::CalleeType>);
        let own_bounds = device_bounds(runtime, &signature.generics);
        let predicates = own_bounds
            .iter()
            .chain(bounds)
            .map(|bound| -> syn::WherePredicate { parse_quote!(#bound) });
        signature
            .generics
            .make_where_clause()
            .predicates
            .extend(predicates);
        let slots = (0..arguments.len()).map(parameter_slot);
        let body = self.describer.as_ref().map_or(quote!(;), |describer| {
            quote!({
                #(let #slots = #runtime::probe::Slot::of(&#arguments);)*
                let __kokkos_call = #runtime::probe::Call::to(#describer);
                #finish
            })
        });
        let (conditions, allow_all_lints) = (self.conditions(), allow_all_lints());
        quote!(#conditions #[doc(hidden)] #allow_all_lints #visibility #signature #body)
    }

    /// What a method gains: its shadow, and the name by which marked code calls it if that is another.
    pub(super) fn companions(
        &self,
        visibility: &Visibility,
        bounds: &[TokenStream],
    ) -> TokenStream {
        let name = &self.signature.ident;
        let mut items = self.shadow(
            visibility,
            &format_ident!("{}_in_kernel", name),
            bounds,
            &quote!(__kokkos_call),
        );
        if RENAMED_METHODS.iter().any(|renamed| name == renamed) {
            let ((signature, arguments), conditions) = (
                self.renamed(&format_ident!("kokkos_{name}")),
                self.conditions(),
            );
            let allow_all_lints = allow_all_lints();
            items.extend(quote!(#conditions #[doc(hidden)] #[inline] #allow_all_lints #visibility #signature { Self::#name(#(#arguments),*) }));
        }
        items
    }

    /// An expression for its `Callee`, where no shadow can stand. `edit` adapts the tokens to that place.
    pub(super) fn callee(&self, edit: impl Fn(TokenStream) -> TokenStream) -> TokenStream {
        let (runtime, describer) = (self.runtime, &self.describer);
        let types = self.signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => &receiver.ty,
            FnArg::Typed(typed) => &typed.ty,
        });
        let slots = (0..self.signature.inputs.len()).map(parameter_slot);
        edit(quote!({
            #(let #slots = #runtime::probe::Slot::<#types, ()>::EMPTY;)*
            #runtime::probe::Call::<(), _>::to(#describer).callee()
        }))
    }
}

/// Adds `DeviceType` to each `impl Trait`.
struct ImplTraitBounds<'a>(&'a TokenStream);

impl VisitMut for ImplTraitBounds<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(anonymous) = ty {
            let runtime = self.0;
            *ty = parse_quote!((#anonymous + #runtime::ir::DeviceType));
        }
    }
}
