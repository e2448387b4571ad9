//! One checkpoint that all ranks save together.

use crate::harness::*;
use kokkos::ErrorKind::{Fault, InvalidArgument, Io, ShapeMismatch};
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Limits, Store};
use kokkos_mpi::mpi::{self, Threading};
use kokkos_mpi::{Communicator, Decomposition, Grid};
use std::path::{Path, PathBuf};

suite!(
    subdomains_need_not_line_up_with_chunks: [1, 4, 6],
    ranks_may_have_arrays_of_their_own_or_nothing_to_give: [3],
    a_failure_on_one_rank_is_one_on_all_and_publishes_nothing: [3],
);

const SHAPE: [usize; 2] = [23, 31];

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Cell {
    number: u32,
    wave: [Complex<f64>; 2],
}

/// The harness gives all ranks of a run the same temporary folder.
fn shared_path(name: &str) -> PathBuf {
    std::env::temp_dir().join(name)
}

#[kokkos::function]
fn cell(row: usize, column: usize, step: u32) -> Cell {
    Cell {
        number: (100 * row + column) as u32 + 10_000 * step,
        wave: [Complex::new(row as f64, column as f64); 2],
    }
}

fn all_cells(step: u32) -> Vec<Cell> {
    (0..SHAPE[0] * SHAPE[1])
        .map(|k| cell(k / SHAPE[1], k % SHAPE[1], step))
        .collect()
}

fn first_of(grid: &Grid<2>) -> [usize; 2] {
    grid.owned().map(|cells| cells.start)
}

fn set(space: &Space, grid: &Grid<2>, u: &mut ViewRef<Cell, 2>, step: u32) -> Outcome {
    let [top, left] = first_of(grid);
    let own = kernel!(|i, j| u[[i, j]] = cell(top + i - 1, left + j - 1, step));
    parallel_for("set", space.md_range(grid.inner()), own)
}

fn start(world: &Communicator, space: &Space) -> kokkos::Result<(Grid<2>, View<Cell, 2>)> {
    let grid = Grid::new(world, Decomposition::new(SHAPE))?;
    let mut u = View::zeros(space, "u", grid.extents())?;
    set(space, &grid, &mut u, 0)?;
    Ok((grid, u))
}

fn checkpoint_of<'a>(
    path: &Path,
    grid: &Grid<2>,
    u: &'a ViewRef<Cell, 2>,
    options: &ArrayOptions,
) -> kokkos::Result<Checkpoint<'a>> {
    let checkpoint = Checkpoint::new(path).zeros::<Cell>("u", &SHAPE, options)?;
    checkpoint.region_from_subview("u", first_of(grid), u.slice(grid.inner())?)
}

fn loaded(space: &Space, path: &Path) -> kokkos::Result<Vec<Cell>> {
    Store::open(path)?.load::<Cell, 2>(space, "u")?.to_vec()
}

fn subdomains_need_not_line_up_with_chunks(world: &Communicator, space: &Space) -> Outcome {
    let (grid, mut u) = start(world, space)?;
    let cases = [
        (ArrayOptions::new(), 1 << 30),
        (ArrayOptions::new().chunks([5, 7]).zstd(1), 1 << 30),
        (ArrayOptions::new().chunks([2, 3]).shards([8, 9]), 1 << 30),
        // This takes many rounds.
        (ArrayOptions::new().chunks([1, 31]), 4000),
    ];
    // No save is waited for before the next is queued, or before its view is overwritten.
    let mut saves = Vec::new();
    for (step, (options, budget)) in (0..).zip(&cases) {
        set(space, &grid, &mut u, step)?;
        let path = shared_path(&format!("state{step}"));
        let checkpoint = checkpoint_of(&path, &grid, &u, options)?.attribute("", "step", step)?;
        let limits = Limits::new().memory_bytes(*budget);
        saves.push((
            step,
            path,
            checkpoint.limits(limits).save_together(world, space)?,
        ));
        grid.exchange(space, &mut u)?;
    }
    for (step, path, saving) in saves {
        saving.wait()?;
        assert_eq!(loaded(space, &path)?, all_cells(step));

        // Only the last rank has anything new, and the rest of its chunks must stay.
        set(space, &grid, &mut u, 9)?;
        let mut update = Checkpoint::update(&path);
        if world.rank() == world.size() - 1 {
            update = update.region_from_subview("u", first_of(&grid), u.slice(grid.inner())?)?;
        }
        update.save_together(world, space)?.wait()?;
        let [top, left] = world.all_gather(first_of(&grid))?[world.size() - 1];
        for (k, found) in loaded(space, &path)?.into_iter().enumerate() {
            let [row, column] = [k / SHAPE[1], k % SHAPE[1]];
            let expected = if row >= top && column >= left {
                9
            } else {
                step
            };
            assert_eq!(found, cell(row, column, expected));
        }
    }
    Ok(())
}

