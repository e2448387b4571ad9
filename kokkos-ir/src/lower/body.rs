//! The state of one function while it is lowered, and the ways to add to it.

use super::binding::Binding;
use super::control::JumpTarget;
use super::loan::Loan;
use super::module::Module;
use super::{Flow, reached};
use crate::intrinsics::Panic;
use crate::program::{
    Arithmetic, Block, Function, FunctionId, Label, Local, Operation, Report, Requirement,
};
use crate::program::{Doubts, Site, SiteId, Statement, Value, Variable};
use crate::syntax::{Line, Name, Node, Slot};
use crate::{Callee, Facts, Number, Type};
use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

/// Where the code that is being lowered comes from. That changes in a closure or an inlined call.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) file: &'static str,
    pub(super) checks_overflow: bool,
    pub(super) facts: Rc<Facts>,
    /// Whether it is the kernel's own code.
    pub(super) is_kernel: bool,
    /// In a function that is lowered in place, the type of its result.
    pub(super) inlined_output: Option<Type>,
    /// The file and the line that its faults name, if those are its caller's.
    pub(super) caller: Option<(&'static str, Line)>,
}

pub(super) struct Body<'a> {
    pub(super) module: &'a mut Module,
    pub(super) source: Source,
    /// Its `body` is the block that statements are being added to, which may be an inner one.
    pub(super) function: Function,
    /// The names in scope, the innermost last.
    pub(super) bindings: Vec<Binding>,
    /// What `break` and `continue` can reach, the innermost last.
    pub(super) targets: Vec<JumpTarget>,
    /// Whether several threads of a team run the present code together, with the same values.
    pub(super) acts_as_one: bool,
    pub(super) loans: Vec<Loan>,
    /// How many blocks enclose the present one.
    pub(super) depth: usize,
    /// The definitions of the literals, and of the aggregates that may be made only of literals.
    pub(super) spelt_out: HashMap<Value, Operation>,
    /// The two terms of each value that is a sum.
    pub(super) sums: HashMap<Value, [Value; 2]>,
    /// The locals that will be declared at the start of the function, or of the present lambda.
    lasting: Vec<Local>,
    labels: usize,
    noted_line: Line,
}

impl<'a> Body<'a> {
    pub(super) fn new(
        module: &'a mut Module,
        name: Name,
        line: Line,
        source: Source,
        output: Type,
    ) -> Self {
        Self {
            module,
            function: Function {
                name,
                file: source.file,
                line,
                parameters: Vec::new(),
                output,
                body: Block::new(),
                values: Vec::new(),
                locals: Vec::new(),
                doubts: Doubts::default(),
            },
            bindings: Vec::new(),
            targets: Vec::new(),
            acts_as_one: false,
            loans: Vec::new(),
            depth: 0,
            spelt_out: HashMap::new(),
            sums: HashMap::new(),
            source,
            lasting: Vec::new(),
            labels: 0,
            noted_line: 0,
        }
    }

    /// Lowers the function's expression, and adds the function to the module.
    pub(super) fn finish(mut self, expression: Node) -> Flow<FunctionId> {
        reached(self.return_value(Some(expression)))?;
        self.refuse_open_loans(0)?;
        let declarations = self.lasting.into_iter().map(Statement::Declare);
        self.function.body.splice(0..0, declarations);
        self.module.functions.push(self.function);
        Ok(FunctionId(self.module.functions.len() - 1))
    }

    /// The type that rustc inferred at `slot`.
    pub(super) fn slot_type(&self, slot: Slot) -> Type {
        self.source.facts.slots[slot].ty.clone()
    }

