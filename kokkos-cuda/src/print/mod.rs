//! Prints a program of `kokkos-ir` as CUDA C++. It decides nothing, and cannot fail.
//!
//! Each statement of the IR becomes a line or a few, so the C++ evaluates in the same order. A whole
//! program is, from top to bottom:
//!
//! 1. the library: the files of `device_code` that every kernel needs;
//! 2. the kernel's own part: its types, tables, functions and reducers, and a struct `Kernel`;
//! 3. the file of `device_code` that runs a `Kernel` in this kind of launch;
//! 4. the entry point.

mod assumptions;
mod check;
mod code;
mod function;
mod kernel;
mod literal;
mod names;
mod operation;
mod reducer;
mod team;
mod types;

pub(crate) use names::entry_name;

use crate::argument::layout::{Argument, BoxWork, Launch, Leaves, LoopWork, ReduceWork, Reporting};
use crate::argument::layout::{ResultAddress, ResultSink, ScanWork, Side};
use crate::shape::{LaunchKind, Profile, Variant};
use kernel::KernelPrinter;
use kokkos_ir::program::Program;

/// A failed bounds check records so many words, and `Faults::note` always has room for them.
const LEAST_FAULT_WORDS: usize = 3;

macro_rules! device_code {
    ($($file:literal)*) => { concat!($(include_str!(concat!("../device_code/", $file)), "\n"),*) };
}

/// The kernels that copy and fill.
pub(crate) const UTILITIES: &str = device_code!("platform.cu" "types.cu" "utilities.cu");

/// The kernels that sort keys of this many bytes.
pub(crate) fn sort_source(key_bytes: usize, has_values: bool) -> String {
    format!(
        "{}using Key = u{};\nconstexpr bool HAS_VALUES = {has_values};\n{}",
        device_code!("platform.cu" "types.cu"),
        8 * key_bytes,
        device_code!("sort.cu")
    )
}

/// The part of the library that needs no other thread, so that a host compiler can take it too.
pub(crate) fn serial_library(program: &Program) -> String {
    let rank = program.syntax.indices.len();
    let scratches = program.syntax.team.map_or(0, |team| team.scratches);
    let recorded = program
        .sites
        .iter()
        .map(|site| site.report.recorded_words());
    let fault_words = recorded.fold(LEAST_FAULT_WORDS, usize::max);
    [
        &format!("constexpr int RANK = {rank};\n"),
        &format!("constexpr int SCRATCHES = {scratches};\n"),
        &assumptions::offset_type(program),
        &format!("constexpr int FAULT_WORDS = {fault_words};\n\n"),
        device_code!("platform.cu" "types.cu" "integers.cu" "floats.cu" "complex.cu"),
        Side::DECLARATION,
        Leaves::DECLARATION,
        Reporting::DECLARATION,
        Launch::DECLARATION,
        ResultAddress::DECLARATION,
        device_code!("faults.cu" "launch.cu"),
    ]
    .concat()
}

/// The kernel's own part.
pub(crate) fn own_part(program: &Program, profile: &Profile, variant: Variant) -> String {
    KernelPrinter::new(program, profile, variant).print()
}

pub(crate) fn whole_program(
    program: &Program,
    profile: &Profile,
    variant: Variant,
    entry: &str,
) -> String {
    let mut source = serial_library(program);
    source += &format!("constexpr int THREADS = {};\n\n", variant.block_threads());
    // Reading these takes a noticeable part of the time that a small kernel takes to compile.
    let needs_warps =
        !profile.has_lone_threads() || program.has_atomics() || !variant.privates.is_empty();
    if needs_warps || variant.exchange_bytes > 0 {
        let bytes = variant.exchange_bytes;
        source += &format!("constexpr int EXCHANGE_BYTES = {bytes};\n");
        source += device_code!("exchange.cu");
    }
    if needs_warps {
        source += device_code!("reducers.cu" "bulky.cu" "publish.cu" "warp.cu" "atomics.cu");
    }
    if program.has_atomics() {
        let are_global = profile.atomics_are_global(variant);
        source += &format!("constexpr bool ATOMICS_ARE_GLOBAL = {are_global};\n");
        source += device_code!("accumulate.cu");
    }
    if profile.team.is_some() {
        source += &format!("#define TEAM_SIZE {}\n", variant.team_size);
        source += &format!("#define VECTOR_LENGTH {}\n", variant.vector_length);
        source += device_code!("team.cu" "team_scratch.cu" "team_loops.cu");
        source += device_code!("team_tree.cu" "team_reduce.cu" "team_scan.cu");
    }
    source += &own_part(program, profile, variant);
    source += &driver_of_kind(profile, variant).concat();
    source += &entry_point(program, profile, variant, entry);
    source
}

/// The structs and the code that run a `Kernel` in this kind of launch.
fn driver_of_kind(profile: &Profile, variant: Variant) -> Vec<&'static str> {
    match profile.kind {
        LaunchKind::For if profile.walks_box(variant) => {
            vec![BoxWork::DECLARATION, device_code!("for_grid.cu")]
        }
        LaunchKind::For if profile.team.is_some() => {
            vec![LoopWork::DECLARATION, device_code!("for_teams.cu")]
        }
        LaunchKind::For => vec![LoopWork::DECLARATION, device_code!("for.cu")],
        LaunchKind::Reduce => {
            vec![
                ResultSink::DECLARATION,
                ReduceWork::DECLARATION,
                device_code!("reduce.cu"),
                if profile.sweeps_box() {
                    device_code!("reduce_box.cu")
                } else {
                    device_code!("reduce_range.cu")
                },
            ]
        }
        LaunchKind::Scan => vec![
            ResultSink::DECLARATION,
            ScanWork::DECLARATION,
            device_code!("scan.cu"),
        ],
    }
}

fn entry_point(program: &Program, profile: &Profile, variant: Variant, entry: &str) -> String {
    let mut parameters = vec!["const __grid_constant__ Argument argument".to_owned()];
    let mut captures = vec!["argument.captures".to_owned()];
    let mut passed = "Kernel::Values";
    if profile.captures_spill {
        passed = "const Kernel::Values*";
        captures[0].insert(0, '*');
    }
    for number in (0..program.captures.len()).filter(|&number| variant.read_only.contains(number)) {
        let name = names::capture(program, number);
        parameters.push(format!(
            "const Kernel::Element{number}* __restrict__ {name}"
        ));
        captures.push(name);
    }
    let bounds = match variant.resident_blocks(profile.kind) {
        Some(blocks) => format!("THREADS, {blocks}"),
        None => "THREADS".to_owned(),
    };
    format!(
        "using PassedCaptures = {passed};\n\n{}\
         extern \"C\" __global__ void __launch_bounds__({bounds}) {entry}({}) {{\n  \
         if (!await_turn(argument.launch)) return;\n{}  \
         run_launch<Kernel>(launch, argument.work, {{{}}});\n}}\n",
        Argument::DECLARATION,
        parameters.join(", "),
        assumptions::known_launch(program),
        captures.join(", ")
    )
}
