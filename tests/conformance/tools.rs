//! Grouping, selection and hash maps, each against the standard library's collections.

use crate::harness::{Outcome, Subject, assert_error, noise, sizes, view_of};
use kokkos::prelude::*;
use kokkos::{ErrorKind, HashMap, HashSet, gather, group_by_key};
use kokkos::{reduce_by_key, retain, sort_permutation, unique};
use std::collections::BTreeMap;

suite!(
    groups_have_their_members_in_order,
    a_permutation_sorts_stably,
    selections_shorten_their_views,
    runs_of_keys_are_reduced_in_a_fixed_order,
    wrong_arguments_are_errors_that_lose_nothing,
    a_hash_map_holds_what_was_inserted,
    a_hash_set_holds_every_integer,
    a_full_hash_set_is_a_fault_until_it_is_cleared,
    new_views_take_the_shape_and_order_of_others,
);

fn keys_below(len: usize, limit: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    Vec::from_iter((0..len).map(|_| random.u32(..limit)))
}

fn groups_have_their_members_in_order(space: &Subject) -> Outcome {
    let mut cases = vec![
        (0, 0),
        (0, 3),
        (1, 1),
        (500, 1),
        (900, 256),
        (900, 257),
        (900, 70_000),
    ];
    cases.extend(sizes(space, (1500, 100), [(3_000_000, 400_000)]));
    for (len, groups) in cases {
        let keys = keys_below(len, groups as u32);
        let (offsets, members) = group_by_key(space, &view_of(space, "keys", &keys), groups)?;
        let mut expected = Vec::from_iter(0..len);
        expected.sort_by_key(|&position| keys[position]);
        let starts = (0..=groups).map(|g| expected.partition_point(|&k| (keys[k] as usize) < g));
        assert_eq!(offsets.starts().to_vec()?, Vec::from_iter(starts));
        assert_eq!((members.to_vec()?, offsets.total()), (expected, len));

        let weighted = kernel!(|g| g * offsets.range(g).len() + offsets.len());
        let sum = parallel_reduce("keys", space.range(0..groups), Sum, weighted)?;
        let of_keys: usize = keys.iter().map(|&key| key as usize).sum();
        assert_eq!(sum, of_keys + groups * groups);
    }
    Ok(())
}

fn a_permutation_sorts_stably(space: &Subject) -> Outcome {
    let values = Vec::from_iter(keys_below(1500, 40).iter().map(|&key| key as f32 - 20.0));
    let keys = view_of(space, "keys", &values);
    let order = sort_permutation(space, &keys)?;
    let mut expected = Vec::from_iter(0..values.len());
    expected.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    assert_eq!(order.to_vec()?, expected);
    let mut sorted = View::zeros_like(space, "sorted", &keys)?;
    gather(space, &mut sorted, &keys, &order)?;
    assert_eq!(
        sorted.to_vec()?,
        Vec::from_iter(expected.iter().map(|&k| values[k]))
    );
    assert_eq!(keys.to_vec()?, values);
    Ok(())
}

fn selections_shorten_their_views(space: &Subject) -> Outcome {
    for len in [0, 1, 1500] {
        let mut expected = Vec::from_iter(keys_below(len, 6).iter().map(|&key| [key / 2, key % 2]));
        let mut view = view_of(space, "pairs", &expected);
        retain(space, &mut view, device_fn!(|pair: [u32; 2]| pair[0] != 1))?;
        expected.retain(|pair| pair[0] != 1);
        assert_eq!(view.to_vec()?, expected);
        unique(space, &mut view)?;
        expected.dedup();
        assert_eq!((view.to_vec()?, view.label()), (expected, "pairs"));
    }
    Ok(())
}

fn runs_of_keys_are_reduced_in_a_fixed_order(space: &Subject) -> Outcome {
    let lens = [1, 700, 2, 33, 1];
    let keys = Vec::from_iter((0u8..).zip(lens).flat_map(|(run, len)| vec![run % 2; len]));
    let values = view_of(space, "values", &noise(keys.len()));
    let keys = view_of(space, "keys", &keys);
    let (firsts, sums) = reduce_by_key(space, &keys, Sum, &values)?;
    assert_eq!(firsts.to_vec()?, [0, 1, 0, 1, 0]);
    let mut start = 0;
    for (sum, len) in sums.to_vec()?.into_iter().zip(lens) {
        let run = space.range(start..start + len);
        assert_eq!(
            sum,
            parallel_reduce("run", run, Sum, kernel!(|i| values[i]))?
        );
        start += len;
    }
    let (firsts, _) = reduce_by_key(space, &keys.slice(..0)?, Max, &values.slice(..0)?)?;
    assert!(firsts.is_empty());
    Ok(())
}

