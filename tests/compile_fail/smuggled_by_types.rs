//! The ways past the write rule that only types can tell from harmless code.
use kokkos::prelude::*;
use kokkos::{Offsets, Result, RowsMut};
use std::ops::{Index, IndexMut};

#[kokkos::function]
fn clear(items: &mut [u32]) {
    items.fill(0);
}

#[kokkos::function]
trait Clear {
    fn clear(&mut self);
}

#[kokkos::function]
impl Clear for [u32; 2] {
    fn clear(&mut self) {
        *self = [0; 2];
    }
}

#[derive(Clone, Copy, Element)]
struct Collapsed(u32);

#[kokkos::function]
impl Index<usize> for Collapsed {
    type Output = u32;

    fn index(&self, _: usize) -> &u32 {
        &self.0
    }
}

#[kokkos::function]
impl IndexMut<usize> for Collapsed {
    fn index_mut(&mut self, _: usize) -> &mut u32 {
        &mut self.0
    }
}

#[derive(Capture)]
struct Holder<'a> {
    rows: RowsMut<'a, u32>,
}

fn methods(x: &mut ViewRef<u32>, pairs: &mut ViewRef<[u32; 2]>, offsets: &Offsets) -> Result<()> {
    let mut rows = x.rows_mut(offsets)?;
    let _ = kernel!(|i| rows[i / 2].fill(0));
    let _ = kernel!(|i| {
        rows[i / 2].sort_unstable();
    });
    let _ = kernel!(|i| rows[i].fill(rows[i + 1].len() as u32));
    let _ = kernel!(|i| rows[i / 2].iter_mut().for_each(|item| *item = 0));
    let _ = kernel!(|i| pairs[i / 2].clear());
    let _ = device_fn!(|k: usize| rows[k].fill(0));
    Ok(())
}

fn subviews(u: &mut ViewRef<u32, 2>) {
    let _ = kernel!(|i| {
        let cuts = (i / 2, ..);
        u.slice_mut(cuts)[0] = 1;
    });
}

fn teams(x: &mut ViewRef<u32>, own: &mut ViewRef<Collapsed>, offsets: &Offsets) -> Result<()> {
    let mut rows = x.rows_mut(offsets)?;
    let _ = team_kernel!(|team, r| clear(&mut rows[r]));
    let _ = team_kernel!(|team, r| {
        rows[r].fill(0);
    });
    let _ = team_kernel!(|team, r| team.for_each(0..3, |c| own[r][c] = 1));
    Ok(())
}

fn main() {}
