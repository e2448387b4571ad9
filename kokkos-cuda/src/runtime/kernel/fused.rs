//! The fused kernels that a device has loaded.

use super::Kernels;
use crate::print::{self, fused_program};
use crate::runtime::driver::{Entered, Function};
use crate::runtime::stream::{BatchKernels, Part};
use crate::shape::Fusible;
use kokkos_core::Result;
use kokkos_core::observe::{self, Category};
use kokkos_ir::syntax::Math;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering;

/// No kernel is ever unloaded, so beyond this many, further ones stay apart.
const MAX_FUSED_KERNELS: usize = 256;

/// By the functions of their parts. One that NVRTC or the driver has refused is `None`.
pub(super) type FusedKernels = Mutex<FxHashMap<Vec<u64>, Option<Function>>>;

impl Kernels {
    fn compile_fused(
        &self,
        parts: &[(&Part, Function)],
        label: &str,
        entered: &Entered,
    ) -> Result<Function> {
        let _lap = observe::on_host(Category::Compilation, label);
        let leader = Fusible::leader(parts.iter().map(|(part, _)| &part.shape));
        let mut printed = Vec::new();
        for (Part { prepared, shape }, _) in parts {
            printed.push(print::Part {
                program: &prepared.program,
                profile: &prepared.profile,
                variant: shape.variant_under(&parts[leader].0.shape, prepared.program.syntax),
                passed: shape.variant.read_only,
            });
        }
        let name = print::entry_name(label);
        let source = fused_program(&printed, leader, &name);
        let [function] = self.load(&source, Math::Exact, [&name], entered)?;
        // SAFETY: its entry point begins with `await_turn`.
        Ok(unsafe { self.starting_early(function) })
    }
}

impl BatchKernels for Kernels {
    fn fused(
        &self,
        parts: &[(&Part, Function)],
        label: &str,
        entered: &Entered,
    ) -> Option<Function> {
        let key: Vec<u64> = parts.iter().map(|(_, function)| function.id()).collect();
        let fused = self.fused.lock();
        if let Some(&known) = fused.get(&key) {
            return known;
        }
        // Loading a kernel waits for the whole GPU, which a closed gate would make a wait for ever.
        if fused.len() >= MAX_FUSED_KERNELS || self.gates.load(Ordering::Relaxed) > 0 {
            return None;
        }
        // Two threads may both compile it meanwhile. The first to finish wins.
        drop(fused);
        let compiled = self.compile_fused(parts, label, entered);
        if let Err(error) = &compiled {
            // Each part has been compiled by itself, so this only costs the gain.
            eprintln!("kokkos: the kernels `{label}` stay unfused: {error}");
        }
        *self.fused.lock().entry(key).or_insert(compiled.ok())
    }

    fn collect(&self, entered: &Entered) -> Result<Function> {
        Ok(self.utilities(entered)?.collect)
    }
}
