//! What a batch asks of the driver, as a stand-in for that reports it. No name here has "cuda" in
//! it, since that marks the tests that need a GPU.

use crate::child::{assert_mentions, build_library, stderr_of};
use kokkos::Result;
use kokkos::prelude::*;

const LEN: usize = 1000;

fn asked_of_driver(variables: &[(&str, &str)], program: fn() -> Result<()>) -> String {
    asked_of(include_str!("driver.c"), variables, program)
}

fn asked_of(driver: &str, variables: &[(&str, &str)], program: fn() -> Result<()>) -> String {
    let folder = tempfile::tempdir().unwrap();
    build_library(driver.as_bytes(), &folder.path().join("libcuda.so.1"));
    let search_path = ("LD_LIBRARY_PATH", folder.path().to_str().unwrap());
    stderr_of(&[variables, &[search_path]].concat(), program)
}

fn vectors<const N: usize>(gpu: &Cuda) -> Result<[View<f64>; N]> {
    let views = [(); N].map(|()| View::zeros(gpu, "v", [LEN]).unwrap());
    gpu.fence()?;
    Ok(views)
}

fn scale(
    label: &str,
    gpu: &Cuda,
    to: &mut ViewRef<f64>,
    from: &ViewRef<f64>,
    by: f64,
) -> Result<()> {
    parallel_for(
        label,
        gpu.range(0..to.len()),
        kernel!(|i| to[i] = by * from[i]),
    )
}

fn smooth(gpu: &Cuda, to: &mut ViewRef<f64>, a: &ViewRef<f64>, b: &ViewRef<f64>) -> Result<()> {
    let smooth = kernel!(|i| to[i] = a[i - 1] + b[i + 1]);
    parallel_for("smooth", gpu.range(1..LEN - 1), smooth)
}

/// Five steps with a fence each. From the fifth on, one scalar is different.
fn diamond() -> Result<()> {
    let gpu = Cuda::new(0)?;
    let [mut a, mut b, mut c, mut d] = vectors(&gpu)?;
    let _batch = gpu.batch();
    for factor in [1.0, 1.0, 1.0, 1.0, 2.0] {
        eprintln!("step");
        scale("scale", &gpu, &mut b, &a, 2.0)?;
        scale("scale", &gpu, &mut c, &b, factor)?;
        fill(&gpu, &mut d, 1.0)?;
        smooth(&gpu, &mut a, &c, &d)?;
        gpu.fence()?;
    }
    eprintln!("end");
    Ok(())
}

fn steps_of(log: &str) -> Vec<&str> {
    let (steps, _) = log.split_once("end\n").expect(log);
    steps.split("step\n").skip(1).collect()
}

fn scale_once() -> Result<()> {
    let gpu = Cuda::new(0)?;
    let [mut a, b] = vectors(&gpu)?;
    scale("scale", &gpu, &mut a, &b, 2.0)?;
    gpu.fence()
}

#[test]
#[ignore = "needs NVRTC"]
fn the_toolkits_stub_does_not_hide_the_driver() {
    let stubs = tempfile::tempdir().unwrap();
    let driver = tempfile::tempdir().unwrap();
    let stub = b"int cuInit(void) { return 34; } int cuDriverGetVersion(void) { return 34; }";
    build_library(stub, &stubs.path().join("libcuda.so"));
    build_library(
        include_bytes!("driver.c"),
        &driver.path().join("libcuda.so.1"),
    );
    let search_path = format!("{}:{}", stubs.path().display(), driver.path().display());
    let log = stderr_of(&[("LD_LIBRARY_PATH", &search_path)], scale_once);
    assert_mentions(&log, &["launch scale"]);
}

