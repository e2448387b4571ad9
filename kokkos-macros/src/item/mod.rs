//! `#[kokkos::function]` on functions, impl blocks and traits.
//!
//! Each *marked* function keeps its body for the CPU, and gains a *shadow*: a function with the
//! same parameters, which never runs, and whose result type describes the body. A kernel's probe
//! calls the shadow, so rustc resolves generics and traits for a device just as it does for the
//! CPU.
//!
//! The shadow of a method `area` is the method `area_marked_kokkos_function`. That of a free
//! function belongs to an empty enum of the function's name, so that one `use` imports both:
//!
//! ```text
//! #[inline(always)]
//! fn double(x: f64) -> f64 { 2.0 * x }
//!
//! enum double {}
//!
//! impl double {
//!     fn in_kernel(argument_0: f64) -> Call<f64, impl CalleeType> { … }
//! }
//! ```

mod implementation;
mod inline;
mod library;
mod literals;
mod operators;
mod shadow;
mod traits;
mod valueless;

pub(crate) use library::standard_methods;
pub(crate) use valueless::{Passing, ValuelessTypes};

use crate::emit::{allow_all_lints, runtime_path};
use crate::grouping::Parenthesise;
use crate::hygiene::{Twins, compile_error};
use crate::inspect::identifiers;
use crate::parse::refuse_reserved_names;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use shadow::MarkedFunction;
use syn::visit_mut::VisitMut;
use syn::{Error, Generics, Item, ItemFn, Result};

/// What the functions of one marked item share.
struct Marking<'a> {
    twins: &'a Twins,
    /// Those of the `impl`, if the item is one.
    generics: Generics,
    /// The errors found so far. One in a function's body leaves the rest of the item usable.
    errors: Vec<Error>,
}

/// Returns `item` with its shadows, followed by any errors.
pub(crate) fn mark(item: TokenStream, twins: &Twins) -> TokenStream {
    let mut marking = Marking {
        twins,
        generics: Generics::default(),
        errors: Vec::new(),
    };
    let mut output = match mark_item(item.clone(), &mut marking) {
        Ok(marked) => marked,
        Err(error) => {
            // The item is still emitted, so that its uses raise no further errors.
            marking.errors.push(error);
            item
        }
    };
    output.extend(marking.errors.into_iter().map(compile_error));
    output
}

fn mark_item(tokens: TokenStream, marking: &mut Marking<'_>) -> Result<TokenStream> {
    refuse_reserved_names(tokens.clone())?;
    let runtime = runtime_path();
    let mut item = syn::parse2(tokens)?;
    Parenthesise.visit_item_mut(&mut item);
    match item {
        Item::Fn(function) => mark_function(&runtime, function, marking),
        Item::Impl(block) => implementation::mark(&runtime, block, marking),
        Item::Trait(declaration) => traits::mark(&runtime, declaration, marking),
        other => {
            let message = "`#[kokkos::function]` goes on a function, an `impl` or a trait";
            Err(Error::new_spanned(other, message))
        }
    }
}

/// Whether `item` is a function that can only stand inside an `impl`. An attribute cannot see what
/// is around its item, so a receiver or a mention of `Self` are the only signs.
pub(crate) fn is_method(item: TokenStream) -> bool {
    let Ok(function) = syn::parse2::<ItemFn>(item.clone()) else {
        return false;
    };
    function.sig.receiver().is_some() || identifiers(item).iter().any(|name| name == "Self")
}

/// Marks a free function, or a method that has the attribute by itself.
fn mark_function(
    runtime: &TokenStream,
    mut function: ItemFn,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let is_method = is_method(function.to_token_stream());
    let marked = MarkedFunction::new(
        runtime,
        &mut function.attrs,
        &function.sig,
        Some(&mut function.block),
        marking,
    )?;
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let cfg_attributes = marked.cfg_attributes();
    if is_method {
        let companions = marked.companions(visibility, &[]);
        let allow_all_lints = allow_all_lints();
        // In the `impl` of a trait, rustc refuses every added method by its name. This one's name
        // says what to do.
        let hint = format_ident!("mark_the_whole_impl_and_not_only_{name}");
        return Ok(quote! {
            #function

            #cfg_attributes
            #[doc(hidden)]
            #allow_all_lints
            fn #hint(&self) {}

            #companions
        });
    }

    let shadow = marked.free_shadow(visibility);
    Ok(quote! {
        #function

        #cfg_attributes
        #[doc(hidden)]
        #[allow(
            non_camel_case_types,
            dead_code,
            missing_debug_implementations,
            missing_copy_implementations
        )]
        #visibility enum #name {}

        #cfg_attributes
        impl #name {
            #shadow
        }
    })
}
