//! `parallel_scan`.

use crate::harness::*;
use kokkos::ErrorKind::{Fault, ShapeMismatch};
use kokkos::prelude::*;

fn float_prefixes_have_the_defined_bits(space: &Subject) -> Outcome {
    let longest = if cfg!(debug_assertions) {
        1_100_001
    } else {
        9_000_001
    };
    let mut values = noise(longest);
    values[..2].fill(-0.0);
    let (x, expected) = (
        view_of(space, "x", &[&[9.0], &values[..]].concat()),
        bits(&prefixes(&values)),
    );
    let lens = [
        1,
        2,
        3,
        64,
        255,
        1024,
        1025,
        32 << 10,
        33 << 10,
        1 << 20,
        longest,
    ];
    for (len, kind) in lens
        .into_iter()
        .flat_map(|len| [(len, Scan::Exclusive), (len, Scan::Inclusive)])
    {
        // One kind starts aligned, the other not.
        let (start, skipped) = (
            usize::from(kind == Scan::Exclusive),
            usize::from(kind == Scan::Inclusive),
        );
        let (x, mut out) = (
            x.slice(1 - start..)?,
            View::<f64>::zeros(space, "out", [len + 2])?,
        );
        let total = parallel_scan(
            "scan",
            space.range(start..start + len),
            Sum,
            kernel!(|i| x[i]),
            kind,
            &mut out,
        )?;
        let out = bits(&out.to_vec()?);
        assert!(
            out[start..][..len] == expected[skipped..][..len] && out[start + len] == 0,
            "{len} {kind:?}"
        );
        assert_eq!(total.to_bits(), expected[len], "{len}");
    }
    Ok(())
}

fn small_integers_scan_as_in_serial(space: &Subject) -> Outcome {
    fn check<T: Scalar>(
        space: &Subject,
        len: usize,
        value: fn(usize) -> T,
        add: fn(T, T) -> T,
    ) -> Outcome {
        let values = Vec::from_iter((0..len).map(value));
        let mut view = view_of(space, "view", &values);
        let total = parallel_scan_in_place("scan", space, Sum, Scan::Inclusive, &mut view)?;
        let serial = Vec::from_iter(values.iter().scan(T::ZERO, |sum, &value| {
            *sum = add(*sum, value);
            Some(*sum)
        }));
        assert!(view.to_vec()? == serial && total == serial[len - 1]);
        Ok(())
    }
    check(space, 100_003, |k| (k * 7) as u8, u8::wrapping_add)?;
    check(space, 100_003, |k| (k * k) as i16, i16::wrapping_add)?;
    check(
        space,
        if cfg!(debug_assertions) { 9 } else { 9_000_003 },
        |k| k as u32,
        u32::wrapping_add,
    )
}

fn the_kernel_runs_once_and_tuples_take_strided_views(space: &Subject) -> Outcome {
    let len = 20_000;
    let (mut runs, mut table) = (
        View::<u8>::zeros(space, "runs", [len])?,
        View::<i64, 2>::zeros(space, "table", [len, 2])?,
    );
    let ([mut sums, mut peaks], mut totals) = (
        table.slices_mut([(.., 0), (.., 1)])?,
        View::<i64>::zeros(space, "totals", [2])?,
    );
    let [mut sum, mut peak] = totals.slices_mut([(0,), (1,)])?;
    let both = kernel!(|i| {
        runs[i] += 1;
        (1, (i % 777) as i64)
    });
    parallel_scan_into(
        "both",
        space.range(0..len),
        (Sum, Max),
        both,
        Scan::Exclusive,
        (&mut sums, &mut peaks),
        (&mut sum, &mut peak),
    )?;
    assert_eq!(
        (totals.to_vec()?, runs.to_vec()?),
        (vec![20_000, 776], vec![1; len])
    );
    assert!(
        table
            .to_vec()?
            .into_iter()
            .eq((0..len as i64).flat_map(|i| [i, if i == 0 { i64::MIN } else { (i - 1).min(776) }]))
    );
    Ok(())
}

fn an_empty_scan_gives_the_identity(space: &Subject) -> Outcome {
    let (mut none, mut total) = (
        View::<u32>::zeros(space, "none", [0])?,
        View::<u32, 0>::zeros(space, "total", [])?,
    );
    assert_eq!(
        parallel_scan(
            "empty",
            space.range(5..5),
            Prod,
            kernel!(|_| 0u32),
            Scan::Inclusive,
            &mut none
        )?,
        1
    );
    parallel_scan_in_place_into("empty", space, Min, Scan::Exclusive, &mut none, &mut total)?;
    assert_eq!(total.get([])?, u32::MAX);
    Ok(())
}

fn a_short_output_and_a_fault_are_errors(space: &Subject) -> Outcome {
    let mut out = View::<usize>::zeros(space, "out", [400_000])?;
    assert_error(
        parallel_scan(
            "long",
            space.range(1..400_001),
            Sum,
            kernel!(|i| i),
            Scan::Inclusive,
            &mut out,
        ),
        ShapeMismatch,
        &["1..400001", "`out`", "400000"],
    );
    let failing = kernel!(|i| i / i.abs_diff(100_000));
    assert_error(
        parallel_scan(
            "failing",
            space.range(0..400_000),
            Sum,
            failing,
            Scan::Inclusive,
            &mut out,
        ),
        Fault,
        &["divide by zero"],
    );
    assert_error(out.to_vec(), Fault, &["failing"]);
    Ok(())
}

fn host_threads_scan_on_one_instance(space: &Subject) -> Outcome {
    let scan = |step: usize| {
        let mut out = View::<usize>::zeros(space, "out", [50_000])?;
        for _ in 0..10 {
            let total = parallel_scan(
                "steps",
                space.range(0..50_000),
                Sum,
                kernel!(|_| step),
                Scan::Exclusive,
                &mut out,
            )?;
            assert_eq!((total, out.get(49_999)?), (50_000 * step, 49_999 * step));
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        [1, 2, 3, 4]
            .map(|step| scope.spawn(move || scan(step)))
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

suite!(
    float_prefixes_have_the_defined_bits,
    small_integers_scan_as_in_serial,
    the_kernel_runs_once_and_tuples_take_strided_views,
    an_empty_scan_gives_the_identity,
    a_short_output_and_a_fault_are_errors,
    host_threads_scan_on_one_instance,
);
