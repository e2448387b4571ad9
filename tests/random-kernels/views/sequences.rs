//! Random sequences of launches, in a batch against without one.
//!
//! The kernels are few and plain. What is random is what they share: their operands are slices of
//! three arrays, which may be the same elements, shifted ones, or interleaved ones.

use fastrand::Rng;
use kokkos::__private::backend::{Backend, BatchCounts, Internal};
use kokkos::prelude::*;
use kokkos::{ErrorKind, Result};

/// The furthest that a slice is shifted.
const MAX_SHIFT: usize = 4;
const KINDS: u32 = 17;

/// A column of one of the arrays, from some row on.
#[derive(Clone, Copy, Debug)]
struct Operand {
    array: usize,
    column: usize,
    shift: usize,
}

#[derive(Debug)]
struct Call {
    kind: u32,
    to: Operand,
    from: Operand,
    /// How many indices it leaves out at the end.
    shortfall: usize,
}

#[derive(Debug)]
struct Sequence {
    len: usize,
    layouts: [Layout; 3],
    calls: Vec<Call>,
    rounds: usize,
    /// Whether each round ends with a fence.
    fences: bool,
    /// Whether two of the arrays change places after each round.
    swaps: bool,
    /// The round in which the kernels that can fail do.
    bad_round: Option<usize>,
}

impl Sequence {
    fn new(seed: u64, len: usize) -> Self {
        let mut random = Rng::with_seed(seed);
        // Most calls agree in all that fusing needs, so that each difference is tested by itself.
        let usual_shift = random.usize(..2);
        let mut calls = Vec::new();
        for _ in 0..random.usize(2..9) {
            let to = random.usize(..3);
            let from = (to + random.usize(1..3)) % 3;
            let [to, from] = [to, from].map(|array| Operand {
                array,
                column: usize::from(random.u8(..6) == 0),
                shift: match random.u8(..7) {
                    0 => random.usize(..=MAX_SHIFT),
                    _ => usual_shift,
                },
            });
            let kind = match seed % 5 {
                0 => random.u32(14..KINDS),
                1 | 2 => random.u32(..9),
                _ => random.u32(..KINDS),
            };
            calls.push(Call {
                kind,
                to,
                from,
                shortfall: usize::from(random.u8(..10) == 0),
            });
        }
        let fences = random.bool();
        let rounds = if fences { 6 } else { 200 / calls.len() };
        let layout = |_| {
            if random.u8(..4) == 0 {
                Layout::Right
            } else {
                Layout::Left
            }
        };
        Self {
            len,
            layouts: std::array::from_fn(layout),
            calls,
            rounds,
            fences,
            swaps: random.bool(),
            bad_round: (random.u8(..3) == 0).then_some(rounds - 1),
        }
    }
}

#[kokkos::function]
fn stir(value: u32, salt: u32) -> u32 {
    value.rotate_left(5).wrapping_mul(0x9e37_79b1) ^ salt
}

/// The views of a run, and all that it has seen of them.
struct Run<'a> {
    space: &'a Space,
    arrays: [View<u32, 2>; 3],
    scalar: View<u32, 0>,
    seen: Vec<String>,
}

