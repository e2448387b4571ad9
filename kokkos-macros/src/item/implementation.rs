//! Marked impl blocks. What one gains depends on what it implements:
//!
//! | The block | What it gains |
//! |---|---|
//! | `impl Point` | The shadow `length_marked_kokkos_function` beside each method `length` |
//! | `impl Add for Point` | A second block, `impl Operator<0, Self> for Point`, to describe `add` |
//! | `impl Default for Point` | A second block, `impl Point`, with the shadow of `default` |
//! | `impl Reducer for Largest` | One method that describes the reducer's four functions |
//! | `impl Area for Point` | The shadows that the marked trait declares, and its checks |

use super::Marking;
use super::operators::companion_impls;
use super::shadow::{MarkedFunction, device_bounds};
use super::traits::same_function_check;
use crate::emit::allow_all_lints;
use crate::generate::operator_code;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Error, ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, PathSegment, Result, parse_quote,
};

/// Standard traits whose methods Rust's syntax or its library would call with no shadow to follow.
const UNSUPPORTED_TRAITS: [&str; 8] = [
    "PartialOrd",
    "Ord",
    "Deref",
    "DerefMut",
    "Drop",
    "Clone",
    "Iterator",
    "Display",
];

pub(super) fn mark(
    runtime: &TokenStream,
    mut block: ItemImpl,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    for item in &block.items {
        if let ImplItem::Macro(call) = item {
            let message = "a marked `impl` cannot see into a macro; write out its methods";
            return Err(Error::new_spanned(call, message));
        }
    }
    marking.generics = block.generics.clone();
    let Some((_, trait_path, _)) = block.trait_.clone() else {
        let added_items = inherent_items(runtime, &mut block, marking);
        return Ok(with_items(block, added_items));
    };

    // A macro cannot resolve a path, so it knows a trait only by its last name.
    let trait_name = last_segment(&trait_path).ident.to_string();
    if UNSUPPORTED_TRAITS.contains(&trait_name.as_str()) {
        let message = format!(
            "a kernel cannot use `{trait_name}`; write an ordinary method in a marked `impl`"
        );
        return Err(Error::new_spanned(trait_path, message));
    }
    if let Some(code) = operator_code(&trait_name) {
        let companions = companion_impls(runtime, &mut block, &trait_path, code, marking)?;
        return Ok(quote!(#block #companions));
    }
    if trait_name == "Default" {
        let companion = default_impl(runtime, &mut block, marking)?;
        return Ok(quote!(#block #companion));
    }
    let added_items = if trait_name == "Reducer" {
        reducer_items(runtime, &mut block, marking)?
    } else {
        marked_trait_items(runtime, &mut block, &trait_path, marking)?
    };
    Ok(with_items(block, added_items))
}

fn with_items(mut block: ItemImpl, items: TokenStream) -> TokenStream {
    block.items.push(ImplItem::Verbatim(items));
    block.into_token_stream()
}

pub(super) fn last_segment(path: &Path) -> &PathSegment {
    path.segments.last().expect("a path has a segment")
}

pub(super) fn methods(block: &mut ItemImpl) -> impl Iterator<Item = &mut ImplItemFn> {
    block.items.iter_mut().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    })
}

pub(super) fn mark_method<'a>(
    runtime: &'a TokenStream,
    method: &mut ImplItemFn,
    marking: &mut Marking<'_>,
) -> Result<MarkedFunction<'a>> {
    MarkedFunction::new(
        runtime,
        &mut method.attrs,
        &method.sig,
        Some(&mut method.block),
        marking,
    )
}

/// What a block gains that implements no trait.
fn inherent_items(
    runtime: &TokenStream,
    block: &mut ItemImpl,
    marking: &mut Marking<'_>,
) -> TokenStream {
    let bounds = device_bounds(runtime, &block.generics);
    let mut items = TokenStream::new();
    for method in methods(block) {
        // One method that cannot be marked leaves the others usable.
        match mark_method(runtime, method, marking) {
            Ok(marked) => items.extend(marked.companions(&method.vis, &bounds)),
            Err(error) => marking.errors.push(error),
        }
    }
    items
}

/// An inherent impl with the shadow and the alias of `default`, which marked code finds before those
/// that evaluate it once.
fn default_impl(
    runtime: &TokenStream,
    block: &mut ItemImpl,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let bounds = device_bounds(runtime, &block.generics);
    let mut items = TokenStream::new();
    for method in methods(block) {
        let marked = mark_method(runtime, method, marking)?;
        items.extend(marked.companions(&parse_quote!(pub), &bounds));
    }
    let (parameters, _, where_clause) = block.generics.split_for_impl();
    let self_type = &block.self_ty;
    Ok(quote!(impl #parameters #self_type #where_clause { #items }))
}

/// The hidden method of `Reducer` that describes the other four.
fn reducer_items(
    runtime: &TokenStream,
    block: &mut ItemImpl,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let mut fields = Vec::new();
    for name in ["identity", "lift", "join", "finish"] {
        let field = Ident::new(name, Span::call_site());
        let mut is_missing = true;
        // `#[cfg]` may choose between several methods of one name. Each field gets the attributes
        // of its method, so that the same choice is made between the descriptions.
        for method in methods(block).filter(|method| method.sig.ident == name) {
            let marked = mark_method(runtime, method, marking)?;
            let cfg_attributes = marked.cfg_attributes();
            let callee = marked.callee();
            fields.push(quote!(#cfg_attributes #field: #callee));
            is_missing = false;
        }
        if is_missing {
            // rustc reports the missing method, and a missing field would be a second error.
            fields.push(quote!(#field: ::core::unreachable!()));
        }
    }
    let allow_all_lints = allow_all_lints();
    Ok(quote! {
        #allow_all_lints
        fn mark_this_impl_with_kokkos_function() -> #runtime::ir::Reduction {
            #runtime::ir::Reduction::Custom { #(#fields),* }
        }
    })
}

/// What a block gains that implements one of the user's [marked traits](super::traits).
fn marked_trait_items(
    runtime: &TokenStream,
    block: &mut ItemImpl,
    trait_path: &Path,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let bounds = [quote!(Self: Sized + #runtime::ir::DeviceType)];
    let mut items = TokenStream::new();
    for method in methods(block) {
        let marked = mark_method(runtime, method, marking)?;
        let check = same_function_check(runtime, &method.sig, trait_path);
        items.extend(marked.implemented_shadow(&bounds, &check));
    }

    // The trait's macro has the same path as the trait, but takes no type arguments.
    let mut macro_path = trait_path.clone();
    for segment in &mut macro_path.segments {
        segment.arguments = PathArguments::None;
    }
    items.extend(quote! {
        #macro_path! { #runtime::probe::must_be_the_same_function_so_rename_one, #trait_path }
    });
    Ok(items)
}
