//! Compiling kernels on a machine with no GPU.

use crate::compile::Compiler;
use crate::prepared::{self, Optimised, Prepared};
use crate::print::{self, UTILITIES};
use crate::shape::{Capacity, LaunchKind, Shape, Variant};
use crate::special::{Forms, Specialising, prepare_first};
use kokkos_core::backend::{Combining, Internal, Launch};
use kokkos_core::fork::PerProcess;
use kokkos_core::kernel::AnyBody;
use kokkos_core::observe::{self, Category};
use kokkos_core::{Kernel, Result};
use kokkos_ir::program::{Assumptions, Program};
use kokkos_ir::syntax::Math;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::sync::{Arc, OnceLock};

const H100_ARCHITECTURE: i32 = 90;

/// Takes kernels as far as machine code for an H100.
///
/// Like a GPU, it lowers each kernel once, and compiles each variant of it once. It remembers
/// failures too.
pub struct OfflineCompiler {
    compiler: Compiler,
    specialising: Specialising,
    kernels: Mutex<FxHashMap<Key, Arc<Lowered>>>,
}

/// The body, the kind of launch, the reducer with its index, and the class of the proven checks.
type Key = (TypeId, LaunchKind, Option<TypeId>, Option<usize>);

/// What is known of one kernel in one kind of launch. It has locks of its own, so that threads can
/// compile different kernels at once.
type Lowered = OnceLock<Result<Forms<Entry>>>;

/// One form of a kernel, and how each of its variants has fared.
struct Entry {
    prepared: Prepared,
    outcomes: Mutex<Vec<(Variant, Result<()>)>>,
}

impl From<Prepared> for Entry {
    fn from(prepared: Prepared) -> Self {
        Self {
            prepared,
            outcomes: Mutex::default(),
        }
    }
}

impl OfflineCompiler {
    /// The one of this process. The first call looks for NVRTC.
    pub fn shared() -> Result<&'static Self> {
        static SHARED: PerProcess<OnceLock<Result<OfflineCompiler>>> = PerProcess::new();
        SHARED.get_or_init(Self::new).as_ref().map_err(Clone::clone)
    }

    fn new() -> Result<Self> {
        Ok(Self {
            compiler: Compiler::new(H100_ARCHITECTURE, i32::MAX)?,
            specialising: Specialising::from_environment()?,
            kernels: Mutex::default(),
        })
    }

    /// Compiles the back end's own kernels, which fill, copy and sort.
    pub fn compile_own_kernels(&self) -> Result<()> {
        for key_bytes in [1, 2, 4, 8] {
            let source = print::sort_source(key_bytes, key_bytes != 4);
            self.compiler.compile(&source, Math::Exact)?;
        }
        self.compiler.compile(UTILITIES, Math::Exact)?;
        Ok(())
    }

    /// Compiles what a GPU would run for this launch, whose body is not a `host_kernel!`.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub unsafe fn compile(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        combining: Option<&Combining>,
    ) -> Result<()> {
        let reducer_id = combining.map(|combining| (combining.reducer_id)());
        let key = (
            body.id(),
            launch_kind(combining),
            reducer_id,
            launch.proof_class(),
        );
        let lowered = Arc::clone(self.kernels.lock().entry(key).or_default());
        let forms = lowered.get_or_init(|| {
            let program = compile(launch, body, combining)?;
            let kernel = Optimised::new(program, body, launch_kind(combining))?;
            Ok(Forms::new(kernel, self.specialising))
        });
        let entry = forms.as_ref().map_err(Clone::clone)?.get(launch, body)?;
        let prepared = &entry.prepared;
        // SAFETY: the caller's promise.
        let variant = unsafe { variant_for(prepared, launch, body) };

        let mut outcomes = entry.outcomes.lock();
        if let Some((_, outcome)) = outcomes.iter().find(|(known, _)| *known == variant) {
            return outcome.clone();
        }
        let _lap = observe::on_host(Category::Compilation, launch.label);
        let source = prepared.source(&print::entry_name(launch.label), variant)?;
        let outcome = self.compiler.compile(&source, body.syntax().math).map(drop);
        outcomes.push((variant, outcome.clone()));
        outcome
    }
}

fn launch_kind(combining: Option<&Combining>) -> LaunchKind {
    match combining {
        None => LaunchKind::For,
        Some(combining) if combining.scans => LaunchKind::Scan,
        Some(_) => LaunchKind::Reduce,
    }
}

fn compile(
    launch: &Launch<'_>,
    body: &dyn AnyBody,
    combining: Option<&Combining>,
) -> Result<Program> {
    let reducing = combining.map(|combining| (combining.describe)());
    prepared::compile(body, reducing.as_ref(), launch.proven())
}

/// The variant that an H100 would run.
///
/// # Safety
/// The body's views are borrowed.
unsafe fn variant_for(prepared: &Prepared, launch: &Launch<'_>, body: &dyn AnyBody) -> Variant {
    // SAFETY: the caller's promise.
    unsafe { Shape::of(&prepared.profile, launch, body, Capacity::H100) }.variant
}

/// What the compiler makes of one launch, as text for snapshots.
pub struct Listing {
    /// The program after all the passes.
    pub ir: String,
    /// The kernel's own part of the CUDA program for this launch, without the library.
    pub cuda: String,
}

impl Listing {
    /// The arguments are those of [`OfflineCompiler::compile`].
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub unsafe fn of(
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        combining: Option<&Combining>,
    ) -> Result<Self> {
        let program = compile(launch, body, combining)?;
        let ir = program.to_string();
        let kernel = Optimised::new(program, body, launch_kind(combining))?;
        let prepared = prepare_first(&kernel, Specialising::Large, launch, body)?;
        // SAFETY: the caller's promise.
        let variant = unsafe { variant_for(&prepared, launch, body) };
        let program = prepared.program_of(variant)?;
        Ok(Self {
            ir,
            cuda: print::own_part(&program, &prepared.profile, variant),
        })
    }
}

/// A kernel's generated code, for a host compiler.
pub struct HostSource {
    /// What every kernel needs. It uses CUDA's intrinsics.
    pub library: String,
    /// The definition of `Kernel`.
    pub kernel: String,
}

impl HostSource {
    /// Generates the code of `kernel`.
    pub fn of(kernel: &Kernel<'_, impl AnyBody>) -> Result<Self> {
        let body = kernel.body(Internal);
        let optimised = Optimised::new(prepared::compile(body, None, &[])?, body, LaunchKind::For)?;
        let Prepared { program, profile } = optimised.prepare(Assumptions::default())?;
        Ok(Self {
            library: print::serial_library(&program),
            kernel: print::own_part(&program, &profile, Variant::plain()),
        })
    }
}
