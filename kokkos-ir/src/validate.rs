//! The rules that every program obeys, after lowering and after each pass.
//!
//! 1. A value or a local is used only where it is visible, and is not defined again there.
//! 2. A jump names a scope or a loop around it, within its own function or lambda.
//! 3. Every operation has operands and a result of the types that it is documented to have.
//! 4. Only what is writable is stored to or borrowed mutably.
//! 5. A function calls only earlier functions, so none calls itself.
//! 6. No two checks share a site, except the copies that the slots of a tile have of one.
//!
//! Analyses and printers rely on these without testing them again.

use crate::program::{
    Arithmetic, Atomic, Function, Label, Lambda, Local, Operation, Place, Program,
};
use crate::program::{Requirement, Root, Statement, Step, TeamAction, TeamLoop, Value};
use crate::{Number, Type};
use std::{iter, mem};

/// Which rule was broken.
type Verdict = Result<(), &'static str>;

fn ensure(holds: bool, complaint: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(complaint) }
}

/// Checks the rules of the IR. An error is a fault of the compiler, and says where it shows.
pub fn validate(program: &Program) -> Result<(), String> {
    let mut is_site_checked = vec![false; program.sites.len()];
    for (position, function) in program.functions.iter().enumerate() {
        let mut validator = Validator {
            program,
            function,
            position,
            output: &function.output,
            is_visible: vec![false; function.values.len()],
            locals: Vec::new(),
            labels: Vec::new(),
            is_site_checked: &mut is_site_checked,
            line: function.line,
        };
        if let Err(complaint) = validator.block(&function.parameters, &function.body) {
            return Err(format!(
                "{complaint}, at {}:{}",
                function.file, validator.line
            ));
        }
    }
    Ok(())
}

struct Validator<'a> {
    program: &'a Program,
    function: &'a Function,
    /// That of the function in the program.
    position: usize,
    /// What `return` must give here.
    output: &'a Type,
    is_visible: Vec<bool>,
    locals: Vec<Local>,
    /// Those that a jump can name here, and whether each is a loop's.
    labels: Vec<(Label, bool)>,
    is_site_checked: &'a mut [bool],
    line: u32,
}

