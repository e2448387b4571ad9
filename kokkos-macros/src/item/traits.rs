//! Marked traits.
//!
//! A call must reach the same function on the CPU as its shadow describes for a device. Two things
//! could make them differ:
//!
//! - An impl that is not marked could override a default method, and leave its shadow as it was. So
//!   the trait gains a required method, which only a marked impl supplies.
//! - An inherent method of the same name could take the CPU's call. So that required method checks
//!   that there is none.
//!
//! An impl need not name all the trait's methods, so it could not write those checks itself. The
//! trait hands them over in a macro of its own name:
//!
//! ```text
//! trait Area {
//!     fn area(&self) -> f64;
//!     fn area_marked_kokkos_function(&self) -> Call<f64, impl CalleeType>;
//!     fn mark_this_impl_with_kokkos_function();
//! }
//!
//! macro_rules! Area {
//!     ($same:path, $implemented:path) => {
//!         fn mark_this_impl_with_kokkos_function() {
//!             $same(<Self as $implemented>::area, Self::area);
//!         }
//!     };
//! }
//! ```

use super::Marking;
use super::shadow::{MarkedFunction, device_bounds, has_impl_trait};
use crate::emit::allow_all_lints;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::{GenericParam, ItemTrait, Path, Result, Signature, TraitItem, Visibility};

pub(super) fn mark(
    runtime: &TokenStream,
    mut declaration: ItemTrait,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    // With `Self: Sized` on all that is added, the trait can still be used as `dyn Trait`.
    let mut bounds = device_bounds(runtime, &declaration.generics);
    bounds.push(quote!(Self: Sized + #runtime::ir::DeviceType));

    let mut added_items = TokenStream::new();
    let mut checks = TokenStream::new();
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else {
            continue;
        };
        let marked = MarkedFunction::new(
            runtime,
            &mut method.attrs,
            &method.sig,
            method.default.as_mut(),
            marking,
        )?;
        added_items.extend(marked.companions(&Visibility::Inherited, &bounds));
        // The macro cannot name a generic method, nor one that `#[cfg]` may have removed.
        if !is_generic(&method.sig) && marked.cfg_attributes().is_empty() {
            let name = &method.sig.ident;
            checks.extend(quote!($same(<Self as $implemented>::#name, Self::#name);));
        }
    }
    added_items.extend(quote! {
        #[doc(hidden)]
        #[allow(dead_code)]
        fn mark_this_impl_with_kokkos_function()
        where
            Self: Sized;
    });
    declaration.items.push(TraitItem::Verbatim(added_items));

    let checking_macro = checking_macro(&declaration, &checks);
    Ok(quote!(#declaration #checking_macro))
}

/// The macro that writes the required method, with `checks` as its body. It has the trait's name
/// and visibility, so any path to the trait leads to the macro too.
fn checking_macro(declaration: &ItemTrait, checks: &TokenStream) -> TokenStream {
    let name = &declaration.ident;
    let visibility = &declaration.vis;
    let export = match visibility {
        Visibility::Public(_) => quote!(#[macro_export]),
        _ => TokenStream::new(),
    };
    // An exported macro lands in the crate's root, where two traits of one name would collide. So
    // it is declared under a name of its own, and then imported under the trait's.
    let mut hasher = DefaultHasher::new();
    format!("{:?} {}", name.span(), declaration.to_token_stream()).hash(&mut hasher);
    let unique_name = format_ident!("__kokkos_{name}_{:x}", hasher.finish());

    let allow_all_lints = allow_all_lints();
    quote! {
        #[doc(hidden)]
        #[allow(non_local_definitions, unused_macros)]
        #export
        macro_rules! #unique_name {
            ($same:path, $implemented:path) => {
                #allow_all_lints
                fn mark_this_impl_with_kokkos_function() {
                    #checks
                }
            };
        }

        #[doc(hidden)]
        #[allow(unused_imports)]
        #visibility use #unique_name as #name;
    }
}

/// The check that no inherent method hides a generic method. It can be made only where the method's
/// type parameters are in scope, so it goes into the shadow in each impl.
///
/// It is empty for a method that is not generic, which the trait's macro checks. It is also empty
/// for one that takes an `impl Trait`, whose type cannot be named.
pub(super) fn same_function_check(
    runtime: &TokenStream,
    signature: &Signature,
    trait_path: &Path,
) -> TokenStream {
    if !is_generic(signature) || has_impl_trait(&signature.inputs) {
        return TokenStream::new();
    }
    let name = &signature.ident;
    let (_, type_arguments, _) = signature.generics.split_for_impl();
    let turbofish = type_arguments.as_turbofish();
    quote! {
        #runtime::probe::must_be_the_same_function_so_rename_one(
            <Self as #trait_path>::#name #turbofish,
            Self::#name #turbofish
        );
    }
}

/// Whether a path to the method needs type arguments.
fn is_generic(signature: &Signature) -> bool {
    let mut parameters = signature.generics.params.iter();
    parameters.any(|parameter| !matches!(parameter, GenericParam::Lifetime(_)))
        || has_impl_trait(&signature.inputs)
}
