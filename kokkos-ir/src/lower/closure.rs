//! Local closures, which are lowered in place at each call, and the intrinsics that take them.

use super::binding::{Binding, Meaning};
use super::body::Body;
use super::control::TargetKind;
use super::term::Term;
use super::{Flow, unsupported};
use crate::Type;
use crate::program::{Root, Step, Value};
use crate::syntax::{Expr, Name, Node, Pattern};
use std::mem;
use std::rc::Rc;

pub(super) const CLOSURE_AS_VALUE: &str =
    "a closure here; give it to `map` on an array or an `Option`";

#[derive(Clone)]
pub(super) struct Closure {
    parameters: &'static [Pattern],
    /// The names that it copies, if it is a `move` closure.
    moved: &'static [Name],
    body: Node,
    /// What its names meant where it was made.
    bindings: Vec<Binding>,
}

impl Body<'_> {
    /// The closure that `expr` makes or names.
    pub(super) fn closure(&mut self, expr: &Expr) -> Flow<Rc<Closure>> {
        match *expr {
            Expr::Closure {
                parameters,
                moved,
                body,
            } => {
                let bindings = self.bindings.clone();
                Ok(self.with_own_copies(Closure {
                    parameters,
                    moved,
                    body,
                    bindings,
                }))
            }
            Expr::Name(name) => match &self.lookup(name)?.meaning {
                Meaning::Closure(closure) => Ok(closure.clone()),
                Meaning::Variable(_) => unsupported("this function value"),
            },
            _ => unsupported("this function value; use a closure"),
        }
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
                Meaning::Variable(_) => {}
            }
        }
        Rc::new(closure)
    }

    pub(super) fn invoke(&mut self, closure: &Closure, arguments: &[Value]) -> Flow<Value> {
        let outer = mem::replace(&mut self.bindings, closure.bindings.clone());
        let result = self.scope(TargetKind::Closure, |this, _| {
            for (pattern, &argument) in closure.parameters.iter().zip(arguments) {
                this.destructure(pattern, this.temporary(argument))?;
            }
            this.value(closure.body)
        });
        self.bindings = outer;
        result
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
