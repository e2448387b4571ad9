//! Attributes inside a body. One like `#[cfg]` can make rustc compile other code than the macro saw.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Error, Expr, ExprParen, ExprRepeat, Item, Result, Type};

/// Whether `attribute` only speaks to a linter, a formatter or a reader.
pub(crate) fn is_inert(attribute: &Attribute) -> bool {
    let inert = [
        "allow", "clippy", "deny", "doc", "expect", "forbid", "rustfmt", "warn",
    ];
    let first = &attribute.path().segments[0].ident;
    inert.iter().any(|name| first == name)
}

/// Refuses every other attribute in what `visit` shows, since a device would not follow it.
pub(crate) fn refuse_active(visit: impl FnOnce(&mut FirstActive)) -> Result<()> {
    let mut first = FirstActive(None);
    visit(&mut first);
    match first.0 {
        Some(attribute) => {
            let message =
                "a kernel cannot contain this attribute; choose between whole kernels outside it";
            Err(Error::new_spanned(attribute, message))
        }
        None => Ok(()),
    }
}

/// Finds the first attribute that is not [inert](is_inert).
pub(crate) struct FirstActive(Option<Attribute>);

impl VisitMut for FirstActive {
    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if self.0.is_none() && !is_inert(attribute) {
            self.0 = Some(attribute.clone());
        }
    }

    // Only rustc reads types and the lengths of arrays.
    fn visit_expr_repeat_mut(&mut self, repeat: &mut ExprRepeat) {
        repeat
            .attrs
            .iter_mut()
            .for_each(|attribute| self.visit_attribute_mut(attribute));
        visit_mut::visit_expr_mut(self, &mut repeat.expr);
    }

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}

    // An item is refused as such, which is the clearer message.
    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// Replaces a name, a field, an element or a macro call. Its attributes stay, so that `#[cfg]` still removes it.
pub(crate) fn replace_expr(expr: &mut Expr, replacement: Expr) {
    let attrs = match expr {
        Expr::Field(field) => std::mem::take(&mut field.attrs),
        Expr::Group(group) => std::mem::take(&mut group.attrs),
        Expr::Index(element) => std::mem::take(&mut element.attrs),
        Expr::Macro(call) => std::mem::take(&mut call.attrs),
        Expr::Paren(inner) => std::mem::take(&mut inner.attrs),
        Expr::Path(path) => std::mem::take(&mut path.attrs),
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