impl Run<'_> {
    /// `trap` is an index at which a kernel may fail.
    fn call(&mut self, label: &str, call: &Call, len: usize, salt: u32, trap: usize) -> Result<()> {
        let space = self.space;
        let both = [call.to.array, call.from.array];
        let [to, from] = self.arrays.get_disjoint_mut(both).unwrap();
        let mut to = to.slice_mut((call.to.shift..call.to.shift + len, ..))?;
        let from = from.slice((call.from.shift..call.from.shift + len, ..))?;
        let end = len - 1 - call.shortfall;
        if call.kind >= 14 {
            let all = space.md_range([0..end, 0..2]);
            return match call.kind {
                14 => parallel_for(
                    label,
                    all,
                    kernel!(|i, j| to[[i, j]] = stir(to[[i, j]], from[[i, j]])),
                ),
                15 => parallel_for(
                    label,
                    all,
                    kernel!(|i, j| to[[i, j]] ^= stir(from[[i, 1 - j]], salt)),
                ),
                _ => {
                    let overrun = kernel!(|i, j| {
                        assert!(i != trap || j == 0);
                        to[[i, j]] = stir(from[[i, j]], salt);
                    });
                    parallel_for(label, all, overrun)
                }
            };
        }
        let mut y = to.slice_mut((.., call.to.column))?;
        let x = from.slice((.., call.from.column))?;
        let scalar = &mut self.scalar;
        let all = space.range(0..end);
        match call.kind {
            0 => parallel_for(label, all, kernel!(|i| y[i] = stir(x[i], salt))),
            1 => parallel_for(label, all, kernel!(|i| y[i] = stir(y[i], x[i]))),
            2 => parallel_for(label, all, kernel!(|i| y[i] ^= stir(x[i + 1], x[i]))),
            3 => parallel_for(label, all, kernel!(|i| y[i] ^= x[x[i] as usize % len])),
            4 => {
                let costly = kernel!(|i| for _ in 0..x[i] % 4 {
                    y[i] = stir(y[i], salt);
                });
                parallel_for(label, all, costly)
            }
            5 => {
                let overrun = kernel!(|i| y[i] ^= x[if i == trap { len } else { i }]);
                parallel_for(label, all, overrun)
            }
            6 => {
                let update = kernel!(|i| {
                    assert!(i != trap);
                    y[i] ^= x[i];
                    y[i]
                });
                parallel_reduce_into(label, all, BitXor, update, scalar)
            }
            7 => {
                let sum = parallel_reduce(label, all, Sum, kernel!(|i| x[i] as f32 * 0.1));
                self.seen.push(format!("{sum:?}"));
                Ok(())
            }
            8 => parallel_for(label, all, kernel!(|i| y[i] = stir(y[i], scalar[[]]))),
            9 => {
                let terms = kernel!(|i| x[i] % 5);
                parallel_scan_into(label, all, Sum, terms, Scan::Exclusive, &mut y, scalar)
            }
            10 => fill(space, &mut y.slice_mut(len / 2..)?, salt),
            11 => deep_copy(space, &mut y, &x),
            12 => {
                let scatter = kernel!(|i| {
                    y.atomic_add(x[i] as usize % len, salt);
                });
                parallel_for(label, all, scatter)
            }
            _ => {
                // Each index has a whole row, which a column of a later kernel is part of.
                let row = kernel!(|i| (to[[i, 0]], to[[i, 1]]) = (to[[i, 1]] ^ x[i], to[[i, 0]]));
                parallel_for(label, all, row)
            }
        }
    }

    /// Notes every fault that a fence has to report.
    fn fence(&mut self) -> Result<()> {
        loop {
            match self.space.fence() {
                Err(error) if error.kind() == ErrorKind::Fault => self.seen.push(error.to_string()),
                outcome => return outcome,
            }
        }
    }
}

/// All the results, faults and final values of `sequence`.
fn observe(space: &Space, sequence: &Sequence) -> Result<Vec<String>> {
    let rows = sequence.len + MAX_SHIFT;
    let mut arrays = Vec::new();
    for (number, layout) in (0..).zip(sequence.layouts) {
        let mut array = View::<u32, 2>::zeros_with(space, "array", [rows, 2], layout)?;
        let start = kernel!(|i, j| array[[i, j]] = stir((2 * i + j) as u32, number));
        parallel_for("start", space.md_range([0..rows, 0..2]), start)?;
        arrays.push(array);
    }
    let mut run = Run {
        space,
        arrays: arrays.try_into().unwrap(),
        scalar: View::zeros(space, "scalar", [])?,
        seen: Vec::new(),
    };
    run.fence()?;
    for round in 0..sequence.rounds {
        for (position, call) in sequence.calls.iter().enumerate() {
            // The later a call, the earlier the index at which it fails.
            let is_bad = sequence.bad_round == Some(round);
            let trap = if is_bad {
                sequence.len / (position + 2)
            } else {
                usize::MAX
            };
            let salt = (round / 2 + position) as u32;
            run.call(&format!("call {position}"), call, sequence.len, salt, trap)?;
        }
        if sequence.swaps {
            run.arrays.swap(0, 1);
        }
        if sequence.fences {
            run.fence()?;
        }
    }
    run.fence()?;
    for array in &run.arrays {
        let digest = kernel!(|i, j| stir(array[[i, j]], (2 * i + j) as u32) as u64);
        let digest = parallel_reduce("digest", space.md_range([0..rows, 0..2]), Sum, digest);
        run.seen.push(format!("{digest:?}"));
    }
    run.seen.push(format!("{:?}", run.scalar.get([])));
    Ok(run.seen)
}

/// Compares the sequence of `seed` over `len` indices on `space`, which is in no batch.
pub(crate) fn check(space: &Space, seed: u64, len: usize) -> std::result::Result<(), String> {
    let sequence = Sequence::new(seed, len);
    let expected = observe(space, &sequence).unwrap();
    let _batch = space.batch();
    let found = observe(space, &sequence).unwrap();
    if found == expected {
        return Ok(());
    }
    Err(format!(
        "sequence {seed} differs in a batch\n{sequence:?}\n{found:#?}\nis not {expected:#?}"
    ))
}

pub(crate) fn counts(space: &impl Backend) -> BatchCounts {
    space.queue(Internal).batch_counts()
}
