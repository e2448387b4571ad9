//! Checkpoints of structs, tuples and arrays, and the names of their axes.

use crate::harness::*;
use kokkos::ErrorKind::{InvalidArgument, InvalidData, ShapeMismatch};
use kokkos::prelude::*;
use kokkos::{Layout, Matrix, Vector};
use kokkos_io::{ArrayOptions, Checkpoint, Store};
use std::path::Path;

suite!(
    a_struct_is_a_group_with_an_array_for_each_field,
    arrays_in_an_element_are_further_axes,
    a_struct_may_lose_or_reorder_its_fields,
    wrong_elements_and_axes_are_explained,
);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub(crate) struct Bond {
    partner: u16,
    is_broken: bool,
}

/// It has padding, and its complex numbers are an odd count of halves apart.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub(crate) struct Particle {
    r#type: u8,
    pub(crate) position: Vector<f64, 3>,
    phase: Complex<f64>,
    bonds: [Bond; 2],
    pair: (f32, i16),
    pub(crate) id: u64,
}

pub(crate) fn particles(count: usize) -> Vec<Particle> {
    assert_eq!(size_of::<Particle>() % 16, 8);
    let particle = |k: usize| Particle {
        r#type: k as u8,
        position: Vector([0.0, 0.25, 0.5].map(|x| x + k as f64)),
        phase: Complex::new(k as f64, -1.0),
        bonds: [0, 1].map(|b| Bond {
            partner: (2 * k + b) as u16,
            is_broken: (k + b).is_multiple_of(3),
        }),
        pair: (k as f32 / 2.0, -(k as i16)),
        id: 1000 + k as u64,
    };
    (0..count).map(particle).collect()
}

fn a_struct_is_a_group_with_an_array_for_each_field(space: &Space, folder: &Path) -> Outcome {
    let all = particles(35);
    let rows = View::from_slice(space, "rows", [5, 7], &all)?;
    let mut view = View::zeros_with(space, "view", [5, 7], Layout::Left)?;
    deep_copy(space, &mut view, &rows)?;
    let sharded = ArrayOptions::new().chunks([2, 2]).shards([4, 4]).zstd(1);
    for options in [ArrayOptions::new(), sharded] {
        let path = folder.join("state");
        Checkpoint::new(&path)
            .array("p", &view, &options)?
            .save(space)?;
        let store = Store::open(&path)?;
        assert_eq!(
            store.arrays()?.join(" "),
            "p/bonds/is_broken p/bonds/partner p/id p/pair/0 p/pair/1 p/phase p/position p/type"
        );
        assert_eq!(store.load::<Particle, 2>(space, "p")?.to_vec()?, all);
        assert_eq!(
            store.load::<f64, 3>(space, "p/position")?.get([4, 6, 1])?,
            34.25
        );
        assert_eq!(
            store.load::<u16, 3>(space, "p/bonds/partner")?.to_vec()?,
            Vec::from_iter(0..70)
        );
        assert_eq!(
            store.info("p/position")?.axes,
            ["p_axis0", "p_axis1", "position_axis2"]
        );

        Checkpoint::update(&path)
            .region_from_subview("p", [3, 1], rows.slice([0..1, 0..2])?)?
            .save(space)?;
        let mut part = View::<Particle, 2>::zeros(space, "part", [1, 4])?;
        Store::open(&path)?.read_region(space, "p", [3, 0], &mut part)?;
        assert_eq!(part.to_vec()?, [21, 0, 1, 24].map(|k| all[k]));
    }
    Ok(())
}

fn arrays_in_an_element_are_further_axes(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("state");
    let stress = View::from_slice(space, "stress", [2], &[Matrix([[1, 2, 3], [4, 5, 6]]); 2])?;
    let options = ArrayOptions::new().chunks([1]).axes(["cell", "row"]);
    Checkpoint::new(&path)
        .array("stress", &stress, &options)?
        .save(space)?;
    let store = Store::open(&path)?;
    let info = store.info("stress")?;
    assert_eq!((info.shape, info.chunks), (vec![2, 2, 3], vec![1, 2, 3]));
    assert_eq!(info.axes, ["cell", "row", "stress_axis2"]);
    assert_eq!(
        store
            .load::<Matrix<i32, 2, 3>, 1>(space, "stress")?
            .to_vec()?,
        stress.to_vec()?
    );
    assert_eq!(
        store.load::<[i32; 3], 2>(space, "./stress/")?.get([1, 1])?,
        [4, 5, 6]
    );
    Ok(())
}

