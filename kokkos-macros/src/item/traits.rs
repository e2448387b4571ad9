//! Marked traits.
//!
//! A call must reach the same function on the CPU as its shadow describes. An unmarked override of a
//! default method would split them, so the trait gains a required item that only a marked impl supplies.
//! So would an inherent method of the same name, so that item checks that there is none. The trait hands
//! the impl its method names through a macro of its own name.

use super::Marking;
use super::shadow::{MarkedFunction, device_bounds};
use crate::emit::allow_all_lints;
use crate::inspect::identifiers;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::{GenericParam, ItemTrait, Result, Signature, TraitItem, Visibility};

/// Whether a path to the method needs type arguments.
fn is_generic(signature: &Signature) -> bool {
    signature
        .generics
        .params
        .iter()
        .any(|parameter| !matches!(parameter, GenericParam::Lifetime(_)))
        || has_impl_trait(signature)
}

fn has_impl_trait(signature: &Signature) -> bool {
    identifiers(signature.inputs.to_token_stream())
        .iter()
        .any(|name| name == "impl")
}

/// The check for a generic method, which can be made only where its parameters are in scope.
pub(super) fn same_function_check(
    runtime: &TokenStream,
    signature: &Signature,
    trait_path: &TokenStream,
) -> TokenStream {
    if !is_generic(signature) || has_impl_trait(signature) {
        return TokenStream::new();
    }
    let (name, (_, arguments, _)) = (&signature.ident, signature.generics.split_for_impl());
    let arguments = arguments.as_turbofish();
    quote!(#runtime::probe::must_be_the_same_function_so_rename_one(<Self as #trait_path>::#name #arguments, Self::#name #arguments);)
}

pub(super) fn mark(
    runtime: &TokenStream,
    mut declaration: ItemTrait,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let mut bounds = device_bounds(runtime, &declaration.generics);
    bounds.push(quote!(Self: Sized + #runtime::ir::DeviceType));
    let (mut added, mut checks) = (TokenStream::new(), TokenStream::new());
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
        added.extend(marked.companions(&Visibility::Inherited, &bounds));
        if !is_generic(&method.sig) && marked.conditions().is_empty() {
            let name = &method.sig.ident;
            checks.extend(quote!($same(<Self as $implemented>::#name, Self::#name);));
        }
    }
    added.extend(quote!(
        #[doc(hidden)]
        #[allow(dead_code)]
        fn mark_this_impl_with_kokkos_function()
        where
            Self: Sized;
    ));
    declaration.items.push(TraitItem::Verbatim(added));

    // An exported macro lands in the crate's root, where traits of one name must not collide.
    let (name, visibility, allow_all_lints) =
        (&declaration.ident, &declaration.vis, allow_all_lints());
    let mut hasher = DefaultHasher::new();
    format!("{:?} {}", name.span(), declaration.to_token_stream()).hash(&mut hasher);
    let unique = format_ident!("__kokkos_{name}_{:x}", hasher.finish());
    let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    Ok(quote! {
        #declaration
        #[doc(hidden)]
        #[allow(non_local_definitions, unused_macros)]
        #export
        macro_rules! #unique {
            ($same:path, $implemented:path) => {
                #allow_all_lints
                fn mark_this_impl_with_kokkos_function() { #checks }
            };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #visibility use #unique as #name;
    })
}
