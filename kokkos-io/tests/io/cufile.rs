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

/// It moves at most 100,000 bytes a call, as cuFile may move fewer than it is asked to.
const STAGING_LIBRARY: &str = r#"
    #include <dlfcn.h>
    #include <fcntl.h>
    #include <stdio.h>
    #include <unistd.h>
    typedef struct { int error, cuda_error; } Status;
    typedef struct { int kind; union { int fd; void* pointer; } handle; void* operations; } Description;
    enum { MOST = 100000 };
    static int copy(const char* name, void* to, void* from, size_t len) {
        void* driver = dlopen("libcuda.so.1", RTLD_NOW);
        int failed = ((int (*)(void*, void*, size_t))dlsym(driver, name))(to, from, len);
        return failed || ((int (*)(void*))dlsym(driver, "cuStreamSynchronize"))(0);
    }
    Status cuFileDriverOpen(void) { return (Status){0, 0}; }
    Status cuFileHandleRegister(long* handle, Description* file) {
        char path[64];
        sprintf(path, "/proc/self/fd/%d", file->handle.fd);
        *handle = open(path, O_RDWR);
        return (Status){file->kind == 1 && *handle >= 0 ? 0 : 5030, 0};
    }
    void cuFileHandleDeregister(long handle) { close(handle); }
    ssize_t cuFileRead(long handle, char* data, size_t len, off_t at, off_t skip) {
        char staged[MOST];
        ssize_t moved = pread(handle, staged, len < MOST ? len : MOST, at);
        return moved > 0 && copy("cuMemcpyHtoD_v2", data + skip, staged, moved) ? -5011 : moved;
    }
    ssize_t cuFileWrite(long handle, char* data, size_t len, off_t at, off_t skip) {
        char staged[MOST];
        len = len < MOST ? len : MOST;
        return copy("cuMemcpyDtoH_v2", staged, data + skip, len) ? -5011 : pwrite(handle, staged, len, at);
    }"#;

/// A folder with a cuFile that is built from `source`.
fn library_from(source: &str) -> std::io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("mock.c"), source)?;
    assert_succeeds(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o", "libcufile.so.0", "mock.c", "-ldl"])
            .current_dir(&folder),
    );
    Ok(folder)
}

/// Runs the present test in a child with such a cuFile.
fn again_with_library(source: &str) -> Outcome {
    let folder = library_from(source)?;
    assert_succeeds(
        child("", folder.path()).env("KOKKOS_CUFILE", folder.path().join("libcufile.so.0")),
    );
    Ok(())
}

#[test]
fn auto_falls_back_when_cufile_cannot_register_the_file() -> Outcome {
    let Some(folder) = folder_of_child() else {
        return again_with_library(REFUSING_LIBRARY);
    };
    let (space, path) = (Space::from(Threads::with_threads(1)?), folder.join("data"));
    let file = File::create(&path)?;
    assert_eq!(file.route(), Route::Compat);
    assert!(
        file.reason()
            .contains("cannot register the file (error 5030"),
        "{}",
        file.reason()
    );
    file.write(&space, &counting(&space, [5]), 0)?.wait()?;
    assert_error(
        FileOptions::new().mode(Mode::Direct).create(&path),
        Unavailable,
        &["direct mode", "5030"],
    );
    assert_error(
        FileOptions::new()
            .mode(Mode::Direct)
            .create(folder.join("new")),
        Unavailable,
        &["5030"],
    );
    assert_eq!((file.len()?, folder.join("new").exists()), (20, false));
    Ok(())
}

/// It has a direct path to the kinds of storage in `DIRECT`, and says when it is started.
const ANSWERING_LIBRARY: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    typedef struct { int error, cuda_error; } Status;
    typedef struct { unsigned versions[2]; size_t sizes[2]; unsigned status; } Properties;
    Status cuFileDriverOpen(void) { fputs("started\n", stderr); return (Status){0, 0}; }
    Status cuFileDriverGetProperties(Properties* all) { all->status = atoi(getenv("DIRECT")); return (Status){0, 0}; }
    Status cuFileHandleRegister(void) { return (Status){0, 0}; }
    void cuFileHandleDeregister(void) {}
    void cuFileRead(void) {}
    void cuFileWrite(void) {}"#;

#[test]
fn auto_asks_cufile_about_paths_that_need_no_kernel_driver() -> Outcome {
    if let Some(folder) = folder_of_child() {
        eprintln!("{:?}", File::create(folder.join("data"))?.route());
        return Ok(());
    }
    let folder = library_from(ANSWERING_LIBRARY)?;
    let settings = folder.path().join("cufile.json");
    let has_driver = std::path::Path::new("/proc/driver/nvidia-fs").exists();
    let unasked = if has_driver {
        "started\nDirect\n"
    } else {
        "Compat\n"
    };
    let cases = [
        (
            r#"{"properties": {"use_pci_p2pdma": true}}"#,
            "16",
            "started\nDirect\n",
        ),
        (
            r#""rdma_dev_addr_list": [ "10.0.0.1" ]"#,
            "0",
            "started\nCompat\n",
        ),
        (
            "// \"use_pci_p2pdma\": true\n\"rdma_dev_addr_list\": [ ]",
            "16",
            unasked,
        ),
    ];
    for (text, direct, expected) in cases {
        std::fs::write(&settings, text)?;
        let output = child("", folder.path())
            .env("LD_LIBRARY_PATH", folder.path())
            .env("CUFILE_ENV_PATH_JSON", &settings)
            .env("DIRECT", direct)
            .output()?;
        assert_eq!(String::from_utf8(output.stderr)?, expected, "{text}");
    }
    Ok(())
}

#[test]
fn a_wrong_library_is_an_error() -> Outcome {
    let Some(folder) = folder_of_child() else {
        assert_succeeds(child("", tempfile::tempdir()?.path()).env("KOKKOS_CUFILE", "nowhere.so"));
        return Ok(());
    };
    assert_error(
        File::create(folder.join("data")),
        Environment,
        &["KOKKOS_CUFILE", "nowhere.so"],
    );
    Ok(())
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn the_direct_route_round_trips_through_a_stand_in_on_cuda() -> Outcome {
    let Some(folder) = folder_of_child() else {
        return again_with_library(STAGING_LIBRARY);
    };
    round_trip(&File::create(folder.join("data"))?)
}

#[test]
#[ignore = "needs a CUDA GPU and cuFile"]
fn cufile_round_trips_or_says_why_it_refuses_the_file_on_cuda() -> Outcome {
    let (_turn, folder) = (gpu_turn(), tempfile::tempdir()?);
    let path = folder.path().join("data");
    match FileOptions::new().mode(Mode::Direct).create(&path) {
        Ok(file) => return round_trip(&file),
        refused => assert_error(
            refused,
            Unavailable,
            &["cuFile cannot register the file (error", "gdscheck"],
        ),
    }
    assert!(!path.exists());
    Ok(())
}

fn round_trip(file: &File) -> Outcome {
    let gpu = Space::from(Cuda::new(0)?);
    assert_eq!(file.route(), Route::Direct);
    for (len, offset) in [(1 << 20, 0), (700_001, 4097), (10, 3)] {
        let (source, mut back) = (
            counting(&gpu, [len]),
            View::<u32>::zeros(&gpu, "back", [len])?,
        );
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