fn a_struct_may_lose_or_reorder_its_fields(space: &Space, folder: &Path) -> Outcome {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(C)]
    struct Later {
        id: u64,
        r#type: u8,
    }
    #[derive(Clone, Copy, Element)]
    struct Charged {
        id: u64,
        charge: f64,
    }
    let path = folder.join("state");
    let view = View::from_slice(space, "view", [3], &particles(3))?;
    Checkpoint::new(&path)
        .array("", &view, &ArrayOptions::new())?
        .save(space)?;
    let store = Store::open(&path)?;
    assert_eq!(
        store.load::<Later, 1>(space, "")?.get(2)?,
        Later {
            id: 1002,
            r#type: 2
        }
    );
    assert_error(
        store.load::<Charged, 1>(space, ""),
        InvalidArgument,
        &["no node `charge`"],
    );
    Ok(())
}

fn wrong_elements_and_axes_are_explained(space: &Space, folder: &Path) -> Outcome {
    let path = folder.join("state");
    let named = |names: &[&str]| ArrayOptions::new().axes(names.iter().copied());
    let new = || Checkpoint::new(&path).zeros::<[f64; 3]>("r", &[4], &named(&["x"]));
    assert_error(
        new()?.zeros::<u8>("a", &[4, 4], &named(&["x"])),
        InvalidArgument,
        &["`a`", "2 axes"],
    );
    assert_error(
        new()?.zeros::<u8>("a", &[4], &named(&["x", "y"])),
        InvalidArgument,
        &["1 axes"],
    );
    assert_error(
        new()?.zeros::<u8>("a", &[5], &named(&["x"])),
        InvalidArgument,
        &["axis `x`", "`r` has 4"],
    );
    assert_error(
        new()?.zeros::<u8>("a", &[2, 3], &named(&["y", "y"])),
        InvalidArgument,
        &["two of its axes"],
    );
    new()?
        .zeros::<u8>("a", &[2, 3], &named(&["", ""]))
        .map(drop)?;
    let deep = View::<[u8; 2], 8>::zeros(space, "deep", [1; 8])?;
    assert_error(
        new()?.array("a", &deep, &ArrayOptions::new()),
        InvalidArgument,
        &["9 axes"],
    );
    let mut pairs = View::<[f64; 2]>::zeros(space, "pairs", [4])?;
    assert_error(
        new()?.region("r", [0], &pairs),
        ShapeMismatch,
        &["arrays of [2]"],
    );

    new()?
        .zeros::<u8>("other/a", &[5], &named(&["x"]))?
        .save(space)?;
    let store = Store::open(&path)?;
    assert_error(
        store.load::<[f64; 2], 1>(space, "r"),
        ShapeMismatch,
        &["[4, 3]", "arrays of [2]"],
    );
    assert_error(
        store.read_region(space, "r", [0], &mut pairs),
        ShapeMismatch,
        &["arrays of [2]"],
    );

    assert_error(
        store.load::<(f64, f64), 1>(space, "r"),
        InvalidArgument,
        &["is one array"],
    );
    assert_error(
        store.info("other"),
        InvalidArgument,
        &["is a group", "other/a"],
    );

    // A `bool` within a struct is checked like any other.
    let bytes = View::from_slice(space, "bytes", [1], &[(7u16, 2u8)])?;
    Checkpoint::new(&path)
        .array("b", &bytes, &ArrayOptions::new())?
        .save(space)?
        .wait()?;
    let metadata = path.join("b/1/zarr.json");
    let text = std::fs::read_to_string(&metadata)?.replace("uint8", "bool");
    std::fs::write(
        &metadata,
        text.replace("\"fill_value\": 0", "\"fill_value\": false"),
    )?;
    assert_error(
        Store::open(&path)?.load::<(u16, bool), 1>(space, "b"),
        InvalidData,
        &["neither 0 nor 1"],
    );
    Ok(())
}
