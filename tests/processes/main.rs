//! What needs a process of its own: environment variables, stderr, and the exit.

mod bad_days;
mod child;
mod forks;
mod gpu_check;
mod growth;
mod observers;
mod predictions;
mod settings;
#[cfg(feature = "cuda")]
mod stand_in;
mod thread_state;
mod workloads;

use child::{assert_mentions, stderr_of};
use kokkos::prelude::*;
use std::sync::OnceLock;

const ON_THREADS: (&str, &str) = ("KOKKOS_BACKEND", "threads");

fn sum_on_auto() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let n = 300_007;
    let mut x = View::<f32>::zeros(&space, "x", [n])?;
    parallel_for(
        "x",
        space.range(0..n),
        kernel!(|i| x[i] = (i as f32).sqrt().mul_add(0.1, 0.3)),
    )?;
    let sum = parallel_reduce("sum", space.range(0..n), Sum, kernel!(|i| x[i] * 0.7 + 0.1))?;
    eprintln!("{} {} gives {sum}", space.name(), space.concurrency());
    Ok(())
}

#[test]
fn nonsense_variables_are_named_with_their_cure() {
    let cases = [
        ("KOKKOS_BACKEND", "opencl", "`threads` or `cuda`"),
        ("KOKKOS_CHECK_CUDA", "2", "1 or 0"),
        ("KOKKOS_CHECK_CUDA", "maybe", "yes/no"),
        ("KOKKOS_DEVICE_ID", "-1", "ordinal"),
        ("KOKKOS_NUM_THREADS", "0", "from 1"),
        ("KOKKOS_NUM_THREADS", "many", "from 1"),
        ("KOKKOS_NUM_THREADS", "99999999999999999999", "from 1"),
        ("KOKKOS_SIMD", "sse9", "`avx2`"),
    ];
    for (name, value, cure) in cases {
        assert_mentions(
            &stderr_of(&[ON_THREADS, (name, value)], sum_on_auto),
            &["Environment", name, value, cure],
        );
    }
}

#[test]
fn threads_and_instruction_sets_do_not_change_the_bits() {
    let sums = [
        ("1", "baseline"),
        (" 3 ", "AVX2"),
        ("16", "avx512"),
        ("5", ""),
    ]
    .map(|(threads, simd)| {
        let stderr = stderr_of(
            &[
                ON_THREADS,
                ("KOKKOS_NUM_THREADS", threads),
                ("KOKKOS_SIMD", simd),
            ],
            sum_on_auto,
        );
        stderr
            .strip_prefix(&format!("Threads {} gives ", threads.trim()))
            .expect(&stderr)
            .to_owned()
    });
    assert!(sums.iter().all(|sum| *sum == sums[0]), "{sums:?}");
}

#[test]
fn without_a_gpu_auto_is_quiet_and_asking_for_one_is_an_error() {
    let hidden = ("CUDA_VISIBLE_DEVICES", "");
    assert!(stderr_of(&[hidden], sum_on_auto).starts_with("Threads"));
    for request in [("KOKKOS_BACKEND", "CUDA"), ("KOKKOS_DEVICE_ID", "0")] {
        assert_mentions(
            &stderr_of(&[hidden, request], sum_on_auto),
            &["Unavailable", "GPU 0", "KOKKOS_BACKEND=threads"],
        );
    }
}

fn leave_faults() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let (mut read, mut unread) = (
        View::<usize>::zeros(&space, "read", [1])?,
        View::<usize>::zeros(&space, "unread", [1])?,
    );
    parallel_for("noticed", space.range(0..1), kernel!(|i| read[i] /= i))?;
    parallel_for("forgotten", space.range(0..1), kernel!(|i| unread[i] /= i))?;
    assert!(read.get(0).is_err());
    Ok(())
}

fn check_uncollected_faults(backend: &str) {
    let stderr = stderr_of(&[("KOKKOS_BACKEND", backend)], leave_faults);
    assert_mentions(&stderr, &["forgotten", "divide by zero", "main.rs"]);
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
}

fn print_lines() -> kokkos::Result<()> {
    let space = Space::auto()?;
    let x = View::from_slice(&space, "x", [3], &[0.1f32, 1e20, f32::NAN])?;
    parallel_for(
        "print",
        space.range(0..3),
        kernel!(|i| eprintln!("{i:02} {} {:?} {{}}", x[i], (i == 1, [x[i]; 1]))),
    )?;
    space.fence()
}

