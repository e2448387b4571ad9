//! What a save keeps of the folder that it replaces, and when it refuses.

use crate::harness::*;
use crate::released::unpack;
use kokkos::ErrorKind::{InvalidArgument, Io};
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store, Value};
use serde_json::json;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

const NOBODY: u32 = 65534;

fn save(path: &Path) -> kokkos::Result<()> {
    let options = ArrayOptions::new().chunks([2, 2]);
    Checkpoint::new(path)
        .zeros::<i32>("g/u", &[4, 2], &options)?
        .save(&Threads::with_threads(1)?)?
        .wait()
}

fn update(path: &Path) -> kokkos::Result<()> {
    let space = Space::from(Threads::with_threads(1)?);
    let part = View::from_slice(&space, "part", [1, 1], &[7])?;
    Checkpoint::update(path)
        .region("g/u", [0, 0], &part)?
        .save(&space)?
        .wait()
}

/// What `describe` says of `path`, and of all that is in it.
fn describe_all<T>(path: &Path, describe: &impl Fn(&Path) -> T) -> BTreeMap<PathBuf, T> {
    let mut found = BTreeMap::from([(path.to_owned(), describe(path))]);
    if path.is_dir() && !path.is_symlink() {
        for name in names_in(path) {
            found.extend(describe_all(&path.join(name), describe));
        }
    }
    found
}

fn contents(path: &Path) -> BTreeMap<PathBuf, (u64, Option<Vec<u8>>)> {
    describe_all(path, &|entry| {
        (
            entry.symlink_metadata().unwrap().ino(),
            fs::read(entry).ok(),
        )
    })
}

/// Checks that `attempt` is refused, and leaves the very same files.
#[track_caller]
fn assert_refused(attempt: fn(&Path) -> kokkos::Result<()>, path: &Path, mentions: &[&str]) {
    let before = contents(path);
    assert_error(attempt(path), InvalidArgument, mentions);
    assert_eq!(contents(path), before);
}

