//! The yardstick's workloads that suit rayon, at the CPU's sizes. Prints `name median_microseconds`.

use rayon::prelude::*;
use std::hint::black_box;
use std::ops::{Add, Mul};
use std::time::Instant;

fn report<T>(name: &str, samples: usize, batch: usize, mut work: impl FnMut() -> T) {
    let sample = |_| {
        let start = Instant::now();
        (0..batch).for_each(|_| drop(black_box(work())));
        start.elapsed().as_secs_f64() * 1e6 / batch as f64
    };
    let mut times = Vec::from_iter((0..samples + 2).map(sample)).split_off(2);
    times.sort_by(f64::total_cmp);
    println!("{name:<18} {:>12.2}", times[samples / 2]);
}

fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

fn noise<T: From<f32> + Send>(len: usize, seed: u32) -> Vec<T> {
    (0..len as u32)
        .into_par_iter()
        .map(|i| ((mix(i + seed) % 1000 + 1) as f32 / 1000.0).into())
        .collect()
}

fn triad<T: From<f32> + Add<Output = T> + Mul<Output = T> + Copy + Send + Sync>(
    name: &str,
    n: usize,
    batch: usize,
) {
    let [mut a, b, c] = [1, 2, 3].map(|seed| noise::<T>(n, seed));
    report(name, 15, batch, || {
        (&mut a, &b, &c)
            .into_par_iter()
            .for_each(|(a, &b, &c)| *a = b + T::from(0.4) * c)
    });
}

fn dot(name: &str, n: usize, batch: usize) {
    let [x, y] = [1, 2].map(|seed| noise::<f64>(n, seed));
    report(name, 15, batch, || {
        x.par_iter().zip(&y).map(|(x, y)| x * y).sum::<f64>()
    });
}

fn min_loc(n: usize) {
    let x = noise::<f32>(n, 1);
    let lower = |best: (usize, f32), next: (usize, f32)| if next.1 < best.1 { next } else { best };
    report("minloc_f32", 15, 1, || {
        x.par_iter()
            .copied()
            .enumerate()
            .reduce(|| (0, f32::INFINITY), lower)
    });
}

fn count_and_sort(n: usize) {
    let (words, mut keys) = (Vec::from_iter((0..n as u32).map(mix)), vec![0; n]);
    let count = |chunk: &[u32]| {
        let mut bins = [0u32; 256];
        chunk
            .iter()
            .for_each(|word| bins[*word as usize & 255] += 1);
        bins
    };
    let merge = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
    report("histogram_256", 5, 1, || {
        words
            .par_chunks(1 << 14)
            .map(count)
            .reduce(|| [0; 256], merge)
    });
    report("sort_u32", 3, 1, || {
        keys.copy_from_slice(&words);
        keys.par_sort_unstable();
    });
}

fn stencil(n: usize) {
    let (u, mut v) = (noise::<f64>(n.pow(3), 1), noise::<f64>(n.pow(3), 2));
    let row = |i: usize, j: usize| &u[(i * n + j) * n..][..n];
    let step = |(i, plane): (usize, &mut [f64])| {
        for (j, out) in plane.chunks_exact_mut(n).enumerate().take(n - 1).skip(1) {
            let [own, a, b, c, d] = [
                row(i, j),
                row(i - 1, j),
                row(i + 1, j),
                row(i, j - 1),
                row(i, j + 1),
            ];
            for k in 1..n - 1 {
                out[k] = 0.4 * own[k] + 0.1 * (a[k] + b[k] + c[k] + d[k] + own[k - 1] + own[k + 1]);
            }
        }
    };
    report("stencil_3d", 9, 1, || {
        v.par_chunks_mut(n * n)
            .enumerate()
            .take(n - 1)
            .skip(1)
            .for_each(step)
    });
}

fn nbody(n: usize) {
    let [x, y, z] = [1, 2000, 40_000].map(|seed| noise::<f32>(n, seed));
    let mut pulls = vec![[0.0; 3]; n];
    let pull = |i: usize| {
        x.iter()
            .zip(&y)
            .zip(&z)
            .fold([0.0; 3], |[fx, fy, fz], ((xj, yj), zj)| {
                let dx = xj - x[i];
                let dy = yj - y[i];
                let dz = zj - z[i];
                let d2 = dx * dx + dy * dy + dz * dz + 1e-3;
                let w = 1.0 / (d2 * d2.sqrt());
                [fx + dx * w, fy + dy * w, fz + dz * w]
            })
    };
    report("nbody_f32", 5, 1, || {
        (0..n)
            .into_par_iter()
            .map(pull)
            .collect_into_vec(&mut pulls)
    });
}

fn main() {
    let n = 1 << 25;
    triad::<f64>("triad_f64", n, 1);
    triad::<f32>("triad_f32", n, 1);
    triad::<f64>("launch_batched", 1024, 1000);
    triad::<f64>("launch_and_fence", 1024, 1);
    dot("dot_f64", n, 1);
    dot("dot_cached", 1 << 18, 100);
    dot("dot_latency", 1024, 200);
    min_loc(n);
    count_and_sort(n / 8);
    stencil(256);
    nbody(1 << 14);
}
