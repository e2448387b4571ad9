//! Makes a body that runs a whole [`Tile`] of indices together, through its loops too.
//!
//! Each statement is copied for the *slots* of the tile that need one of their own, which `variation.rs`
//! tells. For a tile of 2 by 2, the loop of a matrix product becomes
//!
//! ```text
//! for k in 0..n {
//!     a0 = a[j, k]; a1 = a[j + 1, k]; b0 = b[k, i]; b1 = b[k, i + step]
//!     sum00 += a0 * b0; sum01 += a0 * b1; sum10 += a1 * b0; sum11 += a1 * b1
//! }
//! ```
//!
//! with four loads in place of eight. Each index still does its own operations in its own order.
//!
//! A tile that would pass the end of the launch is moved back. Its first slots on that axis are
//! then *idle*: they repeat indices of another tile, and so store nothing.
//!
//! A check that fails ends the whole tile. Nobody can tell, since a launch may report the fault of
//! any of its indices, and what it has written is then poisoned.

use super::variation::{Axes, Variation};
use crate::Type;
use crate::analyse::{Effects, effects_of_functions};
use crate::program::{Arithmetic, Block, Comparison, Function, Local, Operation, Program, Root};
use crate::program::{Statement, Tile, Value, rewrite_blocks, walk, walk_mut};
use std::collections::HashMap;
use std::{mem, slice};

/// Whether [`jam`](super::jam()) can be given `program`, which is flat.
pub fn can_jam(program: &Program) -> bool {
    let function = program.function(program.body);
    // One index could not leave the others by returning.
    let is_simple = function.only_return().is_some() && function.output == Type::UNIT;
    is_simple
        && program.syntax.team.is_none()
        && !program.has_atomics()
        && !program.writes_inner_views()
        && !program.prints()
        && can_idle(program, function)
}

/// Whether an index can run a second time, and do no harm, if only its stores are left out.
fn can_idle(program: &Program, function: &Function) -> bool {
    let all = (1 << function.parameters.len()) - 1;
    let variation = Variation::of(program, function, all);
    let mut views = HashMap::new();
    let mut loaded = Vec::new();
    let mut stored = Vec::new();
    let mut has_split_loop = false;
    let mut has_hidden_access = false;
    walk(&function.body, &mut |statement| {
        match statement {
            Statement::Loop(..) | Statement::For(_) => {
                has_split_loop |= variation.is_split(statement);
            }
            Statement::Let(value, Operation::Load(place)) => _ = views.insert(*value, place),
            Statement::Let(_, Operation::Call(_, arguments)) => {
                let mut types = arguments.iter().map(|&value| function.type_of(value));
                has_hidden_access |= types.any(super::flatten::may_index);
            }
            _ => {}
        }
        let Some(Root::Element { view, .. }) = statement.place().map(|place| &place.root) else {
            return;
        };
        // A view that is not evidently a capture could be any of them.
        let capture = views.get(view).copied();
        let capture = capture.filter(|place| matches!(place.root, Root::Capture(_)));
        match statement {
            Statement::Store(..) => stored.push(capture),
            Statement::Let(_, Operation::Address { is_mutable, .. }) if *is_mutable => {
                has_hidden_access = true;
            }
            _ => loaded.push(capture),
        }
    });
    // An idle slot may load what the index's owner has just stored, and misses what it would have
    // stored itself. A loop that depends on such a value might never end, and a check might fail.
    let may_reload = |store: &Option<_>| {
        let may_be_same = |load: &Option<_>| load.is_none() || store.is_none() || load == store;
        loaded.iter().any(may_be_same)
    };
    let fails = effects_of_functions(program)[program.body.0].fails;
    let may_go_astray = (has_split_loop || fails) && stored.iter().any(may_reload);
    !has_hidden_access && !may_go_astray
}

pub(super) fn run(program: &mut Program, tile: Tile) {
    let original = program.function(program.body);
    let mut tiled_axes = 0;
    for (axis, &count) in tile.counts.iter().enumerate() {
        tiled_axes |= Axes::from(count > 1) << axis;
    }
    let mut function = original.clone();
    let mut jammer = Jammer {
        variation: Variation::of(program, original, tiled_axes),
        effects: effects_of_functions(program),
        slots: slots_of(&tile),
        function: &mut function,
        values: HashMap::new(),
        locals: HashMap::new(),
        is_busy: Vec::new(),
    };
    let mut body = Block::new();
    jammer.define_indices(&tile, &mut body);
    jammer.block(original.body.clone(), &mut body);
    function.body = body;
    program.functions[program.body.0] = function;
    program.fast_body = None;
    program.staged.clear();
    program.tile = Some(tile);
}

/// One index of a tile, as its place along each axis.
type Slot = Vec<usize>;

fn slots_of(tile: &Tile) -> Vec<Slot> {
    let mut slots = vec![Slot::new()];
    for &count in &tile.counts {
        for slot in mem::take(&mut slots) {
            slots.extend((0..count).map(|place| [&slot[..], &[place]].concat()));
        }
    }
    slots
}

