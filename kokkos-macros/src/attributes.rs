//! Attributes inside a body.
//!
//! An attribute such as `#[cfg]` can make rustc compile other code than the macro saw. The CPU
//! would follow it and a device would not, so a body that a device may run can have only *inert*
//! attributes, which change no code.
//!
//! ```text
//! #[allow(unused)] let a = x[i];    // Accepted.
//! #[cfg(test)] let a = x[i];        // Refused, except in a host kernel.
//! ```

use std::mem;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Error, Expr, ExprParen, ExprRepeat, Item, Pat, Result, Type};

const INERT: [&str; 8] = [
    "allow", "clippy", "deny", "doc", "expect", "forbid", "rustfmt", "warn",
];

/// Whether `attribute` only speaks to a linter, a formatter or a reader.
pub(crate) fn is_inert(attribute: &Attribute) -> bool {
    let first = &attribute.path().segments[0].ident;
    INERT.iter().any(|name| first == name)
}

/// Refuses the first attribute in `parameters` or `body` that is not [inert](is_inert).
pub(crate) fn refuse_active(parameters: &mut [Pat], body: &mut Expr) -> Result<()> {
    let mut finder = ActiveAttributeFinder { first: None };
    for parameter in parameters {
        finder.visit_pat_mut(parameter);
    }
    finder.visit_expr_mut(body);

    if let Some(attribute) = finder.first {
        let message =
            "a kernel cannot contain this attribute; choose between whole kernels outside it";
        return Err(Error::new_spanned(attribute, message));
    }
    Ok(())
}

struct ActiveAttributeFinder {
    first: Option<Attribute>,
}

impl VisitMut for ActiveAttributeFinder {
    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if self.first.is_none() && !is_inert(attribute) {
            self.first = Some(attribute.clone());
        }
    }

    // Only rustc reads the lengths of arrays, types and paths, so any attribute may stand in them.
    fn visit_expr_repeat_mut(&mut self, repeat: &mut ExprRepeat) {
        for attribute in &mut repeat.attrs {
            self.visit_attribute_mut(attribute);
        }
        visit_mut::visit_expr_mut(self, &mut repeat.expr);
    }

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}

    // An item in a body is refused later, with a clearer message than this one.
    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// Replaces a name, a field, an element or a macro call. Its attributes stay, so that a `#[cfg]` in
/// a host kernel still removes it: `#[cfg(test)] x` becomes `#[cfg(test)] (replacement)`.
pub(crate) fn replace_expr(expr: &mut Expr, replacement: Expr) {
    let attrs = match expr {
        Expr::Field(field) => mem::take(&mut field.attrs),
        Expr::Group(group) => mem::take(&mut group.attrs),
        Expr::Index(element) => mem::take(&mut element.attrs),
        Expr::Macro(call) => mem::take(&mut call.attrs),
        Expr::Paren(inner) => mem::take(&mut inner.attrs),
        Expr::Path(path) => mem::take(&mut path.attrs),
        _ => Vec::new(),
    };
    if attrs.is_empty() {
        *expr = replacement;
    } else {
        *expr = Expr::Paren(ExprParen {
            attrs,
            paren_token: Default::default(),
            expr: Box::new(replacement),
        });
    }
}
