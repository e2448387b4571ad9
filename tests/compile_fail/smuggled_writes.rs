//! Each way in which a slice, a closure or a subview could carry a racing write past the write rule.
//! These are the ones that the macro itself sees.
use kokkos::prelude::*;
use kokkos::{Offsets, Result};

#[kokkos::function]
fn clear(items: &mut [u32]) {
    items.fill(0);
}

#[kokkos::function]
fn clear_line(mut line: SpanMut<u32>) {
    line[0] = 0;
}

#[kokkos::function]
fn visit(mut visit: impl FnMut(usize)) {
    visit(0);
}

fn slices(x: &mut ViewRef<u32>, offsets: &Offsets) -> Result<()> {
    let _ = kernel!(|i| clear(&mut x[i..i + 2]));
    let _ = kernel!(|i| x[i] = x[..].iter().sum());
    let _ = kernel!(|i| x[i] = x.iter().sum());
    let mut rows = x.rows_mut(offsets)?;
    let _ = kernel!(|i| clear(&mut rows[i + 1]));
    let _ = kernel!(|i| rows[i][0] = rows[i + 1][0]);
    let _ = kernel!(|i| rows[0][i] = 1);
    let _ = kernel!(|i| {
        rows[i].copy_from_slice(&rows[i - 1]);
    });
    let _ = kernel!(|i, j| rows[i][j] = 1);
    Ok(())
}

fn closures(x: &mut ViewRef<u32>) {
    let _ = kernel!(|_| visit(|k| x[k] = 1));
    let _ = kernel!(|i| visit(|i| x[i] = 1));
    let _ = kernel!(|I| {
        const I: usize = 0;
        x[I] = 1;
    });
    let _ = kernel!(|i| x[i] = (0..3).map(|k| x[k]).sum());
    let _ = team_kernel!(|team, r| {
        let mut total = 0;
        team.for_each(0..3, |c| visit(|k| total += k + c));
        x[r] = total as u32;
    });
}

fn subviews(u: &mut ViewRef<u32, 2>) {
    let _ = kernel!(|i| clear_line(u.slice_mut((i + 1, ..))));
    let _ = kernel!(|i| u.slice_mut((i..i + 1, ..))[[0, 0]] = 1);
    let _ = kernel!(|i| u[[i, 0]] = u.slice((.., i))[0]);
    let _ = kernel!(|i| u[[i, 0]] = u.slice(1..)[[i, 0]]);
    let _ = team_kernel!(|team, r| clear_line(u.slice_mut((r, ..))));
    let _ = team_kernel!(|team, r| team.for_each(0..3, |c| clear_line(u.slice_mut((r, c..)))));
}

fn teams(x: &mut ViewRef<u32>, offsets: &Offsets) -> Result<()> {
    let mut rows = x.rows_mut(offsets)?;
    let _ = team_kernel!(|team, r| team.for_each(0..3, |c| rows[r][c + 1] = 1));
    let _ = team_kernel!(|team, r| team.for_each(0..3, |c| rows[r][c] = rows[r][0]));
    let _ = team_kernel!(|team, r| team.for_each(0..3, |c| clear(&mut rows[r][c..])));
    let _ = team_kernel!(|team, r| for item in rows[r].iter_mut() {
        *item = 1;
    });
    Ok(())
}

fn main() {}
