//! Compiling kernels on a machine with no GPU, for tests.

use crate::codegen::{self, Reducing, UTILITIES};
use crate::compile::Compiler;
use crate::shape::Profile;
use kokkos_core::ir::Encoder;
use kokkos_core::ir::syntax::Math;
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Kernel, Reducer, Result};

/// Takes kernels as far as machine code for an H100.
pub struct OfflineCompiler(Compiler);

impl OfflineCompiler {
    /// Finds NVRTC, and compiles the back end's own kernels.
    pub fn new() -> Result<Self> {
        let compiler = Compiler::new(90, i32::MAX)?;
        compiler.compile(UTILITIES, Math::Exact)?;
        Ok(Self(compiler))
    }

    /// Compiles `body` for `parallel_for`.
    pub fn compile_for(&self, body: &dyn AnyBody) -> Result<()> {
        self.compile(body, None)
    }

    /// Compiles `body` for `parallel_reduce`.
    pub fn compile_reduce<V, R: Reducer<V>>(&self, body: &dyn AnyBody) -> Result<()> {
        self.compile(body, Some(&Reducing::of::<V, R>()))
    }

    /// Compiles the widest and the narrowest variant.
    fn compile(&self, body: &dyn AnyBody, reducing: Option<&Reducing>) -> Result<()> {
        if body.syntax().is_host_only {
            return Ok(());
        }
        let (description, mut captures) = (body.describe(), Encoder::default());
        body.encode(&mut captures);
        let profile =
            Profile::of(&description, captures.bytes().len(), reducing.map(|reducing| &reducing.partial));
        let mut variants = vec![profile.variant(true, usize::MAX), profile.variant(false, 1)];
        variants.dedup();
        variants.into_iter().try_for_each(|variant| {
            self.0
                .compile(
                    &codegen::generate(&description, reducing, &profile, variant)?.source,
                    description.syntax.math,
                )
                .map(drop)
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
        let description = kernel.describe();
        let [library, kernel] =
            codegen::generate_for_host(&description, &Profile::of(&description, 0, None))?;
        Ok(Self { library, kernel })
    }
}
