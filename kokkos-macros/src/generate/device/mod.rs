//! Translates a body into the *syntax* that a device compiles, and into its *probe*.
//!
//! The syntax is a constant tree. A macro knows no types, so wherever one is not evident from the
//! operands, the tree has the number of a *slot*. The probe is a copy of the body that never runs,
//! and in which each such expression passes through its slot. rustc infers the slots' types from
//! that, and the runtime reads them as *facts*. For `t.sqrt() * 2.0`:
//!
//! ```text
//! syntax:  Expr::Binary(
//!              Operator::Mul,
//!              &Expr::Call { name: "sqrt", arguments: &[Expr::Name("t")], callee: 0, line },
//!              &Expr::Float { digits: "2.0", ty: 1 },
//!              2,
//!              line,
//!          )
//! probe:   slot2.left(slot0.calls(t.sqrt_marked_kokkos_function())) * slot2.right(slot1.sees(2.0))
//! ```
//!
//! Each method of [`Translator`] returns the syntax for its argument, and edits that argument into
//! the probe. Anything that no method accepts is an error at its token, so a device's compiler
//! never sees it.

mod call;
mod control;
mod expression;
mod message;
mod number;
mod operator;
mod pattern;
mod receiver;

pub(crate) use call::{associated_function, infer_standard_trait, standard_module};
pub(crate) use operator::operator_code;

use crate::analyse::CaptureTable;
use crate::emit::generated_name;
use crate::item::Passing;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, ItemConst, Path, Result, parse_quote, parse_quote_spanned};

pub(super) struct Translator<'a> {
    pub(super) runtime: &'a TokenStream,
    captures: &'a CaptureTable,
    slots: Vec<Slot>,
    /// The paths of the constants that the body names, such as `f64::consts::PI`.
    constants: Vec<Expr>,
    /// The `const` items of each enclosing block that has any, from the outside in.
    declared_constants: Vec<Vec<ItemConst>>,
    /// How many closures enclose the present expression.
    closure_depth: usize,
    /// Whether all the threads of a team run the present expression as one.
    pub(super) acts_as_one: bool,
}

struct Slot {
    /// The user's code that needs the slot. An error about its type is reported there.
    span: Span,
    /// The expression that makes it.
    initialiser: TokenStream,
    reading: Reading,
}

/// How a slot becomes a fact.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Plain,
    /// It may be that of an adaptor or a conversion, which only its type tells.
    Special,
    /// It is that of a parameter which is a closure or an iterator.
    Valueless(Passing),
}

fn slot_variable(number: usize) -> Ident {
    generated_name(&format!("slot{number}"))
}

fn constant_variable(number: usize) -> Ident {
    generated_name(&format!("value{number}"))
}

/// The same variable `name`, but errors that involve this mention are reported `at` another place.
fn located(mut name: Ident, at: Span) -> Ident {
    name.set_span(name.span().located_at(at));
    name
}

impl<'a> Translator<'a> {
    pub(super) fn new(runtime: &'a TokenStream, captures: &'a CaptureTable) -> Self {
        Self {
            runtime,
            captures,
            slots: Vec::new(),
            constants: Vec::new(),
            declared_constants: Vec::new(),
            closure_depth: 0,
            acts_as_one: false,
        }
    }

