//! The macros of the `kokkos` crate, which wraps and documents them.
//!
//! A kernel is parsed, analysed (captures and the write rule), and then generated three times: as a
//! closure for the CPU, as syntax for a device, and as a probe that learns that syntax's types.

mod analyse;
mod generate;
mod parse;

use proc_macro::TokenStream;

/// Takes the path of the `kokkos` crate, a comma, and a closure.
#[doc(hidden)]
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    let expand = |mut kernel: parse::KernelInput| {
        let analysis = analyse::kernel(&mut kernel)?;
        generate::kernel(&kernel, &analysis)
    };
    syn::parse(input).and_then(expand).unwrap_or_else(syn::Error::into_compile_error).into()
}
