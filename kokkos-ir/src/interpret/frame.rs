//! One call of a function: its statements, and where its places are.

use super::numbers::integer_of;
use super::{Bytes, Interpreter, Outcome, Stop, bits_of};
use crate::Type;
use crate::program::{CountedLoop, Function, Label, Place, Requirement, Root, SiteId, Statement};
use crate::program::{Step, Value};

const WORD: usize = size_of::<usize>();

pub(super) struct Frame<'a, 'i> {
    pub(super) interpreter: &'i mut Interpreter<'a>,
    pub(super) function: &'a Function,
    /// The address of each value and of each local, once it has had one.
    values: Vec<Option<usize>>,
    locals: Vec<Option<usize>>,
}

/// How control leaves a block.
enum Exit {
    End,
    Break(Label),
    Continue(Label),
    Return(Bytes),
}

/// The words of a view, as [`DeviceLayout::of_span`](crate::DeviceLayout::of_span) lists them.
pub(super) struct View(Vec<usize>);

impl View {
    fn of(bytes: &[u8]) -> Self {
        Self(
            bytes
                .chunks(WORD)
                .map(|word| bits_of(word) as usize)
                .collect(),
        )
    }

    pub(super) fn extent(&self, axis: usize) -> usize {
        self.0[2 + 2 * axis]
    }

    pub(super) fn stride(&self, axis: usize) -> usize {
        self.0[3 + 2 * axis]
    }

    pub(super) fn data(&self) -> usize {
        self.0[0]
    }

    /// The bytes of its part from `starts` on, with these axes and extents.
    pub(super) fn part(&self, starts: &[usize], kept: &[[usize; 2]], size: usize) -> Bytes {
        let mut words = vec![self.data(), self.0[1]];
        for (axis, start) in starts.iter().enumerate() {
            words[0] += start * self.stride(axis) * size;
        }
        for &[axis, extent] in kept {
            words.extend([extent, self.stride(axis)]);
        }
        words.into_iter().flat_map(usize::to_le_bytes).collect()
    }

    /// The address of an element of `size` bytes, or `None` if it is out of bounds.
    fn address(&self, subscripts: &[usize], size: usize) -> Option<usize> {
        let mut address = self.0[0];
        for (axis, &subscript) in subscripts.iter().enumerate() {
            if subscript >= self.extent(axis) {
                return None;
            }
            address += subscript * self.stride(axis) * size;
        }
        Some(address)
    }
}

impl<'a, 'i> Frame<'a, 'i> {
    pub(super) fn new(interpreter: &'i mut Interpreter<'a>, function: &'a Function) -> Self {
        let values = vec![None; function.values.len()];
        let locals = vec![None; function.locals.len()];
        Self {
            interpreter,
            function,
            values,
            locals,
        }
    }

    /// Runs the body of the function, or of one of its lambdas.
    pub(super) fn run(
        &mut self,
        parameters: &[Value],
        arguments: &[Bytes],
        body: &[Statement],
    ) -> Outcome<Bytes> {
        for (&parameter, argument) in parameters.iter().zip(arguments) {
            self.set(parameter, argument);
        }
        match self.block(body)? {
            Exit::Return(result) => Ok(result),
            _ => Err(Stop::Unsound("a body ends without a result")),
        }
    }

    fn set(&mut self, value: Value, bytes: &[u8]) {
        let address =
            self.values[value.0].get_or_insert_with(|| self.interpreter.allocate(bytes.len()));
        self.interpreter.write(*address, bytes);
    }

    fn address_of_value(&self, value: Value) -> usize {
        self.values[value.0].expect("validation has found its definition")
    }

    pub(super) fn get(&mut self, value: Value) -> Bytes {
        self.interpreter
            .read(self.address_of_value(value), self.function.type_of(value))
    }

    pub(super) fn get_all(&mut self, values: &[Value]) -> Vec<Bytes> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// A `usize`, a reference, or a `bool` as 0 or 1.
    pub(super) fn word(&mut self, value: Value) -> usize {
        bits_of(&self.get(value)) as usize
    }

    fn integer(&mut self, value: Value) -> i128 {
        integer_of(&self.get(value), self.function.type_of(value))
    }

    pub(super) fn view(&mut self, view: Value) -> View {
        View::of(&self.get(view))
    }

    fn block(&mut self, block: &[Statement]) -> Outcome<Exit> {
        for statement in block {
            match self.statement(statement)? {
                Exit::End => {}
                jump => return Ok(jump),
            }
        }
        Ok(Exit::End)
    }

