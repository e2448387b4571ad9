//! Which variables may hold a reference to another, or to an element that the kernel writes.
//!
//! In lockstep, variables move between the stack and their arrays. rustc would refuse the form if
//! one of them were such a reference, so the body gets no form. The macro knows no types, and goes by
//! how each variable gets its value.

use super::contents::bindings;
use crate::analyse::{CaptureTable, Write, is_shape_query};
use crate::inspect::{plain_name, strip_parens};
use crate::standard::gives_iterator;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, ExprAssign, ExprLet, ExprMatch, ExprMethodCall, Ident, Local, Pat, PatIdent, Stmt,
};

/// The names that may be such references anywhere in `statements`.
pub(crate) fn borrowers(captures: &CaptureTable, statements: &[Stmt]) -> Vec<Ident> {
    let mut finder = Borrowers {
        captures,
        names: Vec::new(),
    };
    // In a loop, a variable may get its value from one that is assigned further down.
    loop {
        let known = finder.names.len();
        for statement in statements {
            finder.visit_stmt_mut(&mut statement.clone());
        }
        if finder.names.len() == known {
            return finder.names;
        }
    }
}

struct Borrowers<'a> {
    captures: &'a CaptureTable,
    names: Vec<Ident>,
}

impl Borrowers<'_> {
    fn add(&mut self, name: &Ident) {
        if !self.names.contains(name) {
            self.names.push(name.clone());
        }
    }

    /// Notes that `pattern` is bound to `value`.
    fn bind(&mut self, pattern: &Pat, value: &Expr) {
        if self.may_borrow(value) {
            for binding in bindings(pattern) {
                self.add(&binding.ident);
            }
        }
    }

    fn may_borrow(&self, value: &Expr) -> bool {
        let mut finder = BorrowFinder {
            known: self,
            is_found: false,
        };
        finder.visit_expr_mut(&mut value.clone());
        // A closure borrows what it names. One that is only an argument is gone after its call.
        finder.is_found || matches!(strip_parens(value), Expr::Closure(_))
    }

    /// Whether `place` is in a capture that is only read, and so outlives every variable.
    fn is_lasting(&self, place: &Expr) -> bool {
        let capture = root_of(place).and_then(|root| self.captures.lookup(root));
        capture.is_some_and(|capture| capture.write() == Write::Never)
    }
}

/// The variable that `place` is a part of.
fn root_of(place: &Expr) -> Option<&Ident> {
    match strip_parens(place) {
        Expr::Field(field) => root_of(&field.base),
        Expr::Index(site) => root_of(&site.expr),
        other => plain_name(other),
    }
}

impl VisitMut for Borrowers<'_> {
    fn visit_local_mut(&mut self, local: &mut Local) {
        visit_mut::visit_local_mut(self, local);
        if let Some(init) = &local.init {
            self.bind(&local.pat, &init.expr);
        }
    }

    fn visit_expr_let_mut(&mut self, condition: &mut ExprLet) {
        visit_mut::visit_expr_let_mut(self, condition);
        self.bind(&condition.pat, &condition.expr);
    }

    fn visit_expr_match_mut(&mut self, choice: &mut ExprMatch) {
        visit_mut::visit_expr_match_mut(self, choice);
        for arm in &choice.arms {
            self.bind(&arm.pat, &choice.expr);
        }
    }

    fn visit_expr_assign_mut(&mut self, assignment: &mut ExprAssign) {
        visit_mut::visit_expr_assign_mut(self, assignment);
        if !self.may_borrow(&assignment.right) {
            return;
        }
        let places = match strip_parens(&assignment.left) {
            Expr::Tuple(places) => places.elems.iter().collect(),
            Expr::Array(places) => places.elems.iter().collect(),
            place => vec![place],
        };
        for name in places.into_iter().filter_map(root_of) {
            // The elements of a view are plain data.
            if self.captures.lookup(name).is_none() {
                self.add(name);
            }
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        if binding.by_ref.is_some() {
            self.add(&binding.ident);
        }
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}

struct BorrowFinder<'a> {
    known: &'a Borrowers<'a>,
    is_found: bool,
}

impl VisitMut for BorrowFinder<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.is_found |= match &*expr {
            // Arithmetic gives a number, whatever it is computed from.
            Expr::Binary(_) | Expr::Cast(_) => return,
            Expr::MethodCall(call) if gives_number(call) => return,
            Expr::Reference(borrow) => !self.known.is_lasting(&borrow.expr),
            // A method that the macro does not know may return a reference into its receiver.
            // An iterator keeps its closures, and with them what those borrow.
            Expr::MethodCall(call) if may_give_iterator(call) => true,
            Expr::MethodCall(call) => {
                !gives_no_reference(&call.method) && !self.known.is_lasting(&call.receiver)
            }
            other => plain_name(other).is_some_and(|name| self.known.names.contains(name)),
        };
        visit_mut::visit_expr_mut(self, expr);
    }
}

/// Whether `call` uses up an iterator, and gives nothing that could refer to its items.
fn gives_number(call: &ExprMethodCall) -> bool {
    let is_on_iterator = match strip_parens(&call.receiver) {
        Expr::MethodCall(inner) => gives_iterator(&inner.method),
        _ => false,
    };
    is_on_iterator
        && ["sum", "product", "count"]
            .iter()
            .any(|name| call.method == name)
}

fn may_give_iterator(call: &ExprMethodCall) -> bool {
    let is_on_array = matches!(
        strip_parens(&call.receiver),
        Expr::Array(_) | Expr::Index(_)
    );
    gives_iterator(&call.method) && !(call.method == "map" && is_on_array)
}

// The macro goes by a method's name alone. If a user's own method of such a name does return a
// reference, the lockstep form fails to compile. So these lists must not follow the table of
// intrinsics: a name that is added here could break a program that compiles today.
const PREFIXES: [&str; 4] = ["wrapping_", "saturating_", "checked_", "__kokkos"];

const NAMES: &str = "abs min max clamp mul_add lit from as_f64 to_bits from_bits copysign signum \
    is_nan is_finite is_some is_none unwrap unwrap_or rotate_left rotate_right count_ones \
    leading_zeros trailing_zeros conj sqrt recip powi floor ceil round trunc fract rem_euclid exp \
    ln log2 log10 sin cos tan tanh atan2 powf hypot cbrt map";

fn gives_no_reference(method: &Ident) -> bool {
    let name = method.to_string();
    is_shape_query(method)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.split_whitespace().any(|known| known == name)
}
