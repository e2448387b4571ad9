//! Gives twins different spellings before the analysis, and their real ones again after it.
//!
//! The *tag* of a name is a suffix with the number of its family. Family zero has none. So if a
//! macro's `let t = 1;` comes before its caller's `y[i] = t;`, the analysis sees:
//!
//! ```text
//! let t = 1;
//! y[i] = t__kokkos_twin_1;
//! ```

use super::Twins;
use crate::inspect::plain_name;
use crate::parse::ident_or_raw;
use crate::std_macros::visit_arguments;
use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};
use std::collections::BTreeSet;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, FieldPat, FieldValue, Item, Lifetime, LitStr, Macro, Pat, PatIdent, Type};

const TAG: &str = "__kokkos_twin_";

impl Twins {
    /// Tags the variables and labels in a function's `parameters` and `body`.
    pub(crate) fn tag_all(&self, parameters: &mut [Pat], body: &mut Expr) {
        if self.is_empty() {
            return;
        }
        let mut tagger = Tagger {
            twins: self,
            bound: BTreeSet::new(),
        };
        for parameter in parameters {
            tagger.visit_pat_mut(parameter);
        }
        tagger.visit_expr_mut(body);
    }

    /// Gives each name in `output` its real spelling. Strings keep their tags, because a device's
    /// syntax has its names as strings, and must still tell the twins apart.
    pub(crate) fn restore(&self, output: TokenStream) -> TokenStream {
        if self.is_empty() {
            return output;
        }
        remove_tags(output, RemoveFrom::Names)
    }
}

/// `text` with the real spelling of each name in it.
pub(crate) fn untagged(text: &str) -> String {
    let mut pieces = text.split(TAG);
    let mut plain = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        // Each later piece starts with the number of a family.
        plain += piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
    }
    plain
}

/// The code that reports `error`, with the real spellings in its message.
pub(crate) fn compile_error(error: syn::Error) -> TokenStream {
    remove_tags(error.into_compile_error(), RemoveFrom::NamesAndStrings)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RemoveFrom {
    Names,
    NamesAndStrings,
}

fn remove_tags(tokens: TokenStream, from: RemoveFrom) -> TokenStream {
    let restore = |token: TokenTree| match token {
        TokenTree::Group(group) => {
            let mut rebuilt = Group::new(group.delimiter(), remove_tags(group.stream(), from));
            rebuilt.set_span(group.span());
            rebuilt.into()
        }
        TokenTree::Ident(name) if name.to_string().contains(TAG) => {
            // Tagging has dropped the `r#` of a keyword, so that may have to come back too.
            ident_or_raw(&untagged(&name.to_string()), name.span()).into()
        }
        TokenTree::Literal(literal) if from == RemoveFrom::NamesAndStrings => {
            untagged_literal(literal).into()
        }
        other => other,
    };
    tokens.into_iter().map(restore).collect()
}

fn untagged_literal(literal: Literal) -> Literal {
    let Ok(text) = syn::parse2::<LitStr>(quote!(#literal)) else {
        return literal;
    };
    let mut rebuilt = Literal::string(&untagged(&text.value()));
    rebuilt.set_span(literal.span());
    rebuilt
}

/// Visits the places where a name can be a variable or a label. Only those have hygiene: fields,
/// methods, types and items are known by their spelling alone.
struct Tagger<'a> {
    twins: &'a Twins,
    /// The spellings that patterns have bound so far.
    bound: BTreeSet<String>,
}

impl Tagger<'_> {
    /// Gives the variable or label `name` the spelling of its family.
    fn tag(&self, name: &mut Ident) {
        // `None` is never a variable, and the later steps recognise it by its spelling.
        if name == "None" {
            return;
        }
        let family = self.twins.family_of(name);
        if family != 0 {
            *name = format_ident!("{}{TAG}{family}", name, span = name.span());
        }
    }

    /// Whether `callee` is a name that no pattern has bound, and so a function or a constructor.
    fn names_an_item(&self, callee: &Expr) -> bool {
        plain_name(callee).is_some_and(|name| !self.bound.contains(&name.to_string()))
    }
}

impl VisitMut for Tagger<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(path) if path.qself.is_none() && path.path.get_ident().is_some() => {
                self.tag(&mut path.path.segments[0].ident);
            }
            Expr::Call(call) if self.names_an_item(&call.func) => {
                for argument in &mut call.args {
                    self.visit_expr_mut(argument);
                }
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.bound.insert(binding.ident.to_string());
        self.tag(&mut binding.ident);
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_lifetime_mut(&mut self, label: &mut Lifetime) {
        self.tag(&mut label.ident);
    }

    // In `Point { x }` the variable may be tagged and the field is not, so both are written out.
    fn visit_field_value_mut(&mut self, field: &mut FieldValue) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_field_pat_mut(&mut self, field: &mut FieldPat) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_pat_mut(self, field);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        visit_arguments(call, |argument| self.visit_expr_mut(argument));
    }

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
