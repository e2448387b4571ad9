//! Compiling kernels on a machine with no GPU, for tests.

use crate::codegen::{self, UTILITIES};
use crate::compile::Compiler;
use crate::shape::{Pattern, Profile, Shape};
use kokkos_core::backend::{Internal, Launch};
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Kernel, Result};
use kokkos_ir::Reducing;
use kokkos_ir::syntax::Math;

pub(crate) const H100_PROCESSORS: usize = 132;

/// Takes kernels as far as machine code for an H100.
pub struct OfflineCompiler(Compiler);

impl OfflineCompiler {
    /// Finds NVRTC, and compiles the back end's own kernels.
    pub fn new() -> Result<Self> {
        let compiler = Compiler::new(90, i32::MAX)?;
        let mut sources = [1, 2, 4, 8]
            .map(|bytes| codegen::sort_source(bytes, bytes != 4))
            .into_iter()
            .chain([UTILITIES.into()]);
        sources.try_for_each(|source| compiler.compile(&source, Math::Exact).map(drop))?;
        Ok(Self(compiler))
    }

    /// Compiles what a GPU would run for this launch. It is a scan or else a reduction if it has a reducer.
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
        let (description, mut captures) = (body.describe(), Encoder::default());
        body.encode(&mut captures);
        let pattern = reducing.map_or(Pattern::For, |_| {
            if scans {
                Pattern::Scan
            } else {
                Pattern::Reduce
            }
        });
        let profile = Profile::of(&description, captures.bytes().len(), pattern, reducing);
        // SAFETY: the caller's promise.
        let shape = unsafe { Shape::of(&profile, launch, body, H100_PROCESSORS) };
        let program = codegen::generate(
            &codegen::entry_name(launch.label),
            &description,
            reducing,
            &profile,
            shape.variant,
        )?;
        self.0
            .compile(&program.source, description.syntax.math)
            .map(drop)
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
        let [library, kernel] = codegen::generate_for_host(&kernel.describe(Internal))?;
        Ok(Self { library, kernel })
    }
}
