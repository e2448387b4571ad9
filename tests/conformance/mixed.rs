//! A GPU together with the CPU, and with code that is not ours.

use crate::harness::*;
use kokkos::__private::backend::{Backend, Internal};
use kokkos::ErrorKind::{Fault, InvalidArgument, OutOfMemory, Unavailable, WrongMemory};
use kokkos::prelude::*;

macro_rules! gpu_suite {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            #[ignore = "needs a CUDA GPU"]
            fn cuda() {
                crate::harness::on_cuda(super::$name);
            }
        }
    )*};
}

fn step(space: &impl ExecutionSpace, x: &mut ViewRef<u64>, term: u64) -> Outcome {
    parallel_for(
        "step",
        space.range(0..x.len()),
        kernel!(|i| x[i] = x[i].wrapping_mul(3).wrapping_add(term)),
    )
}

fn a_view_in_the_wrong_memory_is_an_error(gpu: &Subject) -> Outcome {
    let cpu = Threads::with_threads(2)?;
    let (mut far, mut near) = (view_of(gpu, "far", &[1]), view_of(&cpu, "near", &[2]));
    assert_error(
        step(&cpu, &mut far, 1),
        WrongMemory,
        &["step", "Threads", "far", "GPU 0", "deep_copy"],
    );
    assert_error(
        step(gpu, &mut near, 1),
        WrongMemory,
        &["step", "Cuda", "near", "host memory"],
    );
    assert_error(far.host(), WrongMemory, &["far", "to_vec"]);
    let mut result = View::<usize, 0>::zeros(&cpu, "result", [])?;
    assert_error(
        parallel_reduce_into("sum", gpu.range(0..9), Sum, kernel!(|i| i), &mut result),
        WrongMemory,
        &["result"],
    );
    assert_eq!((far.get(0)?, near.get(0)?, result.get([])?), (1, 2, 0));
    Ok(())
}

fn back_ends_take_turns_in_program_order(gpu: &Subject) -> Outcome {
    let [cpu] = partition_space(&Threads::with_threads(4)?, [1])?;
    let n = 1_000_003;
    let mut pinned = View::<u64>::pinned(gpu, "pinned", [n])?;
    let (mut first, mut second) = (
        View::zeros(gpu, "first", [n])?,
        View::zeros(gpu, "second", [n])?,
    );
    let mut expected = 0u64;
    for round in 0..10 {
        step(&cpu, &mut pinned, round)?;
        step(gpu, &mut pinned, round)?;
        fill(&cpu, &mut first, 77)?;
        assert_eq!(first.get(n - 1)?, 77);
        deep_copy(&cpu, &mut first, &pinned)?;
        step(gpu, &mut first, round)?;
        deep_copy(&cpu, &mut second, &first)?;
        deep_copy(gpu, &mut pinned, &second)?;
        expected = (0..3).fold(expected, |value, _| {
            value.wrapping_mul(3).wrapping_add(round)
        });
    }
    assert_eq!(pinned.to_vec()?, vec![expected; n]);

    let (on_cpu, on_gpu) = (cpu.record()?, gpu.record()?);
    gpu.wait(&on_cpu)?;
    cpu.wait(&on_gpu)?;
    assert!(on_cpu.is_complete()? && on_gpu.is_complete()?);
    assert_error(
        on_gpu.elapsed_since(&on_cpu),
        InvalidArgument,
        &["different clocks"],
    );
    Ok(())
}

fn poison_crosses_back_ends(gpu: &Subject) -> Outcome {
    let cpu = Threads::with_threads(2)?;
    let mut shared = View::<u64>::pinned(gpu, "shared", [10])?;
    parallel_for("overrun", gpu.range(0..11), kernel!(|i| shared[i] = 1))?;
    assert_error(
        parallel_reduce("sum", cpu.range(0..10), Sum, kernel!(|i| shared[i])),
        Fault,
        &["overrun"],
    );
    Ok(())
}

fn a_missing_device_is_an_error(_: &Subject) -> Outcome {
    assert_error(Cuda::new(999), Unavailable, &["GPU 999", "no such device"]);
    assert_error(Cuda::new(usize::MAX), Unavailable, &["no such device"]);
    Ok(())
}

