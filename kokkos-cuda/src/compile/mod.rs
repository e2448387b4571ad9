//! From CUDA C++ to machine code, through NVRTC and a cache on disk. Nothing here needs a GPU.

mod disk_cache;
mod locate;
mod nvrtc;

pub(crate) use locate::find as find_nvrtc;

use disk_cache::DiskCache;
use kokkos_core::{Error, ErrorKind, Result, env};
use kokkos_ir::syntax::Math;
use nvrtc::Nvrtc;
use std::fs;

/// The options of every compilation.
const OPTIONS: [&str; 4] = [
    // This keeps subnormal numbers, as the CPU does.
    "--ftz=false",
    "--std=c++17",
    // With this, functions need no `__device__`.
    "--device-as-default-execution-space",
    "--disable-warnings",
];

/// The option that says whether products and sums may be fused, and functions approximated.
fn math_option(math: Math) -> &'static str {
    match math {
        Math::Exact => "--fmad=false",
        Math::Contract => "--fmad=true",
        Math::Fast => "--use_fast_math",
    }
}

/// Compiles for one architecture.
pub(crate) struct Compiler {
    nvrtc: Nvrtc,
    options: Vec<String>,
    /// There is none if its folder cannot be made.
    cache: Option<DiskCache>,
}

impl Compiler {
    /// A compiler for a GPU of `architecture` (90 for sm_90), whose driver runs code up to CUDA
    /// `newest_major`.
    pub(crate) fn new(architecture: i32, newest_major: i32) -> Result<Self> {
        let nvrtc = find_nvrtc(Some(architecture), newest_major)?;
        let mut options = OPTIONS.map(String::from).to_vec();
        options.push(format!("--gpu-architecture=sm_{architecture}"));
        // This leaves out textures and the like, which saves a tenth of a small kernel's time.
        if nvrtc.version >= (12, 4) {
            options.push(String::from("--minimal"));
        }
        Ok(Self {
            nvrtc,
            options,
            cache: DiskCache::open(),
        })
    }

    /// The machine code of `source`, as a CUBIN image.
    pub(crate) fn compile(&self, source: &str, math: Math) -> Result<Vec<u8>> {
        let mut options = vec![math_option(math).to_owned()];
        options.extend_from_slice(&self.options);
        // The key covers everything that the machine code depends on.
        let key = DiskCache::key(&format!("{:?} {options:?}\n{source}", self.nvrtc.version));
        // This comes first, so that a kernel is dumped even if it is cached or fails to compile.
        dump(&key, source)?;
        if let Some(cache) = &self.cache
            && let Some(cubin) = cache.load(&key)
        {
            return Ok(cubin);
        }
        let cubin = self.nvrtc.compile(source, &options)?;
        if let Some(cache) = &self.cache {
            cache.store(&key, &cubin);
        }
        Ok(cubin)
    }
}

/// Writes `source` to the folder that `KOKKOS_DUMP_CUDA` names, if it is set.
fn dump(key: &str, source: &str) -> Result<()> {
    let Some(folder) = env::destination("KOKKOS_DUMP_CUDA", "kokkos-cuda-dump") else {
        return Ok(());
    };
    let file = folder.join(format!("{key}.cu"));
    let written = fs::create_dir_all(&folder).and_then(|()| fs::write(file, source));
    written.map_err(|error| {
        let message = format!(
            "KOKKOS_DUMP_CUDA is {folder:?}: {error}; set it to a writable folder, or unset it"
        );
        Error::new(ErrorKind::Environment, message)
    })
}
