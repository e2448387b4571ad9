//! Compiling kernels on a machine with no GPU.

use crate::compile::Compiler;
use crate::prepared::Prepared;
use crate::print::{self, UTILITIES};
use crate::shape::{LaunchKind, Shape, Variant};
use kokkos_core::backend::{Internal, Launch};
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Kernel, Result};
use kokkos_ir::Reducing;
use kokkos_ir::syntax::Math;

pub(crate) const H100_PROCESSORS: usize = 132;
const H100_ARCHITECTURE: i32 = 90;

/// Takes kernels as far as machine code for an H100.
pub struct OfflineCompiler(Compiler);

impl OfflineCompiler {
    /// Finds NVRTC, and compiles the back end's own kernels.
    pub fn new() -> Result<Self> {
        let compiler = Compiler::new(H100_ARCHITECTURE, i32::MAX)?;
        for key_bytes in [1, 2, 4, 8] {
            compiler.compile(&print::sort_source(key_bytes, key_bytes != 4), Math::Exact)?;
        }
        compiler.compile(UTILITIES, Math::Exact)?;
        Ok(Self(compiler))
    }

    /// Compiles what a GPU would run for this launch. If it has a reducer, it is a scan or else a
    /// reduction.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub unsafe fn compile(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reducing: Option<&Reducing>,
        scans: bool,
    ) -> Result<()> {
        if body.syntax().is_host_only {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let (prepared, variant) = unsafe { prepare(launch, body, reducing, scans)? };
        let source = prepared.source(&print::entry_name(launch.label), variant);
        self.0.compile(&source, body.syntax().math)?;
        Ok(())
    }
}

/// The kernel of a launch, and the variant of it that an H100 would run.
///
/// # Safety
/// The body's views are borrowed.
unsafe fn prepare(
    launch: &Launch<'_>,
    body: &dyn AnyBody,
    reducing: Option<&Reducing>,
    scans: bool,
) -> Result<(Prepared, Variant)> {
    let kind = match reducing {
        None => LaunchKind::For,
        Some(_) if scans => LaunchKind::Scan,
        Some(_) => LaunchKind::Reduce,
    };
    let prepared = Prepared::new(body, kind, reducing)?;
    // SAFETY: the caller's promise.
    let shape = unsafe { Shape::of(&prepared.profile, launch, body, H100_PROCESSORS) };
    Ok((prepared, shape.variant))
}

/// What the compiler makes of one launch, as text for snapshots.
pub struct Listing {
    /// The program after all the passes.
    pub ir: String,
    /// The kernel's own part of the CUDA program, without the library.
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
        reducing: Option<&Reducing>,
        scans: bool,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (Prepared { program, profile }, variant) =
            unsafe { prepare(launch, body, reducing, scans)? };
        Ok(Self {
            ir: program.to_string(),
            cuda: print::own_part(&program, &profile, variant),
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
        let Prepared { program, profile } =
            Prepared::new(kernel.body(Internal), LaunchKind::For, None)?;
        Ok(Self {
            library: print::serial_library(&program),
            kernel: print::own_part(&program, &profile, Variant::plain()),
        })
    }
}
