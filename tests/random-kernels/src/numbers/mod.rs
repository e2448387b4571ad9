//! Runs random arithmetic as rustc compiles it and as the generated code does, and compares the bits.

mod interpreted;
mod on_gpu;
mod on_host;

use kokkos::__private::backend::HostSource;
use kokkos::prelude::*;

type Words = [u64; 6];

/// Where a kernel goes.
enum Target<'a> {
    Gpu(&'a Cuda),
    Interpreter(&'a ::interpreted::Interpreting),
    Source(&'a mut Vec<HostSource>),
}

struct Case {
    seed: u64,
    reference: fn(Words) -> Words,
    launch: fn(Target<'_>, &mut View<Words>, &View<Words>) -> kokkos::Result<()>,
}

#[kokkos::function]
fn exchange<T: Copy>(value: T, place: &mut T) -> T {
    let old = *place;
    *place = value;
    old
}

macro_rules! case {
    ($name:ident, $seed:literal, |$input:ident| $body:block) => {
        mod $name {
            use super::*;

            pub(super) const CASE: Case = Case {
                seed: $seed,
                reference: |$input| $body,
                launch: |target, results, inputs| {
                    let kernel = kernel!(|i| results[i] = {
                        let $input = inputs[i];
                        $body
                    });
                    match target {
                        Target::Gpu(gpu) => {
                            parallel_for("random", gpu.range(0..inputs.len()), kernel)
                        }
                        Target::Interpreter(space) => {
                            parallel_for("random", space.range(0..inputs.len()), kernel)
                        }
                        Target::Source(sources) => {
                            HostSource::of(&kernel).map(|source| sources.push(source))
                        }
                    }
                },
            };
        }
    };
}

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod cases {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/numbers.rs"));
}

/// Small numbers, the edges of every width, floats, and noise.
fn inputs() -> Vec<Words> {
    let mut random = fastrand::Rng::with_seed(0);
    let floats = [
        0.5,
        -1.5,
        255.9,
        -129.0,
        3e9,
        1e19,
        1e-310,
        1e-40,
        f64::INFINITY,
        f64::NAN,
    ];
    let mut word = || match random.u8(..8) {
        0..=2 => random.u64(..9),
        3 => random.i64(-9..0).cast_unsigned(),
        4 => (1u64 << [7, 8, 15, 16, 31, 32, 63][random.usize(..7)]) - random.u64(..2),
        5 => floats[random.usize(..floats.len())].to_bits(),
        6 => (random.f64() * 200.0 - 100.0).to_bits(),
        _ => random.u64(..),
    };
    (0..128).map(|_| std::array::from_fn(|_| word())).collect()
}

impl Case {
    /// What rustc's code gives for each input, or its panic's message.
    fn expected(&self, inputs: &[Words]) -> Vec<Result<Words, String>> {
        let outcome = |&input: &Words| {
            crate::catch(|| (self.reference)(input)).map_err(|panic| panic.message)
        };
        inputs.iter().map(outcome).collect()
    }
}

/// Guards against kernels that only ever fail, which would prove little.
fn summarise(kernels: usize, values: usize, faults: usize) {
    println!("{kernels} kernels agree on {values} results and {faults} faults");
    assert!(values > faults, "most runs should have a result");
}
