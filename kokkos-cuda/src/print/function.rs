//! The statements of one function.
//!
//! Every function has a parameter `faults`. To fail, it notes a site there and returns zeros, and
//! its caller looks at `faults.failed` and returns too. See `faults.cu`.

use super::code::Code;
use super::types::{Types, part_suffix};
use super::{literal, names};
use crate::shape::is_stored_by_warp;
use kokkos_ir::analyse::Effects;
use kokkos_ir::program::{CountedLoop, Function, Label, Place, Program, Root};
use kokkos_ir::program::{Statement, Step, Value, walk};
use std::collections::{HashMap, HashSet};

pub(super) struct FunctionPrinter<'a> {
    pub(super) program: &'a Program,
    pub(super) function: &'a Function,
    /// Those of each of the program's functions.
    pub(super) effects: &'a [Effects],
    /// Those of this function's values that the compiler cannot work out.
    pub(super) unknown_values: &'a HashSet<Value>,
    pub(super) types: &'a mut Types,
    pub(super) code: &'a mut Code,
    /// Whether the variant has room for a warp to exchange elements.
    pub(super) has_exchange: bool,
    /// The text of the literals, which stand where they are used.
    pub(super) literals: HashMap<Value, String>,
    /// The scopes and loops around the present statement, the innermost last.
    targets: Vec<JumpTarget>,
    /// How many there have been. Two copies of a loop have one label in the IR, but C++ needs two.
    targets_so_far: usize,
}

struct JumpTarget {
    label: Label,
    /// The number in its C++ labels.
    number: usize,
    is_loop: bool,
    /// Whether a `goto` leaves it.
    has_exit: bool,
}

impl<'a> FunctionPrinter<'a> {
    pub(super) fn new(
        program: &'a Program,
        function: &'a Function,
        effects: &'a [Effects],
        unknown_values: &'a HashSet<Value>,
        types: &'a mut Types,
        code: &'a mut Code,
    ) -> Self {
        Self {
            program,
            function,
            effects,
            unknown_values,
            types,
            code,
            has_exchange: false,
            literals: HashMap::new(),
            targets: Vec::new(),
            targets_so_far: 0,
        }
    }

    pub(super) fn value(&self, value: Value) -> String {
        match self.literals.get(&value) {
            Some(literal) => literal.clone(),
            None => names::value(self.function, value),
        }
    }

    pub(super) fn list(&self, values: &[Value]) -> String {
        let each: Vec<String> = values.iter().map(|&value| self.value(value)).collect();
        each.join(", ")
    }

    /// The type and the name of `value`.
    pub(super) fn declaration(&mut self, value: Value) -> String {
        let ty = self.types.name(self.function.type_of(value));
        format!("{ty} {}", names::value(self.function, value))
    }

    /// Defines `values` as the axes of the C++ variable `index`.
    pub(super) fn unpack_index(&mut self, values: &[Value]) {
        for (axis, &value) in values.iter().enumerate() {
            let declaration = self.declaration(value);
            self.code.line(format!("{declaration} = index.at[{axis}];"));
        }
    }

    pub(super) fn place(&mut self, place: &Place) -> String {
        let mut ty = place
            .root
            .ty(self.program, self.function)
            .expect("it has been validated");
        let mut text = match &place.root {
            Root::Value(value) => self.value(*value),
            Root::Local(local) => names::local(self.function, *local),
            Root::Capture(capture) => super::kernel::capture_place(self.program, *capture),
            Root::Staged(capture) => {
                format!(
                    "staged.{}.at[place]",
                    names::capture(self.program, *capture)
                )
            }
            Root::Table(table) => {
                literal::table_place(&names::table(*table), &self.types.name(&ty))
            }
            Root::Pointee(reference) => format!("(*{})", self.value(*reference)),
            Root::Element { view, subscripts } => self.element(*view, subscripts),
        };
        for &step in &place.path {
            text += &match step {
                Step::Part(position) => part_suffix(&ty, position),
                Step::Item(index) => format!(".at[{}]", self.value(index)),
            };
            ty = step.ty(&ty).expect("it has been validated");
        }
        text
    }

    pub(super) fn element(&self, view: Value, subscripts: &[Value]) -> String {
        let view = self.value(view);
        let mut terms = Vec::new();
        for (axis, &subscript) in subscripts.iter().enumerate() {
            terms.push(format!(
                "{} * {view}.axes[{axis}].stride",
                self.value(subscript)
            ));
        }
        if terms.is_empty() {
            return format!("{view}.data[0]");
        }
        format!("{view}.data[{}]", terms.join(" + "))
    }

    pub(super) fn extent(&self, view: Value, axis: usize) -> String {
        format!("{}.axes[{axis}].extent", self.value(view))
    }

    pub(super) fn block(&mut self, block: &[Statement]) {
        let is_check = |statement: &Statement| matches!(statement, Statement::Check(..));
        for run in block.chunk_by(|earlier, later| is_check(earlier) && is_check(later)) {
            match run {
                [statement] => self.statement(statement),
                checks => self.checks(checks),
            }
        }
    }

