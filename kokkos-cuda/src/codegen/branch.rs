//! `if`, `if let` and `match`.

use super::function::{Flow, Function, Value};
use super::pattern::Case;
use kokkos_ir::syntax::{Arm, Expr, Node, Operator};

pub(super) fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Logical(Operator::And, left, right) => binds(left) || binds(right),
        other => matches!(other, Expr::Let(..)),
    }
}

type Then<'t, 'f> = &'t mut dyn FnMut(&mut Function<'f>) -> Flow<()>;

impl<'f> Function<'f> {
    pub(super) fn choose(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: Option<Node>,
    ) -> Flow<Value> {
        if binds(condition) {
            return self.first_of(|this, position| {
                this.when(condition, &mut |this| this.conclude(position, then))?;
                let value =
                    otherwise.map_or(Ok(Value::unit()), |otherwise| this.expr(otherwise))?;
                this.arrive_at(position, &value);
                Ok(())
            });
        }
        let condition = self.expr(condition)?;
        let mut join = self.open_join();
        let mut branch = |this: &mut Self, head: &str, body: &Expr| {
            this.braced(head, |this| {
                this.expr(body).map(|value| this.arrive(&mut join, &value))
            })
        };
        branch(self, &format!("if ({})", condition.bare()), then)?;
        match otherwise {
            Some(otherwise) => drop(branch(self, "else", otherwise)?),
            None => join.is_reached = true,
        }
        join.close()
    }

    /// Prints `then` where `condition` holds, with what it binds. Control falls out below otherwise.
    pub(super) fn when(&mut self, condition: &Expr, then: Then<'_, 'f>) -> Flow<()> {
        match *condition {
            Expr::Logical(Operator::And, left, right) if binds(condition) => {
                self.when(left, &mut |this| this.when(right, then))
            }
            Expr::Let(pattern, value) => {
                let value = self.expr(value)?;
                self.case(pattern, value)
                    .and_then(|case| self.in_case(case, then))
            }
            _ => {
                let holds = self.expr(condition)?;
                self.braced(&format!("if ({})", holds.bare()), then)
                    .map(drop)
            }
        }
    }

    fn in_case(&mut self, case: Case, then: Then<'_, 'f>) -> Flow<()> {
        let inside = self.braced(&format!("if ({})", case.test()), |this| {
            this.bind_all(case);
            then(this)
        });
        inside.map(drop)
    }

    /// Prints alternatives, the first of which to apply jumps to the end. They get that target's position.
    fn first_of(&mut self, alternatives: impl FnOnce(&mut Self, usize) -> Flow<()>) -> Flow<Value> {
        let position = self.targets.len();
        self.breakable(None, false, |this| {
            this.braced("", |this| alternatives(this, position))
                .map(drop)
        })
    }

    fn conclude(&mut self, position: usize, body: &Expr) -> Flow<()> {
        let value = self.expr(body)?;
        self.arrive_at(position, &value);
        self.jump_out_of(position);
        Ok(())
    }

    pub(super) fn match_arms(&mut self, scrutinee: &Expr, arms: &[Arm]) -> Flow<Value> {
        let mut value = self.expr(scrutinee)?;
        if !value.is_place {
            value = self.copy("matched", &value);
        } else if arms
            .iter()
            .any(|arm| arm.guard.is_some_and(|guard| self.has_effects(guard)))
        {
            // A guard may change what the place's subscripts read.
            let address = self.address_of(value);
            value = self.copy("matched", &address).pointee()?;
        }
        self.first_of(|this, position| {
            for arm in arms {
                let cases = this.cases(&arm.pattern, value.clone(), false)?;
                let conclude = &mut |this: &mut Self| this.conclude(position, arm.body);
                match arm.guard {
                    // Rust tries a guard again for each way in which the pattern matches.
                    Some(guard) => cases.into_iter().try_for_each(|case| {
                        this.in_case(case, &mut |this| this.when(guard, conclude))
                    })?,
                    None => this.in_case(Case::merged(cases), conclude)?,
                }
            }
            this.emit("__builtin_unreachable();");
            Ok(())
        })
    }
}
