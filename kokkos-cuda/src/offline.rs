//! Compiling kernels on a machine with no GPU, for tests.

use crate::codegen::{self, Reducing, UTILITIES};
use crate::compile::Compiler;
use crate::shape::Profile;
use kokkos_core::ir::{DeviceType, Encoder};
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Reducer, Result};

/// Takes kernels as far as machine code for an H100.
pub struct OfflineCompiler(Compiler);

impl OfflineCompiler {
    /// Finds NVRTC, and compiles the back end's own kernels.
    pub fn new() -> Result<Self> {
        let compiler = Compiler::new(90, i32::MAX)?;
        compiler.compile(UTILITIES)?;
        Ok(Self(compiler))
    }

    /// Compiles `body` for `parallel_for`.
    pub fn compile_for(&self, body: &dyn AnyBody) -> Result<()> {
        self.compile(body, None)
    }

    /// Compiles `body` for `parallel_reduce`.
    pub fn compile_reduce<V, R: Reducer<V>>(&self, body: &dyn AnyBody) -> Result<()> {
        self.compile(body, Some(&Reducing { reducer: R::describe(), partial: R::Partial::describe() }))
    }

    /// Compiles the widest and the narrowest variant.
    fn compile(&self, body: &dyn AnyBody, reducing: Option<&Reducing>) -> Result<()> {
        let (description, mut captures) = (body.describe(), Encoder::default());
        body.encode(&mut captures);
        let profile = Profile::of(&description, captures.bytes().len(), reducing.is_some());
        let mut variants = vec![profile.variant(true, usize::MAX), profile.variant(false, 1)];
        variants.dedup();
        variants.into_iter().try_for_each(|variant| {
            self.0.compile(&codegen::generate(&description, reducing, &profile, variant)?.source).map(drop)
        })
    }
}
