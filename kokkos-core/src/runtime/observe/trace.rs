//! `KOKKOS_TRACE`: a timeline in the JSON format of Chrome's tracer, which Perfetto opens.
//!
//! The file is an array of events. They are written as they are reported, so memory does not grow.
//! The format lets the closing bracket be missing, so a file that a crash cut short still opens.

use super::{Activity, BatchNumber, Category, Track};
use crate::base::{Error, ErrorKind, Result};
use nojson::Json;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Every instance and host thread has a track, however short its life. Forgetting that one has been
/// named only names it again.
const MAX_NAMED_TRACKS: usize = 1024;

pub(super) struct Trace {
    path: PathBuf,
    /// It is `None` once the trace has been closed, or a write has failed.
    file: Option<BufWriter<File>>,
    /// The time from which events count.
    origin: Instant,
    named_tracks: HashSet<u32>,
    /// How many transfers there have been, which gives each its id.
    transfers: u64,
    process: u32,
}

/// Creates the file, with the event that names the process. Every later event can then start with a
/// comma.
fn create_file(path: &Path, process: u32) -> io::Result<File> {
    let name = r#""args":{"name":"kokkos"}"#;
    let first = format!(r#"[{{"ph":"M","name":"process_name","pid":{process},{name}}}"#);
    let mut file = File::create(path)?;
    file.write_all(first.as_bytes())?;
    Ok(file)
}

/// Appends the event that has these `fields`.
fn push_event(text: &mut String, fields: &str) {
    text.push_str(",\n{");
    text.push_str(fields);
    text.push('}');
}

impl Trace {
    /// Starts a trace at `path`, in which `%p` stands for the id of this process.
    pub(super) fn create(path: &Path) -> Result<Self> {
        let process = std::process::id();
        let path = match path.to_str() {
            Some(text) => PathBuf::from(text.replace("%p", &process.to_string())),
            None => path.to_owned(),
        };
        let file = create_file(&path, process).map_err(|error| {
            let advice = "set it to a file that can be written, or unset it";
            let message = format!("KOKKOS_TRACE is {path:?}: {error}; {advice}");
            Error::new(ErrorKind::Environment, message)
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

    /// Calls `write` on the file. A failure ends the trace, but not the program.
    fn write(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        let Some(file) = &mut self.file else {
            return;
        };
        if let Err(error) = write(file) {
            eprintln!(
                "kokkos: the trace in {} ends early: {error}",
                self.path.display()
            );
            self.file = None;
        }
    }

    /// `time` as the format wants it, in microseconds since the trace began.
    fn microseconds(&self, time: Instant) -> f64 {
        time.saturating_duration_since(self.origin).as_nanos() as f64 / 1e3
    }

    /// Writes that `activity` ran on `track` from `start` to `end`.
    pub(super) fn add(&mut self, activity: &Activity, track: Track, start: Instant, end: Instant) {
        let start = self.microseconds(start);
        let end = self.microseconds(end);
        let on_track = format!(r#""pid":{},"tid":{}"#, self.process, track.number);
        let mut text = String::new();

        if self.named_tracks.len() >= MAX_NAMED_TRACKS {
            self.named_tracks.clear();
        }
        if self.named_tracks.insert(track.number) {
            // The phase `M` marks metadata.
            let name = format!(r#""args":{{"name":"{}"}}"#, track.kind);
            let fields = format!(r#""ph":"M","name":"thread_name",{on_track},{name}"#);
            push_event(&mut text, &fields);
        }

        // The label is the user's text, so it is quoted and escaped.
        let name = Json(&*activity.label);
        let category = activity.category;
        let mut common = format!(r#""name":{name},"cat":"{category}",{on_track}"#);
        if let Some(BatchNumber(number)) = activity.batch {
            common += &format!(r#","args":{{"batch":{number}}}"#);
        }
        if category == Category::Transfer {
            // Transfers overlap their instance's work and each other, which only asynchronous
            // events may. Those come in pairs of a beginning and an end.
            self.transfers += 1;
            let id = self.transfers;
            for (phase, time) in [('b', start), ('e', end)] {
                let fields = format!(r#""ph":"{phase}",{common},"id":{id},"ts":{time:.3}"#);
                push_event(&mut text, &fields);
            }
        } else {
            // The phase `X` marks an event that is complete with its duration.
            let duration = (end - start).max(0.0);
            let fields = format!(r#""ph":"X",{common},"ts":{start:.3},"dur":{duration:.3}"#);
            push_event(&mut text, &fields);
        }
        // With a single write, the buffer is never flushed in the middle of an event.
        self.write(|file| file.write_all(text.as_bytes()));
    }

    /// Ends the array and the file. Later events are dropped.
    pub(super) fn close(&mut self) {
        self.write(|file| {
            file.write_all(b"]\n")?;
            file.flush()
        });
        self.file = None;
    }
}
