//! Random work from several host threads, with no fences, against a serial model.
//!
//! A lock on each view stands for the user's borrows, and its model changes under the same lock. `MODEL_OPERATIONS`,
//! `MODEL_SEED` and `MODEL_THREADS` change the run.

use crate::harness::*;
use fastrand::Rng;
use kokkos::prelude::*;
use std::ops::Range;
use std::sync::RwLock;

const ROWS: usize = 12;
const COLUMNS: usize = 40;

type Area = (Range<usize>, Range<usize>);
type Verdict<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cell {
    Holds(u32),
    /// Reading it must fail.
    Poisoned,
    /// Poison may cover more than it must, so neither outcome is promised.
    Doubtful,
}

struct Slot {
    view: View<u32, 2>,
    /// The memory: that of a back end, by its number, or else pinned.
    home: Option<usize>,
    cells: Vec<Cell>,
}

struct World {
    back_ends: Vec<Subject>,
    /// Each with the number of its back end.
    instances: Vec<RwLock<(Subject, usize)>>,
    slots: Vec<RwLock<Slot>>,
    /// A back end that forgets dependencies must not meet freed memory too.
    frees: bool,
}

fn positions((rows, columns): &Area) -> Vec<usize> {
    rows.clone().flat_map(|row| columns.clone().map(move |column| row * COLUMNS + column)).collect()
}

fn place(random: &mut Rng, [rows, columns]: [usize; 2]) -> Area {
    let (top, left) = (random.usize(..=ROWS - rows), random.usize(..=COLUMNS - columns));
    (top..top + rows, left..left + columns)
}

/// Takes a while on one index in many, and gives 0.
#[kokkos::function]
fn dawdle(seed: u32, steps: u32) -> u32 {
    let mut state = seed | 1;
    for _ in 0..steps {
        state = state.wrapping_mul(state) | 1;
    }
    !state & 1
}

impl Slot {
    fn new(random: &mut Rng, instance: &Subject, back_end: usize) -> kokkos::Result<Self> {
        let (view, home) = match random.u8(..3) {
            0 => (
                View::pinned(instance, "slot", [ROWS, COLUMNS])?,
                Some(back_end).filter(|_| instance.name() == "Threads"),
            ),
            1 => (View::zeros_with(instance, "slot", [ROWS, COLUMNS], Layout::Left)?, Some(back_end)),
            _ => (View::zeros(instance, "slot", [ROWS, COLUMNS])?, Some(back_end)),
        };
        Ok(Self { view, home, cells: vec![Cell::Holds(0); ROWS * COLUMNS] })
    }

    fn is_reached_by(&self, back_end: usize) -> bool {
        self.home.is_none_or(|home| home == back_end)
    }

    fn values(&self, area: &Area) -> Option<Vec<u32>> {
        positions(area)
            .iter()
            .map(|&at| if let Cell::Holds(value) = self.cells[at] { Some(value) } else { None })
            .collect()
    }

    fn is_poisoned(&self, area: &Area) -> bool {
        positions(area).iter().any(|&at| self.cells[at] == Cell::Poisoned)
    }

    /// Notes a write of `values` to `area`, or else of something that derives from a fault, for sure or perhaps.
    fn note(&mut self, area: &Area, values: Option<Vec<u32>>, is_poisoned: bool) {
        let is_clean = self.values(&(0..ROWS, 0..COLUMNS)).is_some();
        if let Some(values) = values.filter(|_| is_clean) {
            return positions(area)
                .into_iter()
                .zip(values)
                .for_each(|(at, value)| self.cells[at] = Cell::Holds(value));
        }
        self.cells.iter_mut().filter(|cell| **cell != Cell::Poisoned).for_each(|cell| *cell = Cell::Doubtful);
        positions(area)
            .into_iter()
            .for_each(|at| self.cells[at] = if is_poisoned { Cell::Poisoned } else { Cell::Doubtful });
    }

    fn check<T: PartialEq + std::fmt::Debug>(
        &self,
        area: &Area,
        found: kokkos::Result<T>,
        expected: impl Fn(Vec<u32>) -> T,
    ) -> Verdict {
        match (found, self.values(area).map(expected)) {
            (Ok(found), Some(expected)) if found != expected => {
                Err(format!("{area:?} differs: {found:?} is not {expected:?}").into())
            }
            (Ok(_), None) if self.is_poisoned(area) => {
                Err(format!("{area:?} differs: it should be poisoned").into())
            }
            (Err(error), expected) if expected.is_some() || error.kind() != kokkos::ErrorKind::Fault => {
                Err(error.into())
            }
            _ => Ok(()),
        }
    }
}

impl World {
    fn new(back_ends: Vec<Subject>, frees: bool, random: &mut Rng) -> kokkos::Result<Self> {
        let (mut instances, mut slots) = (Vec::new(), Vec::new());
        for (number, whole) in back_ends.iter().enumerate() {
            for instance in partition_space(whole, 3)?.into_iter().chain([whole.clone()]) {
                slots.extend(
                    [Slot::new(random, &instance, number)?, Slot::new(random, &instance, number)?]
                        .map(RwLock::new),
                );
                instances.push(RwLock::new((instance, number)));
            }
        }
        Ok(Self { back_ends, instances, slots, frees })
    }

