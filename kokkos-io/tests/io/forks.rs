//! A child after `fork` has none of the threads that did its parent's transfers.
#![cfg(unix)]

use crate::harness::*;
use kokkos::ErrorKind::Unavailable;
use kokkos::prelude::*;
use kokkos_io::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Enough for a transfer to be shared among a pool's threads.
const LEN: usize = 1 << 20;

/// Writes a view behind held work, so that the transfer has to be watched, and reads it back.
fn write_and_read(space: &Space, path: &Path) -> Outcome {
    let file = File::create(path)?;
    let written = counting(space, [LEN]);
    let mut read = View::<u32>::zeros(space, "read", [LEN])?;
    let gate = hold(space);
    file.write(space, &written, 0)?;
    drop(gate);
    file.read(space, &mut read, 0)?;
    assert!(read.to_vec()? == written.to_vec()?);
    Ok(space.fence()?)
}

#[test]
fn a_child_does_its_own_transfers_and_waits_for_none_of_its_parents() -> Outcome {
    // Other tests' threads must not be in the middle of anything at the fork.
    let Some(folder) = folder_of_child() else {
        assert_succeeds(&mut child("", tempfile::tempdir()?.path()));
        return Ok(());
    };
    let space = Space::from(Threads::with_threads(2)?);
    write_and_read(&space, &folder.join("earlier"))?;
    let file = File::create(folder.join("parent"))?;
    let x = counting(&space, [LEN]);
    let gate = hold(&space);
    let unfinished = file.write(&space, &x, 0)?;
    // The threads that have been started need a moment to leave std's start-up code, which holds a lock.
    pause();

    let in_child = || {
        assert_error(unfinished.wait(), Unavailable, &["`fork`"]);
        write_and_read(&space, &folder.join("child")).unwrap();
    };
    let mut status = -1;
    // SAFETY: the calls get valid arguments, and the child never returns to the test.
    unsafe {
        let forked = libc::fork();
        if forked == 0 {
            libc::alarm(120);
            libc::_exit(catch_unwind(AssertUnwindSafe(in_child)).is_err().into());
        }
        libc::waitpid(forked, &mut status, 0);
    }
    drop(gate);
    assert_eq!(status, 0);
    Ok(unfinished.wait()?)
}