    fn braced(&mut self, head: impl AsRef<str>, block: &[Statement]) {
        self.code.open(head);
        self.block(block);
        self.code.close("");
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Line(line) => self.code.line(format!("// line {line}")),
            Statement::Let(value, operation) => self.definition(*value, operation),
            Statement::Declare(local) => {
                let ty = self.types.name(&self.function.locals[local.0].ty);
                self.code
                    .line(format!("{ty} {};", names::local(self.function, *local)));
            }
            Statement::Store(place, value)
                if self.has_exchange && is_stored_by_warp(place, self.function.type_of(*value)) =>
            {
                let place = self.place(place);
                self.code
                    .line(format!("store_element({place}, {});", self.value(*value)));
            }
            Statement::Store(place, value) => {
                let place = self.place(place);
                self.code.line(format!("{place} = {};", self.value(*value)));
            }
            Statement::StoreOnce(place, value) => {
                let place = self.place(place);
                self.code.line(format!(
                    "faults.store_once({place}, {});",
                    self.value(*value)
                ));
            }
            Statement::Check(requirement, site) => self.check(*requirement, *site),
            Statement::Panic(site, arguments) => {
                self.code.line(format!(
                    "faults.note_panic({}, {});",
                    site.0,
                    self.value(*arguments)
                ));
                self.code.line("return {};");
            }
            Statement::Print(site, arguments) => {
                self.code.line(format!(
                    "faults.print({}, {});",
                    site.0,
                    self.value(*arguments)
                ));
            }
            Statement::Prefetch { view, range } => {
                let line = format!(
                    "prefetch_range(faults, {}, {});",
                    self.value(*view),
                    self.side(*range)
                );
                self.code.line(line);
            }
            Statement::If {
                condition,
                then,
                otherwise,
            } => self.branch(*condition, then, otherwise),
            Statement::Scope(label, block) => {
                self.with_target(*label, false, |this| this.braced("", block));
            }
            Statement::Loop(label, block) => self.with_target(*label, true, |this| {
                this.code.open("for (;;)");
                this.code.line("MAY_RUN_FOREVER;");
                this.finish_loop(*label, block);
            }),
            Statement::For(counted) => {
                self.with_target(counted.label, true, |this| this.counted_loop(counted));
            }
            Statement::Break(label) => self.jump(*label, true),
            Statement::Continue(label) => self.jump(*label, false),
            Statement::Return(value) => self.code.line(format!("return {};", self.value(*value))),
            Statement::Unreachable => self.code.line("__builtin_unreachable();"),
        }
    }

    /// Follows what may have failed.
    pub(super) fn pass_failure_on(&mut self) {
        self.code.line("if (faults.failed) return {};");
    }

    fn branch(&mut self, condition: Value, then: &[Statement], otherwise: &[Statement]) {
        let condition = self.value(condition);
        if then.is_empty() {
            return self.braced(format!("if (!{condition})"), otherwise);
        }
        self.braced(format!("if ({condition})"), then);
        if !otherwise.is_empty() {
            self.braced("else", otherwise);
        }
    }

    fn counted_loop(&mut self, counted: &CountedLoop) {
        let declaration = self.declaration(counted.counter);
        let counter = self.value(counted.counter);
        let start = self.value(counted.start);
        let end = self.value(counted.end);
        if counted.is_rolled {
            self.code.line("#pragma unroll 1");
        } else if let Some(copies) = counted.copies {
            self.code.line(format!("#pragma unroll {copies}"));
        }
        // An inclusive loop must stop even if its end is the greatest number that there is.
        self.code.open(if counted.is_inclusive {
            format!("for ({declaration} = {start}, more = {start} <= {end}; more; more = {counter}++ < {end})")
        } else {
            format!("for ({declaration} = {start}; {counter} < {end}; ++{counter})")
        });
        self.finish_loop(counted.label, &counted.body);
    }

    /// The body of the loop that has just been opened, and its end.
    fn finish_loop(&mut self, label: Label, body: &[Statement]) {
        let mut is_continued = false;
        walk(body, &mut |statement| {
            is_continued |= matches!(statement, Statement::Continue(target) if *target == label);
        });
        if is_continued {
            // The braces let a `goto` from an inner loop jump past the body's variables.
            self.braced("", body);
            let own = self.targets.last().expect("the loop is a target");
            self.code.line(format!("next{}:;", own.number));
        } else {
            self.block(body);
        }
        self.code.close("");
    }

    fn with_target(&mut self, label: Label, is_loop: bool, print: impl FnOnce(&mut Self)) {
        let number = self.targets_so_far;
        self.targets_so_far += 1;
        self.targets.push(JumpTarget {
            label,
            number,
            is_loop,
            has_exit: false,
        });
        print(self);
        if self.targets.pop().is_some_and(|target| target.has_exit) {
            self.code.line(format!("exit{number}:;"));
        }
    }

    /// Leaves the target `label`, or else goes on to its next pass.
    fn jump(&mut self, label: Label, leaves: bool) {
        let position = self
            .targets
            .iter()
            .rposition(|target| target.label == label);
        let position = position.expect("it has been validated");
        let is_innermost_loop =
            self.targets.iter().rposition(|target| target.is_loop) == Some(position);
        let target = &mut self.targets[position];
        match (is_innermost_loop, leaves) {
            (true, true) => self.code.line("break;"),
            (true, false) => self.code.line("continue;"),
            (false, false) => self.code.line(format!("goto next{};", target.number)),
            (false, true) => {
                target.has_exit = true;
                self.code.line(format!("goto exit{};", target.number));
            }
        }
    }
}
