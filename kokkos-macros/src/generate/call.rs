//! Calls. In the probe each goes to a shadow, whose type says what the device must call.

use super::translate::{Translator, line, unsupported};
use crate::parse::is_capitalised;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Expr, Ident, Result};

const PRIMITIVES: [&str; 13] =
    ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f32", "f64", "bool"];

/// The function's name in a path such as `f64::sqrt` or `T::lit`.
pub(crate) fn associated_function(callee: &mut Expr) -> Option<&mut Ident> {
    let path = match callee {
        Expr::Group(inner) => return associated_function(&mut inner.expr),
        Expr::Path(path) => path,
        _ => return None,
    };
    let owner = path.path.segments.iter().nth_back(1).map(|segment| &segment.ident);
    let is_type = |name: &Ident| is_capitalised(name) || PRIMITIVES.iter().any(|primitive| name == primitive);
    let has_owner = path.qself.is_some() || owner.is_some_and(is_type);
    path.path
        .segments
        .last_mut()
        .map(|last| &mut last.ident)
        .filter(|name| has_owner && !is_capitalised(name))
}

/// Renames a method to its shadow, and returns the name that it had.
fn to_shadow(method: &mut Ident) -> Ident {
    let shadow = format_ident!("{}_in_kernel", method, span = method.span());
    std::mem::replace(method, shadow)
}

impl Translator<'_> {
    pub(super) fn call(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let (name, arguments) = match expr {
            Expr::MethodCall(call) => (
                to_shadow(&mut call.method),
                self.exprs(std::iter::once(&mut *call.receiver).chain(&mut call.args))?,
            ),
            Expr::Call(call) => match associated_function(&mut call.func) {
                Some(name) => (to_shadow(name), self.exprs(&mut call.args)?),
                None => return unsupported(&call.func, "a call to this function", "write its body here"),
            },
            _ => unreachable!("the caller matched a call"),
        };
        let (slot, line, name) = (self.new_slot(), line(name.span()), name.to_string());
        Self::observe_call(expr, slot);
        Ok(quote!(Expr::Call { name: #name, arguments: #arguments, callee: #slot, line: #line }))
    }
}