    fn statement(&mut self, statement: &Statement) -> Outcome<Exit> {
        match statement {
            Statement::Line(_) | Statement::Prefetch { .. } => {}
            Statement::Let(value, operation) => {
                let result = self.operation(operation, self.function.type_of(*value))?;
                self.set(*value, &result);
            }
            Statement::Declare(local) => {
                let size = self.function.locals[local.0].ty.layout().size;
                self.locals[local.0].get_or_insert_with(|| self.interpreter.allocate(size));
            }
            Statement::Store(place, value) | Statement::StoreOnce(place, value) => {
                let address = self.address(place)?;
                let bytes = self.get(*value);
                self.interpreter.write(address, &bytes);
            }
            Statement::Check(requirement, site) => self.check(*requirement, *site)?,
            Statement::Panic(site, arguments) => {
                let words = self.get(*arguments).chunks(WORD).map(bits_of).collect();
                return Err(Stop::Failed(*site, words));
            }
            Statement::Print(site, arguments) => {
                let arguments = self.get(*arguments);
                self.interpreter.print(*site, &arguments);
            }
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                let chosen = if self.word(*condition) != 0 {
                    then
                } else {
                    otherwise
                };
                return self.block(chosen);
            }
            Statement::Scope(label, block) => match self.block(block)? {
                Exit::Break(target) if target == *label => {}
                other => return Ok(other),
            },
            Statement::Loop(label, block) => loop {
                if let Some(exit) = self.pass(*label, block)? {
                    return Ok(exit);
                }
            },
            Statement::For(counted) => return self.counted_loop(counted),
            Statement::Break(label) => return Ok(Exit::Break(*label)),
            Statement::Continue(label) => return Ok(Exit::Continue(*label)),
            Statement::Return(value) => return Ok(Exit::Return(self.get(*value))),
            Statement::Unreachable => return Err(Stop::Unsound("unreachable code is reached")),
        }
        Ok(Exit::End)
    }

    /// One pass of a loop. If that ends the loop, it gives how control leaves that.
    fn pass(&mut self, label: Label, block: &[Statement]) -> Outcome<Option<Exit>> {
        Ok(match self.block(block)? {
            Exit::End => None,
            Exit::Continue(target) if target == label => None,
            Exit::Break(target) if target == label => Some(Exit::End),
            other => Some(other),
        })
    }

    fn counted_loop(&mut self, counted: &CountedLoop) -> Outcome<Exit> {
        let size = self.function.type_of(counted.counter).layout().size;
        let end = self.integer(counted.end) + i128::from(counted.is_inclusive);
        for counter in self.integer(counted.start)..end {
            self.set(counted.counter, &counter.to_le_bytes()[..size]);
            if let Some(exit) = self.pass(counted.label, &counted.body)? {
                return Ok(exit);
            }
        }
        Ok(Exit::End)
    }

    fn check(&mut self, requirement: Requirement, site: SiteId) -> Outcome<()> {
        let (is_met, recorded) = match requirement {
            Requirement::Subscript { view, axis, index } => {
                let view = self.view(view);
                let index = self.word(index);
                (
                    index < view.extent(axis),
                    vec![index, view.extent(axis), view.0[1]],
                )
            }
            Requirement::Item { index, len } => (self.word(index) < len, vec![self.word(index)]),
            Requirement::Ordered { start, end } => {
                let start = self.integer(start);
                let end = self.integer(end);
                (
                    0 <= start && start <= end,
                    vec![start as usize, end as usize],
                )
            }
            Requirement::Within {
                start,
                end,
                len,
                view,
            } => {
                let mut recorded = [start, end, len].map(|value| self.word(value)).to_vec();
                let is_met = recorded.is_sorted();
                recorded.extend(view.map(|view| self.view(view).0[1]));
                (is_met, recorded)
            }
            Requirement::Not(value) => (self.word(value) == 0, Vec::new()),
        };
        if is_met {
            return Ok(());
        }
        Err(Stop::Failed(
            site,
            recorded.into_iter().map(|word| word as u64).collect(),
        ))
    }

    pub(super) fn address(&mut self, place: &Place) -> Outcome<usize> {
        let address = self.address_if_in_bounds(place)?;
        address.ok_or(Stop::Unsound(
            "an unchecked subscript of a view is out of bounds",
        ))
    }

    /// The address of `place`, or `None` if it is in an element that its view lacks.
    pub(super) fn address_if_in_bounds(&mut self, place: &Place) -> Outcome<Option<usize>> {
        let program = self.interpreter.program;
        let mut ty = place
            .root
            .ty(program, self.function)
            .expect("validation has found a type");
        let Some(mut address) = self.address_of_root(&place.root, &ty) else {
            return Ok(None);
        };
        for &step in &place.path {
            let position = match step {
                Step::Part(position) => position,
                Step::Item(index) => self.word(index),
            };
            let Some(part) = ty.part(position) else {
                return Err(Stop::Unsound(
                    "an unchecked index of an array is out of bounds",
                ));
            };
            address += ty.offset_of(position);
            ty = part;
        }
        Ok(Some(address))
    }

    fn address_of_root(&mut self, root: &Root, ty: &Type) -> Option<usize> {
        match root {
            Root::Value(value) => Some(self.address_of_value(*value)),
            Root::Capture(capture) => Some(self.interpreter.captures[*capture]),
            Root::Table(table) => Some(self.interpreter.tables[table.0]),
            Root::Local(local) => self.locals[local.0],
            Root::Pointee(reference) => Some(self.word(*reference)),
            Root::Element { view, subscripts } => {
                let subscripts: Vec<usize> =
                    subscripts.iter().map(|&index| self.word(index)).collect();
                self.view(*view).address(&subscripts, ty.layout().size)
            }
            Root::Staged(capture) => {
                let address = self.interpreter.captures[*capture];
                let view = self
                    .interpreter
                    .read(address, &self.interpreter.program.captures[*capture].ty);
                View::of(&view).address(&self.interpreter.index, ty.layout().size)
            }
        }
    }
}
