//! Scanning, counting and sorting.

use crate::harness::{for_each_chunk, mix};
use crate::timing::median;
use kokkos::Result;
use kokkos::prelude::*;

fn words(space: &Space, n: usize) -> Result<View<u32>> {
    let mut words = View::zeros(space, "words", [n])?;
    parallel_for(
        "words",
        space.range(0..n),
        kernel!(|i| words[i] = mix(i as u32)),
    )?;
    Ok(words)
}

pub(crate) fn scan(space: &Space, n: usize, skew: usize) -> Result<f64> {
    let (words, mut sums, mut total) = (
        words(space, n + skew)?,
        View::zeros(space, "sums", [n + 2 * skew])?,
        View::zeros(space, "total", [])?,
    );
    let (words, mut sums) = (words.slice(skew..)?, sums.slice_mut(2 * skew..)?);
    let time = median(space, 15, 1, || {
        parallel_scan_into(
            "scan",
            space.range(0..n),
            Sum,
            kernel!(|i| words[i] & 7),
            Scan::Inclusive,
            &mut sums,
            &mut total,
        )
    })?;
    let mut serial = 0;
    for_each_chunk([&words, &sums], |_, [words, sums]| {
        for (word, &sum) in words.iter().zip(sums) {
            serial += word & 7;
            assert_eq!(sum, serial);
        }
    })?;
    Ok(time)
}

pub(crate) fn histogram(space: &Space, n: usize, skew: usize) -> Result<f64> {
    let (words, mut bins, mut runs) = (
        words(space, n + skew)?,
        View::<u32>::zeros(space, "bins", [256])?,
        0,
    );
    let words = words.slice(skew..)?;
    let time = median(space, 5, 1, || {
        runs += 1;
        let count = kernel!(|i| {
            bins.atomic_add(words[i] & 255, 1);
        });
        parallel_for("count", space.range(0..n), count)
    })?;
    let mut serial = [0; 256];
    (skew..n + skew).for_each(|i| serial[mix(i as u32) as usize & 255] += runs);
    assert_eq!(bins.to_vec()?, serial);
    Ok(time)
}

pub(crate) fn copy_and_sort(space: &Space, n: usize, skew: usize) -> Result<f64> {
    let (words, mut keys) = (
        words(space, n + skew)?,
        View::zeros(space, "keys", [n + 2 * skew])?,
    );
    let (words, mut keys) = (words.slice(skew..)?, keys.slice_mut(2 * skew..)?);
    let time = median(space, 3, 1, || {
        deep_copy(space, &mut keys, &words).and_then(|()| sort(space, &mut keys))
    })?;
    let mut serial = words.to_vec()?;
    serial.sort_unstable();
    assert!(keys.to_vec()? == serial);
    Ok(time)
}
