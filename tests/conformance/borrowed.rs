//! Views over the caller's own memory.

use crate::harness::*;
use kokkos::__private::backend::{Backend, Internal};
use kokkos::ErrorKind::{Fault, ShapeMismatch};
use kokkos::prelude::*;

fn parts() -> kokkos::Result<[Threads; 2]> {
    partition_space(&Threads::with_threads(4)?, [1, 1])
}

fn copies_of_the_callers_memory_have_finished_when_they_return(space: &Subject) -> Outcome {
    let ([part], mut data) = (partition_space(space, [1])?, Vec::from_iter(0..600_000u32));
    let mut view = View::<u32, 2>::zeros(&part, "view", [1000, 600])?;
    deep_copy(&part, &mut view, &*View::over("data", [1000, 600], &data)?)?;
    data.fill(0);
    parallel_for(
        "double",
        part.md_range([0..1000, 0..600]),
        kernel!(|i, j| view[[i, j]] *= 2),
    )?;
    let mut target = View::over_mut("data", [1000, 600], &mut data)?;
    deep_copy(&part, &mut target, &view)?;
    std::mem::forget(target);
    assert!(data.into_iter().eq((0..600_000).map(|k| 2 * k)));
    Ok(())
}

suite!(copies_of_the_callers_memory_have_finished_when_they_return);

#[test]
fn a_launch_on_a_held_instance_waits_for_the_callers_memory() -> Outcome {
    let ([held, _], input, mut output) = (parts()?, [3, 1, 2], [0; 3]);
    let mut own = View::<i32>::zeros(&held, "own", [3])?;
    let after_a_while = |step: &mut dyn FnMut() -> Outcome| {
        let (gate, is_open) = (held.queue(Internal).hold()?, std::sync::OnceLock::new());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(20));
                is_open.set(()).map(|()| drop(gate))
            });
            step().map(|()| assert!(is_open.get().is_some(), "the call returned early"))
        })
    };
    let x = View::over("x", [3], &input)?;
    let mut y = View::over_mut("y", [3], &mut output)?;
    after_a_while(&mut || parallel_for("reads", held.range(0..3), kernel!(|i| own[i] = x[i])))?;
    after_a_while(&mut || fill(&held, &mut y, 5))?;
    after_a_while(&mut || parallel_for("writes", held.range(0..3), kernel!(|i| y[i] += own[i])))?;
    after_a_while(&mut || sort(&held, &mut y))?;
    drop(y);
    assert_eq!(output, [6, 7, 8]);
    Ok(())
}

#[test]
fn a_fault_in_the_callers_memory_is_returned() -> Outcome {
    let ([part, _], mut data) = (parts()?, [0u8; 4]);
    let mut view = View::over_mut("data", [3], &mut data[..3])?;
    assert_error(
        parallel_for("overrun", part.range(0..4), kernel!(|i| view[i] = 1)),
        Fault,
        &["overrun", "`data`"],
    );
    assert_error(
        View::over("short", [2, 3], &data),
        ShapeMismatch,
        &["`short`", "6 elements", "has 4"],
    );
    assert_eq!(data[3], 0);
    Ok(())
}

#[test]
fn a_vector_is_adopted_or_left_alone() -> Outcome {
    let ([part, _], mut data) = (parts()?, Vec::with_capacity(100));
    data.extend([1.0, 2.0, 3.0, 4.0]);
    let address = data.as_ptr();
    assert_error(
        View::adopt("wrong", [5], &mut data),
        ShapeMismatch,
        &["`wrong`", "has 4"],
    );
    let mut view = View::adopt("view", [2, 2], &mut data)?;
    assert!(data.is_empty());
    parallel_for(
        "square",
        part.md_range([0..2, 0..2]),
        kernel!(|i, j| view[[i, j]] *= view[[i, j]]),
    )?;
    assert_eq!(
        (view.to_vec()?, std::ptr::from_ref(&view.host()?[[0, 0]])),
        (vec![1.0, 4.0, 9.0, 16.0], address)
    );
    assert!(
        View::<f32>::adopt("empty", [0], &mut data)?
            .to_vec()?
            .is_empty()
    );
    Ok(())
}

#[test]
#[cfg(feature = "ndarray")]
fn arrays_with_any_forward_strides_go_both_ways() -> Outcome {
    use ndarray::{Array, array, s};
    let ([part, _], mut whole) = (
        parts()?,
        Array::from_shape_fn((40, 3000), |(i, j)| (i * 3000 + j) as f64),
    );
    let (row, mut expected) = (Array::from_shape_fn(13, |i| i as f64), whole.clone());
    expected
        .slice_mut(s![1..;3, ..;2])
        .reversed_axes()
        .zip_mut_with(&row, |x, step| *x = 2.0 * *x + step);
    let steps = View::over_array("steps", row.broadcast((1500, 13)).unwrap())?;
    let mut x = View::over_array_mut("x", whole.slice_mut(s![1..;3, ..;2]).reversed_axes())?;
    parallel_for(
        "update",
        part.md_range([0..1500, 0..13]),
        kernel!(|i, j| x[[i, j]] = 2.0 * x[[i, j]] + steps[[i, j]]),
    )?;
    assert_eq!(
        (steps.slice((..2, 11..))?.to_vec()?, x.as_array()?[[1, 0]]),
        (vec![11.0, 12.0, 11.0, 12.0], 6004.0)
    );
    drop(x);
    assert!(whole == expected);
    assert_error(
        View::over_array("back", whole.slice(s![.., ..;-1])),
        kokkos::ErrorKind::InvalidArgument,
        &["axis 1", "invert_axis"],
    );
    assert_eq!(
        View::over_array("one", whole.slice(s![..1;-1, ..2]))?.to_vec()?,
        [0.0, 1.0]
    );
    assert_eq!(
        View::over_array("none", whole.slice(s![..0, ..;-1]))?
            .as_array()?
            .dim(),
        (0, 3000)
    );

    let mut left = View::<i32, 2>::zeros_with(&part, "left", [2, 3], Layout::Left)?;
    parallel_for(
        "count",
        part.md_range([0..2, 0..3]),
        kernel!(|i, j| left[[i, j]] = (3 * i + j) as i32),
    )?;
    left.slice_mut((.., 1))?.as_array_mut()?.fill(9);
    assert_eq!(left.as_array()?, array![[0, 9, 2], [3, 9, 5]]);
    Ok(())
}
