//! `kokkos bandwidth`.

use crate::statistics::Samples;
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

struct Row {
    name: &'static str,
    /// The GPUs involved: for peers, the source's and the destination's.
    devices: Vec<usize>,
    samples: Samples,
}

impl Arguments {
    /// GB/s, by events on the instance that runs the copy.
    fn time(
        &self,
        instance: &impl ExecutionSpace,
        to: &mut ViewRef<u8>,
        from: &ViewRef<u8>,
    ) -> Result<Samples> {
        let mut sample = || {
            let start = instance.record()?;
            deep_copy(instance, to, from)?;
            Ok(self.size as f64
                / instance.record()?.elapsed_since(&start)?.as_nanos().max(1) as f64)
        };
        sample()?;
        (0..self.repeats)
            .map(|_| sample())
            .collect::<Result<_>>()
            .map(Samples::new)
    }

    fn measure(&self, ordinals: &[usize]) -> Result<Vec<Row>> {
        let gpus = ordinals
            .iter()
            .map(|&ordinal| Ok((ordinal, Cuda::new(ordinal)?)))
            .collect::<Result<Vec<_>>>()?;
        let (cpu, extents, mut rows) = (Threads::new()?, [self.size], Vec::new());
        let mut add = |name, devices: &[usize], samples| {
            rows.push(Row {
                name,
                devices: devices.into(),
                samples,
            })
        };
        let mut pageable = View::zeros(&cpu, "pageable", extents)?;
        add(
            "host_copy",
            &[],
            self.time(&cpu, &mut View::zeros(&cpu, "host", extents)?, &pageable)?,
        );
        for (here, gpu) in &gpus {
            let (mut device, mut pinned) = (
                View::zeros(gpu, "device", extents)?,
                View::pinned(gpu, "pinned", extents)?,
            );
            add(
                "upload_pageable",
                &[*here],
                self.time(gpu, &mut device, &pageable)?,
            );
            add(
                "download_pageable",
                &[*here],
                self.time(gpu, &mut pageable, &device)?,
            );
            add(
                "upload_pinned",
                &[*here],
                self.time(gpu, &mut device, &pinned)?,
            );
            add(
                "download_pinned",
                &[*here],
                self.time(gpu, &mut pinned, &device)?,
            );
            for (there, other) in &gpus {
                let samples = self.time(gpu, &mut View::zeros(other, "peer", extents)?, &device)?;
                add(
                    if here == there {
                        "device_copy"
                    } else {
                        "peer_copy"
                    },
                    &[*here, *there],
                    samples,
                );
            }
        }
        Ok(rows)
    }
}

pub(crate) fn run(arguments: &Arguments) -> Outcome<Report> {
    let ordinals = arguments.device.map_or_else(
        || Vec::from_iter(0..Survey::gpu_count()),
        |ordinal| vec![ordinal],
    );
    let (rows, mut copies) = (arguments.measure(&ordinals)?, Vec::new());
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
    for Row {
        name,
        devices,
        samples,
    } in &rows
    {
        let ([min, median, max, deviation], gpus) = (
            samples.summary(),
            Vec::from_iter(devices.iter().map(usize::to_string)).join(" to "),
        );
        lines.push(format!(
            "{name:<18} {gpus:<7} {min:>9.2} {median:>9.2} {max:>9.2} {deviation:>9.2}"
        ));
        let mut copy =
            json!({"name": name, "devices": devices, "gb_per_second": samples.to_json()});
        if arguments.histogram {
            lines.extend(samples.bars());
            copy["histogram"] = samples
                .histogram()
                .iter()
                .map(|(low, high, count)| json!({"from": low, "to": high, "count": count}))
                .collect();
        }
        copies.push(copy);
    }
    let medians = Vec::from_iter(
        rows.iter()
            .filter(|row| row.devices.len() == 2)
            .map(|row| row.samples.summary()[1]),
    );
    let matrix = Vec::from_iter(medians.chunks(ordinals.len().max(1)));
    lines.push(
        if ordinals.is_empty() {
            "\nNo GPU can be seen; `kokkos info` says why."
        } else {
            "\nMedians from each GPU (rows) to each GPU (columns)"
        }
        .into(),
    );
    lines.extend(ordinals.iter().zip(&matrix).map(|(ordinal, row)| {
        format!(
            "{ordinal:>3}{}",
            String::from_iter(row.iter().map(|median| format!("{median:>10.2}")))
        )
    }));
    let json = json!({"bytes": arguments.size, "repeats": arguments.repeats, "copies": Value::from(copies), "peer_matrix": matrix});
    Ok(Report { json, lines })
}