fn wrong_arguments_are_errors_that_lose_nothing(space: &Subject) -> Outcome {
    use ErrorKind::{Fault, InvalidArgument, ShapeMismatch};
    let mut keys = view_of(space, "keys", &[2, 0, -1, 3]);
    assert_error(
        group_by_key(space, &keys, 4),
        InvalidArgument,
        &["element 2", "-1", "0..4"],
    );
    assert_error(
        group_by_key(space, &keys, 2),
        InvalidArgument,
        &["element 0", "`keys`"],
    );
    assert_error(
        group_by_key(space, &keys, usize::MAX),
        InvalidArgument,
        &["2^32"],
    );
    assert_error(
        HashSet::<u8>::new(space, "set", usize::MAX),
        InvalidArgument,
        &["`set`"],
    );

    let mut short = view_of(space, "short", &[0; 3]);
    assert_error(
        reduce_by_key(space, &keys, Sum, &short),
        ShapeMismatch,
        &["`short`"],
    );
    assert_error(
        gather(space, &mut short, &keys, &keys),
        ShapeMismatch,
        &["`short`"],
    );
    gather(space, &mut short, &keys, &keys.slice(1..)?)?;
    assert_error(space.fence(), Fault, &["`gather`", "index -1"]);
    let outcome = retain(space, &mut keys, device_fn!(|key: i32| 6 / key > 2));
    assert_error(outcome, Fault, &["divide by zero"]);
    assert_eq!(keys.to_vec()?, [2, 0, -1, 3]);
    Ok(())
}

fn a_hash_map_holds_what_was_inserted(space: &Subject) -> Outcome {
    for len in sizes(space, 1500, [2_000_000]) {
        let listed = Vec::from_iter(
            keys_below(len, len as u32 / 2)
                .iter()
                .map(|&key| i64::from(key) << 33),
        );
        let mut expected = BTreeMap::new();
        for &key in &listed {
            *expected.entry(key).or_insert(0) += 1;
        }
        let keys = view_of(space, "keys", &listed);
        let all = || space.range(0..len);
        let mut counts = HashMap::<i64, u32>::new(space, "counts", expected.len())?;
        let mut halves = HashMap::<i64, [i64; 2]>::new(space, "halves", expected.len())?;
        let counting = counts.inserter();
        let halving = halves.inserter();
        let insert = kernel!(|i| {
            counting.add(keys[i], 1);
            usize::from(halving.insert(keys[i], [keys[i] / 2; 2]))
        });
        assert_eq!(
            parallel_reduce("insert", all(), Sum, insert)?,
            expected.len()
        );

        let [other] = partition_space(space, [1])?;
        let is_right = kernel!(|i| {
            halves.get(keys[i]) == Some([keys[i] / 2; 2]) && !counts.contains_key(keys[i] + 1)
        });
        assert!(parallel_reduce(
            "search",
            other.range(0..len),
            All,
            is_right
        )?);
        let (sorted, values) = counts.sorted(space)?;
        assert_eq!(sorted.to_vec()?, Vec::from_iter(expected.keys().copied()));
        assert_eq!(values.to_vec()?, Vec::from_iter(expected.values().copied()));

        counts.clear(space)?;
        let counting = counts.inserter();
        parallel_for(
            "again",
            space.range(0..1),
            kernel!(|i| counting.add(keys[i], 5)),
        )?;
        assert_eq!(
            (counts.count(space)?, counts.sorted(space)?.1.get(0)?),
            (1, 5)
        );
    }
    Ok(())
}

fn a_hash_set_holds_every_integer(space: &Subject) -> Outcome {
    let mut set = HashSet::<i8>::new(space, "set", 256)?;
    let inserter = set.inserter();
    // Around its loops, a team inserts once.
    let insert = team_kernel!(|team, r| {
        let first = 128 * r;
        let is_new = inserter.insert(first as i8);
        usize::from(is_new)
            + team.reduce(first..first + 128, Sum, |k| {
                usize::from(inserter.insert(k as i8))
            })
    });
    assert_eq!(parallel_reduce("insert", space.teams(2), Sum, insert)?, 256);
    assert_eq!(
        set.sorted(space)?.to_vec()?,
        Vec::from_iter(i8::MIN..=i8::MAX)
    );
    assert!(parallel_reduce(
        "search",
        space.range(0..256),
        All,
        kernel!(|i| set.contains(i as i8))
    )?);
    Ok(())
}

fn a_full_hash_set_is_a_fault_until_it_is_cleared(space: &Subject) -> Outcome {
    for capacity in [0, 10] {
        let mut set = HashSet::<usize>::new(space, "set", capacity)?;
        let inserter = set.inserter();
        let flood = kernel!(|i| {
            inserter.insert(i);
        });
        parallel_for("flood", space.range(0..4 * capacity + 3), flood)?;
        let words = format!("room for {capacity} keys is full");
        assert_error(
            space.fence(),
            ErrorKind::Fault,
            &["`flood`", &words, "tools.rs"],
        );
        assert_error(set.count(space), ErrorKind::Fault, &[&words]);
        set.clear(space)?;
        assert_eq!(set.count(space)?, 0);
    }
    Ok(())
}

fn new_views_take_the_shape_and_order_of_others(space: &Subject) -> Outcome {
    let mut left = View::zeros_with(space, "left", [2, 3], Layout::Left)?;
    deep_copy(
        space,
        &mut left,
        &View::from_slice(space, "right", [2, 3], &[1, 2, 3, 4, 5, 6])?,
    )?;
    let part = left.slice((.., 1..))?;
    let zeros = View::zeros_like(space, "zeros", &part)?;
    let copy = View::copy_of(space, "copy", &part)?;
    fill(space, &mut left, 9)?;
    assert_eq!(
        (zeros.to_vec()?, zeros.layout()),
        (vec![0; 4], Layout::Left)
    );
    assert_eq!(
        (copy.to_vec()?, copy.layout()),
        (vec![2, 3, 5, 6], Layout::Left)
    );
    Ok(())
}
