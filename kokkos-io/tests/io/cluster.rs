//! Saves on file systems whose calls fail or lie, by savers that stop at every step. `cluster.c` arranges that.

use crate::harness::*;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

/// The exit code of a saver whose save gave an error.
const FAILED: i32 = 3;
/// What Cray's DVS answers to `flock`.
const ENOTSUPP: i32 = 524;

/// Saves `value` as every element and as an attribute. An update also sets an attribute named after the value,
/// which later updates must keep.
fn queue_save(
    space: &Space,
    path: &Path,
    updates: bool,
    value: u64,
) -> kokkos::Result<kokkos::Transfer> {
    let view = View::from_slice(space, "u", [4], &[value; 4])?;
    let checkpoint = if updates {
        Checkpoint::update(path)
            .region("u", [0], &view)?
            .attribute("", &value.to_string(), true)?
    } else {
        Checkpoint::new(path).array("u", &view, &ArrayOptions::new().chunks([2]))?
    };
    checkpoint.attribute("", "value", value)?.save(space)
}

/// Checks that the checkpoint is whole and of one save.
fn saved_value(space: &Space, path: &Path) -> kokkos::Result<u64> {
    let store = Store::open(path)?;
    let value = store.attributes("")?["value"].as_u64().unwrap();
    assert_eq!(store.load::<u64, 1>(space, "u")?.to_vec()?, [value; 4]);
    Ok(value)
}

#[track_caller]
fn assert_nothing_is_left_beside(path: &Path) {
    assert_eq!(names_in(path.parent().unwrap()), [".state.lock", "state"]);
}

struct Cluster {
    space: Space,
    folder: TempDir,
}

impl Cluster {
    /// In a child this saves what the environment says, and exits.
    fn new() -> Self {
        let space = Space::from(Threads::with_threads(1).unwrap());
        if let Some(path) = folder_of_child() {
            let updates = std::env::var("UPDATES").unwrap() == "true";
            for value in std::env::var("VALUES").unwrap().split(' ') {
                let saved = queue_save(&space, &path, updates, value.parse().unwrap())
                    .unwrap()
                    .wait();
                if let Err(error) = saved {
                    println!("{error}");
                    std::process::exit(FAILED);
                }
            }
            std::process::exit(0);
        }
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("cluster.c"), include_str!("cluster.c")).unwrap();
        let arguments = [
            "-std=gnu11",
            "-shared",
            "-fPIC",
            "-o",
            "cluster.so",
            "cluster.c",
            "-ldl",
        ];
        assert_succeeds(Command::new("cc").args(arguments).current_dir(&folder));
        Self { space, folder }
    }

    /// A new checkpoint of the value 0, in a folder of its own.
    fn checkpoint(&self) -> PathBuf {
        let path = tempfile::tempdir_in(&self.folder)
            .unwrap()
            .keep()
            .join("state");
        queue_save(&self.space, &path, false, 0)
            .unwrap()
            .wait()
            .unwrap();
        path
    }

    /// A process that saves each of `values`. Its locks lock nothing, and for an update it cannot exchange
    /// folders, so that two kinds of saver cover both ways of writing and both ways of publishing.
    fn saver(&self, path: &Path, updates: bool, values: impl IntoIterator<Item = u64>) -> Command {
        let values = Vec::from_iter(values.into_iter().map(|value| value.to_string()));
        let mut saver = child("", path);
        saver
            .env("LD_PRELOAD", self.folder.path().join("cluster.so"))
            .env("FLOCK_ERRNO", "0");
        saver
            .env("UPDATES", updates.to_string())
            .env("VALUES", values.join(" "))
            .stdout(Stdio::piped());
        if updates {
            saver.env("PLAIN", "1");
        }
        saver
    }

    /// A saver of the value 1 that gets `signal` at `step`.
    fn interrupted(&self, path: &Path, updates: bool, step: usize, signal: i32) -> Command {
        let mut saver = self.saver(path, updates, [1]);
        saver
            .env("STEP", step.to_string())
            .env("SIGNAL", signal.to_string());
        saver
    }

    /// A saver that has stopped at `step`, unless its save has fewer steps.
    fn stopped(&self, path: &Path, updates: bool, step: usize) -> Option<Stopped> {
        let saver = Stopped(
            self.interrupted(path, updates, step, libc::SIGSTOP)
                .spawn()
                .unwrap(),
        );
        // SAFETY: any bytes are a valid record, and the call only fills it in. It leaves the child unreaped.
        let change = unsafe {
            let mut change: libc::siginfo_t = std::mem::zeroed();
            let events = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT;
            assert_eq!(
                libc::waitid(libc::P_PID, saver.0.id(), &mut change, events),
                0
            );
            change
        };
        (change.si_code == libc::CLD_STOPPED).then_some(saver)
    }
}

