//! Marked impls of the standard traits that have one method: operators, conversions and indexing.
//!
//! A standard trait has no room for a shadow, so the probe finds the description of that method
//! through the runtime's trait `Operator`.

use super::Marking;
use super::implementation::{last_segment, mark_method, methods};
use super::shadow::device_bounds;
use crate::emit::allow_all_lints;
use crate::generate::{force_inline, operator_code};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Error, ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, Result, parse_quote};

/// The impls that go beside `block`, which implements the trait with this `code`.
pub(super) fn companion_impls(
    runtime: &TokenStream,
    block: &mut ItemImpl,
    trait_path: &Path,
    code: u8,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let mut methods: Vec<&mut ImplItemFn> = methods(block).collect();
    let [method] = &mut methods[..] else {
        let message = "a marked operator has exactly one method; `!=` follows from `eq`";
        return Err(Error::new_spanned(trait_path, message));
    };
    let mut callee = mark_method(runtime, method, marking)?.callee();
    for item in &block.items {
        if let ImplItem::Type(associated) = item {
            callee = replace_associated(
                callee,
                &associated.ident.to_string(),
                &associated.ty.to_token_stream(),
            );
        }
    }

    let right = right_operand_type(trait_path);
    let trait_name = &last_segment(trait_path).ident;
    let mut impls = TokenStream::new();
    if trait_name == "Index" {
        callee = quote!({
            use #runtime::probe::{HasIndexMut as _, LacksIndexMut as _};
            #runtime::ir::Callee::Indexing(|| {
                let finder = #runtime::probe::IndexMutFinder::<Self, #right>(::core::marker::PhantomData);
                [::core::option::Option::Some(#callee), (&&finder).index_mut_callee()]
            })
        });
        impls = index_impl(runtime, block, &right, false);
    } else if trait_name == "IndexMut" {
        let output = quote!(<Self as ::core::ops::Index<#right>>::Output);
        callee = replace_associated(callee, "Output", &output);
        impls = index_impl(runtime, block, &right, true);
    }

    let mut generics = block.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    for bound in device_bounds(runtime, &block.generics) {
        predicates.push(parse_quote!(#bound));
    }
    // The impl need not have the bounds under which its type is one that a kernel can hold.
    if block.generics.type_params().next().is_some() {
        predicates.push(parse_quote!(Self: #runtime::ir::DeviceType));
    }
    let (parameters, _, where_clause) = generics.split_for_impl();
    let left = &block.self_ty;
    let allow_all_lints = allow_all_lints();
    Ok(quote! {
        #impls

        #allow_all_lints
        impl #parameters #runtime::probe::Operator<#code, #right> for #left #where_clause {
            fn callee() -> #runtime::ir::Callee #callee
        }
    })
}

/// Marked code wraps every subscript in a `Hoisted`. This impl takes that, and passes on the
/// `index` in it. Its type also tells a probe that the callee is the user's own.
fn index_impl(
    runtime: &TokenStream,
    block: &ItemImpl,
    index: &TokenStream,
    is_mutable: bool,
) -> TokenStream {
    let mut generics = block.generics.clone();
    generics
        .params
        .push(parse_quote!(const __KOKKOS_MAY_BE_RANGE: bool));
    let (parameters, _, where_clause) = generics.split_for_impl();
    let container = &block.self_ty;
    let code = operator_code("Index");
    let callee = quote!(#runtime::probe::Operation<#code, #container, #index>);
    let hoisted = quote!(#runtime::Hoisted<#index, #callee, __KOKKOS_MAY_BE_RANGE>);
    let force_inline = force_inline();
    let allow_all_lints = allow_all_lints();
    if is_mutable {
        return quote! {
            #allow_all_lints
            #[doc(hidden)]
            impl #parameters ::core::ops::IndexMut<#hoisted> for #container #where_clause {
                #force_inline
                #[track_caller]
                fn index_mut(&mut self, index: #hoisted) -> &mut Self::Output {
                    &mut self[index.unproven()]
                }
            }
        };
    }
    quote! {
        #allow_all_lints
        #[doc(hidden)]
        impl #parameters ::core::ops::Index<#hoisted> for #container #where_clause {
            type Output = <Self as ::core::ops::Index<#index>>::Output;

            #force_inline
            #[track_caller]
            fn index(&self, index: #hoisted) -> &Self::Output {
                &self[index.unproven()]
            }
        }
    }
}

/// This is `f64` for `Mul<f64>`, `Self` for `Mul`, and `()` for a unary operator.
fn right_operand_type(trait_path: &Path) -> TokenStream {
    let last = last_segment(trait_path);
    match &last.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.to_token_stream(),
        _ if last.ident == "Neg" || last.ident == "Not" => quote!(()),
        _ => quote!(Self),
    }
}

/// Replaces each `Self::name` in `tokens` with the type `meaning`, since that path works only
/// inside the trait's own impl.
fn replace_associated(tokens: TokenStream, name: &str, meaning: &TokenStream) -> TokenStream {
    let path = ["Self", ":", ":", name];
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut replaced: Vec<TokenTree> = Vec::new();
    let mut position = 0;
    while position < tokens.len() {
        let upcoming = tokens[position..].iter().take(path.len());
        if upcoming.map(ToString::to_string).eq(path) {
            replaced.push(Group::new(Delimiter::None, meaning.clone()).into());
            position += path.len();
            continue;
        }
        match &tokens[position] {
            TokenTree::Group(group) => {
                let contents = replace_associated(group.stream(), name, meaning);
                let mut rebuilt = Group::new(group.delimiter(), contents);
                rebuilt.set_span(group.span());
                replaced.push(rebuilt.into());
            }
            other => replaced.push(other.clone()),
        }
        position += 1;
    }
    replaced.into_iter().collect()
}
