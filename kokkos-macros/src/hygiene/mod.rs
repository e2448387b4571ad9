//! Tells variables of one spelling apart, as rustc does.
//!
//! A `macro_rules!` macro's `i` and its caller's `i` are two variables, because each token carries the
//! *context* in which it was written. Everything after this module compares names as text, so here such
//! *twins* get different spellings: `i` and `i__kokkos_twin_1`. The output has the real spellings again.
//!
//! A procedural macro can see that two contexts differ, but not whether the difference matters: the context that
//! another procedural macro gives its tokens is usually transparent. So it asks rustc, by expanding to a
//! `macro_rules!` that calls it back with the answers. Such a macro's `$names` are matched by the same rule as
//! variables. With `a₀` and `a₁` for the name `a` in two contexts,
//!
//! ```text
//! macro_rules! ask { ($a₀:tt) => { resume!(($a₁)) } }
//! ask!(same);
//! ```
//!
//! resumes with `(same)` if a variable could be named across the two contexts, and with `($a₁)` if not.
//! Input without twins, which is nearly all, needs no question.

use proc_macro2::{Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, FieldPat, FieldValue, Item, Lifetime, LitStr, Macro, Pat, PatIdent, Type};

const TAG: &str = "__kokkos_twin_";

/// The twins of one macro's input.
#[derive(Default)]
pub(crate) struct Twins {
    /// The spellings that occur in several contexts.
    spellings: BTreeSet<String>,
    /// The contexts of those, in the order in which they first occur.
    contexts: Vec<Context>,
}

struct Context {
    key: String,
    /// A token that has this context.
    span: Span,
    /// The number of the first context whose variables are this one's too.
    family: usize,
}

/// A text that differs between contexts. Stable Rust shows a span's context only through `Debug`.
///
/// If a compiler stopped showing it, twins would go unnoticed here. Those that could make a kernel unsafe
/// would then be refused, by `hygiene_checks`.
fn context_key(span: Span) -> String {
    format!("{:?}", span.located_at(Span::call_site()))
}

/// Appends each word that could name a variable. A format string can name one too.
fn collect_words(tokens: TokenStream, words: &mut Vec<(String, Span)>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect_words(group.stream(), words),
            TokenTree::Ident(name) => words.push((name.to_string(), name.span())),
            TokenTree::Literal(literal) => {
                let text = literal.to_string();
                let pieces = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
                // A width may follow a zero, as in `{x:0width$}`.
                let names = pieces.map(|piece| piece.trim_start_matches('0'));
                if text.contains('{') {
                    words.extend(names.map(|name| (name.to_string(), literal.span())));
                }
            }
            TokenTree::Punct(_) => {}
        }
    }
}

