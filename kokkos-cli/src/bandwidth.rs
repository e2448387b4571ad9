//! `kokkos bandwidth`: times copies within host memory, to and from each GPU, and between GPUs.

use crate::statistics::{Samples, Summary};
use crate::{Outcome, Report, size};
use kokkos::__private::companion::Survey;
use kokkos::Result;
use kokkos::prelude::*;
use serde_json::{Value, json};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The size of each copy
    #[arg(long, default_value = "256MiB", value_parser = size::parse)]
    size: usize,
    /// How many times each is timed, after one to warm up
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    repeats: u32,
    /// Only this GPU, and not all
    #[arg(long)]
    device: Option<usize>,
    /// Show how the samples are distributed
    #[arg(long)]
    histogram: bool,
}

/// The measurements of one kind of copy.
struct Row {
    name: &'static str,
    /// The GPUs involved. A copy from GPU to GPU has the source's, and then the destination's.
    devices: Vec<usize>,
    /// The speeds, in GB/s.
    samples: Samples,
}

impl Row {
    fn new(name: &'static str, devices: &[usize], samples: Samples) -> Self {
        Self {
            name,
            devices: devices.into(),
            samples,
        }
    }

    fn line(&self) -> String {
        let name = self.name;
        let gpus = Vec::from_iter(self.devices.iter().map(usize::to_string)).join(" to ");
        let Summary {
            min,
            median,
            max,
            deviation,
        } = self.samples.summary();
        format!("{name:<18} {gpus:<7} {min:>9.2} {median:>9.2} {max:>9.2} {deviation:>9.2}")
    }

    fn to_json(&self, with_histogram: bool) -> Value {
        let mut json = json!({
            "name": self.name,
            "devices": self.devices,
            "gb_per_second": self.samples.to_json(),
        });
        if with_histogram {
            let mut bins = Vec::new();
            for bin in self.samples.histogram() {
                bins.push(json!({"from": bin.low, "to": bin.high, "count": bin.count}));
            }
            json["histogram"] = bins.into();
        }
        json
    }
}

impl Arguments {
    /// Measures the speed of a copy in GB/s, by events on the instance that runs it.
    fn time(
        &self,
        instance: &impl ExecutionSpace,
        to: &mut ViewRef<u8>,
        from: &ViewRef<u8>,
    ) -> Result<Samples> {
        let mut sample = || -> Result<f64> {
            let start = instance.record()?;
            deep_copy(instance, to, from)?;
            let time = instance.record()?.elapsed_since(&start)?;
            // A byte per nanosecond is a gigabyte per second.
            Ok(self.size as f64 / time.as_nanos().max(1) as f64)
        };
        // The first copy also pays for touching new pages, so it does not count.
        sample()?;
        let mut speeds = Vec::new();
        for _ in 0..self.repeats {
            speeds.push(sample()?);
        }
        Ok(Samples::new(speeds))
    }

    /// Times every kind of copy on the host and on the GPUs with these `ordinals`.
    fn measure(&self, ordinals: &[usize]) -> Result<Vec<Row>> {
        // A GPU that does not exist is reported before any time is spent.
        let mut gpus = Vec::new();
        for &ordinal in ordinals {
            gpus.push((ordinal, Cuda::new(ordinal)?));
        }
        let cpu = Threads::new()?;
        let extents = [self.size];
        let mut rows = Vec::new();

        let mut pageable = View::zeros(&cpu, "pageable", extents)?;
        let samples = self.time(&cpu, &mut View::zeros(&cpu, "host", extents)?, &pageable)?;
        rows.push(Row::new("host_copy", &[], samples));

        for (here, gpu) in &gpus {
            let mut device = View::zeros(gpu, "device", extents)?;
            let mut pinned = View::pinned(gpu, "pinned", extents)?;

            let samples = self.time(gpu, &mut device, &pageable)?;
            rows.push(Row::new("upload_pageable", &[*here], samples));
            let samples = self.time(gpu, &mut pageable, &device)?;
            rows.push(Row::new("download_pageable", &[*here], samples));
            let samples = self.time(gpu, &mut device, &pinned)?;
            rows.push(Row::new("upload_pinned", &[*here], samples));
            let samples = self.time(gpu, &mut pinned, &device)?;
            rows.push(Row::new("download_pinned", &[*here], samples));

            for (there, other) in &gpus {
                let name = if here == there {
                    "device_copy"
                } else {
                    "peer_copy"
                };
                let samples = self.time(gpu, &mut View::zeros(other, "peer", extents)?, &device)?;
                rows.push(Row::new(name, &[*here, *there], samples));
            }
        }
        Ok(rows)
    }
}

/// The median speeds between the GPUs with these `ordinals`, indexed by source and destination.
fn peer_matrix(rows: &[Row], ordinals: &[usize]) -> Vec<Vec<f64>> {
    let mut matrix = Vec::new();
    for &source in ordinals {
        // The rows of one source are in the order of their destinations.
        let mut medians = Vec::new();
        for row in rows {
            if row.devices.len() == 2 && row.devices[0] == source {
                medians.push(row.samples.summary().median);
            }
        }
        matrix.push(medians);
    }
    matrix
}

fn matrix_lines(matrix: &[Vec<f64>], ordinals: &[usize]) -> Vec<String> {
    if ordinals.is_empty() {
        return vec!["\nNo GPU can be seen; `kokkos info` says why.".into()];
    }
    let mut lines = vec!["\nMedians from each GPU (rows) to each GPU (columns)".into()];
    for (ordinal, medians) in ordinals.iter().zip(matrix) {
        let mut line = format!("{ordinal:>3}");
        for median in medians {
            line += &format!("{median:>10.2}");
        }
        lines.push(line);
    }
    lines
}

pub(crate) fn run(arguments: &Arguments) -> Outcome<Report> {
    let ordinals = match arguments.device {
        Some(ordinal) => vec![ordinal],
        None => Vec::from_iter(0..Survey::gpu_count()),
    };
    let rows = arguments.measure(&ordinals)?;

    let mut lines = vec![
        format!(
            "GB/s copied, in {} copies of {}",
            arguments.repeats,
            size::show(arguments.size)
        ),
        format!(
            "{:<18} {:<7} {:>9} {:>9} {:>9} {:>9}",
            "", "GPU", "min", "median", "max", "deviation"
        ),
    ];
    let mut copies = Vec::new();
    for row in &rows {
        lines.push(row.line());
        if arguments.histogram {
            lines.extend(row.samples.bars());
        }
        copies.push(row.to_json(arguments.histogram));
    }
    let matrix = peer_matrix(&rows, &ordinals);
    lines.extend(matrix_lines(&matrix, &ordinals));

    let json = json!({
        "bytes": arguments.size,
        "repeats": arguments.repeats,
        "copies": copies,
        "peer_matrix": matrix,
    });
    Ok(Report { json, lines })
}