fn check_printing(backend: &str) {
    let stderr = stderr_of(&[("KOKKOS_BACKEND", backend)], print_lines);
    let mut lines = Vec::from_iter(stderr.lines());
    lines.sort();
    assert_eq!(
        lines,
        [
            "00 0.1 (false, [0.1]) {}",
            "01 100000000000000000000 (true, [1e20]) {}",
            "02 NaN (false, [NaN]) {}"
        ]
    );
}

#[test]
fn kernels_print_as_rust_does() {
    check_printing("threads");
}

fn outlive_everything() -> kokkos::Result<()> {
    static KEPT: OnceLock<(View<u8>, View<u8>, Space)> = OnceLock::new();
    let space = Space::auto()?;
    let survivors = [
        View::<u8>::zeros(&space, "own", [9])?,
        View::pinned(&space, "pinned", [9])?,
    ];
    drop(space);
    eprintln!("{:?}", survivors.map(|view| view.get(8)));

    let [part] = partition_space(&Space::auto()?, [1])?;
    let (mut own, pinned) = (
        View::zeros(&part, "own", [1 << 24])?,
        View::pinned(&part, "pinned", [1 << 24])?,
    );
    (0..20).try_for_each(|_| deep_copy(&part, &mut own, &pinned))?;
    KEPT.get_or_init(|| (own, pinned, part));
    Ok(())
}

fn check_clean_exit(backend: &str) {
    assert_eq!(
        stderr_of(&[("KOKKOS_BACKEND", backend)], outlive_everything),
        "[Ok(0), Ok(0)]\n"
    );
}

#[test]
fn only_an_uncollected_fault_is_printed() {
    check_uncollected_faults("threads");
}

#[test]
fn views_outlive_their_spaces_and_sit_in_statics() {
    check_clean_exit("threads");
}

#[test]
fn other_panics_still_reach_the_programs_hook() {
    let stderr = stderr_of(&[], || {
        std::panic::set_hook(Box::new(|info| eprintln!("hooked: {info}")));
        let _space = Threads::with_threads(1)?;
        assert!(std::panic::catch_unwind(|| panic!("mine")).is_err());
        Ok(())
    });
    assert_mentions(&stderr, &["hooked", "mine"]);
}

#[cfg(feature = "cuda")]
mod with_cuda {
    use super::*;

    #[test]
    fn a_wrong_nvrtc_path_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let junk = folder.path().join("libnvrtc.so");
        let load = || kokkos::__private::backend::OfflineCompiler::shared().map(drop);
        for path in [folder.path(), &junk, &junk, folder.path()] {
            let path = path.to_str().unwrap();
            assert_mentions(
                &stderr_of(&[("KOKKOS_NVRTC", path)], load),
                &["Environment", "KOKKOS_NVRTC", path],
            );
            std::fs::write(&junk, "not a library").unwrap();
        }
    }

    #[test]
    #[ignore = "needs a CUDA GPU"]
    fn kernels_print_as_rust_does_on_cuda() {
        check_printing("cuda");
    }

    #[test]
    #[ignore = "needs a CUDA GPU"]
    fn only_an_uncollected_fault_is_printed_on_cuda() {
        check_uncollected_faults("cuda");
    }

    #[test]
    #[ignore = "needs a CUDA GPU"]
    fn views_outlive_their_spaces_and_sit_in_statics_on_cuda() {
        check_clean_exit("cuda");
    }

    #[test]
    #[ignore = "needs a CUDA GPU"]
    fn any_state_of_the_disk_cache_gives_the_cpus_bits_on_cuda() {
        let sum = |variables: &[(&str, &str)]| {
            stderr_of(variables, sum_on_auto)
                .split_once("gives")
                .map(|(space, sum)| (space[..4].to_owned(), sum.to_owned()))
        };
        let expected = Some(("Cuda".to_owned(), sum(&[ON_THREADS]).unwrap().1));
        let folder = tempfile::tempdir().unwrap();
        let in_folder = [("KOKKOS_CACHE_DIR", folder.path().to_str().unwrap())];
        let files = || {
            Vec::from_iter(
                std::fs::read_dir(&folder)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            )
        };
        let times = || {
            Vec::from_iter(
                files()
                    .iter()
                    .map(|file| file.metadata().unwrap().modified().unwrap()),
            )
        };

        assert_eq!(sum(&in_folder), expected);
        let first_times = times();
        assert_eq!((sum(&in_folder), first_times.len()), (expected.clone(), 2));
        assert_eq!(times(), first_times, "the second run compiled again");
        files()
            .iter()
            .for_each(|file| std::fs::write(file, [7; 5000]).unwrap());
        assert_eq!(sum(&in_folder), expected);
        assert_eq!(sum(&[("KOKKOS_CACHE_DIR", "/dev/null/cache")]), expected);
    }
}
