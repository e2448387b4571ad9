//! Replaces the standard macros that a device supports with ordinary syntax.
//!
//! The messages are word for word those of the standard library.

use super::message::Message;
use super::{MessageMacro, standard_name};
use crate::attributes::replace_expr;
use crate::grouping::Parenthesise;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, Ident, Item, Macro, Pat, Result, Stmt, Token, parse_quote};

/// Replaces the supported macros in `body`, and leaves any other as it is.
pub(crate) fn expand(body: &mut Expr) -> Result<()> {
    let mut expander = Expander { error: None };
    expander.visit_expr_mut(body);
    match expander.error {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

struct Expander {
    /// A visitor cannot return an error, so the latest one is kept here.
    error: Option<Error>,
}

impl Expander {
    fn replacement(&mut self, call: &Macro) -> Option<Expr> {
        match expand_call(call) {
            Ok(replacement) => replacement,
            Err(error) => {
                self.error = Some(error);
                None
            }
        }
    }
}

// Each method visits the replacement too, since the arguments may hold more macros.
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

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// The expression that replaces `call`, or `None` if that is not a supported macro.
fn expand_call(call: &Macro) -> Result<Option<Expr>> {
    use MessageMacro::{Assert, DebugAssert, Print, PrintToStderr};

    let Some(name) = standard_name(call) else {
        return Ok(None);
    };
    let span = call.path.span();
    let equal = quote_spanned!(span=> ==);
    let unequal = quote_spanned!(span=> !=);
    let tokens = match name.as_str() {
        "panic" if call.tokens.is_empty() => expand_panic(call, "explicit panic")?,
        "panic" => expand_panic(call, "")?,
        "unreachable" => expand_panic(call, "internal error: entered unreachable code")?,
        "todo" => expand_panic(call, "not yet implemented")?,
        "unimplemented" => expand_panic(call, "not implemented")?,
        "print" => expand_print(call, Print, "")?,
        "println" => expand_print(call, Print, "\n")?,
        "eprint" => expand_print(call, PrintToStderr, "")?,
        "eprintln" => expand_print(call, PrintToStderr, "\n")?,
        "assert" => expand_assert(call, Assert)?,
        "debug_assert" => expand_assert(call, DebugAssert)?,
        "assert_eq" => expand_comparison(call, Assert, &equal)?,
        "assert_ne" => expand_comparison(call, Assert, &unequal)?,
        "debug_assert_eq" => expand_comparison(call, DebugAssert, &equal)?,
        "debug_assert_ne" => expand_comparison(call, DebugAssert, &unequal)?,
        "matches" => call.parse_body_with(expand_matches)?,
        _ => return Ok(None),
    };
    let mut replacement: Expr = syn::parse2(tokens)?;
    // The arguments were mere tokens when the rest of the body got its parentheses.
    Parenthesise.visit_expr_mut(&mut replacement);
    Ok(Some(replacement))
}

/// A panic whose message starts with `prefix`.
fn expand_panic(call: &Macro, prefix: &str) -> Result<TokenStream> {
    let span = call.path.span();
    let mut message: Message = call.parse_body()?;
    message.prepend(prefix);
    Ok(MessageMacro::Panic.call(span, message.to_arguments(span)))
}

/// A print whose text ends with `ending`.
fn expand_print(call: &Macro, print: MessageMacro, ending: &str) -> Result<TokenStream> {
    let span = call.path.span();
    let mut message: Message = call.parse_body()?;
    message.template += ending;
    Ok(print.call(span, message.to_arguments(span)))
}

fn expand_assert(call: &Macro, assert: MessageMacro) -> Result<TokenStream> {
    let span = call.path.span();
    let (operands, mut message) = parse_operands(call, 1)?;
    let condition = &operands[0];
    if message.template.is_empty() {
        // The text goes into a format string, so its braces must be doubled.
        let source = source_text(condition).replace('{', "{{").replace('}', "}}");
        message.template = format!("assertion failed: {source}");
    }
    let message = message.to_arguments(span);
    Ok(assert.call(span, quote!(#condition, #message)))
}

/// The text of an assertion's condition, as close to how the user wrote it as we can get.
fn source_text(condition: &Expr) -> String {
    // A compiler that cannot join spans gives only the text of the first token. A space shows that
    // there is more than that.
    if let Some(text) = condition.span().source_text()
        && text.contains(' ')
    {
        return text;
    }
    // Printing the tokens adds spaces that nobody would write.
    let printed = condition.to_token_stream().to_string();
    printed
        .replace(" . ", ".")
        .replace(" (", "(")
        .replace(" [", "[")
        .replace(" :: ", "::")
}

/// Expands `assert_eq!(a, b)` and its relatives, so that each operand is evaluated once:
///
/// ```text
/// match (&(a), &(b)) {
///     (left, right) => __kokkos_assert(*left == *right, "… left: {0:?} …", left, right)
/// }
/// ```
fn expand_comparison(
    call: &Macro,
    assert: MessageMacro,
    operator: &TokenStream,
) -> Result<TokenStream> {
    let span = call.path.span();
    let (operands, mut message) = parse_operands(call, 2)?;
    let left = Ident::new("__kokkos_left", span);
    let right = Ident::new("__kokkos_right", span);

    message.prepend(&format!("assertion `left {operator} right` failed"));
    let left_position = message.push_argument(parse_quote!(#left));
    let right_position = message.push_argument(parse_quote!(#right));
    message.template += &format!("\n  left: {{{left_position}:?}}");
    message.template += &format!("\n right: {{{right_position}:?}}");
    let message = message.to_arguments(span);

    let arguments = quote_spanned!(span=> *#left #operator *#right, #message);
    let check = MessageMacro::Assert.call(span, arguments);
    let comparison = quote! {
        match (#(&(#operands)),*) {
            (#left, #right) => #check
        }
    };
    if assert == MessageMacro::Assert {
        return Ok(comparison);
    }
    // The operands of a debug assertion must run only in a debug build. So the whole comparison
    // becomes the condition of one, which itself always holds.
    Ok(assert.call(span, quote!({ #comparison; true }, "")))
}

/// Parses the arguments of `matches!`, and returns the `match` that it stands for.
fn expand_matches(input: ParseStream<'_>) -> Result<TokenStream> {
    let value: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let mut guard = TokenStream::new();
    if input.parse::<Option<Token![if]>>()?.is_some() {
        let condition: Expr = input.parse()?;
        guard = quote!(if #condition);
    }
    input.parse::<Option<Token![,]>>()?;
    Ok(quote! {
        (match #value {
            #pattern #guard => true,
            _ => false
        })
    })
}

/// Parses the arguments of an assertion: `count` expressions, and then a message that may be empty.
fn parse_operands(call: &Macro, count: usize) -> Result<(Vec<Expr>, Message)> {
    call.parse_body_with(|input: ParseStream<'_>| {
        let mut operands = Vec::new();
        for _ in 0..count {
            operands.push(input.parse()?);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        let message = input.parse()?;
        Ok((operands, message))
    })
}
