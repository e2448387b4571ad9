//! Random work with faults, batches and no fences, against a serial model: the same values, the same reads that
//! fail, and the same fault from each.
//!
//! A lock on each view stands for the user's borrows, and its model changes under the same lock.
//! `MODEL_OPERATIONS`, `MODEL_SEED` and `MODEL_THREADS` change the run.

mod calls;
mod slot;

use crate::harness::*;
use calls::Call;
use fastrand::Rng;
use kokkos::__private::backend::{Backend, Internal};
use kokkos::Batch;
use kokkos::prelude::*;
use slot::{Area, COLUMNS, FaultNumber, ROWS, Slot, WHOLE};
use std::sync::{Mutex, RwLock};

type Verdict<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Two areas with the same extents, of at most `largest`.
fn two_areas(random: &mut Rng, largest: [usize; 2]) -> [Area; 2] {
    let [rows, columns] = largest.map(|extent| random.usize(1..=extent));
    [(); 2].map(|()| {
        let top = random.usize(..=ROWS - rows);
        let left = random.usize(..=COLUMNS - columns);
        (top..top + rows, left..left + columns)
    })
}

struct World {
    back_ends: Vec<Subject>,
    /// Each with the number of its back end.
    instances: Vec<RwLock<(Subject, usize)>>,
    slots: Vec<RwLock<Slot>>,
    faults: Mutex<FaultNumber>,
    /// Any thread may close any of them, and their instances may be gone.
    batches: Mutex<Vec<Batch>>,
}

impl World {
    fn new(back_ends: Vec<Subject>, random: &mut Rng) -> kokkos::Result<Self> {
        let mut instances = Vec::new();
        let mut slots = Vec::new();
        for (number, whole) in back_ends.iter().enumerate() {
            for instance in partition_space(whole, 3)?
                .into_iter()
                .chain([whole.clone()])
            {
                for _ in 0..2 {
                    slots.push(RwLock::new(Slot::anywhere(random, &instance, number)?));
                }
                instances.push(RwLock::new((instance, number)));
            }
        }
        Ok(Self {
            back_ends,
            instances,
            slots,
            faults: Mutex::new(0),
            batches: Mutex::default(),
        })
    }

    /// Opens, closes or forgets a batch. About half of the instances are then in one.
    fn change_batches(&self, random: &mut Rng, instance: &Subject, is_whole: bool) {
        let mut batches = self.batches.lock().unwrap();
        if random.usize(..2 * self.instances.len()) >= batches.len() {
            batches.push(instance.batch());
            return;
        }
        let position = random.usize(..batches.len());
        let closed = batches.swap_remove(position);
        drop(batches);
        drop(closed);
        // Parts are replaced now and then, so not all of them end up in a batch for good.
        if !is_whole && random.u8(..4) == 0 {
            std::mem::forget(instance.batch());
        }
    }

    /// Returns whether it did anything, which another thread's lock may prevent.
    fn step(&self, random: &mut Rng) -> Verdict<bool> {
        let seat = &self.instances[random.usize(..self.instances.len())];
        let (instance, back_end) = seat.read().unwrap().clone();
        let [to, from] = [(); 2].map(|()| &self.slots[random.usize(..self.slots.len())]);
        let Ok(from) = from.try_read() else {
            return Ok(false);
        };
        let [source, target] = two_areas(random, [ROWS, COLUMNS]);
        let choice = random.u32(..1000);
        match choice {
            0..30 => {
                from.check(
                    &source,
                    from.view.slice(source.clone())?.to_vec(),
                    |values| values,
                )?;
                return Ok(true);
            }
            30..50 if from.is_reached_by(back_end) => {
                let input = &from.view;
                let indices = instance.md_range([source.0.clone(), source.1.clone()]);
                let sum = parallel_reduce("sum", indices, Sum, kernel!(|i, j| input[[i, j]]));
                from.check(&source, sum, |values| {
                    values.into_iter().fold(0, u32::wrapping_add)
                })?;
                return Ok(true);
            }
            50..55 => {
                let parent = if random.bool() {
                    &instance
                } else {
                    &self.back_ends[back_end]
                };
                let part = partition_space(parent, random.usize(1..4))?.swap_remove(0);
                let old = std::mem::replace(&mut *seat.write().unwrap(), (part, back_end));
                drop(old);
                return Ok(true);
            }
            980.. => {
                let whole = &self.back_ends[back_end];
                let is_whole = std::ptr::addr_eq(instance.queue(Internal), whole.queue(Internal));
                self.change_batches(random, &instance, is_whole);
                return Ok(true);
            }
            _ => {}
        }
        let Ok(mut to) = to.try_write() else {
            return Ok(false);
        };
        let reaches = to.is_reached_by(back_end) && from.is_reached_by(back_end);
        // Without frequent cures, soon no element would have a value to check.
        let is_spoilt = to.values(&WHOLE).is_none();
        let call = Call {
            instance: &instance,
            from: &from,
            source,
            to: &mut to,
            target,
            salt: random.u32(..),
        };
        match choice {
            _ if is_spoilt && random.bool() => call.fill_all()?,
            55..75 => *call.to = Slot::anywhere(random, &instance, back_end)?,
            75..90 if reaches => call.overrun(&self.faults)?,
            90..100 => call.grow_and_shrink()?,
            100..120 => call.clear_fault()?,
            120..170 => call.fill()?,
            170..200 => call.fill_a_tile()?,
            200..250 => call.copy_within()?,
            250..300 if reaches => call.reduce_into_a_corner()?,
            300..400 if reaches => call.scatter()?,
            400..600 if reaches => call.mix_subviews()?,
            600..800 if reaches => call.mix_in_ranges()?,
            800..830 if reaches => call.loop_in_a_batch(random, &self.faults)?,
            _ => call.copy()?,
        }
        Ok(true)
    }
}

