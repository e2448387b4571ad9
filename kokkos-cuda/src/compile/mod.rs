//! From CUDA C++ to machine code, through NVRTC and a cache on disk. Nothing here needs a GPU.

mod disk_cache;
mod locate;
mod nvrtc;

use disk_cache::DiskCache;
use kokkos_core::{Error, ErrorKind, Result, env};
use nvrtc::Nvrtc;

/// The first four keep arithmetic exactly as on the CPU.
const OPTIONS: [&str; 7] = [
    "--fmad=false",
    "--ftz=false",
    "--prec-div=true",
    "--prec-sqrt=true",
    "--std=c++17",
    "--device-as-default-execution-space",
    "--disable-warnings",
];

pub(crate) struct Compiler {
    nvrtc: Nvrtc,
    options: Vec<String>,
    cache: Option<DiskCache>,
}

impl Compiler {
    /// For a GPU of `architecture` (90 for sm_90), whose driver runs code up to CUDA `newest_major`.
    pub(crate) fn new(architecture: i32, newest_major: i32) -> Result<Self> {
        let nvrtc = locate::find(architecture, newest_major)?;
        let mut options = OPTIONS.map(String::from).to_vec();
        options.push(format!("--gpu-architecture=sm_{architecture}"));
        Ok(Self { nvrtc, options, cache: DiskCache::open() })
    }

    /// The CUBIN of `source`.
    pub(crate) fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let key = DiskCache::key(&format!("{:?} {:?}\n{source}", self.nvrtc.version, self.options));
        dump(&key, source)?;
        if let Some(cubin) = self.cache.as_ref().and_then(|cache| cache.load(&key)) {
            return Ok(cubin);
        }
        let cubin = self.nvrtc.compile(source, &self.options)?;
        if let Some(cache) = &self.cache {
            cache.store(&key, &cubin);
        }
        Ok(cubin)
    }
}

fn dump(key: &str, source: &str) -> Result<()> {
    let Some(folder) = env::path("KOKKOS_DUMP_CUDA") else { return Ok(()) };
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(folder.join(format!("{key}.cu")), source));
    written.map_err(|error| {
        let message =
            format!("KOKKOS_DUMP_CUDA is {folder:?}: {error}; set it to a writable folder, or unset it");
        Error::new(ErrorKind::Environment, message)
    })
}
