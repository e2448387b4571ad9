//! Writing a whole file, so that a failure leaves the one that was there.

use crate::access;
use crate::failure::cannot;
use crate::place::resolve;
use kokkos::Result;
use std::path::Path;

/// Has `write` fill a new file, whose path it is given, and then puts that in the place of `path`.
/// Links are followed, and the old file's access is kept.
pub(crate) fn replace_file(path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let path = resolve(path)?;
    if path.is_file() {
        access::check_removable(&path)?;
    } else if path.exists() {
        // A device such as `/dev/null` must stay what it is. A folder gets its error from this too.
        return write(&path);
    }
    let folder = path.parent().unwrap_or(&path);
    // Unlike tempfile's own way to make a file, this gives it the usual mode.
    let draft = tempfile::Builder::new()
        .prefix(".kokkos-")
        .make_in(folder, |draft| std::fs::File::create_new(draft))
        .map_err(cannot("write in", folder))?;
    access::inherit(&path, draft.path())?;
    write(draft.path())?;
    draft
        .persist(&path)
        .map_err(|failure| cannot("replace", &path)(failure.error))?;
    Ok(())
}
