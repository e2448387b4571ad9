//! What the driver says of a GPU. None of it needs a context.

use super::initialise;
use super::status::call;
use cudarc::driver::sys::{CUdevice, CUdevice_attribute as Attribute};
use kokkos_core::{Error, ErrorKind, Result};
use std::ffi::CStr;

/// A GPU, usable or not.
#[derive(Clone, Copy)]
pub(crate) struct Gpu(pub(super) CUdevice);

impl Gpu {
    /// How many GPUs this process can see.
    pub(crate) fn count() -> Result<usize> {
        initialise()?;
        let mut count = 0;
        // SAFETY: the driver is loaded.
        unsafe { call!(cuDeviceGetCount(&mut count))? };
        Ok(count as usize)
    }

    pub(crate) fn get(ordinal: usize) -> Result<Self> {
        let count = Self::count()?;
        if ordinal >= count {
            let message = format!(
                "there is no such device; {count} can be seen, so choose an ordinal below {count}"
            );
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let mut handle = 0;
        // SAFETY: the driver is loaded.
        unsafe { call!(cuDeviceGet(&mut handle, ordinal as i32))? };
        Ok(Self(handle))
    }

    /// The name of its model.
    pub(crate) fn name(self) -> Result<String> {
        let mut buffer = [0u8; 256];
        let room = buffer.len() as i32;
        // SAFETY: the handle is a device, and the call is told the room.
        unsafe { call!(cuDeviceGetName(buffer.as_mut_ptr().cast(), room, self.0))? };
        let name = CStr::from_bytes_until_nul(&buffer).unwrap_or_default();
        Ok(name.to_string_lossy().into_owned())
    }

    /// Its compute capability: 90 for sm_90.
    pub(crate) fn architecture(self) -> Result<i32> {
        let major = self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(10 * major + minor)
    }

    pub(crate) fn has_memory_pools(self) -> Result<bool> {
        Ok(self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0)
    }

    /// How many multiprocessors it has.
    pub(crate) fn processors(self) -> Result<i32> {
        self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
    }

    /// The shared memory that a block can have, if its function asks for that.
    pub(crate) fn most_shared_bytes(self) -> Result<i32> {
        self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
    }

    /// How many threads can be resident on one multiprocessor.
    pub(crate) fn threads_per_processor(self) -> Result<i32> {
        self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)
    }

    /// The size of its L2 cache.
    pub(crate) fn cache_bytes(self) -> Result<i32> {
        self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
    }

    /// The size of its memory.
    pub(crate) fn memory_bytes(self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the handle is a device.
        unsafe { call!(cuDeviceTotalMem_v2(&mut bytes, self.0))? };
        Ok(bytes)
    }

    /// The ordinals of the other GPUs whose memory it can access.
    pub(crate) fn peers(self) -> Result<Vec<usize>> {
        let mut peers = Vec::new();
        for ordinal in 0..Self::count()? {
            let other = Self::get(ordinal)?;
            if other.0 == self.0 {
                continue;
            }
            let mut can_access = 0;
            // SAFETY: both handles are devices.
            unsafe { call!(cuDeviceCanAccessPeer(&mut can_access, self.0, other.0))? };
            if can_access != 0 {
                peers.push(ordinal);
            }
        }
        Ok(peers)
    }

    fn attribute(self, attribute: Attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the handle is a device.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, self.0))? };
        Ok(value)
    }
}
