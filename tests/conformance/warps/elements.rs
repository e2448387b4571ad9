//! Structs and arrays as elements, which move in wide accesses, and which a warp stores together.

use super::{Outcome, Subject};
use kokkos::prelude::*;
use std::array::from_fn;

const LEN: usize = 333;

/// Stores arrays of `N` numbers: all of a view, a part that starts at an odd element, a column, and
/// only some.
fn arrays_land_in_their_places<T: Real, const N: usize>(space: &Subject) -> Outcome {
    let element = |at: usize| from_fn::<T, N, _>(|k| T::lit((at * N + k) as f64));
    let old = Vec::from_iter((0..2 * LEN).map(element));
    let from = View::from_slice(space, "from", [2 * LEN], &old)?;
    for (start, stride, skipped) in [(0, 1, LEN), (3, 1, LEN), (1, 2, LEN), (0, 1, 70)] {
        let mut whole = View::from_slice(space, "to", [2 * LEN], &old)?;
        let mut pairs = whole.reshape_mut([2 * LEN / stride, stride])?;
        let mut to = pairs.slice_mut((start / stride.., start % stride))?;
        let reverse = kernel!(|i| if i != skipped {
            to[i] = from[2 * LEN - 1 - i];
        });
        parallel_for("reverse", space.range(0..LEN), reverse)?;

        let mut expected = old.clone();
        for i in (0..LEN).filter(|&i| i != skipped) {
            expected[start + i * stride] = element(2 * LEN - 1 - i);
        }
        assert!(
            whole.to_vec()? == expected,
            "{N} {start} {stride} {skipped}"
        );
    }
    Ok(())
}

fn whole_elements_land_in_their_places(space: &Subject) -> Outcome {
    arrays_land_in_their_places::<f64, 4>(space)?;
    arrays_land_in_their_places::<f32, 7>(space)?;
    arrays_land_in_their_places::<f64, 16>(space)
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Particle {
    kind: u8,
    x: [f64; 2],
    v: [f64; 2],
    mass: f64,
}

#[kokkos::function]
fn advance(x: &mut [f64; 2], v: [f64; 2]) {
    *x = [x[0] + v[0], x[1] + v[1]];
}

fn particles(len: usize) -> Vec<Particle> {
    let particle = |at: usize| Particle {
        kind: (at % 50) as u8,
        x: [at as f64, 0.5],
        v: [1.0, -(at as f64)],
        mass: 2.0,
    };
    (0..len).map(particle).collect()
}

fn fields_are_updated_in_place(space: &Subject) -> Outcome {
    let old = particles(5 * LEN);
    let mut expected = old.clone();
    for (at, particle) in expected.iter_mut().enumerate() {
        if at % LEN < 2 || at / LEN == 3 {
            continue;
        }
        particle.v = from_fn(|d| particle.v[d] + particle.mass * particle.x[d]);
        if particle.kind != 7 {
            advance(&mut particle.x, particle.v);
        }
    }
    for layout in [Layout::Right, Layout::Left] {
        let mut p = View::zeros_with(space, "p", [5, LEN], layout)?;
        deep_copy(
            space,
            &mut p,
            &*View::from_slice(space, "old", [5, LEN], &old)?,
        )?;
        let push = kernel!(|j, i| {
            if j == 3 {
                return;
            }
            for d in 0..2 {
                p[[j, i]].v[d] += p[[j, i]].mass * p[[j, i]].x[d];
            }
            if p[[j, i]].kind == 7 {
                return;
            }
            let v = p[[j, i]].v;
            advance(&mut p[[j, i]].x, v);
        });
        parallel_for("push", space.md_range([0..5, 2..LEN]), push)?;
        assert!(p.to_vec()? == expected, "{layout:?}");
    }
    Ok(())
}

fn an_element_is_not_touched_before_its_guard(space: &Subject) -> Outcome {
    let old = particles(LEN);
    let mut p = View::from_slice(space, "p", [LEN], &old)?;
    let swap = kernel!(|i| for d in 0..2 {
        if i >= p.len() {
            return;
        }
        (p[i].x[d], p[i].v[d]) = (p[i].v[d], p[i].x[d]);
    });
    parallel_for("swap", space.range(0..LEN + 40), swap)?;
    let is_swapped = |(new, old): (&Particle, &Particle)| (new.x, new.v) == (old.v, old.x);
    assert!(p.to_vec()?.iter().zip(&old).all(is_swapped));

    let overrun = kernel!(|i| for d in 0..2 {
        p[i].x[d] += p[i].v[d];
    });
    let outcome = parallel_for("overrun", space.range(0..LEN + 1), overrun);
    let message = outcome.and_then(|()| p.to_vec()).unwrap_err().to_string();
    assert!(message.contains("index 333"), "{message}");
    Ok(())
}

suite!(
    whole_elements_land_in_their_places,
    fields_are_updated_in_place,
    an_element_is_not_touched_before_its_guard,
);
