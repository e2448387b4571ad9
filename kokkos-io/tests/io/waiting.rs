//! Calls that must not wait for themselves, nor for room that they do not need.

use crate::harness::*;
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, File, Store};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// Runs `test` on another thread, and fails if it seems to hang.
fn without_hanging(space: &Space, folder: &Path, test: fn(&Space, &Path) -> Outcome) -> Outcome {
    let space = space.clone();
    let folder = folder.to_owned();
    let (alive, ended) = channel::<()>();
    let thread = std::thread::spawn(move || {
        let _alive = alive;
        test(&space, &folder).unwrap();
    });
    assert_eq!(
        ended.recv_timeout(Duration::from_secs(120)),
        Err(RecvTimeoutError::Disconnected)
    );
    thread.join().map_err(|_| "the test panicked".into())
}

fn uncollected_failures_take_no_room(space: &Space, folder: &Path) -> Outcome {
    without_hanging(space, folder, |space, folder| {
        let path = folder.join("state");
        let file = File::create(folder.join("frames"))?;
        let good = counting(space, [4]);
        for failures in [510, 511, 512, 1500] {
            let mut bad = counting(space, [4]);
            parallel_for("overrun", space.range(0..5), kernel!(|i| bad[i] = 1))?;
            for frame in 0..failures {
                file.write(space, &bad, 16 * frame)?;
            }
            assert_error(file.sync(), Fault, &["overrun"]);

            // Two transfers that cannot start yet must not make the second wait for the first.
            let gate = hold(space);
            file.write(space, &good, 0)?;
            let saving = Checkpoint::new(&path)
                .array("u", &good, &ArrayOptions::new())?
                .save(space)?;
            drop(gate);
            saving.wait()?;
            assert_eq!(
                Store::open(&path)?.load::<u32, 1>(space, "u")?.to_vec()?,
                [0, 1, 2, 3]
            );
            let reported = std::iter::repeat_with(|| space.fence())
                .take_while(Result::is_err)
                .count();
            assert!(
                reported >= 256,
                "fences reported {reported} of {failures} failures"
            );
        }
        Ok(())
    })
}

fn a_save_counts_as_one_transfer(space: &Space, folder: &Path) -> Outcome {
    without_hanging(space, folder, |space, folder| {
        let file = File::create(folder.join("frames"))?;
        let u = counting(space, [4]);
        let gate = hold(space);
        for frame in 0..511 {
            file.write(space, &u, 16 * frame)?;
        }
        Checkpoint::new(folder.join("state"))
            .array("u", &u, &ArrayOptions::new())?
            .save(space)?;
        drop(gate);
        space.fence()?;
        assert_eq!(file.len()?, 511 * 16);
        assert_eq!(Store::open(folder.join("state"))?.arrays()?, ["u"]);
        Ok(())
    })
}

fn any_transfer_that_ends_makes_room(space: &Space, folder: &Path) -> Outcome {
    without_hanging(space, folder, |space, folder| {
        let [stuck, slow, full] = partition_space(space, [1, 1, 1])?;
        let first = File::create(folder.join("first"))?;
        let second = File::create(folder.join("second"))?;
        let u = counting(space, [4]);
        space.fence()?;
        let stuck_gate = hold(&stuck);
        let slow_gate = hold(&slow);
        first.write(&stuck, &u, 0)?;
        second.write(&slow, &u, 0)?;

        // The oldest transfer of `full` stays stuck, and the other 511 end a little later.
        let oldest = first.write(&full, &u, 0)?;
        for _ in 0..511 {
            second.write(&full, &u, 0)?;
        }
        std::thread::spawn(move || {
            pause();
            drop(slow_gate);
        });
        second.write(&full, &u, 16)?.wait()?;
        assert!(!oldest.is_complete());
        drop(stuck_gate);
        Ok(full.fence()?)
    })
}

suite!(
    uncollected_failures_take_no_room,
    a_save_counts_as_one_transfer,
    any_transfer_that_ends_makes_room
);
