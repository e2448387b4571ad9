//! Marked functions that are lowered in place: those that take a closure or an iterator, and those
//! whose faults name their caller's line. Most of the standard library's methods are such.

use super::Flow;
use super::binding::Meaning;
use super::body::{Body, Source};
use super::control::TargetKind;
use super::module::{Marked, refuse_recursion};
use crate::Type;
use crate::program::{Statement, Value};
use crate::syntax::{Expr, Line};
use std::mem;

/// A function may well be inside itself, by way of a closure. So only calls that nest this deeply
/// are taken for recursion.
const MAX_DEPTH: usize = 24;

impl Body<'_> {
    pub(super) fn inlined_call(
        &mut self,
        marked: &Marked,
        exprs: &[&Expr],
        is_certain: bool,
        line: Line,
    ) -> Flow<Value> {
        let types = marked.parameters();
        // Rust finds a method that takes an iterator by value before any other, and a second one of
        // that name is an error.
        let consumes_iterator = marked.syntax.tracks_caller
            && marked.syntax.mutates_receiver
            && types.first().is_some_and(Type::is_valueless);
        let is_certain = is_certain || consumes_iterator;
        let earlier_loans = self.loans.len();
        let mut arguments = Vec::new();
        for (expr, ty) in exprs.iter().zip(&types) {
            if ty.dereferenced().is_valueless() {
                arguments.push(self.valueless_argument(expr, matches!(ty, Type::Ref(_)))?);
                continue;
            }
            let value = if arguments.is_empty() {
                self.first_argument(expr, ty, marked.syntax.mutates_receiver, is_certain)?
            } else {
                self.later_argument(expr, ty)?
            };
            arguments.push(Meaning::Variable(self.temporary(value)));
        }
        self.refuse_loans_kept_in(&types, earlier_loans)?;
        if let (Some(Meaning::Iterator(chain)), "nth") = (arguments.first(), marked.syntax.name)
            && marked.syntax.tracks_caller
        {
            self.close_if_inverted(chain);
        }
        if is_certain {
            self.inline(marked, arguments, line)
        } else {
            self.inline_in_doubt(marked, arguments, line)
        }
    }

    /// A closure or an iterator. A range or a slice is made into the latter.
    fn valueless_argument(&mut self, expr: &Expr, is_borrowed: bool) -> Flow<Meaning> {
        let meaning = match expr {
            Expr::Range { .. } => Meaning::Iterator(self.chain(expr)?),
            _ => self.meaning(expr)?,
        };
        let chain = match meaning {
            Meaning::Closure(_) => return Ok(meaning),
            Meaning::Iterator(chain) => chain,
            Meaning::Variable(term) => self.chain_of(term, is_borrowed)?,
        };
        Ok(Meaning::Iterator(if is_borrowed {
            chain.borrowed()
        } else {
            chain
        }))
    }

    /// The body of `marked`, for these `arguments`.
    pub(super) fn inline(
        &mut self,
        marked: &Marked,
        arguments: Vec<Meaning>,
        line: Line,
    ) -> Flow<Value> {
        let syntax = marked.syntax;
        if self.module.inlined_depth == MAX_DEPTH {
            return refuse_recursion(syntax);
        }
        let output = marked.output();
        let caller = self.source.caller.unwrap_or((self.source.file, line));
        let source = Source {
            inlined_output: Some(output.clone()),
            caller: syntax.tracks_caller.then_some(caller),
            ..marked.source.clone()
        };
        let outer_source = mem::replace(&mut self.source, source);
        let outer_bindings = mem::take(&mut self.bindings);
        self.module.inlined_depth += 1;
        let result = self.scope(TargetKind::Inlined, |this, _| {
            for ((pattern, _), argument) in syntax.parameters.iter().zip(arguments) {
                match argument {
                    Meaning::Variable(term) => this.destructure(pattern, term)?,
                    valueless => this.bind_valueless(pattern, valueless)?,
                }
            }
            let result = this.value(syntax.body)?;
            this.coerce_value(result, &output)
        });
        self.module.inlined_depth -= 1;
        self.bindings = outer_bindings;
        self.source = outer_source;
        result
    }

    /// The same, in a scope of which the analysis believes nothing for the CPU. See `doubt.rs`.
    fn inline_in_doubt(
        &mut self,
        marked: &Marked,
        arguments: Vec<Meaning>,
        line: Line,
    ) -> Flow<Value> {
        let mut values = Vec::new();
        let mut closures = Vec::new();
        for argument in &arguments {
            match argument {
                Meaning::Variable(term) => values.push(self.load(term.clone())),
                Meaning::Closure(closure) => closures.push((closure.clone(), closure.calls.get())),
                Meaning::Iterator(_) => {}
            }
        }
        let position = self.targets.len();
        let label = self.push_target(TargetKind::Hidden);
        let body = self.block_of(|this| {
            let result = this.inline(marked, arguments, line)?;
            this.arrive_at(position, result)
        })?;
        let join = self.pop_target();
        let doubts = &mut self.function.doubts;
        doubts.scopes.push((label, values));
        // What a closure does is known only where it has been lowered.
        for (closure, earlier_calls) in closures {
            doubts.are_unbounded |= closure.calls.get() == earlier_calls;
        }
        doubts.are_unbounded |= !join.is_reached;
        self.close(join, Statement::Scope(label, body))
    }
}
