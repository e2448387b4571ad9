//! Format strings and their arguments.
//!
//! A format string can name a variable, where the analysis would not see it. So each name becomes a
//! position, and each variable an argument: `"{x:.digits$}"` becomes `"{0:.1$}", x, digits`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, LitStr, Result, Token, parse_quote};

/// A format string that refers to its arguments only by position.
#[derive(Default)]
pub(super) struct Message {
    pub(super) template: String,
    arguments: Vec<Expr>,
}

impl Message {
    /// Puts `prefix` before the text, with a colon between them unless either is empty.
    pub(super) fn prepend(&mut self, prefix: &str) {
        if !prefix.is_empty() && !self.template.is_empty() {
            self.template.insert_str(0, ": ");
        }
        self.template.insert_str(0, prefix);
    }

    /// Adds an argument, and returns its position.
    pub(super) fn push_argument(&mut self, argument: Expr) -> usize {
        self.arguments.push(argument);
        self.arguments.len() - 1
    }

    /// The format string and its arguments, separated by commas.
    pub(super) fn to_arguments(&self, at: Span) -> TokenStream {
        let template = LitStr::new(&self.template, Span::call_site().located_at(at));
        let arguments = &self.arguments;
        quote!(#template #(, #arguments)*)
    }
}

impl Parse for Message {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut message = Self::default();
        if input.is_empty() {
            return Ok(message);
        }
        let literal: LitStr = input
            .parse()
            .map_err(|error| Error::new(error.span(), "expected a format string"))?;
        input.parse::<Option<Token![,]>>()?;

        // `names[k]` is the name of argument `k`, and is empty if that has none.
        let mut names: Vec<String> = Vec::new();
        for argument in Punctuated::<Expr, Token![,]>::parse_terminated(input)? {
            if let Expr::Assign(named) = argument {
                names.push(named.left.to_token_stream().to_string());
                message.push_argument(*named.right);
            } else {
                names.push(String::new());
                message.push_argument(argument);
            }
        }

        message.template = number_names(&literal.value(), &mut |name| {
            if let Some(position) = names.iter().position(|known| known == name) {
                return position;
            }
            // Any other name is a variable, which rustc would look up in the literal's context.
            let variable = Ident::new(name, literal.span());
            names.push(name.into());
            message.push_argument(parse_quote!(#variable))
        });
        Ok(message)
    }
}

/// Replaces each name in a format string with the number that `position_of` gives for it. Whatever
/// is malformed stays as it is, for rustc to report.
fn number_names(template: &str, position_of: &mut dyn FnMut(&str) -> usize) -> String {
    let mut numbered = String::new();
    let mut rest = template;
    while let Some((text, after_brace)) = rest.split_once('{') {
        numbered += text;
        numbered.push('{');
        if let Some(after_escape) = after_brace.strip_prefix('{') {
            // Two braces stand for one, and start no placeholder.
            numbered.push('{');
            rest = after_escape;
        } else {
            let end = after_brace.find('}').unwrap_or(after_brace.len());
            numbered += &number_placeholder(&after_brace[..end], position_of);
            rest = &after_brace[end..];
        }
    }
    numbered + rest
}

/// Does the same for the text between two braces, which has the form `argument:style`.
fn number_placeholder(placeholder: &str, position_of: &mut dyn FnMut(&str) -> usize) -> String {
    let colon = placeholder.find(':').unwrap_or(placeholder.len());
    let (argument, style) = placeholder.split_at(colon);
    let mut numbered = if is_name(argument) {
        position_of(argument).to_string()
    } else {
        argument.to_string()
    };
    // In the style, a width or a precision is named by the word before a `$`.
    for piece in style.split_inclusive('$') {
        match split_off_name(piece) {
            Some((before, name)) => numbered += &format!("{before}{}$", position_of(name)),
            None => numbered += piece,
        }
    }
    numbered
}

/// If `piece` ends in `name$`, returns the text before that name, and the name.
fn split_off_name(piece: &str) -> Option<(&str, &str)> {
    let text = piece.strip_suffix('$')?;
    let mut words = text.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_');
    // A leading zero asks for padding with zeros, and is no part of the name.
    let name = words.next()?.trim_start_matches('0');
    if !is_name(name) {
        return None;
    }
    Some(text.split_at(text.len() - name.len()))
}

fn is_name(text: &str) -> bool {
    syn::parse_str::<Ident>(text).is_ok() && text.trim() == text
}

#[cfg(test)]
mod tests {
    use super::number_names;

    #[test]
    fn names_in_a_format_string_become_positions() {
        let template = "{{x}} {} {x} {1:?} {long:>0w$.x$e} {:5$} {";
        let numbered = number_names(template, &mut |name| name.len());
        assert_eq!(numbered, "{{x}} {} {1} {1:?} {4:>01$.1$e} {:5$} {");
    }
}
