//! What names mean. They are resolved by lexical scope, as in Rust.

use super::body::Body;
use super::chain::Chain;
use super::closure::Closure;
use super::term::{Access, Term};
use super::{Flow, unsupported};
use crate::program::{Local, Place, Root, Statement, Value};
use crate::syntax::Name;
use crate::{CaptureInfo, Type};
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Binding {
    pub(super) name: Name,
    pub(super) meaning: Meaning,
    /// Whether it is scratch, or a captured view that the kernel assigns to.
    pub(super) is_written_view: bool,
}

#[derive(Clone)]
pub(super) enum Meaning {
    Variable(Term),
    /// A closure has no value. Its body is lowered wherever it is called.
    Closure(Rc<Closure>),
    /// Nor has an iterator. It becomes a loop wherever it is consumed.
    Iterator(Chain),
}

impl Meaning {
    /// What it stands for, if it has a value.
    pub(super) fn into_term(self) -> Flow<Term> {
        match self {
            Self::Variable(term) => Ok(term),
            Self::Closure(_) => unsupported(CLOSURE_AS_VALUE),
            Self::Iterator(_) => unsupported(ITERATOR_AS_VALUE),
        }
    }
}

pub(super) const CLOSURE_AS_VALUE: &str =
    "a closure here; bind it with `let`, call it, or pass it to a function";
pub(super) const ITERATOR_AS_VALUE: &str = "an iterator as the value of a branch, or inside \
    another value; bind it with `let`, consume it, or pass it to a function";

impl Body<'_> {
    pub(super) fn lookup(&self, name: Name) -> Flow<&Binding> {
        match self.bindings.iter().rfind(|binding| binding.name == name) {
            Some(binding) => Ok(binding),
            None => unsupported(format!("the name `{name}`")),
        }
    }

    pub(super) fn variable(&self, name: Name) -> Flow<Term> {
        self.lookup(name)?.meaning.clone().into_term()
    }

    /// Forgets the names that `inside` binds.
    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let visible = self.bindings.len();
        let outcome = inside(self);
        self.bindings.truncate(visible);
        outcome
    }

    pub(super) fn bind_meaning(&mut self, name: Name, meaning: Meaning) {
        self.bindings.push(Binding {
            name,
            meaning,
            is_written_view: false,
        });
    }

    /// Binds `name` to a new variable that starts as `value`.
    pub(super) fn bind(&mut self, name: Name, value: Value, is_mutable: bool) {
        let term = if is_mutable {
            self.mutable_copy(name, value)
        } else {
            // The name simply stands for the value. So `let k = i;` hides nothing from a pass that
            // looks for the kernel's index.
            self.function.values[value.0].name.get_or_insert(name);
            Term::at(Place::from(Root::Value(value)), self.type_of(value))
        };
        self.bind_meaning(name, Meaning::Variable(term));
    }

    /// A new local that starts as `value`.
    pub(super) fn mutable_copy(&mut self, name: Name, value: Value) -> Term {
        let term = self.declare(name, self.type_of(value));
        self.emit(Statement::Store(term.place.clone(), value));
        term
    }

    /// A new local that has no value yet.
    pub(super) fn declare(&mut self, name: Name, ty: Type) -> Term {
        let local = self.new_local(Some(name), ty);
        self.emit(Statement::Declare(local));
        self.local(local)
    }

    pub(super) fn local(&self, local: Local) -> Term {
        let ty = self.function.locals[local.0].ty.clone();
        Term::at(Place::from(Root::Local(local)), ty)
    }

    /// Binds `name` to a capture that is kept in `term`.
    pub(super) fn bind_capture(&mut self, name: Name, capture: &CaptureInfo, term: Term) {
        let term = term.without_mark();
        if matches!(term.ty, Type::Span(..)) {
            // A view is loaded once, so that all its uses are of one value.
            let view = self.load(term);
            self.bind(name, view, false);
        } else if matches!(capture, CaptureInfo::Referent(_)) {
            let reference = self.address_of(term, Access::Shared);
            self.bind(name, reference, false);
        } else {
            self.bind_meaning(name, Meaning::Variable(term));
        }
    }

    pub(super) fn note_that_latest_is_written(&mut self) {
        if let Some(latest) = self.bindings.last_mut() {
            latest.is_written_view = true;
        }
    }
}
