//! Notices a lost CPU optimisation, by the instructions that callgrind counts.
//!
//! Each kernel is counted twice: in the loop for AVX2, and in the checked loop that
//! `KOKKOS_SIMD=baseline` selects. The first must need several times fewer instructions. Counts are
//! the same on every run, so the limits can be tight: each is about four fifths of the usual ratio.
//!
//! `cargo test --release --test instructions -- --ignored --nocapture` prints the ratios.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use kokkos::Result;
use kokkos::prelude::*;
use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

/// This is set in the process that callgrind runs.
const IS_COUNTED: &str = "KOKKOS_TEST_IS_COUNTED";
const SIDE: usize = 192;
/// How many atomic additions [`scattered_sums`] makes.
const ADDITIONS: usize = 1 << 20;

/// The views that the kernels use.
struct Grids {
    space: Threads,
    input: View<f32, 2>,
    output: View<f32, 2>,
}

/// A kernel, named after what it needs of the library, and the least ratio of its two counts.
type Case = (&'static str, fn(&mut Grids) -> Result<()>, f64);

const CASES: [Case; 10] = [
    ("a loop in stages", neighbour_sums, 2.0),
    ("proofs and inlining in a function", stencil_function, 18.0),
    ("no aliasing", many_stores, 7.0),
    ("lockstep in a shared loop", product, 7.5),
    ("lockstep under a mask", iteration, 1.8),
    ("plain loads of a shared view", sweep_in_place, 4.0),
    ("short rows of a reduction", grid_sum, 1.2),
    ("contiguous rows in a team", team_sums, 2.2),
    ("lockstep over scratch", team_product, 3.4),
    ("one check for a team's range", ragged_sums, 2.4),
];

/// A stage of an approximate function that grows too large is not inlined, and the loop stays scalar.
macro_rules! functions {
    (|$x:ident| $($value:expr),*) => {
        &[$((stringify!($value), |grids| {
            let body = kernel!(|j, i| {
                let $x = grids.input[[j, i]] as f64 * 0.75;
                grids.output[[j, i]] = $value as f32;
            });
            parallel_for("function", grids.space.md_range([0..16, 0..SIDE]), body)
        }, 2.0)),*]
    };
}

const FUNCTIONS: &[Case] = functions! {
    |x| x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log2(), x.log10(), x.log(x + 2.0),
    x.powf(x), x.cbrt(), x.hypot(x + 2.0), x.sin(), x.cos(), x.tan(), (x as f32).sin(), x.asin(), x.acos(),
    x.atan(), x.atan2(x + 2.0), x.sinh(), x.cosh(), x.tanh(), x.asinh(), (x + 2.0).acosh(), x.atanh(),
    (x + 2.0).erf(), x.erfc(), (-x).gamma()
};

fn cases() -> impl Iterator<Item = &'static Case> {
    CASES.iter().chain(FUNCTIONS)
}

#[kokkos::function]
fn laplacian(u: &Span<f32, 2>, j: usize, i: usize, step: usize) -> f32 {
    u[[j - step, i]] + u[[j + step, i]] + u[[j, i - step]] + u[[j, i + step]] - 4.0 * u[[j, i]]
}

fn stencil_function(grids: &mut Grids) -> Result<()> {
    let step = 2;
    let interior = grids.space.md_range([2..SIDE - 2, 2..SIDE - 2]);
    let body = kernel!(|j, i| grids.output[[j, i]] = laplacian(&grids.input, j, i, step));
    parallel_for("stencil", interior, body)
}

fn many_stores(grids: &mut Grids) -> Result<()> {
    let (mut upper, mut lower) = grids.output.split_at_mut(0, SIDE / 2)?;
    let mut upper = upper.reshape_mut([8, 12, SIDE])?;
    let mut lower = lower.reshape_mut([8, 12, SIDE])?;
    let input = grids.input.reshape([16, 12, SIDE])?;
    let body = kernel!(|j, i| {
        let mut sum = 0.0;
        for q in 0..16 {
            sum += input[[q, j, i]];
        }
        (upper[[0, j, i]], upper[[1, j, i]]) = (sum, sum + 1.0);
        (lower[[0, j, i]], lower[[1, j, i]]) = (sum + 2.0, sum + 3.0);
    });
    parallel_for("stores", grids.space.md_range([0..12, 0..SIDE]), body)
}

