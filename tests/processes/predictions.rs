//! The macro guesses which subscripts can be proved. A wrong guess gives the right result slowly, so
//! only the profile shows it.

use crate::ON_THREADS;
use crate::child::stderr_of;
use kokkos::prelude::*;

const SIDE: usize = 16;

fn walks_along_a_chosen_axis() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let u = View::<f64, 2>::zeros(&space, "u", [SIDE, SIDE])?;
    let steps = View::<u32>::from_slice(&space, "steps", [1], &[1])?;
    let mut v = View::<f64, 2>::zeros(&space, "v", [SIDE, SIDE])?;
    let interior = || space.md_range([1..SIDE - 1, 1..SIDE - 1]);
    let axis = 1;

    let changed_element = kernel!(|j, i| {
        let mut ahead = [j, i];
        ahead[axis] += 1;
        v[[j, i]] = u[ahead];
    });
    parallel_for("changed element", interior(), changed_element)?;

    let truth_as_step = kernel!(|j, i| {
        v[[j, i]] = u[[j + (axis == 0) as usize, i + (axis == 1) as usize]];
    });
    parallel_for("truth as a step", interior(), truth_as_step)?;

    let loaded_step = kernel!(|j, i| v[[j, i]] = u[[j, i + steps[0] as usize]]);
    parallel_for("loaded step", interior(), loaded_step)?;
    space.fence()
}

#[test]
#[cfg_attr(debug_assertions, ignore = "only an optimised build skips checks")]
fn ordinary_subscripts_stay_in_the_fast_loop() {
    let variables = [ON_THREADS, ("KOKKOS_PROFILE", "1")];
    let profile = stderr_of(&variables, walks_along_a_chosen_axis);
    assert_eq!(profile.matches("fast      100%").count(), 3, "{profile}");
}
