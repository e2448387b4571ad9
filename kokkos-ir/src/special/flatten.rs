//! Puts all that matters to subscripts and loops into the kernel's own bodies.
//!
//! It inlines the functions that take views or integers, or that have long loops. And it looks
//! through the tuples, references and variables in which their arguments travel. So
//! `at(&self.grid, [j, i])` becomes a load of the view `capture.self.grid`, and one of its element
//! at `j` and `i`. The other steps then need to follow no calls.
//!
//! Afterwards, each value of a body has just one definition.

use crate::Type;
use crate::analyse::cost_of_functions;
use crate::program::{Block, Function, FunctionId, Label, Local, Operation, Place, Program, Root};
use crate::program::{Site, SiteId, Statement, Step, TeamAction, Value, Variable, walk};
use std::collections::{HashMap, HashSet};
use std::mem;

/// Nested calls can multiply the code. Once a body has so many values, its calls stay calls.
const MAX_VALUES: usize = 20_000;

pub(super) fn run(program: &mut Program) {
    let originals = program.functions.clone();
    let costs = cost_of_functions(program);
    let mut is_inlined = Vec::new();
    for (function, cost) in originals.iter().zip(costs) {
        let mut parameters = function.parameters.iter();
        let takes_indices = parameters.any(|&value| may_index(function.type_of(value)));
        is_inlined.push(takes_indices || cost.is_none());
    }
    for id in program.bodies() {
        let original = &originals[id.0];
        let flat = &mut program.functions[id.0];
        flat.values.clear();
        flat.locals.clear();
        let mut flattener = Flattener {
            originals: &originals,
            is_inlined: &is_inlined,
            sites: &mut program.sites,
            flat,
            definitions: HashMap::new(),
            labels: 0,
        };
        let mut frame = Frame::new(original, Exit::Returns);
        let mut parameters = original.parameters.clone();
        flattener.define_all(&mut frame, &mut parameters);
        let mut body = Block::new();
        flattener.copy(&mut frame, original.body.clone(), &mut body);
        flat.parameters = parameters;
        flat.body = body;
    }
}

/// Whether a value of this type may hold a view, or an integer that a subscript is made of.
pub(super) fn may_index(ty: &Type) -> bool {
    match ty {
        Type::Span(..) => true,
        Type::Ref(inner) | Type::Array(inner, _) => may_index(inner),
        Type::Tuple(items) => items.iter().any(may_index),
        Type::Record(record) => record.fields.iter().any(|field| may_index(&field.ty)),
        Type::Bool | Type::Number(_) | Type::Complex(_) => ty.as_integer().is_some(),
    }
}

struct Flattener<'a> {
    originals: &'a [Function],
    is_inlined: &'a [bool],
    sites: &'a mut Vec<Site>,
    flat: &'a mut Function,
    /// Those of the flat function's values that can be looked through.
    definitions: HashMap<Value, Operation>,
    /// How many labels the flat function has.
    labels: usize,
}

/// One function that is being copied, and what its names have become.
struct Frame<'a> {
    function: &'a Function,
    exit: Exit,
    values: HashMap<Value, Value>,
    locals: HashMap<Local, Root>,
    labels: HashMap<Label, Label>,
    /// The locals that are assigned just once, and so become the value that they are assigned.
    single: HashSet<Local>,
    /// The values that something refers to. Each keeps a definition, so that it has an address.
    borrowed: HashSet<Value>,
}

/// What becomes of a `return`.
#[derive(Clone, Copy)]
enum Exit {
    Returns,
    /// It stores its result here, and leaves this scope.
    Breaks(Local, Label),
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function, exit: Exit) -> Self {
        Self {
            function,
            exit,
            values: HashMap::new(),
            locals: HashMap::new(),
            labels: HashMap::new(),
            single: HashSet::new(),
            borrowed: function.borrowed_values(),
        }
    }
}

impl<'a> Flattener<'a> {
    fn define(&mut self, frame: &mut Frame<'_>, original: Value) -> Value {
        let value = Value(self.flat.values.len());
        let variable = frame.function.values[original.0].clone();
        self.flat.values.push(variable);
        frame.values.insert(original, value);
        value
    }

