//! The space under test, and helpers.

use interpreted::Interpreting;
use kokkos::__private::backend::{AnyBody, Body, Combining, Internal};
use kokkos::__private::backend::{Backend, Launch, Queue, ResultAddress, Sink, Ticket};
use kokkos::prelude::*;
use kokkos::{ErrorKind, Position};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

pub(crate) use crate::references::*;

pub(crate) type Outcome = kokkos::Result<()>;

/// Stamps out each function for every back end.
macro_rules! suite {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn threads() {
                crate::harness::on_threads(super::$name, crate::harness::Extra::Nothing);
            }

            #[test]
            fn interpreted() {
                crate::harness::on_threads(super::$name, crate::harness::Extra::Interprets);
            }

            #[test]
            #[cfg(feature = "cuda")]
            #[ignore = "needs NVRTC"]
            fn nvrtc() {
                crate::harness::on_threads(super::$name, crate::harness::Extra::Compiles);
            }

            #[test]
            #[cfg(feature = "cuda")]
            #[ignore = "needs a CUDA GPU"]
            fn cuda() {
                crate::harness::on_cuda(super::$name);
            }
        }
    )*};
}

/// The interpreter is slow, so larger launches run as usual.
const MAX_INTERPRETED_INDICES: usize = 2000;

/// How a subject tests the compiler, though it has no GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extra {
    Nothing,
    /// It runs the compiler's form of each kernel in place of rustc's.
    Interprets,
    /// It also compiles each kernel with NVRTC.
    Compiles,
}

#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub(crate) space: Space,
    extra: Extra,
    forgets_dependencies: bool,
}

pub(crate) fn on_threads(test: fn(&Subject) -> Outcome, extra: Extra) {
    run(
        test,
        Subject {
            extra,
            ..Subject::new(Threads::with_threads(4).unwrap().into())
        },
    );
}

#[cfg(feature = "cuda")]
pub(crate) fn on_cuda(test: fn(&Subject) -> Outcome) {
    // Loading a kernel waits for the whole GPU, so it must not meet another test's held stream.
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner);
    run(test, Subject::new(Cuda::new(0).unwrap().into()));
}

