//! Views of `f16` and `bf16`.

use crate::harness::*;
use half::{bf16, f16};
use kokkos::prelude::*;
use kokkos_io::{ArrayOptions, Checkpoint, Store, VtkImage};
use std::path::Path;

suite!(
    floats_of_sixteen_bits_load_as_they_are_or_as_f32,
    an_image_has_them_as_f32
);

fn floats_of_sixteen_bits_load_as_they_are_or_as_f32(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("state");
    let values = [0.5, -65504.0, 2f32.powi(-24)];
    let both = values.map(|x| (f16::from_f32(x), bf16::from_f32(x)));
    let view = View::from_slice(space, "view", [3], &both)?;
    Checkpoint::new(&path)
        .array("h", &view, &ArrayOptions::new().chunks([2]))?
        .save(space)?;
    let store = Store::open(&path)?;
    assert_eq!(store.info("h/0")?.dtype, "float16");
    assert_eq!(store.load::<(f16, bf16), 1>(space, "h")?.to_vec()?, both);
    let mut last = View::<f32>::zeros(space, "last", [2])?;
    store.read_region(space, "h/0", [1], &mut last)?;
    assert_eq!(last.to_vec()?, values[1..]);
    Ok(())
}

fn an_image_has_them_as_f32(space: &Space, folder: &Path) -> Outcome {
    let file_of = |image: VtkImage<1>| {
        image.save(folder.join("u.vti")).unwrap();
        std::fs::read(folder.join("u.vti")).unwrap()
    };
    let narrow = View::from_slice(
        space,
        "u",
        [1],
        &[(f16::from_f32(0.25), bf16::from_f32(-3.0))],
    )?;
    let wide = View::from_slice(space, "u", [1], &[(0.25f32, -3.0f32)])?;
    assert_eq!(
        file_of(VtkImage::new([1]).field("u", &narrow)?),
        file_of(VtkImage::new([1]).field("u", &wide)?)
    );
    Ok(())
}
