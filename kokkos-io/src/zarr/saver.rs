//! How the processes that save to one folder tell each other apart, and know that the others live.

use kokkos::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

const BEAT_INTERVAL: Duration = Duration::from_secs(1);
/// A saver that has no heartbeat for so long is taken for dead.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// One save by one process. Older ones come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Saver {
    /// When it arrived, in nanoseconds. A wrong clock changes only who goes first.
    arrival: u64,
    /// The [`MACHINE`] that it runs on.
    machine: u32,
    process: u32,
}

/// The time in nanoseconds, which never repeats within this process, however coarse the clock is.
fn unique_time() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let now = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos() as u64;
    // The counter only rises, and each caller takes its value and adds one, so no two get the same.
    LAST.fetch_max(now, Ordering::Relaxed);
    LAST.fetch_add(1, Ordering::Relaxed)
}

/// A number that processes share if they see each other's process ids: on one machine since it
/// started, and in one container.
static MACHINE: LazyLock<u32> = LazyLock::new(|| {
    #[cfg(unix)]
    let host = rustix::system::uname().nodename().to_owned();
    #[cfg(not(unix))]
    let host = std::env::var_os("COMPUTERNAME");
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let container = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    crc32c::crc32c(format!("{host:?} {boot} {}", container.display()).as_bytes())
});

impl Saver {
    pub(super) fn new() -> Self {
        Self {
            arrival: unique_time(),
            machine: *MACHINE,
            process: std::process::id(),
        }
    }

    /// The name of its entries, without their extension.
    fn stem(&self) -> String {
        format!("{}-{}-{}", self.arrival, self.machine, self.process)
    }

    /// Its entry in `folder` with the given extension.
    pub(super) fn entry(&self, folder: &Path, extension: &str) -> PathBuf {
        folder.join(format!("{}.{extension}", self.stem()))
    }

    /// The saver that has this [`stem`](Self::stem).
    pub(super) fn parse(stem: &str) -> Option<Self> {
        let (arrival, rest) = stem.split_once('-')?;
        let (machine, process) = rest.split_once('-')?;
        let saver = Self {
            arrival: arrival.parse().ok()?,
            machine: machine.parse().ok()?,
            process: process.parse().ok()?,
        };
        // A number has other spellings, such as `007`, whose entries could never be found again.
        if saver.stem() == stem {
            Some(saver)
        } else {
            None
        }
    }

    /// Whether it ran on this machine, and its process has ended. This saves waiting for its
    /// heartbeat.
    pub(super) fn is_known_to_be_dead(&self) -> bool {
        self.machine == *MACHINE && has_ended(self.process)
    }
}

#[cfg(unix)]
fn has_ended(process: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let process = i32::try_from(process).ok().and_then(Pid::from_raw);
    // This sends no signal. It only asks whether one could be sent.
    process.is_some_and(|process| test_kill_process(process) == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn has_ended(_: u32) -> bool {
    false
}

/// A file that a thread keeps changing.
pub(super) struct Heartbeat {
    file: PathBuf,
    /// The thread ends when the sender is dropped.
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Heartbeat {
    /// Starts the thread. The file does not exist until the first beat.
    pub(super) fn start(file: PathBuf) -> Result<Self> {
        let (sender, receiver) = channel();
        let path = file.clone();
        let thread = std::thread::Builder::new()
            .name("kokkos-zarr".into())
            .spawn(move || {
                while receiver.recv_timeout(BEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    beat(&path);
                }
            });
        let thread = thread.map_err(|error| {
            Error::new(
                ErrorKind::Unavailable,
                format!("cannot start a thread: {error}"),
            )
        })?;
        Ok(Self {
            file,
            thread: Some((sender, thread)),
        })
    }

    /// Makes or changes the file now.
    pub(super) fn beat(&self) {
        beat(&self.file);
    }

    /// Ends the thread, and removes the file.
    pub(super) fn stop(&mut self) {
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            let _ = thread.join();
            let _ = fs::remove_file(&self.file);
        }
    }
}

/// Writes a number that it has never had into the file `path`.
fn beat(path: &Path) {
    // The file is closed each time, which is when NFS sends it. A missed beat is no error: at worst
    // another saver takes the turn, and this save fails then.
    let file = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path);
    if let Ok(mut file) = file {
        let _ = file.write_all(unique_time().to_string().as_bytes());
    }
}
