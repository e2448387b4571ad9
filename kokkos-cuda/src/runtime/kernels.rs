//! The kernels that a device has loaded. A launch after the first finds its own by type alone.

use super::device::Entered;
use super::driver::{Handle, Stream, call};
use super::launch::Reduce;
use crate::codegen::{self, Check, ENTRY_NAME, Reducing, Site, UTILITIES};
use crate::compile::Compiler;
use crate::shape::{Profile, Variant};
use cudarc::driver::sys;
use kokkos_core::Result;
use kokkos_core::ir::syntax::Math;
use kokkos_core::ir::{Description, Encoder};
use kokkos_core::kernel::AnyBody;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::ffi::CString;
use std::ptr;

/// An entry point with one parameter. Modules are never unloaded.
#[derive(Clone, Copy)]
pub(super) struct Function(Handle<sys::CUfunc_st>);

impl Function {
    /// # Safety
    /// `argument` is the function's parameter, and what it points at is valid while the function runs.
    pub(super) unsafe fn launch(
        self,
        stream: Stream,
        blocks: u32,
        threads: u32,
        shared_bytes: u32,
        argument: &[u8],
    ) -> Result<()> {
        let mut parameters = [argument.as_ptr().cast_mut().cast()];
        // SAFETY: the caller's promise. The driver copies the parameter before it returns.
        unsafe {
            call!(cuLaunchKernel(
                self.0.0,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                stream.0,
                parameters.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Loaded {
    pub(super) function: Function,
    pub(super) sites: &'static [Site],
    pub(super) prints: bool,
}

/// One kernel in one pattern, and the variants of it that have been needed.
pub(super) struct Entry {
    pub(super) profile: Profile,
    /// How many addresses its pattern takes.
    pub(super) targets: usize,
    description: Description,
    reducing: Option<Reducing>,
    variants: Mutex<Vec<(Variant, Loaded)>>,
}

#[derive(Clone, Copy)]
pub(super) struct Utilities {
    pub(super) upload: Function,
    pub(super) fill: Function,
}

pub(super) struct Kernels {
    compiler: Compiler,
    entries: RwLock<FxHashMap<(TypeId, Option<TypeId>), &'static Entry>>,
    utilities: Mutex<Option<Utilities>>,
}

impl Kernels {
    pub(super) fn new(compiler: Compiler) -> Self {
        Self { compiler, entries: RwLock::default(), utilities: Mutex::default() }
    }

    pub(super) fn entry(&self, body: &dyn AnyBody, reduce: Option<&Reduce<'_>>) -> &'static Entry {
        let key = (body.id(), reduce.map(|reduce| reduce.reducer));
        if let Some(entry) = self.entries.read().get(&key) {
            return entry;
        }
        let (description, reducing) = (body.describe(), reduce.map(|reduce| (reduce.describe)()));
        let mut captures = Encoder::default();
        body.encode(&mut captures);
        let profile = Profile::of(
            &description,
            captures.bytes().len(),
            reducing.as_ref().map(|reducing| &reducing.partial),
        );
        let targets = reducing.as_ref().map_or(0, Reducing::targets);
        let entry = Entry { profile, targets, description, reducing, variants: Mutex::default() };
        self.entries.write().entry(key).or_insert_with(|| Box::leak(Box::new(entry)))
    }

    pub(super) fn variant(
        &self,
        entry: &Entry,
        variant: Variant,
        enter: impl FnOnce() -> Result<Entered>,
    ) -> Result<Loaded> {
        let mut variants = entry.variants.lock();
        if let Some(&(_, loaded)) = variants.iter().find(|(known, _)| *known == variant) {
            return Ok(loaded);
        }
        let program =
            codegen::generate(&entry.description, entry.reducing.as_ref(), &entry.profile, variant)?;
        let [function] =
            self.load(&program.source, entry.description.syntax.math, [ENTRY_NAME], &enter()?)?;
        let prints = program.sites.iter().any(|site| matches!(site.check, Check::Print { .. }));
        let loaded = Loaded { function, prints, sites: program.sites.leak() };
        variants.push((variant, loaded));
        Ok(loaded)
    }

    pub(super) fn utilities(&self, entered: &Entered) -> Result<Utilities> {
        let mut utilities = self.utilities.lock();
        if let Some(loaded) = *utilities {
            return Ok(loaded);
        }
        let [upload, fill] = self.load(UTILITIES, Math::Exact, ["upload", "fill"], entered)?;
        Ok(*utilities.insert(Utilities { upload, fill }))
    }

    fn load<const N: usize>(
        &self,
        source: &str,
        math: Math,
        names: [&str; N],
        _: &Entered,
    ) -> Result<[Function; N]> {
        let cubin = self.compiler.compile(source, math)?;
        let (mut module, mut functions) = (ptr::null_mut(), [Function(Handle(ptr::null_mut())); N]);
        // SAFETY: the context is current, and the image is NVRTC's own or has passed its checksum.
        unsafe { call!(cuModuleLoadData(&mut module, cubin.as_ptr().cast()))? };
        for (function, name) in functions.iter_mut().zip(names) {
            let name = CString::new(name).expect("entry points have plain names");
            // SAFETY: the module was loaded above.
            unsafe { call!(cuModuleGetFunction(&mut function.0.0, module, name.as_ptr()))? };
        }
        Ok(functions)
    }
}
