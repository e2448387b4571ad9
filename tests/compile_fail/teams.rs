use kokkos::prelude::*;

fn races(y: &mut View<f64>, a: &mut View<f64, 2>) {
    let _other_team = team_kernel!(|team, r| team.for_each(0..4, |c| a[[c, 0]] = r as f64));
    let _every_lane = team_kernel!(|team, r| team.for_each(0..4, |c| y[r] += c as f64));
    let _neighbour = team_kernel!(|team, r| team.for_each(0..4, |c| a[[r, c]] = a[[r, c + 1]]));
    let _nested = team_kernel!(|team, r| team.for_each(0..4, |c| team.for_each(0..4, |_| a[[r, c]] += 1.0)));
    let _local = team_kernel!(|team, r| {
        let mut sum = 0.0;
        team.for_each(0..4, |c| sum += a[[r, c]]);
    });
    let _scratch = team_kernel!(|team, _| {
        let mut s = team.scratch([4], 0);
        team.for_each(0..4, |c| s[c / 2] = 1);
    });
    let _mixed = kernel!(|i| y[i] = y.atomic_add(0, 1.0));
}

fn misuses(y: &mut View<f64>) {
    let _extents = team_kernel!(|team, r| {
        let _s = team.scratch([r], 0);
    });
    let _deep = team_kernel!(|team, _| team.for_each(0..1, |_| team.for_each(0..1, |_| team.for_each(0..1, |_| {}))));
    let _whole = team_kernel!(|team, _| drop(team));
    let _inclusive = team_kernel!(|team, _| team.for_each(0..=3, |_| {}));
    let _borrow = team_kernel!(|team, r| {
        let own = &mut y[r];
        *own += 1.0;
    });
}

fn main() {}
