//! Where the kernels run. This file and the emulator are all that know the library's insides.

use crate::emulator::Emulator;
use crate::tally::{Feature, Tally};
use interpreted::Interpreting;
use kokkos::__private::backend::{self, Backend, Internal, Launch, Queue, Sink, Ticket};
use kokkos::__private::backend::{AnyBody, Body, HostLaunch, Specialising};
use kokkos::prelude::*;
use kokkos::{Position, Result};
use kokkos_ir::analyse::{Derivation, Executor, proven_checks};
use kokkos_ir::program::{Statement, walk};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

/// What becomes of the box in which a launch skips its checks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FastBox {
    AsPlanned,
    /// Every index takes the checked form.
    Empty,
    /// A deliberate fault: it starts one index too soon.
    StartsEarly,
    /// A deliberate fault: it ends one index too late.
    EndsLate,
    /// A deliberate fault: where the launch has none, it is the whole launch.
    NeverEmpty,
}

impl FastBox {
    fn of(self, launch: &Launch<'_>) -> Vec<Range<usize>> {
        let change = |(fast, all): (&Range<usize>, &Range<usize>)| match self {
            Self::Empty => all.start..all.start,
            Self::StartsEarly if !fast.is_empty() => {
                fast.start.saturating_sub(1).max(all.start)..fast.end
            }
            Self::EndsLate if !fast.is_empty() => fast.start..all.end.min(fast.end + 1),
            Self::NeverEmpty if fast.is_empty() => all.clone(),
            _ => fast.clone(),
        };
        launch.fast.iter().zip(launch.ranges).map(change).collect()
    }
}

/// The checks of a kernel as it is lowered, and so with no help from a fast box.
pub(crate) struct CheckCount {
    pub(crate) all: usize,
    pub(crate) proven: usize,
}

impl CheckCount {
    fn of(body: &dyn AnyBody) -> Self {
        let program = kokkos_ir::compile(&body.describe(), None, &[], &[]).unwrap();
        let is_proven = proven_checks(&program);
        let mut count = Self { all: 0, proven: 0 };
        for function in &program.functions {
            walk(&function.body, &mut |statement| {
                if let Statement::Check(_, site) = statement {
                    count.all += 1;
                    count.proven += usize::from(is_proven[site.0]);
                }
            });
        }
        count
    }
}

/// An execution space that counts what its launches exercise.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) name: String,
    /// It holds the views, and runs the kernels unless there is an emulator or an interpreter.
    pub(crate) space: Space,
    /// Whether it launches each loop several times, so that a batch has something to fuse.
    repeats: bool,
    emulator: Option<Arc<Mutex<Emulator>>>,
    /// Whether the emulator is only shown the launches, which `space` then runs.
    rehearses: bool,
    interpreter: Option<Interpreting>,
    check_count: Option<Arc<OnceLock<CheckCount>>>,
    fast_box: FastBox,
    /// This matters only to an emulator.
    pub(crate) specialising: Specialising,
    pub(crate) tally: Tally,
}

impl Target {
    pub(crate) fn threads(threads: usize, tally: &Tally) -> Self {
        random_kernels::install_panic_hook();
        let space = Threads::with_threads(threads).unwrap().into();
        Self::on(format!("Threads({threads})"), space, tally)
    }

    pub(crate) fn gpu(tally: &Tally) -> Self {
        Self::on("the GPU".into(), Cuda::new(0).unwrap().into(), tally)
    }

    pub(crate) fn emulated(emulator: Arc<Mutex<Emulator>>, tally: &Tally) -> Self {
        Self {
            name: "the emulated GPU".into(),
            emulator: Some(emulator),
            ..Self::threads(1, tally)
        }
    }

    /// One whose launches succeed while its emulator is still collecting programs.
    pub(crate) fn rehearsing(&self) -> Self {
        Self {
            rehearses: true,
            ..self.clone()
        }
    }

    pub(crate) fn repeating(self) -> Self {
        Self {
            repeats: true,
            ..self
        }
    }

    /// One that interprets kernels as lowering leaves them, and then one for each pass.
    pub(crate) fn after_each_step(tally: &Tally) -> Vec<Self> {
        let threads = Self::threads(1, tally);
        let mut targets = Vec::new();
        for (step, interpreter) in Interpreting::after_each_step(&threads.space) {
            targets.push(Self {
                name: format!("the interpreter after {step}"),
                interpreter: Some(interpreter),
                ..threads.clone()
            });
        }
        targets
    }

    /// One that also counts the checks of the first kernel that it runs.
    pub(crate) fn counting_checks() -> (Self, Arc<OnceLock<CheckCount>>) {
        let count = Arc::new(OnceLock::new());
        let target = Self {
            check_count: Some(count.clone()),
            ..Self::threads(1, &Tally::default())
        };
        (target, count)
    }

    fn on(name: String, space: Space, tally: &Tally) -> Self {
        Self {
            name,
            space,
            emulator: None,
            repeats: false,
            rehearses: false,
            interpreter: None,
            check_count: None,
            fast_box: FastBox::AsPlanned,
            specialising: Specialising::Never,
            tally: tally.clone(),
        }
    }

    /// Only an emulator may be given a box that is too large, since it runs kernels in another process.
    pub(crate) fn with_fast_box(&self, fast_box: FastBox, tally: &Tally) -> Self {
        assert!(self.emulator.is_some() || matches!(fast_box, FastBox::Empty));
        let name = format!("{} with the fast box {fast_box:?}", self.name);
        Self {
            name,
            fast_box,
            tally: tally.clone(),
            ..self.clone()
        }
    }

