//! What a kernel refers to outlives it, and its names mean what the analysis took them for.

use crate::harness::*;
use kokkos::__private::backend::{Backend, Internal};
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;

#[derive(Clone, Copy, Capture)]
struct Mesh<'a> {
    x: &'a ViewRef<f64>,
}

#[kokkos::function]
fn coordinates<'a>(mesh: Mesh<'a>) -> &'a ViewRef<f64> {
    mesh.x
}

/// Takes over recently freed blocks, so that a dangling pointer shows.
fn litter() -> Vec<Vec<u8>> {
    Vec::from_iter((1..600).map(|len| vec![b'?'; len]))
}

#[test]
fn a_fault_names_a_dropped_view_of_which_it_could_touch_nothing() -> Outcome {
    let space = Space::from(Threads::with_threads(2)?);
    let [part, other] = partition_space(&space, [1, 1])?;
    let (mut y, x) = (
        View::<f64>::zeros(&space, "y", [4])?,
        view_of(&space, "the name of x", &[1.0; 4]),
    );
    let mut empty = View::<f64>::zeros(&space, "the empty one", [0])?;
    let held = part.queue(Internal).hold()?;
    parallel_for("write", part.range(0..4), kernel!(|i| empty[i] = 1.0))?;
    parallel_for("shift", part.range(0..4), kernel!(|i| y[i] = x[i + 4]))?;
    parallel_for("again", other.range(0..4), kernel!(|i| empty[i] = 2.0))?;
    assert_error(other.fence(), Fault, &["`again`"]);
    drop((x, empty));
    let _litter = litter();
    drop(held);
    assert_error(y.to_vec(), Fault, &["`the name of x`"]);
    assert_error(part.fence(), Fault, &["`the empty one`"]);
    Ok(())
}

#[test]
#[allow(non_snake_case)]
fn a_capitalised_variable_may_end_before_its_kernel_runs() -> Outcome {
    let space = Space::from(Threads::with_threads(1)?);
    let [part] = partition_space(&space, [1])?;
    let (mut y, x) = (
        View::<f64>::zeros(&space, "y", [3])?,
        view_of(&space, "x", &[1.0, 2.0, 3.0]),
    );
    let held = part.queue(Internal).hold()?;
    {
        let (slice, scale) = (Box::new(x.slice(..)?), Box::new(2.0));
        let (A, S) = (Mesh { x: &slice }, &*scale);
        parallel_for(
            "apply",
            part.range(0..3),
            kernel!(|i| y[i] = S * coordinates(A)[i]),
        )?;
    }
    let _litter = litter();
    drop(held);
    assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
    Ok(())
}

#[test]
fn a_view_that_a_device_fn_returns_outlives_the_function() -> Outcome {
    let x = view_of(&Threads::with_threads(1)?, "x", &[1.0, 2.0, 3.0]);
    let mesh = Mesh { x: &x };
    let returned = device_fn!(|_k: usize| coordinates(mesh)).call((0,));
    let _litter = litter();
    assert_eq!(returned.to_vec()?, [1.0, 2.0, 3.0]);
    Ok(())
}

fn a_raw_name_is_the_plain_one<E: ExecutionSpace>(space: &E) -> Outcome {
    let x = view_of(space, "x", &[1u64; 3]);
    let sum = kernel!(|_| {
        let mut r#gen = 0;
        for q in 0..3 {
            let r#q = q + 1000;
            r#gen += x[q];
        }
        r#gen
    });
    assert_error(
        parallel_reduce("beyond", space.range(0..100), Sum, sum),
        Fault,
        &["`x`", "1000"],
    );
    Ok(())
}

#[test]
#[allow(unused_macros, dead_code, clippy::len_without_is_empty)]
fn a_host_kernel_gets_the_standard_macros_and_the_length_of_a_view() -> Outcome {
    macro_rules! format {
        ($text:literal, $view:ident[$at:expr]) => {{
            $view[0usize] += 1;
            String::new()
        }};
    }
    trait Peek {
        fn len(self) -> usize;
    }
    impl Peek for Span<'_, usize> {
        fn len(self) -> usize {
            self[0]
        }
    }
    let space = Threads::with_threads(1)?;
    let (mut y, x) = (
        view_of(&space, "y", &[5usize, 50, 500]),
        view_of(&space, "x", &[1000usize; 10]),
    );
    parallel_for(
        "digits",
        space.range(0..3),
        host_kernel!(|i| y[i] = format!("{}", y[i]).len() + x.len()),
    )?;
    assert_eq!(y.to_vec()?, [11, 12, 13]);
    Ok(())
}

suite!(a_raw_name_is_the_plain_one);
