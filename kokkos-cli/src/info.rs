//! `kokkos info`: one row for each part of the machine, with a fact or with the cure for a problem.

use crate::cpu::Cpu;
use crate::{Report, size};
use kokkos::__private::companion::{GpuReport, Survey};
use kokkos::{ExecutionSpace, Result, Space};
use serde_json::{Value, json};
use std::path::Path;

/// The width of the column of titles.
const TITLE_WIDTH: usize = 9;

/// What is known about one part of the machine, in both forms.
struct Row {
    json: Value,
    text: String,
}

/// Adds a line to the `text` of a row, indented past the titles.
fn add_line(text: &mut String, line: &str) {
    *text += &format!("\n{:TITLE_WIDTH$}{line}", "");
}

fn dotted((major, minor): (i32, i32)) -> String {
    format!("{major}.{minor}")
}

fn cpu_row(cpu: &Cpu) -> Row {
    let model = cpu.model.as_deref().unwrap_or(std::env::consts::ARCH);
    let mut text = format!("{model}, {} usable threads", cpu.usable_threads);
    let knows_topology = cpu.cores > 0;
    if knows_topology {
        let counts = format!(
            "packages: {}, NUMA nodes: {}, cores: {}, threads: {}",
            cpu.packages, cpu.numa_nodes, cpu.cores, cpu.threads
        );
        add_line(&mut text, &counts);

        let mut sizes = Vec::new();
        for cache in &cpu.caches {
            sizes.push(format!("L{}: {}", cache.level, size::show(cache.bytes)));
        }
        if let Some(bytes) = cpu.memory_bytes {
            sizes.push(format!("memory: {}", size::show(bytes)));
        }
        add_line(&mut text, &sizes.join(", "));
    }

    let mut caches = Vec::new();
    for cache in &cpu.caches {
        caches.push(json!({"level": cache.level, "bytes": cache.bytes}));
    }
    let json = json!({
        "model": cpu.model,
        "packages": cpu.packages,
        "numa_nodes": cpu.numa_nodes,
        "cores": cpu.cores,
        "threads": cpu.threads,
        "usable_threads": cpu.usable_threads,
        "caches": caches,
        "memory_bytes": cpu.memory_bytes,
    });
    Row { json, text }
}

fn gpu_row(gpu: GpuReport) -> Row {
    let architecture = format!("sm_{}", gpu.architecture);
    let access = if gpu.peers.is_empty() {
        "no peer access".into()
    } else {
        format!("peer access to {:?}", gpu.peers)
    };
    let mut text = format!(
        "{}, {architecture}, {} multiprocessors, {}, {access}",
        gpu.name,
        gpu.processors,
        size::show(gpu.memory_bytes)
    );
    let problem = gpu.usable.err().map(|error| error.to_string());
    if let Some(problem) = &problem {
        add_line(&mut text, problem);
    }
    let json = json!({
        "name": gpu.name,
        "architecture": architecture,
        "multiprocessors": gpu.processors,
        "memory_bytes": gpu.memory_bytes,
        "peers": gpu.peers,
        "problem": problem,
    });
    Row { json, text }
}

fn driver_row(version: (i32, i32)) -> Row {
    let version = dotted(version);
    Row {
        json: json!({"cuda_version": version}),
        text: format!("supports CUDA {version}"),
    }
}

fn nvrtc_row(version: (i32, i32), path: &Path) -> Row {
    let version = dotted(version);
    let path = path.display().to_string();
    Row {
        json: json!({"version": version, "path": path}),
        text: format!("{version}, {path}"),
    }
}

fn cufile_row() -> Result<Row> {
    let (library, gpudirect) = kokkos_io::cufile_status();
    let path = library?.display().to_string();
    let row = match gpudirect {
        Ok(()) => Row {
            json: json!({"path": path, "problem": null}),
            text: path,
        },
        Err(why) => Row {
            json: json!({"path": path, "problem": why.to_string()}),
            text: format!("{path}, but {why}"),
        },
    };
    Ok(row)
}

/// The space that a program gets from `Space::auto`.
fn auto_row() -> Result<Row> {
    let space = Space::auto()?;
    let name = space.name();
    let concurrency = space.concurrency();
    Ok(Row {
        json: json!({"space": name, "concurrency": concurrency}),
        text: format!("{name}, concurrency {concurrency}"),
    })
}

/// Adds the text of `row` to `lines`, and returns its JSON.
///
/// A part that is missing does not fail the command. Its error, which names the cure, is its row.
fn add_row(lines: &mut Vec<String>, title: &str, row: Result<Row>) -> Value {
    let row = row.unwrap_or_else(|error| Row {
        json: json!({"problem": error.to_string()}),
        text: error.to_string(),
    });
    lines.push(format!("{title:<TITLE_WIDTH$}{}", row.text));
    row.json
}

pub(crate) fn run() -> Report {
    let survey = Survey::take();
    let mut lines = Vec::new();
    let mut json = json!({});

    json["cpu"] = add_row(&mut lines, "CPU", Ok(cpu_row(&Cpu::detect())));
    let mut gpus = Vec::new();
    for (ordinal, gpu) in survey.gpus.into_iter().enumerate() {
        let title = format!("GPU {ordinal}");
        gpus.push(add_row(&mut lines, &title, gpu.map(gpu_row)));
    }
    json["gpus"] = gpus.into();
    json["driver"] = add_row(&mut lines, "Driver", survey.driver.map(driver_row));
    let nvrtc = survey
        .nvrtc
        .map(|(version, path)| nvrtc_row(version, &path));
    json["nvrtc"] = add_row(&mut lines, "NVRTC", nvrtc);
    json["cufile"] = add_row(&mut lines, "cuFile", cufile_row());
    json["auto"] = add_row(&mut lines, "auto", auto_row());
    Report { json, lines }
}
