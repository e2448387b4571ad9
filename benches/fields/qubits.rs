//! Quantum simulation: one-qubit gates, applied in place to a state vector.

use crate::harness::{check, complex_noise, time};
use kokkos::Result;
use kokkos::prelude::*;

/// A unitary matrix that acts on one qubit.
type Gate = [[Complex<f64>; 2]; 2];

/// The general rotation of one qubit, by its three Euler angles.
fn rotation(theta: f64, phi: f64, lambda: f64) -> Gate {
    let (sin, cos) = (0.5 * theta).sin_cos();
    [
        [Complex::new(cos, 0.0), -Complex::from_polar(sin, lambda)],
        [
            Complex::from_polar(sin, phi),
            Complex::from_polar(cos, phi + lambda),
        ],
    ]
}

/// Mixes each pair of amplitudes whose indices differ only in the bit `target`.
fn apply(
    space: &Space,
    state: &mut ViewRef<Complex<f64>>,
    gate: Gate,
    target: usize,
) -> Result<()> {
    let bit: usize = 1 << target;
    let pairs = state.len() / 2;
    parallel_for(
        "gate",
        space.range(0..pairs),
        kernel!(|pair| {
            // Inserting a zero at the target's place gives the pair's first index.
            let low_bits = pair & (bit - 1);
            let first = ((pair - low_bits) << 1) | low_bits;
            let second = first | bit;
            let a = state[first];
            let b = state[second];
            state.store(first, gate[0][0] * a + gate[0][1] * b);
            state.store(second, gate[1][0] * a + gate[1][1] * b);
        }),
    )
}

pub(crate) fn run(space: &Space, qubits: usize) -> Result<()> {
    let len: usize = 1 << qubits;
    let mut state = View::<Complex<f64>>::zeros(space, "state", [len])?;
    parallel_for(
        "random_state",
        space.range(0..len),
        kernel!(|i| state[i] = complex_noise(i, 1)),
    )?;

    let gate = rotation(0.7, 0.4, 1.1);
    time(space, "qubit_gates", || {
        for target in [0, qubits / 2, qubits - 1] {
            apply(space, &mut state, gate, target)?;
        }
        Ok(())
    })?;
    check(space, "qubit_gates", &state)
}
