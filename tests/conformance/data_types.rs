//! Structs, enums, options and complex numbers.

use crate::harness::*;
use kokkos::prelude::*;

/// rustc reorders these fields.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Particle {
    alive: bool,
    position: [f64; 2],
    species: u16,
    charge: Charge,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Charge(i8, f32, i8);

const PROTON: Particle = Particle {
    alive: true,
    position: [0.5, -1.0],
    species: 7,
    charge: Charge(1, 2.0, 3),
};

fn structs_keep_rustcs_layout(space: &Subject) -> Outcome {
    let particles = Vec::from_iter((0..50).map(|k| Particle {
        species: k,
        alive: k % 3 == 0,
        ..PROTON
    }));
    assert_agrees!(space, particles.clone(), |p| {
        let Particle {
            position: [x, y],
            charge: Charge(sign, .., last),
            alive,
            ..
        } = p;
        let charge = Charge(last, PROTON.charge.1 + p.species as f32, -sign);
        if alive {
            Particle {
                position: [y, x],
                charge,
                ..p
            }
        } else {
            PROTON
        }
    });
    let (mut view, kick) = (view_of(space, "particles", &particles), PROTON);
    parallel_for(
        "kick",
        space.range(0..50),
        kernel!(|i| view[i].position[1] += kick.position[0]),
    )?;
    assert_eq!(
        view.get(4)?,
        Particle {
            position: [0.5, -0.5],
            ..particles[4]
        }
    );
    Ok(())
}

#[derive(Clone, Copy, Capture)]
enum Shape {
    Point,
    Disc(f32),
    Block { width: u8, height: i64 },
}

#[derive(Clone, Copy, PartialEq, Capture)]
enum Side {
    Left = -1,
    Right = 4,
}

const LIMIT: i32 = 12;

#[kokkos::function]
fn half(n: i32) -> Option<i32> {
    (n % 2 == 0).then_some(n / 2)
}

#[kokkos::function]
fn quarter(n: i32) -> Option<i32> {
    half(half(n)?)
}

#[allow(clippy::manual_range_patterns)]
fn enums_options_and_matches(space: &Subject) -> Outcome {
    for captured in [
        Shape::Point,
        Shape::Disc(2.5),
        Shape::Block {
            width: 3,
            height: -9,
        },
    ] {
        assert_agrees!(space, Vec::from_iter(-5..30i32), |n| 'value: {
            let mut shape = match n {
                ..0 => Shape::Point,
                0 | 1 | 2 => captured,
                small @ 3..LIMIT if small % 2 == 1 => Shape::Disc(small as f32),
                LIMIT => Shape::Disc(-1.0),
                _ => Shape::Block {
                    width: n as u8,
                    height: 2,
                },
            };
            if let Shape::Disc(radius) = &mut shape
                && *radius > 4.0
            {
                *radius *= 2.0;
            }
            let area = match shape {
                Shape::Point | Shape::Block { width: 4, .. } => 0,
                Shape::Disc(radius) => (radius * radius) as i32,
                Shape::Block { width, height } => width as i32 * height as i32,
            };
            let side = if matches!(shape, Shape::Disc(r) if r > 0.0) {
                Side::Left
            } else {
                Side::Right
            };
            let (mut rest, mut halvings) = (n | 64, 0);
            while let Some(smaller) = half(rest) {
                (rest, halvings) = (smaller, halvings + 1);
            }
            let Some(part) = quarter(n).or(n.checked_div(n % 5)).map(|part| part + 1) else {
                break 'value [area, side as i32, -1, halvings];
            };
            [
                area,
                (side == Side::Left) as i32,
                part,
                half(n).unwrap_or(halvings),
            ]
        });
    }
    Ok(())
}

const WEIGHTS: [[f64; 3]; 2] = [[0.1, 0.2, 0.3], [1.0, 2.0, 4.0]];

fn loops_over_tables_and_stepped_ranges(space: &Subject) -> Outcome {
    assert_agrees!(space, Vec::from_iter(0..=255u8), |n| {
        let (mut digest, mut rows) = (0u64, WEIGHTS);
        for k in (n..=u8::MAX).step_by(n as usize % 7 + 1).rev() {
            digest = digest.wrapping_mul(31).wrapping_add(k as u64);
        }
        for k in (-3..n as i8).rev().step_by(5) {
            digest = digest.wrapping_mul(31).wrapping_add(k as u64);
        }
        for row in &mut rows {
            for weight in WEIGHTS[n as usize % 2] {
                row[1] += weight;
            }
        }
        [digest, rows[0][1].to_bits(), rows[1][1].to_bits()]
    });
    Ok(())
}

