//! What clusters bring: launchers that bind, an MPI that knows CUDA, and tools that use MPI.

use crate::harness::*;
use kokkos::__private::companion::{allowed_cpus, reachable_cpu_count};
use kokkos::prelude::*;
use kokkos_mpi::Communicator;
use std::process::Command;

/// The output of one rank, for which `variable` names a library that is built from `source`.
fn with_library(source: &str, variable: &str, settings: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("stand_in.c"), source).unwrap();
    let built = Command::new("cc")
        .args(["-shared", "-fPIC", "-o", "stand_in.so", "stand_in.c"])
        .current_dir(&folder)
        .status();
    assert!(built.unwrap().success());
    let library = format!("{variable}={}/stand_in.so", folder.path().display());
    output_of_ranks(1, "threads", &[&["env", &library], settings].concat())
}

fn describe(world: &Communicator, space: &Space) -> Outcome {
    world.local_space()?;
    println!(
        "aware: {}, threads: {}",
        world.is_cuda_aware(),
        space.concurrency()
    );
    Ok(())
}

#[test]
fn views_of_a_gpu_are_staged_unless_the_user_opts_out() {
    if is_inside_rank() {
        return on_ranks(describe, "threads", &[]);
    }
    let aware = "int MPIX_Query_cuda_support(void) { return 1; }";
    assert!(with_library(aware, "LD_PRELOAD", &[]).contains("aware: false"));
    assert!(with_library(aware, "LD_PRELOAD", &["KOKKOS_MPI_STAGE=off"]).contains("aware: true"));
}

#[test]
fn a_tool_ends_once_and_before_mpi() {
    if is_inside_rank() {
        return on_ranks(describe, "threads", &[]);
    }
    let tool = r#"
        #include <stdio.h>
        int MPI_Finalized(int*);
        void kokkosp_init_library(void) {}
        void kokkosp_finalize_library(void) {
            int has_ended;
            MPI_Finalized(&has_ended);
            fprintf(stderr, "tool: MPI %s\n", has_ended ? "has ended" : "runs");
        }"#;
    let output = with_library(tool, "KOKKOS_TOOLS_LIBS", &[]);
    assert!(output.contains("tool: MPI runs"), "{output}");
    assert_eq!(output.matches("tool: MPI").count(), 1);
}

#[test]
fn a_rank_that_is_bound_to_one_core_warns_once() {
    if is_inside_rank() {
        return on_ranks(describe, "threads", &[]);
    }
    let cpu = allowed_cpus()[0].to_string();
    let warnings = |prefix: &[&str]| {
        let output = output_of_ranks(1, "threads", prefix);
        output.matches("--bind-to none").count()
    };
    assert_eq!(
        warnings(&["taskset", "-c", &cpu]),
        usize::from(reachable_cpu_count() > 1)
    );
    assert_eq!(
        warnings(&["env", "OMP_NUM_THREADS=1", "taskset", "-c", &cpu]),
        0
    );
    assert_eq!(warnings(&[]), 0);
}
