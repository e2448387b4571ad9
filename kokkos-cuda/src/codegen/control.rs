//! Blocks, branches, loops and jumps.

use super::function::{Flow, Function, Stop, Target, Value, unsupported};
use kokkos_core::ir::syntax::{Expr, Label, Node, Pattern, Statement};

impl Function<'_> {
    pub(super) fn block(
        &mut self,
        label: Label,
        statements: &[Statement],
        tail: Option<Node>,
    ) -> Flow<Value> {
        // Names are unique, so a plain block needs no braces, and its tail can stay an expression.
        let contents = |this: &mut Self| {
            statements.iter().try_for_each(|statement| this.statement(statement))?;
            let value = tail.map_or(Ok(Value::unit()), |tail| this.expr(tail))?;
            Ok(Value { is_place: false, ..value })
        };
        if label.is_none() {
            return self.scoped(contents);
        }
        self.breakable(label, false, |this| {
            let position = this.targets.len();
            this.braced("", |this| contents(this).map(|value| this.arrive_at(position - 1, &value))).map(drop)
        })
    }

    fn statement(&mut self, statement: &Statement) -> Flow<()> {
        match *statement {
            Statement::Let(ref pattern, ref value, line) => {
                self.note(line);
                let value = self.expr(value)?;
                self.destructure(pattern, value)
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

    pub(super) fn choose(&mut self, condition: &Expr, then: &Expr, otherwise: Option<Node>) -> Flow<Value> {
        let condition = self.expr(condition)?;
        let mut join = self.open_join();
        let mut branch = |this: &mut Self, head: &str, body: &Expr| {
            this.braced(head, |this| this.expr(body).map(|value| this.arrive(&mut join, &value)))
        };
        branch(self, &format!("if ({})", condition.bare()), then)?;
        match otherwise {
            Some(otherwise) => drop(branch(self, "else", otherwise)?),
            None => join.is_reached = true,
        }
        join.close()
    }

    /// Prints `inside` as something that `break` can leave, and gives the value that it is left with.
    fn breakable(
        &mut self,
        label: Label,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<Value> {
        let result = self.open_join();
        self.targets.push(Target { label, is_loop, result, exit: None, next: None });
        let flow = inside(self);
        let target = self.targets.pop().expect("it was pushed above");
        flow?;
        if let Some(exit) = target.exit {
            self.emit(format!("{exit}:;"));
        }
        target.result.close()
    }

    fn arrive_at(&mut self, position: usize, value: &Value) {
        let mut target = self.targets.remove(position);
        self.arrive(&mut target.result, value);
        self.targets.insert(position, target);
    }

    /// One pass of the innermost loop. The braces let `goto` jump past its variables.
    fn iteration(&mut self, pass: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<()> {
        if self.targets.last().is_some_and(|target| target.label.is_none()) {
            return pass(self).map(drop);
        }
        self.braced("", pass)?;
        if let Some(next) = self.targets.last_mut().and_then(|target| target.next.take()) {
            self.emit(format!("{next}:;"));
        }
        Ok(())
    }

    /// `while`, or with no condition, `loop`.
    pub(super) fn repeat_while(&mut self, label: Label, condition: Option<Node>, body: &Expr) -> Flow<Value> {
        let pass = |this: &mut Self| {
            this.emit("MAY_RUN_FOREVER;");
            if let Some(condition) = condition {
                let condition = this.expr(condition)?;
                this.emit(format!("if (!{}) break;", condition.code));
                this.arrive_at(this.targets.len() - 1, &Value::unit());
            }
            this.expr(body)
        };
        self.breakable(label, true, |this| this.braced("for (;;)", |this| this.iteration(pass)).map(drop))
    }

    pub(super) fn count(
        &mut self,
        label: Label,
        pattern: &Pattern,
        bounds: [Node; 2],
        inclusive: bool,
        body: &Expr,
    ) -> Flow<Value> {
        let bounds = self.operands(bounds)?;
        let (counter, end) = (self.copy("next", &bounds[0]), self.copy("end", &bounds[1]).code);
        let next = &counter.code;
        let head = if inclusive {
            // The end may be the type's maximum, which the counter must not pass.
            let more = self.module.fresh("more");
            format!("for (bool {more} = {next} <= {end}; {more}; {more} = {next} < {end}, {next} += {more})")
        } else {
            format!("for (; {next} < {end}; ++{next})")
        };
        let pass = |this: &mut Self| {
            this.destructure(pattern, counter.clone())?;
            this.expr(body)
        };
        self.breakable(label, true, |this| {
            this.arrive_at(this.targets.len() - 1, &Value::unit());
            this.braced(&head, |this| this.iteration(pass)).map(drop)
        })
    }

    /// The position of what `label` names, and whether it is the innermost loop.
    fn target(&self, label: Label) -> Flow<(usize, bool)> {
        let innermost = self.targets.iter().rposition(|target| target.is_loop);
        match label.map_or(innermost, |_| self.targets.iter().rposition(|target| target.label == label)) {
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
            let exit = self.targets[position].exit.get_or_insert_with(|| self.module.fresh("exit"));
            let jump = format!("goto {exit};");
            self.emit(jump);
        }
        Err(Stop::Diverged)
    }

    pub(super) fn skip(&mut self, label: Label) -> Flow<Value> {
        let (position, is_innermost) = self.target(label)?;
        if is_innermost {
            self.emit("continue;");
        } else {
            let next = self.targets[position].next.get_or_insert_with(|| self.module.fresh("next"));
            let jump = format!("goto {next};");
            self.emit(jump);
        }
        Err(Stop::Diverged)
    }

    pub(super) fn return_value(&mut self, value: Option<&Expr>) -> Flow<Value> {
        let value = value.map_or(Ok(Value::unit()), |value| self.expr(value))?;
        self.emit(format!("return {};", value.bare()));
        Err(Stop::Diverged)
    }
}
