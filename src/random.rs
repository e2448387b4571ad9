//! Random numbers that depend on an index, not on a thread.

use crate::{Element, Real};

// These are the constants of Philox4x32.
const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw (2011), for kernels and the host.
///
/// A seed has 2^64 independent streams. Give each index its own, and the draws do not depend on the
/// back end or the number of threads. For a later launch, take another seed, or keep the generators
/// in a view, as `let random = &mut generators[i];`. It is not for cryptography.
///
/// ```
/// use kokkos::prelude::*;
/// # fn main() -> kokkos::Result<()> {
/// let hits = parallel_reduce("darts", Space::auto()?.range(0..100_000), Sum, kernel!(|i| {
///     let mut random = Random::new(42, i as u64);
///     (random.uniform::<f64>().hypot(random.uniform()) < 1.0) as u32
/// }))?;
/// assert!((f64::from(hits) / 25_000.0 - std::f64::consts::PI).abs() < 0.02);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Element)]
pub struct Random {
    seed: u64,
    stream: u64,
    /// How many words have been drawn.
    drawn: u64,
    /// The words of the present block that have not been drawn, with the next one first.
    words: [u32; 4],
}

#[crate::function]
impl Random {
    /// The start of one stream of `seed`.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self {
            seed,
            stream,
            drawn: 0,
            words: [0; 4],
        }
    }

    /// The generator's block function. Block `n` of a stream has the counter `[n, stream]` and the
    /// key `seed`, each with its low word first.
    pub fn block(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
        for _ in 0..10 {
            // A round makes two 64-bit products. Their high halves are mixed with the other two
            // words and the key, and their low halves are passed on.
            let first = MULTIPLIERS[0] * counter[0] as u64;
            let second = MULTIPLIERS[1] * counter[2] as u64;
            counter = [
                (second >> 32) as u32 ^ counter[1] ^ key[0],
                second as u32,
                (first >> 32) as u32 ^ counter[3] ^ key[1],
                first as u32,
            ];
            key = [
                key[0].wrapping_add(KEY_STEPS[0]),
                key[1].wrapping_add(KEY_STEPS[1]),
            ];
        }
        counter
    }

    /// 32 random bits.
    pub fn next_u32(&mut self) -> u32 {
        // A block has four words, so every fourth draw computes the next block.
        if self.drawn.is_multiple_of(4) {
            let number = self.drawn / 4;
            let counter = [
                number as u32,
                (number >> 32) as u32,
                self.stream as u32,
                (self.stream >> 32) as u32,
            ];
            let key = [self.seed as u32, (self.seed >> 32) as u32];
            self.words = Self::block(counter, key);
        }
        // The words are shifted and not indexed, so that a GPU can keep them in registers.
        let [word, second, third, fourth] = self.words;
        self.words = [second, third, fourth, 0];
        self.drawn = self.drawn.wrapping_add(1);
        word
    }

    /// 64 random bits.
    ///
    /// ```
    /// use kokkos::Random;
    ///
    /// let [a, b, c, _] = Random::block([0; 4], [0; 2]);
    /// let mut random = Random::new(0, 0);
    /// assert_eq!(random.next_u64(), u64::from(a) | u64::from(b) << 32);
    /// assert_eq!(random.next_u32(), c);
    /// ```
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32() as u64;
        let high = self.next_u32() as u64;
        low | high << 32
    }

    /// An integer from 0 up to but not including `bound`, without bias. A bound of 0 is a fault.
    pub fn below(&mut self, bound: u64) -> u64 {
        assert!(bound > 0, "there is no number below 0 to draw");
        // A remainder would favour small numbers. So this draws as many bits as `bound - 1` has,
        // and rejects what is too large, which is at most half. The `| 1` keeps the shift below 64.
        let mask = u64::MAX >> ((bound - 1) | 1).leading_zeros();
        loop {
            let candidate = self.next_u64() & mask;
            if candidate < bound {
                return candidate;
            }
        }
    }

    /// A number from 0 up to but not including 1, with every bit of its precision random.
    pub fn uniform<T: Real>(&mut self) -> T {
        // The result is a whole number of steps of `EPSILON / 2`. That takes 24 random bits for an
        // `f32` and 53 for an `f64`, and converting them is exact.
        let steps = if T::EPSILON.as_f64() > f64::EPSILON {
            (self.next_u32() >> 8) as u64
        } else {
            self.next_u64() >> 11
        };
        T::lit(steps as f64) * T::EPSILON * T::lit(0.5)
    }

    /// A draw from the standard normal distribution.
    ///
    /// ```
    /// let mut random = kokkos::Random::new(42, 0);
    /// let die = 1 + random.below(6);
    /// let height = 170.0 + 8.0 * random.normal::<f64>();
    /// assert!(die <= 6 && height > 100.0);
    /// ```
    pub fn normal<T: Real>(&mut self) -> T {
        // This is the Box-Muller transform. Subtracting from 1 keeps 0 out of the logarithm.
        let radius = (T::lit(-2.0) * (T::ONE - self.uniform::<T>()).ln()).sqrt();
        let angle = T::lit(2.0) * T::PI * self.uniform::<T>();
        radius * angle.cos()
    }
}
