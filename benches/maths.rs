//! Each approximate function beside std's, in nanoseconds a call on one thread.
//!
//! `cargo bench --bench maths` prints both times for four loops. `--profile dev` measures a debug build.
//!
//! | Loop | What it shows |
//! |---|---|
//! | `vector` | A kernel that can be vectorised |
//! | `scalar` | A loop that cannot, since it adds up the results in turn |
//! | `checked` | The first kernel on a strided view, where it has neither vectors nor inlined functions |
//! | `chain` | A loop in which each call needs the last one's result |
//!
//! std's side is a `host_kernel!`. It takes the functions that std lacks from the libm crate.

#[path = "common/timing.rs"]
#[allow(dead_code, reason = "this needs only `median`")]
mod timing;

use kokkos::Result;
use kokkos::prelude::*;
use libm::Libm;

const LEN: usize = 1 << 14;

/// The nanoseconds for each of [`LEN`] calls.
fn time(space: &Space, work: impl FnMut() -> Result<()>) -> Result<f64> {
    Ok(timing::median(space, 9, 1, work)? * 1e3 / LEN as f64)
}

/// Numbers from `low` to `high`, in no order that a branch predictor could learn.
fn arguments<T: Real>(space: &Space, low: f64, high: f64) -> Result<View<T>> {
    let mut random = Random::new(1, 0);
    let draw = |_| T::lit(low + (high - low) * random.uniform::<f64>());
    View::from_slice(space, "x", [LEN], &Vec::from_iter((0..LEN).map(draw)))
}

/// Gives the times of the four loops, with the kind of kernel that `$kernel` makes.
macro_rules! loops {
    ($space:ident, $float:ident, $input:ident, $kernel:ident, |$x:ident| $value:expr) => {{
        let mut output = View::<$float, 2>::zeros($space, "y", [LEN, 2])?;
        let apply = |y: &mut ViewRef<$float>| {
            time($space, || {
                let body = $kernel!(|i| {
                    let $x = $input[i];
                    y[i] = $value;
                });
                parallel_for("apply", $space.range(0..LEN), body)
            })
        };
        let vector = apply(&mut View::zeros($space, "y", [LEN])?)?;
        let checked = apply(&mut output.slice_mut((.., 0))?)?;
        let in_turn = |is_chain: bool| {
            time($space, || {
                let body = $kernel!(|_| {
                    let mut sum: $float = 0.0;
                    for k in 0..LEN {
                        if is_chain {
                            let $x = $input[k] + 1e-9 * sum;
                            sum = $value;
                        } else {
                            let $x = $input[k];
                            sum += $value;
                        }
                    }
                    sum
                });
                parallel_reduce("in turn", $space.range(0..1), Sum, body).map(drop)
            })
        };
        [vector, in_turn(false)?, checked, in_turn(true)?]
    }};
}

macro_rules! rows {
    ($space:ident, |$x:ident| $($low:literal to $high:literal: $ours:expr $(=> $libm:ident)?;)*) => {$(
        rows!(@row $space f32 $x $low $high $ours $(, Libm::<f32>::$libm($x))?);
        rows!(@row $space f64 $x $low $high $ours $(, Libm::<f64>::$libm($x))?);
    )*};
    (@row $space:ident $float:ident $x:ident $low:literal $high:literal $ours:expr) => {
        rows!(@row $space $float $x $low $high $ours, $ours)
    };
    (@row $space:ident $float:ident $x:ident $low:literal $high:literal $ours:expr, $std:expr) => {
        let input = arguments::<$float>($space, $low, $high)?;
        let ours = loops!($space, $float, input, kernel, |$x| $ours);
        let theirs = loops!($space, $float, input, host_kernel, |$x| $std);
        print!("{:<14} {}", stringify!($ours), stringify!($float));
        for (ours, theirs) in ours.into_iter().zip(theirs) {
            print!("  {ours:7.2} {theirs:7.2} {:5.2}", ours / theirs);
        }
        println!();
    };
}

fn main() -> Result<()> {
    let space = &Space::from(Threads::with_threads(1)?);
    println!(
        "# Ours, std's and the ratio, for the loops `vector`, `scalar`, `checked` and `chain`"
    );
    rows! {
        space, |x|
        -20.0 to 20.0: x.exp();
        -20.0 to 20.0: x.exp2();
        -3.0 to 3.0: x.exp_m1();
        0.01 to 100.0: x.ln();
        -0.5 to 5.0: x.ln_1p();
        0.01 to 100.0: x.log2();
        0.01 to 100.0: x.log10();
        2.0 to 100.0: x.log(x + 1.0);
        0.01 to 100.0: x.powf(1.4);
        -100.0 to 100.0: x.cbrt();
        -100.0 to 100.0: x.hypot(3.0);
        -10.0 to 10.0: x.sin();
        -10.0 to 10.0: x.cos();
        -10.0 to 10.0: x.tan();
        -1.0 to 1.0: x.asin();
        -1.0 to 1.0: x.acos();
        -5.0 to 5.0: x.atan();
        -5.0 to 5.0: x.atan2(x - 1.0);
        -5.0 to 5.0: x.sinh();
        -5.0 to 5.0: x.cosh();
        -5.0 to 5.0: x.tanh();
        -5.0 to 5.0: x.asinh();
        1.0 to 10.0: x.acosh() => acosh;
        -0.9 to 0.9: x.atanh() => atanh;
        -3.0 to 3.0: x.erf() => erf;
        -3.0 to 6.0: x.erfc() => erfc;
        0.1 to 10.0: x.gamma() => tgamma;
    }
    Ok(())
}
