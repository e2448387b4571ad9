//! Traces, profiles, Kokkos Tools and NVTX.

use crate::child::{assert_mentions, build_library, stderr_of};
use kokkos::__private::backend::{Backend, Internal};
use kokkos::prelude::*;
use serde_json::Value;
use std::time::Duration;

const ODD_LABEL: &str = "a \"quoted\" \\ label\nwith\ttwo lines, é";
const HELD: Duration = Duration::from_millis(30);

fn spin(label: &str, instance: &Space, x: &mut ViewRef<f64>) -> kokkos::Result<()> {
    parallel_for(
        label,
        instance.range(0..1),
        kernel!(|i| for _ in 0..100_000 {
            x[i] = x[i] * 0.5 + 1.0
        }),
    )
}

/// `first` is held back, `free` overtakes it on another instance, and `second` waits for it there.
fn overtaking() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let ([held, other], _all) = (partition_space(&space, [1, 1])?, kokkos::region("all"));
    let (mut x, mut y) = (
        View::zeros(&space, "x", [1 << 17])?,
        View::zeros(&space, "y", [1 << 17])?,
    );
    spin(ODD_LABEL, &space, &mut x).and_then(|()| space.fence())?;
    let gate = held.queue(Internal).hold()?;
    spin("first", &held, &mut x)?;
    spin("free", &other, &mut y)?;
    y.get(0)?;
    spin("second", &other, &mut x)?;
    std::thread::sleep(HELD);
    drop(gate);
    deep_copy(&other, &mut y, &x)?;
    drop(x);
    View::<f64>::zeros(&space, "later", [8]).and_then(|_| other.fence())
}

fn check_trace_and_profile(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let pattern = folder.path().join("trace-%p.json");
    let variables = [
        ("KOKKOS_BACKEND", backend),
        ("KOKKOS_TRACE", pattern.to_str().unwrap()),
        ("KOKKOS_PROFILE", "1"),
    ];
    let profile = stderr_of(&variables, overtaking);
    let path = folder
        .path()
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert!(path.ends_with(format!("trace-{}.json", events[0]["pid"])));
    let span = |category: &str, name: &str| {
        let found = events
            .iter()
            .filter(|event| event["cat"] == category && event["name"] == name);
        let event = found
            .max_by_key(|event| event["dur"].as_f64().unwrap() as u64)
            .expect(name);
        let start = event["ts"].as_f64().unwrap();
        (
            event["tid"].clone(),
            start,
            start + event["dur"].as_f64().unwrap(),
        )
    };
    let [odd, first, free, second] =
        [ODD_LABEL, "first", "free", "second"].map(|label| span("kernel", label));
    let (copy, all, held) = (
        span("copy", "x to y"),
        span("region", "all"),
        HELD.as_micros() as f64,
    );
    assert!(
        free.0 == second.0 && free.0 == copy.0 && ![&first.0, &odd.0, &all.0].contains(&&free.0)
    );
    assert!(
        all.1 < odd.1
            && free.2 + 0.9 * held < first.1
            && first.2 <= second.1 + 1.0
            && second.2 <= copy.1,
        "{events:?}"
    );
    let is_the_wait = |event: &&Value| event["cat"] == "wait" && event["tid"] == second.0;
    // A busy GPU may come to the wait late, so there only its end is certain.
    let shortest = if backend == "cuda" { 0.0 } else { 0.9 * held };
    assert!(events.iter().filter(is_the_wait).any(|wait| {
        let duration = wait["dur"].as_f64().unwrap();
        duration >= shortest && wait["ts"].as_f64().unwrap() + duration > free.2 + 0.9 * held
    }));
    assert!(events.iter().any(|event| {
        event["tid"] == free.0
            && event["args"]["name"]
                .as_str()
                .is_some_and(|name| name.ends_with("instance"))
    }));

    assert_mentions(
        &profile,
        &[
            "  a \"quoted\" \\ label\\nwith\\ttwo lines, é\n",
            "  x to y\n",
            ": 2097152 bytes (2.0 MiB)",
        ],
    );
    let row = Vec::from_iter(
        profile
            .lines()
            .find(|line| line.ends_with("  second"))
            .unwrap()
            .split_whitespace(),
    );
    assert!(
        row[..2] == ["kernel", "1"]
            && (row[3].parse::<f64>().unwrap() - (second.2 - second.1)).abs() < 0.1,
        "{profile}"
    );
}