    /// The fast box of whatever will run the kernel, and what is proved in it.
    ///
    /// # Safety
    /// The body's views are borrowed.
    unsafe fn fast_box_of(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
    ) -> (Vec<Range<usize>>, Option<&'static Derivation>) {
        let read = |launch: &Launch<'_>| (self.fast_box.of(launch), launch.derivation);
        if self.emulator.is_none() && self.interpreter.is_none() {
            return read(launch);
        }
        // SAFETY: the caller's promise.
        unsafe { launch.as_on(Executor::Device, body, read) }
    }

    fn count_features(&self, launch: &Launch<'_>, body: &dyn AnyBody, has_lockstep: bool) {
        if let Some(count) = &self.check_count {
            count.get_or_init(|| CheckCount::of(body));
        }
        let is_fast = launch.has_unit_strides && launch.fast.iter().all(|fast| !fast.is_empty());
        self.tally.add(Feature::FastBox, is_fast);
        self.tally
            .add(Feature::CheckedRim, is_fast && launch.fast != launch.ranges);
        self.tally
            .add(Feature::FirstIndexInner, is_fast && launch.first_is_inner);
        self.tally.add(Feature::Lockstep, is_fast && has_lockstep);
        self.tally.add(Feature::Strided, !launch.has_unit_strides);
    }

    /// Runs `prepared` at once, after the work that `launch` must follow.
    fn emulate(
        &self,
        emulator: &Mutex<Emulator>,
        launch: &Launch<'_>,
        prepared: &HostLaunch,
    ) -> Result<Ticket> {
        launch.after.iter().try_for_each(Ticket::wait)?;
        self.tally
            .add(Feature::WideAccesses, prepared.access_width > 1);
        self.tally.add(Feature::Jammed, prepared.is_jammed);
        // SAFETY: the launch borrows its views, and earlier work on them has finished.
        unsafe { emulator.lock().unwrap().run(prepared)? };
        // Any finished work can stand for the launch.
        self.queue(Internal).stamp().map(|(ticket, _)| ticket)
    }
}

impl ExecutionSpace for Target {}

// SAFETY: each launch goes to a sound back end, or to the emulator, which touches only its own copies of the memory.
unsafe impl Backend for Target {
    fn queue(&self, _: Internal) -> &dyn Queue {
        self.space.queue(Internal)
    }

    fn split(&self, _: &[usize], _: Internal) -> Result<Vec<Self>> {
        unreachable!("no case partitions its space")
    }

    unsafe fn launch_for<J: Body<N, Output = ()>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> Result<Ticket> {
        // A CPU skips other checks than a GPU, so a rehearsal must not take the emulator's fast box.
        let on_cpu = launch;
        // SAFETY: the caller's promise.
        let (fast, derivation) = unsafe { self.fast_box_of(launch, body) };
        let launch = &Launch {
            fast: &fast,
            derivation,
            ..*launch
        };
        self.count_features(launch, body, J::HAS_LOCKSTEP);
        if let Some(interpreter) = &self.interpreter {
            // SAFETY: the caller's promise.
            return unsafe { interpreter.launch_for(launch, body) };
        }
        // A GPU fuses a pair once that has recurred.
        for repeat in 0..if self.repeats { 7 } else { 0 } {
            // SAFETY: the caller's promise. The ticket that it gets is behind all of these.
            let ticket = unsafe { self.space.launch_for(launch, body)? };
            if repeat % 2 == 1 {
                ticket.wait()?;
            }
        }
        let Some(emulator) = &self.emulator else {
            // SAFETY: the caller's promise. With no emulator, the fast box can only have shrunk.
            return unsafe { self.space.launch_for(launch, body) };
        };
        // SAFETY: the caller's promise.
        let prepared = unsafe { HostLaunch::of_loop(launch, body, self.specialising)? };
        let outcome = self.emulate(emulator, launch, &prepared);
        if self.rehearses {
            // SAFETY: the caller's promise.
            return unsafe { self.space.launch_for(on_cpu, body) };
        }
        outcome
    }

    unsafe fn launch_reduce<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        // A CPU skips other checks than a GPU, so a rehearsal must not take the emulator's fast box.
        let on_cpu = launch;
        // SAFETY: the caller's promise.
        let (fast, derivation) = unsafe { self.fast_box_of(launch, body) };
        let launch = &Launch {
            fast: &fast,
            derivation,
            ..*launch
        };
        self.count_features(launch, body, J::HAS_LOCKSTEP);
        self.tally.add(Feature::Reduction, true);
        if let Some(interpreter) = &self.interpreter {
            // SAFETY: the caller's promise.
            return unsafe { interpreter.launch_reduce(launch, body, reducer, sink) };
        }
        let Some(emulator) = &self.emulator else {
            // SAFETY: the caller's promise. With no emulator, the fast box can only have shrunk.
            return unsafe { self.space.launch_reduce(launch, body, reducer, sink) };
        };
        let Sink::Caller(result) = sink else {
            unreachable!("no case reduces into a view")
        };
        // SAFETY: the caller's promise.
        let prepared = unsafe {
            HostLaunch::of_reduction::<J::Output, I, R>(launch, body, self.specialising, reducer)?
        };
        let outcome = self.emulate(emulator, launch, &prepared);
        if self.rehearses {
            // SAFETY: the caller's promise.
            return unsafe {
                self.space
                    .launch_reduce(on_cpu, body, reducer, Sink::Caller(result))
            };
        }
        let ticket = outcome?;
        *result = prepared.result();
        Ok(ticket)
    }

    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        _: &Launch<'_>,
        _: &J,
        _: R,
        _: (Scan, &[backend::ResultAddress]),
        _: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        unreachable!("no case scans")
    }
}