fn ranks_may_have_arrays_of_their_own_or_nothing_to_give(
    world: &Communicator,
    space: &Space,
) -> Outcome {
    let path = shared_path("state");
    let rank = world.rank();
    let own = View::from_slice(space, "own", [rank], &vec![rank as u8; rank])?;
    let options = ArrayOptions::new().chunks([4]);
    let mut checkpoint = Checkpoint::new(&path)
        .array(&format!("own/{rank}"), &own, &options)?
        .zeros::<u8>("all", &[13], &options)?
        .region("all", [rank * rank], &own)?;
    if rank == 1 {
        checkpoint = checkpoint.attribute("own", "only", 0.1)?;
    }
    checkpoint.save_together(world, space)?.wait()?;
    let store = Store::open(&path)?;
    assert_eq!(store.arrays()?, ["all", "own/0", "own/1", "own/2"]);
    assert_eq!(store.attributes("own")?["only"], 0.1);
    assert_eq!(store.load::<u8, 1>(space, "own/2")?.to_vec()?, [2, 2]);
    assert_eq!(
        store.load::<u8, 1>(space, "all")?.to_vec()?,
        [0, 1, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 0]
    );
    Ok(())
}

fn a_failure_on_one_rank_is_one_on_all_and_publishes_nothing(
    world: &Communicator,
    space: &Space,
) -> Outcome {
    let path = shared_path("state");
    let (grid, mut u) = start(world, space)?;
    let options = ArrayOptions::new().chunks([5, 7]);
    let save = |checkpoint: Checkpoint<'_>| checkpoint.save_together(world, space)?.wait();
    save(checkpoint_of(&path, &grid, &u, &options)?)?;
    set(space, &grid, &mut u, 1)?;

    let rank = world.rank();
    let usual = || checkpoint_of(&path, &grid, &u, &options);
    assert_error(
        save(usual()?.attribute("", "rank", rank)?),
        InvalidArgument,
        &["rank 1", "attribute `rank`"],
    );
    assert_error(
        save(usual()?.zeros::<u8>("a", &[rank / 2], &ArrayOptions::new())?),
        InvalidArgument,
        &["rank 2", "`/a`"],
    );
    let corner = u.slice((..1, ..1))?;
    assert_error(
        save(usual()?.array("a", &corner, &options)?),
        InvalidArgument,
        &["both give element [0, 0"],
    );
    let beyond = Checkpoint::update(&path).region("u", [0, 20 * rank], &corner)?;
    assert_error(save(beyond), ShapeMismatch, &["on rank 2", "[0, 40"]);
    let tight = Limits::new().memory_bytes(if rank == 1 { 100 } else { 1 << 20 });
    assert_error(
        save(usual()?.limits(tight)),
        InvalidArgument,
        &["on rank 1", "budget"],
    );
    let own_path = shared_path(&format!("rank{rank}"));
    assert_error(
        save(Checkpoint::new(own_path)),
        InvalidArgument,
        &["rank1", "same call"],
    );
    assert_error(
        save(Checkpoint::update(shared_path("none"))),
        InvalidArgument,
        &["no checkpoint"],
    );
    // An empty path fails before the save is queued.
    let no_path = if rank == 2 { Path::new("") } else { &path };
    assert_error(save(Checkpoint::new(no_path)), Io, &["cannot find"]);

    if rank == 1 {
        let failing = kernel!(|i, j| u[[i, j]].number /= i as u32);
        let launched = parallel_for("divide", space.md_range([0..2, 0..2]), failing);
        assert_error(launched.and_then(|()| space.fence()), Fault, &["divide"]);
    }
    assert_error(
        save(checkpoint_of(&path, &grid, &u, &options)?),
        Fault,
        &["on rank 1", "divide"],
    );
    assert_eq!(loaded(space, &path)?, all_cells(0));
    assert!(!shared_path(".state.partial").exists());
    Ok(())
}