    /// Returns whether it did anything, which another thread's lock may prevent.
    fn step(&self, random: &mut Rng) -> Verdict<bool> {
        let seat = &self.instances[random.usize(..self.instances.len())];
        let (instance, back_end) = seat.read().unwrap().clone();
        let [to, from] = [(); 2].map(|()| &self.slots[random.usize(..self.slots.len())]);
        let Ok(from) = from.try_read() else { return Ok(false) };
        let extents = [random.usize(1..=ROWS), random.usize(1..=COLUMNS)];
        let (source, target, choice) = (place(random, extents), place(random, extents), random.u32(..1000));
        let (input, all) =
            (from.view.slice(source.clone())?, instance.md_range(extents.map(|extent| 0..extent)));
        match choice {
            0..30 => return from.check(&source, input.to_vec(), |values| values).map(|()| true),
            30..50 if from.is_reached_by(back_end) => {
                let sum = parallel_reduce("sum", all, Sum, kernel!(|i, j| input[[i, j]]));
                return from
                    .check(&source, sum, |values| values.into_iter().fold(0, u32::wrapping_add))
                    .map(|()| true);
            }
            50..55 => {
                let parent = if random.bool() { &instance } else { &self.back_ends[back_end] };
                let part = partition_space(parent, random.usize(1..4))?.swap_remove(0);
                let old = std::mem::replace(&mut *seat.write().unwrap(), (part, back_end));
                drop(old);
                return Ok(true);
            }
            _ => {}
        }
        let Ok(mut to) = to.try_write() else { return Ok(false) };
        let (read, old, poisons) = (from.values(&source), to.values(&target), from.is_poisoned(&source));
        let (reaches, salt) = (to.is_reached_by(back_end) && from.is_reached_by(back_end), random.u32(..));
        let delay = if random.u8(..8) == 0 { random.u32(..20_000) } else { 0 };
        match choice {
            _ if to.values(&(0..ROWS, 0..COLUMNS)).is_none() && random.u8(..3) > 0 => {
                fill(&instance, &mut to.view, salt)?;
                to.cells.fill(Cell::Holds(salt));
            }
            55..75 if self.frees => *to = Slot::new(random, &instance, back_end)?,
            75..80 if reaches => {
                let mut output = to.view.slice_mut(target.clone())?;
                parallel_for("overrun", all, kernel!(|i, j| output[[i, j]] = input[[i + ROWS, j]]))?;
                to.note(&target, None, true);
            }
            80..130 => {
                fill(&instance, &mut to.view.slice_mut(target.clone())?, salt)?;
                to.note(&target, Some(vec![salt; extents[0] * extents[1]]), false);
            }
            130..180 => {
                let (moved, poisons) = (to.values(&source), to.is_poisoned(&source));
                copy_within(&instance, &mut to.view, source, target.clone())?;
                to.note(&target, moved, poisons);
            }
            180..280 if reaches => {
                let mut output = to.view.slice_mut(target.clone())?;
                parallel_for(
                    "scatter",
                    all,
                    kernel!(|i, j| {
                        output.atomic_add([0, j], input[[i, j]]);
                    }),
                )?;
                let add = |(mut old, read): (Vec<u32>, Vec<u32>)| {
                    read.iter()
                        .enumerate()
                        .for_each(|(k, x)| old[k % extents[1]] = old[k % extents[1]].wrapping_add(*x));
                    old
                };
                to.note(&target, old.zip(read).map(add), poisons);
            }
            280..800 if reaches => {
                // Only the policy's range says which part of the whole view this writes.
                let (output, [top, left]) = (&mut to.view, [target.0.start, target.1.start]);
                let mix = kernel!(|i, j| {
                    let x = input[[i - top, j - left]];
                    output[[i, j]] = (output[[i, j]].wrapping_mul(31) ^ x).wrapping_add(salt)
                        + dawdle(x, if i == top && j == left { delay } else { 0 });
                });
                parallel_for("mix", instance.md_range([target.0.clone(), target.1.clone()]), mix)?;
                let mix = |(old, read): (Vec<u32>, Vec<u32>)| {
                    old.iter()
                        .zip(read)
                        .map(|(old, x)| (old.wrapping_mul(31) ^ x).wrapping_add(salt))
                        .collect()
                };
                to.note(&target, old.zip(read).map(mix), poisons);
            }
            _ => {
                deep_copy(&instance, &mut to.view.slice_mut(target.clone())?, &input)?;
                to.note(&target, read, poisons);
            }
        }
        Ok(true)
    }
}

fn run(back_ends: Vec<Subject>, frees: bool) -> Verdict {
    let setting =
        |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (seed, operations) = (setting("MODEL_SEED", 1), setting("MODEL_OPERATIONS", 15_000));
    let host_threads = setting("MODEL_THREADS", 3);
    let world = &World::new(back_ends, frees, &mut Rng::with_seed(seed))?;
    std::thread::scope(|scope| {
        let play = move |thread: u64| {
            let mut random = Rng::with_seed(seed << 8 | thread);
            let mut done = 0;
            while done * host_threads < operations {
                done += u64::from(world.step(&mut random)?);
            }
            Verdict::Ok(())
        };
        let threads = Vec::from_iter((0..host_threads).map(|thread| scope.spawn(move || play(thread))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    let slots = world.slots.iter().map(|slot| slot.read().unwrap());
    slots
        .into_iter()
        .try_for_each(|slot| slot.check(&(0..ROWS, 0..COLUMNS), slot.view.to_vec(), |values| values))
}

fn random_work_agrees_with_a_serial_model(space: &Subject) -> Outcome {
    let cpu = (space.name() != "Threads").then(|| Subject::new(Threads::with_threads(4).unwrap().into()));
    run([space.clone()].into_iter().chain(cpu).collect(), true).unwrap();
    Ok(())
}

fn the_model_notices_a_missing_dependency(space: &Subject) -> Outcome {
    let verdict = run(vec![space.clone().forgetting_dependencies()], false).unwrap_err().to_string();
    assert!(verdict.contains("differs") || verdict.contains("overrun"), "{verdict}");
    Ok(())
}

suite!(random_work_agrees_with_a_serial_model, the_model_notices_a_missing_dependency);