#[test]
fn a_trace_and_a_profile_show_when_work_ran() {
    check_trace_and_profile("threads");
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn a_trace_and_a_profile_show_when_work_ran_on_cuda() {
    check_trace_and_profile("cuda");
}

fn stencil_and_gather() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let u = View::<f64, 2>::zeros(&space, "u", [100, 200])?;
    let mut next = View::<f64, 2>::zeros(&space, "next", [100, 200])?;
    let columns = View::<u32>::zeros(&space, "columns", [100])?;
    let solving = kokkos::region("solve");
    drop(kokkos::region("ended"));
    for rows in [11, 51] {
        let m = 1;
        let stencil = kernel!(|j, i| next[[j, i]] = u[[j - m, i]] + u[[j + m, i]]);
        parallel_for("stencil", space.md_range([1..rows, 0..200]), stencil)?;
    }
    drop(solving);
    let ring = kernel!(|j, i| next[[j, i]] = u[[j, (i + 1) % u.extent(1)]]);
    parallel_for("ring", space.md_range([0..30, 0..200]), ring)?;
    let gather = kernel!(|j| {
        let value = u[[j, columns[j] as usize]];
        next[[j, 0]] = value;
    });
    parallel_for("gather", space.range(0..100), gather)?;
    space.fence()
}

fn check_profile_of_launches(backend: &str) {
    let variables = [("KOKKOS_BACKEND", backend), ("KOKKOS_PROFILE", "1")];
    let profile = stderr_of(&variables, stencil_and_gather);
    let paragraph = |label: &str| {
        let mut paragraphs = profile.split("\n\n");
        let found = paragraphs.find(|text| text.starts_with(&format!("kernel `{label}`")));
        found.expect(&profile)
    };
    let stencil = paragraph("stencil");
    let gather = paragraph("gather");
    // It reads 12 and 52 rows, and writes 10 and 50.
    let bytes = format!(" GB/s, {} bytes in all", 124 * 200 * 8);
    assert_mentions(
        stencil,
        &["region    solve\n", "10 x 200 to 50 x 200", &bytes],
    );
    assert_mentions(gather, &["indices   100\n", "memory    unknown"]);
    assert!(!stencil.contains("checked ") && !gather.contains("region"));
    if backend == "threads" && cfg!(debug_assertions) {
        assert_mentions(stencil, &["fast      0%", "--release"]);
    } else {
        let mut lines = include_str!("observers.rs").lines();
        let line = 1 + lines.position(|line| line.contains("let value =")).unwrap();
        assert_mentions(stencil, &["fast      100%"]);
        let bytes = format!(" GB/s, {} bytes in all", 60 * 200 * 8);
        assert_mentions(paragraph("ring"), &[&bytes]);
        assert_mentions(gather, &[&format!("checked   {}:{line}", file!())]);
        assert_eq!(gather.matches("checked ").count(), 1);
    }
}