/// The slot whose copy `slot` uses, of something that varies along `axes`.
fn owner(slot: &Slot, axes: Axes) -> Slot {
    let mut owner = slot.clone();
    for (axis, place) in owner.iter_mut().enumerate() {
        if axes & (1 << axis) == 0 {
            *place = 0;
        }
    }
    owner
}

struct Jammer<'a> {
    variation: Variation,
    effects: Vec<Effects>,
    slots: Vec<Slot>,
    function: &'a mut Function,
    /// The copies, by their originals and their owners. What has no entry keeps its name.
    values: HashMap<(Value, Slot), Value>,
    locals: HashMap<(Local, Slot), Local>,
    /// For each slot, the `bool` that tells that it is not idle.
    is_busy: Vec<Value>,
}

impl Jammer<'_> {
    /// Adds the parameters that count the idle slots, and defines what follows from the parameters.
    fn define_indices(&mut self, tile: &Tile, out: &mut Block) {
        let function = &mut *self.function;
        let always = function.define(out, Type::Bool, Operation::Literal(1));
        self.is_busy = vec![always; self.slots.len()];
        for (axis, first) in function.parameters.clone().into_iter().enumerate() {
            let idle = function.new_value(Type::USIZE);
            function.parameters.push(idle);
            if tile.counts[axis] == 1 {
                continue;
            }
            for place in 0..tile.counts[axis] {
                let distance = Operation::Literal((place * tile.steps[axis]) as u64);
                let distance = function.define(out, Type::USIZE, distance);
                let sum = Operation::Binary(Arithmetic::Add, first, distance);
                let index = function.define(out, Type::USIZE, sum);
                let literal = function.define(out, Type::USIZE, Operation::Literal(place as u64));
                let comparison = Operation::Compare(Comparison::Le, idle, literal);
                let is_past_idle = function.define(out, Type::Bool, comparison);
                for (slot, is_busy) in self.slots.iter().zip(&mut self.is_busy) {
                    if slot[axis] == place {
                        self.values.insert((first, owner(slot, 1 << axis)), index);
                        let both = Operation::Binary(Arithmetic::BitAnd, *is_busy, is_past_idle);
                        *is_busy = function.define(out, Type::Bool, both);
                    }
                }
            }
        }
    }

    fn block(&mut self, block: Block, out: &mut Block) {
        for mut statement in block {
            if self.variation.is_split(&statement) {
                for number in 0..self.slots.len() {
                    out.extend(self.copy_for(number, &statement));
                }
            } else if statement.blocks().is_empty() {
                self.plain_statement(&statement, out);
            } else {
                // Its operands are the same for all slots, and so have kept their names.
                for inner in statement.blocks_mut() {
                    let original = mem::take(inner);
                    self.block(original, inner);
                }
                out.push(statement);
            }
        }
    }

    fn plain_statement(&mut self, statement: &Statement, out: &mut Block) {
        let axes = match statement {
            // The result is `()`, whichever slot it comes from.
            Statement::Return(_) => 0,
            _ => self.variation.of_statement(statement),
        };
        for number in 0..self.slots.len() {
            let slot = self.slots[number].clone();
            if slot != owner(&slot, axes) {
                continue;
            }
            let mut copy = self.copy_for(number, statement);
            match &mut copy[0] {
                Statement::Let(value, _) if axes != 0 => {
                    let variable = self.function.values[value.0].clone();
                    let own = Value(self.function.values.len());
                    self.function.values.push(variable);
                    self.values.insert((mem::replace(value, own), slot), own);
                }
                Statement::Declare(local) if axes != 0 => {
                    let variable = self.function.locals[local.0].clone();
                    let own = Local(self.function.locals.len());
                    self.function.locals.push(variable);
                    self.locals.insert((mem::replace(local, own), slot), own);
                }
                _ => {}
            }
            out.extend(copy);
        }
    }

    /// `statement` as the slot `number` runs it. What is defined inside it keeps its name.
    fn copy_for(&self, number: usize, statement: &Statement) -> Block {
        let slot = &self.slots[number];
        let mut copy = vec![statement.clone()];
        walk_mut(&mut copy, &mut |inner| {
            inner.rename_operands(&mut |value| {
                let key = (value, owner(slot, self.variation.values[value.0]));
                self.values.get(&key).copied().unwrap_or(value)
            });
            if let Some(Root::Local(local)) = inner.place_mut().map(|place| &mut place.root) {
                let key = (*local, owner(slot, self.variation.locals[local.0]));
                *local = self.locals.get(&key).copied().unwrap_or(*local);
            }
        });
        if Effects::of_block(slice::from_ref(statement), &self.effects).writes {
            guard_stores(&mut copy, self.is_busy[number]);
        }
        copy
    }
}

/// Makes each store to an element depend on `is_busy`.
fn guard_stores(block: &mut Block, is_busy: Value) {
    rewrite_blocks(block, &mut |block| {
        for statement in block {
            if let Statement::Store(place, _) = statement
                && matches!(place.root, Root::Element { .. })
            {
                *statement = Statement::If {
                    condition: is_busy,
                    then: vec![statement.clone()],
                    otherwise: Block::new(),
                };
            }
        }
    });
}
