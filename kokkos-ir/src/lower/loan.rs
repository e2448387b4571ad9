//! Mutable references to shared memory, where the threads of a team act as one.
//!
//! Around its loops, every thread of a team runs the same code. If `advance(&mut scratch[0])` gave
//! them all the element's address, each would advance it, and see what the others had done. So each
//! thread is lent a copy of its own, and when the call is over one of them stores its copy back.

use super::binding::Meaning;
use super::body::Body;
use super::term::{Access, Term};
use super::{Flow, unsupported};
use crate::program::{Root, Value};
use crate::syntax::Expr;

const LENT_TOO_LONG: &str =
    "a `&mut` to an element that may outlive its call, where a team's threads act as one";

pub(super) struct Loan {
    original: Term,
    copy: Term,
    /// The depth of the block in which the original's subscripts are visible.
    depth: usize,
}

impl Body<'_> {
    /// A mutable reference to a copy of `original`.
    pub(super) fn lend(&mut self, original: Term) -> Value {
        let copy = self.lasting_copy(original.clone());
        self.loans.push(Loan {
            original,
            copy: copy.clone(),
            depth: self.depth,
        });
        self.address_of(copy, Access::Mutable)
    }

    /// Lowers an expression that can use a mutable reference, and ends the loans that it makes.
    pub(super) fn ending_loans(
        &mut self,
        expr: &Expr,
        lower: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let earlier = self.loans.len();
        let outcome = lower(self);
        let loans = self.loans.split_off(earlier);
        let value = outcome?;
        if loans.is_empty() {
            return Ok(value);
        }
        let closure_may_keep = matches!(expr, Expr::Invoke(..)) && self.has_reference_variable();
        if closure_may_keep || self.function.type_of(value).holds_reference() {
            return unsupported(LENT_TOO_LONG);
        }
        for loan in loans {
            if loan.depth != self.depth {
                return unsupported(LENT_TOO_LONG);
            }
            let changed = self.load(loan.copy);
            self.store(loan.original, changed);
        }
        Ok(value)
    }

    /// Whether a variable is in scope to which a reference could be assigned.
    fn has_reference_variable(&self) -> bool {
        self.bindings.iter().any(|binding| match &binding.meaning {
            Meaning::Variable(term) => {
                matches!(term.place.root, Root::Local(_)) && term.ty.holds_reference()
            }
            Meaning::Closure(_) | Meaning::Iterator(_) => false,
        })
    }

    /// Fails if there are more loans than the `earlier` ones, at a point where none could be ended.
    pub(super) fn refuse_open_loans(&self, earlier: usize) -> Flow<()> {
        if self.loans.len() > earlier {
            return unsupported(LENT_TOO_LONG);
        }
        Ok(())
    }
}