#[test]
fn a_profile_tells_sizes_regions_bytes_and_checks() {
    check_profile_of_launches("threads");
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn a_profile_tells_sizes_regions_bytes_and_checks_on_cuda() {
    check_profile_of_launches("cuda");
}

#[test]
fn a_variable_that_cannot_be_obeyed_is_an_error() {
    for (name, value) in [
        ("KOKKOS_TRACE", "/no/such/folder"),
        ("KOKKOS_PROFILE", "often"),
        ("KOKKOS_TOOLS_LIBS", "missing.so"),
        ("KOKKOS_TOOLS_LIBS", "libm.so.6"),
    ] {
        assert_mentions(
            &stderr_of(&[(name, value)], || Space::auto().map(drop)),
            &["Environment", name, value, "unset it"],
        );
    }
}

/// Runs `program` with `variable` naming the test's tool.
fn with_tool(
    variable: &str,
    others: &[(&str, &str)],
    program: fn() -> kokkos::Result<()>,
) -> String {
    let folder = tempfile::tempdir().unwrap();
    let tool = folder.path().join("tool.so");
    build_library(include_bytes!("tool.c"), &tool);
    stderr_of(
        &[others, &[(variable, tool.to_str().unwrap())]].concat(),
        program,
    )
}

fn one_of_each() -> kokkos::Result<()> {
    let [part] = partition_space(&Space::auto()?, [1])?;
    let _outer = kokkos::region("outer");
    let (mut x, mut near) = (
        View::<usize>::zeros(&part, "x", [8])?,
        View::pinned(&part, "", [8])?,
    );
    parallel_for(
        "",
        part.range(0..1),
        kernel!(|i| eprintln!("kernel {i} runs")),
    )?;
    parallel_scan(
        "scan\0ned",
        part.range(0..8),
        Sum,
        kernel!(|i| i),
        Scan::Inclusive,
        &mut x,
    )?;
    parallel_reduce("sum", part.range(0..8), Sum, kernel!(|i| x[i]))?;
    deep_copy(&part, &mut near, &x)?;
    part.fence()
}

fn check_tool(backend: &str, [memory, pinned, device]: [&str; 3]) {
    let expected = format!(
        "init|push outer|allocate {memory} x 64|parallel_for fill x on {device}|end|allocate {pinned} (no label) 64|\
         parallel_for (no label) on {device}|kernel 0 runs|end|parallel_scan scan ned on {device}|end|parallel_reduce sum on {device}|end|\
         copy {pinned} (no label) from {memory} x 64|end|fence fence on {device}|end|free {pinned} (no label) 64|free {memory} x 64|pop|finalize|"
    );
    for own_fences in [
        &[][..],
        &[("TOOL_OPTS_OUT", "1"), ("TOOL_FENCES_AT_END", "1")],
    ] {
        let heard = with_tool(
            "KOKKOS_TOOLS_LIBS",
            &[own_fences, &[("KOKKOS_BACKEND", backend)]].concat(),
            one_of_each,
        );
        let heard = heard.replace("tool: ", "").replace('\n', "|");
        assert_eq!(heard, expected);
    }
}

#[test]
fn a_tool_hears_of_each_event_around_its_work() {
    check_tool("threads", ["Host", "Host", "6"]);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn a_tool_hears_of_each_event_around_its_work_on_cuda() {
    check_tool("cuda", ["Cuda", "CudaHostPinned", "2"]);
}

#[test]
fn a_tool_that_opts_out_gets_no_fence() {
    let heard = with_tool(
        "KOKKOS_TOOLS_LIBS",
        &[("TOOL_OPTS_OUT", "1"), ("KOKKOS_BACKEND", "threads")],
        overtaking,
    );
    assert!(
        heard.contains("parallel_for second") && heard.ends_with("finalize\n"),
        "{heard}"
    );
}

#[test]
fn a_tool_sees_no_interleaving_from_many_threads() {
    let program = || {
        let parts = partition_space(&Threads::with_threads(2)?, 4)?;
        let work = |part: &Threads| {
            let _own = kokkos::region("thread");
            (0..25).try_for_each(|_| {
                parallel_for(
                    "inner",
                    part.range(0..2),
                    host_kernel!(|_| drop(kokkos::region("inside"))),
                )
            })
        };
        std::thread::scope(|scope| {
            Vec::from_iter(parts.iter().map(|part| scope.spawn(move || work(part))))
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
    };
    // The tool aborts if one begin follows another.
    let heard = with_tool("KOKKOS_TOOLS_LIBS", &[], program);
    let regions = Vec::from_iter(
        heard
            .lines()
            .filter(|line| line.contains("push") || line.contains("pop")),
    );
    assert!(heard.matches("parallel_for inner").count() == 100 && !regions.is_empty());
    assert!(
        regions
            .chunks(2)
            .all(|pair| pair == ["tool: push thread", "tool: pop"]),
        "{regions:?}"
    );
}

#[test]
fn a_profiler_gets_nvtx_ranges() {
    let heard = with_tool(
        "NVTX_INJECTION64_PATH",
        &[("KOKKOS_BACKEND", "threads")],
        overtaking,
    );
    assert!(
        heard.starts_with("nvtx: push all\nnvtx: push fill x\nnvtx: pop\n"),
        "{heard}"
    );
    assert_mentions(&heard, &["push second\nnvtx: pop", "push x to y"]);
    assert_eq!(
        heard.matches("nvtx: push").count(),
        heard.matches("nvtx: pop").count()
    );
}

fn steps_in_a_batch() -> kokkos::Result<()> {
    const LEN: usize = 100_000;
    let space = Space::auto()?;
    let mut x = View::<f64>::zeros(&space, "x", [LEN])?;
    let _batch = space.batch();
    for _ in 0..5 {
        parallel_for("kick", space.range(0..LEN), kernel!(|i| x[i] += 1.0))?;
        parallel_for("drift", space.range(0..LEN), kernel!(|i| x[i] *= 0.5))?;
        for line in [5, 6] {
            let say = kernel!(|i| if i % (LEN - 1) == 0 {
                eprintln!("{line} at {}", x[i] as usize);
            });
            parallel_for("say", space.range(0..LEN), say)?;
        }
        space.fence()?;
    }
    Ok(())
}

fn check_batch_is_seen(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    let variables = [
        ("KOKKOS_BACKEND", backend),
        ("KOKKOS_NUM_THREADS", "2"),
        ("KOKKOS_TRACE", path.to_str().unwrap()),
        ("KOKKOS_PROFILE", "1"),
    ];
    let stderr = stderr_of(&variables, steps_in_a_batch);
    let printed = "5 at 0\n5 at 0\n6 at 0\n6 at 0\n".repeat(5);
    assert!(stderr.starts_with(&printed), "{stderr}");
    let paragraph = "kernel `drift`\n  indices   100000\n  memory    unknown, since a batch";
    assert_mentions(&stderr, &["  kick + drift\n", paragraph]);

    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let is_fused = |event: &&Value| event["cat"] == "kernel" && event["name"] == "kick + drift";
    let fused = events.iter().filter(is_fused);
    let batches = Vec::from_iter(fused.map(|event| event["args"]["batch"].as_u64().unwrap()));
    assert!(
        batches.len() >= 2 && batches.is_sorted_by(|a, b| a < b),
        "{batches:?}"
    );
}

#[test]
fn fused_kernels_are_seen_under_their_labels_and_prints_keep_their_order() {
    check_batch_is_seen("threads");
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn fused_kernels_are_seen_under_their_labels_on_cuda() {
    check_batch_is_seen("cuda");
}
