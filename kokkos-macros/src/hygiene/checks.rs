//! Has rustc confirm that names which the analysis took for one variable really are one.
//!
//! The write rule rests on that, so it is checked even where no twins were seen. For a variable `i`
//! that is used twice, the check is:
//!
//! ```text
//! {
//!     let i = TwoVariablesInThisKernelShareANameSoRenameOne;
//!     let _: &[&TwoVariablesInThisKernelShareANameSoRenameOne] = &[&i, &i];
//! }
//! ```
//!
//! Each `i` is the user's own token, with its context. One that means another variable does not see
//! this `let`, so it has the wrong type or is not found at all.

use crate::emit::allow_all_lints;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// A statement with one check for each of `variables`, which lists its binding and then its uses.
pub(crate) fn hygiene_checks(runtime: &TokenStream, variables: &[Vec<Ident>]) -> TokenStream {
    let marker = quote!(#runtime::probe::TwoVariablesInThisKernelShareANameSoRenameOne);
    let mut checks = Vec::new();
    for mentions in variables {
        let binding = &mentions[0];
        let uses = &mentions[1..];
        checks.push(quote!({
            let #binding = #marker;
            let _: &[&#marker] = &[#(&#uses),*];
        }));
    }
    let allow_all_lints = allow_all_lints();
    quote! {
        #allow_all_lints
        let () = { #(#checks)* };
    }
}
