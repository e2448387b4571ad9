//! `.npy` files.

use crate::elements::{Particle, particles};
use crate::harness::*;
use kokkos::ErrorKind::{Fault, InvalidArgument, InvalidData, Io, ShapeMismatch};
use kokkos::prelude::*;
use kokkos_io::{load_npy, save_npy};
use std::fs;
use std::path::Path;

suite!(
    any_view_comes_back_from_its_file,
    a_column_major_file_of_the_other_byte_order_is_rearranged,
    a_file_that_lies_is_a_quick_error,
    a_failed_save_leaves_the_old_file,
);

fn file_with(dictionary: &str, elements: &[u8]) -> Vec<u8> {
    let len = (dictionary.len() as u16).to_le_bytes();
    [
        b"\x93NUMPY\x01\x00",
        &len[..],
        dictionary.as_bytes(),
        elements,
    ]
    .concat()
}

fn any_view_comes_back_from_its_file(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("a.npy");
    let all = View::from_slice(space, "all", [3, 4], &particles(12))?;
    let column = all.slice((.., 1))?;
    save_npy(space, &path, &column)?;
    assert_eq!(
        load_npy::<Particle, 1>(space, &path)?.to_vec()?,
        column.to_vec()?
    );
    assert_error(
        load_npy::<f64, 1>(space, &path),
        InvalidArgument,
        &["a.npy", "\"position\"", "plain float64"],
    );
    assert_error(
        load_npy::<Particle, 2>(space, &path),
        ShapeMismatch,
        &["rank 2"],
    );

    save_npy(space, &path, &counting(space, [2, 3]))?;
    assert_eq!(load_npy::<[u32; 3], 1>(space, &path)?.get(1)?, [3, 4, 5]);
    assert_error(
        load_npy::<i32, 2>(space, &path),
        InvalidArgument,
        &["uint32", "int32"],
    );
    assert_eq!(names_in(folder), ["a.npy"]);
    Ok(())
}

fn a_column_major_file_of_the_other_byte_order_is_rearranged(
    space: &Space,
    folder: &Path,
) -> Outcome {
    let path = folder.join("a.npy");
    let dictionary = "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3), }\n";
    fs::write(
        &path,
        file_with(dictionary, &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0]),
    )?;
    assert_eq!(
        load_npy::<u16, 2>(space, &path)?.to_vec()?,
        [1, 2, 3, 4, 5, 256]
    );
    assert_eq!(load_npy::<[u16; 3], 1>(space, &path)?.get(1)?, [4, 5, 256]);
    Ok(())
}

fn a_file_that_lies_is_a_quick_error(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("a.npy");
    let with = |descr: &str, shape: &str| {
        let dictionary =
            format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n");
        file_with(&dictionary, &[2; 8])
    };
    let deepest = "(".repeat(15) + "1," + &"),".repeat(14) + ")";
    let cases = [
        (with("'|b1'", "(9,)"), "needs 9 bytes, but only 8"),
        (with("'|b1'", "(1000000000000000,)"), "cut short"),
        (with("'|b1'", "(4294967296, 4294967296, 2)"), "absurd"),
        (with("'|b1'", "(-1,)"), "negative"),
        (
            with("[('a', '<f8', (9999999999999999999,))]", "(1,)"),
            "makes no sense",
        ),
        (with("'|b1'", &deepest), "makes no sense"),
        (with("'|b1'", &"[".repeat(60_000)), "brackets"),
        (with("'|b1'", "(8,)"), "neither 0 nor 1"),
        (with("'|b1'", "(8,)")[..20].into(), "ends within its header"),
        (
            b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".into(),
            "claims 4294967295 bytes",
        ),
        (b"\x93NUMPY".into(), "ends within its header"),
        (b"1,2,3\n".into(), "no NumPy file"),
    ];
    for (bytes, mention) in cases {
        fs::write(&path, bytes)?;
        assert_error(
            load_npy::<bool, 1>(space, &path),
            InvalidData,
            &["a.npy", mention],
        );
    }
    Ok(())
}