fn product(grids: &mut Grids) -> Result<()> {
    let len = grids.input.extent(0);
    let body = kernel!(|j, i| {
        let mut sum = 0.0;
        for k in 0..len {
            sum += grids.input[[j, k]] * grids.input[[k, i]];
        }
        grids.output[[j, i]] = sum;
    });
    parallel_for("product", grids.space.md_range([0..8, 0..SIDE]), body)
}

fn iteration(grids: &mut Grids) -> Result<()> {
    let body = kernel!(|j, i| {
        let mut value = grids.input[[j, i]];
        while value < 1e6 {
            value = 1.1 * value + 0.5 / value;
        }
        grids.output[[j, i]] = value;
    });
    parallel_for("iteration", grids.space.md_range([0..8, 0..SIDE]), body)
}

fn sweep_in_place(grids: &mut Grids) -> Result<()> {
    let u = &mut grids.output;
    let body = kernel!(|j, half| {
        let i = 1 + 2 * half + j % 2;
        let sum = u[[j - 1, i]] + u[[j + 1, i]] + u[[j, i - 1]] + u[[j, i + 1]];
        u.store([j, i], 0.25 * sum);
    });
    let colour = grids.space.md_range([1..SIDE - 1, 0..SIDE / 2 - 1]);
    parallel_for("sweep", colour, body)
}

fn grid_sum(grids: &mut Grids) -> Result<()> {
    let all = grids.space.md_range([0..SIDE, 0..SIDE]);
    parallel_reduce("sum", all, Sum, kernel!(|j, i| grids.input[[j, i]]))?;
    Ok(())
}

fn team_sums(grids: &mut Grids) -> Result<()> {
    let len = grids.input.extent(1);
    let body = team_kernel!(|team, j| {
        team.for_each(0..len, |i| grids.output[[j, i]] += grids.input[[j, i]]);
        grids.output[[j, 0]] = team.reduce(0..len, Sum, |i| grids.input[[j, i]]);
    });
    parallel_for("sums", grids.space.teams(SIDE), body)
}

fn team_product(grids: &mut Grids) -> Result<()> {
    let body = team_kernel!(|team, j| {
        let mut tile = team.scratch([32, 32], 0.0f32);
        team.for_each([0..32, 0..32], |r, c| {
            tile[[r, c]] = grids.input[[j + r, c]]
        });
        team.for_each(0..32, |c| {
            let mut sum = 0.0;
            for k in 0..32 {
                sum += tile[[k, c]] * tile[[31 - k, c]] + grids.input[[k, c]] * tile[[0, k]];
            }
            grids.output[[j, c]] = sum;
        });
    });
    parallel_for("product", grids.space.teams(SIDE / 2), body)
}

fn ragged_sums(grids: &mut Grids) -> Result<()> {
    let values = grids.input.reshape([SIDE * SIDE])?;
    let body = team_kernel!(|team, j| {
        let end = 5000 * values[j] as usize;
        grids.output[[j, 0]] = team.reduce(j..end, Sum, |k| values[k]);
    });
    parallel_for("ragged", grids.space.teams(8), body)
}

fn neighbour_sums(grids: &mut Grids) -> Result<()> {
    let values = grids.input.reshape([SIDE * SIDE])?;
    let body = kernel!(|i| {
        let mut sum = 0.0;
        for k in 0..120 * values[i] as usize {
            let d = values[values[k].to_bits() >> 20];
            let e = ((d * d + 1.0) * d + 2.0) * d + 3.0;
            let f = (((e * e + 1.0) * e + 2.0) * e + 3.0) / d;
            let g = (((f * f + 1.0) * f + 2.0) * f + 3.0) / e;
            sum += (((g * g + 1.0) * g + 2.0) * g + 3.0) / f;
        }
        grids.output[[0, i]] = sum;
    });
    parallel_for("neighbours", grids.space.range(0..SIDE), body)
}

