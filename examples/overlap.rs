//! Independent work overlaps when it goes to different instances, with the same code on a CPU and a GPU.
//!
//! `cargo run --release --example overlap`

use kokkos::Result;
use kokkos::prelude::*;
use std::time::{Duration, Instant};

const PARTS: usize = 4;

fn main() -> Result<()> {
    let space = Space::auto()?;
    let parts = partition_space(&space, PARTS)?;
    println!("space: {} ({} at once)", space.name(), space.concurrency());

    let mut values = View::<f64>::zeros(&space, "values", [PARTS])?;
    compare("independent kernels", &space, &parts, |instances| {
        independent_kernels(instances, &mut values)
    })?;
    assert!(
        values
            .to_vec()?
            .iter()
            .all(|value| (value - 500.0).abs() < 1e-9)
    );

    let len = 1 << 25;
    let (mut host, mut device) = (
        View::pinned(&space, "host", [len])?,
        View::zeros(&space, "device", [len])?,
    );
    let mut expected = 0.0;
    compare("upload, compute, download", &space, &parts, |instances| {
        expected = 0.5 * expected + 1.0;
        pipeline(instances, &mut host, &mut device)
    })?;
    assert!(host.to_vec()?.iter().all(|&value| value == expected));
    Ok(())
}

/// Long kernels of one index each. None can fill the machine alone.
fn independent_kernels(instances: &[Space], values: &mut View<f64>) -> Result<()> {
    for (mut value, instance) in values.chunks_mut(1).zip(instances.iter().cycle()) {
        let relax = kernel!(|i| {
            for _ in 0..2_000_000 {
                value[i] = value[i] * 0.999 + 0.5;
            }
        });
        parallel_for("relax", instance.range(0..1), relax)?;
    }
    Ok(())
}

/// Each stage has its own instance, if there are enough. Chunks are disjoint, so on a GPU one travels up
/// while another travels down, and the stages of one chunk stay in order with no fence or event.
fn pipeline(instances: &[Space], host: &mut View<f32>, device: &mut View<f32>) -> Result<()> {
    let [upload, compute, download] = [0, 1, 2].map(|stage| &instances[stage % instances.len()]);
    let chunk = host.len() / 16;
    for (mut near, mut far) in host.chunks_mut(chunk).zip(device.chunks_mut(chunk)) {
        deep_copy(upload, &mut far, &near)?;
        parallel_for(
            "scale",
            compute.range(0..far.len()),
            kernel!(|i| far[i] = 0.5 * far[i] + 1.0),
        )?;
        deep_copy(download, &mut near, &far)?;
    }
    Ok(())
}

/// Prints the best of five runs of `work` on the whole space, and on its parts.
fn compare(
    name: &str,
    space: &Space,
    parts: &[Space],
    mut work: impl FnMut(&[Space]) -> Result<()>,
) -> Result<()> {
    let mut milliseconds = |instances: &[Space]| -> Result<f64> {
        let mut best = Duration::MAX;
        for _ in 0..5 {
            let start = Instant::now();
            work(instances)?;
            instances.iter().try_for_each(Space::fence)?;
            best = best.min(start.elapsed());
        }
        Ok(best.as_secs_f64() * 1e3)
    };
    let one = milliseconds(std::slice::from_ref(space))?;
    let several = milliseconds(parts)?;
    println!(
        "{name}: {one:.2} ms on one instance, {several:.2} ms on {}: {:.2}x",
        parts.len(),
        one / several
    );
    Ok(())
}
