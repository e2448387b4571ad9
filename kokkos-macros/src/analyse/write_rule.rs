//! The rule that makes plain writes free of races: in every use of a written view, each index parameter
//! stands bare at one fixed position. Two indices then never name the same element.
//!
//! It holds for the kernel's indices throughout, and for a team loop's indices within a loop that writes.

use super::capture::Site;
use super::{Capture, Subscript};
use syn::{Error, Ident, Result};

pub(super) fn check(capture: &Capture, indices: &[Ident]) -> Result<()> {
    let view = &capture.name;
    // Writes come first, so that a read which disagrees with them takes the blame.
    let mut sites: Vec<&Site> = capture.sites.iter().collect();
    sites.sort_by_key(|site| !site.writes);
    let first_write = sites.first().filter(|site| site.writes);
    if capture.shared.is_some() {
        let message = format!(
            "this kernel uses stores or atomics on `{view}`, so a plain write could race; use `{view}.store(k, v)`"
        );
        return first_write.map_or(Ok(()), |site| {
            Err(Error::new_spanned(&site.source, message))
        });
    }
    if let Some(escape) = capture.escape.as_ref().filter(|_| capture.is_scratch) {
        return Err(Error::new_spanned(
            escape,
            format!(
                "scratch cannot be rebound or passed whole; pass elements, or `{view}.shared()`"
            ),
        ));
    }
    if let Some(escape) = capture.escape.as_ref().filter(|_| first_write.is_some()) {
        let message = format!(
            "this kernel writes `{view}`, so it cannot also rebind it or pass it whole; pass an element \
             instead, as in `&mut {view}[{}]`, or `{view}.shared()`",
            own_index(indices)
        );
        return Err(Error::new_spanned(escape, message));
    }
    if first_write.is_some() && !capture.is_scratch {
        check_indices(
            view,
            "the kernel's",
            indices,
            sites.iter().map(|&site| (site, &site.subscripts)),
        )?;
    }
    for writing in sites
        .iter()
        .filter(|site| site.writes)
        .flat_map(|site| &site.loops)
    {
        let inside = sites.iter().filter_map(|&site| {
            Some((
                site,
                &site
                    .loops
                    .iter()
                    .find(|around| around.number == writing.number)?
                    .subscripts,
            ))
        });
        check_indices(view, "the team loop's", &writing.indices, inside)?;
    }
    Ok(())
}

fn check_indices<'a>(
    view: &str,
    whose: &str,
    indices: &[Ident],
    sites: impl Iterator<Item = (&'a Site, &'a Vec<Subscript>)> + Clone,
) -> Result<()> {
    for parameter in 0..indices.len() {
        let mut positions = Vec::from_iter(0..u8::BITS as usize);
        for (site, subscripts) in sites.clone() {
            positions
                .retain(|&position| subscripts.get(position) == Some(&Subscript::Bare(parameter)));
            if positions.is_empty() {
                return Err(Error::new_spanned(
                    &site.source,
                    race(view, site.writes, whose, indices),
                ));
            }
        }
    }
    Ok(())
}

fn own_index(indices: &[Ident]) -> String {
    let shown =
        |index: &Ident| Some(index.to_string()).filter(|name| !name.starts_with("__kokkos"));
    let names: Vec<String> = indices
        .iter()
        .map(|index| shown(index).unwrap_or("i".into()))
        .collect();
    if let [only] = &names[..] {
        only.clone()
    } else {
        format!("[{}]", names.join(", "))
    }
}

fn race(view: &str, writes: bool, whose: &str, indices: &[Ident]) -> String {
    let own = own_index(indices);
    let rule = format!(
        "every use of a written view must have {whose} index, with no cast or arithmetic, at one position, as in `{view}[{own}]`"
    );
    if writes {
        format!(
            "this write to `{view}` could race with another index: {rule}\n\
             to write anywhere, use `{view}.store(k, v)` or `{view}.atomic_add(k, v)`; to shift the write, change \
             the range or write into a slice; to combine values, use a reduction"
        )
    } else {
        format!(
            "this read of `{view}` could race with another index's write: {rule}\n\
             to read neighbours, write into a second view and swap the two"
        )
    }
}
