//! `kokkos io`: times the writing and reading of a file, and verifies what is read.
//!
//! The file is a number of blocks, which are moved one transfer at a time through a single buffer.
//! Each word's value follows from its position in the file, so a later run can verify a file that
//! an earlier one kept.

use crate::statistics::{Samples, Summary};
use crate::{Outcome, Report, size};
use clap::ValueEnum;
use kokkos::Result;
use kokkos::prelude::*;
use kokkos_io::{File, FileOptions};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const WORD: usize = size_of::<u64>();
const MIB: f64 = (1 << 20) as f64;
/// The offsets of all transfers are kept in a list, which takes 2 GiB for this many.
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
    #[arg(long, value_enum, ignore_case = true, default_value = "host")]
    memory: Memory,
    /// The GPU, for pinned and device memory
    #[arg(long, default_value_t = 0)]
    device: usize,
    /// The size of one read or write: a multiple of 8
    /// [default: 16MiB, or the block if that is less]
    #[arg(long, short, value_parser = size::parse)]
    transfer: Option<usize>,
    /// The size of a segment: a multiple of the transfer
    #[arg(long, short, default_value = "256MiB", value_parser = size::parse)]
    block: usize,
    /// How many blocks the file has
    #[arg(long, short, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    segments: u32,
    /// The order of the transfers
    #[arg(long, value_enum, ignore_case = true, default_value = "sequential")]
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
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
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

/// What the word at `position` of the file holds.
///
/// Multiplying by an odd number permutes the integers, so no two words are alike, and none is zero.
#[kokkos::function]
fn pattern(position: usize) -> u64 {
    (position as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The buffer of one transfer, and the space that fills and verifies it.
struct Bench {
    space: Space,
    buffer: View<u64>,
}

/// How long each pass over the whole file took.
#[derive(Default)]
struct Times {
    writes: Vec<Duration>,
    reads: Vec<Duration>,
}

impl Bench {
    /// Fills the buffer with the words that belong at `offset`, and times writing it there.
    fn write(&mut self, file: &File, offset: usize) -> Result<Duration> {
        let Self { space, buffer } = self;
        let first = offset / WORD;
        parallel_for(
            "pattern",
            space.range(0..buffer.len()),
            kernel!(|i| buffer[i] = pattern(first + i)),
        )?;
        // The transfer would wait for the kernel, whose time must not count.
        space.fence()?;

        let start = Instant::now();
        file.write(space, buffer, offset as u64)?.wait()?;
        Ok(start.elapsed())
    }

    /// Times `read`, which is to fill the buffer from `offset`, and verifies that it has.
    fn read(
        &mut self,
        offset: usize,
        read: impl FnOnce(&Space, &mut ViewRef<u64>) -> Result<()>,
    ) -> Outcome<Duration> {
        // What the last write left in the buffer would let a read that moves nothing pass.
        fill(&self.space, &mut self.buffer, 0)?;
        self.space.fence()?;

        let start = Instant::now();
        read(&self.space, &mut self.buffer)?;
        let time = start.elapsed();

        self.verify(offset)?;
        Ok(time)
    }

    /// Fails unless the buffer holds the words that belong at `offset`.
    fn verify(&self, offset: usize) -> Outcome<()> {
        let Self { space, buffer } = self;
        let first = offset / WORD;
        // One reduction counts the wrong words, and finds the position of the first.
        let check = kernel!(|i| {
            if buffer[i] == pattern(first + i) {
                (0usize, usize::MAX)
            } else {
                (1, first + i)
            }
        });
        let (wrong, position) =
            parallel_reduce("verify", space.range(0..buffer.len()), (Sum, Min), check)?;
        if wrong > 0 {
            let message = format!(
                "verification failed: {wrong} words of a transfer are wrong, the first at byte {}",
                position * WORD
            );
            return Err(message.into());
        }
        Ok(())
    }
}

impl Arguments {
    fn transfer_bytes(&self) -> usize {
        self.transfer.unwrap_or(self.block.min(16 << 20))
    }

    /// Where each transfer starts, in the order in which they are made.
    fn offsets(&self) -> Outcome<Vec<usize>> {
        let transfer = self.transfer_bytes();
        let block = self.block;
        if !transfer.is_multiple_of(WORD) || !block.is_multiple_of(transfer) {
            let message = format!(
                "a transfer of {transfer} bytes must be a multiple of 8 and divide the block of \
                 {block} bytes"
            );
            return Err(message.into());
        }
        let file_bytes = match block.checked_mul(self.segments as usize) {
            Some(bytes) if bytes / transfer <= MAX_TRANSFERS => bytes,
            _ => {
                let message = format!(
                    "that makes more than {MAX_TRANSFERS} transfers; use larger ones, or a smaller \
                     file"
                );
                return Err(message.into());
            }
        };
        let mut offsets = Vec::from_iter((0..file_bytes).step_by(transfer));
        if self.order == Order::Random {
            // The seed is fixed, so that two runs can be compared.
            fastrand::Rng::with_seed(1).shuffle(&mut offsets);
        }
        Ok(offsets)
    }

    fn bench(&self) -> Result<Bench> {
        let extents = [self.transfer_bytes() / WORD];
        let space: Space = match self.memory {
            Memory::Host | Memory::Pinned => Threads::new()?.into(),
            Memory::Device => Cuda::new(self.device)?.into(),
        };
        let buffer = match self.memory {
            Memory::Pinned => View::pinned(&Cuda::new(self.device)?, "buffer", extents)?,
            Memory::Host | Memory::Device => View::zeros(&space, "buffer", extents)?,
        };
        Ok(Bench { space, buffer })
    }

    fn open(&self, exists: bool) -> Outcome<File> {
        let mode = match self.mode {
            Mode::Auto => kokkos_io::Mode::Auto,
            Mode::Direct => kokkos_io::Mode::Direct,
            Mode::Compat => kokkos_io::Mode::Compat,
        };
        let mut options = FileOptions::new().mode(mode).o_direct(self.o_direct);
        if let Some(threads) = self.threads {
            options = options.threads(threads);
        }

        if self.read_only {
            return Ok(options.open(&self.file)?);
        }
        if !exists {
            // This fails if another program has made the file since we looked.
            return Ok(options.create_new(&self.file)?);
        }
        if !self.overwrite {
            let path = self.file.display();
            return Err(format!("{path} exists; choose another name, or pass --overwrite").into());
        }
        Ok(options.create(&self.file)?)
    }

    fn measure(&self, mut bench: Bench, file: &File, offsets: &[usize]) -> Outcome<Report> {
        let mut times = Times::default();
        for _ in 0..self.repeats {
            if !self.read_only {
                times
                    .writes
                    .push(self.write_file(&mut bench, file, offsets)?);
            }
            times.reads.push(read_file(&mut bench, file, offsets)?);
        }
        Ok(self.report(file, self.transfer_bytes() * offsets.len(), &times))
    }

    /// Writes the whole file once, and returns how long the transfers and any sync took.
    fn write_file(&self, bench: &mut Bench, file: &File, offsets: &[usize]) -> Result<Duration> {
        let mut time = Duration::ZERO;
        for &offset in offsets {
            time += bench.write(file, offset)?;
        }
        if self.fsync {
            let start = Instant::now();
            file.sync()?;
            time += start.elapsed();
        }
        Ok(time)
    }

    fn report(&self, file: &File, bytes: usize, times: &Times) -> Report {
        let transfer = self.transfer_bytes();
        let route = format!("{:?}", file.route());
        let reason = file.reason();
        let memory = name_of(&self.memory);
        let order = name_of(&self.order);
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
            "file": self.file.to_string_lossy(),
            "bytes": bytes,
            "transfer_bytes": transfer,
            "block_bytes": self.block,
            "segments": self.segments,
            "memory": memory,
            "order": order,
            "o_direct": self.o_direct,
            "fsync": self.fsync,
            "route": route,
            "reason": reason,
            "verified_bytes": bytes,
        });
        for (name, times) in [("write", &times.writes), ("read", &times.reads)] {
            // With `--read-only` there are no writes.
            if !times.is_empty() {
                let (facts, columns) = speeds(times, bytes, transfer);
                lines.push(format!("{name:<6} {columns}"));
                json[name] = facts;
            }
        }
        lines.push(format!("verified: {}", size::show(bytes)));
        Report { json, lines }
    }
}