impl Twins {
    /// Finds the spellings that may be twins. Until there are [answers](Self::answered), none is.
    pub(crate) fn suspected_in(tokens: TokenStream) -> Self {
        let mut words = Vec::new();
        collect_words(tokens, &mut words);
        let keys: Vec<String> = words.iter().map(|(_, span)| context_key(*span)).collect();

        let mut twins = Self::default();
        let mut first_keys = BTreeMap::new();
        for ((spelling, _), key) in words.iter().zip(&keys) {
            let first_key = *first_keys.entry(spelling).or_insert(key);
            // A keyword names no variable, except `self`, of which a body can see only one.
            if first_key != key && syn::parse_str::<syn::Ident>(spelling).is_ok() {
                twins.spellings.insert(spelling.clone());
            }
        }
        for ((spelling, span), key) in words.iter().zip(keys) {
            if twins.spellings.contains(spelling)
                && twins.contexts.iter().all(|known| known.key != key)
            {
                twins.contexts.push(Context {
                    key,
                    span: *span,
                    family: 0,
                });
            }
        }
        twins
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    /// Items that ask about each pair of contexts, and then call `resume! { [answers] input }`.
    pub(crate) fn question(&self, resume: &TokenStream, input: TokenStream) -> TokenStream {
        let name = |number: usize, context: &Context| {
            format_ident!("__kokkos_context_{number}", span = context.span)
        };
        let declared = self
            .contexts
            .iter()
            .enumerate()
            .map(|(number, context)| name(number, context));
        // Row `k` writes the names of all the contexts in context `k`.
        let rows = self.contexts.iter().map(|context| {
            let asked = (0..self.contexts.len()).map(|number| name(number, context));
            quote!([#(($#asked))*])
        });
        let answers = self.contexts.iter().map(|_| quote!(same));
        quote! {
            macro_rules! __kokkos_ask {
                (#($#declared:tt)* $input:tt) => { #resume! { [#(#rows)*] $input } };
            }
            __kokkos_ask! { #(#answers)* { #input } }
        }
    }

    /// Takes in the rows of answers to the [question](Self::question).
    pub(crate) fn answered(mut self, rows: TokenStream) -> Self {
        let contents = |token: TokenTree| match token {
            TokenTree::Group(group) => group.stream(),
            other => other.into(),
        };
        for (number, (context, row)) in self.contexts.iter_mut().zip(rows).enumerate() {
            let mut answers = contents(row).into_iter().map(contents);
            context.family = answers
                .position(|answer| answer.to_string() == "same")
                .unwrap_or(number);
        }
        self
    }

    /// Gives the variable or label `name` the spelling of its family.
    pub(crate) fn tag(&self, name: &mut Ident) {
        // `None` is known by its spelling, and is never a variable.
        if name == "None" || !self.spellings.contains(&name.to_string()) {
            return;
        }
        let key = context_key(name.span());
        let family = self
            .contexts
            .iter()
            .find(|known| known.key == key)
            .map_or(0, |known| known.family);
        if family != 0 {
            *name = format_ident!("{}{TAG}{family}", name, span = name.span());
        }
    }

    /// Tags the variables and labels of a function's `parameters` and `body`.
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

    /// Gives each name in `output` its real spelling. Strings keep their tags, since a device's syntax needs them.
    pub(crate) fn restore(&self, output: TokenStream) -> TokenStream {
        if self.is_empty() {
            output
        } else {
            restored(output, false)
        }
    }
}

/// `text` with the real spelling of each name in it.
pub(crate) fn untagged(text: &str) -> String {
    let mut pieces = text.split(TAG);
    let first = pieces.next().unwrap_or_default();
    let later =
        pieces.map(|piece| piece.trim_start_matches(|letter: char| letter.is_ascii_digit()));
    std::iter::once(first).chain(later).collect()
}

/// The code that reports `error`, with the real spellings in its message.
pub(crate) fn compile_error(error: syn::Error) -> TokenStream {
    restored(error.into_compile_error(), true)
}

fn restored(tokens: TokenStream, also_in_strings: bool) -> TokenStream {
    let restore = |token: TokenTree| match token {
        TokenTree::Group(group) => {
            let mut rebuilt =
                Group::new(group.delimiter(), restored(group.stream(), also_in_strings));
            rebuilt.set_span(group.span());
            rebuilt.into()
        }
        TokenTree::Ident(name) if name.to_string().contains(TAG) => {
            // Tagging has dropped the `r#` of a keyword.
            crate::parse::ident_or_raw(&untagged(&name.to_string()), name.span()).into()
        }
        TokenTree::Literal(literal) if also_in_strings => {
            match syn::parse2::<LitStr>(quote!(#literal)) {
                Ok(text) => {
                    let mut rebuilt = Literal::string(&untagged(&text.value()));
                    rebuilt.set_span(literal.span());
                    rebuilt.into()
                }
                Err(_) => literal.into(),
            }
        }
        other => other,
    };
    tokens.into_iter().map(restore).collect()
}

/// Visits the places where a name can be a variable or a label. Fields, methods and types have no hygiene.
struct Tagger<'a> {
    twins: &'a Twins,
    /// The spellings that patterns have bound so far.
    bound: BTreeSet<String>,
}

impl VisitMut for Tagger<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(path) if path.qself.is_none() && path.path.get_ident().is_some() => {
                self.twins.tag(&mut path.path.segments[0].ident);
            }
            // A callee that no pattern has bound is a function or a constructor, which is known by its spelling.
            Expr::Call(call)
                if crate::inspect::plain_name(&call.func)
                    .is_some_and(|name| !self.bound.contains(&name.to_string())) =>
            {
                call.args
                    .iter_mut()
                    .for_each(|argument| self.visit_expr_mut(argument));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.bound.insert(binding.ident.to_string());
        self.twins.tag(&mut binding.ident);
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_lifetime_mut(&mut self, label: &mut Lifetime) {
        self.twins.tag(&mut label.ident);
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
        crate::std_macros::visit_arguments(call, |argument| self.visit_expr_mut(argument));
    }

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
