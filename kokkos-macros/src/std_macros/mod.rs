//! The standard macros that a body may use.
//!
//! Each becomes ordinary syntax, so that the analysis sees its arguments. What needs text becomes a call
//! of a [`MessageMacro`], whose first argument is a format string with only positional arguments.

use crate::attributes::replace_expr;
use crate::grouping::Parenthesise;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, Ident, LitStr, Macro, Pat, Result, Stmt, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MessageMacro {
    Panic,
    Print,
    PrintToStderr,
    /// A condition comes before the format string.
    Assert,
    DebugAssert,
}

const MESSAGE_MACROS: [(MessageMacro, &str); 5] = [
    (MessageMacro::Panic, "panic"),
    (MessageMacro::Print, "print"),
    (MessageMacro::PrintToStderr, "eprint"),
    (MessageMacro::Assert, "assert"),
    (MessageMacro::DebugAssert, "debug_assert"),
];

impl MessageMacro {
    pub(crate) fn named(name: &Ident) -> Option<Self> {
        let name = name.to_string();
        MESSAGE_MACROS
            .iter()
            .find(|(_, known)| name.strip_prefix("__kokkos_") == Some(known))
            .map(|&(message_macro, _)| message_macro)
    }

    /// The standard macro that does this on the CPU.
    pub(crate) fn macro_name(self) -> &'static str {
        MESSAGE_MACROS
            .iter()
            .find(|(message_macro, _)| *message_macro == self)
            .map_or("", |&(_, name)| name)
    }

    fn call(self, span: Span, arguments: TokenStream) -> TokenStream {
        let name = Ident::new(&format!("__kokkos_{}", self.macro_name()), span);
        quote_spanned!(span=> #name(#arguments))
    }
}

/// The macro's name, if its path could be std's.
fn standard_name(call: &Macro) -> Option<String> {
    let names: Vec<String> = call
        .path
        .segments
        .iter()
        .map(|segment| segment.ident.to_string())
        .collect();
    match &names[..] {
        [name] => Some(name.clone()),
        [root, name] if root == "std" || root == "core" => Some(name.clone()),
        _ => None,
    }
}

