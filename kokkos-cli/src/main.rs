//! The `kokkos` command. Each verb makes a report, which is printed as text or as JSON.

mod bandwidth;
mod info;
mod inspect;
mod io;
mod size;
mod statistics;

use clap::{Parser, Subcommand};
use serde_json::{Value, json};
use std::io::Write;
use std::process::ExitCode;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The same facts in two forms.
struct Report {
    json: Value,
    lines: Vec<String>,
}

/// What this machine offers to programs built on kokkos, and how fast its memory and files are.
#[derive(Parser)]
#[command(name = "kokkos", version)]
struct Arguments {
    /// Print one JSON object in place of text
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Show the CPUs, GPUs and libraries, and the cure for whatever is missing
    Info,
    /// Time copies within host memory, to and from each GPU, and between GPUs
    Bandwidth(bandwidth::Arguments),
    /// Time writing and reading a file, and verify it
    Io(io::Arguments),
    /// Load a Zarr array, and show its shape, type, minimum, maximum and sum
    Inspect(inspect::Arguments),
}

fn main() -> ExitCode {
    let Arguments { json, verb } = Arguments::parse();
    let report = match verb {
        Verb::Info => Ok(info::run()),
        Verb::Bandwidth(arguments) => bandwidth::run(&arguments),
        Verb::Io(arguments) => io::run(&arguments),
        Verb::Inspect(arguments) => inspect::run(&arguments),
    };
    let text = match &report {
        Ok(report) if json => format!("{:#}\n", report.json),
        Ok(report) => report
            .lines
            .iter()
            .map(|line| format!("{}\n", line.trim_end()))
            .collect(),
        Err(error) if json => format!("{:#}\n", json!({"error": error.to_string()})),
        Err(_) => String::new(),
    };
    let printed = std::io::stdout().write_all(text.as_bytes()).err();
    let printed = printed.filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe);
    match report.err().or(printed.map(Into::into)) {
        Some(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        None => ExitCode::SUCCESS,
    }
}
