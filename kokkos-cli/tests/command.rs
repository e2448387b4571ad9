//! The command, as a user runs it.

use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

fn run(backend: &str, folder: &Path, arguments: &str) -> Output {
    // A bundle has the command beside its tests.
    let bundled = std::env::current_exe().unwrap().with_file_name("../kokkos");
    let program = if Path::new(env!("CARGO_BIN_EXE_kokkos")).exists() {
        env!("CARGO_BIN_EXE_kokkos").into()
    } else {
        bundled
    };
    Command::new(program)
        .args(arguments.split(' '))
        .env("KOKKOS_BACKEND", backend)
        .current_dir(folder)
        .output()
        .unwrap()
}

#[track_caller]
fn report(backend: &str, folder: &Path, arguments: &str) -> Value {
    let output = run(backend, folder, &format!("{arguments} --json"));
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(folder: &Path, arguments: &str, mention: &str) {
    let output = run("threads", folder, arguments);
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(mention),
        "{output:?}"
    );
}

#[test]
fn info_gives_a_fact_or_a_cure_for_each_part() {
    let info = report("threads", Path::new("."), "info");
    assert_eq!(info["auto"]["space"], "Threads");
    assert_eq!(
        info["cpu"]["usable_threads"],
        std::thread::available_parallelism().unwrap().get()
    );
    for (part, fact) in [
        ("driver", "cuda_version"),
        ("nvrtc", "version"),
        ("cufile", "path"),
    ] {
        assert!(
            info[part][fact].is_string() || info[part]["problem"].as_str().unwrap().contains("; "),
            "{info}"
        );
    }
    assert!(
        report("nonsense", Path::new("."), "info")["auto"]["problem"]
            .as_str()
            .unwrap()
            .contains("KOKKOS_BACKEND")
    );
}

#[test]
fn bandwidth_counts_every_sample() {
    let host = &report(
        "threads",
        Path::new("."),
        "bandwidth --size 1m --repeats 7 --histogram",
    )["copies"][0];
    let [min, median, max] =
        ["min", "median", "max"].map(|key| host["gb_per_second"][key].as_f64().unwrap());
    assert!(
        host["name"] == "host_copy" && 0.0 < min && min <= median && median <= max,
        "{host}"
    );
    assert_eq!(
        host["histogram"]
            .as_array()
            .unwrap()
            .iter()
            .map(|bin| bin["count"].as_u64().unwrap())
            .sum::<u64>(),
        7
    );
    assert_fails(Path::new("."), "bandwidth --size 4q", "16MiB");
    assert_fails(Path::new("."), "bandwidth --size 1m --device 99", "GPU 99");
}

fn io_verifies(memory: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (folder, sizes) = (
        folder.path(),
        format!("--memory {memory} -t 96k -b 384KiB -s 3"),
    );
    let json = report(
        "threads",
        folder,
        &format!("io data {sizes} --order Random --o-direct --fsync --keep --repeats 2"),
    );
    assert_eq!(
        (
            &json["bytes"],
            fs::metadata(folder.join("data")).unwrap().len()
        ),
        (&json!(1_179_648), 1_179_648)
    );
    assert!(json["write"]["mib_per_second"]["min"].as_f64().unwrap() > 0.0);
    assert!(report("threads", folder, &format!("io data {sizes} --read-only"))["write"].is_null());
    let mut bytes = fs::read(folder.join("data")).unwrap();
    bytes[500_003] ^= 1;
    fs::write(folder.join("data"), bytes).unwrap();
    assert_fails(
        folder,
        &format!("io data {sizes} --read-only"),
        "the first at byte 500000",
    );
}

#[test]
fn io_verifies_in_host_memory() {
    io_verifies("Host");
}

#[test]
fn io_overwrites_only_when_told_to() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, mine) = (folder.path(), folder.path().join("mine"));
    fs::write(&mine, "precious").unwrap();
    assert_fails(folder, "io mine -b 4k", "--overwrite");
    assert_fails(folder, "io mine -b 4k -t 3k --overwrite", "divide");
    assert_fails(folder, "io mine -b 4k --read-only", "only 8 bytes");
    assert_eq!(fs::read(&mine).unwrap(), b"precious");
    report("threads", folder, "io mine -b 4k --overwrite");
    report("threads", folder, "io scratch -b 4k");
    assert_eq!(
        (
            fs::metadata(&mine).unwrap().len(),
            folder.join("scratch").exists()
        ),
        (4096, false)
    );
}

