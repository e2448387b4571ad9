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
mod fused;
mod kernel;
mod literal;
mod names;
mod operation;
mod reducer;
mod team;
mod types;

pub(crate) use fused::{Part, fused_program, one_block_program};
pub(crate) use names::entry_name;

use crate::argument::layout::{Argument, BoxWork, Launch, Leaves, LoopWork, ReduceWork, Reporting};
use crate::argument::layout::{ResultAddress, ResultSink, ScanWork, Side};
use crate::shape::{LaunchKind, Profile, Variant};
use kernel::KernelPrinter;
use kokkos_ir::program::Program;
use kokkos_ir::syntax::Math;

/// A failed bounds check records so many words, and `Faults::note` always has room for them.
const LEAST_FAULT_WORDS: usize = 3;

macro_rules! device_code {
    ($($file:literal)*) => { concat!($(include_str!(concat!("../device_code/", $file)), "\n"),*) };
}

/// The kernels that copy and fill.
pub(crate) const UTILITIES: &str = device_code!("platform.cu" "types.cu" "utilities.cu");

const FUSED: &str = device_code!("fused.cu");
const ONE_BLOCK: &str = device_code!("one_block.cu");

/// The kernels that sort keys of this many bytes.
pub(crate) fn sort_source(key_bytes: usize, has_values: bool) -> String {
    format!(
        "{}using Key = u{};\nconstexpr bool HAS_VALUES = {has_values};\n{}",
        device_code!("platform.cu" "types.cu"),
        8 * key_bytes,
        device_code!("sort.cu")
    )
}

/// The most words that a fault of `program` records.
fn fault_words(program: &Program) -> usize {
    let recorded = program
        .sites
        .iter()
        .map(|site| site.report.recorded_words());
    recorded.fold(LEAST_FAULT_WORDS, usize::max)
}

/// The part of the library that needs no other thread, so that a host compiler can take it too.
pub(crate) fn serial_library(program: &Program) -> String {
    serial_library_with(program, fault_words(program)) + &approximations(&[program])
}

/// The approximate functions, if any of `programs` calls one. They all have one kind of arithmetic.
fn approximations(programs: &[&Program]) -> String {
    if !programs.iter().any(|program| program.has_approximations()) {
        return String::new();
    }
    let real = match programs[0].syntax.math {
        Math::Exact | Math::Contract => kokkos_maths::REAL_CUDA,
        Math::Fast => device_code!("fast_math.cu"),
    };
    [real, kokkos_maths::COMPLEX_CUDA].concat()
}

/// The same without the approximate functions, and with room for faults of so many words.
fn serial_library_with(program: &Program, fault_words: usize) -> String {
    let rank = program.syntax.indices.len();
    let scratches = program.syntax.team.map_or(0, |team| team.scratches);
    let contracts = program.syntax.math == Math::Contract;
    [
        &format!("constexpr int RANK = {rank};\n"),
        &format!("constexpr int SCRATCHES = {scratches};\n"),
        &format!("constexpr bool CONTRACTS = {contracts};\n"),
        &assumptions::offset_type(program),
        &format!("constexpr int FAULT_WORDS = {fault_words};\n\n"),
        device_code!("platform.cu" "types.cu" "integers.cu" "floats.cu" "divide.cu"),
        device_code!("complex.cu" "fixed_sum.cu"),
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
    let mut source = library(program, profile, variant, fault_words(program));
    source += &approximations(&[program]);
    source += &own_part(program, profile, variant);
    let driver = driver_of_kind(profile, variant);
    source += &driver.structs.concat();
    source += &driver.code.concat();
    source + &entry_point(program, profile, variant, entry)
}

/// All of the library that a launch needs but the approximate functions, with room for faults
/// of so many words.
fn library(program: &Program, profile: &Profile, variant: Variant, fault_words: usize) -> String {
    let mut source = serial_library_with(program, fault_words);
    source += &format!("constexpr int THREADS = {};\n\n", variant.block_threads());
    // Reading these takes a noticeable part of the time that a small kernel takes to compile.
    let needs_warps =
        !profile.has_independent_threads() || program.has_atomics() || !variant.privates.is_empty();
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
    source
}

/// What runs a `Kernel` in one kind of launch.
struct Driver {
    /// The last of these is `Work`.
    structs: &'static [&'static str],
    code: Vec<&'static str>,
}

fn driver_of_kind(profile: &Profile, variant: Variant) -> Driver {
    match profile.kind {
        LaunchKind::For if profile.walks_box(variant) => Driver {
            structs: &[BoxWork::DECLARATION],
            code: vec![device_code!("for_grid.cu")],
        },
        LaunchKind::For if profile.team.is_some() => Driver {
            structs: &[LoopWork::DECLARATION],
            code: vec![device_code!("for_teams.cu")],
        },
        LaunchKind::For => Driver {
            structs: &[LoopWork::DECLARATION],
            code: vec![device_code!("for.cu")],
        },
        LaunchKind::Reduce => {
            let blocks = if profile.sweeps_box() {
                device_code!("reduce_box.cu")
            } else {
                device_code!("reduce_range.cu")
            };
            Driver {
                structs: &[ResultSink::DECLARATION, ReduceWork::DECLARATION],
                code: vec![device_code!("reduce.cu"), blocks],
            }
        }
        LaunchKind::Scan => Driver {
            structs: &[ResultSink::DECLARATION, ScanWork::DECLARATION],
            code: vec![device_code!("scan.cu")],
        },
    }
}

/// What an entry point takes for one kernel.
struct Parameters {
    declarations: Vec<String>,
    /// The members of its `Captures`.
    captures: Vec<String>,
}

/// Those of `part`, whose types are in the namespace `scope`. Their names end in `suffix`.
fn parameters_of(part: &Part<'_>, scope: &str, suffix: &str) -> Parameters {
    let program = part.program;
    let mut declarations = vec![format!(
        "const __grid_constant__ {scope}Argument argument{suffix}"
    )];
    let mut captures = vec![format!("argument{suffix}.captures")];
    if part.profile.captures_spill {
        captures[0].insert(0, '*');
    }
    for number in (0..program.captures.len()).filter(|&number| part.passed.contains(number)) {
        if !part.variant.read_only.contains(number) {
            declarations.push("const void*".into());
            continue;
        }
        let name = names::capture(program, number) + suffix;
        declarations.push(format!(
            "const {scope}Kernel::Element{number}* __restrict__ {name}"
        ));
        captures.push(name);
    }
    Parameters {
        declarations,
        captures,
    }
}

fn entry_point(program: &Program, profile: &Profile, variant: Variant, entry: &str) -> String {
    let whole = Part {
        program,
        profile,
        variant,
        passed: variant.read_only,
    };
    let parameters = parameters_of(&whole, "", "");
    let passed = if profile.captures_spill {
        "const Kernel::Values*"
    } else {
        "Kernel::Values"
    };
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
        parameters.declarations.join(", "),
        assumptions::known_launch(program, ""),
        parameters.captures.join(", ")
    )
}
