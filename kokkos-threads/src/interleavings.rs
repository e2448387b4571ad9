//! The real workers, queues and tasks under loom, which finds data races and lost wake-ups.

use crate::batch::Offer;
use crate::instance::Instance;
use crate::job::Job;
use crate::plan::Plan;
use crate::pool::Pool;
use kokkos_core::backend::{Queue, Ticket};
use loom::cell::UnsafeCell;
use std::ops::Range;
use std::sync::Arc;

/// A job in which each index adds one to its own cell. loom reports any unordered access to a cell.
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

    fn submit(&self, instance: &Instance, after: &[Ticket]) -> Ticket {
        let plan = Plan::new(self.0.len(), None, instance.concurrency());
        instance.submit("count", after, plan, self.clone()).unwrap()
    }

    /// Offers it to a batch, as work that is independent of all other.
    fn offer(&self, instance: &Instance) -> Ticket {
        let plan = Plan::new(self.0.len(), None, instance.concurrency());
        let offer = Offer::independent(plan);
        let ticket = instance.submit_or_hold("count", &[], Some(&offer), plan, self.clone());
        ticket.unwrap()
    }

    fn values(&self) -> Vec<u32> {
        // SAFETY: loom checks the access.
        let read = |value: *const u32| unsafe { *value };
        self.0.iter().map(|cell| cell.with(read)).collect()
    }
}

impl Job for Counters {
    unsafe fn run(&self, _: usize, indices: Range<usize>) {
        for cell in &self.0[indices] {
            // SAFETY: loom checks the access.
            cell.with_mut(|value| unsafe { *value += 1 });
        }
    }

    unsafe fn conclude(&self) {
        // The concluding thread must see the writes of every block.
        assert!(self.values().windows(2).all(|pair| pair[0] == pair[1]));
    }
}

/// Runs `scenario` on a new pool, in every interleaving with at most so many `preemptions`.
fn explore(workers: usize, preemptions: usize, scenario: fn(Arc<Instance>)) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(preemptions);
    model.max_branches = 10_000;
    model.check(move || {
        let caller = spawn(move || {
            let pool = Pool::new(workers, None).unwrap();
            scenario(Arc::new(Instance::whole(pool)));
        });
        caller.join().unwrap();
    });
}

/// Starts one of loom's threads, with a larger stack than its default, which is too small.
pub(crate) fn spawn(code: impl FnOnce() + Send + 'static) -> loom::thread::JoinHandle<()> {
    loom::thread::Builder::new()
        .stack_size(1 << 14)
        .spawn(code)
        .unwrap()
}

#[test]
fn a_worker_that_is_falling_asleep_misses_no_task() {
    explore(1, 3, |whole| {
        let part = whole.part(0..1);
        let counters = Counters::new(1);
        counters.submit(&part, &[]);
        counters.submit(&part, &[]).wait().unwrap();
        assert_eq!(counters.values(), [2]);
    });
}

#[test]
fn a_caller_and_a_worker_run_each_block_once() {
    explore(2, 2, |whole| {
        let counters = Counters::new(2);
        for _ in 0..2 {
            assert!(counters.submit(&whole, &[]).is_finished());
        }
        assert_eq!(counters.values(), [2, 2]);
    });
}

#[test]
fn a_task_follows_one_of_another_queue() {
    explore(2, 2, |whole| {
        let parts = [whole.part(0..1), whole.part(1..2)];
        let counters = Counters::new(1);
        let first = counters.submit(&parts[0], &[]);
        counters.submit(&parts[1], &[first]).wait().unwrap();
        assert_eq!(counters.values(), [2]);
    });
}

#[test]
fn queues_that_share_a_full_inbox_both_finish() {
    explore(1, 3, |whole| {
        let parts = [whole.part(0..1), whole.part(0..1)];
        let counters = [Counters::new(1), Counters::new(1)];
        let tickets = [0, 1].map(|k| counters[k].submit(&parts[k], &[]));
        for ticket in &tickets {
            ticket.wait().unwrap();
        }
        assert_eq!(counters.each_ref().map(Counters::values), [[1], [1]]);
    });
}

#[test]
fn two_host_threads_take_turns_on_one_queue() {
    explore(2, 1, |whole| {
        let counters = Counters::new(2);
        let instance = whole.clone();
        let shared = counters.clone();
        let other = spawn(move || shared.submit(&instance, &[]).wait().unwrap());
        counters.submit(&whole, &[]).wait().unwrap();
        other.join().unwrap();
        assert_eq!(counters.values(), [2, 2]);
    });
}

#[test]
fn a_group_runs_once_whether_its_batch_closes_or_another_thread_waits() {
    explore(2, 1, |whole| {
        let batch = whole.open_batch().unwrap();
        let counters = [Counters::new(1), Counters::new(1)];
        let first = counters[0].offer(&whole);
        let shared = counters[0].clone();
        let waiter = spawn(move || {
            first.wait().unwrap();
            assert_eq!(shared.values(), [1]);
        });
        let second = counters[1].offer(&whole);
        batch.close_batch();
        second.wait().unwrap();
        waiter.join().unwrap();
        assert_eq!(counters.each_ref().map(Counters::values), [[1], [1]]);
    });
}

#[test]
fn another_queue_starts_the_held_work_that_it_follows() {
    explore(2, 2, |whole| {
        let parts = [whole.part(0..1), whole.part(1..2)];
        let _forgotten = parts[0].open_batch();
        let counters = Counters::new(1);
        let held = counters.offer(&parts[0]);
        assert!(!held.is_finished());
        counters.submit(&parts[1], &[held]).wait().unwrap();
        assert_eq!(counters.values(), [2]);
    });
}

#[test]
fn work_that_cannot_join_a_group_stays_behind_it_while_a_poll_starts_that() {
    explore(1, 2, |whole| {
        let _forgotten = whole.open_batch();
        let counters = Counters::new(1);
        let held = counters.offer(&whole);
        let poller = spawn(move || drop(held.poll()));
        counters.submit(&whole, &[]).wait().unwrap();
        poller.join().unwrap();
        assert_eq!(counters.values(), [2]);
    });
}
