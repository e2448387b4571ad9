//! Marked impl blocks: inherent ones, operators, reducers, and the user's own traits.

use super::Marking;
use super::shadow::{MarkedFunction, device_bounds};
use super::traits::same_function_check;
use crate::emit::allow_all_lints;
use crate::generate::operator_code;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Error, ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, Result, parse_quote};

/// Standard traits that syntax or std would call with no shadow to follow.
const UNSUPPORTED: [&str; 12] = [
    "PartialOrd",
    "Ord",
    "Index",
    "IndexMut",
    "Deref",
    "DerefMut",
    "Drop",
    "Clone",
    "Default",
    "From",
    "Iterator",
    "Display",
];

fn methods(items: &mut [ImplItem]) -> impl Iterator<Item = &mut ImplItemFn> {
    items.iter_mut().filter_map(|item| {
        if let ImplItem::Fn(method) = item {
            Some(method)
        } else {
            None
        }
    })
}

fn read<'a>(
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

pub(super) fn mark(
    runtime: &TokenStream,
    mut block: ItemImpl,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    if let Some(call) = block
        .items
        .iter()
        .find(|item| matches!(item, ImplItem::Macro(_)))
    {
        return Err(Error::new_spanned(
            call,
            "a marked `impl` cannot see into a macro; write out its methods",
        ));
    }
    let Some((_, path, _)) = block.trait_.clone() else {
        let bounds = device_bounds(runtime, &block.generics);
        let each = methods(&mut block.items)
            .map(|method| Ok(read(runtime, method, marking)?.companions(&method.vis, &bounds)));
        let companions = each.collect::<Result<TokenStream>>()?;
        block.items.push(ImplItem::Verbatim(companions));
        return Ok(block.into_token_stream());
    };
    let name = path
        .segments
        .last()
        .map(|last| last.ident.to_string())
        .unwrap_or_default();
    if UNSUPPORTED.contains(&&*name) {
        return Err(Error::new_spanned(
            path,
            format!("a kernel cannot use `{name}`; write an ordinary method in a marked `impl`"),
        ));
    }
    if let Some(code) = operator_code(&name) {
        return operator(runtime, block, &path, code, marking);
    }
    let added = if name == "Reducer" {
        reducer(runtime, &mut block, marking)?
    } else {
        own_trait(runtime, &mut block, path, marking)?
    };
    block.items.push(ImplItem::Verbatim(added));
    Ok(block.into_token_stream())
}

fn operator(
    runtime: &TokenStream,
    mut block: ItemImpl,
    path: &Path,
    code: u8,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let last = path.segments.last().expect("a path has a segment");
    let right = match &last.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.to_token_stream(),
        _ if last.ident == "Neg" || last.ident == "Not" => quote!(()),
        _ => quote!(Self),
    };
    let output = block.items.iter().find_map(|item| {
        if let ImplItem::Type(output) = item {
            Some(output.ty.to_token_stream())
        } else {
            None
        }
    });
    let [method] = &mut methods(&mut block.items).collect::<Vec<_>>()[..] else {
        return Err(Error::new_spanned(
            path,
            "a marked operator has exactly one method; `!=` follows from `eq`",
        ));
    };
    let callee =
        read(runtime, method, marking)?.callee(|tokens| replace_output(tokens, output.as_ref()));
    let mut generics = block.generics.clone();
    let bounds = device_bounds(runtime, &generics)
        .into_iter()
        .map(|bound| -> syn::WherePredicate { parse_quote!(#bound) });
    generics.make_where_clause().predicates.extend(bounds);
    let ((parameters, _, bounds), subject, allow_all_lints) =
        (generics.split_for_impl(), &block.self_ty, allow_all_lints());
    Ok(quote! {
        #block
        #allow_all_lints
        impl #parameters #runtime::probe::Operator<#code, #right> for #subject #bounds {
            fn callee() -> #runtime::ir::Callee #callee
        }
    })
}

/// Outside the operator's own impl, `Self::Output` must be spelt out.
fn replace_output(tokens: TokenStream, output: Option<&TokenStream>) -> TokenStream {
    let (tokens, mut replaced, mut position) = (Vec::from_iter(tokens), TokenStream::new(), 0);
    while let Some(token) = tokens.get(position) {
        let is_output = tokens[position..]
            .iter()
            .take(4)
            .map(ToString::to_string)
            .eq(["Self", ":", ":", "Output"]);
        match (token, output) {
            (_, Some(output)) if is_output => {
                replaced.extend([TokenTree::Group(Group::new(
                    proc_macro2::Delimiter::None,
                    output.clone(),
                ))]);
                position += 3;
            }
            (TokenTree::Group(group), _) => {
                let mut inner =
                    Group::new(group.delimiter(), replace_output(group.stream(), output));
                inner.set_span(group.span());
                replaced.extend([TokenTree::Group(inner)]);
            }
            _ => replaced.extend([token.clone()]),
        }
        position += 1;
    }
    replaced
}

fn reducer(
    runtime: &TokenStream,
    block: &mut ItemImpl,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let mut fields = Vec::new();
    for name in ["identity", "lift", "join", "finish"] {
        let field = Ident::new(name, Span::call_site());
        let earlier = fields.len();
        // `#[cfg]` may choose between several, and then it chooses between their descriptions too.
        for method in methods(&mut block.items).filter(|method| method.sig.ident == name) {
            let marked = read(runtime, method, marking)?;
            let conditions = marked.conditions();
            let callee = marked.callee(|tokens| tokens);
            fields.push(quote!(#conditions #field: #callee));
        }
        if fields.len() == earlier {
            // rustc reports the missing method.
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

fn own_trait(
    runtime: &TokenStream,
    block: &mut ItemImpl,
    path: Path,
    marking: &mut Marking<'_>,
) -> Result<TokenStream> {
    let (mut added, bounds) = (
        TokenStream::new(),
        [quote!(Self: Sized + #runtime::ir::DeviceType)],
    );
    for method in methods(&mut block.items) {
        let marked = read(runtime, method, marking)?;
        added.extend(marked.implemented_shadow(
            &bounds,
            &same_function_check(runtime, &method.sig, &path.to_token_stream()),
        ));
    }
    let mut macro_path = path.clone();
    macro_path
        .segments
        .iter_mut()
        .for_each(|segment| segment.arguments = PathArguments::None);
    added.extend(
        quote!(#macro_path! { #runtime::probe::must_be_the_same_function_so_rename_one, #path }),
    );
    Ok(added)
}