#[test]
#[ignore = "needs NVRTC"]
fn a_status_of_a_future_driver_is_reported_with_its_number() {
    let driver = include_str!("driver.c").replace("= 701", "= 98765");
    let refusal = [("STAND_IN_REFUSES", "cuLaunchKernelEx")];
    let log = asked_of(&driver, &refusal, scale_once);
    assert_mentions(&log, &["cuLaunchKernelEx", "(error 98765)"]);
}

#[test]
#[ignore = "needs NVRTC"]
fn a_gpu_without_pools_allocates_plainly() {
    let driver = include_str!("driver.c").replace("[HAS_POOLS] = 1", "[HAS_POOLS] = 0");
    let log = asked_of(&driver, &[], scale_once);
    assert_eq!(log, "launch scale\nplain free\nplain free\n");
}

const ON_THE_STREAM: &str = "launch scale\nlaunch scale\nlaunch fill\nlaunch smooth\n";

#[test]
#[ignore = "needs NVRTC"]
fn a_step_that_recurs_is_fused_and_becomes_a_graph_of_its_true_dependencies() {
    let log = asked_of_driver(&[], diamond);
    let made = "node 0 scale_scale\n\
                node 1 fill\n\
                node 2 smooth\n  early after 0\n  early after 1\n\
                graph of 3\n";
    let changed = "update 0\ngraph of 3\n";
    let expected = [ON_THE_STREAM, ON_THE_STREAM, made, "graph of 3\n", changed];
    assert_eq!(steps_of(&log), expected);
}

#[test]
#[ignore = "needs NVRTC"]
fn a_graph_collects_faults_only_if_a_piece_can_fail() {
    #[derive(Clone, Copy, Capture)]
    struct Positive;

    #[kokkos::function]
    impl Reducer<f64> for Positive {
        type Partial = f64;
        type Output = f64;
        fn identity(&self) -> f64 {
            0.0
        }
        fn lift(&self, value: f64, _: usize) -> f64 {
            assert!(value > 0.0);
            value
        }
        fn join(&self, left: f64, right: f64) -> f64 {
            left + right
        }
        fn finish(&self, total: f64) -> f64 {
            total
        }
    }

    let log = asked_of_driver(&[], || {
        let gpu = Cuda::new(0)?;
        let [a, mut b] = vectors(&gpu)?;
        let mut total = View::<f64, 0>::zeros(&gpu, "total", [])?;
        let _batch = gpu.batch();
        for case in ["safe", "overrun", "gather", "assertion", "reducer", "lone"] {
            for _ in 0..3 {
                gpu.fence()?;
                eprintln!("step");
                if case != "lone" {
                    fill(&gpu, &mut b, 1.0)?;
                }
                let all = gpu.range(0..LEN);
                match case {
                    "safe" | "overrun" => {
                        let end = LEN - usize::from(case == "safe");
                        parallel_for("shift", gpu.range(0..end), kernel!(|i| b[i] = a[i + 1]))?
                    }
                    "gather" => parallel_for(case, all, kernel!(|i| b[i] = a[b[i] as usize]))?,
                    "reducer" => {
                        parallel_reduce_into(case, all, Positive, kernel!(|i| b[i]), &mut total)?
                    }
                    _ => parallel_for("assertion", all, kernel!(|i| assert!(b[i] > 0.0)))?,
                }
            }
        }
        gpu.fence()?;
        eprintln!("end");
        Ok(())
    });
    let thirds = Vec::from_iter(steps_of(&log).into_iter().skip(2).step_by(3));
    assert_eq!(
        thirds[0],
        "node 0 fill\nnode 1 shift\n  early after 0\ngraph of 2\n"
    );
    for third in &thirds[1..5] {
        assert_mentions(third, &["node 2 collect\n  early after 1\ngraph of 3\n"]);
    }
    // A lone kernel ends sooner on the stream than with a second node.
    assert_eq!(thirds[5], "launch assertion\n");
}

