//! Translates prints, panics and assertions.
//!
//! A device formats nothing. It sends the values of the arguments to the host, which formats them
//! with a closure that the probe has recorded. For `println!("{a} {b}")`:
//!
//! ```text
//! syntax:  Expr::Print { arguments: &[Expr::Name("a"), Expr::Name("b")], format: 0, … }
//! probe:   slot0.calls(formats(
//!              (owned(a), (owned(b), ())),
//!              |(first, (second, ()))| format!("{0} {1}\n", first, second),
//!          ))
//! ```

use super::Translator;
use super::call::numbered_names;
use crate::emit::line_of;
use crate::std_macros::MessageMacro;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprLit, Lit, LitStr, Result, parse_quote};

/// A format string and its arguments, once they are translated.
struct TranslatedMessage {
    template: LitStr,
    /// A slice of the syntax of the arguments.
    arguments: TokenStream,
    /// The slot that records how to format them.
    slot: usize,
    probe: Expr,
}

impl TranslatedMessage {
    /// The syntax of a panic with this message, `at` the user's code.
    fn panic_syntax(&self, at: Span) -> TokenStream {
        let arguments = &self.arguments;
        let slot = self.slot;
        let template = &self.template;
        let line = line_of(at);
        quote! {
            Expr::Panic { arguments: #arguments, format: #slot, template: #template, line: #line }
        }
    }
}

impl Translator<'_> {
    /// Translates `expr`, which is the call that stands for `message_macro` with these `arguments`.
    pub(super) fn message_macro(
        &mut self,
        expr: &mut Expr,
        message_macro: MessageMacro,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Result<TokenStream> {
        match message_macro {
            MessageMacro::Print | MessageMacro::PrintToStderr => {
                let TranslatedMessage {
                    arguments,
                    slot,
                    probe,
                    ..
                } = self.message(arguments, span)?;
                *expr = probe;
                let to_stderr = message_macro == MessageMacro::PrintToStderr;
                Ok(quote! {
                    Expr::Print { arguments: #arguments, format: #slot, to_stderr: #to_stderr }
                })
            }
            MessageMacro::Panic => {
                let message = self.message(arguments, span)?;
                let probe = &message.probe;
                // The loop gives the probe the type of a panic, which fits anywhere.
                *expr = parse_quote!(({ #probe; loop {} }));
                Ok(message.panic_syntax(span))
            }
            MessageMacro::Assert => self.assertion(expr, &quote!(true), arguments, span),
            MessageMacro::DebugAssert => {
                let is_enabled = quote!(::core::cfg!(debug_assertions));
                self.assertion(expr, &is_enabled, arguments, span)
            }
        }
    }

    /// An assertion is an `if` whose `else` panics. The constant `is_enabled` is evaluated in the
    /// user's crate, since only there is it known whether that has debug assertions.
    fn assertion(
        &mut self,
        expr: &mut Expr,
        is_enabled: &TokenStream,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Result<TokenStream> {
        let mut condition = arguments.remove(0);
        let condition_syntax = self.expr(&mut condition)?;
        let message = self.message(arguments, span)?;
        let probe = &message.probe;
        *expr = parse_quote!((if #condition { #probe }));

        let panic = message.panic_syntax(span);
        Ok(quote! {
            if #is_enabled {
                Expr::If {
                    condition: &#condition_syntax,
                    then: &Expr::Tuple(&[]),
                    otherwise: Some(&#panic)
                }
            } else {
                Expr::Tuple(&[])
            }
        })
    }

    /// Translates `arguments`, which are a format string and then its values.
    fn message(&mut self, mut arguments: Vec<Expr>, span: Span) -> Result<TranslatedMessage> {
        let Expr::Lit(ExprLit {
            lit: Lit::Str(template),
            ..
        }) = arguments.remove(0)
        else {
            unreachable!("a macro with a message has been given a format string")
        };
        let argument_syntax = self.exprs(&mut arguments)?;
        // A device sends the value behind a reference, and not the address.
        for argument in &mut arguments {
            self.check_type_with(argument, "owned");
        }

        let runtime = self.runtime;
        let names = numbered_names(arguments.len());
        let packed = nested_pairs(&arguments);
        let unpacked = nested_pairs(&names);
        let mut probe = parse_quote! {
            #runtime::probe::formats(#packed, |#unpacked| ::std::format!(#template #(, #names)*))
        };
        let slot = self.record_call(&mut probe, span);
        Ok(TranslatedMessage {
            template,
            arguments: argument_syntax,
            slot,
            probe,
        })
    }
}

/// Writes `items` as `(a, (b, ()))`, since the runtime's traits cover only short tuples.
fn nested_pairs(items: &[impl ToTokens]) -> TokenStream {
    let mut pairs = quote!(());
    for item in items.iter().rev() {
        pairs = quote!((#item, #pairs));
    }
    pairs
}