fn a_failed_save_leaves_the_old_file(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("a.npy");
    let mut u = counting(space, [4]);
    save_npy(space, &path, &u)?;
    assert_error(
        save_npy(space, folder.join("no/a.npy"), &u),
        Io,
        &["no/a.npy"],
    );
    assert_error(save_npy(space, folder, &u), Io, &["directory"]);

    let launched = parallel_for("too far", space.range(0..5), kernel!(|i| u[i] = 9));
    assert_error(launched.and_then(|()| space.fence()), Fault, &["too far"]);
    assert_error(save_npy(space, &path, &u), Fault, &["too far"]);
    assert_eq!(load_npy::<u32, 1>(space, &path)?.to_vec()?, [0, 1, 2, 3]);
    assert_eq!(names_in(folder), ["a.npy"]);
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_link_and_a_mode_outlast_a_save() -> Outcome {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let space = Space::from(Threads::with_threads(1)?);
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("file.npy");
    let link = folder.path().join("link.npy");
    fs::write(&file, "")?;
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640))?;
    symlink(&file, &link)?;
    save_npy(&space, &link, &counting(&space, [3]))?;
    assert!(link.is_symlink() && load_npy::<u32, 1>(&space, &file)?.len() == 3);
    assert_eq!(file.metadata()?.permissions().mode() & 0o777, 0o640);
    Ok(())
}

fn cube() -> Vec<f64> {
    (0..24).map(f64::from).collect()
}

#[test]
#[ignore = "needs Python with numpy"]
fn python_loads_our_files() -> Outcome {
    #[derive(Clone, Copy, Element)]
    struct Greek {
        λ: f32,
    }
    let space = &Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name).with_extension("npy");
    save_npy(space, path("cube"), &*View::over("", [2, 3, 4], &cube())?)?;
    save_npy(space, path("flag"), &*View::over("", [], &[true])?)?;
    save_npy(
        space,
        path("empty"),
        &*View::<[u8; 3], 2>::over("", [0, 5], &[])?,
    )?;
    save_npy(
        space,
        path("greek"),
        &*View::over("", [1], &[Greek { λ: 0.5 }])?,
    )?;
    save_npy(
        space,
        path("particles"),
        &*View::over("", [5], &particles(5))?,
    )?;
    run_python(include_str!("numpy.py"), "read", folder.path());
    Ok(())
}

#[test]
#[ignore = "needs Python with numpy"]
fn we_load_the_files_of_python() -> Outcome {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Record {
        id: i16,
        velocity: [f64; 4],
    }
    let space = &Threads::with_threads(1)?;
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name).with_extension("npy");
    run_python(include_str!("numpy.py"), "write", folder.path());
    for name in ["plain", "fortran", "swapped", "version_2"] {
        assert_eq!(
            load_npy::<f64, 3>(space, path(name))?.to_vec()?,
            cube(),
            "{name}"
        );
    }
    assert_eq!(
        load_npy::<f32, 3>(space, path("half"))?.get([1, 2, 3])?,
        23.0
    );
    assert_eq!(
        load_npy::<Complex<f32>, 1>(space, path("complex"))?.get(0)?,
        Complex::new(1.0, 2.0)
    );
    let fourth = Record {
        id: 4,
        velocity: [12.0, 13.0, 14.0, 15.0],
    };
    assert_eq!(
        load_npy::<Record, 2>(space, path("records"))?.get([1, 0])?,
        fourth
    );
    assert_error(
        load_npy::<Particle, 2>(space, path("records")),
        InvalidArgument,
        &["needs a field"],
    );
    assert_error(
        load_npy::<u8, 1>(space, path("objects")),
        InvalidData,
        &["Python objects"],
    );
    assert_error(
        load_npy::<u8, 1>(space, path("text")),
        InvalidData,
        &["<U1", "astype"],
    );
    assert_error(
        load_npy::<u8, 1>(space, folder.path().join("several.npz")),
        InvalidData,
        &["unzip"],
    );
    Ok(())
}
