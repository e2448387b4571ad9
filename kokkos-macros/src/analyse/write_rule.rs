//! The rule that makes plain writes free of races: in every use of a written view, each index parameter
//! stands bare at one fixed position. Two indices then never name the same element.

use super::{Capture, Subscript, Write};
use syn::{Error, Ident, Result};

pub(super) fn check(capture: &Capture, indices: &[Ident]) -> Result<()> {
    if capture.write() == Write::Never {
        return Ok(());
    }
    let view = &capture.name;
    if let Some(escape) = &capture.escape {
        let message = format!(
            "this kernel writes `{view}`, so it cannot also rebind it or pass it whole; pass an element \
             instead, as in `&mut {view}[{}]`",
            own_index(indices)
        );
        return Err(Error::new_spanned(escape, message));
    }
    // Writes come first, so that a read which disagrees with them takes the blame.
    let mut sites: Vec<_> = capture.sites.iter().collect();
    sites.sort_by_key(|site| !site.writes);
    for parameter in 0..indices.len() {
        let mut positions: Vec<usize> = (0..sites[0].subscripts.len()).collect();
        for site in &sites {
            positions.retain(|&position| site.subscripts.get(position) == Some(&Subscript::Bare(parameter)));
            if positions.is_empty() {
                return Err(Error::new_spanned(&site.source, race(view, site.writes, indices)));
            }
        }
    }
    Ok(())
}

fn own_index(indices: &[Ident]) -> String {
    let shown = |index: &Ident| Some(index.to_string()).filter(|name| !name.starts_with("__kokkos"));
    let names: Vec<String> = indices.iter().map(|index| shown(index).unwrap_or("i".into())).collect();
    if let [only] = &names[..] { only.clone() } else { format!("[{}]", names.join(", ")) }
}

fn race(view: &str, writes: bool, indices: &[Ident]) -> String {
    let own = own_index(indices);
    let rule = format!(
        "every use of a written view must have the kernel's index, with no cast or arithmetic, at one \
         position, as in `{view}[{own}]`"
    );
    if writes {
        format!(
            "this write to `{view}` could race with another index: {rule}\n\
             to shift the write, change the range or write into a slice; to combine values, use \
             `parallel_reduce`"
        )
    } else {
        format!(
            "this read of `{view}` could race with another index's write: {rule}\n\
             to read neighbours, write into a second view and swap the two"
        )
    }
}
