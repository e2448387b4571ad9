//! Kernels that are written twice: with iterators, and with the loops that those stand for.
//!
//! `cargo bench --bench chains -- [--tiny] [--batch]` prints `name_chain median_microseconds` and the
//! same for `name_loop`. It fails unless the two give the same bits.

#[path = "common/suite.rs"]
mod suite;
#[path = "common/timing.rs"]
mod timing;

use kokkos::prelude::*;
use kokkos::{Offsets, Result};
use suite::{Scale, print_checksum};

const SAMPLES: usize = 9;
const WEIGHTS: [f64; 5] = [0.1, 0.2, 0.4, 0.2, 0.1];

/// Fills a view, with a chain or with a loop.
type Form<'a> = &'a dyn Fn(&mut ViewRef<f64>) -> Result<()>;

fn compare(space: &Space, name: &str, len: usize, forms: [Form<'_>; 2]) -> Result<()> {
    let mut out = View::zeros(space, name, [len])?;
    let mut results = Vec::new();
    for (suffix, form) in ["chain", "loop"].into_iter().zip(forms) {
        let time = timing::median(space, SAMPLES, 4, || form(&mut out))?;
        timing::print_time(&format!("{name}_{suffix}"), time);
        results.push(out.to_vec()?);
    }
    assert!(results[0] == results[1], "the two forms of {name} differ");
    print_checksum(name, results[0].iter().sum());
    Ok(())
}

fn noise(space: &Space, len: usize) -> Result<View<f64>> {
    let mut x = View::zeros(space, "noise", [len])?;
    let draw = kernel!(|i| x[i] = Random::new(1, i as u64).uniform());
    parallel_for("noise", space.range(0..len), draw)?;
    Ok(x)
}

fn filters(space: &Space, len: usize) -> Result<()> {
    let x = noise(space, len + WEIGHTS.len())?;
    let all = || space.range(0..len);
    let by_loop: Form<'_> = &|y| {
        let filter = kernel!(|i| {
            let mut sum = 0.0;
            for k in 0..5 {
                sum += WEIGHTS[k] * x[i + k];
            }
            y[i] = sum;
        });
        parallel_for("loop", all(), filter)
    };
    let enumerated: Form<'_> = &|y| {
        let filter =
            kernel!(|i| y[i] = WEIGHTS.iter().enumerate().map(|(k, w)| w * x[i + k]).sum());
        parallel_for("enumerate", all(), filter)
    };
    let zipped: Form<'_> = &|y| {
        let filter = kernel!(|i| y[i] = WEIGHTS.iter().zip(&x[i..i + 5]).map(|(w, x)| w * x).sum());
        parallel_for("zip", all(), filter)
    };
    compare(space, "enumerate", len, [enumerated, by_loop])?;
    compare(space, "zip", len, [zipped, by_loop])
}

fn columns(space: &Space, len: usize) -> Result<()> {
    let flat = noise(space, 64 * len)?;
    let a = flat.reshape([64, len])?;
    let x = noise(space, 64)?;
    let n = x.len();
    let all = || space.range(0..len);
    let by_chain: Form<'_> = &|y| {
        parallel_for(
            "chain",
            all(),
            kernel!(|i| y[i] = (0..n).map(|k| a[[k, i]] * x[k]).sum()),
        )
    };
    let by_loop: Form<'_> = &|y| {
        let product = kernel!(|i| {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[[k, i]] * x[k];
            }
            y[i] = sum;
        });
        parallel_for("loop", all(), product)
    };
    compare(space, "columns", len, [by_chain, by_loop])
}

fn sparse(space: &Space, len: usize) -> Result<()> {
    let all = || space.range(0..len);
    let mut counts = View::<usize>::zeros(space, "counts", [len])?;
    parallel_for("counts", all(), kernel!(|i| counts[i] = 8 + i % 13))?;
    let offsets = Offsets::from_counts(space, &counts)?;
    let starts = offsets.starts();
    let values = noise(space, offsets.total())?;
    let x = noise(space, len)?;
    let mut list = View::<u32>::zeros(space, "list", [offsets.total()])?;
    let mut lists = list.rows_mut(&offsets)?;
    let link = kernel!(|i| for (k, entry) in lists[i].iter_mut().enumerate() {
        *entry = ((i + 37 * k) % len) as u32;
    });
    parallel_for("link", all(), link)?;
    let lists = list.rows(&offsets)?;
    let rows = values.rows(&offsets)?;

    let by_rows: Form<'_> = &|y| {
        let product =
            kernel!(|i| y[i] = rows[i].iter().zip(&lists[i]).map(|(a, &j)| a * x[j]).sum());
        parallel_for("rows", all(), product)
    };
    let by_loop: Form<'_> = &|y| {
        let product = kernel!(|i| {
            let mut sum = 0.0;
            for k in starts[i]..starts[i + 1] {
                sum += values[k] * x[list[k]];
            }
            y[i] = sum;
        });
        parallel_for("loop", all(), product)
    };
    compare(space, "sparse", len, [by_rows, by_loop])?;

    let by_filter: Form<'_> = &|y| {
        let near = kernel!(|i| {
            y[i] = (starts[i]..starts[i + 1])
                .map(|k| x[list[k]] - x[i])
                .filter(|gap| gap.abs() < 0.3)
                .map(|gap| 1.0 / (1.0 + gap * gap))
                .sum();
        });
        parallel_for("filter", all(), near)
    };
    let by_branch: Form<'_> = &|y| {
        let near = kernel!(|i| {
            let mut sum = 0.0;
            for k in starts[i]..starts[i + 1] {
                let gap = x[list[k]] - x[i];
                if gap.abs() < 0.3 {
                    sum += 1.0 / (1.0 + gap * gap);
                }
            }
            y[i] = sum;
        });
        parallel_for("branch", all(), near)
    };
    compare(space, "filter", len, [by_filter, by_branch])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let space = &Space::auto()?;
    let _batch = timing::batch_if_asked(space);
    let len = match Scale::from_arguments(space)? {
        Scale::Gpu => 1 << 24,
        Scale::Cpu => 1 << 20,
        Scale::Tiny => 1 << 12,
    };
    filters(space, len)?;
    columns(space, len / 16)?;
    Ok(sparse(space, len / 8)?)
}