fn shell(script: &str, folder: &Path) {
    assert_succeeds(Command::new("sh").args(["-ec", script]).current_dir(folder));
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Makes this child an ordinary user, who owns `folder`.
fn stop_being_root(folder: &Path) {
    if is_root() {
        chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        // SAFETY: these calls take only numbers, and an empty list.
        let outcomes = unsafe {
            [
                libc::setgroups(0, [].as_ptr()),
                libc::setgid(NOBODY),
                libc::setuid(NOBODY),
            ]
        };
        assert_eq!(outcomes, [0; 3]);
    }
}

#[test]
fn modes_groups_and_owners_are_kept_at_every_level() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    fs::create_dir(&path)?;
    fs::set_permissions(&path, PermissionsExt::from_mode(0o700))?;
    save(&path)?;
    assert_eq!(path.metadata()?.mode() & 0o7777, 0o700);

    // An ordinary user can choose only among their own groups.
    let own_group = rustix::process::getgroups()?
        .last()
        .map(|group| group.as_raw());
    let group = if is_root() { Some(4242) } else { own_group };
    describe_all(&path, &|entry| {
        chown(entry, is_root().then_some(NOBODY), group).unwrap()
    });
    shell(
        "chmod 2770 .; chmod 2750 g; chmod 711 g/u; chmod 700 g/u/c/1; chmod 600 zarr.json g/u/c/0/0",
        &path,
    );
    let access = || {
        describe_all(&path, &|entry| {
            let found = entry.metadata().unwrap();
            (format!("{:o}", found.mode()), found.uid(), found.gid())
        })
    };
    let before = access();
    for change in [update, save] {
        change(&path)?;
        assert_eq!(access(), before);
    }

    // What is new gets the group that the folder hands down.
    let space = Threads::with_threads(1)?;
    Checkpoint::new(&path)
        .zeros::<u8>("new", &[1], &ArrayOptions::new())?
        .save(&space)?
        .wait()?;
    assert_eq!(
        path.join("new/c/0").metadata()?.gid(),
        path.metadata()?.gid()
    );
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs privileges: root, mounts and access control lists"]
fn privileged_access_control_lists_are_kept() -> Outcome {
    const NAMES: [&str; 3] = [
        "system.posix_acl_access",
        "system.posix_acl_default",
        "user.project",
    ];
    // The kernel's form of `user::rwx, user:READER:r-x, group::---, mask::r-x, other::---`.
    let list_for = |reader: u32| {
        let mut list = 2u32.to_le_bytes().to_vec();
        for (tag, rights, id) in [
            (1u16, 7u16, !0),
            (2, 5, reader),
            (4, 0, !0),
            (16, 5, !0),
            (32, 0, !0),
        ] {
            list.extend(
                [
                    &tag.to_le_bytes()[..],
                    &rights.to_le_bytes(),
                    &id.to_le_bytes(),
                ]
                .concat(),
            );
        }
        list
    };
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    save(&path)?;
    xattr::set(&path, NAMES[0], &list_for(1001))?;
    xattr::set(path.join("g"), NAMES[1], &list_for(1002))?;
    xattr::set(path.join("g/u/c/0/0"), NAMES[0], &list_for(1003))?;
    xattr::set(&path, NAMES[2], b"ocean")?;
    // The checkpoint is older than this list, and must not gain it.
    xattr::set(folder.path(), NAMES[1], &list_for(1004))?;

    let lists = || {
        describe_all(&path, &|entry| {
            let values = NAMES.map(|name| xattr::get(entry, name).unwrap());
            (values, entry.metadata().unwrap().mode())
        })
    };
    let before = lists();
    for change in [update, save] {
        change(&path)?;
        assert_eq!(lists(), before);
    }
    Ok(())
}

#[test]
fn what_is_not_ours_is_never_removed() -> Outcome {
    let folder = tempfile::tempdir()?;
    for (number, (script, mention)) in [
        ("echo mine >g/u/c/mine.txt", "c/mine.txt is no part"),
        ("echo mine >g/u/c/1/mine.txt", "1/mine.txt is no part"),
        ("echo mine >g/u/c/1/1", "1/1 is no part"),
        ("cp -R g/u/c/1 g/u/c/01", "c/01 is no part"),
        ("rm -r g/u/c; echo mine >g/u/c", "u/c is no part"),
        ("rm g/u/c/0/0; mkdir g/u/c/0/0", "0/0 is no part"),
        ("echo mine >.nfs-notes", ".nfs-notes is no part"),
        (
            "mkdir .DS_Store; echo mine >.DS_Store/1",
            ".DS_Store is no part",
        ),
        ("mkdir plots", "plots is no part"),
        ("ln -s nowhere g/link", "link is a link"),
        ("mv g/u ../u; ln -s ../../u g/u", "g/u is a link"),
        ("mv g/u/c ../c; ln -s ../../../c g/u/c", "u/c is a link"),
        (
            "mv g/u/c/0/0 ../0; ln -s ../../../../../0 g/u/c/0/0",
            "0/0 is a link",
        ),
        (
            "mv zarr.json ../root; ln -s ../root zarr.json",
            "zarr.json is a link",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        let path = folder.path().join(format!("{number}/state"));
        save(&path)?;
        shell(script, &path);
        for attempt in [save, update] {
            assert_refused(attempt, &path, &[mention, "would be lost"]);
        }
    }

    let file = folder.path().join("file");
    fs::write(&file, "mine")?;
    assert_refused(save, &file, &["file is no part"]);
    Ok(())
}

#[test]
fn the_systems_litter_does_not_stop_a_save() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    for change in [update, save] {
        save(&path)?;
        shell(
            "touch .DS_Store g/u/c/0/.nfs00000000012abc0000000001",
            &path,
        );
        change(&path)?;
        assert_eq!(names_in(folder.path()), [".state.lock", "state"]);
    }
    Ok(())
}

#[test]
fn copies_and_other_checkpoints_inside_are_updated_around_but_not_replaced() -> Outcome {
    let folder = tempfile::tempdir()?;
    for (number, (script, mention, inner)) in [
        (
            "cp -R ../other best",
            "best is another checkpoint",
            "best/g/u",
        ),
        (
            "cp -R ../other g/best",
            "best is another checkpoint",
            "g/best/g/u",
        ),
        ("cp -R g/u g/backup", "was saved as `g/u`", "g/backup"),
        ("cp -R ../other/g g2", "was saved as `g`", "g2/u"),
    ]
    .into_iter()
    .enumerate()
    {
        let path = folder.path().join(format!("{number}/state"));
        save(&path)?;
        save(&path.with_file_name("other"))?;
        shell(script, &path);
        assert_refused(save, &path, &[mention, "would be lost"]);
        update(&path)?;
        assert_eq!(
            Store::open(&path)?
                .load::<i32, 2>(&Threads::with_threads(1)?, inner)?
                .to_vec()?,
            [0; 8]
        );
    }
    Ok(())
}

#[test]
fn an_array_that_only_has_our_attributes_is_not_ours() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    save(&path)?;
    let file = path.join("g/u/zarr.json");
    let original: Value = serde_json::from_slice(&fs::read(&file)?)?;
    for (pointer, value) in [
        (
            "/codecs/1",
            json!({"name": "gzip", "configuration": {"level": 1}}),
        ),
        (
            "/codecs/0/configuration/endian",
            json!(if cfg!(target_endian = "big") {
                "little"
            } else {
                "big"
            }),
        ),
        ("/chunk_key_encoding/configuration/separator", json!(".")),
    ] {
        let mut derived = original.clone();
        *derived.pointer_mut(pointer).unwrap() = value;
        fs::write(&file, derived.to_string())?;
        for attempt in [save, update] {
            assert_refused(attempt, &path, &["g/u is no part", "would be lost"]);
        }
    }
    Ok(())
}