fn complex_arithmetic_has_num_complexs_bits(space: &Subject) -> Outcome {
    let inputs = Vec::from_iter(
        noise(200)
            .chunks(4)
            .map(|v| [Complex::new(v[0], v[1]), Complex::new(v[2], v[3])]),
    );
    assert_agrees!(space, inputs.clone(), |pair| {
        let [z, mut w] = pair;
        w *= z;
        w.im += 1.0;
        [
            [
                z + w,
                z - w,
                z * w,
                z / w,
                -z,
                z.conj(),
                z.inv(),
                z.powu(5),
                z.powi(-3),
            ],
            [
                z * 0.3,
                0.3 * z,
                z / 0.3,
                0.3 / z,
                1.0 - z,
                z + 1.0,
                z.scale(2.0),
                Complex::i(),
                Complex::new(z.norm_sqr(), z.l1_norm()),
            ],
        ]
    });
    let (view, z) = (view_of(space, "z", &inputs[0]), inputs[0]);
    let (sum, product) = parallel_reduce(
        "both",
        space.range(0..2),
        (Sum, Prod),
        kernel!(|i| (view[i], view[i])),
    )?;
    assert_eq!((sum, product), (z[0] + z[1], z[0] * z[1]));
    let z = Complex::new(0.3f64, -1.2);
    let functions = kernel!(|_| [
        z.exp(),
        z.ln(),
        z.sqrt(),
        z.sin(),
        z.cos(),
        Complex::from_polar(z.norm(), z.arg())
    ]);
    let results = parallel_reduce("functions", space.range(0..1), Sum, functions)?;
    for (result, expected) in
        results
            .into_iter()
            .zip([z.exp(), z.ln(), z.sqrt(), z.sin(), z.cos(), z])
    {
        assert!(
            (result - expected).norm() < 1e-14,
            "{result} is not {expected}"
        );
    }
    Ok(())
}

#[derive(Capture)]
struct Sparse<'a> {
    starts: View<u32>,
    values: &'a ViewRef<f64>,
    scale: Option<f64>,
}

#[kokkos::function]
impl Sparse<'_> {
    fn row_sum(&self, row: usize) -> f64 {
        let mut sum = 0.0;
        for k in self.starts[row]..self.starts[row + 1] {
            sum += self.values[k];
        }
        sum * self.scale.unwrap_or(1.0)
    }
}

fn views_in_a_captured_struct_wait_for_a_held_writer(space: &Subject) -> Outcome {
    let [first, second] = partition_space(space, [1, 1])?;
    let mut values = View::<f64>::zeros(space, "values", [5])?;
    let mut sums = View::<f64>::zeros(space, "sums", [2])?;
    with_holds(|holder| {
        let starts = view_of(space, "starts", &[0, 2, 5]);
        fill(space, &mut values, 0.0)?;
        let held = holder.hold(&first);
        parallel_for(
            "values",
            first.range(0..5),
            kernel!(|i| values[i] = i as f64),
        )?;
        let matrix = Sparse {
            starts,
            values: &values,
            scale: Some(2.0),
        };
        parallel_for(
            "sums",
            second.range(0..2),
            kernel!(|i| sums[i] = matrix.row_sum(i)),
        )?;
        drop(matrix);
        holder.assert_stalled(&second);
        drop(held);
        assert_eq!(sums.to_vec()?, [2.0, 18.0]);
        Ok(())
    })?;
    let matrix = &Sparse {
        starts: view_of(space, "starts", &[0, 6]),
        values: &values,
        scale: None,
    };
    let overrun = parallel_reduce(
        "overrun",
        space.range(0..1),
        Sum,
        kernel!(|i| matrix.row_sum(i)),
    );
    assert_error(overrun, kokkos::ErrorKind::Fault, &["index 5", "`values`"]);
    Ok(())
}

suite!(
    structs_keep_rustcs_layout,
    enums_options_and_matches,
    loops_over_tables_and_stepped_ranges,
    complex_arithmetic_has_num_complexs_bits,
    views_in_a_captured_struct_wait_for_a_held_writer,
);
