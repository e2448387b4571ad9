//! VTK's image and point files.

use crate::elements::particles;
use crate::harness::*;
use kokkos::ErrorKind::{InvalidArgument, ShapeMismatch};
use kokkos::prelude::*;
use kokkos_io::{VtkImage, VtkPoints};
use std::path::Path;

suite!(
    the_first_axis_of_an_image_is_contiguous,
    what_could_not_be_shown_is_refused
);

fn the_first_axis_of_an_image_is_contiguous(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("u.vti");
    let u = View::from_slice(space, "u", [2, 3], b"abcdef")?;
    VtkImage::new([2, 3]).field("u", &u)?.save(&path)?;
    assert!(std::fs::read_to_string(path)?.contains("adbecf"));
    Ok(())
}

fn what_could_not_be_shown_is_refused(space: &Space, folder: &Path) -> Outcome {
    let u = counting(space, [4]);
    let image = || VtkImage::new([4]);
    let path = folder.join("u.vti");
    assert_error(
        VtkImage::new([5]).field("u", &u),
        ShapeMismatch,
        &["[5]", "counting"],
    );
    assert_error(
        image().field("u", &u)?.field("u", &u),
        InvalidArgument,
        &["already"],
    );
    assert_error(image().field("a\nb", &u), InvalidArgument, &["printable"]);
    assert_error(
        image().save(folder.join("u.vtk")),
        InvalidArgument,
        &["`.vti`"],
    );
    assert_error(
        image().spacing([f64::NAN]).save(&path),
        InvalidArgument,
        &["finite"],
    );
    assert_error(VtkImage::new([0]).save(&path), InvalidArgument, &["zero"]);

    let structs = View::from_slice(space, "structs", [3], &particles(3))?;
    assert_error(VtkPoints::new(&u), InvalidArgument, &["uint32", "floats"]);
    assert_error(
        VtkPoints::new(&structs),
        InvalidArgument,
        &["from_structs", "\"position\""],
    );
    assert_error(
        VtkPoints::from_structs(&structs, "position")?.field("u", &u),
        ShapeMismatch,
        &["3"],
    );
    assert!(names_in(folder).is_empty());
    Ok(())
}

#[test]
#[ignore = "needs Python with vtk"]
fn python_reads_our_images_and_points_with_vtk() -> Outcome {
    let space = &Space::from(Threads::with_threads(1)?);
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    VtkImage::new([2, 3, 4])
        .origin([-1.0, 0.0, 0.0])
        .spacing([0.5, 1.0, 1e-3])
        .field("θ <\"&'> </VTKFile>", &counting(space, [2, 3, 4]))?
        .save(path("cube.vti"))?;
    let structs = View::from_slice(space, "structs", [6], &particles(6))?;
    VtkImage::new([2, 3])
        .cells()
        .field("p", &structs.reshape([2, 3])?)?
        .save(path("plane.vti"))?;

    let flat = View::from_slice(space, "flat", [2], &[[1.0f32, 2.0], [3.0, 4.0]])?;
    let masses = View::from_slice(space, "masses", [2], &[0.5, 0.25])?;
    VtkPoints::new(&flat)?
        .field("mass", &masses)?
        .save(path("flat.vtp"))?;
    VtkPoints::from_structs(&structs, "position")?.save(path("structs.vtp"))?;
    VtkPoints::new(&flat.slice(..0)?)?.save(path("none.vtp"))?;
    run_python(include_str!("paraview.py"), "read", folder.path());
    Ok(())
}