    /// What the call or the operator at `slot` calls.
    pub(super) fn callee(&self, slot: Slot) -> Option<Callee> {
        self.source.facts.slots[slot].callee
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value).clone()
    }

    pub(super) fn emit(&mut self, statement: Statement) {
        self.function.body.push(statement);
    }

    /// Notes the line of the source that what follows comes from.
    pub(super) fn note_line(&mut self, line: Line) {
        // The lines of an inlined function would seem to be in the file of its caller.
        if self.noted_line != line && self.source.inlined_output.is_none() {
            self.noted_line = line;
            self.emit(Statement::Line(line));
        }
    }

    pub(super) fn define(&mut self, ty: Type, operation: Operation) -> Value {
        let value = self.function.new_value(ty);
        if matches!(
            operation,
            Operation::Literal(_) | Operation::Aggregate(_) | Operation::Repeat(_)
        ) {
            self.spelt_out.insert(value, operation.clone());
        }
        if let Operation::Binary(Arithmetic::Add, left, right) = operation {
            self.sums.insert(value, [left, right]);
        }
        self.emit(Statement::Let(value, operation));
        value
    }

    pub(super) fn unit(&mut self) -> Value {
        self.define(Type::UNIT, Operation::Zero)
    }

    pub(super) fn boolean(&mut self, truth: bool) -> Value {
        self.define(Type::Bool, Operation::Literal(truth.into()))
    }

    /// A literal that is out of range wraps around, as it does where rustc is told to allow that.
    pub(super) fn integer(&mut self, value: i128, number: Number) -> Value {
        self.define(
            Type::Number(number),
            Operation::Literal(number.to_bits(value)),
        )
    }

    pub(super) fn usize(&mut self, value: usize) -> Value {
        self.define(Type::USIZE, Operation::Literal(value as u64))
    }

    /// The value of `value`, if it is an integer literal.
    pub(super) fn known_integer(&self, value: Value) -> Option<i128> {
        let number = self.function.type_of(value).as_integer()?;
        match self.spelt_out.get(&value)? {
            Operation::Literal(bits) => Some(number.wrap((*bits).into())),
            _ => None,
        }
    }

    pub(super) fn new_parameter(&mut self, ty: Type) -> Value {
        let parameter = self.function.new_value(ty);
        self.function.parameters.push(parameter);
        parameter
    }

    /// A local that is not declared yet.
    pub(super) fn new_local(&mut self, name: Option<Name>, ty: Type) -> Local {
        self.function.locals.push(Variable { name, ty });
        Local(self.function.locals.len() - 1)
    }

    /// A local that is visible until the function or the present lambda ends.
    pub(super) fn new_lasting_local(&mut self, ty: Type) -> Local {
        let local = self.new_local(None, ty);
        self.lasting.push(local);
        local
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub(super) fn new_site(&mut self, line: Line, report: Report) -> SiteId {
        let (file, line) = self.source.caller.unwrap_or((self.source.file, line));
        self.module.sites.push(Site {
            file,
            line,
            report,
            is_predicted: false,
            is_in_kernel: self.source.is_kernel,
        });
        SiteId(self.module.sites.len() - 1)
    }

    pub(super) fn check(&mut self, requirement: Requirement, line: Line, report: Report) {
        let site = self.new_site(line, report);
        self.emit(Statement::Check(requirement, site));
    }

    /// Adds the checks of an operation that has these `panics`.
    pub(super) fn check_panics(&mut self, panics: &[Panic], operands: &[Value], line: Line) {
        for panic in panics {
            if self.source.checks_overflow || !panic.needs_overflow_checks {
                let fails = self.define(Type::Bool, Operation::Test(panic.hazard, operands.into()));
                self.check(
                    Requirement::Not(fails),
                    line,
                    Report::Message(panic.message),
                );
            }
        }
    }

    /// Collects what `inside` lowers in a block of its own, for the caller to put somewhere. The
    /// result is `None` if control does not reach the end of that block.
    pub(super) fn nested<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Block, Option<T>)> {
        let outer = mem::take(&mut self.function.body);
        self.depth += 1;
        let flow = self.scoped(inside);
        self.depth -= 1;
        let block = mem::replace(&mut self.function.body, outer);
        Ok((block, reached(flow)?))
    }

    /// As [`nested`](Self::nested), where the block's end does not matter.
    pub(super) fn block_of(&mut self, inside: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<Block> {
        let (block, _) = self.nested(inside)?;
        Ok(block)
    }

    /// As [`block_of`](Self::block_of), for the body of a lambda. It declares its own lasting locals,
    /// so that its indices do not share them.
    pub(super) fn lambda_block_of(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<Block> {
        let outer = mem::take(&mut self.lasting);
        let mut block = self.block_of(inside)?;
        let own = mem::replace(&mut self.lasting, outer);
        block.splice(0..0, own.into_iter().map(Statement::Declare));
        Ok(block)
    }
}
