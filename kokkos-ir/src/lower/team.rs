//! A team's loops and scratch.

use super::body::Body;
use super::term::{Access, Term};
use super::{Flow, unsupported};
use crate::program::Value;
use crate::program::{Lambda, Operation, Report, Requirement, Statement, TeamAction, TeamLoop};
use crate::syntax::{self, Expr, Line, Node, Slot};
use crate::{BuiltinReducer, Callee, Number, Reducing, Reduction, Type};
use std::mem;

/// The tag of `Scan::Inclusive`.
const INCLUSIVE_TAG: usize = 1;

impl Body<'_> {
    pub(super) fn scratch(
        &mut self,
        number: usize,
        [extents, initial]: [Node; 2],
        ty: &Type,
        line: Line,
    ) -> Flow<Value> {
        let extents = self.subscripts(extents)?;
        let initial = self.value(initial)?;
        let message = "the extents of scratch differ from those that the host computed";
        let site = self.new_site(line, Report::Message(message));
        Ok(self.define(
            ty.clone(),
            Operation::Scratch {
                number,
                extents,
                initial,
                site,
            },
        ))
    }

    pub(super) fn team_loop(
        &mut self,
        bounds: &[[Expr; 2]],
        closure: Node,
        nests: bool,
        action: &syntax::TeamAction,
        line: Line,
    ) -> Flow<Value> {
        let mut ranges = Vec::new();
        for range in bounds {
            ranges.push(self.team_range(range, line)?);
        }
        let indices = vec![Type::USIZE; ranges.len()];
        let (syntax::TeamAction::Reduce { reducer, slot }
        | syntax::TeamAction::Scan { reducer, slot, .. }) = action
        else {
            let body = self.lambda(closure, nests, indices, Type::UNIT)?;
            let team = TeamLoop {
                ranges,
                nests,
                body,
                action: TeamAction::ForEach,
            };
            return Ok(self.define(Type::UNIT, Operation::Team(Box::new(team))));
        };

        let reducing = self.reducing(*slot)?;
        let own_value = self.value(reducer)?;
        let own_value = self.lasting_copy(self.temporary(own_value));
        let state = self.address_of(own_value.clone(), Access::Shared);
        let reducer = self.module.reducer(&reducing)?;
        let body = self.lambda(closure, nests, indices, reducing.value.clone())?;
        let action = match action {
            syntax::TeamAction::Scan { kind, store, .. } => {
                let kind = self.term(kind)?;
                let is_inclusive = self.has_tag(&kind, INCLUSIVE_TAG);
                let parameters = vec![Type::USIZE, reducing.partial.clone()];
                let store = self.lambda(store, nests, parameters, Type::UNIT)?;
                TeamAction::Scan {
                    reducer,
                    state,
                    is_inclusive,
                    store,
                }
            }
            _ => TeamAction::Reduce {
                reducer,
                state,
                draft: None,
            },
        };
        let team = TeamLoop {
            ranges,
            nests,
            body,
            action,
        };
        let total = self.define(reducing.partial.clone(), Operation::Team(Box::new(team)));
        let total = self.temporary(total);
        self.finish_reduction(&reducing.reducer, own_value, total, &self.slot_type(*slot))
    }

    fn reducing(&self, slot: Slot) -> Flow<Reducing> {
        match self.callee(slot) {
            Some(Callee::Reducer(describe)) => Ok(describe()),
            _ => unsupported("this reducer"),
        }
    }

    /// Checks the bounds of a team loop, and gives them as `usize`s.
    fn team_range(&mut self, [start, end]: &[Expr; 2], line: Line) -> Flow<[Value; 2]> {
        let start = self.value(start)?;
        let end = self.value(end)?;
        let is_signed = matches!(self.type_of(start), Type::Number(Number::Signed(_)));
        self.check(
            Requirement::Ordered { start, end },
            line,
            Report::Range { is_signed },
        );
        Ok([
            self.cast(start, &Type::USIZE)?,
            self.cast(end, &Type::USIZE)?,
        ])
    }

    /// The closure of a team loop. If it `nests` other team loops, several threads run it as one.
    fn lambda(
        &mut self,
        closure: &Expr,
        nests: bool,
        parameter_types: Vec<Type>,
        output: Type,
    ) -> Flow<Lambda> {
        let closure = self.closure(closure)?;
        let mut parameters = Vec::new();
        for ty in parameter_types {
            parameters.push(self.function.new_value(ty));
        }
        let earlier_loans = self.loans.len();
        let acted_as_one = mem::replace(&mut self.acts_as_one, nests);
        let body = self.lambda_block_of(|this| {
            let result = this.invoke(&closure, &parameters)?;
            this.emit(Statement::Return(result));
            Ok(())
        })?;
        self.acts_as_one = acted_as_one;
        self.refuse_open_loans(earlier_loans)?;
        Ok(Lambda {
            parameters,
            output,
            body,
        })
    }

    /// What the reducer's `finish` makes of `total`. `state` is the reducer's own value.
    fn finish_reduction(
        &mut self,
        reduction: &Reduction,
        state: Term,
        total: Term,
        output: &Type,
    ) -> Flow<Value> {
        match (reduction, output) {
            (Reduction::Builtin(BuiltinReducer::MinLoc | BuiltinReducer::MaxLoc, _), _) => {
                // The parts of a `Loc` are the value, its index, and whether there was any.
                let was_found = self.load(total.part(2));
                self.some_if(was_found, output, |this| {
                    let value = this.load(total.part(0));
                    let index = this.load(total.part(1));
                    Ok(this.tuple(vec![value, index]))
                })
            }
            (Reduction::Tuple(reductions), Type::Tuple(outputs)) => {
                let mut results = Vec::new();
                for (position, (reduction, output)) in reductions.iter().zip(outputs).enumerate() {
                    let state = state.part(position);
                    let total = total.part(position);
                    results.push(self.finish_reduction(reduction, state, total, output)?);
                }
                Ok(self.tuple(results))
            }
            (Reduction::Custom { finish, .. }, _) => {
                let signature = self.module.reducer_method(*finish)?;
                let arguments = vec![self.address_of(state, Access::Shared), self.load(total)];
                Ok(self.call(signature, arguments))
            }
            _ => Ok(self.load(total)),
        }
    }
}