    fn define_all(&mut self, frame: &mut Frame<'_>, values: &mut [Value]) {
        for value in values {
            *value = self.define(frame, *value);
        }
    }

    /// Makes `original` another name for `value`.
    fn alias(&mut self, frame: &mut Frame<'_>, original: Value, value: Value, out: &mut Block) {
        if frame.borrowed.contains(&original) {
            let copy = self.define(frame, original);
            let load = Operation::Load(Root::Value(value).into());
            self.definitions.insert(copy, load.clone());
            out.push(Statement::Let(copy, load));
        } else {
            frame.values.insert(original, value);
        }
    }

    fn new_local(&mut self, variable: Variable) -> Local {
        self.flat.locals.push(variable);
        Local(self.flat.locals.len() - 1)
    }

    fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn copy(&mut self, frame: &mut Frame<'a>, block: Block, out: &mut Block) {
        let mut rest = block.into_iter();
        while let Some(statement) = rest.next() {
            match statement {
                Statement::Declare(local) if is_assigned_once(local, rest.as_slice()) => {
                    frame.single.insert(local);
                }
                Statement::Declare(local) => {
                    let copy = self.new_local(frame.function.locals[local.0].clone());
                    frame.single.remove(&local);
                    frame.locals.insert(local, Root::Local(copy));
                    out.push(Statement::Declare(copy));
                }
                Statement::Store(
                    Place {
                        root: Root::Local(local),
                        ..
                    },
                    value,
                ) if frame.single.contains(&local) => {
                    frame
                        .locals
                        .insert(local, Root::Value(frame.values[&value]));
                }
                other => self.statement(frame, other, out),
            }
        }
    }

    fn statement(&mut self, frame: &mut Frame<'a>, mut statement: Statement, out: &mut Block) {
        statement.rename_operands(&mut |value| frame.values[&value]);
        let takes_address = matches!(statement, Statement::Let(_, Operation::Address { .. }));
        if let Some(place) = statement.place_mut() {
            if let Root::Local(local) = place.root {
                place.root = frame.locals[&local].clone();
            }
            // The place behind a value may not live as long as a reference to that value does.
            if !takes_address || matches!(place.root, Root::Pointee(_)) {
                self.look_through(place, takes_address);
            }
        }
        match &mut statement {
            // Lowering cannot always tell whether a reference that it borrows again is mutable.
            Statement::Let(_, Operation::Address { place, is_mutable }) => {
                *is_mutable &= place.root.is_writable();
            }
            Statement::Let(value, Operation::Call(callee, arguments))
                if self.is_inlined[callee.0] && self.flat.values.len() < MAX_VALUES =>
            {
                let result = self.inline(*callee, arguments, out);
                return self.alias(frame, *value, result, out);
            }
            Statement::Let(
                value,
                Operation::Load(Place {
                    root: Root::Value(same),
                    path,
                }),
            ) if path.is_empty() => {
                return self.alias(frame, *value, *same, out);
            }
            Statement::Return(result) => {
                if let Exit::Breaks(local, label) = frame.exit {
                    out.push(Statement::Store(Root::Local(local).into(), *result));
                    statement = Statement::Break(label);
                    return out.push(statement);
                }
            }
            _ => {}
        }
        self.rename_definitions(frame, &mut statement);
        for inner in statement.blocks_mut() {
            let original = mem::take(inner);
            self.copy(frame, original, inner);
        }
        out.push(statement);
    }

    /// Gives new names to what `statement` defines, and to the labels that it jumps to.
    fn rename_definitions(&mut self, frame: &mut Frame<'a>, statement: &mut Statement) {
        match statement {
            Statement::Let(value, operation) => {
                *value = self.define(frame, *value);
                match operation {
                    Operation::Team(team) => {
                        self.define_all(frame, &mut team.body.parameters);
                        self.rename_second_lambda(frame, &team.body.parameters, &mut team.action);
                    }
                    _ => _ = self.definitions.insert(*value, operation.clone()),
                }
            }
            Statement::For(counted) => {
                counted.counter = self.define(frame, counted.counter);
                counted.label = self.rename_label(frame, counted.label);
            }
            Statement::Scope(label, _) | Statement::Loop(label, _) => {
                *label = self.rename_label(frame, *label);
            }
            Statement::Break(label) | Statement::Continue(label) => *label = frame.labels[label],
            Statement::Check(_, site) => {
                self.sites.push(self.sites[site.0].clone());
                *site = SiteId(self.sites.len() - 1);
            }
            _ => {}
        }
    }