#[test]
fn names_beside_the_folder_do_not_make_files_ours() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    save(&path)?;
    shell(
        "mkdir .state.previous; echo mine >.state.previous/notes.txt",
        folder.path(),
    );
    assert_refused(save, &path, &[".state.previous/notes.txt", "would be lost"]);

    shell("mv .state.previous .state.partial", folder.path());
    save(&path)?;
    assert_eq!(
        fs::read_to_string(folder.path().join(".state.partial/notes.txt"))?,
        "mine\n"
    );

    shell(
        "rm -r .state.partial; mkdir frames; echo mine >frames/1",
        folder.path(),
    );
    symlink("frames", folder.path().join(".state.partial"))?;
    assert_refused(save, &path, &[".state.partial is in the way"]);
    assert_eq!(names_in(&folder.path().join("frames")), ["1"]);
    Ok(())
}

#[test]
fn what_the_last_release_left_after_a_crash_is_recovered() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = unpack(folder.path());
    shell(
        "cp -R state .state.partial; rm .state.partial/fields/zarr.json; mv state .state.previous",
        folder.path(),
    );
    assert_eq!(Store::open(&path)?.attributes("")?["step"], 7);
    assert_eq!(Store::open(path.join("ids"))?.info("")?.shape, [5]);
    assert_error(
        save(&path.join("inner")),
        InvalidArgument,
        &["within checkpoint"],
    );

    Checkpoint::update(&path)
        .attribute("", "step", 8)?
        .save(&Threads::with_threads(1)?)?
        .wait()?;
    assert_eq!(Store::open(&path)?.arrays()?.len(), 6);
    assert_eq!(names_in(folder.path()), [".state.lock", "state"]);
    Ok(())
}

#[test]
fn the_current_directory_is_never_replaced() -> Outcome {
    let Some(folder) = folder_of_child() else {
        assert_succeeds(&mut child("", tempfile::tempdir()?.path()));
        return Ok(());
    };
    fs::create_dir(folder.join("empty"))?;
    save(&folder.join("state"))?;
    for (current, path) in [
        ("empty", "."),
        ("empty", "../empty/"),
        ("state/g", ".."),
        ("state/g/u/c", "../../.."),
    ] {
        std::env::set_current_dir(folder.join(current))?;
        assert_refused(save, Path::new(path), &["current directory"]);
        assert!(std::env::current_dir()?.ends_with(current));
    }
    std::env::set_current_dir(folder.join("empty"))?;
    save(Path::new("../state"))?;
    Ok(())
}

#[test]
fn write_protection_is_respected_by_root_and_by_others() -> Outcome {
    let check = |folder: &Path| -> Outcome {
        let path = folder.join("state");
        save(&path)?;
        for protection in [
            "chmod -R a-w .",
            "chmod a-w .",
            "chmod u-w g/u/c/1",
            "chmod a-w g/u/c/1/0",
        ] {
            shell(protection, &path);
            for attempt in [save, update] {
                assert_refused(attempt, &path, &["write-protected"]);
            }
            shell("chmod -R u+w .", &path);
            save(&path)?;
            assert_eq!(names_in(folder), [".state.lock", "state"]);
        }
        Ok(())
    };
    let Some(folder) = folder_of_child() else {
        assert_succeeds(&mut child("", tempfile::tempdir()?.path()));
        return check(tempfile::tempdir()?.path());
    };
    stop_being_root(&folder);
    check(&folder)?;

    let path = folder.join("state");
    let before = contents(&path);
    shell("chmod a-w .", &folder);
    assert_error(save(&path), Io, &["write beside its folder", "denied"]);
    shell("chmod u+w .", &folder);
    assert_eq!(contents(&path), before);

    // The last release left this behind when it had replaced a write-protected checkpoint.
    shell(
        "cp -R state .state.partial; chmod -R a-w .state.partial",
        &folder,
    );
    save(&path)?;
    assert_eq!(names_in(&folder), [".state.lock", "state"]);

    // This is how a lock file of another user looks.
    shell("chmod 0 .state.lock", &folder);
    Ok(save(&path)?)
}

#[test]
#[ignore = "needs privileges: root, mounts and access control lists"]
fn privileged_a_group_that_cannot_be_kept_is_a_refusal() -> Outcome {
    let Some(folder) = folder_of_child() else {
        assert_succeeds(&mut child("", tempfile::tempdir()?.path()));
        return Ok(());
    };
    let path = folder.join("state");
    fs::create_dir(&path)?;
    chown(&path, Some(NOBODY), Some(4242))?;
    stop_being_root(&folder);
    assert_refused(save, &path, &["cannot keep the group 4242"]);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs privileges: root, mounts and access control lists"]
fn privileged_mount_points_are_refused() -> Outcome {
    let Some(folder) = folder_of_child() else {
        // The child's mounts are its own, and end with it.
        assert_succeeds(&mut child(
            "set -- unshare --mount \"$@\"",
            tempfile::tempdir()?.path(),
        ));
        return Ok(());
    };
    shell("mkdir volume; mount -t tmpfs none volume", &folder);
    assert_refused(save, &folder.join("volume"), &["volume is a mount point"]);

    let path = folder.join("volume/state");
    save(&path)?;
    shell("cp -R g/u ../u; mount --bind ../u g/u", &path);
    assert_refused(save, &path, &["g/u is a mount point"]);
    Ok(())
}
