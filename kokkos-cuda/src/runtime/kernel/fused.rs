//! The fused kernels that a device has loaded.

use super::Kernels;
use crate::print::{self, fused_program, one_block_program};
use crate::runtime::driver::{Entered, Function};
use crate::runtime::stream::{BatchKernels, DiscardedGraphs, Part, Sharing};
use kokkos_core::Result;
use kokkos_core::observe::{self, Category};
use kokkos_ir::syntax::Math;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering;

/// No kernel is ever unloaded, so beyond this many, further ones stay apart.
const MAX_FUSED_KERNELS: usize = 256;

/// By the functions of their parts, and how those share the launch. One that NVRTC or the driver
/// has refused is `None`.
pub(super) type FusedKernels = Mutex<FxHashMap<(Vec<u64>, Sharing), Option<Function>>>;

impl Kernels {
    fn compile_fused(
        &self,
        parts: &[(&Part, Function)],
        sharing: Sharing,
        label: &str,
        entered: &Entered,
    ) -> Result<Function> {
        let _lap = observe::on_host(Category::Compilation, label);
        let mut printed = Vec::new();
        for (Part { prepared, shape }, _) in parts {
            let variant = match sharing {
                Sharing::LedBy(leader) => {
                    shape.variant_under(&parts[leader].0.shape, prepared.program.syntax)
                }
                Sharing::OneBlock => shape.variant_in_one_block(),
            };
            printed.push(print::Part {
                program: &prepared.program,
                profile: &prepared.profile,
                variant,
                passed: shape.variant.read_only,
            });
        }
        let name = print::entry_name(label);
        let source = match sharing {
            Sharing::LedBy(leader) => fused_program(&printed, leader, &name),
            Sharing::OneBlock => one_block_program(&printed, &name),
        };
        let [function] = self.load(&source, Math::Exact, [&name], entered)?;
        // SAFETY: its entry point begins with `await_turn`.
        Ok(unsafe { self.starting_early(function) })
    }
}

impl BatchKernels for Kernels {
    fn fused(
        &self,
        parts: &[(&Part, Function)],
        sharing: Sharing,
        label: &str,
        entered: &Entered,
    ) -> Option<Function> {
        let functions = parts.iter().map(|(_, function)| function.id());
        let key = (functions.collect(), sharing);
        let fused = self.fused.lock();
        if let Some(&known) = fused.get(&key) {
            return known;
        }
        // Loading a kernel waits for the whole GPU.
        if fused.len() >= MAX_FUSED_KERNELS || !self.may_wait_for_gpu() {
            return None;
        }
        // Two threads may both compile it meanwhile. The first to finish wins.
        drop(fused);
        let compiled = self.compile_fused(parts, sharing, label, entered);
        if let Err(error) = &compiled {
            // Each part has been compiled by itself, so this only costs the gain.
            eprintln!("kokkos: the kernels `{label}` stay unfused: {error}");
        }
        *self.fused.lock().entry(key).or_insert(compiled.ok())
    }

    fn collect(&self, entered: &Entered) -> Result<Function> {
        Ok(self.utilities(entered)?.collect)
    }

    fn discarded_graphs(&self) -> &DiscardedGraphs {
        &self.discarded_graphs
    }

    fn may_wait_for_gpu(&self) -> bool {
        self.gates.load(Ordering::Relaxed) == 0
    }
}
