//! The macros of the `kokkos` crate, which wraps and documents them.
//!
//! The *body* of a kernel or of a marked function goes through these steps:
//!
//! 1. `parse`, `grouping`, `std_macros` and `hygiene` bring it into a normal form. In that form,
//!    equal names mean the same thing, and macros such as `assert!` are ordinary syntax.
//! 2. `analyse` finds the outer variables that it uses, its *captures*, and checks the write rule.
//! 3. `generate` writes it three times: as the code that the CPU runs, as *syntax* for a device,
//!    and as a *probe*, a copy that never runs and from which rustc infers that syntax's types.
//!
//! `item` applies these steps to all the functions under one `#[kokkos::function]`, and `derive`
//! has the two derive macros.
//!
//! The examples of generated code in this crate are shortened. They leave out lint attributes, the
//! paths of the runtime's items, and the prefix `__kokkos_` that every generated name has.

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
mod predict;
mod standard;
mod std_macros;

use proc_macro::TokenStream;

/// Takes the path of the `kokkos` crate, a comma, and a closure.
#[doc(hidden)]
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    entry::closure("kernel", input.into()).into()
}

/// Takes the same input as [`kernel!`].
#[doc(hidden)]
#[proc_macro]
pub fn team_kernel(input: TokenStream) -> TokenStream {
    entry::closure("team_kernel", input.into()).into()
}

/// Takes the same input as [`kernel!`].
#[doc(hidden)]
#[proc_macro]
pub fn host_kernel(input: TokenStream) -> TokenStream {
    entry::closure("host_kernel", input.into()).into()
}

/// Takes the same input as [`kernel!`].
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

/// Gives devices some of the standard library's methods. Only the `kokkos` crate uses it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn standard_methods(_: TokenStream, item: TokenStream) -> TokenStream {
    item::standard_methods(item.into()).into()
}

/// Continues one of the macros above, once rustc has said which of its names are one variable.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    entry::resume(input.into()).into()
}

#[allow(missing_docs)] // The `kokkos` crate documents it.
#[proc_macro_derive(Element, attributes(element))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    entry::derive(input.into(), derive::element).into()
}

#[allow(missing_docs)] // The `kokkos` crate documents it.
#[proc_macro_derive(Capture)]
pub fn derive_capture(input: TokenStream) -> TokenStream {
    entry::derive(input.into(), derive::capture).into()
}
