//! The rule that makes plain writes free of races: in every use of a written view, each index
//! parameter stands bare at one fixed position. Two indices then never name the same element.
//!
//! ```text
//! |i| y[i] = x[i + 1]                Accepted: `x` is not written, so it may be read anywhere.
//! |i| y[[i, 0]] = y[[i, k]]          Accepted: index `i` stays within row `i`.
//! |i| y[i + 1] = 0.0                 Refused: the index is not bare.
//! |i| y[i] = y[i - 1]                Refused: another index writes the element that is read.
//! |i| y[[i, 0]] = y[[0, i]]          Refused: the index stands at two different positions.
//! |i, j| y[i] = 0.0                  Refused: every `j` would write the same element.
//! |i| { y[i] = 0.0; f(&y) }          Refused: `f` could read any element.
//! |i| { y[i] = 0; y.store(k, 1) }    Refused: the store could hit another index's element.
//! ```
//!
//! The rule holds for the kernel's indices throughout. It also holds for the indices of a team
//! loop, among the uses inside that loop, if one of those uses writes.

use super::capture::Site;
use super::{Capture, MAX_AXES, Subscript};
use syn::{Error, Ident, Result};

/// Checks every use of one capture or scratch array, in a kernel with these `indices`.
pub(super) fn check(capture: &Capture, indices: &[Ident]) -> Result<()> {
    let view = &capture.name;
    // Writes come first, so that a read which disagrees with them takes the blame.
    let mut sites: Vec<&Site> = capture.sites.iter().collect();
    sites.sort_by_key(|site| !site.writes);
    let first_write = sites.iter().find(|site| site.writes);

    // The reads of such a view will become atomic loads, so they may be anywhere.
    if capture.shared_write.is_some() {
        let Some(write) = first_write else {
            return Ok(());
        };
        let message = format!(
            "this kernel uses stores or atomics on `{view}`, so a plain write could race; \
             use `{view}.store(k, v)`"
        );
        return Err(Error::new_spanned(&write.source, message));
    }

    check_escape(capture, first_write.is_some(), indices)?;
    // Each team has scratch of its own, so the kernel's indices cannot meet in it.
    if first_write.is_some() && !capture.is_scratch {
        let mut uses = Vec::new();
        for &site in &sites {
            uses.push((site, site.subscripts.as_slice()));
        }
        check_indices(view, "the kernel's", indices, &uses)?;
    }
    check_team_loops(view, &sites)
}

/// Refuses a use of the whole of a written view, since it hides which elements are reached.
fn check_escape(capture: &Capture, is_written: bool, indices: &[Ident]) -> Result<()> {
    let Some(escape) = &capture.escape else {
        return Ok(());
    };
    let view = &capture.name;
    if capture.is_scratch {
        let message = format!(
            "scratch cannot be rebound or passed whole; pass elements, or `{view}.shared()`"
        );
        return Err(Error::new_spanned(escape, message));
    }
    if is_written {
        let own = own_subscript(indices);
        let message = format!(
            "this kernel writes `{view}`, so it cannot also rebind it or pass it whole; \
             pass an element instead, as in `&mut {view}[{own}]`, or `{view}.shared()`"
        );
        return Err(Error::new_spanned(escape, message));
    }
    Ok(())
}

/// Checks the rule for the indices of each team loop that writes `view`.
fn check_team_loops(view: &str, sites: &[&Site]) -> Result<()> {
    for write in sites.iter().filter(|site| site.writes) {
        for team_loop in &write.loops {
            // Uses outside the loop do not run at the same time as it, so they do not count.
            let mut uses = Vec::new();
            for &site in sites {
                if let Some(inside) = site.in_loop(team_loop.number) {
                    uses.push((site, inside.subscripts.as_slice()));
                }
            }
            check_indices(view, "the team loop's", &team_loop.indices, &uses)?;
        }
    }
    Ok(())
}

/// Checks that each of `indices` has an axis on which it stands bare in all the `uses`. A use is a
/// site, with its subscripts in terms of those indices.
fn check_indices(
    view: &str,
    whose: &str,
    indices: &[Ident],
    uses: &[(&Site, &[Subscript])],
) -> Result<()> {
    for position in 0..indices.len() {
        let bare = Subscript::Bare(position);
        // These are the axes on which the index has stood bare in every use so far.
        let mut axes: Vec<usize> = (0..MAX_AXES).collect();
        for (site, subscripts) in uses {
            axes.retain(|&axis| subscripts.get(axis) == Some(&bare));
            if axes.is_empty() {
                let message = race_message(view, site, whose, indices);
                return Err(Error::new_spanned(&site.source, message));
            }
        }
    }
    Ok(())
}

/// The subscript that a message suggests, such as `i` or `[i, j]`.
fn own_subscript(indices: &[Ident]) -> String {
    let mut names = Vec::new();
    for index in indices {
        let name = index.to_string();
        // An index that was written as `_` has a generated name, which the user cannot write.
        if name.starts_with("__kokkos") {
            names.push("i".into());
        } else {
            names.push(name);
        }
    }
    if let [only] = &names[..] {
        only.clone()
    } else {
        format!("[{}]", names.join(", "))
    }
}

fn race_message(view: &str, site: &Site, whose: &str, indices: &[Ident]) -> String {
    let own = own_subscript(indices);
    let rule = format!(
        "every use of a written view must have {whose} index, with no cast or arithmetic, \
         at one position, as in `{view}[{own}]`"
    );
    if site.writes {
        format!(
            "this write to `{view}` could race with another index: {rule}\n\
             to write anywhere, use `{view}.store(k, v)` or `{view}.atomic_add(k, v)`; \
             to shift the write, change the range or write into a slice; \
             to combine values, use a reduction"
        )
    } else {
        format!(
            "this read of `{view}` could race with another index's write: {rule}\n\
             to read neighbours, write into a second view and swap the two"
        )
    }
}
