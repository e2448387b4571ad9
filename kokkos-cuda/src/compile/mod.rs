//! From CUDA C++ to machine code, through NVRTC and a cache on disk. Nothing here needs a GPU.

mod disk_cache;
mod locate;
mod nvrtc;

pub(crate) use locate::find as find_nvrtc;

use disk_cache::DiskCache;
use kokkos_core::{Error, ErrorKind, Result, env};
use kokkos_ir::syntax::Math;
use nvrtc::Nvrtc;

/// The first keeps subnormal numbers, as the CPU does.
const OPTIONS: [&str; 4] = [
    "--ftz=false",
    "--std=c++17",
    "--device-as-default-execution-space",
    "--disable-warnings",
];

fn math_option(math: Math) -> &'static str {
    match math {
        Math::Exact => "--fmad=false",
        Math::Contract => "--fmad=true",
        Math::Fast => "--use_fast_math",
    }
}

pub(crate) struct Compiler {
    nvrtc: Nvrtc,
    options: Vec<String>,
    cache: Option<DiskCache>,
}

impl Compiler {
    /// For a GPU of `architecture` (90 for sm_90), whose driver runs code up to CUDA `newest_major`.
    pub(crate) fn new(architecture: i32, newest_major: i32) -> Result<Self> {
        let nvrtc = find_nvrtc(Some(architecture), newest_major)?;
        let mut options = OPTIONS.map(String::from).to_vec();
        options.push(format!("--gpu-architecture=sm_{architecture}"));
        Ok(Self {
            nvrtc,
            options,
            cache: DiskCache::open(),
        })
    }

    /// The CUBIN of `source`.
    pub(crate) fn compile(&self, source: &str, math: Math) -> Result<Vec<u8>> {
        let options = [&[math_option(math).into()], &self.options[..]].concat();
        let key = DiskCache::key(&format!("{:?} {:?}\n{source}", self.nvrtc.version, options));
        dump(&key, source)?;
        if let Some(cubin) = self.cache.as_ref().and_then(|cache| cache.load(&key)) {
            return Ok(cubin);
        }
        let cubin = self.nvrtc.compile(source, &options)?;
        if let Some(cache) = &self.cache {
            cache.store(&key, &cubin);
        }
        Ok(cubin)
    }
}

fn dump(key: &str, source: &str) -> Result<()> {
    let Some(folder) = env::path("KOKKOS_DUMP_CUDA") else {
        return Ok(());
    };
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(folder.join(format!("{key}.cu")), source));
    written.map_err(|error| {
        let message = format!(
            "KOKKOS_DUMP_CUDA is {folder:?}: {error}; set it to a writable folder, or unset it"
        );
        Error::new(ErrorKind::Environment, message)
    })
}
