//! The shadow of one function.
//!
//! For `fn scale<T: Real>(&self, by: T) -> T`, the shadow is:
//!
//! ```text
//! fn scale_marked_kokkos_function<T: Real>(&self, argument_1: T) -> Call<T, impl CalleeType>
//! where
//!     T: DeviceType,
//! {
//!     let parameter_0 = Slot::of(&self);
//!     let parameter_1 = Slot::of(&argument_1);
//!     let call = Call::to(move || FunctionDescription { … });
//!     call
//! }
//! ```
//!
//! The closure is the function's *describer*. It holds only slots, which have no size, so the
//! runtime can make it from the shadow's result type alone, and never needs to run the shadow.

use super::inline::set_inlining;
use super::valueless::{ValuelessTypes, are_valueless};
use super::{Marking, literals};
use crate::emit::{allow_all_lints, generated_name, shadow_name};
use crate::generate::{Parameter, describer, force_inline, prepare_function};
use crate::inspect::identifiers;
use crate::predict;
use crate::standard::is_renamed;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Error, FnArg, GenericParam, Generics, Ident, Pat, PatIdent, Receiver, Result,
    ReturnType, Signature, Type, Visibility, parse_quote,
};

/// A function under `#[kokkos::function]`, with all that is needed to write its shadow.
pub(super) struct MarkedFunction<'a> {
    runtime: &'a TokenStream,
    signature: Signature,
    cfg_attributes: TokenStream,
    /// The closure that describes its body. A method that a trait only declares has none.
    describer: Option<TokenStream>,
}

impl<'a> MarkedFunction<'a> {
    /// Reads a function, and edits its `attributes` and `body` for the CPU. If a device cannot run
    /// that body, the error goes to `marking`, and the function still gets a shadow.
    pub(super) fn new(
        runtime: &'a TokenStream,
        attributes: &mut Vec<Attribute>,
        signature: &Signature,
        body: Option<&mut Block>,
        marking: &mut Marking<'_>,
    ) -> Result<Self> {
        check_signature(signature)?;
        let cfg_attributes = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"));
        let mut marked = Self {
            runtime,
            signature: signature.clone(),
            cfg_attributes: quote!(#(#cfg_attributes)*),
            describer: None,
        };
        let Some(body) = body else {
            return Ok(marked);
        };

        let wrong_literals = literals::mend(&marking.generics, signature, body);
        marking.errors.extend(wrong_literals);

        // The description and the CPU's copy must have the same predictions.
        let mut predicted = body.clone();
        predict::in_function(signature, &mut predicted);
        let described = describer(
            runtime,
            marking.twins,
            signature,
            attributes,
            parameters(signature),
            &marked.output(),
            parse_quote!(#predicted),
        );
        set_inlining(attributes, &signature.ident, body);
        // A `const fn` keeps its body, since it can call neither our `Index` nor our methods.
        if described.is_ok() && signature.constness.is_none() {
            *body = predicted;
            let lint_attributes = prepare_function(body, runtime)?;
            attributes.extend(Attribute::parse_outer.parse2(lint_attributes)?);
        }
        marked.describer = match described {
            Ok(describer) => Some(describer),
            Err(error) => {
                marking.errors.push(error);
                Some(quote!(|| ::core::unreachable!()))
            }
        };
        Ok(marked)
    }

    /// The function's `#[cfg]` attributes, which everything that is generated from it needs too.
    pub(super) fn cfg_attributes(&self) -> &TokenStream {
        &self.cfg_attributes
    }

    fn output(&self) -> Type {
        match &self.signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, output) => (**output).clone(),
        }
    }

    /// The names of its generic parameters, as a call would give them.
    fn generic_arguments(&self) -> Vec<&Ident> {
        let mut arguments = Vec::new();
        for parameter in &self.signature.generics.params {
            match parameter {
                GenericParam::Type(ty) => arguments.push(&ty.ident),
                GenericParam::Const(constant) => arguments.push(&constant.ident),
                // Rust does not always allow a lifetime to be given.
                GenericParam::Lifetime(_) => {}
            }
        }
        arguments
    }

