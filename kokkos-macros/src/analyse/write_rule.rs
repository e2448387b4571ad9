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
use super::{Capture, CaptureTable, MAX_AXES, Subscript, Write};
use syn::{Error, Ident, Result};

/// Refuses a kernel that writes a field of a variable, and also captures all of that variable.
pub(super) fn check_overlaps(captures: &CaptureTable) -> Result<()> {
    for part in captures.iter().filter(|part| part.write() != Write::Never) {
        for whole in captures
            .iter()
            .filter(|whole| part.path.is_within(&whole.path))
        {
            let Some(source) = &whole.escape else {
                continue;
            };
            let part = &part.name;
            let whole = &whole.name;
            let message = format!(
                "this kernel writes `{part}`, so it cannot also use all of `{whole}`, which holds that\n\
                 move the fields that are read here into a struct of their own, \
                 or pass them to a marked function"
            );
            return Err(Error::new_spanned(source, message));
        }
    }
    Ok(())
}

/// Checks every use of one capture or scratch array, in a kernel with these `indices`. It also
/// settles what the capture may or must be, for the rule to hold.
pub(super) fn check(capture: &mut Capture, indices: &[Ident]) -> Result<()> {
    if capture.is_changed_if_rows {
        // Rows that would break the rule are captured for reading, and then cannot be changed.
        let sites = capture.sites.iter();
        let uses = Vec::from_iter(sites.map(|site| (site, site.subscripts.as_slice())));
        let obeys = check_indices(&capture.name, "", indices, &uses).is_ok();
        capture.is_changed_if_rows =
            obeys && capture.escape.is_none() && capture.write() == Write::Never;
    }
    let Err(error) = check_as(capture, indices, Container::View) else {
        return Ok(());
    };
    capture.must_be_rows =
        !capture.is_scratch && check_as(capture, indices, Container::Rows).is_ok();
    if capture.must_be_rows {
        Ok(())
    } else {
        Err(error)
    }
}

/// What a capture is taken for.
#[derive(Clone, Copy)]
enum Container {
    View,
    /// The index of a team loop may then stand in the second brackets.
    Rows,
}

fn check_as(capture: &Capture, indices: &[Ident], container: Container) -> Result<()> {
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
            "this kernel uses stores, atomics or `shared` on `{view}`, so a plain write could race; \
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
    check_team_loops(view, &sites, container)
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
            "this kernel writes `{view}`, so it cannot also rebind it or pass it whole\n\
             to read other indices' elements, write into a second view; \
             to change this index's, pass `&mut {view}[{own}]`; \
             to store anywhere, pass `{view}.shared()`"
        );
        return Err(Error::new_spanned(escape, message));
    }
    Ok(())
}

/// Checks the rule for the indices of each team loop that writes `view`.
fn check_team_loops(view: &str, sites: &[&Site], container: Container) -> Result<()> {
    for write in sites.iter().filter(|site| site.writes) {
        for team_loop in &write.loops {
            // Uses outside the loop do not run at the same time as it, so they do not count.
            let mut uses = Vec::new();
            for &site in sites {
                if let Some(inside) = site.in_loop(team_loop.number) {
                    let subscripts = match container {
                        Container::View => &inside.subscripts,
                        Container::Rows => &inside.in_rows,
                    };
                    uses.push((site, subscripts.as_slice()));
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
    if site.writes && site.has_index_later {
        format!(
            "a kernel writes only what it names without brackets, with its index in the first pair, \
             as in `u[{own}]`\n\
             if `{}` is or holds a view, bind that before the kernel, as in \
             `let u = &mut levels[l].u;`; for two in one array, use `get_disjoint_mut`",
            site.source.to_string().replace(" [", "[")
        )
    } else if site.writes && site.is_scaled {
        format!(
            "this write to `{view}` could race with another index: {rule}\n\
             to give each index a block of `{view}`, take `tiles_mut` of it before the kernel, and \
             write `tiles[[i, j, a, b]]`; or use `{view}.store(k, v)`"
        )
    } else if site.writes {
        format!(
            "this write to `{view}` could race with another index: {rule}\n\
             to write anywhere, use `{view}.store(k, v)` or `{view}.atomic_add(k, v)`; \
             to shift the write, change the range or write into a slice; \
             to give each index a run of elements, take `rows_mut(&offsets)` of it; \
             to combine values, use a reduction"
        )
    } else {
        format!(
            "this read of `{view}` could race with another index's write: {rule}\n\
             to read neighbours, write into a second view and swap the two"
        )
    }
}
