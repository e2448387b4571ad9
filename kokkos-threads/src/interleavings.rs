//! The real workers, queues and tasks under loom, which finds data races and lost wake-ups.

use crate::instance::Instance;
use crate::job::Job;
use crate::plan::Plan;
use crate::pool::Pool;
use kokkos_core::backend::{Queue, Ticket};
use loom::cell::UnsafeCell;
use std::ops::Range;
use std::sync::Arc;

/// Each index adds one to its own cell.
#[derive(Clone)]
struct Counters(Arc<[UnsafeCell<u32>]>);

// SAFETY: loom checks each access.
unsafe impl Send for Counters {}
// SAFETY: as above.
unsafe impl Sync for Counters {}

impl Counters {
    fn new(len: usize) -> Self {
        Self((0..len).map(|_| UnsafeCell::new(0)).collect())
    }

    fn queue(&self, instance: &Instance, after: &[Ticket]) -> Ticket {
        let plan = Plan::new(self.0.len(), None, instance.concurrency());
        instance.submit("count", after, plan, self.clone()).unwrap()
    }

    fn values(&self) -> Vec<u32> {
        // SAFETY: loom checks the access.
        self.0
            .iter()
            .map(|cell| cell.with(|value| unsafe { *value }))
            .collect()
    }
}

impl Job for Counters {
    unsafe fn run(&self, _: usize, indices: Range<usize>) {
        // SAFETY: loom checks the access.
        self.0[indices]
            .iter()
            .for_each(|cell| cell.with_mut(|value| unsafe { *value += 1 }));
    }

    unsafe fn conclude(&self) {
        assert!(self.values().windows(2).all(|pair| pair[0] == pair[1]));
    }
}

fn explore(workers: usize, preemptions: usize, scenario: fn(Arc<Instance>)) {
    let mut model = loom::model::Builder::new();
    (model.preemption_bound, model.max_branches) = (Some(preemptions), 10_000);
    model.check(move || {
        spawn(move || scenario(Arc::new(Instance::whole(Pool::new(workers, None).unwrap()))))
            .join()
            .unwrap()
    });
}

/// loom's own stacks are too small.
pub(crate) fn spawn(code: impl FnOnce() + Send + 'static) -> loom::thread::JoinHandle<()> {
    loom::thread::Builder::new()
        .stack_size(1 << 14)
        .spawn(code)
        .unwrap()
}

#[test]
fn a_worker_that_is_falling_asleep_misses_no_task() {
    explore(1, 3, |whole| {
        let (part, counters) = (whole.part(0..1), Counters::new(1));
        counters.queue(&part, &[]);
        counters.queue(&part, &[]).wait().unwrap();
        assert_eq!(counters.values(), [2]);
    });
}

#[test]
fn a_caller_and_a_worker_run_each_block_once() {
    explore(2, 2, |whole| {
        let counters = Counters::new(2);
        (0..2).for_each(|_| assert!(counters.queue(&whole, &[]).is_finished()));
        assert_eq!(counters.values(), [2, 2]);
    });
}

#[test]
fn a_task_follows_one_of_another_queue() {
    explore(2, 2, |whole| {
        let (parts, counters) = ([whole.part(0..1), whole.part(1..2)], Counters::new(1));
        let first = counters.queue(&parts[0], &[]);
        counters.queue(&parts[1], &[first]).wait().unwrap();
        assert_eq!(counters.values(), [2]);
    });
}

#[test]
fn queues_that_share_a_full_inbox_both_finish() {
    explore(1, 3, |whole| {
        let (parts, counters) = (
            [whole.part(0..1), whole.part(0..1)],
            [Counters::new(1), Counters::new(1)],
        );
        let tickets = [0, 1].map(|k| counters[k].queue(&parts[k], &[]));
        tickets.iter().for_each(|ticket| ticket.wait().unwrap());
        assert_eq!(counters.each_ref().map(Counters::values), [[1], [1]]);
    });
}

#[test]
fn two_host_threads_take_turns_on_one_queue() {
    explore(2, 1, |whole| {
        let counters = Counters::new(2);
        let (instance, shared) = (whole.clone(), counters.clone());
        let other = spawn(move || shared.queue(&instance, &[]).wait().unwrap());
        counters.queue(&whole, &[]).wait().unwrap();
        other.join().unwrap();
        assert_eq!(counters.values(), [2, 2]);
    });
}
