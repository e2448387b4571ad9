//! The kernels that a device has loaded. A launch after the first finds its own by type alone.

use super::fused::FusedKernels;
use crate::argument::Reduce;
use crate::compile::Compiler;
use crate::prepared::{self, Optimised, Prepared};
use crate::print::{self, UTILITIES};
use crate::runtime::driver::{Entered, Function, Module};
use crate::runtime::stream::DiscardedGraphs;
use crate::shape::{Capacity, LaunchKind, Variant};
use crate::special::{Forms, Specialising};
use kokkos_core::Result;
use kokkos_core::backend::Launch;
use kokkos_core::kernel::AnyBody;
use kokkos_core::observe::{self, Category};
use kokkos_ir::syntax::Math;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::sync::atomic::AtomicUsize;

/// One form of a kernel, and the variants of it that have been needed.
pub(crate) struct Entry {
    pub(crate) prepared: Prepared,
    pub(crate) prints: bool,
    variants: Mutex<Vec<(Variant, Function)>>,
}

impl From<Prepared> for Entry {
    fn from(prepared: Prepared) -> Self {
        Self {
            prints: prepared.program.prints(),
            prepared,
            variants: Mutex::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Utilities {
    pub(crate) upload: Function,
    pub(crate) fill: Function,
    pub(crate) copy: Function,
    pub(crate) transpose: Function,
    pub(crate) collect: Function,
}

/// The body, the kind of launch, the reducer with its index, and the class of the proven checks.
type Key = (TypeId, LaunchKind, Option<TypeId>, Option<usize>);

pub(crate) struct Kernels {
    compiler: Compiler,
    capacity: Capacity,
    specialising: Specialising,
    /// Whether the GPU can start a kernel before the one in front has ended.
    starts_early: bool,
    pub(super) fused: FusedKernels,
    pub(super) discarded_graphs: DiscardedGraphs,
    /// How many of the device's streams tests are keeping from running.
    pub(crate) gates: AtomicUsize,
    forms: RwLock<FxHashMap<Key, &'static Forms<Entry>>>,
    utilities: Mutex<Option<Utilities>>,
    /// By the logarithm of the key's size, and whether there are values.
    sorters: Mutex<[[Option<[Function; 3]>; 2]; 4]>,
}

impl Kernels {
    pub(crate) fn new(compiler: Compiler, capacity: Capacity, starts_early: bool) -> Result<Self> {
        Ok(Self {
            compiler,
            capacity,
            starts_early,
            fused: FusedKernels::default(),
            discarded_graphs: DiscardedGraphs::default(),
            gates: AtomicUsize::new(0),
            specialising: Specialising::from_environment()?,
            forms: RwLock::default(),
            utilities: Mutex::default(),
            sorters: Mutex::default(),
        })
    }

    /// The form of a kernel that suits `launch`, and so any other with the same integers and
    /// views. It lives as long as the process, as its code does.
    #[inline]
    pub(crate) fn entry(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reduce: Option<&Reduce<'_>>,
    ) -> Result<&'static Entry> {
        self.forms(launch, body, reduce)?.get(launch, body)
    }

    /// The first call for a kernel lowers it.
    fn forms(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reduce: Option<&Reduce<'_>>,
    ) -> Result<&'static Forms<Entry>> {
        let kind = reduce.map_or(LaunchKind::For, Reduce::kind);
        let key = (
            body.id(),
            kind,
            reduce.map(|reduce| reduce.reducer),
            launch.proof_class(),
        );
        if let Some(forms) = self.forms.read().get(&key) {
            return Ok(forms);
        }
        // No lock is held meanwhile, so two threads may both do this. The first to finish wins.
        let reducing = reduce.map(|reduce| (reduce.describe)());
        let program = prepared::compile(body, reducing.as_ref(), launch.proven())?;
        let forms = Forms::new(Optimised::new(program, body, kind)?, self.specialising);
        Ok(self
            .forms
            .write()
            .entry(key)
            .or_insert_with(|| Box::leak(Box::new(forms))))
    }

    /// The first call for a variant compiles and loads it, and names it after `label`.
    pub(crate) fn variant(
        &self,
        entry: &Entry,
        variant: Variant,
        label: &str,
        enter: impl FnOnce() -> Result<Entered>,
    ) -> Result<Function> {
        let mut variants = entry.variants.lock();
        if let Some(&(_, function)) = variants.iter().find(|(known, _)| *known == variant) {
            return Ok(function);
        }
        let _lap = observe::on_host(Category::Compilation, label);
        let name = print::entry_name(label);
        let source = entry.prepared.source(&name, variant)?;
        let math = entry.prepared.program.syntax.math;
        let entered = enter()?;
        let [function] = self.load(&source, math, [&name], &entered)?;
        if variant.has_large_shared {
            function.allow_shared_bytes(self.capacity.large_shared_bytes(), &entered)?;
        }
        // SAFETY: the entry point of every user's kernel begins with `await_turn`.
        let function = unsafe { self.starting_early(function) };
        variants.push((variant, function));
        Ok(function)
    }

    pub(crate) fn utilities(&self, entered: &Entered) -> Result<Utilities> {
        let mut utilities = self.utilities.lock();
        if let Some(loaded) = *utilities {
            return Ok(loaded);
        }
        let names = ["upload", "fill", "copy", "transpose", "collect"];
        let functions = self.load(UTILITIES, Math::Exact, names, entered)?;
        // SAFETY: each of them begins by waiting.
        let [upload, fill, copy, transpose, collect] =
            functions.map(|function| unsafe { self.starting_early(function) });
        Ok(*utilities.insert(Utilities {
            upload,
            fill,
            copy,
            transpose,
            collect,
        }))
    }

    /// Lets `function` start early, if the GPU can.
    ///
    /// # Safety
    /// It calls `gpu::wait_for_earlier_work` before it touches memory.
    pub(super) unsafe fn starting_early(&self, function: Function) -> Function {
        if !self.starts_early {
            return function;
        }
        // SAFETY: the caller's promise.
        unsafe { function.starting_early() }
    }

    /// The three steps of a pass over keys of this size.
    pub(crate) fn sorter(
        &self,
        key_bytes: usize,
        has_values: bool,
        entered: &Entered,
    ) -> Result<[Function; 3]> {
        let mut sorters = self.sorters.lock();
        let sorter = &mut sorters[key_bytes.ilog2() as usize][usize::from(has_values)];
        if let Some(loaded) = *sorter {
            return Ok(loaded);
        }
        let source = print::sort_source(key_bytes, has_values);
        let names = ["count_digits", "sum_counts", "move_keys"];
        Ok(*sorter.insert(self.load(&source, Math::Exact, names, entered)?))
    }

    pub(super) fn load<const N: usize>(
        &self,
        source: &str,
        math: Math,
        names: [&str; N],
        entered: &Entered,
    ) -> Result<[Function; N]> {
        let cubin = self.compiler.compile(source, math)?;
        // SAFETY: the image is NVRTC's own, or has passed its checksum.
        let module = unsafe { Module::load(&cubin, entered)? };
        module.functions(names)
    }
}
