//! The fixed cost of each kind of call, on `Space::auto()`.

use criterion::{Criterion, criterion_group, criterion_main};
use kokkos::prelude::*;

fn calls(criterion: &mut Criterion) {
    let space = Space::auto().unwrap();
    let [part] = partition_space(&space, [1]).unwrap();
    let n = 64;
    let x = View::<f64>::zeros(&space, "x", [n]).unwrap();
    let mut y = View::<f64>::zeros(&space, "y", [n]).unwrap();
    for (name, instance) in [("whole", &space), ("part", &part)] {
        let mut group = criterion.benchmark_group(format!("{}/{name}", space.name()));
        group.bench_function("parallel_for", |bencher| {
            bencher.iter(|| {
                parallel_for("add", instance.range(0..n), kernel!(|i| y[i] += x[i])).unwrap()
            });
        });
        group.bench_function("parallel_reduce", |bencher| {
            bencher.iter(|| {
                parallel_reduce("sum", instance.range(0..n), Sum, kernel!(|i| x[i])).unwrap()
            });
        });
        group.bench_function("deep_copy", |bencher| {
            bencher.iter(|| deep_copy(instance, &mut y, &x).unwrap())
        });
    }
}

criterion_group!(benches, calls);
criterion_main!(benches);
