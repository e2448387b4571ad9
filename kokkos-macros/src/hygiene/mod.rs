//! Tells variables of one spelling apart, as rustc does.
//!
//! A `macro_rules!` macro's `i` and its caller's `i` are two variables, because each token carries
//! the *context* in which it was written. Everything after this module compares names as text, so
//! here such *twins* get different spellings: `i` and `i__kokkos_twin_1`. The output has the real
//! spellings again.
//!
//! A procedural macro can see that two contexts differ, but not whether the difference matters: the
//! context that another procedural macro gives its tokens is usually transparent. So it asks rustc,
//! by expanding to a `macro_rules!` that calls it back with the answers. Such a macro's `$names`
//! are matched by the same rule as variables. With `a₀` and `a₁` for the name `a` in two contexts,
//!
//! ```text
//! macro_rules! ask { ($a₀:tt) => { resume!(($a₁)) } }
//! ask!(same);
//! ```
//!
//! resumes with `(same)` if a variable could be named across the two contexts, and with `($a₁)` if
//! not. Input without twins, which is nearly all input, needs no question.

mod checks;
mod tagging;

pub(crate) use checks::hygiene_checks;
pub(crate) use tagging::{compile_error, untagged};

use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};

/// The twins of one macro's input.
#[derive(Default)]
pub(crate) struct Twins {
    /// The spellings that occur in several contexts.
    spellings: BTreeSet<String>,
    /// The contexts of those spellings, in the order in which they first occur.
    contexts: Vec<Context>,
}

struct Context {
    /// Its [`context_key`].
    key: String,
    /// The span of a token that has this context.
    span: Span,
    /// The number of the first context that shares its variables with this one. Equal spellings are
    /// one variable exactly if their contexts have the same family.
    family: usize,
}

/// A text that differs between contexts. Stable Rust shows a span's context only through `Debug`.
///
/// If a compiler stopped showing it, twins would go unnoticed here. Those that could make a kernel
/// unsafe would then be refused, by [`hygiene_checks`].
fn context_key(span: Span) -> String {
    // With all spans moved to one location, only their contexts can differ.
    format!("{:?}", span.located_at(Span::call_site()))
}

/// A word of the input that could name a variable.
struct Word {
    spelling: String,
    span: Span,
    context_key: String,
}

impl Word {
    fn new(spelling: String, span: Span) -> Self {
        Self {
            spelling,
            span,
            context_key: context_key(span),
        }
    }
}

fn collect_words(tokens: TokenStream, words: &mut Vec<Word>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect_words(group.stream(), words),
            TokenTree::Ident(name) => words.push(Word::new(name.to_string(), name.span())),
            TokenTree::Literal(literal) => collect_format_words(&literal, words),
            TokenTree::Punct(_) => {}
        }
    }
}

/// A format string can name variables too, as in `"{x}"`. Every word in one counts, since a false
/// suspect costs only a question.
fn collect_format_words(literal: &Literal, words: &mut Vec<Word>) {
    let text = literal.to_string();
    if !text.contains('{') {
        return;
    }
    for piece in text.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
        // The name of a width may follow a zero, as in `{x:0width$}`.
        let name = piece.trim_start_matches('0');
        words.push(Word::new(name.to_string(), literal.span()));
    }
}

impl Twins {
    /// Finds the spellings that may be twins. Until there are [answers](Self::answered), all their
    /// contexts count as one family.
    pub(crate) fn suspected_in(tokens: TokenStream) -> Self {
        let mut words = Vec::new();
        collect_words(tokens, &mut words);

        let mut spellings = BTreeSet::new();
        let mut first_keys: BTreeMap<&str, &str> = BTreeMap::new();
        for word in &words {
            let first_key = *first_keys
                .entry(&word.spelling)
                .or_insert(&word.context_key);
            // Keywords do not parse as an `Ident`. They name no variable, except for `self`, of
            // which a body can see only one.
            if first_key != word.context_key && syn::parse_str::<Ident>(&word.spelling).is_ok() {
                spellings.insert(word.spelling.clone());
            }
        }

        let mut contexts: Vec<Context> = Vec::new();
        for word in words {
            let is_new = contexts.iter().all(|known| known.key != word.context_key);
            if is_new && spellings.contains(&word.spelling) {
                contexts.push(Context {
                    key: word.context_key,
                    span: word.span,
                    family: 0,
                });
            }
        }
        Self {
            spellings,
            contexts,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    /// Items that ask about each pair of contexts, and then call `resume! { [answers] { input } }`.
    ///
    /// The asking macro has one parameter for each context, which is declared in that context. Row
    /// `k` of the answers names all the parameters from context `k`. rustc puts `same` in place of
    /// those that it can see from there.
    pub(crate) fn question(&self, resume: &TokenStream, input: TokenStream) -> TokenStream {
        let parameter = |number: usize, context: &Context| {
            format_ident!("__kokkos_context_{number}", span = context.span)
        };
        let mut parameters = Vec::new();
        let mut arguments = Vec::new();
        let mut rows = Vec::new();
        for (number, context) in self.contexts.iter().enumerate() {
            parameters.push(parameter(number, context));
            arguments.push(quote!(same));
            let asked = (0..self.contexts.len()).map(|other| parameter(other, context));
            rows.push(quote!([#(($#asked))*]));
        }
        quote! {
            macro_rules! __kokkos_ask {
                (#($#parameters:tt)* $input:tt) => {
                    #resume! { [#(#rows)*] $input }
                };
            }
            __kokkos_ask! { #(#arguments)* { #input } }
        }
    }

    /// Sorts the contexts into families, by the `rows` of answers to the [`Self::question`].
    pub(crate) fn answered(mut self, rows: TokenStream) -> Self {
        for (number, (context, row)) in self.contexts.iter_mut().zip(rows).enumerate() {
            let first_same = group_contents(row)
                .into_iter()
                .position(|answer| group_contents(answer).to_string() == "same");
            context.family = first_same.unwrap_or(number);
        }
        self
    }

    /// The family of the context in which `name` was written. It is zero unless `name` has twins.
    fn family_of(&self, name: &Ident) -> usize {
        if !self.spellings.contains(&name.to_string()) {
            return 0;
        }
        let key = context_key(name.span());
        let context = self.contexts.iter().find(|known| known.key == key);
        context.map_or(0, |context| context.family)
    }
}

fn group_contents(token: TokenTree) -> TokenStream {
    match token {
        TokenTree::Group(group) => group.stream(),
        other => other.into(),
    }
}
