//! The kernels that a device has loaded. A launch after the first finds its own by type alone.

use super::Reduce;
use crate::codegen::{self, Check, Site, UTILITIES};
use crate::compile::Compiler;
use crate::runtime::driver::{Entered, Function, Module};
use crate::shape::{Pattern, Profile, Variant};
use kokkos_core::Result;
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use kokkos_core::observe::{self, Category};
use kokkos_ir::syntax::Math;
use kokkos_ir::{Description, Reducing};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::any::TypeId;

#[derive(Clone, Copy)]
pub(crate) struct Loaded {
    pub(crate) function: Function,
    pub(crate) sites: &'static [Site],
    pub(crate) prints: bool,
}

/// One kernel in one pattern, and the variants of it that have been needed.
pub(crate) struct Entry {
    pub(crate) profile: Profile,
    description: Description,
    reducing: Option<Reducing>,
    variants: Mutex<Vec<(Variant, Loaded)>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Utilities {
    pub(crate) upload: Function,
    pub(crate) fill: Function,
    pub(crate) copy: Function,
    pub(crate) transpose: Function,
}

/// The body, the pattern, and the reducer with its index.
type Key = (TypeId, Pattern, Option<TypeId>);

pub(crate) struct Kernels {
    compiler: Compiler,
    entries: RwLock<FxHashMap<Key, &'static Entry>>,
    utilities: Mutex<Option<Utilities>>,
    /// By the logarithm of the key's size, and whether there are values.
    sorters: Mutex<[[Option<[Function; 3]>; 2]; 4]>,
}

impl Kernels {
    pub(crate) fn new(compiler: Compiler) -> Self {
        Self {
            compiler,
            entries: RwLock::default(),
            utilities: Mutex::default(),
            sorters: Mutex::default(),
        }
    }

    pub(crate) fn entry(&self, body: &dyn AnyBody, reduce: Option<&Reduce<'_>>) -> &'static Entry {
        let pattern = reduce.map_or(Pattern::For, Reduce::pattern);
        let key = (body.id(), pattern, reduce.map(|reduce| reduce.reducer));
        if let Some(entry) = self.entries.read().get(&key) {
            return entry;
        }
        let (description, reducing) = (body.describe(), reduce.map(|reduce| (reduce.describe)()));
        let mut captures = Encoder::default();
        body.encode(&mut captures);
        let profile = Profile::of(
            &description,
            captures.bytes().len(),
            pattern,
            reducing.as_ref(),
        );
        let entry = Entry {
            profile,
            description,
            reducing,
            variants: Mutex::default(),
        };
        self.entries
            .write()
            .entry(key)
            .or_insert_with(|| Box::leak(Box::new(entry)))
    }

    pub(crate) fn variant(
        &self,
        entry: &Entry,
        variant: Variant,
        label: &str,
        enter: impl FnOnce() -> Result<Entered>,
    ) -> Result<Loaded> {
        let mut variants = entry.variants.lock();
        if let Some(&(_, loaded)) = variants.iter().find(|(known, _)| *known == variant) {
            return Ok(loaded);
        }
        let (name, _lap) = (
            codegen::entry_name(label),
            observe::on_host(Category::Compilation, label),
        );
        let program = codegen::generate(
            &name,
            &entry.description,
            entry.reducing.as_ref(),
            &entry.profile,
            variant,
        )?;
        let [function] = self.load(
            &program.source,
            entry.description.syntax.math,
            [&name],
            &enter()?,
        )?;
        let prints = program
            .sites
            .iter()
            .any(|site| matches!(site.check, Check::Print { .. }));
        let loaded = Loaded {
            function,
            prints,
            sites: program.sites.leak(),
        };
        variants.push((variant, loaded));
        Ok(loaded)
    }

    pub(crate) fn utilities(&self, entered: &Entered) -> Result<Utilities> {
        let mut utilities = self.utilities.lock();
        if let Some(loaded) = *utilities {
            return Ok(loaded);
        }
        let [upload, fill, copy, transpose] = self.load(
            UTILITIES,
            Math::Exact,
            ["upload", "fill", "copy", "transpose"],
            entered,
        )?;
        Ok(*utilities.insert(Utilities {
            upload,
            fill,
            copy,
            transpose,
        }))
    }

    /// The three steps of a pass over keys of this size.
    pub(crate) fn sorter(
        &self,
        key_bytes: usize,
        has_values: bool,
        entered: &Entered,
    ) -> Result<[Function; 3]> {
        let sorter = &mut self.sorters.lock()[key_bytes.ilog2() as usize][usize::from(has_values)];
        let load = || {
            self.load(
                &codegen::sort_source(key_bytes, has_values),
                Math::Exact,
                ["count_digits", "sum_counts", "move_keys"],
                entered,
            )
        };
        Ok(*sorter.insert(sorter.map_or_else(load, Ok)?))
    }

    fn load<const N: usize>(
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
