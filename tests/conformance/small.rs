//! Small vectors and matrices, sums of structs, and floats of 16 bits.

use crate::harness::{Outcome, Subject, noise, view_of};
use kokkos::prelude::*;
use kokkos::{Matrix, Vector};
use std::array::from_fn;

suite!(
    arithmetic_has_its_usual_meaning,
    solutions_satisfy_their_systems,
    structs_are_summed_as_their_fields_are,
);

/// The value of an expression in a kernel.
macro_rules! evaluated {
    ($space:expr, $value:expr) => {{
        let mut result = View::zeros($space, "result", [1])?;
        parallel_for(
            "evaluate",
            $space.range(0..1),
            kernel!(|i| result[i] = $value),
        )?;
        result.get(0)?
    }};
}

fn arithmetic_has_its_usual_meaning(space: &Subject) -> Outcome {
    let a = Vector([1.0, 2.0, 2.0]);
    let b = Vector([4.0, 0.0, -3.0]);
    let m = Matrix([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    let vectors: [Vector<f64, 3>; 7] = evaluated!(space, {
        let mut c = -a;
        c += b;
        c *= 4.0;
        c -= a;
        c /= 2.0;
        c[1] = m[[1, 2]] + m[0][1];
        [
            a + b - 2.0 * a / 4.0,
            a.cross(b),
            c,
            [a, b].iter().sum(),
            m.row(1),
            b.map(|x| x > 0.0)
                .map(|is_up| if is_up { a[1] } else { 7.0 }),
            [a.dot(b), a.norm(), f64::from(u8::from(a == b))].into(),
        ]
    });
    let expected = [
        [4.5, 1.0, -2.0],
        [-6.0, 11.0, -8.0],
        [5.5, 8.0, -11.0],
        [5.0, 2.0, -1.0],
        [4.0, 5.0, 6.0],
        [2.0, 7.0, 7.0],
        [-2.0, 3.0, 0.0],
    ];
    assert_eq!(vectors.map(<[f64; 3]>::from), expected);
    let matrices: [Matrix<f64, 2, 2>; 3] = evaluated!(
        space,
        [
            m * m.transpose(),
            (m * a).outer(m.column(0)),
            Matrix::IDENTITY * 3.0 - Matrix::default(),
        ]
    );
    let expected = [
        [[14.0, 32.0], [32.0, 77.0]],
        [[11.0, 44.0], [26.0, 104.0]],
        [[3.0, 0.0], [0.0, 3.0]],
    ];
    assert_eq!(matrices.map(|matrix| matrix.0), expected);
    Ok(())
}

fn check_systems<const N: usize>(space: &Subject) -> Outcome {
    let mut random = fastrand::Rng::with_seed(N as u64);
    let mut number = || f64::from(random.i32(-9..10));
    let mut matrices = vec![Matrix::<f64, N, N>::ZERO];
    // With a tiny first pivot, the solution would be lost without pivoting.
    matrices.extend((0..20).map(|_| {
        Matrix(from_fn(|r| {
            from_fn(|c| if r + c == 0 { 1e-20 } else { number() + 0.5 })
        }))
    }));
    let right = Vector(from_fn(|k| 1.0 + k as f64));
    assert_agrees!(space, &matrices, |a| a.solve(right).unwrap_or(Vector::ZERO));
    assert_agrees!(space, &matrices, |a| a.inverse().unwrap_or(Matrix::ZERO)
        * a.determinant());

    assert!(matrices[0].inverse().is_none() && matrices[0].determinant() == 0.0);
    for pair in matrices[1..].windows(2) {
        let [a, b] = [pair[0], pair[1]];
        assert!((a * a.solve(right).unwrap() - right).norm() < 1e-11);
        assert!((a * (a.inverse().unwrap() * right) - right).norm() < 1e-11);
        let ratio = (a * b).determinant() / (a.determinant() * b.determinant());
        assert!((ratio - 1.0).abs() < 1e-9);
    }
    Ok(())
}

fn solutions_satisfy_their_systems(space: &Subject) -> Outcome {
    check_systems::<1>(space)?;
    check_systems::<2>(space)?;
    check_systems::<3>(space)?;
    check_systems::<5>(space)?;
    let exchange = Matrix::<f32, 4, 4>(from_fn(|r| {
        from_fn(|c| if [1, 0, 2, 3][r] == c { 2.0 } else { 0.0 })
    }));
    assert_eq!(exchange.determinant(), -16.0);
    assert_eq!(Matrix([[1.0, 2.0], [3.0, 4.0]]).determinant(), -2.0);
    assert_eq!(
        Matrix([[2.0, 0.0, 1.0], [1.0, 3.0, 2.0], [1.0, 1.0, 4.0]]).determinant(),
        18.0
    );
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[element(sum)]
struct Moments<T> {
    count: u8,
    momentum: Vector<T, 2>,
    phase: Complex<f32>,
}

fn structs_are_summed_as_their_fields_are(space: &Subject) -> Outcome {
    let x = view_of(space, "x", &noise(1001));
    let all = || space.range(0..x.len());
    let moments = kernel!(|i| Moments {
        count: 1,
        momentum: Vector([x[i], -2.0 * x[i]]),
        phase: Complex::new(0.0, x[i] as f32),
    });
    let (wide, narrow) = parallel_reduce(
        "fields",
        all(),
        (Sum, Sum),
        kernel!(|i| (x[i], x[i] as f32)),
    )?;
    let expected = Moments {
        count: (1001 % 256) as u8,
        momentum: Vector([wide, -2.0 * wide]),
        phase: Complex::new(0.0, narrow),
    };
    assert_eq!(parallel_reduce("struct", all(), Sum, moments)?, expected);

    let mut bins = View::<Vector<i32, 2>>::zeros(space, "bins", [1])?;
    let cells = kernel!(|r, c| {
        let cell = Vector([r as i32, c as i32]);
        bins.atomic_add(0, cell);
        cell
    });
    let sum = parallel_reduce("cells", space.md_range([0..3, 0..4]), Sum, cells)?;
    assert_eq!([sum, bins.get(0)?], [Vector([12, 18]); 2]);
    Ok(())
}

#[cfg(feature = "half")]
mod halves {
    use super::*;
    use crate::harness::sizes;
    use half::{bf16, f16};

    suite!(conversions_have_the_bits_of_the_hosts);

    fn conversions_have_the_bits_of_the_hosts(space: &Subject) -> Outcome {
        // The interpreter takes only short launches.
        for step in sizes(space, 37, [1]) {
            let codes = Vec::from_iter(
                (0..=u16::MAX)
                    .step_by(step)
                    .chain([0x7bff, 0x7c00, 0x3ff, 0x7f7f]),
            );
            assert_agrees!(space, &codes, |code| {
                let wide = [
                    f16::from_bits(code).to_f32(),
                    bf16::from_bits(code).to_f32(),
                ];
                // Halfway to the next number is a tie, and a bit less or more is none.
                let near =
                    |value: f32, offset: u32| f32::from_bits(value.to_bits().wrapping_add(offset));
                let offsets = [0, 0xfff, 0x1000, 0x1001, 0x7fff, 0x8000, 0x8001, 0x40_0000];
                [
                    offsets.map(|offset| f16::from_f32(near(wide[0], offset)).to_bits().into()),
                    offsets.map(|offset| f16::from_f32(near(wide[1], offset)).to_bits().into()),
                    offsets.map(|offset| bf16::from_f32(near(wide[1], offset)).to_bits().into()),
                    offsets.map(|offset| wide[offset as usize % 2].to_bits()),
                ]
            });
        }
        let mut x = view_of(space, "x", &[f16::from_f32(1.5), f16::MAX]);
        let halve = kernel!(|i| x[i] = f16::from_f32(x[i].to_f32() / 2.0));
        parallel_for("halve", space.range(0..2), halve)?;
        assert_eq!(
            parallel_reduce("sum", space.range(0..2), Sum, kernel!(|i| x[i].to_f64()))?,
            32_752.75
        );
        Ok(())
    }
}

#[test]
#[cfg(feature = "mint")]
fn mint_types_keep_their_rows_and_columns() {
    let matrix = Matrix([[1, 2], [3, 4]]);
    let columns = mint::ColumnMatrix2::from(matrix);
    let rows = mint::RowMatrix2::from(matrix);
    assert_eq!([columns.x.y, rows.x.y], [3, 2]);
    assert_eq!([Matrix::from(columns), rows.into()], [matrix; 2]);
    let point = mint::Point3::from(Vector([1, 2, 3]));
    assert_eq!((point.z, Vector::from(point)), (3, Vector([1, 2, 3])));
}
