//! `KOKKOS_TRACE`: a timeline in the JSON format of Chrome's tracer, which Perfetto opens.
//!
//! Events are written as they are reported, so memory does not grow, and a file that a crash cut short still opens.

use super::{Activity, Category, Track};
use crate::base::{Error, ErrorKind, Result};
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Every instance and host thread has a track, however short its life. Forgetting that one has been named
/// only names it again.
const MAX_NAMED_TRACKS: usize = 1024;

pub(super) struct Trace {
    path: PathBuf,
    /// Until it is closed, or fails.
    file: Option<BufWriter<File>>,
    origin: Instant,
    named_tracks: HashSet<u32>,
    transfers: u64,
    process: u32,
}

fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | ..' ' => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}

impl Trace {
    pub(super) fn create(path: &Path) -> Result<Self> {
        let process = std::process::id();
        let path = path.to_str().map_or(path.into(), |text| {
            PathBuf::from(text.replace("%p", &process.to_string()))
        });
        let first = format!(
            "[{{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":{process},\"args\":{{\"name\":\"kokkos\"}}}}"
        );
        let file = File::create(&path)
            .and_then(|mut file| file.write_all(first.as_bytes()).map(|()| file))
            .map_err(|error| {
            Error::new(
                ErrorKind::Environment,
                format!(
                    "KOKKOS_TRACE is {path:?}: {error}; set it to a file that can be written, or unset it"
                ),
            )
        })?;
        Ok(Self {
            path,
            file: Some(BufWriter::new(file)),
            origin: Instant::now(),
            named_tracks: HashSet::new(),
            transfers: 0,
            process,
        })
    }

    fn write(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if let Some(Err(error)) = self.file.as_mut().map(write) {
            eprintln!(
                "kokkos: the trace in {} ends early: {error}",
                self.path.display()
            );
            self.file = None;
        }
    }

    pub(super) fn add(
        &mut self,
        Activity { category, label }: &Activity,
        Track { number, kind }: Track,
        start: Instant,
        end: Instant,
    ) {
        let [start, end] = [start, end]
            .map(|time| time.saturating_duration_since(self.origin).as_nanos() as f64 / 1e3);
        // One write for each event keeps a cut from falling within one.
        let (place, mut text) = (
            format!("\"pid\":{},\"tid\":{number}", self.process),
            String::new(),
        );
        if self.named_tracks.len() >= MAX_NAMED_TRACKS {
            self.named_tracks.clear();
        }
        if self.named_tracks.insert(number) {
            text += &format!(
                ",\n{{\"ph\":\"M\",\"name\":\"thread_name\",{place},\"args\":{{\"name\":\"{kind}\"}}}}"
            );
        }
        let common = format!("\"name\":{},\"cat\":\"{category}\",{place}", quoted(label));
        if *category == Category::Transfer {
            // These overlap their instance's work and each other, which only asynchronous events may.
            self.transfers += 1;
            for (phase, time) in [('b', start), ('e', end)] {
                text += &format!(
                    ",\n{{\"ph\":\"{phase}\",{common},\"id\":{},\"ts\":{time:.3}}}",
                    self.transfers
                );
            }
        } else {
            text += &format!(
                ",\n{{\"ph\":\"X\",{common},\"ts\":{start:.3},\"dur\":{:.3}}}",
                (end - start).max(0.0)
            );
        }
        self.write(|file| file.write_all(text.as_bytes()));
    }

    pub(super) fn close(&mut self) {
        self.write(|file| file.write_all(b"]\n").and_then(|()| file.flush()));
        self.file = None;
    }
}
