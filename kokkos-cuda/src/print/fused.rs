//! The program of several kernels that share a launch.
//!
//! Each part is printed as it would be by itself, but in a namespace of its own. Only a leader
//! stays outside, where the code of its kind of launch looks for it. The entry point takes the
//! parameters of one part after those of the other.

use super::{
    approximations, assumptions, driver_of_kind, fault_words, library, own_part, parameters_of,
};
use crate::argument::layout::Argument;
use crate::shape::{CaptureSet, MAX_ONE_BLOCK_THREADS, Profile, Variant};
use kokkos_ir::program::Program;

/// One kernel of a fused launch.
pub(crate) struct Part<'a> {
    pub(crate) program: &'a Program,
    pub(crate) profile: &'a Profile,
    pub(crate) variant: Variant,
    /// The views whose addresses follow its argument. Those that `variant` does not take to be
    /// read-only are not used.
    pub(crate) passed: CaptureSet,
}

/// What follows a part's own code: the structs of its argument, and for the leader, the code that
/// runs the launch.
fn argument_of(part: &Part<'_>, is_leader: bool) -> String {
    let driver = driver_of_kind(part.profile, part.variant);
    let mut source = driver.structs.concat();
    if is_leader {
        source += &driver.code.concat();
    }
    source + "using PassedCaptures = Kernel::Values;\n\n" + Argument::DECLARATION
}

/// The library and all the parts.
fn definitions(parts: &[Part<'_>], leader: Option<usize>) -> String {
    let first = &parts[leader.unwrap_or(0)];
    let each_fault = parts.iter().map(|part| fault_words(part.program));
    let most_words = each_fault.max().unwrap_or(0);
    let mut source = library(first.program, first.profile, first.variant, most_words);
    source += &approximations(&Vec::from_iter(parts.iter().map(|part| part.program)));
    for (position, part) in parts.iter().enumerate() {
        if Some(position) != leader {
            source += &format!("namespace part{position} {{\n\n");
            source += &own_part(part.program, part.profile, part.variant);
            source += &argument_of(part, false);
            source += "}\n\n";
        }
    }
    if leader.is_some() {
        source += &own_part(first.program, first.profile, first.variant);
        source += &argument_of(first, true);
    }
    source
}

/// How the entry point names one part's things.
struct Named {
    kernel: String,
    launch: String,
    /// The initialiser of its `Captures`.
    captures: String,
}

/// The entry point up to where it has each part's `Launch`, and the names that it gives.
fn entry_head(
    parts: &[Part<'_>],
    leader: Option<usize>,
    threads: &str,
    entry: &str,
) -> (String, Vec<Named>) {
    let mut parameters = Vec::new();
    let mut launches = String::new();
    let mut names = Vec::new();
    for (position, part) in parts.iter().enumerate() {
        let scope = if Some(position) == leader {
            String::new()
        } else {
            format!("part{position}::")
        };
        let suffix = format!("_{position}");
        let own = parameters_of(part, &scope, &suffix);
        parameters.extend(own.declarations);
        launches += &assumptions::known_launch(part.program, &suffix);
        names.push(Named {
            kernel: format!("{scope}Kernel"),
            launch: format!("launch{suffix}"),
            captures: format!("{{{}}}", own.captures.join(", ")),
        });
    }
    let head = format!(
        "extern \"C\" __global__ void __launch_bounds__({threads}) {entry}({}) {{\n  \
         if (!await_turn(argument_0.launch)) return;\n{launches}",
        parameters.join(", "),
    );
    (head, names)
}

/// The program in which the part at `leader` deals out the indices of all.
pub(crate) fn fused_program(parts: &[Part<'_>], leader: usize, entry: &str) -> String {
    let (head, names) = entry_head(parts, Some(leader), "THREADS", entry);
    let mut kernels = Vec::new();
    let mut list = String::new();
    for named in &names {
        kernels.push(named.kernel.as_str());
        list += &format!("{{{}, {}, ", named.launch, named.captures);
    }
    list += &"}".repeat(parts.len());
    let body = format!(
        "  run_launch<Fused<Kernel, {}>>(launch_{leader}, argument_{leader}.work, {list});\n",
        kernels.join(", "),
    );
    definitions(parts, Some(leader)) + super::FUSED + &head + &body + "}\n"
}

/// The program in which one block runs the parts in turn. It has no leader.
pub(crate) fn one_block_program(parts: &[Part<'_>], entry: &str) -> String {
    let (head, names) = entry_head(parts, None, &MAX_ONE_BLOCK_THREADS.to_string(), entry);
    let mut runs = Vec::new();
    for named in names {
        runs.push(format!(
            "  run_in_one_block<{}>({}, {});\n",
            named.kernel, named.launch, named.captures
        ));
    }
    let body = runs.join("  gpu::sync_block();\n");
    definitions(parts, None) + super::ONE_BLOCK + &head + &body + "}\n"
}
