//! The choice of cuFile, and its route.

use crate::harness::*;
use kokkos::ErrorKind::{Environment, Unavailable};
use kokkos::prelude::*;
use kokkos_io::{File, FileOptions, Mode, Route};
use std::process::Command;

const REFUSING_LIBRARY: &str = "
    typedef struct { int error, cuda_error; } Status;
    Status cuFileDriverOpen(void) { return (Status){0, 0}; }
    Status cuFileHandleRegister(void* handle, void* description) { return (Status){5030, 0}; }
    void cuFileHandleDeregister(void) {}
    void cuFileRead(void) {}
    void cuFileWrite(void) {}";

#[test]
fn auto_falls_back_when_cufile_cannot_register_the_file() -> Outcome {
    let Some(folder) = folder_of_child() else {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("mock.c"), REFUSING_LIBRARY)?;
        assert_succeeds(
            Command::new("cc").args(["-shared", "-fPIC", "-o", "mock.so", "mock.c"]).current_dir(&folder),
        );
        assert_succeeds(child("", folder.path()).env("KOKKOS_CUFILE", folder.path().join("mock.so")));
        return Ok(());
    };
    let (space, path) = (Space::from(Threads::with_threads(1)?), folder.join("data"));
    let file = File::create(&path)?;
    assert_eq!(file.route(), Route::Compat);
    assert!(file.reason().contains("cannot register the file (error 5030"), "{}", file.reason());
    file.write(&space, &counting(&space, [5]), 0)?.wait()?;
    assert_error(FileOptions::new().mode(Mode::Direct).create(&path), Unavailable, &["direct mode", "5030"]);
    assert_error(FileOptions::new().mode(Mode::Direct).create(folder.join("new")), Unavailable, &["5030"]);
    assert_eq!((file.len()?, folder.join("new").exists()), (20, false));
    Ok(())
}

#[test]
fn a_wrong_library_is_an_error() -> Outcome {
    let Some(folder) = folder_of_child() else {
        assert_succeeds(child("", tempfile::tempdir()?.path()).env("KOKKOS_CUFILE", "nowhere.so"));
        return Ok(());
    };
    assert_error(File::create(folder.join("data")), Environment, &["KOKKOS_CUFILE", "nowhere.so"]);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA GPU and cuFile"]
fn the_direct_route_round_trips_on_cuda() -> Outcome {
    let (_turn, gpu, folder) = (gpu_turn(), Space::from(Cuda::new(0)?), tempfile::tempdir()?);
    let file = FileOptions::new().mode(Mode::Direct).create(folder.path().join("data"))?;
    assert_eq!(file.route(), Route::Direct);
    for (len, offset) in [(1 << 20, 0), (700_001, 4097), (10, 3)] {
        let (source, mut back) = (counting(&gpu, [len]), View::<u32>::zeros(&gpu, "back", [len])?);
        file.write(&gpu, &source, offset)?;
        file.read(&gpu, &mut back, offset)?;
        let mut on_host = create_mirror(&back)?;
        file.read(&gpu, &mut on_host, offset)?;
        assert!(
            back.to_vec()? == source.to_vec()? && on_host.to_vec()? == source.to_vec()?,
            "{len} at {offset}"
        );
    }
    Ok(())
}
