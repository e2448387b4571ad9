//! The program of several kernels that share a launch.
//!
//! Each part is printed as it would be by itself, but in a namespace of its own. Only the leader
//! stays outside, where the code of its kind of launch looks for it. The entry point takes the
//! parameters of one part after those of the other.

use super::{assumptions, driver_of_kind, fault_words, library, own_part, parameters_of};
use crate::argument::layout::Argument;
use crate::shape::{CaptureSet, Profile, Variant};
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

pub(crate) fn fused_program(parts: &[Part<'_>], leader: usize, entry: &str) -> String {
    let led = &parts[leader];
    let each_fault = parts.iter().map(|part| fault_words(part.program));
    let most_words = each_fault.max().unwrap_or(0);
    let mut source = library(led.program, led.profile, led.variant, most_words);
    for (position, part) in parts.iter().enumerate() {
        if position != leader {
            source += &format!("namespace part{position} {{\n\n");
            source += &own_part(part.program, part.profile, part.variant);
            source += &argument_of(part, false);
            source += "}\n\n";
        }
    }
    source += &own_part(led.program, led.profile, led.variant);
    source += &argument_of(led, true);
    source += super::FUSED;
    source + &entry_point(parts, leader, entry)
}

fn entry_point(parts: &[Part<'_>], leader: usize, entry: &str) -> String {
    let mut parameters = Vec::new();
    let mut kernels = Vec::new();
    let mut launches = String::new();
    let mut list = String::new();
    for (position, part) in parts.iter().enumerate() {
        let scope = if position == leader {
            String::new()
        } else {
            format!("part{position}::")
        };
        let suffix = format!("_{position}");
        let own = parameters_of(part, &scope, &suffix);
        parameters.extend(own.declarations);
        kernels.push(format!("{scope}Kernel"));
        launches += &assumptions::known_launch(part.program, &suffix);
        list += &format!("{{launch{suffix}, {{{}}}, ", own.captures.join(", "));
    }
    list += &"}".repeat(parts.len());
    format!(
        "extern \"C\" __global__ void __launch_bounds__(THREADS) {entry}({}) {{\n  \
         if (!await_turn(argument_0.launch)) return;\n{launches}  \
         run_launch<Fused<Kernel, {}>>(launch_{leader}, argument_{leader}.work, {list});\n}}\n",
        parameters.join(", "),
        kernels.join(", "),
    )
}
