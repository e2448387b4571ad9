//! `loop`, `while` and `for`.

use super::Flow;
use super::body::Body;
use super::chain::Chain;
use super::control::TargetKind;
use crate::program::{Block, CountedLoop, Label, Statement, Value, walk};
use crate::syntax::{Expr, Name, Node, Pattern};

/// The integers that a counted loop goes through.
pub(super) struct Counting {
    pub(super) start: Value,
    pub(super) end: Value,
    pub(super) is_inclusive: bool,
}

impl Body<'_> {
    /// `while`, or with no condition, `loop`.
    pub(super) fn repeat_while(
        &mut self,
        name: Option<Name>,
        condition: Option<Node>,
        body: &Expr,
    ) -> Flow<Value> {
        let label = self.push_target(TargetKind::Loop(name));
        let pass = self.block_of(|this| {
            if let Some(condition) = condition {
                this.require_condition(condition, label)?;
            }
            this.value(body)?;
            Ok(())
        })?;
        let mut join = self.pop_target();
        join.is_reached |= condition.is_some();
        self.close(join, Statement::Loop(label, pass))
    }

    pub(super) fn for_each(
        &mut self,
        name: Option<Name>,
        pattern: &Pattern,
        over: &Expr,
        body: &Expr,
    ) -> Flow<Value> {
        let mut pass = |this: &mut Self, item: Value| {
            this.destructure(pattern, this.temporary(item))?;
            this.value(body)?;
            Ok(())
        };
        let kind = TargetKind::Loop(name);
        let chain = self.chain(over)?;
        if let Chain::Source(source) = &chain {
            self.drive_source(kind, source, &mut pass)?;
            return Ok(self.unit());
        }
        // The chain may be several loops, and may have more to do after a pass. So `break` and
        // `continue` each leave a scope.
        self.scope(kind, |this, position| {
            this.drive(&chain, &mut |this, item| {
                let end = this.new_label();
                this.targets[position].end_of_pass = Some(end);
                let block = this.block_of(|this| pass(this, item))?;
                this.emit_scope_if_left(end, block);
                Ok(())
            })?;
            Ok(this.unit())
        })
    }

    /// Adds `block`, in a scope if it jumps to `label`.
    fn emit_scope_if_left(&mut self, label: Label, block: Block) {
        let mut is_left = false;
        walk(&block, &mut |statement| {
            is_left |= matches!(statement, Statement::Break(target) if *target == label);
        });
        if is_left {
            self.emit(Statement::Scope(label, block));
        } else {
            self.function.body.extend(block);
        }
    }

    /// A counted loop. `pass` gets the counter.
    pub(super) fn count(
        &mut self,
        kind: TargetKind,
        counting: Counting,
        pass: impl FnOnce(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let Counting {
            start,
            end,
            is_inclusive,
        } = counting;
        let counter = self.function.new_value(self.type_of(start));
        let label = self.push_target(kind);
        let body = self.block_of(|this| pass(this, counter))?;
        self.pop_target();
        let is_rolled = false;
        let counted = CountedLoop {
            label,
            counter,
            start,
            end,
            is_inclusive,
            is_rolled,
            copies: None,
            body,
        };
        self.emit(Statement::For(counted));
        Ok(())
    }

    /// A loop over the positions in an array of `len` items. An empty array needs none.
    pub(super) fn count_positions(
        &mut self,
        kind: TargetKind,
        len: usize,
        pass: impl FnOnce(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        if len == 0 {
            return Ok(());
        }
        let counting = Counting {
            start: self.usize(0),
            end: self.usize(len),
            is_inclusive: false,
        };
        self.count(kind, counting, pass)
    }
}
