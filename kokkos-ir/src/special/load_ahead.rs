//! In a loop that gathers, loads each pass's streamed elements during the pass before.
//!
//! A pass of `for k in 0..n { sum += x[list[k]] }` waits for memory twice: for `list[k]`, and then
//! for the element of `x`. The check between them keeps a compiler from overlapping the passes. So
//! the loop becomes
//!
//! ```text
//! if 0 < n && 0 < extent(list) { ahead = list[0] }
//! for k in 0..n {
//!     entry = ahead
//!     if k + 1 < n && k + 1 < extent(list) { ahead = list[k + 1] }
//!     check k < extent(list); check entry < extent(x); sum += x[entry]
//! }
//! ```
//!
//! The early load has bounds tests of its own, and never fails. The checks stay where they were.
//! Once they have passed, the early load has run too, and nothing writes its view.

use super::inputs::indexing_values;
use crate::Type;
use crate::program::{Arithmetic, Block, Comparison, CountedLoop, Function, Local, Operation};
use crate::program::{
    Place, Program, Root, Statement, Step, Value, Variable, rewrite_blocks, walk,
};
use crate::syntax::Write;
use std::collections::{HashMap, HashSet};
use std::mem;

/// The registers that one loop may spend on its early loads.
const MAX_BYTES: usize = 24;

pub(super) fn run(program: &mut Program) {
    for id in program.bodies() {
        let function = program.function(id);
        let read_only = read_only_views(program, function);
        let indexing = indexing_values(function);
        let function = &mut program.functions[id.0];
        let mut body = mem::take(&mut function.body);
        rewrite_blocks(&mut body, &mut |block| {
            for mut statement in mem::take(block) {
                if let Statement::For(counted) = &mut statement {
                    let streams = Streams::of(function, counted, &read_only);
                    let is_subscript = |value: &Value| {
                        indexing.contains(value) && function.type_of(*value).as_integer().is_some()
                    };
                    if streams.loads.iter().any(|(value, _)| is_subscript(value)) {
                        streams.load_ahead(function, counted, block);
                    }
                }
                block.push(statement);
            }
        });
        function.body = body;
    }
}

/// The values that are captured views which the kernel never writes.
fn read_only_views(program: &Program, function: &Function) -> HashSet<Value> {
    let mut views = HashSet::new();
    walk(&function.body, &mut |statement| {
        if let Statement::Let(value, Operation::Load(place)) = statement
            && let Root::Capture(capture) = place.root
            && matches!(function.type_of(*value), Type::Span(..))
            && program.syntax.captures[capture].write == Write::Never
        {
            views.insert(*value);
        }
    });
    views
}

/// The loads of a loop whose places follow from its counter alone.
#[derive(Default)]
struct Streams {
    /// The definitions in the loop that need only its counter and what is outside it, in order.
    /// None can fail, whatever the counter is.
    formulas: Vec<(Value, Operation)>,
    loads: Vec<(Value, Place)>,
}

impl Streams {
    /// It looks at what each pass does before it first branches.
    fn of(function: &Function, counted: &CountedLoop, read_only: &HashSet<Value>) -> Self {
        let mut streams = Self::default();
        if counted.is_inclusive || counted.is_rolled {
            return streams;
        }
        let mut varying = HashSet::from([counted.counter]);
        let mut unknown = HashSet::new();
        let mut bytes = 0;
        for statement in &counted.body {
            let (value, operation) = match statement {
                Statement::Let(value, operation) => (*value, operation),
                _ if statement.blocks().is_empty() => continue,
                _ => break,
            };
            let operands = statement.operands();
            let is_known = !operands.iter().any(|operand| unknown.contains(operand));
            let varies = operands.iter().any(|operand| varying.contains(operand));
            if is_known && operation.is_plain_arithmetic() {
                streams.formulas.push((value, operation.clone()));
                varying.extend(varies.then_some(value));
                continue;
            }
            unknown.insert(value);
            let size = function.type_of(value).layout().size;
            if let Operation::Load(place) = operation
                && let Root::Element { view, .. } = place.root
                && place.path.iter().all(|step| matches!(step, Step::Part(_)))
                && is_known
                && varies
                && read_only.contains(&view)
                && bytes + size <= MAX_BYTES
            {
                bytes += size;
                streams.loads.push((value, place.clone()));
            }
        }
        streams
    }