/// A child that does not outlive a failed test.
struct Stopped(Child);

impl Stopped {
    /// Lets it finish, and gives its save's error if there is one.
    fn resume(mut self) -> Result<(), String> {
        // SAFETY: the process is our child, and has not been reaped.
        assert_eq!(unsafe { libc::kill(self.0.id() as i32, libc::SIGCONT) }, 0);
        let printed = std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        match self.0.wait().unwrap().code() {
            Some(0) => Ok(()),
            Some(FAILED) => Err(printed),
            other => panic!("the saver ended with {other:?}: {printed}"),
        }
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn savers_take_turns_whether_locks_fail_or_lie() -> Outcome {
    let cluster = Cluster::new();
    for errno in [0, libc::ENOLCK, libc::ENOSYS, libc::EOPNOTSUPP, ENOTSUPP] {
        for updates in [false, true] {
            let path = cluster.checkpoint();
            let savers = [10, 20, 30].map(|first| {
                let mut saver = cluster.saver(&path, updates, first..first + 5);
                saver.env("FLOCK_ERRNO", errno.to_string());
                if first == 30 {
                    saver.env("ELSEWHERE", "1");
                }
                saver.spawn().unwrap()
            });
            for output in savers.map(|saver| saver.wait_with_output().unwrap()) {
                assert!(
                    output.status.success(),
                    "{errno}: {}",
                    String::from_utf8_lossy(&output.stdout)
                );
            }
            assert!([14, 24, 34].contains(&saved_value(&cluster.space, &path)?));
            let kept_updates = Store::open(&path)?.attributes("")?.len() - 1;
            assert_eq!(kept_updates, if updates { 15 } else { 0 });
            assert_nothing_is_left_beside(&path);
        }
    }
    Ok(())
}

#[test]
fn a_saver_killed_at_any_step_loses_nothing_and_blocks_nobody() -> Outcome {
    let cluster = Cluster::new();
    for updates in [false, true] {
        let mut values = Vec::new();
        let mut was_moved_away = false;
        for step in 0.. {
            let path = cluster.checkpoint();
            let status = cluster
                .interrupted(&path, updates, step, libc::SIGKILL)
                .output()?
                .status;
            if status.success() {
                break;
            }
            assert_eq!(status.signal(), Some(libc::SIGKILL));
            was_moved_away |= !path.exists();
            // A job's script makes its folders before each run.
            fs::create_dir_all(&path)?;
            values.push(saved_value(&cluster.space, &path)?);

            assert_succeeds(
                cluster
                    .saver(&path, updates, [2])
                    .env("FLOCK_ERRNO", libc::ENOLCK.to_string()),
            );
            assert_eq!(saved_value(&cluster.space, &path)?, 2);
            assert_nothing_is_left_beside(&path);
        }
        assert!(
            values.is_sorted() && values.contains(&0) && values.contains(&1),
            "{values:?}"
        );
        assert_eq!(
            was_moved_away, updates,
            "only the saver that cannot exchange moves the folder away"
        );
    }
    Ok(())
}

#[test]
fn a_failure_at_any_step_leaves_the_checkpoint_that_the_outcome_names() -> Outcome {
    let cluster = Cluster::new();
    for updates in [false, true] {
        let mut failures = 0;
        for step in 0.. {
            let path = cluster.checkpoint();
            let output = cluster.interrupted(&path, updates, step, 0).output()?;
            if !String::from_utf8(output.stdout)?.contains("\nfailing\n") {
                break;
            }
            let has_failed = output.status.code() == Some(FAILED);
            assert!(has_failed || output.status.success());
            failures += usize::from(has_failed);
            assert!(path.join("zarr.json").exists(), "step {step}");
            assert_eq!(
                saved_value(&cluster.space, &path)?,
                if has_failed { 0 } else { 1 },
                "step {step}"
            );

            queue_save(&cluster.space, &path, updates, 2)?.wait()?;
            assert_nothing_is_left_beside(&path);
        }
        assert!(failures > 10, "{failures}");
    }
    Ok(())
}

#[test]
fn a_saver_that_sleeps_at_any_step_loses_its_turn_and_spoils_nothing() -> Outcome {
    let cluster = Cluster::new();
    // Each rival waits for ten seconds of silence, so they all wait at once.
    let mut races = Vec::new();
    for updates in [false, true] {
        for step in 0.. {
            let path = cluster.checkpoint();
            let Some(sleeper) = cluster.stopped(&path, updates, step) else {
                break;
            };
            races.push((path, updates, sleeper));
        }
    }
    let rivals = Vec::from_iter(
        races
            .iter()
            .map(|(path, ..)| queue_save(&cluster.space, path, true, 2)),
    );
    for rival in rivals {
        rival?.wait()?;
    }

    let mut evictions = 0;
    for (path, updates, sleeper) in races {
        assert_eq!(saved_value(&cluster.space, &path)?, 2);
        let outcome = sleeper.resume();
        let value = saved_value(&cluster.space, &path)?;
        let attributes = Store::open(&path)?.attributes("")?;
        match outcome {
            Ok(()) if updates => {
                assert!(attributes.contains_key("1") && attributes.contains_key("2"))
            }
            Ok(()) => assert!(value == 1 || value == 2),
            Err(error) => {
                assert!(error.contains("was taken away"), "{error}");
                assert_eq!(value, 2);
                evictions += 1;
            }
        }
        assert_nothing_is_left_beside(&path);
    }
    assert!(evictions > 20, "{evictions}");
    Ok(())
}

#[test]
fn a_saver_killed_on_another_machine_is_cleared_away() -> Outcome {
    let cluster = Cluster::new();
    let path = cluster.checkpoint();
    cluster
        .interrupted(&path, false, 12, libc::SIGKILL)
        .env("ELSEWHERE", "1")
        .output()?;
    assert_eq!(
        names_in(&path.with_file_name(".state.partial")).len(),
        2,
        "its heartbeat and its draft"
    );

    let saving = queue_save(&cluster.space, &path, false, 2)?;
    pause();
    assert!(
        !saving.is_complete(),
        "nothing says yet that the other is dead"
    );
    saving.wait()?;
    assert_eq!(saved_value(&cluster.space, &path)?, 2);
    assert_nothing_is_left_beside(&path);
    Ok(())
}

#[test]
fn a_slow_saver_keeps_its_turn() -> Outcome {
    let cluster = Cluster::new();
    let path = cluster.checkpoint();
    // One call takes longer than a rival's patience, but the heartbeat goes on.
    let slow = cluster
        .interrupted(&path, true, 12, 0)
        .env("SLEEP", "13")
        .env("ELSEWHERE", "1")
        .spawn()?;
    while !path
        .with_file_name(".state.partial")
        .read_dir()
        .is_ok_and(|entries| entries.count() == 2)
    {
        pause();
    }
    queue_save(&cluster.space, &path, true, 2)?.wait()?;
    assert!(slow.wait_with_output()?.status.success());
    assert_eq!(saved_value(&cluster.space, &path)?, 2);
    assert!(Store::open(&path)?.attributes("")?.contains_key("1"));
    Ok(())
}

#[test]
fn a_file_that_arrives_at_any_step_is_kept() -> Outcome {
    let cluster = Cluster::new();
    for updates in [false, true] {
        let mut refusals = 0;
        for step in 0.. {
            let path = cluster.checkpoint();
            let Some(saver) = cluster.stopped(&path, updates, step) else {
                break;
            };
            let notes = path.join("u/c/notes.txt");
            // The folder is missing for one step, if it cannot be exchanged.
            if fs::write(&notes, "mine").is_err() {
                continue;
            }
            let outcome = saver.resume();
            assert_eq!(fs::read_to_string(&notes)?, "mine", "step {step}");
            assert_eq!(
                saved_value(&cluster.space, &path)?,
                u64::from(outcome.is_ok())
            );
            refusals += usize::from(outcome.is_err_and(|error| error.contains("notes.txt")));
        }
        assert!(refusals > 10, "{refusals}");
    }
    Ok(())
}

#[test]
fn an_update_copies_where_links_fail_or_lie() -> Outcome {
    let cluster = Cluster::new();
    for links in ["none", "lying"] {
        let path = cluster.checkpoint();
        let kept = counting(&cluster.space, [3]);
        Checkpoint::update(&path)
            .array("kept", &kept, &ArrayOptions::new())?
            .save(&cluster.space)?
            .wait()?;
        assert_succeeds(cluster.saver(&path, true, [1]).env("LINKS", links));
        assert_eq!(saved_value(&cluster.space, &path)?, 1);
        assert_eq!(
            Store::open(&path)?
                .load::<u32, 1>(&cluster.space, "kept")?
                .to_vec()?,
            [0, 1, 2]
        );
    }
    Ok(())
}
