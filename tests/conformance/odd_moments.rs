//! Calls from destructors, and panics that are out of the ordinary.

use crate::harness::*;
use kokkos::__private::backend::{Backend, Internal};
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any, resume_unwind};
use std::sync::Mutex;
use std::sync::mpsc::channel;

/// Calls its function when it is dropped.
struct OnDrop<'a>(Box<dyn FnMut() + 'a>);

impl Drop for OnDrop<'_> {
    fn drop(&mut self) {
        self.0();
    }
}

fn every_pattern_and_a_fault(space: &Subject) -> Outcome {
    let n = 300_000;
    let mut x = View::<usize>::zeros(space, "x", [n])?;
    for _ in 0..10 {
        fill(space, &mut x, 0)?;
        assert_eq!(
            parallel_scan(
                "count",
                space.range(0..n),
                Sum,
                kernel!(|_| 1),
                Scan::Inclusive,
                &mut x
            )?,
            n
        );
        assert!(parallel_reduce(
            "check",
            space.range(0..n),
            All,
            kernel!(|i| x[i] == i + 1)
        )?);
    }
    parallel_for("reverse", space.range(0..n), kernel!(|i| x[i] = n - i))?;
    sort(space, &mut x.slice_mut(..1000)?)?;
    assert_eq!(x.get(0)?, n - 999);
    let divide = parallel_reduce("divide", space.range(0..3), Sum, kernel!(|i| 6 / i));
    assert_error(divide, Fault, &["`divide`", "zero"]);
    assert_error(space.fence(), Fault, &["`divide`"]);
    Ok(())
}

/// A panic that left a destructor would abort all the tests.
fn succeeds(space: &Subject) -> bool {
    catch_unwind(AssertUnwindSafe(|| {
        every_pattern_and_a_fault(space).unwrap()
    }))
    .is_ok()
}

fn calls_work_while_the_thread_unwinds(space: &Subject) -> Outcome {
    let mut has_succeeded = false;
    let unwound = catch_unwind(AssertUnwindSafe(|| {
        let _guard = OnDrop(Box::new(|| {
            has_succeeded = std::thread::panicking() && succeeds(space)
        }));
        resume_unwind(Box::new("something unrelated"));
    }));
    assert!(unwound.is_err() && has_succeeded);
    Ok(())
}

fn calls_work_while_the_thread_exits(space: &Subject) -> Outcome {
    thread_local! {
        static EARLIER: Cell<Option<OnDrop<'static>>> = const { Cell::new(None) };
        static LATER: Cell<Option<OnDrop<'static>>> = const { Cell::new(None) };
    }
    let (sender, outcomes) = channel();
    let space = space.clone();
    let thread = std::thread::spawn(move || {
        let guard = || {
            let space = space.clone();
            let sender = sender.clone();
            Some(OnDrop(Box::new(move || {
                sender.send(succeeds(&space)).unwrap()
            })))
        };
        // In whichever order thread-locals are destroyed, one of these outlives the library's.
        EARLIER.set(guard());
        assert!(succeeds(&space));
        LATER.set(guard());
    });
    thread.join().unwrap();
    assert_eq!(Vec::from_iter(outcomes), [true, true]);
    Ok(())
}

/// A sum whose method number `.0` fails.
#[derive(Clone, Copy, Capture)]
struct Failing(u32);

#[kokkos::function]
impl Reducer<u32> for Failing {
    type Partial = u32;
    type Output = u32;

    fn identity(&self) -> u32 {
        assert!(self.0 != 0, "in identity");
        0
    }

    fn lift(&self, value: u32, _index: usize) -> u32 {
        assert!(self.0 != 1, "in lift");
        value
    }

    fn join(&self, left: u32, right: u32) -> u32 {
        assert!(self.0 != 2, "in join");
        left + right
    }

    fn finish(&self, total: u32) -> u32 {
        assert!(self.0 != 3, "in finish");
        total
    }
}

fn a_panic_in_any_method_of_a_reducer_is_a_fault(space: &Subject) -> Outcome {
    let n = 100_000;
    let mut out = View::<u32>::zeros(space, "out", [n])?;
    for (number, method) in (0..).zip(["in identity", "in lift", "in join", "in finish"]) {
        let sum = parallel_reduce("sum", space.range(0..n), Failing(number), kernel!(|_| 1));
        assert_error(sum, Fault, &["`sum`", method]);
        fill(space, &mut out, 0)?;
        let scan = parallel_scan(
            "scan",
            space.range(0..n),
            Failing(number),
            kernel!(|_| 1),
            Scan::Inclusive,
            &mut out,
        );
        assert_error(scan, Fault, &["`scan`", method]);
    }
    assert_eq!(
        parallel_reduce("sum", space.range(0..n), Failing(4), kernel!(|_| 1))?,
        n as u32
    );
    Ok(())
}

suite!(
    calls_work_while_the_thread_unwinds,
    calls_work_while_the_thread_exits,
    a_panic_in_any_method_of_a_reducer_is_a_fault,
);

/// A payload whose destructor panics with another like it.
struct Explosive;

impl Drop for Explosive {
    fn drop(&mut self) {
        panic_any(Self);
    }
}

#[test]
fn any_payload_is_a_fault() -> Outcome {
    let whole = Threads::with_threads(2)?;
    let [part] = partition_space(&whole, [1])?;
    let failures: [fn(); 3] = [
        || panic_any(7),
        || panic_any(Explosive),
        || resume_unwind(Box::new(Explosive)),
    ];
    for space in [whole, part] {
        for fail in failures {
            let outcome = parallel_for("odd", space.range(0..9), host_kernel!(|_| fail()));
            assert_error(outcome, Fault, &["`odd`", "it panicked"]);
            assert_eq!(
                parallel_reduce("after", space.range(0..5), Sum, host_kernel!(|i| i))?,
                10
            );
        }
    }
    Ok(())
}

#[test]
fn a_caught_panic_does_not_lend_its_line_to_a_later_fault() -> Outcome {
    let space = Threads::with_threads(1)?;
    let fail = || {
        assert!(catch_unwind(|| panic!("caught")).is_err());
        resume_unwind(Box::new("resumed"))
    };
    let error = parallel_for("odd", space.range(0..1), host_kernel!(|_| fail())).unwrap_err();
    assert_eq!(error.to_string(), "kernel `odd` failed: resumed");
    Ok(())
}

#[test]
fn a_host_kernel_may_drop_an_instance_whose_work_needs_its_thread() -> Outcome {
    let space = Threads::with_threads(1)?;
    let [running, dropped] = partition_space(&space, [1, 1])?;
    let mut x = View::<u32>::zeros(&space, "x", [1])?;
    let gate = dropped.queue(Internal).hold()?;
    parallel_for("later", dropped.range(0..1), kernel!(|i| x[i] = 7))?;
    let doomed = Mutex::new(Some((gate, dropped)));
    parallel_for(
        "drop",
        running.range(0..1),
        host_kernel!(|_| drop(doomed.lock().unwrap().take())),
    )?;
    assert_eq!(x.get(0)?, 7);
    Ok(())
}
