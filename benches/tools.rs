//! Grouping, sorting and the hash map. `peers/tools.cpp` is the peer.
//!
//! `cargo bench --bench tools -- [--tiny] [--batch]` prints `name median_microseconds` and
//! `# name checksum`.

#[path = "common/suite.rs"]
mod suite;
#[path = "common/timing.rs"]
mod timing;

use kokkos::prelude::*;
use kokkos::{HashMap, Result, group_by_key, sort_permutation};
use suite::{Scale, print_checksum};

const SAMPLES: usize = 7;
/// Spreads the keys of the hash map over more than 32 bits.
const SPREAD: u64 = 1_000_003;

#[kokkos::function]
fn scramble(number: usize) -> usize {
    let mut x = number as u32;
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    (x ^ (x >> 16)) as usize
}

fn keys_below(space: &Space, len: usize, limit: usize) -> Result<View<u32>> {
    let mut keys = View::zeros(space, "keys", [len])?;
    let scrambled = kernel!(|i| keys[i] = (scramble(i) % limit) as u32);
    parallel_for("keys", space.range(0..len), scrambled)?;
    Ok(keys)
}

fn time(space: &Space, name: &str, work: impl FnMut() -> Result<()>) -> Result<()> {
    timing::print_time(name, timing::median(space, SAMPLES, 1, work)?);
    Ok(())
}

/// Times `find`, which gives the positions of `keys` in their sorted order.
fn time_order(
    space: &Space,
    name: &str,
    keys: &ViewRef<u32>,
    find: impl Fn() -> Result<View<usize>>,
) -> Result<()> {
    let mut order = find()?;
    time(space, name, || {
        order = find()?;
        Ok(())
    })?;
    let term = kernel!(|i| f64::from(keys[order[i]] % 1000) * (i % 7) as f64);
    print_checksum(
        name,
        parallel_reduce("check", space.range(0..keys.len()), Sum, term)?,
    );
    Ok(())
}

/// Puts `len` keys into groups of about eight.
fn group(space: &Space, name: &str, len: usize) -> Result<()> {
    let groups = len / 8;
    let keys = keys_below(space, len, groups)?;
    time_order(space, name, &keys, || {
        let (_, members) = group_by_key(space, &keys, groups)?;
        Ok(members)
    })
}

/// Inserts `len` keys, most of them several times, and then looks for as many, of which most are missing.
fn hash(space: &Space, len: usize) -> Result<()> {
    let keys = keys_below(space, len, len / 2)?;
    let all = || space.range(0..len);
    let mut map = HashMap::<u64, u32>::new(space, "map", len / 2)?;
    time(space, "hash_insert", || {
        map.clear(space)?;
        let inserter = map.inserter();
        let insert = kernel!(|i| {
            inserter.insert(u64::from(keys[i]) * SPREAD, keys[i] % 1000);
        });
        parallel_for("insert", all(), insert)
    })?;
    print_checksum("hash_insert", map.count(space)? as f64);

    let mut sum = 0;
    time(space, "hash_find", || {
        let find = kernel!(|i| {
            let key = (scramble(i + len) % len) as u64 * SPREAD;
            map.get(key).map_or(0, u64::from)
        });
        sum = parallel_reduce("find", all(), Sum, find)?;
        Ok(())
    })?;
    print_checksum("hash_find", sum as f64);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let space = &Space::auto()?;
    let _batch = timing::batch_if_asked(space);
    let len = match Scale::from_arguments(space)? {
        Scale::Gpu => 1 << 24,
        Scale::Cpu => 1 << 22,
        Scale::Tiny => 1 << 14,
    };
    group(space, "group_large", len)?;
    group(space, "group_small", len / 64)?;
    let keys = keys_below(space, len, (len / 8) << 10)?;
    time_order(space, "sort_permutation", &keys, || {
        sort_permutation(space, &keys)
    })?;
    Ok(hash(space, len)?)
}
