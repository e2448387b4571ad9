//! The ways past the write rule that rustc's check of borrows refuses.
use kokkos::prelude::*;
use kokkos::{HashSet, Offsets, Result};

fn held_around_a_loop(u: &mut ViewRef<u32, 2>) {
    let _ = team_kernel!(|team, r| {
        let line = u.slice((r, ..));
        team.for_each(0..3, |c| u[[r, c]] = line[c + 1]);
    });
}

fn iterator_shared_by_a_team(x: &mut ViewRef<usize, 2>) {
    let _ = team_kernel!(|team, r| {
        let mut items = 0..9;
        team.for_each(0..3, |c| x[[r, c]] = items.next().unwrap());
    });
}

fn rows_and_their_values(x: &mut ViewRef<u32>, offsets: &Offsets) -> Result<()> {
    let mut rows = x.rows_mut(offsets)?;
    let _ = kernel!(|i| rows[i][0] = x[i]);
    Ok(())
}

fn searched_while_it_grows(set: &mut HashSet<usize>) {
    let inserter = set.inserter();
    let _ = kernel!(|i| inserter.insert(i) && set.contains(i + 1));
}

fn main() {}
