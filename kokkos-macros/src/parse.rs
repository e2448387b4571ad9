//! The input of `kernel!`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, Pat, Result, ReturnType, Token, Type};

pub(crate) struct KernelInput {
    /// The module of the `kokkos` crate that holds the plumbing.
    pub(crate) runtime: TokenStream,
    pub(crate) indices: Vec<IndexParameter>,
    pub(crate) output: ReturnType,
    pub(crate) body: Expr,
}

pub(crate) struct IndexParameter {
    pub(crate) name: Ident,
    pub(crate) annotation: Option<Type>,
}

impl Parse for KernelInput {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let root: TokenTree = input.parse()?;
        input.parse::<Token![,]>()?;
        let expected = "a kernel is a closure over its index: `kernel!(|i| …)`";
        if input.is_empty() {
            return Err(Error::new(Span::call_site(), expected));
        }
        let written: Expr = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        let Expr::Closure(closure) = unwrapped(&written).clone() else {
            return Err(Error::new_spanned(written, expected));
        };
        if let Some(attribute) = closure.attrs.first() {
            return Err(Error::new_spanned(attribute, "a kernel takes no attributes"));
        }
        if closure.inputs.is_empty() || closure.asyncness.is_some() {
            return Err(Error::new_spanned(closure.or1_token, expected));
        }
        let indices = closure.inputs.iter().enumerate().map(index_parameter).collect::<Result<_>>()?;
        Ok(Self { runtime: quote!(#root::__private), indices, output: closure.output, body: *closure.body })
    }
}

fn index_parameter((position, pattern): (usize, &Pat)) -> Result<IndexParameter> {
    let name = match pattern {
        Pat::Type(typed) => {
            let annotation = Some((*typed.ty).clone());
            return Ok(IndexParameter { annotation, ..index_parameter((position, &typed.pat))? });
        }
        Pat::Wild(_) => Ident::new(&format!("__kokkos_index_{position}"), Span::mixed_site()),
        Pat::Ident(binding) if binding.mutability.is_some() => {
            let name = &binding.ident;
            let message = format!("a kernel's index cannot be `mut`; copy it with `let mut k = {name};`");
            return Err(Error::new_spanned(pattern, message));
        }
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => binding.ident.clone(),
        _ => return Err(Error::new_spanned(pattern, "a kernel's index is a plain name: `|i|`")),
    };
    Ok(IndexParameter { name, annotation: None })
}

/// Looks through parentheses, and the invisible ones of `macro_rules!`.
pub(crate) fn unwrapped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => unwrapped(&inner.expr),
        Expr::Group(inner) => unwrapped(&inner.expr),
        _ => expr,
    }
}

/// The name that `expr` is, if it is just a name.
pub(crate) fn plain_name(expr: &Expr) -> Option<&Ident> {
    match unwrapped(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// Whether Rust's conventions make this a constant, a variant or a type.
pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}
