//! Translates calls and closures.
//!
//! In the probe each call goes to a *shadow*, whose result type says what a device must call. What
//! the callee is must be told from its spelling:
//!
//! | The body | What it is taken for | The probe calls |
//! |---|---|---|
//! | `t.sqrt()` | A method | `t.sqrt_marked_kokkos_function()` |
//! | `f64::sqrt(t)` | An associated function | `f64::sqrt_marked_kokkos_function(t)` |
//! | `mem::swap(a, b)` | A standard function | `methods::functions::swap(a, b)` |
//! | `force(t)` | A marked free function | `<force>::in_kernel(…)` |
//! | `Some(t)` | A constructor | Nothing: it has `Some { 0: t }` |
//! | `f(t)`, for a local `f` | A closure | `f(t)` |

use super::expression::ConstructorFields;
use super::{Reading, Translator, last_ident, unsupported};
use crate::emit::{line_of, never_run, shadow_name};
use crate::inspect::{identifiers, is_capitalised, plain_name, strip_parens};
use crate::predict::take_prediction;
use crate::standard::{arity_of_function_argument, has_special_fact, is_mutator, lends_mutably};
use crate::std_macros::MessageMacro;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Expr, ExprCall, ExprClosure, ExprLit, ExprPath, Ident, Lit, PathArguments, Result, parse_quote,
    parse_quote_spanned,
};

/// The types whose names are not capitalised.
const PRIMITIVES: [&str; 13] = [
    "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f32", "f64", "bool",
];

/// The free functions of the standard library that a kernel may call, each after its module.
const STANDARD_FUNCTIONS: [(&str, &str); 4] = [
    ("array", "from_fn"),
    ("mem", "swap"),
    ("cmp", "min"),
    ("cmp", "max"),
];

/// The standard traits whose one function is often named through the trait.
const STANDARD_TRAITS: [(&str, &str); 5] = [
    ("Default", "default"),
    ("From", "from"),
    ("Into", "into"),
    ("TryFrom", "try_from"),
    ("TryInto", "try_into"),
];

