//! Blocks, statements and jumps, and how a value gets out of the block that computes it.

use super::binding::Meaning;
use super::body::Body;
use super::{Flow, Stop, unsupported};
use crate::Type;
use crate::program::{Label, Local, Statement, Value};
use crate::syntax::{self, Expr, Name, Node, Pattern};
use std::mem;

/// Where several paths meet, each with a value.
#[derive(Default)]
pub(super) struct Join {
    /// What carries the value. It is made when the first path shows the type, unless that is `()`.
    local: Option<Local>,
    pub(super) is_reached: bool,
}

/// A loop or a scope that is being lowered.
pub(super) struct JumpTarget {
    kind: TargetKind,
    pub(super) label: Label,
    /// Where the paths that leave it meet.
    join: Join,
    /// If `continue` must leave a scope instead, the label of that.
    pub(super) end_of_pass: Option<Label>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TargetKind {
    /// A loop, and its label in the source.
    Loop(Option<Name>),
    /// A block that has this label in the source.
    Block(Name),
    /// The body of a closure, which `return` leaves.
    Closure,
    /// The same for a function that is lowered in place.
    Inlined,
    /// No jump of the user's leaves it.
    Hidden,
}

impl Body<'_> {
    pub(super) fn block(
        &mut self,
        label: Option<Name>,
        statements: &[syntax::Statement],
        tail: Option<Node>,
    ) -> Flow<Value> {
        let contents = |this: &mut Self| {
            for statement in statements {
                this.statement(statement)?;
            }
            this.value_or_unit(tail)
        };
        match label {
            Some(label) => self.scope(TargetKind::Block(label), |this, _| contents(this)),
            None => self.scoped(contents),
        }
    }

    pub(super) fn statement(&mut self, statement: &syntax::Statement) -> Flow<()> {
        match statement {
            syntax::Statement::Let {
                pattern,
                value,
                otherwise,
                line,
            } => {
                self.note_line(*line);
                self.let_statement(pattern, value, *otherwise)?;
            }
            syntax::Statement::Declare(name, slot) => {
                let variable = self.declare(name, self.slot_type(*slot));
                self.bind_meaning(name, Meaning::Variable(variable));
            }
            syntax::Statement::Run(expr, line) => {
                self.note_line(*line);
                self.term(expr)?;
            }
        }
        Ok(())
    }

    fn let_statement(
        &mut self,
        pattern: &Pattern,
        value: &Expr,
        otherwise: Option<Node>,
    ) -> Flow<()> {
        let term = match self.meaning(value)? {
            Meaning::Variable(term) => term,
            valueless => return self.bind_valueless(pattern, valueless),
        };
        if let Some(otherwise) = otherwise {
            return self.match_or_else(pattern, term, |this| {
                this.value(otherwise)?;
                // rustc has checked that it diverges, even if lowering cannot tell.
                this.emit(Statement::Unreachable);
                Ok(())
            });
        }
        self.destructure(pattern, term)?;
        if matches!(value, Expr::Scratch { .. }) {
            self.note_that_latest_is_written();
        }
        Ok(())
    }

    /// Binds a closure or an iterator.
    pub(super) fn bind_valueless(&mut self, pattern: &Pattern, meaning: Meaning) -> Flow<()> {
        match (pattern, meaning) {
            (Pattern::Ignore, _) => {}
            (
                Pattern::Bind {
                    name,
                    is_mutable: true,
                    ..
                },
                Meaning::Iterator(chain),
            ) => {
                let chain = self.resumable(chain)?;
                self.bind_meaning(name, Meaning::Iterator(chain));
            }
            (Pattern::Bind { name, .. }, meaning) => self.bind_meaning(name, meaning),
            _ => return unsupported("this pattern for a closure or an iterator; use a name"),
        }
        Ok(())
    }

    /// Ends one of the paths to `join`.
    pub(super) fn arrive(&mut self, join: &mut Join, value: Value) -> Flow<()> {
        join.is_reached = true;
        let ty = self.type_of(value);
        if ty == Type::UNIT {
            return Ok(());
        }
        let local = *join.local.get_or_insert_with(|| self.new_local(None, ty));
        let carrier = self.local(local);
        let value = self.coerce_value(value, &carrier.ty)?;
        self.store(carrier, value);
        Ok(())
    }

