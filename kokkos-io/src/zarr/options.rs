//! How arrays are stored, and what saving and loading them may use.

use crate::element::Field;
use crate::failure::invalid;
use kokkos::__private::companion::HostMemory;
use kokkos::Result;

/// The most that a chunk has by default. It is large enough that a file's own cost is small, and
/// small enough to keep many threads busy.
const CHUNK_BYTES: usize = 4 << 20;
/// A thread holds a chunk, and codecs make up to this many copies of it.
pub(super) const COPIES: usize = 3;

/// How one array is stored. By default: uncompressed, in chunks of at most 4 MiB, one to a file.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("data");
/// let options = kokkos_io::ArrayOptions::new().chunks([10, 10]).shards([20, 50]).zstd(3);
/// let checkpoint = kokkos_io::Checkpoint::new(&path).zeros::<f32>("u", &[100, 100], &options)?;
/// checkpoint.save(&space)?.wait()?;
/// assert_eq!(kokkos_io::Store::open(&path)?.info("u")?.shards, Some(vec![20, 50]));
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ArrayOptions {
    chunks: Option<Vec<usize>>,
    shards: Option<Vec<usize>>,
    pub(super) zstd: Option<i32>,
    pub(super) axes: Option<Vec<String>>,
}

impl ArrayOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the axes, which xarray calls dimensions. By default those of an array `u` are `u_axis0`,
    /// `u_axis1` and so on. If the elements hold arrays, further names may follow for those.
    /// An empty name leaves its axis with the default.
    #[must_use]
    pub fn axes(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            axes: Some(names.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Sets the extents of a chunk, the unit of compression and of checksums.
    #[must_use]
    pub fn chunks(self, extents: impl Into<Vec<usize>>) -> Self {
        Self {
            chunks: Some(extents.into()),
            ..self
        }
    }

    /// Puts the chunks in a box of these extents, which are multiples of theirs, into one file.
    #[must_use]
    pub fn shards(self, extents: impl Into<Vec<usize>>) -> Self {
        Self {
            shards: Some(extents.into()),
            ..self
        }
    }

    /// Compresses with zstd, at a level from −7 (fastest) to 22. Its own default is 3.
    #[must_use]
    pub fn zstd(self, level: i32) -> Self {
        Self {
            zstd: Some(level),
            ..self
        }
    }

    /// These options for `field` of a view of `rank`. A chunk has all of the arrays within an element,
    /// unless the user has given extents for those too.
    pub(super) fn for_field(&self, rank: usize, field: &Field) -> Self {
        let mut options = self.clone();
        for extents in [&mut options.chunks, &mut options.shards]
            .into_iter()
            .flatten()
        {
            if extents.len() == rank {
                *extents = field.shape_in(extents);
            }
        }
        options
    }

    /// The extents of a chunk and of a shard, for an array of `shape` and elements of `size` bytes.
    pub(super) fn resolve(
        &self,
        shape: &[usize],
        size: usize,
    ) -> Result<(Vec<usize>, Option<&[usize]>)> {
        let chunks = match &self.chunks {
            Some(chunks) => chunks.clone(),
            None if self.shards.is_none() => default_chunks(shape, size),
            None => {
                return Err(invalid(
                    "shards need the extents of their chunks; call `chunks` too".into(),
                ));
            }
        };
        check_extents("chunks", &chunks, shape)?;
        if let Some(shards) = &self.shards {
            check_extents("shards", shards, shape)?;
            check_multiples(shards, &chunks)?;
        }
        if let Some(level) = self.zstd
            && !(-7..=22).contains(&level)
        {
            return Err(invalid(format!(
                "zstd has no level {level}; choose from -7 to 22"
            )));
        }
        // An array with no axes has a single element, which is stored without a shard around it.
        let shards = if shape.is_empty() {
            None
        } else {
            self.shards.as_deref()
        };
        Ok((chunks, shards))
    }
}

/// Fails unless `extents`, which the error calls `what`, can divide an array of `shape`.
fn check_extents(what: &str, extents: &[usize], shape: &[usize]) -> Result<()> {
    if extents.len() != shape.len() || extents.contains(&0) {
        return Err(invalid(format!(
            "{what} of {extents:?} do not suit the shape {shape:?}; give one positive extent for \
             each axis"
        )));
    }
    Ok(())
}

/// Fails unless a shard is a whole number of chunks along each axis.
fn check_multiples(shards: &[usize], chunks: &[usize]) -> Result<()> {
    for (shard, &chunk) in shards.iter().zip(chunks) {
        if !shard.is_multiple_of(chunk) {
            return Err(invalid(format!(
                "shards of {shards:?} are not multiples of chunks of {chunks:?}"
            )));
        }
    }
    Ok(())
}

/// Chunks of whole rows, as far as they fit. Those are contiguous in a row-major view.
///
/// For 1000 × 1000 elements of 8 bytes, 524 rows would fit. Two chunks are needed either way, so
/// each gets 500 rows, and neither reaches beyond the array.
fn default_chunks(shape: &[usize], size: usize) -> Vec<usize> {
    let mut chunks = vec![1; shape.len()];
    // How many indices of the current axis fit, given the axes after it.
    let mut room = CHUNK_BYTES / size;
    for (axis, &extent) in shape.iter().enumerate().rev() {
        if extent > 0 {
            let chunk_count = extent.div_ceil(room);
            chunks[axis] = extent.div_ceil(chunk_count);
            room = (room / extent).max(1);
        }
    }
    chunks
}

/// What one save or load may use.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("data");
/// let limits = kokkos_io::Limits::new().concurrency(2).memory_bytes(64 << 20);
/// let checkpoint = kokkos_io::Checkpoint::new(&path).limits(limits);
/// checkpoint.attribute("", "step", 7)?.save(&space)?.wait()?;
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    concurrency: usize,
    pub(super) memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let cpus = std::thread::available_parallelism().map_or(1, |cpus| cpus.get());
        Self {
            // The threads often wait for the disk, so even a small machine gains from several.
            concurrency: cpus.clamp(8, 32),
            memory_bytes: 1 << 30,
        }
    }
}

impl Limits {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many chunks are worked on at once. The default is one for each CPU, but from 8 to
    /// 32.
    #[must_use]
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self {
            concurrency,
            ..self
        }
    }

    /// Sets the most host memory that chunks may take. The default is 1 GiB, and it must hold four
    /// chunks or shards.
    #[must_use]
    pub fn memory_bytes(self, memory_bytes: usize) -> Self {
        Self {
            memory_bytes,
            ..self
        }
    }

    /// How many threads may each work on `unit` bytes, when there are `count` such units.
    pub(super) fn threads(&self, unit: usize, count: usize) -> Result<usize> {
        let need = unit.max(1).saturating_mul(1 + COPIES);
        let budget = self.memory_bytes;
        if self.concurrency == 0 {
            return Err(invalid(
                "a concurrency of 0 does nothing; ask for 1 or more".into(),
            ));
        }
        if need > budget {
            return Err(invalid(format!(
                "a chunk or shard of {unit} bytes needs {need} bytes of memory, but the budget is \
                 {budget}; raise `Limits::memory_bytes`, or use smaller ones"
            )));
        }
        HostMemory::check_fits(need)?;
        Ok(self.concurrency.min(budget / need).min(count).max(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_chunks_are_even_parts_of_whole_rows() {
        assert_eq!(default_chunks(&[1000, 1000], 8), [500, 1000]);
        assert_eq!(default_chunks(&[9, 600_000], 8), [1, 300_000]);
        assert_eq!(default_chunks(&[0, 7], 1), [1, 7]);
    }
}
