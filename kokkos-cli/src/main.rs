//! The `kokkos` command. Each verb makes a report, which is printed as text or as JSON.

mod bandwidth;
mod cpu;
mod info;
mod inspect;
mod io;
mod size;
mod statistics;

use clap::{Parser, Subcommand};
use serde_json::{Value, json};
use std::io::Write;
use std::process::ExitCode;

/// A result whose error may come from the library, from the system or from this command.
type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// What a verb has found, in both of the forms in which it can be printed.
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
    /// Load a Zarr array or a .npy file, and show its shape, type, minimum, maximum and sum
    Inspect(inspect::Arguments),
}

impl Verb {
    fn run(&self) -> Outcome<Report> {
        match self {
            Self::Info => Ok(info::run()),
            Self::Bandwidth(arguments) => bandwidth::run(arguments),
            Self::Io(arguments) => io::run(arguments),
            Self::Inspect(arguments) => inspect::run(arguments),
        }
    }
}

/// What goes to the standard output.
fn render(report: &Outcome<Report>, as_json: bool) -> String {
    match report {
        Ok(report) if as_json => format!("{:#}\n", report.json),
        Ok(report) => {
            let mut text = String::new();
            for line in &report.lines {
                text += line.trim_end();
                text += "\n";
            }
            text
        }
        // A script that asks for JSON gets one object, whatever happens.
        Err(error) if as_json => format!("{:#}\n", json!({"error": error.to_string()})),
        Err(_) => String::new(),
    }
}

fn print(text: &str) -> Outcome<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        // A reader such as `head` closes the pipe once it has seen enough, which is no failure.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let report = arguments.verb.run();
    let printed = print(&render(&report, arguments.json));
    // If both have failed, the verb's own error is the one to show.
    match report.and(printed) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
