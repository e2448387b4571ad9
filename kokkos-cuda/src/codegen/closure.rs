//! Local closures, which are printed in place at each call, and the functions that take them.

use super::builtin::refuse_deref;
use super::function::{Flow, Function, Value, Variable, unsupported};
use kokkos_ir::Type;
use kokkos_ir::syntax::{Expr, Label, Name, Node, Nodes, Pattern};
use std::mem;
use std::rc::Rc;

/// What `return` leaves inside a closure. No Rust label is spelt so.
pub(super) const CLOSURE: Label = Some("|closure|");

#[derive(Clone)]
pub(super) struct Closure {
    parameters: &'static [Pattern],
    moved: &'static [Name],
    body: Node,
    /// What its names meant where it was made.
    variables: Vec<Variable>,
}

impl Function<'_> {
    /// The closure that `expr` makes or names.
    pub(super) fn closure(&mut self, expr: &Expr) -> Flow<Rc<Closure>> {
        let (parameters, moved, body) = match *expr {
            Expr::Closure {
                parameters,
                moved,
                body,
            } => (parameters, moved, body),
            Expr::Name(name) => {
                return self
                    .variable(name)?
                    .closure
                    .clone()
                    .map_or_else(|| unsupported("this function value"), Ok);
            }
            _ => return unsupported("this function value; use a closure"),
        };
        Ok(self.with_own_copies(Closure {
            parameters,
            moved,
            body,
            variables: self.variables.clone(),
        }))
    }

    /// Gives a `move` closure its own copy of each variable, and of each closure, that it names.
    fn with_own_copies(&mut self, mut closure: Closure) -> Rc<Closure> {
        // The kernel's index cannot change, and staged views know it by its C++ name.
        let hoisting = closure
            .variables
            .iter()
            .find_map(|variable| variable.hoisting.as_ref());
        let (index, moved) = (hoisting.map(|hoisting| hoisting.own_index), closure.moved);
        let is_copied = |variable: &&mut Variable| {
            moved.contains(&variable.name) && Some(variable.name) != index
        };
        for variable in closure.variables.iter_mut().filter(is_copied) {
            match &mut variable.closure {
                Some(inner) => *inner = self.with_own_copies(Closure::clone(inner)),
                None => {
                    variable.value = Value {
                        is_place: true,
                        ..self.copy(variable.name, &variable.value)
                    }
                }
            }
        }
        Rc::new(closure)
    }

    pub(super) fn bind_closure(&mut self, name: Name, expr: &Expr) -> Flow<()> {
        let closure = Some(self.closure(expr)?);
        self.variables.push(Variable {
            closure,
            ..Variable::new(name, Value::unit())
        });
        Ok(())
    }

    pub(super) fn invoke(&mut self, closure: &Closure, arguments: Vec<Value>) -> Flow<Value> {
        let outer = (
            mem::replace(&mut self.variables, closure.variables.clone()),
            mem::take(&mut self.targets),
        );
        let call = |this: &mut Self| {
            closure
                .parameters
                .iter()
                .zip(arguments)
                .try_for_each(|(pattern, value)| this.destructure(pattern, value))?;
            this.expr(closure.body)
                .map(|value| this.arrive_at(0, &value))
        };
        let result = self.breakable(CLOSURE, false, |this| this.braced("", call).map(drop));
        (self.variables, self.targets) = outer;
        result
    }

    /// `from_fn(f)`, or `map(f)` on an array or an `Option`.
    pub(super) fn map(&mut self, arguments: Nodes, result: &Type) -> Flow<Value> {
        let (function, receiver) = arguments.split_last().expect("both take a function");
        let receiver = receiver
            .first()
            .map(|receiver| self.expr(receiver))
            .transpose()?;
        let receiver = receiver.map(|receiver| self.copy("mapped", &receiver.dereferenced()));
        if let Some(receiver) = &receiver {
            refuse_deref(receiver)?;
        }
        let function = self.closure(function)?;
        let len = match (result, &receiver) {
            (Type::Array(_, len), _) => *len,
            (_, Some(option)) => {
                let (is_some, value) = self.open_option(option.clone())?;
                return self.some_if(&is_some, result, |this| this.invoke(&function, vec![value]));
            }
            _ => return unsupported("this use of `map`"),
        };
        let (array, k) = (
            self.copy("array", &Value::new("{}".into(), result.clone())),
            self.module.fresh("k"),
        );
        let argument = match receiver {
            Some(Value {
                code,
                ty: Type::Array(element, _),
                ..
            }) => Value::new(format!("{code}.at[{k}]"), *element),
            _ => Value::new(k.clone(), Type::USIZE),
        };
        if len > 0 {
            self.braced(&format!("for (u64 {k} = 0; {k} < {len}; ++{k})"), |this| {
                this.invoke(&function, vec![argument])
                    .map(|value| this.emit(format!("{}.at[{k}] = {};", array.code, value.bare())))
            })?;
        }
        Ok(array)
    }
}
