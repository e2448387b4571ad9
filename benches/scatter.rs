//! A `ScatterSum` beside plain `atomic_add`, in microseconds.
//!
//! `cargo bench --bench scatter -- [--tiny]` prints both times and their ratio for each case. In the
//! order `near`, neighbouring terms go to neighbouring cells, as those of sorted particles do. The
//! terms are below 1, and the sums are told that they are below 1, or below a million if `loose`.

#[path = "common/suite.rs"]
#[allow(dead_code, reason = "this needs only `Scale`")]
mod suite;
#[path = "common/timing.rs"]
#[allow(dead_code, reason = "this needs only `median`")]
mod timing;

use kokkos::prelude::*;
use kokkos::{Result, ScatterSum};
use suite::Scale;

const SAMPLES: usize = 5;

fn compare<T: Real>(space: &Space, len: usize, cells: usize, is_near: bool) -> Result<()> {
    let mut cell = View::<u32>::zeros(space, "cell", [len])?;
    let mut term = View::<T>::zeros(space, "term", [len])?;
    let draw = kernel!(|i| {
        let mut random = Random::new(1, i as u64);
        let anywhere = random.next_u32() as usize;
        let nearby = i * cells / len + anywhere % 8;
        cell[i] = (if is_near { nearby } else { anywhere } % cells) as u32;
        term[i] = random.uniform::<T>() * random.uniform::<T>();
    });
    parallel_for("draw", space.range(0..len), draw)?;

    let mut plain = View::<T>::zeros(space, "plain", [cells])?;
    let plain_time = timing::median(space, SAMPLES, 1, || {
        let add = kernel!(|i| {
            plain.atomic_add(cell[i], term[i]);
        });
        parallel_for("plain", space.range(0..len), add)
    })?;
    let order = if is_near { "near" } else { "random" };
    let float = std::any::type_name::<T>();
    print!("{float} {order:<6} {cells:>9} {plain_time:>9.0}");
    for largest in [1.0, 1e6] {
        let mut sums = ScatterSum::new(space, "sums", [cells], T::lit(largest))?;
        let time = timing::median(space, SAMPLES, 1, || {
            let add = kernel!(|i| sums.atomic_add(cell[i], term[i]));
            parallel_for("exact", space.range(0..len), add)
        })?;
        print!(" {time:>9.0} {:5.2}", time / plain_time);
    }
    println!();
    Ok(())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let space = &Space::auto()?;
    let (len, most_cells) = match Scale::from_arguments(space)? {
        Scale::Gpu => (1 << 25, 1 << 26),
        Scale::Cpu => (1 << 23, 1 << 24),
        Scale::Tiny => (1 << 14, 1 << 12),
    };
    println!("# type, order, cells, plain, sums and ratio, loose sums and ratio");
    for is_near in [false, true] {
        let sizes = [
            16,
            256,
            1 << 12,
            1 << 15,
            1 << 18,
            1 << 20,
            1 << 22,
            1 << 24,
            1 << 26,
        ];
        for cells in sizes.into_iter().filter(|&cells| cells <= most_cells) {
            compare::<f64>(space, len, cells, is_near)?;
            compare::<f32>(space, len, cells, is_near)?;
        }
    }
    Ok(())
}
