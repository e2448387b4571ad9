//! Environment variables, as people really spell them.

use crate::child::{assert_mentions, stderr_of, stderr_under};
use crate::{ON_THREADS, sum_on_auto};

const NO_GPU: (&str, &str) = ("CUDA_VISIBLE_DEVICES", "");

#[test]
fn back_ends_have_their_usual_names() {
    let expected = [
        ("OpenMP", "Threads 3 "),
        ("cpu", "Threads 3 "),
        ("Auto", "Threads 3 "),
        ("Serial", "Threads 1 "),
        ("gpu", "Unavailable: cannot use GPU 0"),
    ];
    for (name, start) in expected {
        let variables = [
            NO_GPU,
            ("KOKKOS_NUM_THREADS", "3"),
            ("KOKKOS_BACKEND", name),
        ];
        let stderr = stderr_of(&variables, sum_on_auto);
        assert!(stderr.starts_with(start), "{name}: {stderr}");
    }
}

#[test]
fn the_threads_of_openmp_count_unless_ours_are_set() {
    for (openmp, ours, threads) in [("1", "", 1), ("5, 2", "", 5), ("1", "3", 3), ("0", "3", 3)] {
        let variables = [
            ON_THREADS,
            ("OMP_NUM_THREADS", openmp),
            ("KOKKOS_NUM_THREADS", ours),
        ];
        let stderr = stderr_of(&variables, sum_on_auto);
        assert!(
            stderr.starts_with(&format!("Threads {threads} ")),
            "{stderr}"
        );
    }
    let stderr = stderr_of(&[ON_THREADS, ("OMP_NUM_THREADS", "0")], sum_on_auto);
    assert_mentions(&stderr, &["ignoring", "OMP_NUM_THREADS", " gives "]);
}

#[test]
fn on_and_off_mean_what_they_say() {
    for (word, is_on) in [("ON", true), ("1", true), ("false", false), ("0", false)] {
        let folder = tempfile::tempdir().unwrap();
        let prefix = format!("cd '{}'; exec", folder.path().display());
        let switches = ["KOKKOS_PROFILE", "KOKKOS_TRACE", "KOKKOS_SIMD"].map(|name| (name, word));
        let stderr = stderr_under(
            &prefix,
            &[&switches[..], &[ON_THREADS]].concat(),
            sum_on_auto,
        );
        assert!(stderr.starts_with("Threads"), "{stderr}");
        assert_eq!(stderr.lines().count() > 1, is_on, "{stderr}");

        let files = Vec::from_iter(std::fs::read_dir(&folder).unwrap().flatten());
        assert_eq!(files.len(), usize::from(is_on));
        for file in files {
            assert!(
                file.file_name()
                    .to_string_lossy()
                    .starts_with("kokkos-trace-")
            );
        }
    }
}