/// Lets `visit` edit the arguments of a macro of std's that takes expressions. It is then named in full,
/// since one of the user's could do anything with them.
pub(crate) fn visit_arguments(call: &mut Macro, visit: impl FnMut(&mut Expr)) {
    fn separated_by<P: Parse + ToTokens>(call: &Macro) -> Option<Punctuated<Expr, P>> {
        call.parse_body_with(Punctuated::parse_terminated).ok()
    }
    let known = ["vec", "format", "format_args", "write", "writeln", "dbg"];
    let Some(name) = standard_name(call).filter(|name| known.contains(&name.as_str())) else {
        return;
    };
    let (span, name) = (call.path.span(), Ident::new(&name, call.path.span()));
    call.path = syn::parse_quote_spanned!(span=> ::std::#name);
    if let Some(mut arguments) = separated_by::<Token![,]>(call) {
        arguments.iter_mut().for_each(visit);
        call.tokens = arguments.into_token_stream();
    } else if let Some(mut arguments) = separated_by::<Token![;]>(call) {
        arguments.iter_mut().for_each(visit);
        call.tokens = arguments.into_token_stream();
    }
}

/// Replaces the supported macros in `body`.
pub(crate) fn expand(body: &mut Expr) -> Result<()> {
    let mut expander = Expander(Ok(()));
    expander.visit_expr_mut(body);
    expander.0
}

struct Expander(Result<()>);

impl Expander {
    fn replacement(&mut self, call: &Macro) -> Option<Expr> {
        let expansion = expansion(&standard_name(call)?, call)
            .and_then(|tokens| tokens.map(syn::parse2).transpose());
        let mut replacement = expansion.map_err(|error| self.0 = Err(error)).ok()??;
        // Its arguments are expressions only now.
        Parenthesise.visit_expr_mut(&mut replacement);
        Some(replacement)
    }
}

impl VisitMut for Expander {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Macro(call) = expr
            && let Some(replacement) = self.replacement(&call.mac)
        {
            replace_expr(expr, replacement);
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement
            && call.attrs.is_empty()
            && let Some(replacement) = self.replacement(&call.mac)
        {
            *statement = Stmt::Expr(replacement, call.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

fn expansion(name: &str, call: &Macro) -> Result<Option<TokenStream>> {
    let span = call.path.span();
    let (assert, plain) = name
        .strip_prefix("debug_")
        .map_or((MessageMacro::Assert, name), |rest| {
            (MessageMacro::DebugAssert, rest)
        });
    let operands =
        |count: usize| call.parse_body_with(|input: ParseStream<'_>| parse_operands(input, count));
    let panic =
        |prefix: &str| Ok(MessageMacro::Panic.call(span, operands(0)?.1.after(prefix, ": ", span)));
    let expansion = match (name, plain) {
        ("panic", _) if !call.tokens.is_empty() => panic(""),
        ("panic", _) => panic("explicit panic"),
        ("unreachable", _) => panic("internal error: entered unreachable code"),
        ("todo", _) => panic("not yet implemented"),
        ("unimplemented", _) => panic("not implemented"),
        ("print" | "println" | "eprint" | "eprintln", _) => {
            let mut message = operands(0)?.1;
            message.template += if name.ends_with("ln") { "\n" } else { "" };
            let print = if name.starts_with('e') {
                MessageMacro::PrintToStderr
            } else {
                MessageMacro::Print
            };
            Ok(print.call(span, message.after("", "", span)))
        }
        (_, "assert") => {
            let (operands, message) = operands(1)?;
            let condition = &operands[0];
            let source = condition
                .span()
                .source_text()
                .filter(|text| text.contains(' '));
            let source = source.unwrap_or_else(|| tidy(&condition.to_token_stream().to_string()));
            let default = if message.template.is_empty() {
                format!("assertion failed: {source}")
            } else {
                String::new()
            };
            let message = message.after(&default.replace('{', "{{").replace('}', "}}"), "", span);
            Ok(assert.call(span, quote!(#condition, #message)))
        }
        (_, "assert_eq" | "assert_ne") => {
            let (operands, mut message) = operands(2)?;
            let [left, right] =
                ["left", "right"].map(|side| Ident::new(&format!("__kokkos_{side}"), span));
            let (symbol, count) = (
                if plain == "assert_eq" {
                    quote_spanned!(span=> ==)
                } else {
                    quote_spanned!(span=> !=)
                },
                message.arguments.len(),
            );
            let colon = if message.template.is_empty() {
                ""
            } else {
                ": "
            };
            message.template += &format!("\n  left: {{{count}:?}}\n right: {{{}:?}}", count + 1);
            message
                .arguments
                .extend([&left, &right].map(|side| syn::parse_quote!(#side)));
            let message = message.after(
                &format!("assertion `left {symbol} right` failed"),
                colon,
                span,
            );
            let check = MessageMacro::Assert.call(
                span,
                quote_spanned!(span=> *#left #symbol *#right, #message),
            );
            let compare = quote!(match (#(&(#operands)),*) { (#left, #right) => #check });
            // The operands of a debug assertion run only in a debug build.
            Ok(if assert == MessageMacro::Assert {
                compare
            } else {
                assert.call(span, quote!({ #compare; true }, ""))
            })
        }
        ("matches", _) => call.parse_body_with(|input: ParseStream<'_>| {
            let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard = input
                .parse::<Option<Token![if]>>()?
                .map(|_| input.parse::<Expr>())
                .transpose()?
                .into_iter();
            input.parse::<Option<Token![,]>>()?;
            Ok(quote!((match #value { #pattern #(if #guard)* => true, _ => false })))
        }),
        _ => return Ok(None),
    };
    expansion.map(Some)
}

/// Removes the spaces that printing tokens adds.
fn tidy(source: &str) -> String {
    [(" . ", "."), (" (", "("), (" [", "["), (" :: ", "::")]
        .iter()
        .fold(source.into(), |text: String, (from, to)| {
            text.replace(from, to)
        })
}

/// `count` expressions, then perhaps a message.
fn parse_operands(input: ParseStream<'_>, count: usize) -> Result<(Vec<Expr>, Message)> {
    let operand = |_| {
        let operand = input.parse()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok(operand)
    };
    Ok((
        (0..count).map(operand).collect::<Result<_>>()?,
        input.parse()?,
    ))
}

#[derive(Default)]
struct Message {
    template: String,
    arguments: Vec<Expr>,
}

impl Message {
    /// The format string, after `prefix`, and its arguments.
    fn after(&self, prefix: &str, separator: &str, span: Span) -> TokenStream {
        let separator = if prefix.is_empty() || self.template.is_empty() {
            ""
        } else {
            separator
        };
        let template = LitStr::new(
            &format!("{prefix}{separator}{}", self.template),
            Span::call_site().located_at(span),
        );
        let arguments = &self.arguments;
        quote!(#template #(, #arguments)*)
    }
}

impl Parse for Message {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.is_empty() {
            return Ok(Self::default());
        }
        let literal: LitStr = input
            .parse()
            .map_err(|error| Error::new(error.span(), "expected a format string"))?;
        input.parse::<Option<Token![,]>>()?;
        let (mut names, mut arguments) = (Vec::new(), Vec::new());
        for argument in Punctuated::<Expr, Token![,]>::parse_terminated(input)? {
            let (name, value) = match argument {
                Expr::Assign(named) => (named.left.to_token_stream().to_string(), *named.right),
                value => (String::new(), value),
            };
            names.push(name);
            arguments.push(value);
        }
        let template = number_names(&literal.value(), &mut |name| {
            names
                .iter()
                .position(|known| known == name)
                .unwrap_or_else(|| {
                    let variable = Ident::new(name, literal.span());
                    names.push(name.into());
                    arguments.push(syn::parse_quote!(#variable));
                    names.len() - 1
                })
        });
        Ok(Self {
            template,
            arguments,
        })
    }
}

/// Replaces the names in a format string, as in `{x:.digits$}`, with their `position`s.
fn number_names(template: &str, position: &mut dyn FnMut(&str) -> usize) -> String {
    let is_name = |text: &str| syn::parse_str::<Ident>(text).is_ok() && text.trim() == text;
    let (mut numbered, mut rest) = (String::new(), template);
    while let Some((text, after)) = rest.split_once('{') {
        numbered += text;
        numbered.push('{');
        if let Some(after) = after.strip_prefix('{') {
            numbered.push('{');
            rest = after;
            continue;
        }
        let placeholder;
        (placeholder, rest) = after.split_at(after.find('}').unwrap_or(after.len()));
        let (argument, style) =
            placeholder.split_at(placeholder.find(':').unwrap_or(placeholder.len()));
        numbered += &if is_name(argument) {
            position(argument).to_string()
        } else {
            argument.into()
        };
        for piece in style.split_inclusive('$') {
            let word = piece.strip_suffix('$').and_then(|piece| {
                piece
                    .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
            });
            match word
                .map(|word| word.trim_start_matches('0'))
                .filter(|word| is_name(word))
            {
                Some(name) => {
                    numbered += &format!(
                        "{}{}$",
                        &piece[..piece.len() - name.len() - 1],
                        position(name)
                    )
                }
                None => numbered += piece,
            }
        }
    }
    numbered + rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_in_a_format_string_become_positions() {
        let numbered =
            super::number_names("{{x}} {} {x} {1:?} {long:>0w$.x$e} {:5$} {", &mut |name| {
                name.len()
            });
        assert_eq!(numbered, "{{x}} {} {1} {1:?} {4:>01$.1$e} {:5$} {");
    }
}
