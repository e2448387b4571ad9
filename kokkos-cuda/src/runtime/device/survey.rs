//! A report on the machine's driver, compiler and GPUs.

use super::Device;
use crate::compile;
use crate::runtime::driver::{self, Gpu};
use kokkos_core::Result;
use std::path::PathBuf;

/// One GPU.
#[derive(Debug)]
pub struct GpuReport {
    /// Its model.
    pub name: String,
    /// Its compute capability: 90 for sm_90.
    pub architecture: i32,
    /// How many multiprocessors it has.
    pub processors: i32,
    /// The size of its memory.
    pub memory_bytes: usize,
    /// The GPUs whose memory it can access.
    pub peers: Vec<usize>,
    /// Why it cannot run kernels, if it cannot.
    pub usable: Result<()>,
}

impl GpuReport {
    fn of(ordinal: usize) -> Result<Self> {
        let gpu = Gpu::get(ordinal)?;
        Ok(Self {
            memory_bytes: gpu.memory_bytes()?,
            name: gpu.name()?,
            architecture: gpu.architecture()?,
            processors: gpu.processors()?,
            peers: gpu.peers()?,
            usable: Device::get(ordinal).map(drop),
        })
    }
}

/// What this back end finds on the machine. Each error gives the cure.
#[derive(Debug)]
pub struct Survey {
    /// The newest CUDA version that the driver supports.
    pub driver: Result<(i32, i32)>,
    /// The version and the file of the NVRTC that the first GPU would use.
    pub nvrtc: Result<((i32, i32), PathBuf)>,
    /// The GPUs, by ordinal.
    pub gpus: Vec<Result<GpuReport>>,
}

impl Survey {
    /// Loads the libraries and asks them.
    pub fn take() -> Self {
        let driver = driver::initialise();
        let gpus: Vec<_> = (0..Self::gpu_count()).map(GpuReport::of).collect();
        // Without a GPU or a driver to suit, any NVRTC will do.
        let architecture = gpus.iter().flatten().next().map(|gpu| gpu.architecture);
        let newest_major = driver.as_ref().map_or(i32::MAX, |&(major, _)| major);
        let nvrtc = compile::find_nvrtc(architecture, newest_major);
        Self {
            driver,
            nvrtc: nvrtc.map(|nvrtc| (nvrtc.version, nvrtc.path)),
            gpus,
        }
    }

    /// How many GPUs can be seen.
    pub fn gpu_count() -> usize {
        Gpu::count().unwrap_or(0)
    }
}
