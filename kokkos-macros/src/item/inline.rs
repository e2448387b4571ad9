//! The `inline` attribute of a marked function.
//!
//! A kernel's loop is vectorised, and loses its bounds checks, only as far as the calls in it are
//! inlined. So an optimised build forces that, unless the user has said otherwise or the program
//! would grow too much. A function that calls itself needs no care: the optimiser leaves it a call.

use crate::generate::{force_inline, may_force_inline};
use crate::inspect::identifiers;
use quote::ToTokens;
use syn::{Attribute, Block, Ident, Meta, parse_quote};

/// Attributes that speak against forced inlining, or that rustc does not allow beside it.
const OBSTACLES: [&str; 4] = ["cold", "target_feature", "no_mangle", "export_name"];

/// Edits the `attributes` of the marked function `name`.
pub(super) fn set_inlining(attributes: &mut Vec<Attribute>, name: &Ident, body: &Block) {
    // A plain `#[inline]` asks for less than what follows.
    attributes.retain(|attribute| !is_plain_inline(attribute));
    // These may also be inside a `cfg_attr`.
    let mut words = Vec::new();
    for attribute in attributes.iter() {
        words.extend(identifiers(attribute.meta.to_token_stream()));
    }
    if words.iter().any(|word| word == "inline") {
        return;
    }

    let has_obstacle = words
        .iter()
        .any(|word| OBSTACLES.iter().any(|obstacle| word == obstacle));
    if !has_obstacle && may_force_inline(name, &parse_quote!(#body)) {
        attributes.push(force_inline());
        attributes.push(parse_quote!(#[cfg_attr(debug_assertions, inline)]));
    } else {
        attributes.push(parse_quote!(#[inline]));
    }
}

fn is_plain_inline(attribute: &Attribute) -> bool {
    matches!(&attribute.meta, Meta::Path(path) if path.is_ident("inline"))
}