#[test]
#[ignore = "needs NVRTC"]
fn the_same_kernels_on_other_elements_get_their_own_dependencies() {
    let log = asked_of_driver(&[], || {
        let gpu = Cuda::new(0)?;
        let [a, mut b, mut c] = vectors(&gpu)?;
        let mut totals = View::<f64>::zeros(&gpu, "totals", [2])?;
        let _batch = gpu.batch();
        for round in 0..1500 {
            // A slice that moves fills the queue's memory of dependencies, which then starts anew.
            fill(&gpu, &mut b.slice_mut(round % LEN..)?, 0.0)?;
            fill(&gpu, &mut b.slice_mut(..round % LEN)?, 0.0)?;
            gpu.fence()?;
            for (written, target) in [(0, 0), (500, 0), (0, 1)] {
                eprintln!("step");
                let x = a.slice(..100)?;
                scale(
                    "scale",
                    &gpu,
                    &mut b.slice_mut(written..written + 100)?,
                    &x,
                    2.0,
                )?;
                let mut total = totals.slice_mut((target,))?;
                parallel_reduce_into("sum", gpu.range(0..LEN), Sum, kernel!(|i| a[i]), &mut total)?;
                let first = b.slice(500..)?;
                let last = totals.slice(1..)?;
                let combine = kernel!(|i| c[i] = first[i] + last[0]);
                parallel_for("combine", gpu.range(0..200), combine)?;
                gpu.fence()?;
            }
        }
        eprintln!("end");
        Ok(())
    });
    let steps = steps_of(&log);
    let edges = ["graph", "  early after 0\ngraph", "  early after 1\ngraph"];
    for (step, edge) in steps[6..9].iter().zip(edges) {
        assert_mentions(step, &[&format!("node 2 combine\n{edge}")]);
    }
    // Each kind of step keeps its graph, in which it would change nodes for another kind.
    for step in steps[9..].chunks(3) {
        assert_eq!(step[..2], ["graph of 3\n"; 2]);
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn a_step_that_swaps_its_buffers_settles_into_two_graphs() {
    let log = asked_of_driver(&[], || {
        let gpu = Cuda::new(0)?;
        let [mut a, mut b, c] = vectors(&gpu)?;
        let _batch = gpu.batch();
        for _ in 0..9 {
            eprintln!("step");
            smooth(&gpu, &mut b, &a, &c)?;
            std::mem::swap(&mut a, &mut b);
            gpu.fence()?;
        }
        eprintln!("end");
        Ok(())
    });
    assert_eq!(steps_of(&log)[5..], ["graph of 1\n"; 4]);
}

#[test]
#[ignore = "needs NVRTC"]
fn at_a_slow_pace_long_kernels_get_a_graph_only_if_they_can_overlap() {
    fn total(gpu: &Cuda, to: &mut ViewRef<f64>, from: &ViewRef<f64>) -> Result<()> {
        let total = kernel!(|i| for k in 0..from[i] as usize {
            to[i] += from[k];
        });
        parallel_for("total", gpu.range(0..LEN), total)
    }
    let log = asked_of_driver(&[], || {
        let gpu = Cuda::new(0)?;
        let [mut a, mut b, mut c] = vectors(&gpu)?;
        let _batch = gpu.batch();
        for step in 0..80 {
            eprintln!("step");
            scale("scale", &gpu, &mut a, &c, 2.0)?;
            gpu.record()?;
            // The first long kernel after a fence starts alone anyway.
            total(&gpu, &mut b, &a)?;
            gpu.record()?;
            total(&gpu, &mut a, &b)?;
            total(&gpu, &mut c, if step % 2 == 0 { &a } else { &b })?;
            gpu.fence()?;
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        eprintln!("end");
        Ok(())
    });
    // The brief kernel keeps its graph. The fork's third node collects faults.
    let chain = "graph of 1\nlaunch total\nlaunch total\nlaunch total\n";
    let fork = "graph of 1\nlaunch total\ngraph of 3\n";
    assert_eq!(steps_of(&log)[78..], [chain, fork]);
}

#[test]
#[ignore = "needs NVRTC"]
fn an_older_driver_gets_ordinary_edges() {
    let oldest = concat!("#define OLDEST\n", include_str!("driver.c"));
    let log = asked_of(oldest, &[], diamond);
    assert!(
        log.contains("node 2 smooth\n  after 0\n  after 1\n"),
        "{log}"
    );
}

#[test]
#[ignore = "needs NVRTC"]
fn a_driver_that_refuses_graphs_gets_the_work_on_the_stream() {
    for function in [
        "cuGraphInstantiateWithFlags",
        "cuGraphExecKernelNodeSetParams_v2",
        "cuGraphLaunch",
    ] {
        let log = asked_of_driver(&[("STAND_IN_REFUSES", function)], diamond);
        let last_step = steps_of(&log)[4];
        assert_eq!(
            last_step,
            "launch scale_scale\nlaunch fill\nlaunch smooth\n"
        );
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn work_that_the_driver_will_not_start_is_poisoned() {
    let log = asked_of_driver(&[("STAND_IN_REFUSES", "cuLaunchKernelEx")], || {
        let gpu = Cuda::new(0)?;
        let [a, mut b, mut c] = vectors(&gpu)?;
        let _batch = gpu.batch();
        scale("doomed", &gpu, &mut b, &a, 2.0)?;
        fill(&gpu, &mut c, 1.0)?;
        a.get(0)?;
        eprintln!("read: {}", b.get(0).unwrap_err());
        eprintln!("first fence: {}", gpu.fence().unwrap_err());
        eprintln!("second fence: {}", gpu.fence().unwrap_err());
        gpu.fence()?;
        eprintln!("nothing more");
        Ok(())
    });
    let expected = [
        "read: kernel `doomed` failed: a batch held it, and it could not be started",
        "first fence: kernel `doomed`",
        "second fence: kernel `fill, copy or sort`",
        "the stand-in refuses",
        "nothing more",
    ];
    assert_mentions(&log, &expected);
}

#[test]
#[ignore = "needs NVRTC"]
fn whatever_needs_held_work_starts_it() {
    let log = asked_of_driver(&[], || {
        let gpu = Cuda::new(0)?;
        let other = Cuda::new(0)?;
        let [a, mut b, mut c] = vectors(&gpu)?;
        let mut after_a_launch = |name: &str, need: &mut dyn FnMut(&View<f64>) -> Result<()>| {
            let batch = gpu.batch();
            scale("scale", &gpu, &mut b, &a, 2.0)?;
            eprintln!("step\n{name}");
            need(&b)?;
            eprintln!("done");
            drop(batch);
            gpu.fence()
        };
        after_a_launch("nothing", &mut |_| Ok(()))?;
        after_a_launch("an inner batch", &mut |_| {
            drop(gpu.batch());
            Ok(())
        })?;
        after_a_launch("an event", &mut |_| gpu.record().map(drop))?;
        after_a_launch("a read", &mut |b| b.get(0).map(drop))?;
        after_a_launch("a fence elsewhere", &mut |_| other.fence())?;
        after_a_launch("another instance", &mut |b| deep_copy(&other, &mut c, b))?;
        after_a_launch("the stream", &mut |_| {
            gpu.with_stream("own", [], |_, []| {})
        })?;
        after_a_launch("another thread", &mut |b| {
            std::thread::scope(|scope| scope.spawn(|| b.get(0).map(drop)).join().unwrap())
        })?;
        eprintln!("end");
        Ok(())
    });
    for (number, step) in steps_of(&log).into_iter().enumerate() {
        let (during, _) = step.split_once("done\n").unwrap();
        let has_started = during.contains("launch scale") || during.contains("graph of");
        assert_eq!(has_started, number >= 2, "{step}");
    }
    assert_eq!(steps_of(&log).len(), 8);
}

#[test]
#[ignore = "needs NVRTC"]
fn a_dropped_view_is_freed_at_once_behind_its_held_work() {
    let log = asked_of_driver(&[], || {
        let gpu = Cuda::new(0)?;
        let [a, mut b] = vectors(&gpu)?;
        let _batch = gpu.batch();
        eprintln!("step");
        scale("scale", &gpu, &mut b, &a, 2.0)?;
        drop(a);
        eprintln!("end");
        Ok(())
    });
    assert_eq!(steps_of(&log), ["launch scale\nfree\n"]);
}

#[test]
#[ignore = "needs NVRTC"]
fn only_so_many_graphs_are_kept() {
    let log = asked_of_driver(&[("STAND_IN_QUIET", "1")], || {
        let gpu = Cuda::new(0)?;
        let mut views: [_; 2] = vectors(&gpu)?;
        let _batch = gpu.batch();
        // The bits of a pattern say which view each fill is of, and so which it must follow.
        for pattern in 0..1 << 9 {
            for _ in 0..3 {
                for bit in 0..10 {
                    fill(&gpu, &mut views[pattern >> bit & 1], 1.0)?;
                }
                gpu.fence()?;
            }
        }
        Ok(())
    });
    // This peak counts the graphs of remembered sequences, and those that wait to be destroyed.
    assert_eq!(log.lines().last(), Some("graphs alive: 72"));
}

#[test]
#[ignore = "needs NVRTC"]
fn tiny_kernels_share_a_launch_if_they_depend_on_each_other() {
    let log = asked_of_driver(&[], || {
        let gpu = Cuda::new(0)?;
        let [mut a, mut b, mut c] = vectors(&gpu)?;
        let _batch = gpu.batch();
        for _ in 0..3 {
            parallel_for("left", gpu.range(0..99), kernel!(|i| b[i] = a[98 - i]))?;
            parallel_for("right", gpu.range(0..512), kernel!(|i| a[i] = b[i / 2]))?;
            parallel_for("apart", gpu.range(0..99), kernel!(|i| c[i] = 1.0))?;
            parallel_for("wide", gpu.range(0..513), kernel!(|i| b[i] = c[i / 2]))?;
            gpu.fence()?;
        }
        Ok(())
    });
    let nodes = ["node 0 left_right\n", "node 1 apart\n", "node 2 wide\n"];
    assert_mentions(&log, &nodes);
}

#[test]
#[ignore = "needs NVRTC"]
fn boxes_and_reductions_are_fused_unless_their_arithmetic_is_loose() {
    let log = asked_of_driver(&[], || {
        let gpu = Cuda::new(0)?;
        let [a, mut b] = vectors(&gpu)?;
        let mut u = View::<f32, 2>::zeros(&gpu, "u", [50, 50])?;
        let _batch = gpu.batch();
        for _ in 0..4 {
            let square = || gpu.md_range([0..50, 0..50]);
            parallel_for(
                "gather",
                square(),
                kernel!(|i, j| u[[i, j]] = a[i * j] as f32),
            )?;
            parallel_for(
                "root",
                square(),
                kernel!(|i, j| u[[i, j]] = u[[i, j]].sqrt()),
            )?;
            parallel_reduce("top", square(), Max, kernel!(|i, j| u[[i, j]]))?;
            let loose = kernel!(
                #[contract]
                |i| b[i] = b[i] * a[i] + 1.0
            );
            parallel_for("loose", gpu.range(0..LEN), loose)?;
            scale("scale", &gpu, &mut b, &a, 2.0)?;
            parallel_reduce("least", gpu.range(0..LEN), MinLoc, kernel!(|i| b[i]))?;
        }
        Ok(())
    });
    let nodes = [
        "node 0 gather_root_top\n",
        "node 0 loose\n",
        "node 1 scale_least\n",
    ];
    assert_mentions(&log, &nodes);
}
