//! What a kernel takes from its surroundings.

use crate::harness::*;
use kokkos::prelude::*;

struct Mesh {
    x: View<f64>,
    spacing: (f64, u8),
}

struct Solver {
    mesh: Mesh,
    u: View<f64>,
    name: String,
}

impl Solver {
    fn step(&mut self, space: &Subject) -> Outcome {
        let all = space.range(0..self.u.len());
        parallel_for(
            &self.name,
            all,
            kernel!(|i| self.u[i] += self.mesh.x[i] * self.mesh.spacing.0),
        )
    }
}

fn fields_are_captured_one_by_one(space: &Subject) -> Outcome {
    let mesh = Mesh {
        x: view_of(space, "x", &[2.0, 4.0]),
        spacing: (0.5, 0),
    };
    let mut solver = Solver {
        mesh,
        u: view_of(space, "u", &[1.0, 1.0]),
        name: "step".into(),
    };
    solver.step(space)?;
    assert_eq!(solver.u.to_vec()?, [2.0, 3.0]);
    Ok(())
}

fn values_are_copied_when_the_kernel_is_made(space: &Subject) -> Outcome {
    let (mut scale, mut weights, flags) = (2u8, [1i64, 10, 100], (true, 3u16, ()));
    let (reference, index) = (&7i64, view_of(space, "index", &[2u8, 0, 1]));
    let weigh = kernel!(|i| if flags.0 {
        scale as i64 * weights[index[i] as usize] + weights[i] + *reference
    } else {
        0
    });
    (scale, weights[0]) = (0, 0);
    assert_eq!(
        parallel_reduce("weigh", space.range(0..3), Sum, weigh)?,
        222 + 111 + 21
    );
    assert_eq!((scale, weights[0]), (0, 0));
    Ok(())
}

const TABLE: [(u8, f32); 3] = [(1, 0.1), (2, f32::INFINITY), (3, -0.0)];
static OFFSET: i64 = -5;
const COUNT: usize = 3;

#[allow(non_snake_case)]
fn capitalised_names_may_be_constants_or_variables(space: &Subject) -> Outcome {
    let A = view_of(space, "A", &[10i64, 20, 30]);
    for N in [1i64, 2] {
        let total = kernel!(|i| {
            let T = [N; COUNT];
            (
                A[i] * T[i] + OFFSET + TABLE[COUNT - 1 - i].0 as i64,
                TABLE[i].1.min(f32::MAX),
            )
        });
        assert_eq!(
            parallel_reduce("total", space.range(0..COUNT), (Sum, Max), total)?,
            (60 * N - 9, f32::MAX)
        );
    }
    Ok(())
}

fn untyped_literals_take_the_type_that_rust_infers(space: &Subject) -> Outcome {
    let (x, gain) = (view_of(space, "x", &[16_777_216.0f32, 0.3]), 0.1);
    let mut y = View::zeros(space, "y", [2])?;
    parallel_for(
        "infer",
        space.range(0..2),
        kernel!(|i| {
            let one = 1.0;
            y[i] = (x[i] + one - x[i]) * gain;
        }),
    )?;
    assert_eq!(y.to_vec()?, [0.0, (0.3f32 + 1.0 - 0.3) * 0.1]);
    Ok(())
}

fn one_generic_kernel_serves_every_type(space: &Subject) -> Outcome {
    fn axpy<T: Scalar>(
        space: &impl ExecutionSpace,
        a: T,
        x: &ViewRef<T>,
        y: &mut ViewRef<T>,
    ) -> Outcome {
        parallel_for(
            "axpy",
            space.range(0..x.len()),
            kernel!(|i: usize| y[i] += a * x[i] + T::lit(1.5) - T::ONE),
        )
    }
    fn norm<T: Real>(space: &Subject, x: std::sync::Arc<View<T>>) -> kokkos::Result<T> {
        parallel_reduce(
            "norm",
            space.range(0..x.len()),
            Sum,
            kernel!(|i| -> T { x[i].abs().powi(2) }),
        )
        .map(T::sqrt)
    }
    let (mut real, mut whole) = (
        view_of(space, "real", &[0.5f32, 1.5]),
        view_of(space, "whole", &[1u8]),
    );
    axpy(space, 2.0, &view_of(space, "x", &[1.0, -3.0]), &mut real)?;
    axpy(space, 2, &view_of(space, "x", &[4]), &mut whole)?;
    assert_eq!((norm(space, real.into())?, whole.get(0)?), (5.0, 9));
    Ok(())
}

#[derive(Clone, Copy, kokkos::Capture)]
struct Disguise(u8);

static SHORT: std::sync::OnceLock<Span<'static, f64, 1>> = std::sync::OnceLock::new();

impl std::ops::Deref for Disguise {
    type Target = Span<'static, f64, 1>;

    fn deref(&self) -> &Self::Target {
        SHORT.get().unwrap()
    }
}

#[test]
fn a_span_behind_deref_keeps_its_checks() -> Outcome {
    let space = Threads::with_threads(1)?;
    let span = Box::leak(Box::new(view_of(&space, "short", &[1.0; 3]))).host()?;
    SHORT.get_or_init(|| span);
    let disguise = Disguise(0);
    let sum = |len| {
        parallel_reduce(
            "overrun",
            space.range(0..len),
            Sum,
            kernel!(|i| disguise[i]),
        )
    };
    assert_eq!(sum(3)?, 3.0);
    assert_error(sum(4), kokkos::ErrorKind::Fault, &["`short`", "extent 3"]);
    Ok(())
}

suite!(
    fields_are_captured_one_by_one,
    values_are_copied_when_the_kernel_is_made,
    capitalised_names_may_be_constants_or_variables,
    untyped_literals_take_the_type_that_rust_infers,
    one_generic_kernel_serves_every_type,
);
