//! What one launch printed. See `Output` in `faults.cu`.

use crate::runtime::memory::{MappedWords, PinnedMemory};
use kokkos_core::Result;
use kokkos_ir::program::{Report, Site};
use std::sync::atomic::Ordering;

/// The count of words used, and the capacity.
const HEADER_WORDS: usize = 2;
/// Each unfinished launch that prints holds this much pinned memory: 512 KiB.
const CAPACITY: usize = (1 << 16) - HEADER_WORDS;

pub(crate) struct Output(MappedWords);

impl Output {
    pub(crate) fn new(memory: &'static PinnedMemory) -> Result<Self> {
        let words = MappedWords::new(memory, HEADER_WORDS + CAPACITY, HEADER_WORDS)?;
        words.atomic(1).store(CAPACITY as u64, Ordering::Relaxed);
        Ok(Self(words))
    }

    pub(crate) fn address(&self) -> usize {
        self.0.word(0).expose_provenance()
    }

    /// Prints the lines of the launch `label`, which has finished.
    pub(crate) fn print(&self, label: &str, sites: &[Site]) {
        let word = |index: usize| self.0.atomic(index).load(Ordering::Acquire);
        let used = word(0) as usize;
        let mut start = 0;
        while start < used.min(CAPACITY) {
            let site = &sites[word(HEADER_WORDS + start) as usize];
            let Report::Print { format, to_stderr } = site.report else {
                break;
            };
            let end = start + 1 + format.bytes.div_ceil(size_of::<u64>());
            // The last line may have had room for its site, but not for its arguments.
            if end > CAPACITY {
                break;
            }
            let arguments: Vec<u64> = (start + 1..end)
                .map(|index| word(HEADER_WORDS + index))
                .collect();
            let text = (format.text)(bytemuck::cast_slice(&arguments));
            if to_stderr {
                eprint!("{text}")
            } else {
                print!("{text}")
            }
            start = end;
        }
        if start < used {
            eprintln!(
                "kokkos: kernel `{label}` printed more than a launch can hold; the rest is lost"
            );
        }
    }
}
