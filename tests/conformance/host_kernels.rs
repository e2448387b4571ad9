//! Arbitrary Rust on `Threads`.

use crate::harness::*;
use kokkos::ErrorKind::{Fault, InvalidArgument};
use kokkos::prelude::*;
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

#[test]
fn a_host_kernel_borrows_anything_and_has_finished_on_return() -> Outcome {
    let [part, other] = partition_space(&Threads::with_threads(4)?, [1, 1])?;
    let (names, seen) = (
        HashMap::from([(1, "one"), (2, "three")]),
        Mutex::new(Vec::new()),
    );
    let (mut keys, mut lengths) = (
        View::<i32>::zeros(&part, "keys", [3])?,
        View::zeros(&part, "lengths", [3])?,
    );
    parallel_for("keys", other.range(0..3), kernel!(|i| keys[i] = i as i32))?;
    let measure = host_kernel!(|i| {
        seen.lock().unwrap().push(format!("{}", keys[i]));
        lengths[i] = names.get(&keys[i]).map_or(0, |name| name.len());
    });
    parallel_for("measure", part.range(0..3), measure)?;
    let mut seen = seen.into_inner().unwrap();
    seen.sort();
    assert_eq!(
        (seen.concat(), lengths.to_vec()?),
        ("012".into(), vec![0, 3, 5])
    );
    Ok(())
}

#[test]
fn a_host_kernels_own_threads_and_atomics_are_sound() -> Outcome {
    let space = Threads::with_threads(2)?;
    let (mut count, x, flag) = (
        View::<usize>::zeros(&space, "count", [1])?,
        view_of(&space, "x", &[2]),
        AtomicBool::new(false),
    );
    let spawn =
        host_kernel!(
            |i| std::thread::scope(|scope| for step in std::iter::repeat_n(x[i], 4) {
                flag.store(true, Ordering::Relaxed);
                let add = || {
                    for _ in 0..200_000 {
                        count.atomic_add(0, 2);
                    }
                };
                (step == 2).then(|| scope.spawn(add));
            })
        );
    parallel_for("spawn", space.range(0..1), spawn)?;
    assert_eq!((count.get(0)?, flag.into_inner()), (1_600_000, true));
    Ok(())
}

#[test]
#[allow(unused_variables)]
fn a_macro_that_shadows_the_index_is_a_fault() -> Outcome {
    macro_rules! halve {
        ($name:ident) => {
            let $name = $name / 2;
        };
    }
    let space = Threads::with_threads(1)?;
    let mut y = View::<u8>::zeros(&space, "y", [4])?;
    let shadowed = host_kernel!(|i| {
        halve!(i);
        y[i] = 1;
    });
    assert_error(
        parallel_for("shadowed", space.range(0..4), shadowed),
        Fault,
        &["index is shadowed"],
    );
    Ok(())
}

#[test]
fn a_host_kernel_returns_its_panic() -> Outcome {
    let (space, words) = (Threads::with_threads(2)?, ["1", "x"]);
    let parse = host_kernel!(|i| words[i].parse::<u8>().expect("no number"));
    assert_error(
        parallel_reduce("parse", space.range(0..2), Sum, parse),
        Fault,
        &["parse", "no number"],
    );
    Ok(())
}

#[test]
fn launches_and_waits_inside_a_host_kernel_are_errors() -> Outcome {
    let space = Threads::with_threads(2)?;
    let nested = || parallel_for("inner", space.range(0..1), kernel!(|_| {}));
    let attempts = [&nested as &(dyn Fn() -> Outcome + Sync), &|| space.fence()];
    let outer =
        host_kernel!(|i| assert_error(attempts[i](), InvalidArgument, &["a kernel cannot launch"]));
    parallel_for("outer", space.range(0..2), outer)
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a CUDA GPU"]
fn a_host_kernel_is_refused_on_cuda() -> Outcome {
    let launch = parallel_for("local", Cuda::new(0)?.range(0..1), host_kernel!(|_| {}));
    assert_error(launch, InvalidArgument, &["`local`", "`Threads`"]);
    Ok(())
}