    fn rename_second_lambda(
        &mut self,
        frame: &mut Frame<'a>,
        of_body: &[Value],
        action: &mut TeamAction,
    ) {
        match action {
            // A draft is a copy of the body, and has the same parameters.
            TeamAction::Reduce {
                draft: Some(draft), ..
            } => draft.parameters = of_body.to_vec(),
            TeamAction::Scan { store, .. } => self.define_all(frame, &mut store.parameters),
            TeamAction::ForEach | TeamAction::Reduce { draft: None, .. } => {}
        }
    }

    fn rename_label(&mut self, frame: &mut Frame<'_>, original: Label) -> Label {
        let label = self.new_label();
        frame.labels.insert(original, label);
        label
    }

    /// Appends the statements of `callee` to `out`, and gives its result.
    fn inline(&mut self, callee: FunctionId, arguments: &[Value], out: &mut Block) -> Value {
        let function = &self.originals[callee.0];
        let mut frame = Frame::new(function, Exit::Returns);
        for (&parameter, &argument) in function.parameters.iter().zip(arguments) {
            self.alias(&mut frame, parameter, argument, out);
        }
        if let Some((result, before)) = function.only_return() {
            self.copy(&mut frame, before.to_vec(), out);
            return frame.values[&result];
        }
        let local = self.new_local(Variable {
            name: Some("result"),
            ty: function.output.clone(),
        });
        let label = self.new_label();
        frame.exit = Exit::Breaks(local, label);
        let mut scope = Block::new();
        self.copy(&mut frame, function.body.clone(), &mut scope);
        out.push(Statement::Declare(local));
        out.push(Statement::Scope(label, scope));
        let load = Operation::Load(Root::Local(local).into());
        self.flat.define(out, function.output.clone(), load)
    }

    /// Rewrites `place` in terms of what its root was made from.
    fn look_through(&self, place: &mut Place, only_references: bool) {
        loop {
            let (Root::Value(value) | Root::Pointee(value)) = place.root else {
                return;
            };
            let is_reference = matches!(place.root, Root::Pointee(_));
            let whole = match self.definitions.get(&value) {
                Some(Operation::Address { place: target, .. }) if is_reference => target.clone(),
                _ if is_reference || only_references => return,
                // What cannot be written is the same now as when it was loaded.
                Some(Operation::Load(source))
                    if !source.root.is_writable()
                        && (!place.path.is_empty() || matches!(source.root, Root::Value(_))) =>
                {
                    source.clone()
                }
                Some(Operation::Aggregate(parts)) => {
                    let Some(&part) = self.first_position(place).and_then(|at| parts.get(at))
                    else {
                        return;
                    };
                    place.path.remove(0);
                    Root::Value(part).into()
                }
                _ => return,
            };
            place.root = whole.root;
            place.path.splice(..0, whole.path);
        }
    }

    /// The part that the first step of `place` selects, if that is always the same.
    fn first_position(&self, place: &Place) -> Option<usize> {
        match *place.path.first()? {
            Step::Part(position) => Some(position),
            Step::Item(index) => match self.definitions.get(&index)? {
                Operation::Literal(bits) => (*bits).try_into().ok(),
                _ => None,
            },
        }
    }
}

/// Whether `scope`, which is all that sees `local`, assigns it as a whole in one of its own
/// statements, and otherwise only loads from it afterwards.
fn is_assigned_once(local: Local, scope: &[Statement]) -> bool {
    let mut uses = Vec::new();
    walk(scope, &mut |statement| {
        if statement.place().map(|place| &place.root) == Some(&Root::Local(local)) {
            uses.push(statement);
        }
    });
    let Some((&first, later)) = uses.split_first() else {
        return false;
    };
    let is_whole_store = matches!(first, Statement::Store(place, _) if place.path.is_empty());
    let is_own = scope.as_ptr_range().contains(&std::ptr::from_ref(first));
    let is_load =
        |statement: &&Statement| matches!(statement, Statement::Let(_, Operation::Load(_)));
    is_whole_store && is_own && later.iter().all(is_load)
}
