//! The macros of the standard library that a body may use.
//!
//! The arguments of a macro are only tokens, in which the analysis would see no captures. So
//! [`expand()`] turns each macro that a device supports into ordinary syntax. One that has a
//! message becomes a call that stands for a [`MessageMacro`], with only positional arguments:
//!
//! ```text
//! println!("{x} of {}", n)    becomes    __kokkos_print("{1} of {}\n", n, x)
//! assert!(k < n)              becomes    __kokkos_assert(k < n, "assertion failed: k < n")
//! matches!(k, 1 | 2)          becomes    (match k { 1 | 2 => true, _ => false })
//! ```
//!
//! The CPU's copy of the body gets the real macros back at the end. A host kernel may also use
//! macros such as `vec!`, which stay macros, and which [`visit_arguments`] looks into.

mod expand;
mod message;

pub(crate) use expand::expand;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::parse::Parse;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Macro, Token, parse_quote_spanned};

/// The macros that all the others with a message are reduced to. Each takes a format string and its
/// arguments. The two assertions take a condition before those.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MessageMacro {
    Panic,
    Print,
    PrintToStderr,
    Assert,
    DebugAssert,
}

impl MessageMacro {
    const ALL: [Self; 5] = [
        Self::Panic,
        Self::Print,
        Self::PrintToStderr,
        Self::Assert,
        Self::DebugAssert,
    ];

    /// The macro that a call of `callee` stands for, if any.
    pub(crate) fn named(callee: &Ident) -> Option<Self> {
        let callee = callee.to_string();
        let name = callee.strip_prefix("__kokkos_")?;
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    /// Its name in the standard library.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Panic => "panic",
            Self::Print => "print",
            Self::PrintToStderr => "eprint",
            Self::Assert => "assert",
            Self::DebugAssert => "debug_assert",
        }
    }

    /// The call that stands for it in a body.
    fn call(self, span: Span, arguments: TokenStream) -> TokenStream {
        let callee = Ident::new(&format!("__kokkos_{}", self.name()), span);
        quote_spanned!(span=> #callee(#arguments))
    }
}

/// The macro's name, if its path could lead to the standard library.
fn standard_name(call: &Macro) -> Option<String> {
    let segments = call.path.segments.iter();
    let names: Vec<String> = segments.map(|segment| segment.ident.to_string()).collect();
    match &names[..] {
        [name] => Some(name.clone()),
        [root, name] if root == "std" || root == "core" => Some(name.clone()),
        _ => None,
    }
}

/// The standard macros that only the host has, and whose arguments are all expressions.
const HOST_MACROS: [&str; 6] = ["vec", "format", "format_args", "write", "writeln", "dbg"];

/// Lets `visit` edit each argument of `call`, if that is one of the [`HOST_MACROS`].
pub(crate) fn visit_arguments(call: &mut Macro, mut visit: impl FnMut(&mut Expr)) {
    let Some(name) = standard_name(call) else {
        return;
    };
    if !HOST_MACROS.contains(&name.as_str()) {
        return;
    }
    // A macro of the user's could have the same name and do anything with the edited arguments. The
    // full path makes sure that the standard one gets them.
    let span = call.path.span();
    let name = Ident::new(&name, span);
    call.path = parse_quote_spanned!(span=> ::std::#name);

    if !visit_separated::<Token![,]>(call, &mut visit) {
        // This is the form `vec![value; length]`.
        visit_separated::<Token![;]>(call, &mut visit);
    }
}

/// Visits the arguments of `call` if they are expressions between `Separator`s, and says if so.
fn visit_separated<Separator: Parse + ToTokens>(
    call: &mut Macro,
    visit: &mut impl FnMut(&mut Expr),
) -> bool {
    let parser = Punctuated::<Expr, Separator>::parse_terminated;
    let Ok(mut arguments) = call.parse_body_with(parser) else {
        return false;
    };
    for argument in &mut arguments {
        visit(argument);
    }
    call.tokens = arguments.into_token_stream();
    true
}