impl Translator<'_> {
    /// Translates `expr`, which is a method call. The receiver becomes the first argument.
    pub(super) fn method_call(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let axes = take_prediction(expr);
        if axes != 0 {
            let index = self.expr(expr)?;
            return Ok(quote!(Expr::Predicted { axes: #axes, index: &#index }));
        }
        let Expr::MethodCall(call) = expr else {
            unreachable!("the caller matched a method call")
        };
        let name = call.method.clone();
        if let Some(arity) = arity_of_function_argument(&name)
            && let Some(argument) = call.args.last_mut()
        {
            path_to_closure(argument, arity, name == "map");
        }
        let check = self.receiver_check(call);
        let changes_slice = is_mutator(call) || lends_mutably(&name);
        call.method = shadow_name(&name);
        let receiver = self.borrowed(&mut call.receiver, changes_slice)?;
        let mut arguments = vec![receiver];
        for argument in &mut call.args {
            arguments.push(match strip_parens(argument) {
                Expr::Lit(ExprLit {
                    lit: Lit::Str(text),
                    ..
                }) if name == "expect" => quote!(Expr::Text(#text)),
                _ => self.expr(argument)?,
            });
        }
        self.check_call(expr, check, name.span());
        let slot = self.record_named_call(expr, &name);
        Ok(call_syntax(&name, false, &quote!(&[#(#arguments),*]), slot))
    }

    /// Records `call`, which calls the shadow of `name`, in a new slot.
    fn record_named_call(&mut self, call: &mut Expr, name: &Ident) -> usize {
        let slot = self.record_call(call, name.span());
        if has_special_fact(name) {
            self.set_reading(slot, Reading::Special);
        }
        slot
    }

    /// Translates `expr`, which is a call of any other kind.
    pub(super) fn call(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let call = as_call(expr);
        // The analysis has made the name of an item verbatim, so a plain name is not one.
        if let Some(name) = plain_name(&call.func).cloned() {
            if let Some(message_macro) = MessageMacro::named(&name) {
                let arguments = call.args.iter().cloned().collect();
                return self.message_macro(expr, message_macro, arguments, name.span());
            }
            let closure = name.to_string();
            let arguments = self.exprs(&mut call.args)?;
            return Ok(quote!(Expr::Invoke(#closure, #arguments)));
        }

        let Ok(path) = syn::parse2::<ExprPath>(strip_parens(&call.func).to_token_stream()) else {
            let instead = "call a function or a closure by its name";
            return unsupported(&call.func, "a call of this expression", instead);
        };
        *call.func = Expr::Path(path.clone());
        let name = last_ident(&path.path);
        if is_capitalised(name) {
            return self.constructor_call(expr, &path);
        }
        infer_standard_trait(&mut call.func);
        if let Some(function) = associated_function(&mut call.func) {
            *function = shadow_name(function);
        } else if let Some(module) = standard_module(&path) {
            *call.func = self.standard_shadow(&path, module);
        } else {
            return self.free_call(expr, &path);
        }
        let arguments = self.exprs(&mut call.args)?;
        let slot = self.record_named_call(expr, name);
        Ok(call_syntax(name, false, &arguments, slot))
    }

    /// An expression for the shadow of `path`, which looks like a function in std's `module`.
    fn standard_shadow(&self, path: &ExprPath, module: &str) -> Expr {
        let (path, generics) = split_off_generics(path);
        let name = last_ident(&path.path);
        let module = format_ident!("{module}");
        // The user may have a `mem` or an `array` of their own, so rustc must confirm that this is
        // the standard function. That takes an instance of it, and any will do.
        let instance = if name == "from_fn" {
            quote!(::<(), 0, fn(usize)>)
        } else {
            quote!(::<()>)
        };
        let runtime = self.runtime;
        parse_quote_spanned! {name.span()=>
            ({
                #runtime::probe::must_be_the_same_function_so_rename_one(
                    #path #instance,
                    ::core::#module::#name #instance
                );
                #runtime::methods::functions::#name #generics
            })
        }
    }

    /// Translates `expr`, which calls the marked free function `path`. For `force(t)` the probe is:
    ///
    /// ```text
    /// let callee = force;
    /// let unknown = never();
    /// let _ = [callee(unknown), slot.calls(<force>::in_kernel(unknown).in_place_of(callee))];
    /// callee(t)
    /// ```
    ///
    /// The real arguments go to the function itself. A wrong one is then the same error as in the
    /// CPU's copy, which rustc prints once. The shadow gets its types by sharing its arguments with
    /// another call of `callee`, and its result's type by sharing an array with that call.
    fn free_call(&mut self, expr: &mut Expr, path: &ExprPath) -> Result<TokenStream> {
        let call = as_call(expr);
        let name = last_ident(&path.path);
        let span = name.span();
        let has_closure = call.args.iter().any(is_closure);
        let arguments = self.exprs(&mut call.args)?;
        let slot = self.new_slot(span);

        // The shadow belongs to a type of the function's name, and takes its generic arguments.
        let (shadow_type, generics) = split_off_generics(path);
        // Without the angle brackets, rustc would advise adding a crate of an unmarked function's name.
        let shadow = quote_spanned!(span=> <#shadow_type>::in_kernel #generics);
        let unknowns = numbered_names(call.args.len());
        let shadow_call = quote!(#shadow(#(#unknowns),*));

        let runtime = self.runtime;
        let slot_name = Self::slot_name(slot, span);
        let callee = Ident::new("__kokkos_callee", span);
        call.func = parse_quote!(#callee);
        // Through a variable, rustc would not find the bounds that give a closure its signature.
        if has_closure {
            call.func = parse_quote_spanned!(span=> #runtime::probe::second(#callee, #path));
        }
        *expr = parse_quote_spanned! {span=>
            ({
                let #callee = #path;
                #(let #unknowns = #runtime::probe::never();)*
                let _ = [
                    #callee(#(#unknowns),*),
                    #slot_name.calls(#shadow_call.in_place_of(#callee))
                ];
                #call
            })
        };
        Ok(call_syntax(name, true, &arguments, slot))
    }

    /// Translates `expr`, which calls the capitalised `path`, as `Some(x)` does.
    fn constructor_call(&mut self, expr: &mut Expr, path: &ExprPath) -> Result<TokenStream> {
        let call = as_call(expr);
        let mut fields = ConstructorFields::default();
        for (position, argument) in call.args.iter_mut().enumerate() {
            let value = self.expr(argument)?;
            fields.values.push((position.to_string(), value));
        }
        // A function could have a capitalised name too. With braces, only a constructor compiles.
        let name = last_ident(&path.path);
        let positions = (0..call.args.len()).map(syn::Index::from);
        let values = call.args.iter();
        *expr = parse_quote_spanned!(name.span()=> #path { #(#positions: #values),* });
        Ok(self.construction(expr, &name.to_string(), fields))
    }

    pub(super) fn closure(&mut self, closure: &mut ExprClosure) -> Result<TokenStream> {
        if let Some(keyword) = closure.asyncness {
            return unsupported(keyword, "`async`", "use an ordinary closure");
        }
        // A `move` closure copies the variables that it names. This lists every name in it, and the
        // device picks out the variables.
        let mut moved = Vec::new();
        if closure.capture.is_some() {
            for name in identifiers(closure.body.to_token_stream()) {
                moved.push(name.to_string());
            }
        }
        let mut parameters = Vec::new();
        for parameter in &mut closure.inputs {
            parameters.push(self.irrefutable_pattern(parameter)?);
        }

        self.closure_depth += 1;
        let body = self.expr(&mut closure.body)?;
        self.closure_depth -= 1;
        // rustc checks the borrows in a closure even if the code around it never runs.
        *closure.body = syn::parse2(never_run(&closure.body))?;
        Ok(quote! {
            Expr::Closure {
                parameters: &[#(#parameters),*],
                moved: &[#(#moved),*],
                body: &#body
            }
        })
    }
}

/// Whether `argument` is a closure, or a reference to one.
fn is_closure(argument: &Expr) -> bool {
    match strip_parens(argument) {
        Expr::Reference(borrow) => is_closure(&borrow.expr),
        other => matches!(other, Expr::Closure(_)),
    }
}

fn as_call(expr: &mut Expr) -> &mut ExprCall {
    let Expr::Call(call) = expr else {
        unreachable!("the caller matched a call")
    };
    call
}

/// The syntax of a call of `name`, whose callee the probe records in `slot`.
fn call_syntax(name: &Ident, is_free: bool, arguments: &TokenStream, slot: usize) -> TokenStream {
    let line = line_of(name.span());
    let name = name.to_string();
    quote! {
        Expr::Call {
            name: #name,
            is_free: #is_free,
            arguments: #arguments,
            callee: #slot,
            line: #line
        }
    }
}

/// The variables `__kokkos_0`, `__kokkos_1` and so on, to stand for `count` arguments.
pub(super) fn numbered_names(count: usize) -> Vec<Ident> {
    (0..count)
        .map(|position| format_ident!("__kokkos_{position}"))
        .collect()
}

/// Splits `force::<T>` into `force` and `::<T>`.
fn split_off_generics(path: &ExprPath) -> (ExprPath, PathArguments) {
    let mut path = path.clone();
    let last = path.path.segments.last_mut().expect("a path has a segment");
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    (path, generics)
}

/// The function's name, if `callee` is a path through a type, such as `f64::sqrt` or `T::lit`.
pub(crate) fn associated_function(callee: &mut Expr) -> Option<&mut Ident> {
    let Expr::Path(path) = callee else {
        return None;
    };
    let before_last = path.path.segments.iter().nth_back(1);
    let is_in_type =
        path.qself.is_some() || before_last.is_some_and(|segment| is_type_name(&segment.ident));
    let name = &mut path.path.segments.last_mut()?.ident;
    // A capitalised name in a type is a variant or a constant.
    if is_in_type && !is_capitalised(name) {
        Some(name)
    } else {
        None
    }
}

fn is_type_name(name: &Ident) -> bool {
    // Without the feature, these may be modules of the user's.
    let is_half = cfg!(feature = "half") && (name == "f16" || name == "bf16");
    is_capitalised(name) || is_half || PRIMITIVES.iter().any(|primitive| name == primitive)
}

/// The module of the standard library that has the function `path`, if kernels may call it.
pub(crate) fn standard_module(path: &ExprPath) -> Option<&'static str> {
    let name = last_ident(&path.path);
    let Some(before_last) = path.path.segments.iter().nth_back(1) else {
        // The other standard functions need their module, since users give those names to their
        // own.
        return if name == "from_fn" {
            Some("array")
        } else {
            None
        };
    };
    for (module, function) in STANDARD_FUNCTIONS {
        if before_last.ident == module && name == function {
            return Some(module);
        }
    }
    None
}

/// Turns `Default::default` into `<_>::default`, and likewise for the other standard traits whose
/// functions are named that way. The shadows of those are in other traits.
pub(crate) fn infer_standard_trait(callee: &mut Expr) {
    if let Expr::Path(path) = callee
        && path.qself.is_none()
        && let Some(owner) = path.path.segments.iter().nth_back(1)
        && owner.arguments.is_none()
    {
        let name = last_ident(&path.path);
        let is_called =
            |&(standard, function): &(&str, &str)| owner.ident == standard && name == function;
        if STANDARD_TRAITS.iter().any(is_called) {
            *callee = parse_quote_spanned!(name.span()=> <_>::#name);
        }
    }
}

/// Turns the argument of `map(f64::abs)` into `|x| f64::abs(x)`, so that it has a call to
/// translate. The function has `arity` parameters. A capitalised name may be a value for a method of
/// the user's, so it counts only if the method `takes_constructors`.
fn path_to_closure(argument: &mut Expr, arity: usize, takes_constructors: bool) {
    // The analysis has made the name of an item verbatim, so a plain name is not one.
    if plain_name(argument).is_some() || !matches!(argument, Expr::Path(_) | Expr::Verbatim(_)) {
        return;
    }
    let Ok(path) = syn::parse2::<ExprPath>(argument.to_token_stream()) else {
        return;
    };
    let is_constructor = takes_constructors && path.path.segments.len() > 1;
    if is_capitalised(last_ident(&path.path)) && !is_constructor {
        return;
    }
    let span = Span::mixed_site().located_at(argument.span());
    let values = (0..arity).map(|position| format_ident!("__kokkos_given_{position}", span = span));
    let values = Vec::from_iter(values);
    let mut call: ExprCall = parse_quote!(#path(#(#values),*));
    let mut closure: ExprClosure = parse_quote!(|#(#values),*| ());
    *call.func = argument.clone();
    *closure.body = Expr::Call(call);
    *argument = Expr::Closure(closure);
}