fn inspects(backend: &str) -> kokkos::Result<()> {
    let (space, folder, plain) = (
        Threads::with_threads(1)?,
        tempfile::tempdir().unwrap(),
        ArrayOptions::new(),
    );
    let (folder, floats) = (
        folder.path(),
        View::from_slice(&space, "", [2, 2], &[1.5f32, -4.0, 0.25, 8.0])?,
    );
    let (large, negative) = (
        View::from_slice(&space, "", [2], &[u64::MAX, 3])?,
        View::from_slice(&space, "", [3], &[-128i8, -128, 5])?,
    );
    let (nan, z) = (
        View::from_slice(&space, "", [], &[f64::NAN])?,
        View::from_slice(&space, "", [2], &[Complex::new(1.0, -2.0); 2])?,
    );
    let checkpoint = Checkpoint::new(folder.join("c"))
        .array("g/floats", &floats, &plain)?
        .array("large", &large, &plain)?;
    let checkpoint = checkpoint
        .array("negative", &negative, &plain)?
        .array("nan", &nan, &plain)?
        .array("z", &z, &plain)?;
    checkpoint
        .zeros::<bool>("empty", &[0, 2], &plain)?
        .save(&space)?
        .wait()?;
    kokkos_io::save_npy(&space, folder.join("n.npy"), &negative)?;
    for (path, shape, dtype, [min, max, sum]) in [
        (
            "n.npy",
            json!([3]),
            "int8",
            [-128, 5, -251].map(Value::from),
        ),
        (
            "c/g",
            json!([2, 2]),
            "float32",
            [-4.0, 8.0, 5.75].map(Value::from),
        ),
        (
            "c/large",
            json!([2]),
            "uint64",
            [json!(3), json!(u64::MAX), json!("18446744073709551618")],
        ),
        (
            "c negative",
            json!([3]),
            "int8",
            [-128, 5, -251].map(Value::from),
        ),
        ("c/nan/", json!([]), "float64", ["NaN"; 3].map(Value::from)),
        (
            "c/z",
            json!([2]),
            "complex128",
            [json!(null), json!(null), json!([2.0, -4.0])],
        ),
        (
            "c/empty",
            json!([0, 2]),
            "bool",
            [json!(null), json!(null), json!(0)],
        ),
    ] {
        let expected = json!({"shape": shape, "dtype": dtype, "min": min, "max": max, "sum": sum});
        assert_eq!(
            report(backend, folder, &format!("inspect {path}")),
            expected
        );
    }
    let text = run(backend, folder, "inspect c/g/floats").stdout;
    assert_eq!(
        String::from_utf8_lossy(&text),
        "shape: [2, 2]\ndtype: float32\nmin: -4.0\nmax: 8.0\nsum: 5.75\n"
    );
    assert_fails(folder, "inspect c", "g/floats");
    assert_fails(folder, "inspect n.npy x", "single array");
    assert_fails(folder, "inspect nowhere", "no such folder");
    assert_fails(folder, "inspect .", "zarr.json");
    Ok(())
}

#[test]
fn inspect_summarises_each_kind_of_array() {
    inspects("threads").unwrap();
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn every_verb_works_on_cuda() {
    inspects("cuda").unwrap();
    ["pinned", "device"].into_iter().for_each(io_verifies);
    let info = report("cuda", Path::new("."), "info");
    assert!(
        info["auto"]["space"] == "Cuda"
            && info["gpus"][0]["problem"].is_null()
            && info["nvrtc"]["version"].is_string(),
        "{info}"
    );
    let bandwidth = report("cuda", Path::new("."), "bandwidth --size 1m --device 0");
    assert!(
        bandwidth["copies"].as_array().unwrap().len() == 6
            && bandwidth["peer_matrix"][0][0].is_f64(),
        "{bandwidth}"
    );
}