    /// Rewrites `counted`, and appends the loads for its first pass to `before`.
    fn load_ahead(&self, function: &mut Function, counted: &mut CountedLoop, before: &mut Block) {
        let mut body = Block::new();
        let mut locals = Vec::new();
        for &(value, _) in &self.loads {
            let ty = function.type_of(value).clone();
            let local = Local(function.locals.len());
            function.locals.push(Variable {
                name: Some("ahead"),
                ty: ty.clone(),
            });
            let zero = function.define(before, ty, Operation::Zero);
            before.push(Statement::Declare(local));
            before.push(Statement::Store(Root::Local(local).into(), zero));
            let loaded = Operation::Load(Root::Local(local).into());
            body.push(Statement::Let(value, loaded));
            locals.push(local);
        }
        self.load_for(function, counted, counted.start, &locals, before);

        // The counter is less than the end, so adding 1 cannot wrap around.
        let ty = function.type_of(counted.counter).clone();
        let one = function.define(&mut body, ty.clone(), Operation::Literal(1));
        let next = Operation::Binary(Arithmetic::Add, counted.counter, one);
        let next = function.define(&mut body, ty, next);
        self.load_for(function, counted, next, &locals, &mut body);

        let is_loaded_ahead = |value: &Value| self.loads.iter().any(|load| load.0 == *value);
        for statement in mem::take(&mut counted.body) {
            if !matches!(&statement, Statement::Let(value, _) if is_loaded_ahead(value)) {
                body.push(statement);
            }
        }
        counted.body = body;
    }

    /// Appends to `out` the loads of the pass at `counter`, if there is one, into `locals`.
    fn load_for(
        &self,
        function: &mut Function,
        counted: &CountedLoop,
        counter: Value,
        locals: &[Local],
        out: &mut Block,
    ) {
        let mut copies = HashMap::from([(counted.counter, counter)]);
        let mut define_copy = |function: &mut Function, value: Value, operation: Operation| {
            let copy = function.new_value(function.type_of(value).clone());
            let mut definition = Statement::Let(copy, operation);
            definition.rename_operands(&mut |operand| *copies.get(&operand).unwrap_or(&operand));
            copies.insert(value, copy);
            (copy, definition)
        };
        for (value, operation) in &self.formulas {
            out.push(define_copy(function, *value, operation.clone()).1);
        }
        let has_pass = Operation::Compare(Comparison::Lt, counter, counted.end);
        let has_pass = function.define(out, Type::Bool, has_pass);
        for ((value, place), &local) in self.loads.iter().zip(locals) {
            let (loaded, load) = define_copy(function, *value, Operation::Load(place.clone()));
            let place = load.place().expect("it is a load");
            let condition = and_in_bounds(function, has_pass, &place.root, out);
            out.push(Statement::If {
                condition,
                then: vec![load, Statement::Store(Root::Local(local).into(), loaded)],
                otherwise: Block::new(),
            });
        }
    }
}

/// Defines whether `condition` holds and `element` is within its view.
fn and_in_bounds(
    function: &mut Function,
    mut condition: Value,
    element: &Root,
    out: &mut Block,
) -> Value {
    let Root::Element { view, subscripts } = element else {
        unreachable!("only elements are loaded ahead")
    };
    for (axis, &subscript) in subscripts.iter().enumerate() {
        let extent = function.define(out, Type::USIZE, Operation::Extent(*view, axis));
        let is_within = Operation::Compare(Comparison::Lt, subscript, extent);
        let is_within = function.define(out, Type::Bool, is_within);
        let both = Operation::Binary(Arithmetic::BitAnd, condition, is_within);
        condition = function.define(out, Type::Bool, both);
    }
    condition
}
