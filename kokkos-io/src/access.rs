//! Who may use the folders and files that are saved. A save makes new ones, which take over the
//! mode, the group and the access control lists of those that they replace.

use crate::failure::{cannot, invalid};
use kokkos::Result;
use std::fs::Metadata;
use std::path::Path;

/// The bits of a Unix mode that matter here.
#[cfg(unix)]
mod mode {
    pub(super) const OWNER_ALL: u32 = 0o700;
    pub(super) const OWNER_WRITE: u32 = 0o200;
    pub(super) const GROUP_ALL: u32 = 0o070;
    pub(super) const GROUP_WRITE: u32 = 0o020;
    /// In a folder with this bit, users may remove only their own entries.
    pub(super) const STICKY: u32 = 0o1000;
}

/// Fails if `path` is write-protected, or is a folder that cannot be moved.
pub(crate) fn check_removable(path: &Path) -> Result<()> {
    let found = path.symlink_metadata().map_err(cannot("examine", path))?;
    let shown = path.display();
    if is_protected(path, &found) {
        return Err(invalid(format!(
            "{shown} is write-protected; make it writable, or save elsewhere"
        )));
    }
    if found.is_dir() && is_mount_point(path) {
        return Err(invalid(format!(
            "{shown} is a mount point, which cannot be replaced; save to a folder within it, or \
             elsewhere"
        )));
    }
    Ok(())
}

#[cfg(unix)]
fn is_protected(path: &Path, found: &Metadata) -> bool {
    use rustix::fs::{Access, access};
    use std::os::unix::fs::MetadataExt;
    // The system would let root, or anyone who may write the folder, remove a read-only file. But
    // whoever made it read-only meant to keep it.
    let is_read_only = found.mode() & mode::OWNER_WRITE == 0;
    is_read_only || (found.is_dir() && access(path, Access::WRITE_OK).is_err())
}

#[cfg(not(unix))]
fn is_protected(_: &Path, found: &Metadata) -> bool {
    // On a folder, Windows gives this flag another meaning.
    found.is_file() && found.permissions().readonly()
}

#[cfg(target_os = "linux")]
fn is_mount_point(folder: &Path) -> bool {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
    statx(CWD, folder, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
        .is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

/// Other systems are not asked. They refuse to move a mount point all the same, but only when the
/// save is about to end.
#[cfg(not(target_os = "linux"))]
fn is_mount_point(_: &Path) -> bool {
    false
}

/// Gives `new` the access of `old`, if that exists and is of the same kind.
#[cfg(unix)]
pub(crate) fn inherit(old: &Path, new: &Path) -> Result<()> {
    use std::os::unix::fs::{MetadataExt, chown};
    let Ok(wanted) = old.symlink_metadata() else {
        return Ok(());
    };
    let found = new.symlink_metadata().map_err(cannot("examine", new))?;
    // A file that an update keeps is a hard link to the old one, and has its access already.
    let is_shared_file = found.nlink() > 1 && found.ino() == wanted.ino() && found.is_file();
    if is_shared_file || found.file_type() != wanted.file_type() {
        return Ok(());
    }
    // The group comes before the mode, since changing it can clear the set-group-id bit.
    if found.gid() != wanted.gid() {
        chown(new, None, Some(wanted.gid())).map_err(|error| {
            invalid(format!(
                "cannot keep the group {} of {}: {error}; give it a group of yours, or save \
                 elsewhere",
                wanted.gid(),
                old.display()
            ))
        })?;
    }
    #[cfg(target_os = "linux")]
    let lists_changed =
        extended::inherit(old, new, found.is_dir()).map_err(cannot("keep the access of", old))?;
    #[cfg(not(target_os = "linux"))]
    let lists_changed = false;
    // Setting an access control list sets the mode too.
    if lists_changed || found.mode() != wanted.mode() {
        std::fs::set_permissions(new, wanted.permissions())
            .map_err(cannot("keep the mode of", old))?;
    }
    if found.uid() != wanted.uid() {
        // Only root may give a file away. Anyone else owns what they save, as in any shared folder.
        let _ = chown(new, Some(wanted.uid()), None);
    }
    Ok(())
}

/// On Windows, new files take their access from the folder around the checkpoint.
#[cfg(not(unix))]
pub(crate) fn inherit(_: &Path, _: &Path) -> Result<()> {
    Ok(())
}

/// Lets its owner remove what is in `folder`, if this process may decide that.
#[cfg(unix)]
pub(crate) fn unprotect(folder: &Path) {
    if let Ok(found) = folder.metadata() {
        try_to_allow(folder, &found, mode::OWNER_ALL);
    }
}

/// Adds `bits` to the mode of `folder`, whose metadata is `found`. A save can succeed without them.
#[cfg(unix)]
fn try_to_allow(folder: &Path, found: &Metadata, bits: u32) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    if found.mode() & bits != bits {
        let _ = std::fs::set_permissions(folder, PermissionsExt::from_mode(found.mode() | bits));
    }
}

#[cfg(not(unix))]
pub(crate) fn unprotect(_: &Path) {}

/// Lets the group that may write the folder around `folder` write `folder` too, whatever our umask
/// is. They must be able to clear it up if this process is killed.
#[cfg(unix)]
pub(crate) fn share_like_parent(folder: &Path) {
    use std::os::unix::fs::MetadataExt;
    let Some(Ok(parent)) = folder.parent().map(Path::metadata) else {
        return;
    };
    let Ok(found) = folder.metadata() else { return };
    let group_may_remove =
        parent.mode() & mode::GROUP_WRITE != 0 && parent.mode() & mode::STICKY == 0;
    if group_may_remove && parent.gid() == found.gid() {
        try_to_allow(folder, &found, mode::GROUP_ALL);
    }
}

#[cfg(not(unix))]
pub(crate) fn share_like_parent(_: &Path) {}

/// Extended attributes, among which Linux keeps access control lists.
#[cfg(target_os = "linux")]
mod extended {
    use crate::failure::is_unsupported;
    use std::collections::BTreeMap;
    use std::ffi::OsString;
    use std::io;
    use std::path::Path;

    /// Makes those of `new` equal to those of `old`, and says whether that changed any.
    pub(super) fn inherit(old: &Path, new: &Path, is_folder: bool) -> io::Result<bool> {
        let wanted = read(old, is_folder)?;
        let found = read(new, is_folder)?;
        // `new` may have been given a default list by its folder, which `old` never had.
        for name in found.keys() {
            if !wanted.contains_key(name) {
                xattr::remove(new, name)?;
            }
        }
        for (name, value) in &wanted {
            if found.get(name) != Some(value) {
                xattr::set(new, name, value)?;
            }
        }
        Ok(wanted != found)
    }

    /// The extended attributes of `path` that a save keeps.
    fn read(path: &Path, is_folder: bool) -> io::Result<BTreeMap<OsString, Vec<u8>>> {
        let mut attributes = BTreeMap::new();
        let names = match xattr::list(path) {
            Err(error) if is_unsupported(&error) => return Ok(attributes),
            names => names?,
        };
        for name in names {
            let is_list = name.as_encoded_bytes().starts_with(b"system.posix_acl_");
            // A user's tag on a file, such as a checksum, may describe contents that are about to
            // go.
            let is_folder_tag = is_folder && name.as_encoded_bytes().starts_with(b"user.");
            if is_list || is_folder_tag {
                match xattr::get(path, &name) {
                    Ok(Some(value)) => {
                        attributes.insert(name, value);
                    }
                    // It has been removed since it was listed.
                    Ok(None) => {}
                    Err(error) if is_unsupported(&error) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(attributes)
    }
}