impl<'a> Validator<'a> {
    fn ty(&self, value: Value) -> &'a Type {
        self.function.type_of(value)
    }

    fn expect(&self, value: Value, ty: &Type) -> Verdict {
        ensure(self.ty(value) == ty, "an operand has the wrong type")
    }

    fn expect_all(&self, values: &[Value], types: impl Iterator<Item = Type>) -> Verdict {
        let actual = values.iter().map(|&value| self.ty(value).clone());
        ensure(actual.eq(types), "the operands have the wrong types")
    }

    fn expect_axis(&self, view: Value, axis: usize) -> Verdict {
        let has_axis = matches!(self.ty(view), Type::Span(_, rank) if axis < *rank);
        ensure(has_axis, "an axis is not that of a view")
    }

    fn expect_bounds(&self, start: Value, end: Value) -> Verdict {
        ensure(
            self.ty(start).as_integer().is_some(),
            "a bound is no integer",
        )?;
        self.expect(end, self.ty(start))
    }

    fn define(&mut self, value: Value) -> Verdict {
        let was_visible = mem::replace(&mut self.is_visible[value.0], true);
        ensure(!was_visible, "a value is defined twice")
    }

    /// A block, at whose start `parameters` are defined.
    fn block(&mut self, parameters: &[Value], block: &'a [Statement]) -> Verdict {
        let outer_locals = self.locals.len();
        let mut defined = parameters.to_vec();
        for &parameter in parameters {
            self.define(parameter)?;
        }
        for statement in block {
            self.statement(statement)?;
            if let Statement::Let(value, _) = statement {
                self.define(*value)?;
                defined.push(*value);
            }
        }
        for value in defined {
            self.is_visible[value.0] = false;
        }
        self.locals.truncate(outer_locals);
        Ok(())
    }

    fn labelled(
        &mut self,
        label: (Label, bool),
        parameters: &[Value],
        block: &'a [Statement],
    ) -> Verdict {
        self.labels.push(label);
        self.block(parameters, block)?;
        self.labels.pop();
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Verdict {
        let are_visible = statement
            .operands()
            .iter()
            .all(|operand| self.is_visible[operand.0]);
        ensure(are_visible, "a value is used where it is not visible")?;
        match statement {
            Statement::Line(line) => self.line = *line,
            Statement::Let(value, operation) => self.operation(operation, self.ty(*value))?,
            Statement::Declare(local) => {
                ensure(!self.locals.contains(local), "a local is declared twice")?;
                self.locals.push(*local);
            }
            Statement::Store(place, value) | Statement::StoreOnce(place, value) => {
                ensure(place.root.is_writable(), "a constant is stored to")?;
                self.expect(*value, &self.place(place)?)?;
            }
            Statement::Check(requirement, site) => {
                let was_checked = mem::replace(&mut self.is_site_checked[site.0], true)
                    && self.program.tile.is_none();
                ensure(!was_checked, "two checks share a site")?;
                self.requirement(*requirement)?;
            }
            Statement::Panic(..) | Statement::Print(..) | Statement::Unreachable => {}
            Statement::Prefetch { view, range } => {
                self.expect_axis(*view, 0)?;
                self.expect_bounds(range[0], range[1])?;
            }
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                self.expect(*condition, &Type::Bool)?;
                self.block(&[], then)?;
                self.block(&[], otherwise)?;
            }
            Statement::Scope(label, block) => self.labelled((*label, false), &[], block)?,
            Statement::Loop(label, block) => self.labelled((*label, true), &[], block)?,
            Statement::For(counted) => {
                self.expect_bounds(counted.start, counted.end)?;
                self.expect(counted.counter, self.ty(counted.start))?;
                if counted.is_inclusive {
                    self.expect(counted.counter, &Type::USIZE)?;
                }
                self.labelled((counted.label, true), &[counted.counter], &counted.body)?;
            }
            Statement::Break(label) => {
                let is_inside = self.labels.iter().any(|(known, _)| known == label);
                ensure(is_inside, "a `break` is outside its target")?;
            }
            Statement::Continue(label) => {
                ensure(
                    self.labels.contains(&(*label, true)),
                    "a `continue` is outside its loop",
                )?;
            }
            Statement::Return(value) => self.expect(*value, self.output)?,
        }
        Ok(())
    }

    fn requirement(&self, requirement: Requirement) -> Verdict {
        match requirement {
            Requirement::Subscript { view, axis, index } => {
                self.expect_axis(view, axis)?;
                self.expect(index, &Type::USIZE)
            }
            Requirement::Item { index, .. } => self.expect(index, &Type::USIZE),
            Requirement::Ordered { start, end } => self.expect_bounds(start, end),
            Requirement::Within {
                start, end, len, ..
            } => self.expect_all(&[start, end, len], iter::repeat_n(Type::USIZE, 3)),
            Requirement::Not(value) => self.expect(value, &Type::Bool),
        }
    }

    /// The type of `place`.
    fn place(&self, place: &Place) -> Result<Type, &'static str> {
        match &place.root {
            Root::Local(local) => ensure(self.locals.contains(local), "a local is not visible")?,
            Root::Element { subscripts, .. } => {
                self.expect_all(subscripts, subscripts.iter().map(|_| Type::USIZE))?;
            }
            Root::Staged(capture) => {
                ensure(
                    self.program.staged.contains(capture),
                    "a capture is not staged",
                )?;
            }
            _ => {}
        }
        for step in &place.path {
            if let Step::Item(index) = step {
                self.expect(*index, &Type::USIZE)?;
            }
        }
        place
            .ty(self.program, self.function)
            .ok_or("a place has no such part")
    }

    fn operation(&mut self, operation: &'a Operation, ty: &Type) -> Verdict {
        let gives = |result: &Type| ensure(result == ty, "a result has the wrong type");
        match operation {
            Operation::Literal(_) => ensure(ty.is_primitive(), "a literal is no number"),
            Operation::Zero => Ok(()),
            Operation::Aggregate(parts) => {
                self.expect_all(parts, (0..).map_while(|position| ty.part(position)))
            }
            Operation::Repeat(item) => match ty {
                Type::Array(item_type, _) => self.expect(*item, item_type),
                _ => Err("a repetition is no array"),
            },
            Operation::Load(place) | Operation::LoadOrFlag(place) => gives(&self.place(place)?),
            Operation::Address { place, is_mutable } => {
                ensure(
                    place.root.is_writable() || !is_mutable,
                    "a constant is borrowed mutably",
                )?;
                gives(&Type::Ref(Box::new(self.place(place)?)))
            }
            Operation::Negate(value) | Operation::Not(value) => gives(self.ty(*value)),
            Operation::Binary(operator, left, right) => {
                gives(result_of(*operator, self.ty(*left), self.ty(*right))?)
            }
            Operation::Compare(_, left, right) => {
                ensure(
                    self.ty(*left).is_primitive(),
                    "a comparison is not of numbers",
                )?;
                self.expect(*right, self.ty(*left))?;
                gives(&Type::Bool)
            }
            Operation::Cast(value) => {
                let is_numeric = self.ty(*value).is_primitive() && matches!(ty, Type::Number(_));
                ensure(is_numeric, "a cast is not between numbers")
            }
            Operation::Select {
                condition,
                then,
                otherwise,
            } => {
                self.expect(*condition, &Type::Bool)?;
                self.expect(*then, ty)?;
                self.expect(*otherwise, ty)
            }
            Operation::Test(..) => gives(&Type::Bool),
            Operation::Intrinsic(intrinsic, operands) => {
                let owner = if intrinsic.has_receiver {
                    self.ty(operands[0])
                } else {
                    ty
                };
                ensure(
                    intrinsic.family.contains(owner),
                    "a type lacks its intrinsic",
                )
            }
            Operation::Extent(view, axis) | Operation::Stride(view, axis) => {
                self.expect_axis(*view, *axis)?;
                gives(&Type::USIZE)
            }
            Operation::Subview { view, starts, kept } => {
                let Type::Span(element, rank) = self.ty(*view) else {
                    return Err("a subview is not of a view");
                };
                self.expect_all(starts, iter::repeat_n(Type::USIZE, *rank))?;
                for &(axis, extent) in kept {
                    self.expect_axis(*view, axis)?;
                    self.expect(extent, &Type::USIZE)?;
                }
                gives(&Type::Span(element.clone(), kept.len()))
            }
            Operation::Data(view) => match self.ty(*view) {
                Type::Span(element, _) => gives(&Type::Ref(element.clone())),
                _ => Err("data are not those of a view"),
            },
            Operation::Offset(reference, count) => {
                self.expect(*count, &Type::USIZE)?;
                let types = (self.ty(*reference), ty);
                let are_references = matches!(types, (Type::Ref(_), Type::Ref(_)));
                ensure(are_references, "an offset is not between references")
            }
            Operation::Call(id, arguments) => {
                ensure(id.0 < self.position, "a function calls a later one")?;
                let callee = self.program.function(*id);
                let types = callee
                    .parameters
                    .iter()
                    .map(|&value| callee.type_of(value).clone());
                self.expect_all(arguments, types)?;
                gives(&callee.output)
            }
            Operation::Atomic(atomic, place, operands) => {
                let element = self.place(place)?;
                self.expect_all(operands, operands.iter().map(|_| element.clone()))?;
                let accumulates = matches!(atomic, Atomic::Add | Atomic::Sub) && *ty == Type::UNIT;
                let result = if *atomic == Atomic::Store || accumulates {
                    Type::UNIT
                } else {
                    element
                };
                gives(&result)
            }
            Operation::Scratch {
                extents, initial, ..
            } => {
                self.expect_all(extents, extents.iter().map(|_| Type::USIZE))?;
                gives(&Type::Span(
                    Box::new(self.ty(*initial).clone()),
                    extents.len(),
                ))
            }
            Operation::Team(team) => gives(&self.team_loop(team)?),
        }
    }

    /// The type of its result.
    fn team_loop(&mut self, team: &'a TeamLoop) -> Result<Type, &'static str> {
        for bound in team.ranges.concat() {
            self.expect(bound, &Type::USIZE)?;
        }
        for lambda in team.lambdas() {
            self.lambda(lambda)?;
        }
        match team.action {
            TeamAction::ForEach => Ok(Type::UNIT),
            TeamAction::Reduce { reducer, state, .. } | TeamAction::Scan { reducer, state, .. } => {
                let reducer = &self.program.reducers[reducer.0];
                self.expect(state, &Type::Ref(Box::new(reducer.state.clone())))?;
                ensure(
                    team.body.output == reducer.value,
                    "a reducer is given the wrong type",
                )?;
                Ok(reducer.partial.clone())
            }
        }
    }

    fn lambda(&mut self, lambda: &'a Lambda) -> Verdict {
        let outer_labels = mem::take(&mut self.labels);
        let outer_output = mem::replace(&mut self.output, &lambda.output);
        self.block(&lambda.parameters, &lambda.body)?;
        self.labels = outer_labels;
        self.output = outer_output;
        Ok(())
    }
}

fn result_of<'t>(
    operator: Arithmetic,
    left: &'t Type,
    right: &'t Type,
) -> Result<&'t Type, &'static str> {
    let is_shift = matches!(operator, Arithmetic::Shl | Arithmetic::Shr);
    match (left, right) {
        _ if is_shift && left.as_integer().is_some() && right.as_integer().is_some() => Ok(left),
        (Type::Complex(part), Type::Number(number @ Number::Float(_))) if part == number => {
            Ok(left)
        }
        (Type::Number(number @ Number::Float(_)), Type::Complex(part)) if part == number => {
            Ok(right)
        }
        (Type::Bool | Type::Number(_) | Type::Complex(_), _) if left == right => Ok(left),
        _ => Err("an operator does not apply to its operands"),
    }
}
