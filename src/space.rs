//! The execution space that is chosen at run time.

#[cfg(feature = "cuda")]
use crate::Cuda;
use crate::{ErrorKind, ExecutionSpace, Position, Reducer, Result, Scan, Threads};
use kokkos_core::backend::{Backend, Internal, Launch, Queue, ResultAddress, Sink, Ticket};
use kokkos_core::env;
use kokkos_core::kernel::Body;

/// An instance of any back end. Take `&Space` in functions, and one binary runs everywhere.
///
/// ```
/// # use kokkos::prelude::*;
/// for space in [Space::auto()?, Threads::with_threads(2)?.into()] {
///     assert_eq!(parallel_reduce("sum", space.range(0..5), Sum, kernel!(|i| i))?, 10);
/// }
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Space {
    /// CPU threads.
    Threads(Threads),
    /// A CUDA stream.
    #[cfg(feature = "cuda")]
    Cuda(Cuda),
}

/// What `KOKKOS_BACKEND` asks for.
enum Choice {
    Auto,
    Threads,
    Serial,
    Cuda,
}

impl Choice {
    /// This also takes the names that people know from C++ Kokkos and elsewhere.
    fn parse(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "auto" | "default" => Some(Self::Auto),
            "threads" | "openmp" | "omp" | "cpu" | "host" => Some(Self::Threads),
            "serial" => Some(Self::Serial),
            "cuda" | "gpu" => Some(Self::Cuda),
            _ => None,
        }
    }
}

impl Space {
    /// The GPU if there is one, else the CPU's threads.
    ///
    /// A GPU that is present but unusable is reported on stderr, with the cure. `KOKKOS_BACKEND` (`threads`
    /// or `cuda`) and `KOKKOS_DEVICE_ID` override the choice; a GPU that they ask for in vain is an error.
    pub fn auto() -> Result<Self> {
        Self::auto_among(0, (0, 1))
    }

    /// As [`auto`](Self::auto), for process `rank` of several on one machine, which take GPUs in turn. It is
    /// number `share.0` of the `share.1` that are allowed the same CPUs.
    #[doc(hidden)]
    pub fn auto_among(rank: usize, share: (usize, usize)) -> Result<Self> {
        let expected = "`threads` or `cuda`, or to `serial` or `auto`";
        let choice = env::setting("KOKKOS_BACKEND", expected, Choice::parse)?;
        let ordinal = env::setting("KOKKOS_DEVICE_ID", "the ordinal of a GPU, from 0", |text| {
            text.parse().ok()
        })?;
        match (choice.unwrap_or(Choice::Auto), ordinal) {
            (Choice::Threads, _) => {}
            (Choice::Serial, _) => return Threads::with_threads(1).map(Self::Threads),
            (Choice::Cuda, _) | (_, Some(_)) => {
                return Self::gpu(ordinal.unwrap_or_else(|| gpu_of(rank)));
            }
            #[cfg(feature = "cuda")]
            _ if Cuda::is_present() => match Self::gpu(gpu_of(rank)) {
                Err(error) if error.kind() != ErrorKind::Environment => {
                    eprintln!("kokkos: running on the CPU: {error}")
                }
                outcome => return outcome,
            },
            _ => {}
        }
        Threads::share(share.0, share.1).map(Self::Threads)
    }

    fn gpu(ordinal: usize) -> Result<Self> {
        #[cfg(feature = "cuda")]
        return Cuda::new(ordinal).map(Self::Cuda);
        #[cfg(not(feature = "cuda"))]
        Err(crate::Error::new(
            ErrorKind::Unavailable,
            format!(
                "cannot use GPU {ordinal}: this program was built without the `cuda` feature of kokkos; enable it, or set KOKKOS_BACKEND=threads"
            ),
        ))
    }
}

#[cfg_attr(not(feature = "cuda"), allow(unused))]
fn gpu_of(rank: usize) -> usize {
    #[cfg(feature = "cuda")]
    return rank % kokkos_cuda::Survey::gpu_count().max(1);
    #[cfg(not(feature = "cuda"))]
    0
}

impl From<Threads> for Space {
    fn from(threads: Threads) -> Self {
        Self::Threads(threads)
    }
}

#[cfg(feature = "cuda")]
impl From<Cuda> for Space {
    fn from(cuda: Cuda) -> Self {
        Self::Cuda(cuda)
    }
}

/// Evaluates `$action` with `$inner` bound to whichever back end `$space` is.
macro_rules! on_backend {
    ($space:expr, $inner:ident => $action:expr) => {
        match $space {
            Space::Threads($inner) => $action,
            #[cfg(feature = "cuda")]
            Space::Cuda($inner) => $action,
        }
    };
}

impl ExecutionSpace for Space {}

#[doc(hidden)]
// SAFETY: each call goes to one of the back ends.
unsafe impl Backend for Space {
    fn queue(&self, _: Internal) -> &dyn Queue {
        on_backend!(self, inner => inner.queue(Internal))
    }

    fn split(&self, weights: &[usize], _: Internal) -> Result<Vec<Self>> {
        on_backend!(self, inner => Ok(inner.split(weights, Internal)?.into_iter().map(Self::from).collect()))
    }

    unsafe fn launch_for<J: Body<N, Output = ()>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe { on_backend!(self, inner => inner.launch_for(launch, body)) }
    }

    unsafe fn launch_reduce<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe { on_backend!(self, inner => inner.launch_reduce(launch, body, reducer, sink)) }
    }

    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        prefixes: (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe {
            on_backend!(self, inner => inner.launch_scan(launch, body, reducer, prefixes, sink))
        }
    }
}
