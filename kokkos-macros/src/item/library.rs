//! `#[standard_methods]`, with which the `kokkos` crate gives devices the standard library's methods.
//!
//! It takes an `impl` of a trait that does not exist yet, and declares that trait too. The trait has
//! only the shadows, since the CPU calls the standard methods themselves:
//!
//! ```text
//! impl<T> SliceMethods<T> for [T] {      becomes    trait SliceMethods<T> {
//!     fn first(&self) -> … { … }                        fn first_marked_kokkos_function(&self) -> …;
//! }                                                 }
//!                                                   impl<T> SliceMethods<T> for [T] { … }
//! ```
//!
//! A method whose [body the CPU runs too](crate::standard::is_own_algorithm) also keeps that, under the
//! name by which the CPU's copy calls it.

use super::Marking;
use super::shadow::MarkedFunction;
use super::valueless::ValuelessTypes;
use crate::emit::runtime_path;
use crate::hygiene::{Twins, compile_error};
use crate::standard::is_own_algorithm;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, ImplItem, ItemImpl, Result, Visibility, parse_quote};

pub(crate) fn standard_methods(item: TokenStream) -> TokenStream {
    syn::parse2(item)
        .and_then(expand)
        .unwrap_or_else(compile_error)
}

fn expand(mut block: ItemImpl) -> Result<TokenStream> {
    let Some((_, trait_path, _)) = block.trait_.clone() else {
        return Err(Error::new_spanned(block, "name the trait to declare"));
    };
    let runtime = runtime_path();
    let mut marking = Marking {
        twins: &Twins::default(),
        generics: block.generics.clone(),
        errors: Vec::new(),
    };
    let is_iterator = ValuelessTypes::of(&block.generics)
        .passing(&block.self_ty)
        .is_some();
    let mut declarations = TokenStream::new();
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else {
            continue;
        };
        // As in the standard library, a panic names the line of the call.
        method.attrs.push(parse_quote!(#[track_caller]));
        if is_iterator {
            let predicates = &mut method.sig.generics.make_where_clause().predicates;
            predicates.push(parse_quote!(Self: Iterator));
        }
        let name = &method.sig.ident;
        let declared =
            MarkedFunction::new(&runtime, &mut Vec::new(), &method.sig, None, &mut marking)?;
        declarations.extend(declared.method_shadow(&Visibility::Inherited, &[]));
        let body = Some(&mut method.block);
        let marked =
            MarkedFunction::new(&runtime, &mut method.attrs, &method.sig, body, &mut marking)?;
        let mut items = marked.method_shadow(&Visibility::Inherited, &[]);
        if is_own_algorithm(name) {
            let renamed = format_ident!("kokkos_{name}");
            let (signature, _) = marked.signature_named(&renamed);
            declarations.extend(quote!(#signature;));
            method.sig.ident = renamed;
            items.extend(quote!(#method));
        }
        *item = ImplItem::Verbatim(items);
    }
    if let Some(error) = marking.errors.pop() {
        return Err(error);
    }
    let attributes = std::mem::take(&mut block.attrs);
    Ok(quote! {
        #(#attributes)*
        #[allow(missing_docs, clippy::wrong_self_convention)]
        pub trait #trait_path {
            #declarations
        }

        #block
    })
}
