//! What the driver says of the GPUs, which needs no context.

use crate::compile;
use crate::runtime::device::{Device, unavailable};
use crate::runtime::driver::{self, call};
use cudarc::driver::sys::{CUdevice, CUdevice_attribute as Attribute};
use kokkos_core::Result;
use std::ffi::CStr;
use std::path::PathBuf;

/// A GPU, usable or not.
#[derive(Clone, Copy)]
pub(crate) struct Gpu(pub(crate) CUdevice);

impl Gpu {
    fn count() -> Result<usize> {
        driver::initialise()?;
        let mut count = 0;
        // SAFETY: the driver is loaded.
        unsafe { call!(cuDeviceGetCount(&mut count)) }.map(|()| count as usize)
    }

    pub(crate) fn get(ordinal: usize) -> Result<Self> {
        let (count, mut handle) = (Self::count()?, 0);
        if ordinal >= count {
            let message = format!(
                "there is no such device; {count} can be seen, so choose an ordinal below {count}"
            );
            return Err(unavailable(message));
        }
        // SAFETY: the driver is loaded.
        unsafe { call!(cuDeviceGet(&mut handle, ordinal as i32)) }.map(|()| Self(handle))
    }

    pub(crate) fn name(self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the handle is a device, and the call is told the room.
        unsafe {
            call!(cuDeviceGetName(
                name.as_mut_ptr().cast(),
                name.len() as i32,
                self.0
            ))?
        };
        Ok(CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned())
    }

    pub(crate) fn attribute(self, attribute: Attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the handle is a device.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, self.0)) }.map(|()| value)
    }

    /// 90 for sm_90.
    pub(crate) fn architecture(self) -> Result<i32> {
        Ok(
            10 * self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        )
    }

    /// The ordinals of the other GPUs whose memory it can access.
    pub(crate) fn peers(self) -> Result<Vec<usize>> {
        let mut peers = Vec::new();
        for ordinal in 0..Self::count()? {
            let (other, mut can_access) = (Self::get(ordinal)?, 0);
            if other.0 != self.0 {
                // SAFETY: both handles are devices.
                unsafe { call!(cuDeviceCanAccessPeer(&mut can_access, self.0, other.0))? };
            }
            peers.extend((can_access != 0).then_some(ordinal));
        }
        Ok(peers)
    }

    fn report(ordinal: usize) -> Result<GpuReport> {
        let (card, mut memory_bytes) = (Self::get(ordinal)?, 0);
        // SAFETY: the handle is a device.
        unsafe { call!(cuDeviceTotalMem_v2(&mut memory_bytes, card.0))? };
        Ok(GpuReport {
            name: card.name()?,
            architecture: card.architecture()?,
            processors: card.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            memory_bytes,
            peers: card.peers()?,
            usable: Device::get(ordinal).map(drop),
        })
    }
}

/// One GPU.
#[derive(Debug)]
pub struct GpuReport {
    /// Its model.
    pub name: String,
    /// 90 for sm_90.
    pub architecture: i32,
    /// Its multiprocessors.
    pub processors: i32,
    /// Its memory.
    pub memory_bytes: usize,
    /// The GPUs whose memory it can access.
    pub peers: Vec<usize>,
    /// Why it cannot run kernels, if it cannot.
    pub usable: Result<()>,
}

/// What this back end finds on the machine. Each error gives the cure.
#[derive(Debug)]
pub struct Survey {
    /// The newest CUDA version that the driver supports.
    pub driver: Result<(i32, i32)>,
    /// The version and the file of the NVRTC that the first GPU would use.
    pub nvrtc: Result<((i32, i32), PathBuf)>,
    /// By ordinal.
    pub gpus: Vec<Result<GpuReport>>,
}

impl Survey {
    /// Loads the libraries and asks them.
    pub fn take() -> Self {
        let (driver, gpus) = (
            driver::initialise(),
            Vec::from_iter((0..Self::gpu_count()).map(Gpu::report)),
        );
        let architecture = gpus.iter().flatten().next().map(|gpu| gpu.architecture);
        let nvrtc = compile::find_nvrtc(
            architecture,
            driver.as_ref().map_or(i32::MAX, |version| version.0),
        );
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