/// Runs `test`, and ends the process if it hangs.
fn run(test: fn(&Subject) -> Outcome, subject: Subject) {
    let (_alive, finished) = channel::<()>();
    let name = std::thread::current().name().unwrap_or("a test").to_owned();
    let seconds = std::env::var("KOKKOS_TEST_PATIENCE").map_or(600, |text| text.parse().unwrap());
    std::thread::spawn(move || {
        if finished.recv_timeout(Duration::from_secs(seconds)) == Err(RecvTimeoutError::Timeout) {
            std::io::Write::write_all(&mut std::io::stderr(), format!("{name} hangs\n").as_bytes())
                .unwrap();
            std::process::abort();
        }
    });
    test(&subject).unwrap();
    drop(subject);
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_back_ends_own_kernels() -> Outcome {
    kokkos::__private::backend::OfflineCompiler::shared()?.compile_own_kernels()
}

impl ExecutionSpace for Subject {}

// SAFETY: each call goes to a real back end. `launch_for` explains the one exception.
unsafe impl Backend for Subject {
    fn queue(&self, _: Internal) -> &dyn Queue {
        self.space.queue(Internal)
    }

    fn split(&self, weights: &[usize], _: Internal) -> kokkos::Result<Vec<Self>> {
        let parts = self.space.split(weights, Internal)?;
        parts.iter().for_each(batch_if_asked);
        Ok(Vec::from_iter(
            parts.into_iter().map(|space| Self { space, ..*self }),
        ))
    }

    unsafe fn launch_for<J: Body<N, Output = ()>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> kokkos::Result<Ticket> {
        self.compile(launch, body, None);
        let after = if self.forgets_dependencies {
            &[]
        } else {
            launch.after
        };
        let launch = &Launch { after, ..*launch };
        // SAFETY: the caller's promise. The one test that breaks it holds the work that it fails to follow.
        unsafe {
            match self.interpreter(launch, body) {
                Some(interpreter) => interpreter.launch_for(launch, body),
                None => self.space.launch_for(launch, body),
            }
        }
    }

    unsafe fn launch_reduce<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> kokkos::Result<Ticket> {
        self.compile(
            launch,
            body,
            Some(Combining::of_reduction::<J::Output, I, R>()),
        );
        // SAFETY: the caller's promise.
        unsafe {
            match self.interpreter(launch, body) {
                Some(interpreter) => interpreter.launch_reduce(launch, body, reducer, sink),
                None => self.space.launch_reduce(launch, body, reducer, sink),
            }
        }
    }

    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        prefixes: (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
    ) -> kokkos::Result<Ticket> {
        self.compile(launch, body, Some(Combining::of_scan::<J::Output, R>()));
        // SAFETY: the caller's promise.
        unsafe {
            match self.interpreter(launch, body) {
                Some(interpreter) => interpreter.launch_scan(launch, body, reducer, prefixes, sink),
                None => self
                    .space
                    .launch_scan(launch, body, reducer, prefixes, sink),
            }
        }
    }
}

/// With `KOKKOS_TEST_BATCH=1`, every instance of the suite is in a batch for all its life.
fn batch_if_asked(space: &Space) {
    if std::env::var("KOKKOS_TEST_BATCH").is_ok_and(|value| value == "1") {
        std::mem::forget(space.batch());
    }
}

impl Subject {
    pub(crate) fn new(space: Space) -> Self {
        batch_if_asked(&space);
        Self {
            space,
            extra: Extra::Nothing,
            forgets_dependencies: false,
        }
    }

    /// A new instance that is in no batch, whatever the environment says.
    pub(crate) fn unbatched_part(&self) -> kokkos::Result<Self> {
        let [space] = partition_space(&self.space, [1])?;
        Ok(Self { space, ..*self })
    }

    /// A broken one, whose `parallel_for` waits for no other instance.
    pub(crate) fn forgetting_dependencies(self) -> Self {
        Self {
            forgets_dependencies: true,
            ..self
        }
    }

    fn interpreter(&self, launch: &Launch<'_>, body: &dyn AnyBody) -> Option<Interpreting> {
        let is_suited = !body.syntax().is_host_only && launch.count() <= MAX_INTERPRETED_INDICES;
        (self.extra == Extra::Interprets && is_suited)
            .then(|| Interpreting::new(self.space.clone()))
    }

    #[cfg_attr(not(feature = "cuda"), allow(unused))]
    fn compile(&self, launch: &Launch<'_>, body: &dyn AnyBody, combining: Option<&Combining>) {
        #[cfg(feature = "cuda")]
        if self.extra == Extra::Compiles && !body.syntax().is_host_only {
            let compiler = kokkos::__private::backend::OfflineCompiler::shared().unwrap();
            // SAFETY: only a launch calls this, while it borrows the views.
            unsafe {
                launch.as_on(
                    kokkos::__private::backend::Executor::Device,
                    body,
                    |launch| compiler.compile(launch, body, combining),
                )
            }
            .unwrap();
        }
    }
}

/// Stalls instances, so that a test can prove overlap without a stopwatch.
pub(crate) struct Holder {
    is_rehearsal: bool,
}

impl Holder {
    /// Later work on `instance` waits until the result is dropped.
    pub(crate) fn hold(&self, instance: &impl ExecutionSpace) -> Option<Box<dyn Send>> {
        (!self.is_rehearsal).then(|| instance.queue(Internal).hold().unwrap())
    }

    #[track_caller]
    pub(crate) fn assert_stalled(&self, instance: &impl ExecutionSpace) {
        let end = instance.record().unwrap();
        if !self.is_rehearsal {
            // Not for correctness: it gives work that should be stalled the time to show that it is not.
            std::thread::sleep(Duration::from_millis(20));
            assert!(!end.is_complete().unwrap(), "the instance ran ahead");
        }
    }
}

/// Runs `scenario` twice. The first time nothing is held, since loading a kernel waits for the whole GPU.
pub(crate) fn with_holds(mut scenario: impl FnMut(&Holder) -> Outcome) -> Outcome {
    scenario(&Holder { is_rehearsal: true })?;
    scenario(&Holder {
        is_rehearsal: false,
    })
}

#[track_caller]
pub(crate) fn assert_error<T>(outcome: kokkos::Result<T>, kind: ErrorKind, mentions: &[&str]) {
    let Err(error) = outcome else {
        panic!("expected an error that mentions {mentions:?}")
    };
    assert_eq!(error.kind(), kind, "{error}");
    for mention in mentions {
        assert!(
            error.to_string().contains(mention),
            "`{mention}` is missing from: {error}"
        );
    }
}

pub(crate) fn view_of<T: Element>(space: &impl ExecutionSpace, label: &str, data: &[T]) -> View<T> {
    View::from_slice(space, label, [data.len()], data).unwrap()
}

/// Asserts that a kernel computes, for each input, what rustc makes of the same expression on the host.
macro_rules! assert_agrees {
    ($space:expr, $inputs:expr, |$x:ident| $body:expr) => {{
        let inputs = $inputs;
        let view = crate::harness::view_of($space, "inputs", &inputs[..]);
        let expected: Vec<_> = inputs.iter().map(|&$x| $body).collect();
        let mut results = View::zeros($space, "results", [inputs.len()])?;
        parallel_for(
            "agrees",
            $space.range(0..inputs.len()),
            kernel!(|index| {
                let $x = view[index];
                results[index] = $body;
            }),
        )?;
        crate::harness::assert_same(&inputs[..], &results.to_vec()?, &expected);
    }};
}

/// Compares as text, which tells the zeros apart and takes every NaN as the same.
#[track_caller]
pub(crate) fn assert_same<I: std::fmt::Debug, T: std::fmt::Debug>(
    inputs: &[I],
    results: &[T],
    expected: &[T],
) {
    assert_eq!(results.len(), expected.len());
    for ((input, result), expected) in inputs.iter().zip(results).zip(expected) {
        assert_eq!(
            format!("{result:?}"),
            format!("{expected:?}"),
            "for {input:?}"
        );
    }
}

/// `small`, and on a GPU `large` too.
pub(crate) fn sizes<T>(space: &Subject, small: T, large: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut sizes = vec![small];
    if space.space.name() != "Threads" {
        sizes.extend(large);
    }
    sizes
}