    /// Adds `statement`, whose paths meet at `join`, and gives the value that they bring.
    pub(super) fn close(&mut self, join: Join, statement: Statement) -> Flow<Value> {
        if let Some(local) = join.local {
            self.emit(Statement::Declare(local));
        }
        self.emit(statement);
        if !join.is_reached {
            return Err(Stop::Diverged);
        }
        Ok(match join.local {
            Some(local) => self.load(self.local(local)),
            None => self.unit(),
        })
    }

    /// Makes a target that jumps can reach until [`pop_target`](Self::pop_target).
    pub(super) fn push_target(&mut self, kind: TargetKind) -> Label {
        let label = self.new_label();
        self.targets.push(JumpTarget {
            kind,
            label,
            join: Join::default(),
            end_of_pass: None,
        });
        label
    }

    pub(super) fn pop_target(&mut self) -> Join {
        self.targets.pop().expect("a target was pushed").join
    }

    /// Lowers `inside` as something that a jump can leave. It gets the position of that target.
    pub(super) fn scope(
        &mut self,
        kind: TargetKind,
        inside: impl FnOnce(&mut Self, usize) -> Flow<Value>,
    ) -> Flow<Value> {
        let position = self.targets.len();
        let label = self.push_target(kind);
        let mut is_left_early = true;
        let (block, tail) = self.nested(|this| {
            let tail = inside(this, position);
            is_left_early = this.targets[position].join.is_reached;
            let tail = tail?;
            if is_left_early {
                this.arrive_at(position, tail)?;
            }
            Ok(tail)
        })?;
        let join = self.pop_target();
        if is_left_early {
            return self.close(join, Statement::Scope(label, block));
        }
        // With no jump it needs no scope, and its result stays a plain value.
        self.function.body.extend(block);
        tail.ok_or(Stop::Diverged)
    }

    pub(super) fn arrive_at(&mut self, position: usize, value: Value) -> Flow<()> {
        let mut join = mem::take(&mut self.targets[position].join);
        let outcome = self.arrive(&mut join, value);
        self.targets[position].join = join;
        outcome
    }

    /// Leaves the target at `position` with `value`. It always diverges.
    pub(super) fn jump<T>(&mut self, position: usize, value: Value) -> Flow<T> {
        self.arrive_at(position, value)?;
        self.emit(Statement::Break(self.targets[position].label));
        Err(Stop::Diverged)
    }

    /// The position of the target that has `label`, or with none, of the innermost loop.
    fn find_target(&self, label: Option<Name>) -> Flow<usize> {
        let is_meant = |target: &JumpTarget| match target.kind {
            TargetKind::Loop(own) => label.is_none() || own == label,
            TargetKind::Block(own) => Some(own) == label,
            TargetKind::Closure | TargetKind::Inlined | TargetKind::Hidden => false,
        };
        match self.targets.iter().rposition(is_meant) {
            Some(position) => Ok(position),
            None => unsupported("a jump with no target"),
        }
    }

    pub(super) fn break_to(&mut self, label: Option<Name>, value: Option<Node>) -> Flow<Value> {
        let value = self.value_or_unit(value)?;
        self.jump(self.find_target(label)?, value)
    }

    pub(super) fn continue_to(&mut self, label: Option<Name>) -> Flow<Value> {
        let position = self.find_target(label)?;
        let target = &self.targets[position];
        self.emit(match target.end_of_pass {
            Some(end) => Statement::Break(end),
            None => Statement::Continue(target.label),
        });
        Err(Stop::Diverged)
    }

    pub(super) fn return_value(&mut self, value: Option<Node>) -> Flow<Value> {
        let value = self.value_or_unit(value)?;
        self.return_with(value)
    }

    /// The type of the result of the function whose source is being lowered.
    pub(super) fn output(&self) -> &Type {
        let inlined = self.source.inlined_output.as_ref();
        inlined.unwrap_or(&self.function.output)
    }

    /// Leaves the innermost closure or function. It always diverges.
    pub(super) fn return_with<T>(&mut self, value: Value) -> Flow<T> {
        let is_left =
            |target: &JumpTarget| matches!(target.kind, TargetKind::Closure | TargetKind::Inlined);
        let position = self.targets.iter().rposition(is_left);
        if let Some(position) = position
            && self.targets[position].kind == TargetKind::Closure
        {
            return self.jump(position, value);
        }
        let value = self.coerce_value(value, &self.output().clone())?;
        if let Some(position) = position {
            return self.jump(position, value);
        }
        self.emit(Statement::Return(value));
        Err(Stop::Diverged)
    }
}
