//! The macros of the `kokkos` crate, which wraps and documents them.
//!
//! A body is parsed, analysed (captures and the write rule), and then generated three times: as the code
//! that the CPU runs, as syntax for a device, and as a probe that learns that syntax's types.

mod analyse;
mod attributes;
mod derive;
mod emit;
mod entry;
mod generate;
mod grouping;
mod hygiene;
mod inspect;
mod item;
mod parse;
mod std_macros;

use proc_macro::TokenStream;

/// Takes the path of the `kokkos` crate, a comma, and a closure.
#[doc(hidden)]
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    entry::closure("kernel", input.into()).into()
}

/// As [`kernel!`].
#[doc(hidden)]
#[proc_macro]
pub fn team_kernel(input: TokenStream) -> TokenStream {
    entry::closure("team_kernel", input.into()).into()
}

/// As [`kernel!`].
#[doc(hidden)]
#[proc_macro]
pub fn host_kernel(input: TokenStream) -> TokenStream {
    entry::closure("host_kernel", input.into()).into()
}

/// As [`kernel!`].
#[doc(hidden)]
#[proc_macro]
pub fn device_fn(input: TokenStream) -> TokenStream {
    entry::closure("device_fn", input.into()).into()
}

#[allow(missing_docs)] // The `kokkos` crate documents it, where its examples can run.
#[proc_macro_attribute]
pub fn function(arguments: TokenStream, item: TokenStream) -> TokenStream {
    entry::function(arguments.into(), item.into()).into()
}

/// Goes on with one of the macros above, once rustc has said which of its names are one variable.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    entry::resume(input.into()).into()
}

#[allow(missing_docs)] // As for `function`.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    entry::derive(input.into(), derive::element).into()
}

#[allow(missing_docs)] // As above.
#[proc_macro_derive(Capture)]
pub fn derive_capture(input: TokenStream) -> TokenStream {
    entry::derive(input.into(), derive::capture).into()
}
