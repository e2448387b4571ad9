//! Attributes and names that could not be read back, and metadata that Python has added to.

use crate::harness::*;
use crate::released::unpack;
use kokkos::ErrorKind::InvalidArgument;
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store, Value};
use serde_json::json;
use std::fs;
use std::path::Path;

fn nested(levels: usize) -> Value {
    let mut value = json!(1);
    for level in 0..levels {
        value = if level % 2 == 0 {
            Value::Array(vec![value])
        } else {
            Value::from_iter([("inner", value)])
        };
    }
    value
}

fn with_attribute(value: impl Into<Value>) -> kokkos::Result<Checkpoint<'static>> {
    Checkpoint::new("never saved").attribute("u", "key", value)
}

#[test]
fn an_attribute_is_refused_unless_it_can_be_read_back() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    let new = || Checkpoint::new(&path).zeros::<u8>("u", &[2], &ArrayOptions::new());
    let extremes = json!([
        u64::MAX,
        i64::MIN,
        f64::MAX,
        5e-324,
        null,
        "\0\u{10ffff}\"\n"
    ]);
    new()?
        .attribute("u", "deep", nested(125))?
        .attribute("", "\"\n", extremes.clone())?
        .save(&space)?
        .wait()?;
    Checkpoint::update(&path)
        .attribute("u", "also deep", nested(125))?
        .save(&space)?
        .wait()?;

    for levels in [126, 200_000] {
        assert_error(
            with_attribute(nested(levels)),
            InvalidArgument,
            &["`key`", "`u`", "125 levels"],
        );
    }
    // serde_json gives this key a meaning of its own.
    let magic = json!({"$serde_json::private::RawValue": "1"});
    assert_error(
        new()?.attribute("u", "magic", magic)?.save(&space)?.wait(),
        InvalidArgument,
        &["read back"],
    );

    let store = Store::open(&path)?;
    assert_eq!(store.attributes("u")?["deep"], nested(125));
    assert_eq!(store.attributes("u")?["also deep"], nested(125));
    assert_eq!(store.attributes("")?["\"\n"], extremes);
    assert_eq!(store.load::<u8, 1>(&space, "u")?.to_vec()?, [0, 0]);
    Ok(())
}

#[test]
fn metadata_that_is_too_large_to_read_is_refused() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let path = unpack(folder.path());
    // Each takes six bytes as JSON.
    let large = "\u{1}".repeat((256 << 20) / 6);
    let saved = Checkpoint::new(&path)
        .attribute("", "large", large)?
        .save(&space)?
        .wait();
    assert_error(saved, InvalidArgument, &["256 MiB", "as arrays"]);
    assert_eq!(Store::open(&path)?.attributes("")?["step"], 7);
    Ok(())
}

#[test]
fn floats_that_json_lacks_are_refused_but_null_is_not() -> Outcome {
    /// A type whose null is meant, although its name ends like that of a float.
    struct Unset<T>(T);

    impl<T> From<Unset<T>> for Value {
        fn from(_: Unset<T>) -> Self {
            Self::Null
        }
    }

    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        for outcome in [
            with_attribute(bad),
            with_attribute(bad as f32),
            with_attribute(Some(bad)),
            with_attribute(Some(bad as f32)),
            with_attribute(vec![1.0, bad]),
            with_attribute(&[1.0, bad][..]),
            with_attribute([[1.0, 2.0], [bad as f32, 4.0]]),
            with_attribute(Some(vec![[bad]])),
            with_attribute(vec![None, Some(bad)]),
        ] {
            assert_error(outcome, InvalidArgument, &["`key`", "NaN or infinity"]);
        }
    }
    for outcome in [
        with_attribute(Value::Null),
        with_attribute(()),
        with_attribute(None::<f64>),
        with_attribute(None::<Vec<f64>>),
        with_attribute(vec![None, Some(1.0)]),
        with_attribute([None, Some(1.0)]),
        with_attribute(vec![None, Some([1.0])]),
        with_attribute(vec![Unset(1.0)]),
        with_attribute([f64::MAX, -0.0]),
    ] {
        drop(outcome?);
    }
    Ok(())
}

