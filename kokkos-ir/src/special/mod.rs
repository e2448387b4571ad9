//! The passes that fit a program to what is known of its launches. They follow
//! [`PASSES`](crate::transform::PASSES), and like those they change no bit and no fault.
//!
//! | Step | How often | What it does |
//! |---|---|---|
//! | [`flatten`] | Once | Inlines what matters to subscripts and loops |
//! | [`inputs`] | Once | Lists the captured numbers that are worth fixing |
//! | [`specialise`] | For each set of [`Assumptions`] | Drops the checked body if it can, turns numbers into literals, narrows integers, and loads ahead |
//! | [`jam`] | For each [`Tile`] | Runs several indices together |
//!
//! A back end chooses the assumptions and the tile, with the help of a [`Workload`].

mod bounds;
mod flatten;
mod inputs;
mod jam;
mod load_ahead;
mod narrow;
mod plain_access;
mod unroll;
mod unused;
mod variation;
mod whole;
mod workload;

pub use inputs::inputs;
pub use jam::can_jam;
pub use workload::{Sharing, Workload};

use crate::program::{Assumptions, Local, Program, Root, Statement, Tile, walk};
use crate::transform::{checks_first, dead_code};
use crate::{Refusal, validate_after};
use std::collections::BTreeSet;

/// The *flat* form of `program`, which the other steps need.
pub fn flatten(mut program: Program) -> Result<Program, Refusal> {
    flatten::run(&mut program);
    dead_code::run(&mut program);
    unused::run(&mut program);
    plain_access::run(&mut program);
    checks_first::run(&mut program);
    validate_after("flatten", &program)?;
    Ok(program)
}

/// A copy of the `flat` program that is right only for launches that meet `assumptions`.
pub fn specialise(flat: &Program, assumptions: Assumptions) -> Result<Program, Refusal> {
    let mut program = Program {
        assumptions,
        ..flat.clone()
    };
    whole::run(&mut program);
    unused::run(&mut program);
    narrow::run(&mut program);
    load_ahead::run(&mut program);
    dead_code::run(&mut program);
    validate_after("specialise", &program)?;
    Ok(program)
}

/// A copy of the specialised `program` whose body runs a whole `tile`. It needs [`can_jam`].
pub fn jam(program: &Program, tile: Tile) -> Result<Program, Refusal> {
    let mut program = program.clone();
    unroll::run(&mut program, tile.counts.iter().product());
    jam::run(&mut program, tile);
    unused::run(&mut program);
    dead_code::run(&mut program);
    validate_after("jam", &program)?;
    Ok(program)
}

/// The locals that `block` stores to and does not declare.
fn outer_locals_stored_in(block: &[Statement]) -> BTreeSet<Local> {
    let mut stored = BTreeSet::new();
    let mut declared = BTreeSet::new();
    walk(block, &mut |statement| match statement {
        Statement::Declare(local) => _ = declared.insert(*local),
        Statement::Store(place, _) | Statement::StoreOnce(place, _) => {
            if let Root::Local(local) = place.root {
                stored.insert(local);
            }
        }
        _ => {}
    });
    &stored - &declared
}
