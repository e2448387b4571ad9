//! Making processes save to one folder in turn, on file systems whose locks may fail or lie.
//!
//! A lock on `.NAME.lock` is taken where there is one, but nothing depends on it. The savers meet
//! in the folder `.NAME.partial`, where each has a name of its own:
//!
//! | Entry | Meaning |
//! |---|---|
//! | `SAVER.alive` | It wants to save, or is saving. The file changes every second |
//! | `SAVER.turn` | It claims the turn. The new checkpoint is written to `SAVER.turn/draft` |
//! | Anything else | Left over, for anyone to sweep away |
//!
//! 1. A saver waits until no older one is left, so that none starves.
//! 2. It makes its `.turn`, and then looks for others. Of two that do so at once, at least one sees
//!    the other and steps back. So at most one has the turn.
//! 3. A saver whose process is gone, or whose file has stopped changing, is evicted: its draft is
//!    renamed, and only then removed. If it was merely asleep, it finds no draft to write to or to
//!    publish, and fails. So a wrong guess costs one save, and can never publish half a checkpoint.
//!    For that to hold, nothing that writes to a draft may make the draft's own folder again.

use super::saver::{Heartbeat, PATIENCE, Saver};
use super::tree::{beside, entries, sweep, unless_missing};
use crate::access::{share_like_parent, unprotect};
use crate::failure::{cannot, invalid};
use kokkos::{Error, ErrorKind, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind::{AlreadyExists, Interrupted, NotFound, StaleNetworkFileHandle};
use std::path::{Path, PathBuf};
use std::time::Duration;

const MEETING: &str = ".partial";
const ALIVE: &str = "alive";
const TURN: &str = "turn";
const DRAFT: &str = "draft";
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Whether `error` says that an entry has been removed, on this machine or, with NFS, on another.
fn is_gone(error: &std::io::Error) -> bool {
    matches!(error.kind(), NotFound | StaleNetworkFileHandle)
}

/// The draft for `path` of the turn that has this [`name`](Turn::name).
pub(super) fn draft_named(path: &Path, name: &str) -> PathBuf {
    beside(path, MEETING).join(name).join(DRAFT)
}

/// The lock on `.NAME.lock`. Where it works, savers wait without polling.
struct Lock(File);

impl Lock {
    /// Cluster file systems refuse locks with all kinds of error, so no error is a reason to give
    /// up the save.
    fn try_take(path: &Path) -> Option<Self> {
        // NFS locks only a file that is open for writing, and Windows none that is open only to
        // append.
        let writable = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path);
        // Another user's lock file may only be readable, which is enough on a local disk.
        let file = writable.or_else(|_| File::open(path)).ok()?;
        loop {
            match file.lock() {
                Ok(()) => return Some(Self(file)),
                Err(error) if error.kind() == Interrupted => {}
                Err(_) => return None,
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file is not enough while a forked child has it open too.
        let _ = self.0.unlock();
    }
}

/// What the meeting folder held at one moment.
#[derive(Default)]
struct Listing {
    /// All savers but this one, the oldest first.
    rivals: BTreeSet<Saver>,
    /// Whether one of those claims the turn.
    is_claimed: bool,
    /// The entries that belong to no saver.
    leftovers: Vec<PathBuf>,
}

/// A rival's last heartbeat, and how long this saver has slept since it saw that.
#[derive(Default)]
struct Silence {
    heartbeat: Option<Vec<u8>>,
    length: Duration,
}

/// The right to replace one folder. Dropping it removes what is left of the draft.
pub(super) struct Turn {
    /// The folder `.NAME.partial`, where the savers meet.
    meeting: PathBuf,
    saver: Saver,
    heartbeat: Heartbeat,
    _lock: Option<Lock>,
}

impl Turn {
    /// Waits for the turn to replace `path`, and makes an empty draft.
    pub(super) fn take(path: &Path) -> Result<Self> {
        let lock = Lock::try_take(&beside(path, ".lock"));
        let meeting = beside(path, MEETING);
        let saver = Saver::new();
        let heartbeat = Heartbeat::start(saver.entry(&meeting, ALIVE))?;
        let turn = Self {
            meeting,
            saver,
            heartbeat,
            _lock: lock,
        };

        let mut silences = BTreeMap::new();
        let mut pause = SHORTEST_PAUSE;
        while !turn.try_take(&mut silences)? {
            std::thread::sleep(pause);
            // Only sleep counts. While the file system or this process stands still, nobody could
            // be heard.
            for silence in silences.values_mut() {
                silence.length += pause;
            }
            pause = LONGEST_PAUSE.min(2 * pause);
        }
        Ok(turn)
    }

    /// A folder that only this saver writes to.
    pub(super) fn folder(&self) -> PathBuf {
        self.saver.entry(&self.meeting, TURN)
    }

    /// The name of that folder, from which another process can find the draft.
    pub(super) fn name(&self) -> String {
        self.saver.entry(Path::new(""), TURN).display().to_string()
    }

    /// Where the new checkpoint is written.
    pub(super) fn draft(&self) -> PathBuf {
        self.folder().join(DRAFT)
    }

    /// Gives the true cause of `error`, if that is an eviction.
    pub(super) fn explain(&self, error: Error) -> Error {
        if self.folder().exists() {
            return error;
        }
        let message = format!(
            "its draft in {} was taken away, as another saver does when this process stands still \
             for {} s; save again",
            self.meeting.display(),
            PATIENCE.as_secs()
        );
        Error::new(ErrorKind::Io, message)
    }

    /// Makes one attempt at the steps at the top of this file, and says whether the turn is now
    /// ours.
    fn try_take(&self, silences: &mut BTreeMap<Saver, Silence>) -> Result<bool> {
        self.make_meeting_folder()?;
        self.heartbeat.beat();
        let Some(listing) = self.list()? else {
            return Ok(false);
        };
        // This comes before any folder is made, since what a killed saver left may have filled the
        // disk.
        for leftover in &listing.leftovers {
            sweep(leftover);
        }
        let evicted_any = self.evict_the_dead(&listing.rivals, silences)?;
        let is_next = listing
            .rivals
            .first()
            .is_none_or(|oldest| self.saver < *oldest);
        if evicted_any || listing.is_claimed || !is_next {
            return Ok(false);
        }
        self.claim()
    }

    /// Claims the turn, and steps back if another saver has claimed it too.
    fn claim(&self) -> Result<bool> {
        let folder = self.folder();
        match fs::create_dir(&folder).and_then(|()| fs::create_dir(self.draft())) {
            Err(error) if is_gone(&error) => {
                return Ok(false);
            }
            outcome => outcome.map_err(cannot("write to", &self.meeting))?,
        }
        share_like_parent(&folder);
        let is_alone = self.list()?.is_some_and(|listing| !listing.is_claimed);
        if !is_alone {
            sweep(&folder);
        }
        Ok(is_alone)
    }

    fn make_meeting_folder(&self) -> Result<()> {
        match fs::create_dir(&self.meeting) {
            Err(error) if error.kind() == AlreadyExists => {}
            outcome => outcome.map_err(|error| {
                cannot("make", &self.meeting)(error)
                    .context("a save needs to write beside its folder")
            })?,
        }
        if self
            .meeting
            .symlink_metadata()
            .is_ok_and(|found| !found.is_dir())
        {
            return Err(invalid(format!(
                "{} is in the way; move it",
                self.meeting.display()
            )));
        }
        // An older version could leave a write-protected checkpoint under this name.
        unprotect(&self.meeting);
        share_like_parent(&self.meeting);
        Ok(())
    }

    /// Lists the meeting folder. It gives `None` if the last saver to leave has just removed that.
    fn list(&self) -> Result<Option<Listing>> {
        let found = match entries(&self.meeting) {
            Err(error) if is_gone(&error) => {
                return Ok(None);
            }
            found => found.map_err(cannot("list", &self.meeting))?,
        };
        let mut listing = Listing::default();
        for entry in found {
            let file_name = entry.file_name();
            let (stem, extension) = file_name
                .to_str()
                .and_then(|name| name.split_once('.'))
                .unwrap_or_default();
            let owner = match extension {
                ALIVE | TURN => Saver::parse(stem),
                _ => None,
            };
            match owner {
                Some(saver) if saver == self.saver => {}
                Some(rival) => {
                    listing.rivals.insert(rival);
                    listing.is_claimed |= extension == TURN;
                }
                None => listing.leftovers.push(entry.path()),
            }
        }
        Ok(Some(listing))
    }

    /// Evicts the rivals that have ended or have been silent for too long, and says whether there
    /// were any.
    fn evict_the_dead(
        &self,
        rivals: &BTreeSet<Saver>,
        silences: &mut BTreeMap<Saver, Silence>,
    ) -> Result<bool> {
        silences.retain(|saver, _| rivals.contains(saver));
        let mut evicted_any = false;
        for rival in rivals {
            // Opening a file makes NFS ask its server, where looking at the file's time would not.
            let heartbeat = fs::read(rival.entry(&self.meeting, ALIVE)).ok();
            let silence = silences.entry(*rival).or_default();
            if silence.heartbeat != heartbeat {
                *silence = Silence {
                    heartbeat,
                    length: Duration::ZERO,
                };
            }
            if silence.length >= PATIENCE || rival.is_known_to_be_dead() {
                self.evict(rival)?;
                evicted_any = true;
            }
        }
        Ok(evicted_any)
    }

    /// Takes away the draft, the claim and the heartbeat of `rival`.
    fn evict(&self, rival: &Saver) -> Result<()> {
        let folder = rival.entry(&self.meeting, TURN);
        // The draft goes first and by itself. Another machine may still find the folder by its old
        // name, but of two renamings of one entry, this and the rival's publishing, the server lets
        // only one succeed.
        let failed = cannot("clear away the abandoned save in", &self.meeting);
        self.discard(&folder.join(DRAFT)).map_err(&failed)?;
        self.discard(&folder).map_err(&failed)?;
        let heartbeat = rival.entry(&self.meeting, ALIVE);
        unless_missing(fs::remove_file(heartbeat)).map_err(&failed)
    }

    /// Turns `path` into a leftover, in one step.
    fn discard(&self, path: &Path) -> std::io::Result<()> {
        // A new saver serves only to give a name that nobody else uses.
        match fs::rename(path, Saver::new().entry(&self.meeting, "discarded")) {
            Err(error) if is_gone(&error) => Ok(()),
            outcome => outcome,
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let folder = self.folder();
        sweep(&folder);
        // What cannot be removed yet, such as a file that is open on NFS, must not keep the turn.
        // If one of these steps fails, the next saver does it.
        let _ = self.discard(&folder);
        self.heartbeat.stop();
        // This succeeds only for the last saver to leave.
        let _ = fs::remove_dir(&self.meeting);
    }
}
