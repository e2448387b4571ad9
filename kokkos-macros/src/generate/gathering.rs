//! The expression that gathers a body's captures from the user's variables.
//!
//! For a kernel that writes `y`, and reads `self.x` and `DT`, it is:
//!
//! ```text
//! Captures::NONE
//!     .with(y.only_a_view_can_be_written_by_a_kernel())
//!     .with((&&&&&Candidate(&self.x)).capture(false))
//!     .with((&&&&&Candidate(&DT)).capture(is_constant(|| { let _borrowed = &DT; }) && true))
//! ```
//!
//! The macro cannot see whether a capture is a view, plain data or something else. The runtime has
//! one trait with a method `capture` for each of those, each on another number of references. rustc
//! takes off one `&` at a time, and so picks the first trait that fits the variable's type.

use crate::analyse::{BodyKind, Capture, CaptureTable, Write};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

pub(super) fn capture_list(
    runtime: &TokenStream,
    kind: BodyKind,
    captures: &CaptureTable,
) -> TokenStream {
    // The traits that are in scope decide which types can be captured.
    let traits = if kind == BodyKind::HostKernel {
        quote!(for_host)
    } else {
        quote!(for_device)
    };
    let expressions = captures
        .iter()
        .map(|capture| capture_expression(runtime, kind, capture));
    quote!({
        #[allow(unused_imports)]
        use #runtime::#traits::*;
        #runtime::Captures::NONE #(.with(#expressions))*
    })
}

fn capture_expression(runtime: &TokenStream, kind: BodyKind, capture: &Capture) -> TokenStream {
    let root = &capture.path.root;
    let fields = &capture.path.fields;
    // An error about the variable's type points at its first use in the body.
    let span = Span::call_site().located_at(root.span());
    // Only views and rows have the methods with long names, so those names are the error messages.
    match capture.write() {
        Write::Never if capture.is_changed_if_rows => {
            quote_spanned!(span=> (&&&&&#root #(.#fields)*.kokkos_candidate()).capture(false))
        }
        _ if capture.must_be_rows => quote_spanned! {span=>
            #root #(.#fields)*.only_rows_take_the_index_of_a_team_loop_in_second_brackets()
        },
        Write::Never => {
            let is_constant = is_constant(runtime, kind, capture);
            quote_spanned! {span=>
                (&&&&&#runtime::Candidate(&#root #(.#fields)*)).capture(#is_constant)
            }
        }
        Write::Sometimes | Write::Always | Write::Blind => {
            quote_spanned!(span=> #root #(.#fields)*.only_a_view_can_be_written_by_a_kernel())
        }
        Write::Shared | Write::Adds => {
            quote_spanned!(span=> #root #(.#fields)*.only_a_view_takes_stores_and_atomics())
        }
    }
}

/// An expression that says whether a device may compile the value of `capture` into the kernel.
fn is_constant(runtime: &TokenStream, kind: BodyKind, capture: &Capture) -> TokenStream {
    if !capture.path.looks_constant() {
        return quote!(false);
    }
    // A `device_fn!` is described by its type alone, so it passes even constants as values.
    let may_embed = kind != BodyKind::DeviceFn;
    // A closure that borrows a `const` or a `static` has no size, unlike one that borrows a
    // variable. It borrows every mention, so its size also shows if those are two variables.
    let roots = &capture.roots;
    quote!(#runtime::probe::is_constant(|| { #(let _borrowed = &#roots;)* }) && #may_embed)
}
