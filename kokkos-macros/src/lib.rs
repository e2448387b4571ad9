//! The macros of the `kokkos` crate, which wraps and documents them.
//!
//! A body is parsed, analysed (captures and the write rule), and then generated three times: as the code
//! that the CPU runs, as syntax for a device, and as a probe that learns that syntax's types.

mod analyse;
mod derive;
mod generate;
mod item;
mod macros;
mod parse;

use analyse::Owner;
use proc_macro::TokenStream;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn closure(input: TokenStream) -> syn::Result<parse::ClosureInput> {
    syn::parse2(parse::one_spelling(input.into()))
}

/// Takes the path of the `kokkos` crate, a comma, and a closure.
#[doc(hidden)]
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    finish(closure(input).and_then(|input| generate::kernel(Owner::Kernel, input)))
}

/// As [`kernel!`].
#[doc(hidden)]
#[proc_macro]
pub fn team_kernel(input: TokenStream) -> TokenStream {
    finish(closure(input).and_then(|input| generate::kernel(Owner::TeamKernel, input)))
}

/// As [`kernel!`].
#[doc(hidden)]
#[proc_macro]
pub fn host_kernel(input: TokenStream) -> TokenStream {
    finish(closure(input).and_then(|input| generate::kernel(Owner::HostKernel, input)))
}

/// As [`kernel!`].
#[doc(hidden)]
#[proc_macro]
pub fn device_fn(input: TokenStream) -> TokenStream {
    finish(closure(input).and_then(generate::device_fn))
}

#[allow(missing_docs)] // The `kokkos` crate documents it, where its examples can run.
#[proc_macro_attribute]
pub fn function(arguments: TokenStream, item: TokenStream) -> TokenStream {
    item::mark(arguments.into(), parse::one_spelling(item.into())).into()
}

#[allow(missing_docs)] // As above.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(|input| derive::element(&input)))
}

#[allow(missing_docs)] // As above.
#[proc_macro_derive(Capture)]
pub fn derive_capture(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(|input| derive::capture(&input)))
}
