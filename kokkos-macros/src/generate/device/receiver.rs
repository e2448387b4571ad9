//! The probe's checks of what a method does to its receiver, which only its type can tell.
//!
//! | The body | Its probe | What that refuses |
//! |---|---|---|
//! | `p[i].drift()` | `on_element_of(&p, p[i].drift_marked…())` | `&mut self`, if `p` is only read |
//! | `atoms.kick(i)` | `on_capture(atoms.kick_marked…(i))` | `&mut self` |
//! | `&mut rows[r]` | `&mut *around_team_loops(&mut rows[r])` | A slice, where a team acts as one |

use super::Translator;
use crate::analyse::{Capture, Write, call_cost};
use crate::inspect::strip_parens;
use proc_macro2::{Span, TokenStream};
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, Ident, Result, parse_quote_spanned};

/// What is known of the receiver of a call.
pub(super) enum ReceiverCheck {
    None,
    /// It is a capture that is only read.
    Capture,
    /// It is in an element of the capture with this name, which is only read.
    ElementOf(Ident),
}

impl Translator<'_> {
    /// The capture that `place` is in an element of.
    fn container_of(&self, place: &Expr) -> Option<&Capture> {
        match strip_parens(place) {
            Expr::Field(field) => self.container_of(&field.base),
            Expr::Index(site) => {
                let capture = self.captures.named_by(&site.expr);
                capture.or_else(|| self.container_of(&site.expr))
            }
            _ => None,
        }
    }

    /// The check for `call`, before it is translated.
    pub(super) fn receiver_check(&self, call: &ExprMethodCall) -> ReceiverCheck {
        // Most calls are of `sqrt` and its kin, and each check adds to the time of a build.
        let is_arithmetic = call_cost(&call.method.to_string()).is_some();
        if is_arithmetic && !crate::standard::is_mutator(call) {
            return ReceiverCheck::None;
        }
        let is_read = |capture: &&Capture| capture.write() == Write::Never;
        if self
            .captures
            .named_by(&call.receiver)
            .filter(is_read)
            .is_some()
        {
            return ReceiverCheck::Capture;
        }
        match self.container_of(&call.receiver).filter(is_read) {
            Some(capture) => ReceiverCheck::ElementOf(capture.binding()),
            None => ReceiverCheck::None,
        }
    }

    /// Makes the probe `check` the `call` of a shadow, whose name is `at` this place.
    pub(super) fn check_call(&self, call: &mut Expr, check: ReceiverCheck, at: Span) {
        let runtime = self.runtime;
        match check {
            ReceiverCheck::None => {}
            ReceiverCheck::Capture => {
                *call = parse_quote_spanned!(at=> #runtime::probe::on_capture(#call));
            }
            ReceiverCheck::ElementOf(capture) => {
                *call = parse_quote_spanned!(at=> #runtime::probe::on_element_of(&#capture, #call));
            }
        }
    }

    /// Translates a `place` that is borrowed, which `is_mutable` if that shows.
    pub(super) fn borrowed(&mut self, place: &mut Expr, is_mutable: bool) -> Result<TokenStream> {
        let container = self.container_of(place);
        let is_written = container.is_some_and(|capture| capture.write() != Write::Never);
        let span = place.span();
        let syntax = self.expr(place)?;
        if is_mutable && is_written && self.acts_as_one {
            let runtime = self.runtime;
            *place =
                parse_quote_spanned!(span=> (*#runtime::probe::around_team_loops(&mut #place)));
        }
        Ok(syntax)
    }
}
