//! `if`, `if let` and `match`.
//!
//! A condition that binds names cannot be a value, since the names exist only where it holds. So it
//! becomes tests that leave a scope, and `if let Some(x) = a { b } else { c }` is
//!
//! ```text
//! scope end {
//!     scope miss { unless a is Some, break miss; bind x; result = b; break end }
//!     result = c
//! }
//! ```

use super::body::Body;
use super::control::{Join, TargetKind};
use super::pattern::count_alternatives;
use super::term::Term;
use super::{Flow, Stop};
use crate::program::{Label, Statement, Value};
use crate::syntax::{Arm, Expr, Node, Operator};

fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Logical(Operator::And, left, right) => binds(left) || binds(right),
        other => matches!(other, Expr::Let(..)),
    }
}

impl Body<'_> {
    pub(super) fn choose(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: Option<Node>,
    ) -> Flow<Value> {
        if binds(condition) {
            return self.scope(TargetKind::Hidden, |this, end| {
                this.attempt(|this, miss| {
                    this.require_condition(condition, miss)?;
                    this.conclude(end, then)
                })?;
                this.value_or_unit(otherwise)
            });
        }
        let condition = self.value(condition)?;
        let then = |this: &mut Self| this.value(then);
        self.either(condition, then, |this| this.value_or_unit(otherwise))
    }

    /// The value that `then` makes if `condition` holds, and else the one that `otherwise` makes.
    pub(super) fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow<Value>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let mut join = Join::default();
        let then = self.block_of(|this| {
            let result = then(this)?;
            this.arrive(&mut join, result)
        })?;
        let otherwise = self.block_of(|this| {
            let result = otherwise(this)?;
            this.arrive(&mut join, result)
        })?;
        self.close(
            join,
            Statement::If {
                condition,
                then,
                otherwise,
            },
        )
    }

    /// Jumps to `miss` unless `condition` holds, and binds what it binds.
    pub(super) fn require_condition(&mut self, condition: &Expr, miss: Label) -> Flow<()> {
        match *condition {
            Expr::Logical(Operator::And, left, right) => {
                self.require_condition(left, miss)?;
                self.require_condition(right, miss)
            }
            Expr::Let(pattern, scrutinee) => {
                let scrutinee = self.term(scrutinee)?;
                self.match_pattern(pattern, scrutinee, Some(miss))
            }
            _ => {
                let holds = self.value(condition)?;
                self.require(holds, miss);
                Ok(())
            }
        }
    }

    /// Jumps to the target `end` with the value of `body`.
    fn conclude(&mut self, end: usize, body: &Expr) -> Flow<()> {
        let result = self.value(body)?;
        self.jump(end, result)
    }

    pub(super) fn match_arms(&mut self, scrutinee: &Expr, arms: &[Arm]) -> Flow<Value> {
        let scrutinee = self.term(scrutinee)?;
        self.scope(TargetKind::Hidden, |this, end| {
            for (position, arm) in arms.iter().enumerate() {
                // rustc has checked that some arm matches, so the last needs no test.
                if position + 1 == arms.len() && arm.guard.is_none() {
                    this.destructure(&arm.pattern, scrutinee)?;
                    return this.value(arm.body);
                }
                this.try_arm(arm, &scrutinee, end)?;
            }
            this.emit(Statement::Unreachable);
            Err(Stop::Diverged)
        })
    }

    fn try_arm(&mut self, arm: &Arm, scrutinee: &Term, end: usize) -> Flow<()> {
        let Some(guard) = arm.guard else {
            return self.attempt(|this, miss| {
                this.match_pattern(&arm.pattern, scrutinee.clone(), Some(miss))?;
                this.conclude(end, arm.body)
            });
        };
        // Rust tries a guard again for each way in which the pattern matches.
        for alternative in 0..count_alternatives(&arm.pattern) {
            self.attempt(|this, miss| {
                this.match_alternative(&arm.pattern, scrutinee.clone(), alternative, Some(miss))?;
                this.require_condition(guard, miss)?;
                this.conclude(end, arm.body)
            })?;
        }
        Ok(())
    }
}
