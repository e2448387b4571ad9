//! `kokkos info`.

use crate::{Report, size};
use kokkos::__private::companion::{GpuReport, Survey};
use kokkos::{ExecutionSpace, Result, Space};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::PathBuf;

fn read(path: impl Into<PathBuf>) -> Option<String> {
    std::fs::read_to_string(path.into())
        .ok()
        .map(|text| text.trim().into())
}

/// The entries of `folder` that are `prefix` and a number.
fn numbered(folder: &str, prefix: &str) -> Vec<PathBuf> {
    let is_numbered = |name: &str| {
        name.strip_prefix(prefix)
            .is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(
        entries
            .filter(|entry| is_numbered(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path()),
    );
    paths.sort();
    paths
}

/// What Linux says. Elsewhere, only the count of usable CPUs is known.
fn cpu() -> (Value, String) {
    let field = |file: &str, key: &str| {
        read(file)?
            .lines()
            .find_map(|line| Some(line.strip_prefix(key)?.split_once(':')?.1.trim().to_owned()))
    };
    let cpus = numbered("/sys/devices/system/cpu", "cpu");
    let distinct = |file: &str| {
        BTreeSet::from_iter(
            cpus.iter()
                .filter_map(|cpu| read(cpu.join("topology").join(file))),
        )
        .len()
    };
    let cache = |folder: PathBuf| {
        let is_data = read(folder.join("type"))? != "Instruction";
        is_data.then_some((
            read(folder.join("level"))?.parse::<u32>().ok()?,
            size::parse(&read(folder.join("size"))?).ok()?,
        ))
    };
    let caches = Vec::from_iter(
        numbered("/sys/devices/system/cpu/cpu0/cache", "index")
            .into_iter()
            .filter_map(cache),
    );
    let (model, memory) = (
        field("/proc/cpuinfo", "model name"),
        field("/proc/meminfo", "MemTotal").and_then(|text| size::parse(&text).ok()),
    );
    let (packages, cores, nodes) = (
        distinct("physical_package_id"),
        distinct("thread_siblings_list"),
        numbered("/sys/devices/system/node", "node").len(),
    );
    let (threads, usable) = (
        cpus.len(),
        std::thread::available_parallelism().map_or(1, |count| count.get()),
    );
    let mut text = format!(
        "{}, {usable} usable threads",
        model.as_deref().unwrap_or(std::env::consts::ARCH)
    );
    if cores > 0 {
        text += &format!(
            "\n{:9}packages: {packages}, NUMA nodes: {nodes}, cores: {cores}, threads: {threads}",
            ""
        );
        let sizes = caches
            .iter()
            .map(|(level, bytes)| format!("L{level}: {}", size::show(*bytes)));
        text += &format!(
            "\n{:9}{}",
            "",
            Vec::from_iter(
                sizes.chain(memory.map(|bytes| format!("memory: {}", size::show(bytes))))
            )
            .join(", ")
        );
    }
    let caches = Value::from_iter(
        caches
            .iter()
            .map(|(level, bytes)| json!({"level": level, "bytes": bytes})),
    );
    let json = json!({
        "model": model, "packages": packages, "numa_nodes": nodes, "cores": cores, "threads": threads,
        "usable_threads": usable, "caches": caches, "memory_bytes": memory,
    });
    (json, text)
}

fn gpu(
    GpuReport {
        name,
        architecture,
        processors,
        memory_bytes,
        peers,
        usable,
    }: GpuReport,
) -> (Value, String) {
    let problem = usable.err().map(|error| error.to_string());
    let access = if peers.is_empty() {
        "no peer access".into()
    } else {
        format!("peer access to {peers:?}")
    };
    let unusable = problem
        .as_ref()
        .map(|problem| format!("\n{:9}{problem}", ""))
        .unwrap_or_default();
    let text = format!(
        "{name}, sm_{architecture}, {processors} multiprocessors, {}, {access}{unusable}",
        size::show(memory_bytes)
    );
    let json = json!({
        "name": name, "architecture": format!("sm_{architecture}"), "multiprocessors": processors,
        "memory_bytes": memory_bytes, "peers": peers, "problem": problem,
    });
    (json, text)
}

pub(crate) fn run() -> Report {
    let (survey, (cufile, gpudirect), mut lines) =
        (Survey::take(), kokkos_io::cufile_status(), Vec::new());
    let mut row = |title: &str, found: Result<(Value, String)>| {
        let (json, text) = found
            .unwrap_or_else(|error| (json!({"problem": error.to_string()}), error.to_string()));
        lines.push(format!("{title:<9}{text}"));
        json
    };
    let dotted = |(major, minor): (i32, i32)| format!("{major}.{minor}");
    let (cpu, count) = (row("CPU", Ok(cpu())), survey.gpus.len());
    let gpus = Value::from_iter(
        survey
            .gpus
            .into_iter()
            .zip(0..count)
            .map(|(found, ordinal)| row(&format!("GPU {ordinal}"), found.map(gpu))),
    );
    let driver = survey.driver.map(dotted).map(|version| {
        (
            json!({"cuda_version": version}),
            format!("supports CUDA {version}"),
        )
    });
    let nvrtc = survey
        .nvrtc
        .map(|(version, path)| (dotted(version), path.display().to_string()));
    let nvrtc = nvrtc.map(|(version, path)| {
        (
            json!({"version": version, "path": path}),
            format!("{version}, {path}"),
        )
    });
    let cufile = cufile
        .map(|path| path.display().to_string())
        .map(|path| match gpudirect {
            Ok(()) => (json!({"path": path, "problem": null}), path),
            Err(why) => (
                json!({"path": path, "problem": why.to_string()}),
                format!("{path}, but {why}"),
            ),
        });
    let auto = Space::auto().map(|space| {
        let (name, concurrency) = (space.name(), space.concurrency());
        (
            json!({"space": name, "concurrency": concurrency}),
            format!("{name}, concurrency {concurrency}"),
        )
    });
    let json = json!({
        "cpu": cpu, "gpus": gpus, "driver": row("Driver", driver), "nvrtc": row("NVRTC", nvrtc),
        "cufile": row("cuFile", cufile), "auto": row("auto", auto),
    });
    Report { json, lines }
}