/// Checks the checkpoint that an earlier run has left, and saves the next step. If `LIMITED` is set,
/// the last rank can write no byte to a file, and `LIMITED` says whether trying kills it.
fn resume_and_save(world: &Communicator, space: &Space) -> Outcome {
    let path = PathBuf::from(std::env::var_os("CHECKPOINT").unwrap());
    let (grid, mut u) = start(world, space)?;
    let mut step = 0;
    if let Some(store) = Store::open_if_exists(&path)? {
        step = store.attributes("")?["step"].as_u64().unwrap() as u32;
        set(space, &grid, &mut u, step)?;
        let mut read = View::<Cell, 2>::zeros(space, "read", grid.extents())?;
        store.read_region(
            space,
            "u",
            first_of(&grid),
            &mut *read.slice_mut(grid.inner())?,
        )?;
        assert_eq!(read.to_vec()?, u.to_vec()?);
    }
    if let Ok(limited) = std::env::var("LIMITED")
        && world.rank() == world.size() - 1
    {
        let action = if limited == "kills" {
            libc::SIG_DFL
        } else {
            libc::SIG_IGN
        };
        let none = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: these calls only change this process's settings.
        unsafe {
            libc::signal(libc::SIGXFSZ, action);
            libc::setrlimit(libc::RLIMIT_CORE, &none);
            libc::setrlimit(libc::RLIMIT_FSIZE, &none);
        }
    }
    set(space, &grid, &mut u, step + 1)?;
    let checkpoint = checkpoint_of(&path, &grid, &u, &ArrayOptions::new().chunks([3, 4]))?;
    let saved = checkpoint
        .attribute("", "step", step + 1)?
        .save_together(world, space)?
        .wait();
    println!("outcome: {saved:?}");
    Ok(())
}

#[test]
fn a_restart_has_any_number_of_ranks_and_survives_a_full_disk_and_a_killed_rank() -> Outcome {
    if is_inside_rank() {
        on_ranks(resume_and_save, "threads", &[]);
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    let checkpoint = format!("CHECKPOINT={}", path.display());
    let space = Space::from(Threads::with_threads(1)?);
    output_of_ranks(4, "threads", &["env", &checkpoint]);

    let full = output_of_ranks(3, "threads", &["env", &checkpoint, "LIMITED=fails"]);
    assert_eq!(full.matches("on rank 2: cannot write").count(), 3, "{full}");
    let (killed, has_passed) = launch(3, "threads", &["env", &checkpoint, "LIMITED=kills"]);
    assert!(!has_passed && !killed.contains("outcome: Ok"), "{killed}");
    assert!(folder.path().join(".state.partial").exists());
    assert_eq!(loaded(&space, &path)?, all_cells(1));

    output_of_ranks(5, "threads", &["env", &checkpoint]);
    assert_eq!(loaded(&space, &path)?, all_cells(2));
    assert!(!folder.path().join(".state.partial").exists());
    Ok(())
}

#[test]
fn finalising_waits_for_a_save() -> Outcome {
    if is_a_rank("threads", &[2]) {
        let (universe, _) = mpi::initialize_with_threading(Threading::Multiple).unwrap();
        let world = Communicator::new(&universe.world())?;
        let space = Space::from(Threads::with_threads(1)?);
        let (grid, u) = start(&world, &space)?;
        let path = shared_path("state");
        let saving =
            checkpoint_of(&path, &grid, &u, &ArrayOptions::new())?.save_together(&world, &space)?;
        drop(universe);
        saving.wait()?;
        assert_eq!(loaded(&space, &path)?, all_cells(0));
    }
    Ok(())
}