#[test]
fn names_that_some_system_confuses_are_refused() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    let add = |checkpoint: Checkpoint<'static>, name| {
        checkpoint.zeros::<u8>(name, &[1], &ArrayOptions::new())
    };
    for (first, second) in [
        ("u", "U"),
        ("g/u", "G/v"),
        ("g/rho", "g/Rho/x"),
        ("\u{e9}", "e\u{301}"),
        ("φ", "Φ"),
        ("σ", "ς"),
        ("straße", "STRASSE"),
        ("u", "u."),
        ("u", "u "),
        ("u", "Zarr.json"),
    ] {
        assert_error(
            add(add(Checkpoint::new(&path), first)?, second),
            InvalidArgument,
            &["one name"],
        );
        add(Checkpoint::new(&path), first)?.save(&space)?.wait()?;
        assert_error(
            add(Checkpoint::update(&path), second)?.save(&space)?.wait(),
            InvalidArgument,
            &["one name"],
        );
        assert_eq!(Store::open(&path)?.arrays()?, [first]);
    }
    assert_error(
        add(Checkpoint::new(&path), "u")?.attribute("U", "units", "m"),
        InvalidArgument,
        &["`U` and `u`"],
    );

    let distinct = ["a/u", "b/U", "c/0", "e", "u.1", "u1", "\u{e9}"];
    distinct
        .into_iter()
        .try_fold(Checkpoint::new(&path), add)?
        .save(&space)?
        .wait()?;
    assert_eq!(Store::open(&path)?.arrays()?, distinct);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn an_older_checkpoint_with_such_names_still_works() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let path = unpack(folder.path());
    fs::rename(path.join("flags"), path.join("IDS"))?;
    fs::rename(path.join("z"), path.join("aux"))?;
    let flag = View::from_slice(&space, "flag", [1], &[true])?;
    Checkpoint::update(&path)
        .region("IDS", [1], &flag)?
        .attribute("ids", "a", 1)?
        .save(&space)?
        .wait()?;
    let store = Store::open(&path)?;
    assert_eq!(store.load::<bool, 1>(&space, "IDS")?.to_vec()?, [true; 3]);
    assert_eq!(store.load::<u64, 1>(&space, "ids")?.get(0)?, u64::MAX);
    Checkpoint::new(&path)
        .zeros::<u8>("aux", &[1], &ArrayOptions::new())?
        .save(&space)?
        .wait()?;
    Ok(())
}

/// Replaces `old` by `new` in the metadata in `folder`.
fn edit(folder: &Path, old: &str, new: &str) -> Outcome {
    let file = folder.join("zarr.json");
    let text = fs::read_to_string(&file)?;
    assert!(text.contains(old));
    Ok(fs::write(file, text.replacen(old, new, 1))?)
}

#[test]
fn an_update_keeps_numbers_that_it_cannot_hold() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let path = unpack(folder.path());
    // The state of NumPy's generator, and a decimal, as Python writes them.
    let numbers = r#""random": {"state": 274674114334540486603088602300644985544}, "pi": 3.14159265358979323846264"#;
    edit(&path, r#""step": 7"#, numbers)?;
    for step in [8, 9] {
        Checkpoint::update(&path)
            .attribute("", "step", step)?
            .save(&space)?
            .wait()?;
    }
    let text = fs::read_to_string(path.join("zarr.json"))?;
    assert!(
        numbers.split(", ").all(|number| text.contains(number)),
        "{text}"
    );
    assert_eq!(
        Vec::from_iter(Store::open(&path)?.attributes("")?.keys()),
        ["random", "pi", "time", "step"]
    );
    Ok(())
}

#[test]
fn consolidated_metadata_is_removed_before_it_goes_stale() -> Outcome {
    let space = Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let outer = folder.path();
    let path = unpack(outer);
    let plain_group =
        r#"{"zarr_format": 3, "attributes": {"big": 18446744073709551617}, "node_type": "group"}"#;
    fs::write(outer.join("zarr.json"), plain_group)?;
    let consolidate = |group: &Path, member: &str| {
        let copy = json!({"kind": "inline", "must_understand": false, "metadata": {member: {"shape": [3, 5]}}});
        edit(
            group,
            r#""node_type""#,
            &format!(r#""consolidated_metadata": {copy}, "node_type""#),
        )
    };
    let text = |group: &Path| fs::read_to_string(group.join("zarr.json")).unwrap();
    let resize = || {
        Checkpoint::update(&path)
            .zeros::<u8>("fields/u", &[9], &ArrayOptions::new())?
            .save(&space)?
            .wait()
    };

    consolidate(outer, "state")?;
    consolidate(&path, "fields/u")?;
    consolidate(&path.join("fields"), "u")?;
    resize()?;
    for group in [outer, &path, &path.join("fields")] {
        assert!(
            !text(group).contains("consolidated_metadata"),
            "{}",
            text(group)
        );
    }
    assert!(text(outer).contains("18446744073709551617"));

    // A group whose copy says nothing of the checkpoint is left alone.
    consolidate(outer, "other")?;
    let before = text(outer);
    resize()?;
    assert_eq!(text(outer), before);

    // Python writes NaN, which is not JSON, so this copy cannot be taken out.
    edit(outer, r#""other""#, r#""state""#)?;
    edit(outer, "18446744073709551617", "NaN")?;
    assert_error(resize(), InvalidArgument, &["would go stale"]);
    Ok(())
}
