//! The throughput of each pattern, on `Space::auto()`.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kokkos::prelude::*;

const SIDE: usize = 1024;
const LEN: usize = SIDE * SIDE;

fn patterns(criterion: &mut Criterion) {
    let space = &Space::auto().unwrap();
    let vector = |label| View::<f64>::zeros(space, label, [LEN]).unwrap();
    let square = |label| View::<f64, 2>::zeros(space, label, [SIDE; 2]).unwrap();
    let (mut x, mut y, u, mut v) = (vector("x"), vector("y"), square("u"), square("v"));
    let mut bins = View::<u32>::zeros(space, "bins", [100]).unwrap();
    parallel_for(
        "draw",
        space.range(0..LEN),
        kernel!(|i| x[i] = Random::new(1, i as u64).uniform()),
    )
    .unwrap();

    let mut group = criterion.benchmark_group(space.name());
    group.throughput(Throughput::Elements(LEN as u64));
    let mut bench = |name: &str, work: &mut dyn FnMut() -> kokkos::Result<()>| {
        group.bench_function(name, |bencher| {
            bencher.iter(|| work().and_then(|()| space.fence()).unwrap())
        });
    };
    let all = || space.range(0..LEN);
    bench("for", &mut || {
        parallel_for("scale", all(), kernel!(|i| y[i] = 2.0 * x[i]))
    });
    bench("reduce", &mut || {
        parallel_reduce("sum", all(), Sum, kernel!(|i| x[i])).map(drop)
    });
    bench("scan", &mut || {
        parallel_scan(
            "scan",
            all(),
            Sum,
            kernel!(|i| x[i]),
            Scan::Inclusive,
            &mut y,
        )
        .map(drop)
    });
    bench("grid", &mut || {
        let slope = kernel!(|i, j| v[[i, j]] = u[[i - 1, j]] - u[[i, j - 1]]);
        parallel_for("slope", space.md_range([1..SIDE, 1..SIDE]), slope)
    });
    bench("teams", &mut || {
        let row = team_kernel!(|team, r| y[r] = team.reduce(0..SIDE, Sum, |c| u[[r, c]]));
        parallel_for("rows", space.teams(SIDE), row)
    });
    bench("atomics", &mut || {
        let count = kernel!(|i| {
            bins.atomic_add((x[i] * 100.0) as usize, 1);
        });
        parallel_for("count", all(), count)
    });
    bench("sort", &mut || {
        deep_copy(space, &mut y, &x).and_then(|()| sort(space, &mut y))
    });
}

criterion_group!(benches, patterns);
criterion_main!(benches);
