//! `kokkos io`.

use crate::statistics::Samples;
use crate::{Outcome, Report, size};
use clap::ValueEnum;
use kokkos::Result;
use kokkos::prelude::*;
use kokkos_io::{File, FileOptions};
use serde_json::json;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const WORD: usize = size_of::<u64>();
/// The order of so many takes 2 GiB.
const MAX_TRANSFERS: usize = 1 << 28;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Memory {
    Host,
    Pinned,
    Device,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Order {
    Sequential,
    Random,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    Auto,
    Direct,
    Compat,
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The file to make. It is removed at the end, unless it existed or --keep is given
    file: PathBuf,
    /// Where the buffer lives
    #[arg(long, value_enum, default_value = "host")]
    memory: Memory,
    /// The GPU, for pinned and device memory
    #[arg(long, default_value_t = 0)]
    device: usize,
    /// The size of one read or write: a multiple of 8 [default: 16MiB, or the block if that is less]
    #[arg(long, short, value_parser = size::parse)]
    transfer: Option<usize>,
    /// The size of a segment: a multiple of the transfer
    #[arg(long, short, default_value = "256MiB", value_parser = size::parse)]
    block: usize,
    /// How many blocks the file has
    #[arg(long, short, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    segments: u32,
    /// The order of the transfers
    #[arg(long, value_enum, default_value = "sequential")]
    order: Order,
    /// How many times the file is written and read
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Bypass the page cache
    #[arg(long)]
    o_direct: bool,
    /// Sync after writing, and count its time
    #[arg(long)]
    fsync: bool,
    /// Whether to use cuFile
    #[arg(long, value_enum, default_value = "auto")]
    mode: Mode,
    /// The threads that share a transfer [default: one for each CPU, up to 16]
    #[arg(long)]
    threads: Option<usize>,
    /// Replace the file's contents if it exists
    #[arg(long, conflicts_with = "read_only")]
    overwrite: bool,
    /// Leave the file there
    #[arg(long)]
    keep: bool,
    /// Only read and verify a file that an earlier run kept
    #[arg(long)]
    read_only: bool,
}

/// What the word at `position` of the file holds: no two are alike, and none is zero.
#[kokkos::function]
fn pattern(position: usize) -> u64 {
    (position as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// A buffer, and the space that reaches it.
struct Bench {
    space: Space,
    buffer: View<u64>,
}

impl Bench {
    fn write(&mut self, file: &File, offset: usize) -> Result<Duration> {
        let (Self { space, buffer }, first) = (self, offset / WORD);
        parallel_for(
            "pattern",
            space.range(0..buffer.len()),
            kernel!(|i| buffer[i] = pattern(first + i)),
        )?;
        space.fence()?;
        let start = Instant::now();
        file.write(space, buffer, offset as u64)?
            .wait()
            .map(|()| start.elapsed())
    }

    /// Times `read`, which is to fill the buffer from `offset`, and verifies that it has.
    fn read(
        &mut self,
        offset: usize,
        read: impl FnOnce(&Space, &mut ViewRef<u64>) -> Result<()>,
    ) -> Outcome<Duration> {
        let (Self { space, buffer }, first) = (self, offset / WORD);
        // What the last write left would let a read that moves nothing pass.
        fill(space, buffer, 0)?;
        space.fence()?;
        let start = Instant::now();
        let time = read(space, buffer).map(|()| start.elapsed())?;
        let check = kernel!(|i| if buffer[i] == pattern(first + i) {
            (0usize, usize::MAX)
        } else {
            (1, first + i)
        });
        match parallel_reduce("verify", space.range(0..buffer.len()), (Sum, Min), check)? {
            (0, _) => Ok(time),
            (wrong, position) => Err(format!(
                "verification failed: {wrong} words of a transfer are wrong, the first at byte {}",
                position * WORD
            )
            .into()),
        }
    }
}

impl Arguments {
    fn transfer_bytes(&self) -> usize {
        self.transfer.unwrap_or(self.block.min(16 << 20))
    }

    fn offsets(&self) -> Outcome<Vec<usize>> {
        let (transfer, block) = (self.transfer_bytes(), self.block);
        if transfer % WORD != 0 || block % transfer != 0 {
            return Err(format!(
                "a transfer of {transfer} bytes must be a multiple of 8 and divide the block of {block} bytes"
            )
            .into());
        }
        let total = block
            .checked_mul(self.segments as usize)
            .filter(|total| total / transfer <= MAX_TRANSFERS);
        let total = total.ok_or(format!(
            "that makes more than {MAX_TRANSFERS} transfers; use larger ones, or a smaller file"
        ))?;
        let mut offsets = Vec::from_iter((0..total).step_by(transfer));
        if self.order == Order::Random {
            fastrand::Rng::with_seed(1).shuffle(&mut offsets);
        }
        Ok(offsets)
    }

    fn bench(&self) -> Result<Bench> {
        let extents = [self.transfer_bytes() / WORD];
        let space: Space = if self.memory == Memory::Device {
            Cuda::new(self.device)?.into()
        } else {
            Threads::new()?.into()
        };
        let buffer = match self.memory {
            Memory::Pinned => View::pinned(&Cuda::new(self.device)?, "buffer", extents)?,
            _ => View::zeros(&space, "buffer", extents)?,
        };
        Ok(Bench { space, buffer })
    }

    fn open(&self, exists: bool) -> Outcome<File> {
        let mode = match self.mode {
            Mode::Auto => kokkos_io::Mode::Auto,
            Mode::Direct => kokkos_io::Mode::Direct,
            Mode::Compat => kokkos_io::Mode::Compat,
        };
        let options = self.threads.into_iter().fold(
            FileOptions::new().mode(mode).o_direct(self.o_direct),
            FileOptions::threads,
        );
        Ok(match (self.read_only, exists) {
            (true, _) => options.open(&self.file)?,
            (false, true) if self.overwrite => options.create(&self.file)?,
            (false, true) => {
                return Err(format!(
                    "{} exists; choose another name, or pass --overwrite",
                    self.file.display()
                )
                .into());
            }
            (false, false) => options.create_new(&self.file)?,
        })
    }

    fn measure(&self, mut bench: Bench, file: &File, offsets: &[usize]) -> Outcome<Report> {
        let (transfer, mut times) = (
            self.transfer_bytes(),
            [("write", Vec::new()), ("read", Vec::new())],
        );
        for _ in 0..self.repeats {
            if !self.read_only {
                let writing: Duration = offsets
                    .iter()
                    .map(|&offset| bench.write(file, offset))
                    .sum::<Result<_>>()?;
                let start = Instant::now();
                self.fsync.then(|| file.sync()).transpose()?;
                times[0].1.push(writing + start.elapsed());
            }
            let read = |&offset: &usize| {
                bench.read(offset, |space, buffer| {
                    file.read(space, buffer, offset as u64)?.wait()
                })
            };
            times[1]
                .1
                .push(offsets.iter().map(read).sum::<Outcome<_>>()?);
        }
        let (bytes, route, reason) = (
            transfer * offsets.len(),
            format!("{:?}", file.route()),
            file.reason(),
        );
        let (memory, order) = (name_of(&self.memory), name_of(&self.order));
        let mut lines = vec![
            format!(
                "{}: {} in {order} transfers of {}, {memory} memory",
                self.file.display(),
                size::show(bytes),
                size::show(transfer)
            ),
            format!("route: {route} ({reason})"),
            format!(
                "{:<6} {:>12} {:>12} {:>12} {:>12} {:>12}",
                "MiB/s", "min", "median", "max", "deviation", "transfers/s"
            ),
        ];
        let mut json = json!({
            "file": self.file.to_string_lossy(), "bytes": bytes, "transfer_bytes": transfer, "block_bytes": self.block,
            "segments": self.segments, "memory": memory, "order": order, "o_direct": self.o_direct, "fsync": self.fsync,
            "route": route, "reason": reason, "verified_bytes": bytes,
        });
        for (name, times) in times.into_iter().filter(|(_, times)| !times.is_empty()) {
            let samples = Samples::new(
                times
                    .iter()
                    .map(|time| bytes as f64 / f64::from(1 << 20) / time.as_secs_f64())
                    .collect(),
            );
            let [min, median, max, deviation] = samples.summary();
            let rate = median * f64::from(1 << 20) / transfer as f64;
            lines.push(format!(
                "{name:<6} {min:>12.1} {median:>12.1} {max:>12.1} {deviation:>12.1} {rate:>12.0}"
            ));
            json[name] = json!({"mib_per_second": samples.to_json(), "transfers_per_second": rate});
        }
        lines.push(format!("verified: {}", size::show(bytes)));
        Ok(Report { json, lines })
    }
}

fn name_of(choice: &impl ValueEnum) -> String {
    choice
        .to_possible_value()
        .map(|value| value.get_name().into())
        .unwrap_or_default()
}

pub(crate) fn run(arguments: &Arguments) -> Outcome<Report> {
    let (offsets, bench) = (arguments.offsets()?, arguments.bench()?);
    let exists = arguments.file.symlink_metadata().is_ok();
    let report = arguments.measure(bench, &arguments.open(exists)?, &offsets);
    if !exists && !arguments.keep {
        std::fs::remove_file(&arguments.file)?;
    }
    report
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_that_moves_nothing_fails_verification() -> Outcome<()> {
        let (space, folder) = (Space::from(Threads::with_threads(1)?), tempfile::tempdir()?);
        let (mut bench, file) = (
            Bench {
                buffer: View::zeros(&space, "buffer", [4])?,
                space,
            },
            File::create(folder.path().join("data"))?,
        );
        bench.write(&file, 32)?;
        bench.read(32, |space, buffer| file.read(space, buffer, 32)?.wait())?;
        let error = bench.read(32, |_, _| Ok(())).unwrap_err().to_string();
        assert!(
            error.contains("4 words") && error.contains("byte 32"),
            "{error}"
        );
        Ok(())
    }
}
