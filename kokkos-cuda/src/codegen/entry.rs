//! The whole program for one kernel: the library, the `Kernel` that a pattern runs, and the entry point.

use super::function::Stop;
use super::kernel::Printer;
use super::module::Site;
use crate::shape::{Pattern, Profile, Variant};
use kokkos_core::{Error, ErrorKind, Result};
use kokkos_ir::{Description, Reducing};

/// The name that profilers show for a kernel with this label.
pub(crate) fn entry_name(label: &str) -> String {
    let words = label
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    Vec::from_iter(["kokkos"].into_iter().chain(words))
        .join("_")
        .chars()
        .take(200)
        .collect()
}

macro_rules! device_code {
    ($($file:literal)*) => { concat!($(include_str!(concat!("../device_code/", $file)), "\n"),*) };
}
pub(crate) const UTILITIES: &str = device_code!("platform.cu" "types.cu" "utilities.cu");
/// What a host compiler can take too.
const LIBRARY: &str = device_code!(
    "platform.cu" "types.cu" "integers.cu" "floats.cu" "complex.cu" "faults.cu" "launch.cu"
);
const COLLECTIVES: &str = device_code!("reducers.cu" "warp.cu" "atomics.cu");

/// The kernels that sort keys of this many bytes.
pub(crate) fn sort_source(key_bytes: usize, has_values: bool) -> String {
    format!(
        "{}using Key = u{};\nconstexpr bool HAS_VALUES = {has_values};\n{}",
        device_code!("platform.cu" "types.cu"),
        8 * key_bytes,
        device_code!("sort.cu")
    )
}

pub(crate) struct Program {
    pub(crate) source: String,
    /// The checks that can fail, by the number that the device records.
    pub(crate) sites: Vec<Site>,
}

fn refusal(stop: Stop) -> Error {
    let why = if let Stop::Refused(why) = stop {
        why
    } else {
        "it never returns".into()
    };
    Error::new(ErrorKind::InvalidArgument, why)
}

fn library(kernel: &Description) -> String {
    let (rank, scratches) = (
        kernel.syntax.indices.len(),
        kernel.syntax.team.map_or(0, |team| team.scratches),
    );
    format!("constexpr int RANK = {rank}, SCRATCHES = {scratches};\n{LIBRARY}")
}

/// Prints `kernel` for the pattern of `profile`, which has a reducer unless it is `parallel_for`.
pub(crate) fn generate(
    entry: &str,
    kernel: &Description,
    reducing: Option<&Reducing>,
    profile: &Profile,
    variant: Variant,
) -> Result<Program> {
    let (mut printer, is_box) = (
        Printer::new(kernel, profile, variant),
        kernel.syntax.indices.len() > 1,
    );
    let is_small = profile.team.is_some() || profile.pattern == Pattern::Scan;
    let reducer = reducing
        .map(|reducing| printer.module.launch_reducer(reducing, is_small))
        .transpose()
        .map_err(refusal)?;
    let reducer = reducer.map_or("void".into(), |reducer| {
        if is_box {
            format!("Padded<{reducer}>")
        } else {
            reducer
        }
    });
    let text = printer.kernel(&reducer).map_err(refusal)?;
    let Variant {
        team_size,
        vector_length,
        ..
    } = variant;
    let teams = profile.team.map(|_| {
        format!(
            "#define TEAM_SIZE {team_size}\n#define VECTOR_LENGTH {vector_length}\n{}",
            device_code!("team.cu")
        )
    });
    let pattern = match profile.pattern {
        Pattern::For if teams.is_some() => device_code!("for_teams.cu"),
        Pattern::For if is_box => device_code!("for_grid.cu"),
        Pattern::For => device_code!("for.cu"),
        Pattern::Reduce => device_code!("reduce.cu"),
        Pattern::Scan => device_code!("scan.cu"),
    };
    let (library, teams) = (library(kernel), teams.unwrap_or_default());
    let threads = variant.block_threads();
    let resident = variant
        .resident_blocks(profile.pattern)
        .map_or(String::new(), |blocks| format!(", {blocks}"));
    let (pointer, pointee) = if profile.captures_spill {
        (" const*", "*")
    } else {
        ("", "")
    };
    let each = printer
        .entry_parameters
        .iter()
        .map(|(declaration, name)| (format!(", {declaration}"), format!(", {name}")));
    let (parameters, read_only): (String, String) = each.unzip();
    let source = format!(
        "{library}constexpr int THREADS = {threads};\n{COLLECTIVES}{teams}{text}{pattern}\
         struct Arguments {{\n  Launch launch;\n  Pattern pattern;\n  Kernel::Values{pointer} values;\n}};\n\n\
         extern \"C\" __global__ void __launch_bounds__(THREADS{resident}) {entry}(const __grid_constant__ Arguments arguments{parameters}) {{\n  \
         run_pattern<Kernel>(arguments.launch, arguments.pattern, {{{pointee}arguments.values{read_only}}});\n}}\n"
    );
    Ok(Program {
        source,
        sites: printer.module.sites,
    })
}

/// The library that all kernels over ranges share, and the `Kernel` of `kernel` alone, for a host compiler.
pub(crate) fn generate_for_host(kernel: &Description) -> Result<[String; 2]> {
    let profile = Profile::of(kernel, 0, Pattern::For, None);
    Ok([
        library(kernel),
        Printer::new(kernel, &profile, Variant::plain())
            .kernel("void")
            .map_err(refusal)?,
    ])
}
