//! Reads and writes at an offset, through the page cache or around it.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

/// What `O_DIRECT` needs of offsets, sizes and addresses, on every common disk.
pub(super) const BLOCK: usize = 4096;

pub(super) struct Disk {
    pub(super) cached: File,
    pub(super) uncached: Option<File>,
}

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

#[cfg(unix)]
use std::os::unix::fs::FileExt;

/// Windows has the same calls under other names.
#[cfg(windows)]
trait FileExt: std::os::windows::fs::FileExt {
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
        self.seek_read(bytes, offset)
    }

    fn write_all_at(&self, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
        while !bytes.is_empty() {
            let written = Some(self.seek_write(bytes, offset)?)
                .filter(|&len| len > 0)
                .ok_or(io::ErrorKind::WriteZero)?;
            (bytes, offset) = (&bytes[written..], offset + written as u64);
        }
        Ok(())
    }
}

#[cfg(windows)]
impl FileExt for File {}

/// Fills at least `needed` bytes.
fn read_at_least(file: &File, bytes: &mut [u8], needed: usize, offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < needed {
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
            (offset % BLOCK as u64) as usize
        } else {
            0
        }
    }

    /// Reads `len` bytes into `buffer`, from its [`skew`](Self::skew) on. For `O_DIRECT`, the buffer is aligned
    /// and has room for whole blocks.
    pub(super) fn read(&self, buffer: &mut [u8], len: usize, offset: u64) -> io::Result<()> {
        let Some(uncached) = &self.uncached else {
            return read_at_least(&self.cached, &mut buffer[..len], len, offset);
        };
        let skew = self.skew(offset);
        let blocks = &mut buffer[..(skew + len).next_multiple_of(BLOCK)];
        // After a short read the next would be unaligned, so the cache finishes it, or tells where the file ends.
        let done = uncached
            .read_at(blocks, offset - skew as u64)?
            .clamp(skew, skew + len);
        read_at_least(
            &self.cached,
            &mut blocks[done..skew + len],
            skew + len - done,
            offset + (done - skew) as u64,
        )
    }

    /// For `O_DIRECT`, `bytes` start at the [`skew`](Self::skew) of an aligned buffer. The parts of blocks at
    /// their ends go through the cache, which keeps their neighbours.
    pub(super) fn write(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let Some(uncached) = &self.uncached else {
            return self.cached.write_all_at(bytes, offset);
        };
        let (head, rest) = bytes.split_at(((BLOCK - self.skew(offset)) % BLOCK).min(bytes.len()));
        let (blocks, tail) = rest.split_at(rest.len() / BLOCK * BLOCK);
        self.cached.write_all_at(head, offset)?;
        uncached.write_all_at(blocks, offset + head.len() as u64)?;
        self.cached
            .write_all_at(tail, offset + (head.len() + blocks.len()) as u64)
    }
}