fn a_full_device_refuses_and_recovers(gpu: &Subject) -> Outcome {
    let [other] = partition_space(gpu, [1])?;
    let mut hoard = Vec::new();
    let refusal = loop {
        match View::<u8>::zeros(gpu, "hoard", [4 << 30]) {
            Ok(view) => hoard.push(view),
            refusal => break refusal,
        }
    };
    assert_error(
        refusal,
        OutOfMemory,
        &["hoard", "GPU 0", "drop other views"],
    );
    // The freed block is behind queued work on another stream, and the allocation must wait for it.
    let mut last = hoard.pop().unwrap();
    (0..50).try_for_each(|value| fill(gpu, &mut last, value))?;
    drop(last);
    assert_eq!(
        View::<u8>::zeros(&other, "again", [4 << 30])?.get(12_345)?,
        0
    );
    Ok(())
}

fn held_work_is_on_the_callers_stream(gpu: &Subject) -> Outcome {
    let stream = cudarc::driver::CudaContext::new(0)
        .unwrap()
        .new_stream()
        .unwrap();
    let mut x = View::<u64>::pinned(gpu, "x", [1])?;
    for raw in [stream.cu_stream(), std::ptr::null_mut()] {
        // SAFETY: both streams outlive the instance.
        let borrowed = unsafe { Cuda::from_raw_stream(raw.cast())? };
        step(&borrowed, &mut x, 1)?;
        borrowed.fence()?;
        let hold = borrowed.queue(Internal).hold()?;
        step(&borrowed, &mut x, 1)?;
        let end = borrowed.record()?;
        // SAFETY: as above.
        let status = unsafe { cudarc::driver::sys::cuStreamQuery(raw) };
        drop(hold);
        assert_eq!(status, cudarc::driver::sys::CUresult::CUDA_ERROR_NOT_READY);
        // SAFETY: as above.
        unsafe { cudarc::driver::result::stream::synchronize(raw) }.unwrap();
        assert!(end.is_complete()?);
    }
    assert_eq!(x.get(0)?, 40);
    #[cfg(feature = "cudarc-019")]
    assert_eq!(
        parallel_reduce(
            "safe",
            Cuda::from_stream(stream)?.range(0..10),
            Sum,
            kernel!(|i| i)
        )?,
        45
    );
    Ok(())
}

fn foreign_work_is_ordered_by_its_views_even_if_it_panics(gpu: &Subject) -> Outcome {
    let (own, [before, after]) = (Cuda::new(0)?, partition_space(gpu, [1, 1])?);
    let (mut x, mut y) = (
        View::<u64>::zeros(gpu, "x", [1000])?,
        View::<u64>::zeros(gpu, "y", [1000])?,
    );
    with_holds(|holder| {
        let gate = holder.hold(&before);
        fill(&before, &mut x, 5)?;
        let copy = || {
            own.with_stream("copy", [x.lend(), y.lend_mut()], |stream, [x, y]| {
                let [to, from] = [y, x].map(|view| view.as_ptr::<u64>() as u64);
                // SAFETY: both views have this many bytes.
                unsafe {
                    cudarc::driver::result::memcpy_dtod_async(
                        to,
                        from,
                        8 * x.extents()[0],
                        stream.cast(),
                    )
                }
                .unwrap();
                std::panic::resume_unwind(Box::new(()))
            })
        };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(copy)).is_err());
        step(&after, &mut y, 1)?;
        holder.assert_stalled(&after);
        fill(gpu, &mut x, 0)?;
        drop(gate);
        assert_eq!(y.to_vec()?, [16; 1000]);
        Ok(())
    })?;
    assert_error(
        own.with_stream("far", [create_mirror(&x)?.lend()], |_, _| unreachable!()),
        WrongMemory,
        &["far", "host memory"],
    );
    Ok(())
}

gpu_suite!(
    foreign_work_is_ordered_by_its_views_even_if_it_panics,
    a_view_in_the_wrong_memory_is_an_error,
    back_ends_take_turns_in_program_order,
    poison_crosses_back_ends,
    a_missing_device_is_an_error,
    a_full_device_refuses_and_recovers,
    held_work_is_on_the_callers_stream,
);
