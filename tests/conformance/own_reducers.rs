//! The user's own reducers, and arrays as values.

use crate::harness::*;
use kokkos::prelude::*;

/// Composes maps `x -> a * x + b`, which do not commute.
#[derive(Clone, Copy, Capture)]
pub(crate) struct Compose {
    pub(crate) modulus: u64,
}

#[kokkos::function]
impl Reducer<u32> for Compose {
    type Partial = [u64; 2];
    type Output = u64;

    fn identity(&self) -> [u64; 2] {
        [1, 0]
    }

    fn lift(&self, value: u32, index: usize) -> [u64; 2] {
        [value as u64 % self.modulus, index as u64]
    }

    fn join(&self, [a, b]: [u64; 2], [c, d]: [u64; 2]) -> [u64; 2] {
        [a * c % self.modulus, (b * c + d) % self.modulus]
    }

    fn finish(&self, [a, b]: [u64; 2]) -> u64 {
        (a + b) % self.modulus
    }
}

fn an_own_reducer_joins_in_order(space: &Subject) -> Outcome {
    let modulus = 1_000_000_007;
    for len in [0, 1, 33, 5000, 300_001] {
        let serial = (0..len as u64).fold(1, |x, i| (x * (i + 2) + i) % modulus);
        let both = kernel!(|i| (i as u32 + 2, 1usize));
        assert_eq!(
            parallel_reduce(
                "compose",
                space.range(0..len),
                (Compose { modulus }, Sum),
                both
            )?,
            (serial, len)
        );
    }
    let mut result = View::<[u64; 2], 0>::zeros(space, "result", [])?;
    parallel_reduce_into(
        "into",
        space.range(1..3),
        Compose { modulus },
        kernel!(|_| 3u32),
        &mut result,
    )?;
    assert_eq!(result.get([])?, [9, 5]);
    let broken = parallel_reduce(
        "broken",
        space.range(0..9),
        Compose { modulus: 0 },
        kernel!(|_| 1u32),
    );
    assert_error(
        broken,
        kokkos::ErrorKind::Fault,
        &["broken", "divisor of zero", "own_reducers.rs"],
    );
    Ok(())
}

fn arrays_reduce_element_by_element(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &noise(70_001));
    let all = || space.range(0..x.len());
    let moments = parallel_reduce("moments", all(), Sum, kernel!(|i| [x[i], x[i] * x[i]]))?;
    assert_eq!(
        moments,
        <[f64; 2]>::from(parallel_reduce(
            "apart",
            all(),
            (Sum, Sum),
            kernel!(|i| (x[i], x[i] * x[i]))
        )?)
    );
    let counts = parallel_reduce(
        "counts",
        all(),
        Sum,
        kernel!(|i| -> [u32; 100] { std::array::from_fn(|k| (i % 100 == k) as u32) }),
    )?;
    assert_eq!((counts[0], &counts[1..]), (701, &[700; 99][..]));
    assert_eq!(
        parallel_reduce("max", all(), Max, kernel!(|i| [i as i32, -(i as i32)]))?,
        [70_000, 0]
    );
    Ok(())
}

suite!(
    an_own_reducer_joins_in_order,
    arrays_reduce_element_by_element
);
