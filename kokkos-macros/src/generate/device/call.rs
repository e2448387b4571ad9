//! Calls and closures. In the probe each call goes to a shadow, whose type says what a device must call.

use super::{Translator, unsupported};
use crate::emit::{line_of, never_run};
use crate::inspect::{identifiers, is_capitalised, plain_name, strip_parens};
use crate::std_macros::MessageMacro;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{
    Expr, ExprCall, ExprClosure, ExprPath, Ident, Lit, PathArguments, Result, parse_quote,
    parse_quote_spanned,
};

const PRIMITIVES: [&str; 13] = [
    "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f32", "f64", "bool",
];
const STANDARD_FUNCTIONS: [[&str; 2]; 4] = [
    ["array", "from_fn"],
    ["mem", "swap"],
    ["cmp", "min"],
    ["cmp", "max"],
];

/// The function's name in a path such as `f64::sqrt` or `T::lit`.
pub(crate) fn associated_function(callee: &mut Expr) -> Option<&mut Ident> {
    let Expr::Path(path) = callee else {
        return None;
    };
    let owner = path
        .path
        .segments
        .iter()
        .nth_back(1)
        .map(|segment| &segment.ident);
    let is_type =
        |name: &Ident| is_capitalised(name) || PRIMITIVES.iter().any(|primitive| name == primitive);
    let has_owner = path.qself.is_some() || owner.is_some_and(is_type);
    path.path
        .segments
        .last_mut()
        .map(|last| &mut last.ident)
        .filter(|name| has_owner && !is_capitalised(name))
}

/// The module of std that has the function `path`, if kernels may call it.
fn standard_module(path: &ExprPath) -> Option<&'static str> {
    let mut names: Vec<String> = path
        .path
        .segments
        .iter()
        .map(|segment| segment.ident.to_string())
        .collect();
    // The other standard functions have names that users give to their own.
    if names == ["from_fn"] {
        names.insert(0, "array".into());
    }
    let found = STANDARD_FUNCTIONS
        .iter()
        .find(|function| names.ends_with(&function.map(String::from)));
    found.map(|[module, _]| *module)
}

/// Renames a method to its shadow, and returns the name that it had.
fn to_shadow(method: &mut Ident) -> Ident {
    let shadow = format_ident!("{}_in_kernel", method, span = method.span());
    std::mem::replace(method, shadow)
}

