//! Blocks, statements and jumps.

use super::closure::CLOSURE;
use super::function::{Flow, Function, Stop, Target, Value, unsupported};
use kokkos_ir::syntax::{Expr, Label, Node, Pattern, Statement};

impl Function<'_> {
    pub(super) fn block(
        &mut self,
        label: Label,
        statements: &[Statement],
        tail: Option<Node>,
    ) -> Flow<Value> {
        // Names are unique, so a plain block needs no braces, and its tail can stay an expression.
        let contents = |this: &mut Self| {
            statements
                .iter()
                .try_for_each(|statement| this.statement(statement))?;
            let value = tail.map_or(Ok(Value::unit()), |tail| this.expr(tail))?;
            Ok(Value {
                is_place: false,
                ..value
            })
        };
        if label.is_none() {
            return self.scoped(contents);
        }
        self.breakable(label, false, |this| {
            let position = this.targets.len();
            this.braced("", |this| {
                contents(this).map(|value| this.arrive_at(position - 1, &value))
            })
            .map(drop)
        })
    }

    fn statement(&mut self, statement: &Statement) -> Flow<()> {
        match *statement {
            Statement::Let {
                pattern: Pattern::Bind { name, .. },
                value: ref closure @ Expr::Closure { .. },
                ..
            } => self.bind_closure(name, closure),
            Statement::Let {
                ref pattern,
                ref value,
                otherwise,
                line,
            } => {
                self.note(line);
                let (is_scratch, value) =
                    (matches!(value, Expr::Scratch { .. }), self.expr(value)?);
                let case = self.case(pattern, value)?;
                if let Some(otherwise) = otherwise {
                    self.braced(&format!("if (!({}))", case.test()), |this| {
                        this.expr(otherwise)
                    })?;
                }
                self.bind_all(case);
                self.note_if_fixed(pattern);
                if is_scratch && let Some(scratch) = self.variables.last_mut() {
                    scratch.is_written = true;
                }
                Ok(())
            }
            Statement::Declare(name, slot) => {
                let ty = &self.facts.slots[slot].ty;
                let (ty_name, code) = (self.module.type_name(ty), self.module.fresh(name));
                self.emit(format!("{ty_name} {code};"));
                self.bind(name, Value::new(code, ty.clone()));
                Ok(())
            }
            Statement::Run(ref expr, line) => {
                self.note(line);
                self.expr(expr).map(drop)
            }
        }
    }

    /// Prints `inside` as something that `break` can leave, and gives the value that it is left with.
    pub(super) fn breakable(
        &mut self,
        label: Label,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<Value> {
        let result = self.open_join();
        self.targets.push(Target {
            label,
            is_loop,
            result,
            exit: None,
            next: None,
        });
        let flow = inside(self);
        let target = self.targets.pop().expect("it was pushed above");
        flow?;
        if let Some(exit) = target.exit {
            self.emit(format!("{exit}:;"));
        }
        target.result.close()
    }

    pub(super) fn arrive_at(&mut self, position: usize, value: &Value) {
        let mut target = self.targets.remove(position);
        self.arrive(&mut target.result, value);
        self.targets.insert(position, target);
    }

    /// The position of what `label` names, and whether it is the innermost loop.
    fn target(&self, label: Label) -> Flow<(usize, bool)> {
        let innermost = self.targets.iter().rposition(|target| target.is_loop);
        match label.map_or(innermost, |_| {
            self.targets
                .iter()
                .rposition(|target| target.label == label)
        }) {
            Some(position) => Ok((position, Some(position) == innermost)),
            None => unsupported("a jump with no target"),
        }
    }

    pub(super) fn leave(&mut self, label: Label, value: Option<Node>) -> Flow<Value> {
        let value = value.map_or(Ok(Value::unit()), |value| self.expr(value))?;
        let (position, is_innermost) = self.target(label)?;
        self.arrive_at(position, &value);
        if is_innermost {
            self.emit("break;");
        } else {
            self.jump_out_of(position);
        }
        Err(Stop::Diverged)
    }

    pub(super) fn jump_out_of(&mut self, position: usize) {
        let exit = self.targets[position]
            .exit
            .get_or_insert_with(|| self.module.fresh("exit"));
        let jump = format!("goto {exit};");
        self.emit(jump);
    }

    pub(super) fn skip(&mut self, label: Label) -> Flow<Value> {
        let (position, is_innermost) = self.target(label)?;
        if is_innermost {
            self.emit("continue;");
        } else {
            let next = self.targets[position]
                .next
                .get_or_insert_with(|| self.module.fresh("next"));
            let jump = format!("goto {next};");
            self.emit(jump);
        }
        Err(Stop::Diverged)
    }

    pub(super) fn return_value(&mut self, value: Option<Node>) -> Flow<Value> {
        if self
            .targets
            .first()
            .is_some_and(|target| target.label == CLOSURE)
        {
            return self.leave(CLOSURE, value);
        }
        let value = value.map_or(Ok(Value::unit()), |value| self.expr(value))?;
        let value = self.coerced(value, &self.output.clone());
        self.emit(format!("return {};", value.bare()));
        Err(Stop::Diverged)
    }
}
