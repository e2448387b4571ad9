//! Finds an NVRTC that suits the GPU and its driver.

use super::nvrtc::Nvrtc;
use kokkos_core::{Error, ErrorKind, Result, env};
use std::path::{Path, PathBuf};

/// 12.0 aborts the process at a pointer that may or may not be to a kernel's parameter.
const OLDEST: (i32, i32) = (12, 1);

#[cfg(not(windows))]
const FILE_NAMES: [&str; 3] = ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"];
#[cfg(windows)]
const FILE_NAMES: [&str; 2] = ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"];

pub(crate) fn find(architecture: Option<i32>, newest_major: i32) -> Result<Nvrtc> {
    let chosen = env::path("KOKKOS_NVRTC");
    let candidates = match &chosen {
        Some(folder) if folder.is_dir() => toolkit_folders(folder)
            .iter()
            .flat_map(|folder| files_in(folder))
            .collect(),
        Some(file) => vec![Path::new(".").join(file)],
        None => usual_places(),
    };
    let mut rejected = String::new();
    for path in candidates {
        let is_loader_name = path.components().count() == 1;
        match Nvrtc::load(&path) {
            Ok(nvrtc) => match objection(
                nvrtc.version,
                &nvrtc.architectures,
                architecture,
                newest_major,
            ) {
                None => return Ok(nvrtc),
                Some(why) => rejected += &format!("; {} {why}", path.display()),
            },
            Err(_) if is_loader_name => {}
            Err(why) => rejected += &format!("; {why}"),
        }
    }
    // NVRTC 13 starts at sm_75.
    let needs_12 = newest_major == 12 || architecture.is_some_and(|architecture| architecture < 75);
    let package = if needs_12 {
        "nvidia-cuda-nvrtc-cu12"
    } else {
        "nvidia-cuda-nvrtc"
    };
    Err(match chosen {
        Some(path) => Error::new(
            ErrorKind::Environment,
            format!(
                "KOKKOS_NVRTC is {path:?}, which gives no usable NVRTC{rejected}; set it to libnvrtc or its folder, or unset it"
            ),
        ),
        None => Error::new(
            ErrorKind::Unavailable,
            format!(
                "cannot find NVRTC, which compiles kernels for the GPU{rejected}; run `pip install {package}`, \
                 install the CUDA toolkit, or set KOKKOS_NVRTC to the library's path"
            ),
        ),
    })
}

fn objection(
    (major, minor): (i32, i32),
    supported: &[i32],
    architecture: Option<i32>,
    newest_major: i32,
) -> Option<String> {
    if (major, minor) < OLDEST {
        Some(format!(
            "is version {major}.{minor}, older than {}.{}",
            OLDEST.0, OLDEST.1
        ))
    } else if major > newest_major {
        Some(format!(
            "is version {major}, newer than the driver's {newest_major}"
        ))
    } else {
        architecture
            .filter(|wanted| !supported.contains(wanted))
            .map(|wanted| format!("cannot compile for sm_{wanted}"))
    }
}

/// A toolkit that a variable names, the loader's path, the usual toolkits, then pip's wheels.
fn usual_places() -> Vec<PathBuf> {
    let variables = |names: &[&str]| {
        names
            .iter()
            .filter_map(|name| env::path(name))
            .collect::<Vec<_>>()
    };
    let in_toolkits =
        |roots: Vec<PathBuf>| roots.into_iter().flat_map(|root| toolkit_folders(&root));
    let named = in_toolkits(variables(&[
        "CUDA_HOME",
        "CUDA_PATH",
        "CUDA_ROOT",
        "CONDA_PREFIX",
    ]));
    let mut installed = children(Path::new("/usr/local"), "cuda");
    installed.push("/opt/cuda".into());

    let search_path = |name: &str| {
        std::env::split_paths(&std::env::var_os(name).unwrap_or_default()).collect::<Vec<_>>()
    };
    let mut prefixes = variables(&["VIRTUAL_ENV", "CONDA_PREFIX"]);
    prefixes.extend(std::env::home_dir().map(|home| home.join(".local")));
    prefixes.extend(
        search_path("PATH")
            .iter()
            .filter_map(|bin| bin.parent().map(PathBuf::from)),
    );
    let mut package_folders = search_path("PYTHONPATH");
    package_folders.extend(
        prefixes
            .iter()
            .flat_map(|prefix| python_package_folders(prefix)),
    );
    // A relative entry would load a library from wherever the program happens to run.
    let wheels = package_folders.iter().filter(|folder| folder.is_absolute());
    let wheels = wheels
        .flat_map(|folder| children(&folder.join("nvidia"), "cu"))
        .collect();

    let mut places: Vec<PathBuf> = named.flat_map(|folder| files_in(&folder)).collect();
    places.extend(FILE_NAMES.map(PathBuf::from));
    places.extend(
        in_toolkits(installed)
            .chain(in_toolkits(wheels))
            .flat_map(|folder| files_in(&folder)),
    );
    places
}

fn toolkit_folders(root: &Path) -> [PathBuf; 4] {
    ["", "lib64", "lib", "bin"].map(|folder| root.join(folder))
}

fn python_package_folders(prefix: &Path) -> Vec<PathBuf> {
    let versions = children(&prefix.join("lib"), "python");
    versions
        .iter()
        .flat_map(|version| ["site-packages", "dist-packages"].map(|name| version.join(name)))
        .collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    FILE_NAMES
        .iter()
        .map(|name| folder.join(name))
        .filter(|path| path.is_file())
        .collect()
}

/// The entries of `folder` whose names start with `prefix`, in order.
fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let matching = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<PathBuf> = matching.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_must_suit_the_driver_and_the_gpu() {
        assert_eq!(objection((12, 1), &[80, 90], Some(90), 13), None);
        assert!(
            objection((13, 0), &[90], Some(90), 12)
                .unwrap()
                .contains("newer than the driver's 12")
        );
        assert!(
            objection((12, 0), &[90], Some(90), 12)
                .unwrap()
                .contains("12.0, older than 12.1")
        );
        assert!(
            objection((13, 0), &[75, 90], Some(70), 13)
                .unwrap()
                .contains("sm_70")
        );
    }
}