/// Two threads add to a view that is too large for private copies.
fn scattered_sums(space: &Threads, sums: &mut View<f64>) -> Result<()> {
    let body = kernel!(|i| {
        sums.atomic_add(i / 64, 1.0);
    });
    parallel_for("scatter", space.range(0..ADDITIONS), body)
}

/// callgrind counts only inside this function, and writes a file after each call.
#[unsafe(no_mangle)]
#[inline(never)]
fn kokkos_counted_call(launch: &mut dyn FnMut() -> Result<()>) {
    launch().expect("the kernel does not fault");
}

/// The first launch of a kernel has it analysed, so only the second is counted.
fn count(mut launch: impl FnMut() -> Result<()>) -> Result<()> {
    launch()?;
    kokkos_counted_call(std::hint::black_box(&mut launch));
    Ok(())
}

fn run_kernels() -> Result<()> {
    let space = Threads::with_threads(1)?;
    let mut grids = Grids {
        input: View::from_slice(&space, "input", [SIDE; 2], &vec![1.0; SIDE * SIDE])?,
        output: View::zeros(&space, "output", [SIDE; 2])?,
        space,
    };
    for (_, launch, _) in cases() {
        count(|| launch(&mut grids))?;
    }
    grids.space.fence()?;

    let pair = Threads::with_threads(2)?;
    let mut sums = View::zeros(&pair, "sums", [ADDITIONS / 4])?;
    count(|| scattered_sums(&pair, &mut sums))?;
    pair.fence()
}

/// How often each event has happened in each counted call. `Ir` is an instruction, and `Ge` an atomic.
fn counts(folder: &Path, simd: &str) -> Vec<HashMap<String, f64>> {
    let stem = folder.join(simd).display().to_string();
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--collect-bus=yes"])
        .arg("--toggle-collect=kokkos_counted_call")
        .arg("--dump-after=kokkos_counted_call")
        .arg(format!("--callgrind-out-file={stem}"))
        .arg(std::env::current_exe().unwrap())
        .arg("--ignored")
        .env(IS_COUNTED, "1")
        .env("KOKKOS_SIMD", simd)
        .output()
        .expect("valgrind is installed");
    assert!(output.status.success(), "{output:?}");

    let mut calls = Vec::new();
    for number in 1..=cases().count() + 1 {
        let text = std::fs::read_to_string(format!("{stem}.{number}")).unwrap();
        let words_after = |key: &str| {
            let line = text.lines().find_map(|line| line.strip_prefix(key));
            line.expect("callgrind writes it").split_whitespace()
        };
        let events = words_after("events:").map(String::from);
        let totals = words_after("totals:").map(|total| total.parse().unwrap());
        // Zeros at the end of a line are left out.
        calls.push(events.zip(totals.chain([0.0])).collect());
    }
    calls
}

#[test]
#[ignore = "needs valgrind, AVX2 and an optimised build"]
fn the_fast_loops_save_instructions() -> Result<()> {
    if std::env::var_os(IS_COUNTED).is_some() {
        return run_kernels();
    }
    let folder = tempfile::tempdir().unwrap();
    let checked = counts(folder.path(), "baseline");
    let fast = counts(folder.path(), "avx2");

    let mut lost = Vec::new();
    for (number, &(name, _, least)) in cases().enumerate() {
        let ratio = checked[number]["Ir"] / fast[number]["Ir"];
        println!("{ratio:5.1} (at least {least:4.1})  {name}");
        if ratio < least {
            lost.push(name);
        }
    }
    let atomics = fast[cases().count()]["Ge"];
    println!("{atomics} atomics for {ADDITIONS} additions");
    if atomics > ADDITIONS as f64 / 20.0 {
        lost.push("caches for additions");
    }
    assert!(lost.is_empty(), "these no longer work: {lost:?}");
    Ok(())
}
