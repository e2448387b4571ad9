//! Sorting, filtering and random numbers.

use crate::harness::*;
use kokkos::ErrorKind::ShapeMismatch;
use kokkos::prelude::*;

fn check_sort<K: Scalar, V: Element + PartialEq>(
    space: &Subject,
    len: usize,
    key: fn(u64) -> K,
    value: fn(usize) -> V,
) -> Outcome {
    let mut random = fastrand::Rng::with_seed(len as u64);
    let mut pairs =
        Vec::from_iter((0..len).map(|k| (key(random.u64(..) >> random.u32(..64)), value(k))));
    let (keys, values): (Vec<K>, Vec<V>) = pairs.iter().copied().unzip();
    let (mut alone, mut keys, mut values) = (
        view_of(space, "alone", &keys),
        view_of(space, "keys", &keys),
        view_of(space, "values", &values),
    );
    sort(space, &mut alone)?;
    sort_by_key(space, &mut keys, &mut values)?;
    pairs.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
    assert!(
        alone.to_vec()? == keys.to_vec()?
            && keys.to_vec()?.into_iter().zip(values.to_vec()?).eq(pairs),
        "{len} keys"
    );
    Ok(())
}

fn sorts_are_stable_for_every_key(space: &Subject) -> Outcome {
    for len in [0, 1, 2, 4096, 4097, 70_001] {
        check_sort(space, len, |word| word as i8, |k| k as u32)?;
        check_sort(space, len, |word| word as u16, |k| [k as u8; 3])?;
        check_sort(space, len, |word| word as i32, |k| k)?;
        check_sort(space, len, |word| word.wrapping_neg(), |k| [k as f32; 3])?;
        check_sort(space, len, |word| word as i32 as f32, |k| k as u16)?;
    }
    check_sort(
        space,
        if cfg!(debug_assertions) { 3 } else { 7_000_003 },
        |word| word as u32,
        |k| k as u32,
    )
}

fn floats_sort_in_total_order_in_any_view(space: &Subject) -> Outcome {
    let mut values = [
        0.0,
        f64::NAN,
        -1.5,
        f64::INFINITY,
        -0.0,
        -f64::NAN,
        5e-324,
        -f64::INFINITY,
    ];
    let mut table = View::<f64, 2>::zeros(&Threads::with_threads(1)?, "table", [8, 2])?;
    deep_copy(
        space,
        &mut *table.slice_mut((.., 1))?,
        &view_of(space, "values", &values),
    )?;
    sort(space, &mut *table.slice_mut((.., 1))?)?;
    values.sort_by(f64::total_cmp);
    assert_eq!(
        bits(&table.to_vec()?),
        bits(&values.map(|value| [0.0, value]).concat())
    );
    assert_error(
        sort_by_key(
            space,
            &mut view_of(space, "keys", &[1]),
            &mut view_of(space, "values", &values),
        ),
        ShapeMismatch,
        &["[1]", "[8]"],
    );
    Ok(())
}

fn copy_if_keeps_the_order(space: &Subject) -> Outcome {
    let (values, least) = (noise(50_000), 3.0);
    let expected = Vec::from_iter(values.iter().copied().filter(|&value| value > least));
    let (from, mut to) = (
        view_of(space, "from", &values),
        View::<f64>::zeros(space, "to", [expected.len()])?,
    );
    assert_error(
        copy_if(space, &mut to, &from, device_fn!(|_: f64| true)),
        ShapeMismatch,
        &["keeps 50000", "`to`"],
    );
    assert_eq!(
        copy_if(
            space,
            &mut to,
            &*from.slice(..0)?,
            device_fn!(|_: f64| true)
        )?,
        0
    );
    assert_eq!(to.get(0)?, 0.0);
    assert_eq!(
        copy_if(
            space,
            &mut to,
            &from,
            device_fn!(|value: f64| value > least)
        )?,
        expected.len()
    );
    assert_eq!(to.to_vec()?, expected);
    Ok(())
}

/// The known answers that Random123 publishes for Philox4x32-10.
fn philox_gives_its_published_vectors(space: &Subject) -> Outcome {
    let inputs = [
        ([0; 4], [0; 2]),
        ([!0; 4], [!0; 2]),
        (
            [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
            [0xa409_3822, 0x299f_31d0],
        ),
    ];
    let expected = [
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ];
    let mut blocks = View::<[u32; 4]>::zeros(space, "blocks", [3])?;
    parallel_for(
        "blocks",
        space.range(0..3),
        kernel!(|i| blocks[i] = Random::block(inputs[i].0, inputs[i].1)),
    )?;
    assert_eq!(blocks.to_vec()?, expected);
    let mut random = Random::new(0, 0);
    assert_eq!(
        [(); 8].map(|()| random.next_u32())[..],
        [expected[0], Random::block([1, 0, 0, 0], [0, 0])].concat()
    );
    Ok(())
}

fn draws_have_their_distributions_and_the_hosts_bits(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(1..500u64), |stream| {
        let mut random = Random::new(7, stream);
        [
            random.uniform::<f32>() as f64,
            random.uniform(),
            random.below(stream) as f64,
            random.next_u64() as f64,
        ]
    });
    let powers = kernel!(|i| {
        let mut random = Random::new(1, i as u64);
        let (flat, bell) = (random.uniform::<f32>() as f64, random.normal::<f64>());
        [
            flat,
            flat * flat,
            bell,
            bell * bell,
            bell.powi(4) / 10.0,
            (random.below(3) == 2) as u8 as f64,
        ]
    });
    let means = parallel_reduce("moments", space.range(0..200_000), Sum, powers)?
        .map(|sum| sum / 200_000.0);
    let expected = [0.5, 1.0 / 3.0, 0.0, 1.0, 0.3, 1.0 / 3.0];
    assert!(
        means
            .iter()
            .zip(expected)
            .all(|(mean, expected)| (mean - expected).abs() < 0.01),
        "{means:?}"
    );
    Ok(())
}

suite!(
    sorts_are_stable_for_every_key,
    floats_sort_in_total_order_in_any_view,
    copy_if_keeps_the_order,
    philox_gives_its_published_vectors,
    draws_have_their_distributions_and_the_hosts_bits,
);