/// Reads and verifies the whole file once, and returns how long the transfers took.
fn read_file(bench: &mut Bench, file: &File, offsets: &[usize]) -> Outcome<Duration> {
    let mut time = Duration::ZERO;
    for &offset in offsets {
        time += bench.read(offset, |space, buffer| {
            file.read(space, buffer, offset as u64)?.wait()
        })?;
    }
    Ok(time)
}

/// The speeds of the passes over a file that took `times`, as JSON and as columns of text.
fn speeds(times: &[Duration], file_bytes: usize, transfer_bytes: usize) -> (Value, String) {
    let mib_per_second = |time: &Duration| file_bytes as f64 / MIB / time.as_secs_f64();
    let samples = Samples::new(times.iter().map(mib_per_second).collect());
    let Summary {
        min,
        median,
        max,
        deviation,
    } = samples.summary();
    let rate = median * MIB / transfer_bytes as f64;
    let json = json!({"mib_per_second": samples.to_json(), "transfers_per_second": rate});
    let text = format!("{min:>12.1} {median:>12.1} {max:>12.1} {deviation:>12.1} {rate:>12.0}");
    (json, text)
}

/// How `choice` is spelled on the command line.
fn name_of(choice: &impl ValueEnum) -> String {
    match choice.to_possible_value() {
        Some(value) => value.get_name().into(),
        None => String::new(),
    }
}

pub(crate) fn run(arguments: &Arguments) -> Outcome<Report> {
    // Wrong sizes and a missing GPU are found before the file is touched.
    let offsets = arguments.offsets()?;
    let bench = arguments.bench()?;

    let exists = arguments.file.symlink_metadata().is_ok();
    let file = arguments.open(exists)?;
    let report = arguments.measure(bench, &file, &offsets);
    drop(file);

    // A file that this run made is removed after a failure too.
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
        let folder = tempfile::tempdir()?;
        let file = File::create(folder.path().join("data"))?;
        let space = Space::from(Threads::with_threads(1)?);
        let buffer = View::zeros(&space, "buffer", [4])?;
        let mut bench = Bench { space, buffer };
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
