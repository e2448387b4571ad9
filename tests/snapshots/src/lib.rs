//! What the compiler makes of typical kernels, kept as text so that changes show in review.
//!
//! Each function in the list below launches one kernel. The file of its name in `expected` holds
//! that kernel's IR after all the passes, and then the CUDA that an H100 would run. To accept a
//! change, run `UPDATE_GOLDENFILES=1 cargo test -p snapshots` and read the diff.
//!
//! The workspace turns debug assertions off for this package, so the kernels are those of a release
//! build. Marked functions of other crates keep their overflow checks, so no kernel here calls one.
#![cfg(test)]

mod derivations;
mod indexing;
mod language;
mod proofs;
mod recorder;
mod reductions;
mod snapshot;
mod special;
mod teams;

/// Makes a test of each function, and lists their names in `NAMES`.
macro_rules! snapshots {
    ($($module:ident: [$($name:ident),* $(,)?],)*) => {
        const NAMES: &[&str] = &[$($(stringify!($name),)*)*];

        $($(
            #[test]
            fn $name() {
                snapshot::compare(stringify!($name), $module::$name);
            }
        )*)*
    };
}

snapshots! {
    indexing: [
        axpy, stencil_1d, stencil_2d, stencil_3d, periodic, guarded, clamped, gather, csr_spmv,
        matmul,
    ],
    language: [
        helper, struct_elements, large_elements, enum_match, option, closure, array, stepped_loop,
        slice_chain, while_loop, labelled_loop, device_function, complex, assertion, print,
        divisions,
    ],
    reductions: [
        dot, grid_maximum, tuple_of_reducers, own_reducer, prefix_sum, histogram, atomic_slots,
        scattered_vectors, column_major_sum,
    ],
    special: [large_matmul, large_periodic, large_wide_stencil, large_red_black],
    teams: [team_scratch, team_matvec, team_sparse, team_nested, team_scan, league_reduction],
}

#[test]
fn every_file_belongs_to_a_kernel() {
    for entry in std::fs::read_dir(snapshot::FOLDER).unwrap() {
        let path = entry.unwrap().path();
        let is_known = NAMES
            .iter()
            .any(|name| path.ends_with(snapshot::file_name(name)));
        assert!(is_known, "no kernel makes {}; delete it", path.display());
    }
}
