//! Reads from the page cache into a GPU, beside a plain read and then a copy. The argument is the size in MiB.

mod timing;

use cudarc::driver::CudaContext;
use kokkos::prelude::*;
use kokkos_io::{File, FileOptions};
use std::io::{Read, Seek};
use timing::{Outcome, report, size_in_bytes};

fn main() -> Outcome {
    let (gpu, bytes, folder) = (Cuda::new(0)?, size_in_bytes()?, tempfile::tempdir()?);
    let (path, mut view) = (
        folder.path().join("data"),
        View::<u8>::zeros(&gpu, "view", [bytes])?,
    );
    parallel_for(
        "pattern",
        gpu.range(0..bytes),
        kernel!(|i| view[i] = (i % 251) as u8),
    )?;
    let file = File::create(&path)?;
    report("write", 3, || Ok(file.write(&gpu, &view, 0)?.wait()?))?;
    file.sync()?;

    let (stream, mut plain) = (
        CudaContext::new(0)?.new_stream()?,
        std::fs::File::open(&path)?,
    );
    for (name, len, samples) in [("large", bytes, 5), ("4k", 4096, 2001)] {
        let (mut host, mut device) = (vec![1u8; len], stream.alloc_zeros::<u8>(len)?);
        report(&format!("plain_{name}"), samples, || {
            plain.rewind().and_then(|()| plain.read_exact(&mut host))?;
            Ok(stream
                .memcpy_htod(&host, &mut device)
                .and_then(|()| stream.synchronize())?)
        })?;
        let options = [
            ("", FileOptions::new()),
            ("_1_thread", FileOptions::new().threads(1)),
            ("_8_threads", FileOptions::new().threads(8)),
        ];
        for (suffix, options) in options.iter().take(if len == bytes { 3 } else { 1 }) {
            let (file, mut part) = (options.open(&path)?, view.slice_mut(..len)?);
            fill(&gpu, &mut part, 0)?;
            report(&format!("read_{name}{suffix}"), samples, || {
                Ok(file.read(&gpu, &mut part, 0)?.wait()?)
            })?;
            assert!(parallel_reduce(
                "check",
                gpu.range(0..len),
                All,
                kernel!(|i| part[i] == (i % 251) as u8)
            )?);
        }
    }
    Ok(())
}
