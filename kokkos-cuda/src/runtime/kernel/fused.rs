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
        let mut fused = self.fused.lock();
        // Loading a kernel waits for the whole GPU, which a closed gate would make a wait for ever.
        let may_load = fused.len() < MAX_FUSED_KERNELS && self.gates.load(Ordering::Relaxed) == 0;
        if !may_load && !fused.contains_key(&key) {
            return None;
        }
        // The parts have each been compiled, so a failure here only costs the gain.
        let compile = || self.compile_fused(parts, label, entered).ok();
        *fused.entry(key).or_insert_with(compile)
    }

    fn advance(&self, entered: &Entered) -> Result<Function> {
        Ok(self.utilities(entered)?.advance)
    }
}
