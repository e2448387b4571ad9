//! Reads and writes at an offset, through the page cache or around it.
//!
//! `O_DIRECT` moves only whole blocks, to and from aligned memory. So a transfer at any other
//! offset is placed in its buffer as it lies in its block. With blocks of 4096, a transfer of
//! 10,000 bytes at offset 5,000 starts 904 bytes into the buffer, which is called the skew. A read
//! then fetches the blocks `4096..16384`. A write sends only `8192..12288` around the cache, and the
//! two ends through it.

use std::fs::{File, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The block of a file that does not bypass the cache, whose buffers are only aligned for speed.
pub(super) const USUAL_BLOCK: usize = 4096;

/// The system's handles of one file.
pub(super) struct Disk {
    pub(super) cached: File,
    /// The same file opened with `O_DIRECT`, if that was asked for.
    pub(super) uncached: Option<File>,
    /// What `O_DIRECT` needs of offsets, sizes and addresses.
    pub(super) block: usize,
}

/// The block for `O_DIRECT` on `file`. It is at least a page, which has 64 KiB on some Arm machines,
/// since a page that is written partly through the cache and partly around it can lose either part.
#[cfg(target_os = "linux")]
pub(super) fn direct_block(file: &File) -> usize {
    use rustix::fs::{AtFlags, StatxFlags, statx};
    let page = rustix::param::page_size();
    // Kernels before 6.1, and some file systems, leave these fields zero.
    match statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::DIOALIGN) {
        Ok(found) => page.max(found.stx_dio_offset_align.max(found.stx_dio_mem_align) as usize),
        Err(_) => page,
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn direct_block(_: &File) -> usize {
    USUAL_BLOCK
}

/// Opens the file at `path` with `O_DIRECT`.
#[cfg(target_os = "linux")]
pub(super) fn open_uncached(path: &Path, writes: bool) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    OpenOptions::new()
        .read(true)
        .write(writes)
        .custom_flags(rustix::fs::OFlags::DIRECT.bits() as i32)
        .open(path)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn open_uncached(_: &Path, _: bool) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Windows has the same calls under other names.
#[cfg(windows)]
trait FileExt: std::os::windows::fs::FileExt {
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
        self.seek_read(bytes, offset)
    }

    fn write_all_at(&self, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
        while !bytes.is_empty() {
            let written = self.seek_write(bytes, offset)?;
            if written == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            bytes = &bytes[written..];
            offset += written as u64;
        }
        Ok(())
    }
}

#[cfg(windows)]
impl FileExt for File {}

/// Fills `bytes` from `offset` on. If the file is too short, the error says how long it is.
fn read_exact(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match file.read_at(&mut bytes[done..], offset + done as u64) {
            Ok(0) => {
                let end = file.metadata()?.len();
                return Err(io::Error::new(
                    io::ErrorKind::UnexpectedEof,
                    format!("the file has only {end} bytes"),
                ));
            }
            Ok(len) => done += len,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

impl Disk {
    /// Where the byte at `offset` belongs in an aligned buffer.
    pub(super) fn skew(&self, offset: u64) -> usize {
        if self.uncached.is_some() {
            (offset % self.block as u64) as usize
        } else {
            0
        }
    }

    /// Reads `len` bytes into `buffer`, from its [`skew`](Self::skew) on. For `O_DIRECT`, the
    /// buffer is aligned and has room for whole blocks.
    pub(super) fn read(&self, buffer: &mut [u8], len: usize, offset: u64) -> io::Result<()> {
        let Some(uncached) = &self.uncached else {
            return read_exact(&self.cached, &mut buffer[..len], offset);
        };
        let skew = self.skew(offset);
        let end = skew + len;
        let blocks = &mut buffer[..end.next_multiple_of(self.block)];
        let blocks_offset = offset - skew as u64;
        let done = uncached.read_at(blocks, blocks_offset)?.clamp(skew, end);
        // After a short read the next one would be unaligned. So the rest comes through the cache,
        // which also notices if the file has ended.
        read_exact(
            &self.cached,
            &mut blocks[done..end],
            blocks_offset + done as u64,
        )
    }

    /// Writes `bytes`. For `O_DIRECT`, they start at the [`skew`](Self::skew) of an aligned buffer.
    pub(super) fn write(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let Some(uncached) = &self.uncached else {
            return self.cached.write_all_at(bytes, offset);
        };
        let to_next_block = (self.block - self.skew(offset)) % self.block;
        let (head, rest) = bytes.split_at(to_next_block.min(bytes.len()));
        let (blocks, tail) = rest.split_at(rest.len() / self.block * self.block);
        let blocks_offset = offset + head.len() as u64;
        let tail_offset = blocks_offset + blocks.len() as u64;

        // The head and the tail are parts of blocks. The cache keeps the other bytes of those.
        self.cached.write_all_at(head, offset)?;
        uncached.write_all_at(blocks, blocks_offset)?;
        self.cached.write_all_at(tail, tail_offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two files stand for the two ways to one, and so show which way each byte took.
    #[test]
    fn only_whole_blocks_of_any_size_go_around_the_cache() {
        const BLOCK: usize = 1 << 16;
        let disk = Disk {
            cached: tempfile::tempfile().unwrap(),
            uncached: Some(tempfile::tempfile().unwrap()),
            block: BLOCK,
        };
        disk.write(&[1; 3 * BLOCK], 5000).unwrap();
        let mut around = Vec::new();
        io::Read::read_to_end(&mut disk.uncached.as_ref().unwrap(), &mut around).unwrap();
        assert_eq!(around.iter().position(|&byte| byte == 1), Some(BLOCK));
        assert_eq!((around.len(), disk.skew(5000)), (3 * BLOCK, 5000));
    }
}