impl Translator<'_> {
    pub(super) fn call(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let (name, arguments) = match expr {
            Expr::MethodCall(call) => {
                if call.method == "map" {
                    call.args.iter_mut().for_each(path_to_closure);
                }
                (
                    to_shadow(&mut call.method),
                    self.exprs(std::iter::once(&mut *call.receiver).chain(&mut call.args))?,
                )
            }
            Expr::Call(call) => {
                if let Some(name) = plain_name(&call.func).cloned() {
                    return match MessageMacro::named(&name) {
                        Some(message_macro) => {
                            let (syntax, probe) =
                                self.message_macro(message_macro, call, name.span())?;
                            *expr = probe;
                            Ok(syntax)
                        }
                        None => {
                            let (name, arguments) = (name.to_string(), self.exprs(&mut call.args)?);
                            Ok(quote!(Expr::Invoke(#name, #arguments)))
                        }
                    };
                }
                let Ok(path) = syn::parse2::<ExprPath>(strip_parens(&call.func).to_token_stream())
                else {
                    return unsupported(
                        &call.func,
                        "a call of this expression",
                        "call a function or a closure by its name",
                    );
                };
                *call.func = Expr::Path(path.clone());
                let name = path
                    .path
                    .segments
                    .last()
                    .expect("a path has a segment")
                    .ident
                    .clone();
                if is_capitalised(&name) {
                    return self.constructor(expr, &path, &name);
                }
                if associated_function(&mut call.func).is_none() && standard_module(&path).is_none()
                {
                    return self.free_call(expr, path, &name);
                }
                self.redirect(call, path);
                (name, self.exprs(&mut call.args)?)
            }
            _ => unreachable!("the caller matched a call"),
        };
        let (slot, line, name) = (
            self.new_slot(name.span()),
            line_of(name.span()),
            name.to_string(),
        );
        Self::observe_call(expr, slot);
        Ok(quote!(Expr::Call { name: #name, arguments: #arguments, callee: #slot, line: #line }))
    }

    /// A call of a marked free function. The probe gives the arguments to the function itself, so that a wrong one is
    /// the same error as in the real body, which rustc prints once.
    fn free_call(&mut self, expr: &mut Expr, path: ExprPath, name: &Ident) -> Result<TokenStream> {
        let Expr::Call(call) = expr else {
            unreachable!("the caller matched a call")
        };
        let (arguments, span) = (self.exprs(&mut call.args)?, name.span());
        let (runtime, slot, function) = (
            self.runtime,
            self.new_slot(span),
            Ident::new("__kokkos_callee", span),
        );
        let unknown = Vec::from_iter(
            (0..call.args.len()).map(|position| format_ident!("__kokkos_{position}")),
        );
        let mut shadow: ExprCall = parse_quote!(#path(#(#unknown),*));
        self.redirect(&mut shadow, path.clone());
        let slot_name = Self::slot_name(slot, span);
        call.func = parse_quote!(#function);
        *expr = parse_quote_spanned!(span=> ({
            let #function = #path;
            #(let #unknown = #runtime::probe::never();)*
            let _ = [#function(#(#unknown),*), #slot_name.calls(#shadow.in_place_of(#function))];
            #call
        }));
        let (line, name) = (line_of(span), name.to_string());
        Ok(quote!(Expr::Call { name: #name, arguments: #arguments, callee: #slot, line: #line }))
    }

    /// Points `call`, whose callee is `path`, at its shadow.
    fn redirect(&self, call: &mut ExprCall, mut path: ExprPath) {
        if let Some(name) = associated_function(&mut call.func) {
            to_shadow(name);
            return;
        }
        let standard = standard_module(&path);
        let last = path.path.segments.last_mut().expect("a path has a segment");
        let (name, generics) = (
            last.ident.clone(),
            std::mem::replace(&mut last.arguments, PathArguments::None),
        );
        let (runtime, span) = (self.runtime, name.span());
        *call.func = if let Some(module) = standard {
            // The user's own `mem` or `array` is not std's.
            let module = format_ident!("{module}");
            let own = if name == "from_fn" {
                quote!(::<(), 0, fn(usize)>)
            } else {
                quote!(::<()>)
            };
            parse_quote_spanned!(span=> ({
                #runtime::probe::must_be_the_same_function_so_rename_one(#path #own, ::core::#module::#name #own);
                #runtime::methods::functions::#name #generics
            }))
        } else {
            // The shadow belongs to a type of the function's name, so that one `use` imports both.
            parse_quote_spanned!(span=> #path::in_kernel #generics)
        };
    }

    /// `Some(x)` and its kin. With braces, only a real constructor compiles.
    fn constructor(
        &mut self,
        expr: &mut Expr,
        path: &ExprPath,
        name: &Ident,
    ) -> Result<TokenStream> {
        let Expr::Call(call) = expr else {
            unreachable!("the caller matched a call")
        };
        let translate =
            |(position, value): (usize, &mut Expr)| Ok((position.to_string(), self.expr(value)?));
        let fields = call
            .args
            .iter_mut()
            .enumerate()
            .map(translate)
            .collect::<Result<Vec<_>>>()?;
        let (positions, values) = ((0..fields.len()).map(syn::Index::from), call.args.iter());
        *expr = parse_quote_spanned!(name.span()=> #path { #(#positions: #values),* });
        Ok(self.constructed(expr, &name.to_string(), &fields, None))
    }

    /// The syntax and the probe of a macro with a message.
    fn message_macro(
        &mut self,
        message_macro: MessageMacro,
        call: &ExprCall,
        span: Span,
    ) -> Result<(TokenStream, Expr)> {
        let mut arguments: Vec<Expr> = call.args.iter().cloned().collect();
        let asserts = matches!(
            message_macro,
            MessageMacro::Assert | MessageMacro::DebugAssert
        );
        let mut condition = asserts.then(|| arguments.remove(0));
        let holds = condition
            .as_mut()
            .map(|condition| self.expr(condition))
            .transpose()?;
        let Expr::Lit(syn::ExprLit {
            lit: Lit::Str(template),
            ..
        }) = arguments.remove(0)
        else {
            unreachable!("a macro with a message has a format string")
        };
        let values = self.exprs(&mut arguments)?;
        let (runtime, slot, line) = (self.runtime, self.new_slot(span), line_of(span));
        arguments
            .iter_mut()
            .for_each(|argument| self.check_with(argument, "owned"));
        let names: Vec<Ident> = (0..arguments.len())
            .map(|position| format_ident!("__kokkos_{position}"))
            .collect();
        // Nested pairs, since tuples have a greatest length.
        let nest = |items: Vec<TokenStream>| {
            items
                .into_iter()
                .rfold(quote!(()), |rest, item| quote!((#item, #rest)))
        };
        let packed = nest(arguments.iter().map(Expr::to_token_stream).collect());
        let unpacked = nest(names.iter().map(Ident::to_token_stream).collect());
        let mut probe = parse_quote!(#runtime::probe::formats(#packed, |#unpacked| ::std::format!(#template #(, #names)*)));
        Self::observe_call(&mut probe, slot);

        let panic = quote!(Expr::Panic { arguments: #values, format: #slot, template: #template, line: #line });
        Ok(match (message_macro, holds) {
            (MessageMacro::Panic, _) => (panic, parse_quote!(({ #probe; loop {} }))),
            (_, Some(holds)) => {
                let check = quote!(Expr::If { condition: &#holds, then: &Expr::Tuple(&[]), otherwise: Some(&#panic) });
                let is_on = if message_macro == MessageMacro::Assert {
                    quote!(true)
                } else {
                    quote!(::core::cfg!(debug_assertions))
                };
                (
                    quote!(if #is_on { #check } else { Expr::Tuple(&[]) }),
                    parse_quote!((if #condition { #probe })),
                )
            }
            (_, None) => {
                let to_stderr = message_macro == MessageMacro::PrintToStderr;
                (
                    quote!(Expr::Print { arguments: #values, format: #slot, to_stderr: #to_stderr }),
                    probe,
                )
            }
        })
    }

    pub(super) fn closure(&mut self, closure: &mut ExprClosure) -> Result<TokenStream> {
        if let Some(keyword) = closure.asyncness {
            return unsupported(keyword, "`async`", "use an ordinary closure");
        }
        let mentioned = if closure.capture.is_some() {
            identifiers(closure.body.to_token_stream())
        } else {
            Vec::new()
        };
        let moved = mentioned.iter().map(Ident::to_string);
        let parameters = closure
            .inputs
            .iter_mut()
            .map(|parameter| Ok(self.pattern(parameter, false)?.0));
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        self.closures += 1;
        let body = self.expr(&mut closure.body)?;
        self.closures -= 1;
        *closure.body = syn::parse2(never_run(&closure.body))?;
        Ok(
            quote!(Expr::Closure { parameters: &[#(#parameters),*], moved: &[#(#moved),*], body: &#body }),
        )
    }
}

/// `map(f64::abs)` is `map(|x| f64::abs(x))`.
fn path_to_closure(argument: &mut Expr) {
    if matches!(argument, Expr::Path(_)) && plain_name(argument).is_none() {
        let value = Ident::new(
            "__kokkos_mapped",
            Span::mixed_site().located_at(argument.span()),
        );
        *argument = parse_quote!(|#value| #argument(#value));
    }
}