    /// Adds a slot whose errors are reported `at` the user's code, and returns its number.
    pub(super) fn new_slot(&mut self, at: Span) -> usize {
        let runtime = self.runtime;
        self.new_slot_from(at, quote!(#runtime::probe::Slot::EMPTY))
    }

    /// Adds a slot whose `initialiser` already says something about its type.
    pub(super) fn new_slot_from(&mut self, at: Span, initialiser: TokenStream) -> usize {
        self.slots.push(Slot {
            span: at,
            initialiser,
            reading: Reading::Plain,
        });
        self.slots.len() - 1
    }

    pub(super) fn set_reading(&mut self, slot: usize, reading: Reading) {
        self.slots[slot].reading = reading;
    }

    /// The variable that holds `slot`, located `at` the user's code for the sake of error messages.
    pub(super) fn slot_name(slot: usize, at: Span) -> Ident {
        located(slot_variable(slot), at)
    }

    /// Makes the probe record the type of `expr` in `slot`.
    pub(super) fn record_type(expr: &mut Expr, slot: usize) {
        Self::pass_through_slot(expr, slot, "sees");
    }

    /// Makes the probe record `call`, which calls a shadow, in a new slot, and returns that slot.
    pub(super) fn record_call(&mut self, call: &mut Expr, at: Span) -> usize {
        let slot = self.new_slot(at);
        Self::pass_through_slot(call, slot, "calls");
        slot
    }

    /// Turns `expr` into `slot.method(expr)`.
    fn pass_through_slot(expr: &mut Expr, slot: usize, method: &str) {
        let span = expr.span();
        let name = Self::slot_name(slot, span);
        let method = Ident::new(method, span);
        *expr = parse_quote_spanned!(span=> #name.#method(#expr));
    }

    /// Turns `expr` into `probe::function(expr)`. That function takes only the types that a device
    /// supports in this position.
    fn check_type_with(&self, expr: &mut Expr, function: &str) {
        let runtime = self.runtime;
        let span = expr.span();
        let function = Ident::new(function, span);
        *expr = parse_quote_spanned!(span=> #runtime::probe::#function(#expr));
    }

    /// Adds the constant `path`, and returns its number. A device needs its value, so it is
    /// evaluated outside the probe. A variable takes its place inside, which still infers its type.
    fn new_constant(&mut self, path: &mut Expr) -> usize {
        let number = self.constants.len();
        let name = located(constant_variable(number), path.span());
        let mut original = std::mem::replace(path, parse_quote!(#name));
        // What the body declares is not in scope out there, so it is declared again.
        for items in self.declared_constants.iter().rev() {
            original = parse_quote_spanned!(original.span()=> { #(#items)* #original });
        }
        self.constants.push(original);
        number
    }

    /// Statements that declare the slots and the constants, then have `probe`, and evaluate to the
    /// facts.
    pub(super) fn facts(&self, probe: &TokenStream) -> TokenStream {
        let runtime = self.runtime;
        let mut declarations = TokenStream::new();
        let mut facts = Vec::new();
        for (number, slot) in self.slots.iter().enumerate() {
            let variable = slot_variable(number);
            let initialiser = &slot.initialiser;
            declarations.extend(quote!(let #variable = #initialiser;));
            let mention = located(variable, slot.span);
            facts.push(match slot.reading {
                // rustc blames the receiver, and would move on from a generated name to the macro.
                Reading::Plain => quote_spanned!(slot.span=> (&#mention).fact()),
                Reading::Special => quote_spanned!(slot.span=> (&&#mention).special_fact()),
                Reading::Valueless(Passing::ByValue) => quote!(#runtime::probe::VALUELESS),
                Reading::Valueless(Passing::ByReference) => {
                    quote!(#runtime::probe::BORROWED_VALUELESS)
                }
            });
        }
        let mut values = Vec::new();
        for (number, path) in self.constants.iter().enumerate() {
            let variable = constant_variable(number);
            declarations.extend(quote!(let #variable = #path;));
            let mention = located(variable, path.span());
            values.push(quote_spanned!(path.span()=> #runtime::probe::constant(&#mention)));
        }
        quote! {
            // These traits have the shadows of the built-in methods.
            use #runtime::shadows::*;
            #declarations
            #probe
            #runtime::probe::facts(&[#(#facts),*], &[#(#values),*])
        }
    }
}

/// The name at the end of `path`.
fn last_ident(path: &Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// Refuses `what` the user wrote `at` this place, and says what to write `instead`.
fn unsupported<T>(at: impl ToTokens, what: &str, instead: &str) -> Result<T> {
    let message = format!("a kernel cannot contain {what}; {instead}");
    Err(Error::new_spanned(at, message))
}
