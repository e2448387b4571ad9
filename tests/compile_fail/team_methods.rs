//! Changes that only rustc can see, since they hide behind `&mut self`.
use kokkos::prelude::*;

#[derive(Clone, Copy, Element)]
struct Count(u32);

#[kokkos::function]
impl Count {
    fn raise(&mut self) {
        self.0 += 1;
    }
}

fn hidden(counts: &mut View<Count>) {
    let _local = team_kernel!(|team, _| {
        let mut count = Count(0);
        team.for_each(0..4, |_| count.raise());
    });
    let _element = team_kernel!(|team, r| {
        counts[r] = Count(0);
        team.for_each(0..4, |_| counts[r].raise());
    });
    let _loaded = kernel!(|i| {
        counts.store(0, Count(0));
        counts[i].raise();
    });
}

fn main() {}
