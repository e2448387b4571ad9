//! Closures, which are lowered in place at each call, and the intrinsics that take them.

use super::binding::{Binding, Meaning};
use super::body::{Body, Source};
use super::control::TargetKind;
use super::term::Term;
use super::{Flow, unsupported};
use crate::Type;
use crate::program::{Root, Step, Value};
use crate::syntax::{Expr, Name, Node, Pattern};
use std::cell::Cell;
use std::mem;
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Closure {
    parameters: &'static [Pattern],
    /// The names that it copies, if it is a `move` closure.
    moved: &'static [Name],
    body: Node,
    /// What its names meant where it was made.
    bindings: Vec<Binding>,
    source: Source,
    /// How often its body has been lowered.
    pub(super) calls: Cell<usize>,
}

impl Closure {
    /// Whether its body evidently ends with an adaptor.
    pub(super) fn gives_iterator(&self) -> bool {
        let mut result = self.body;
        while let Expr::Block {
            tail: Some(tail), ..
        } = *result
        {
            result = tail;
        }
        let slots = &self.source.facts.slots;
        matches!(*result, Expr::Call { callee, .. } if slots[callee].ty.is_valueless())
    }
}

impl Body<'_> {
    /// The closure that `expr` makes or names.
    pub(super) fn closure(&mut self, expr: &Expr) -> Flow<Rc<Closure>> {
        match self.meaning(expr)? {
            Meaning::Closure(closure) => Ok(closure),
            _ => unsupported("this function value; use a closure"),
        }
    }

    pub(super) fn new_closure(
        &mut self,
        parameters: &'static [Pattern],
        moved: &'static [Name],
        body: Node,
    ) -> Rc<Closure> {
        self.with_own_copies(Closure {
            parameters,
            moved,
            body,
            bindings: self.bindings.clone(),
            source: self.source.clone(),
            calls: Cell::new(0),
        })
    }

    /// Gives a `move` closure its own copy of each local that it names, also through a closure.
    /// Other variables never change, so it can share those.
    fn with_own_copies(&mut self, mut closure: Closure) -> Rc<Closure> {
        for binding in &mut closure.bindings {
            if !closure.moved.contains(&binding.name) {
                continue;
            }
            match &mut binding.meaning {
                Meaning::Closure(inner) => *inner = self.with_own_copies(Closure::clone(inner)),
                Meaning::Variable(term) if matches!(term.place.root, Root::Local(_)) => {
                    let value = self.load(term.clone());
                    *term = self.mutable_copy(binding.name, value);
                }
                Meaning::Variable(_) | Meaning::Iterator(_) => {}
            }
        }
        Rc::new(closure)
    }

    pub(super) fn invoke(&mut self, closure: &Closure, arguments: &[Value]) -> Flow<Value> {
        let result = self.invoke_for_meaning(closure, arguments)?.into_term()?;
        Ok(self.load(result))
    }

    /// As [`invoke`](Self::invoke), for a closure that may give an iterator.
    pub(super) fn invoke_for_meaning(
        &mut self,
        closure: &Closure,
        arguments: &[Value],
    ) -> Flow<Meaning> {
        closure.calls.set(closure.calls.get() + 1);
        let outer_bindings = mem::replace(&mut self.bindings, closure.bindings.clone());
        let outer_source = mem::replace(&mut self.source, closure.source.clone());
        let mut valueless = None;
        let result = self.scope(TargetKind::Closure, |this, _| {
            for (pattern, &argument) in closure.parameters.iter().zip(arguments) {
                this.destructure(pattern, this.temporary(argument))?;
            }
            match this.meaning(closure.body)? {
                Meaning::Variable(term) => Ok(this.load(term)),
                other => {
                    valueless = Some(other);
                    Ok(this.unit())
                }
            }
        });
        self.bindings = outer_bindings;
        self.source = outer_source;
        let result = self.temporary(result?);
        Ok(valueless.unwrap_or(Meaning::Variable(result)))
    }

    /// `receiver.map(function)` on an array or an `Option`, or with no receiver, `from_fn(function)`.
    pub(super) fn map(
        &mut self,
        receiver: Option<Term>,
        function: &Expr,
        result: &Type,
    ) -> Flow<Value> {
        // The closure may change the variable that the receiver was copied from.
        let receiver = receiver.map(|receiver| {
            let copy = self.load(receiver);
            self.temporary(copy)
        });
        let closure = self.closure(function)?;
        match (result, receiver) {
            (Type::Array(..), receiver) => self.fill_array(result, &closure, receiver),
            (_, Some(option)) => {
                let (is_some, payload) = self.open_option(&option);
                self.some_if(is_some, result, |this| {
                    let argument = this.load(payload);
                    this.invoke(&closure, &[argument])
                })
            }
            (_, None) => unsupported("this use of `map`"),
        }
    }

    /// An array of what `closure` makes of each item of `source`, or with none, of each position.
    fn fill_array(&mut self, ty: &Type, closure: &Closure, source: Option<Term>) -> Flow<Value> {
        let array = self.declare("array", ty.clone());
        let len = ty.part_count().unwrap_or(0);
        self.count_positions(TargetKind::Hidden, len, |this, position| {
            let argument = match source {
                Some(source) => this.load(source.step(Step::Item(position))),
                None => position,
            };
            let item = this.invoke(closure, &[argument])?;
            let target = array.step(Step::Item(position));
            let item = this.coerce_value(item, &target.ty)?;
            this.store(target, item);
            Ok(())
        })?;
        Ok(self.load(array))
    }
}