fn random_work_agrees_with_a_serial_model(space: &Subject) -> Outcome {
    let seed = setting("MODEL_SEED", 1);
    let operations = setting("MODEL_OPERATIONS", 15_000);
    let host_threads = setting("MODEL_THREADS", 3);
    let mut back_ends = vec![space.clone()];
    if space.name() != "Threads" {
        back_ends.push(Subject::new(Threads::with_threads(4)?.into()));
    }
    let world = &World::new(back_ends, &mut Rng::with_seed(seed))?;
    std::thread::scope(|scope| {
        for thread in 0..host_threads {
            scope.spawn(move || {
                let mut random = Rng::with_seed(seed << 8 | thread);
                let mut done = 0;
                while done * host_threads < operations {
                    done += u64::from(world.step(&mut random).unwrap());
                }
            });
        }
    });
    for slot in &world.slots {
        slot.read().unwrap().check_each_element().unwrap();
    }
    Ok(())
}

/// Makes one call that cannot block. Its areas are mostly small, so that few records cover others.
fn queue_a_call(
    random: &mut Rng,
    instance: &Subject,
    slots: &mut [Slot; 2],
    faults: &Mutex<FaultNumber>,
) -> Outcome {
    let order = if random.bool() { [0, 1] } else { [1, 0] };
    let [to, from] = slots.get_disjoint_mut(order).unwrap();
    let choice = random.u32(..1000);
    let [source, target] = two_areas(random, if choice < 60 { [ROWS, COLUMNS] } else { [2, 4] });
    let call = Call {
        instance,
        from,
        source,
        to,
        target,
        salt: random.u32(..),
    };
    match choice {
        0..10 => call.fill_all(),
        10..35 => call.fill(),
        35..60 => call.clear_fault(),
        60..90 => call.overrun(faults),
        90..110 => call.mix_in_ranges(),
        110..200 => call.fill(),
        200..250 => call.fill_a_tile(),
        250..350 if !call.areas_overlap() => call.copy_within(),
        350..450 => call.reduce_into_a_corner(),
        450..550 => call.scatter(),
        550..800 => call.mix_subviews(),
        _ => call.copy(),
    }
}

/// Each round holds some instances, and queues far more accesses than a view keeps apart.
fn held_work_agrees_with_a_serial_model(space: &Subject) -> Outcome {
    const CALLS_IN_A_ROUND: u64 = 300;
    let rounds = setting("MODEL_OPERATIONS", 15_000).div_ceil(2 * CALLS_IN_A_ROUND);
    with_holds(|holder| {
        let mut random = Rng::with_seed(setting("MODEL_SEED", 1));
        let mut instances = partition_space(space, 3)?;
        instances.push(space.clone());
        let mut slots = [
            Slot::at_home(space, 0, Layout::Left)?,
            Slot::at_home(space, 0, Layout::Right)?,
        ];
        let faults = Mutex::new(0);
        let mut poisoned_elements = 0;
        for round in 0..rounds {
            let held = &instances[..random.usize(1..=instances.len())];
            let holds = Vec::from_iter(held.iter().map(|instance| holder.hold(instance)));
            for _ in 0..CALLS_IN_A_ROUND {
                let instance = &instances[random.usize(..instances.len())];
                queue_a_call(&mut random, instance, &mut slots, &faults)?;
            }
            drop(holds);
            for slot in &slots {
                let verdict = slot.check_each_element();
                poisoned_elements +=
                    verdict.unwrap_or_else(|error| panic!("in round {round}, {error}"));
            }
            // This also empties the queues, so that the next round has room.
            for instance in &instances {
                while instance
                    .fence()
                    .is_err_and(|error| error.kind() == kokkos::ErrorKind::Fault)
                {}
            }
        }
        let elements = rounds as usize * slots.len() * ROWS * COLUMNS;
        assert!(
            0 < poisoned_elements && poisoned_elements < elements,
            "{poisoned_elements} of {elements}"
        );
        Ok(())
    })
}

fn the_model_notices_a_missing_dependency(space: &Subject) -> Outcome {
    let fill_then_mix = |space: &Subject, reader_goes_first: bool| -> Verdict<usize> {
        let [writer, reader] = partition_space(space, [1, 1])?;
        let mut a = Slot::at_home(space, 0, Layout::Right)?;
        let mut b = Slot::at_home(space, 0, Layout::Right)?;
        space.fence()?;
        let hold = reader_goes_first
            .then(|| writer.queue(Internal).hold())
            .transpose()?;
        Call {
            instance: &writer,
            from: &b,
            source: WHOLE,
            to: &mut a,
            target: WHOLE,
            salt: 7,
        }
        .fill()?;
        Call {
            instance: &reader,
            from: &a,
            source: WHOLE,
            to: &mut b,
            target: WHOLE,
            salt: 1,
        }
        .mix_subviews()?;
        reader.fence()?;
        drop(hold);
        b.check_each_element()
    };
    // This also loads the kernels, which a GPU cannot do while an instance is held.
    fill_then_mix(space, false).unwrap();
    let verdict = fill_then_mix(&space.clone().forgetting_dependencies(), true);
    assert_eq!(
        verdict.unwrap_err().to_string(),
        "(0..1, 0..1) differs: 1 is not 8"
    );
    Ok(())
}

suite!(
    random_work_agrees_with_a_serial_model,
    held_work_agrees_with_a_serial_model,
    the_model_notices_a_missing_dependency,
);
