//! Ordinary host memory.

use super::{Location, Memory};
use crate::base::{Error, ErrorKind, Result};
use std::alloc;
use std::ptr::NonNull;

/// From this size on, a block is worth the system calls that check its size and ask for huge pages.
const LARGE: usize = 16 << 20;

/// The global allocator's memory.
#[derive(Debug)]
pub struct HostMemory;

impl HostMemory {
    /// Refuses a block that the machine could never hold, or that the job's limit has no room for.
    /// An overcommitting kernel would grant it, and kill the process when it is filled.
    pub fn check_fits(bytes: usize) -> Result<()> {
        if bytes >= LARGE
            && let Some(advice) = system::shortage(bytes)
        {
            return Err(Error::new(ErrorKind::OutOfMemory, advice));
        }
        Ok(())
    }
}

impl Memory for HostMemory {
    fn location(&self) -> Location {
        Location::Host
    }

    fn allocate(&self, layout: alloc::Layout) -> Result<NonNull<u8>> {
        assert!(layout.size() > 0);
        Self::check_fits(layout.size())?;
        // SAFETY: the layout is not empty.
        let block = unsafe { alloc::alloc(layout) };
        let Some(block) = NonNull::new(block) else {
            let message = "memory is exhausted; drop other views or use smaller extents";
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        };
        if layout.size() >= LARGE {
            system::prefer_huge_pages(block, layout.size());
        }
        Ok(block)
    }

    unsafe fn free(&self, block: NonNull<u8>, layout: alloc::Layout) {
        // SAFETY: the caller promises that `allocate` gave this block for this layout.
        unsafe { alloc::dealloc(block.as_ptr(), layout) }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use crate::runtime::memory::cgroup::Cgroup;
    use std::path::Path;
    use std::ptr::NonNull;
    use std::sync::OnceLock;

    /// Why there is no room for `bytes`, if the system tells that there is none.
    pub(super) fn shortage(bytes: usize) -> Option<String> {
        static CGROUPS: OnceLock<Vec<Cgroup>> = OnceLock::new();
        // SAFETY: the struct holds only integers, for which zero is valid.
        let mut info: libc::sysinfo = unsafe { std::mem::zeroed() };
        // SAFETY: the call only fills the struct in.
        if unsafe { libc::sysinfo(&mut info) } != 0 {
            return None;
        }
        let unit = info.mem_unit as usize;
        let swap = unit.saturating_mul(info.totalswap as usize);
        let total = unit
            .saturating_mul(info.totalram as usize)
            .saturating_add(swap);
        if bytes > total {
            return Some(format!(
                "the machine has only {total} bytes; use smaller extents"
            ));
        }
        for group in CGROUPS.get_or_init(|| Cgroup::all(Path::new("/"), swap)) {
            let used = group.used();
            if bytes > group.limit.saturating_sub(used) {
                return Some(format!(
                    "this job's cgroup allows {} bytes, of which {used} are in use; ask Slurm or \
                     Docker for more memory, or use smaller extents",
                    group.limit
                ));
            }
        }
        None
    }

    /// Asks for huge pages, which make first touches and address translation cheaper. It is only
    /// advice, so a refusal is ignored.
    pub(super) fn prefer_huge_pages(block: NonNull<u8>, bytes: usize) {
        const HUGE_PAGE: usize = 2 << 20;
        // The advice is for the whole huge pages that lie within the block.
        let skipped = block.align_offset(HUGE_PAGE);
        let start = block.as_ptr().wrapping_add(skipped);
        let length = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies within the block, and the advice leaves its contents alone.
        unsafe { libc::madvise(start.cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub(super) fn shortage(_: usize) -> Option<String> {
        None
    }

    pub(super) fn prefer_huge_pages(_: std::ptr::NonNull<u8>, _: usize) {}
}