    /// The shadow of a free function.
    ///
    /// A function that is not marked can hide this one and leave its shadow in sight. So the shadow
    /// also says which function it belongs to, for the runtime to compare with the one called.
    pub(super) fn free_shadow(&self, visibility: &Visibility) -> TokenStream {
        let name = &self.signature.ident;
        let generic_arguments = self.generic_arguments();
        let (_, arguments) = self.signature_named(name);
        let ending = quote! {
            let __kokkos_original = #name::<#(#generic_arguments),*>;
            // This call lets rustc infer the lifetimes, and the type of each `impl Trait`.
            let _ = || __kokkos_original(#(#arguments),*);
            __kokkos_call.shadow_of(__kokkos_original)
        };
        self.shadow(visibility, &parse_quote!(in_kernel), &[], &ending)
    }

    /// The shadow of a method in an impl of a marked trait, with the statement `check` in it.
    pub(super) fn implemented_shadow(
        &self,
        bounds: &[TokenStream],
        check: &TokenStream,
    ) -> TokenStream {
        let name = shadow_name(&self.signature.ident);
        let ending = quote!(#check __kokkos_call);
        self.shadow(&Visibility::Inherited, &name, bounds, &ending)
    }

    /// What a method gains in an inherent impl or in a trait: its shadow, and perhaps an alias.
    pub(super) fn companions(
        &self,
        visibility: &Visibility,
        bounds: &[TokenStream],
    ) -> TokenStream {
        let name = &self.signature.ident;
        let mut items = self.method_shadow(visibility, bounds);
        // The CPU's copy renames `map` too, where that is given a function.
        if is_renamed(name) || name == "map" {
            items.extend(self.alias(visibility));
        }
        items
    }

    pub(super) fn method_shadow(
        &self,
        visibility: &Visibility,
        bounds: &[TokenStream],
    ) -> TokenStream {
        let name = shadow_name(&self.signature.ident);
        self.shadow(visibility, &name, bounds, &quote!(__kokkos_call))
    }

    /// Marked code calls any method `powi` as `kokkos_powi`, whatever its receiver. So a method of
    /// the user's with one of those names needs an alias that forwards to it.
    fn alias(&self, visibility: &Visibility) -> TokenStream {
        let name = &self.signature.ident;
        let (mut signature, arguments) = self.signature_named(&format_ident!("kokkos_{name}"));
        // A method that a trait only declares may take or return a `Self` of unknown size.
        if self.describer.is_none() && !signature.receiver().is_some_and(is_reference) {
            let predicates = &mut signature.generics.make_where_clause().predicates;
            predicates.push(parse_quote!(Self: Sized));
        }
        let generic_arguments = self.generic_arguments();
        let cfg_attributes = &self.cfg_attributes;
        let allow_all_lints = allow_all_lints();
        let force_inline = force_inline();
        quote! {
            #cfg_attributes
            #[doc(hidden)]
            #force_inline
            #allow_all_lints
            #visibility #signature {
                Self::#name::<#(#generic_arguments),*>(#(#arguments),*)
            }
        }
    }

    /// A block that evaluates to the function's `Callee`. Operators and reducers use this, since
    /// their traits have no shadows.
    pub(super) fn callee(&self) -> TokenStream {
        let runtime = self.runtime;
        let describer = &self.describer;
        let types = self.signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => &receiver.ty,
            FnArg::Typed(typed) => &typed.ty,
        });
        let slots = (0..self.signature.inputs.len()).map(parameter_slot);
        quote!({
            #(let #slots = #runtime::probe::Slot::<#types, ()>::EMPTY;)*
            #runtime::probe::Call::<(), _>::to(#describer).callee()
        })
    }

    /// The shadow, called `name`, with further `bounds`. Its body finishes with `ending`, which
    /// must evaluate to the `Call` in the variable `__kokkos_call`, or to one made from that.
    fn shadow(
        &self,
        visibility: &Visibility,
        name: &Ident,
        bounds: &[TokenStream],
        ending: &TokenStream,
    ) -> TokenStream {
        let runtime = self.runtime;
        let output = self.output();
        let (mut signature, arguments) = self.signature_named(name);
        ImplTraitBounds { runtime }.visit_signature_mut(&mut signature);
        let effect = if self.signature.receiver().is_some_and(is_mutable_reference) {
            quote!(Changes)
        } else {
            quote!(Reads)
        };
        signature.output = parse_quote! {
            -> #runtime::probe::Call<#output, impl #runtime::probe::CalleeType, #runtime::probe::#effect>
        };
        let own_bounds = device_bounds(runtime, &signature.generics);
        let predicates = &mut signature.generics.make_where_clause().predicates;
        for bound in own_bounds.iter().chain(bounds) {
            predicates.push(parse_quote!(#bound));
        }

        let slots = (0..arguments.len()).map(parameter_slot);
        let body = match &self.describer {
            Some(describer) => quote!({
                #(let #slots = #runtime::probe::Slot::of(&#arguments);)*
                let __kokkos_call = #runtime::probe::Call::<_, _, #runtime::probe::#effect>::to(#describer);
                #ending
            }),
            None => quote!(;),
        };
        let cfg_attributes = &self.cfg_attributes;
        let allow_all_lints = allow_all_lints();
        quote! {
            #cfg_attributes
            #[doc(hidden)]
            #allow_all_lints
            #visibility #signature #body
        }
    }

    /// The signature under another `name`, with a plain name in place of each parameter's pattern.
    /// It also returns those names, to be passed on as arguments.
    pub(super) fn signature_named(&self, name: &Ident) -> (Signature, Vec<TokenStream>) {
        let mut signature = Signature {
            ident: name.clone(),
            constness: None,
            abi: None,
            ..self.signature.clone()
        };
        let mut arguments = Vec::new();
        for (position, input) in signature.inputs.iter_mut().enumerate() {
            match input {
                FnArg::Receiver(receiver) => {
                    // The `mut` of `mut self` is a pattern, but that of `&mut self` is a type.
                    if receiver.reference.is_none() {
                        receiver.mutability = None;
                    }
                    arguments.push(receiver.self_token.to_token_stream());
                }
                FnArg::Typed(typed) => {
                    // With the pattern's span, an error about an argument of the shadow is the same
                    // as that for the function itself, and rustc prints it once.
                    let span = typed.pat.span();
                    let argument = format_ident!("__kokkos_argument_{position}", span = span);
                    typed.pat = parse_quote!(#argument);
                    arguments.push(argument.into_token_stream());
                }
            }
        }
        (signature, arguments)
    }
}

fn is_reference(receiver: &Receiver) -> bool {
    matches!(*receiver.ty, Type::Reference(_))
}

fn is_mutable_reference(receiver: &Receiver) -> bool {
    matches!(&*receiver.ty, Type::Reference(reference) if reference.mutability.is_some())
}

fn check_signature(signature: &Signature) -> Result<()> {
    if signature.asyncness.is_some() || signature.unsafety.is_some() || signature.variadic.is_some()
    {
        let message = "a kernel cannot call an `async` or `unsafe` function; make it a plain one";
        return Err(Error::new_spanned(signature, message));
    }
    if has_impl_trait(&signature.output) {
        let message = "a marked function cannot return `impl Trait`; name the type, or in place of \
                       an iterator, return a range or a slice, or take a closure and call it";
        return Err(Error::new_spanned(&signature.output, message));
    }
    Ok(())
}

/// Whether this part of a signature has an `impl Trait` in it.
pub(super) fn has_impl_trait(part: &impl ToTokens) -> bool {
    let names = identifiers(part.to_token_stream());
    names.iter().any(|name| name == "impl")
}

/// The parameters of `signature` as the describer takes them, with the receiver as a pattern too.
fn parameters(signature: &Signature) -> Vec<Parameter> {
    let valueless = ValuelessTypes::of(&signature.generics);
    let mut parameters = Vec::new();
    for (position, input) in signature.inputs.iter().enumerate() {
        let ty = match input {
            FnArg::Typed(typed) => &typed.ty,
            FnArg::Receiver(receiver) => &receiver.ty,
        };
        let pattern = match input {
            FnArg::Typed(typed) => (*typed.pat).clone(),
            FnArg::Receiver(receiver) => Pat::Ident(PatIdent {
                attrs: Vec::new(),
                by_ref: None,
                // In `&mut self` it is the target that is mutable, and not the variable.
                mutability: match receiver.reference {
                    Some(_) => None,
                    None => receiver.mutability,
                },
                ident: receiver.self_token.into(),
                subpat: None,
            }),
        };
        parameters.push(Parameter {
            pattern,
            slot: parameter_slot(position).into_token_stream(),
            valueless: valueless.passing(ty),
        });
    }
    parameters
}

/// The variable whose slot carries the type of a parameter into the describer.
fn parameter_slot(position: usize) -> Ident {
    generated_name(&format!("parameter_{position}"))
}

/// The bound `T: DeviceType` for each type parameter, which spares users from writing it. That of a
/// closure or an iterator needs none.
pub(super) fn device_bounds(runtime: &TokenStream, generics: &Generics) -> Vec<TokenStream> {
    let valueless = ValuelessTypes::of(generics);
    let mut bounds = Vec::new();
    for parameter in generics.type_params() {
        let name = &parameter.ident;
        if !valueless.contains(name) {
            bounds.push(quote!(#name: #runtime::ir::DeviceType));
        }
    }
    bounds
}

/// Adds `DeviceType` to each `impl Trait`, which has no name for a `where` clause to bound.
struct ImplTraitBounds<'a> {
    runtime: &'a TokenStream,
}

impl VisitMut for ImplTraitBounds<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(anonymous) = ty
            && !are_valueless(&anonymous.bounds)
        {
            let runtime = self.runtime;
            *ty = parse_quote!((#anonymous + #runtime::ir::DeviceType));
        }
    }
}
