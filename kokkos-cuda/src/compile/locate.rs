//! Finds an NVRTC that suits the GPU and its driver.

use super::nvrtc::Nvrtc;
use kokkos_core::{Error, ErrorKind, Result, env};
use std::path::{Path, PathBuf};

/// NVRTC 12.0 aborts the process at a pointer that may or may not be to a kernel's parameter.
const OLDEST: (i32, i32) = (12, 1);

#[cfg(not(windows))]
const FILE_NAMES: [&str; 3] = ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"];
#[cfg(windows)]
const FILE_NAMES: [&str; 2] = ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"];

/// The first NVRTC that compiles for `architecture`, if one is given, and whose code a driver for
/// CUDA `newest_major` can run. If `KOKKOS_NVRTC` is set, no other place is tried.
pub(crate) fn find(architecture: Option<i32>, newest_major: i32) -> Result<Nvrtc> {
    let chosen = env::path("KOKKOS_NVRTC");
    let candidates = match &chosen {
        Some(folder) if folder.is_dir() => libraries_in_toolkit(folder),
        // The loader would search its own path for a bare name, but the user means a file.
        Some(file) => vec![Path::new(".").join(file)],
        None => usual_places(),
    };
    let mut rejections = String::new();
    for path in candidates {
        let nvrtc = match Nvrtc::load(&path) {
            Ok(nvrtc) => nvrtc,
            // A bare name was only a guess at what is on the loader's path.
            Err(_) if path.components().count() == 1 => continue,
            Err(reason) => {
                rejections += &format!("; {reason}");
                continue;
            }
        };
        let supported = &nvrtc.architectures;
        match objection(nvrtc.version, supported, architecture, newest_major) {
            None => return Ok(nvrtc),
            Some(reason) => rejections += &format!("; {} {reason}", path.display()),
        }
    }
    if let Some(path) = chosen {
        let message = format!(
            "KOKKOS_NVRTC is {path:?}, which gives no usable NVRTC{rejections}; set it to \
             libnvrtc or its folder, or unset it"
        );
        return Err(Error::new(ErrorKind::Environment, message));
    }
    let package = pip_package(architecture, newest_major);
    let message = format!(
        "cannot find NVRTC, which compiles kernels for the GPU{rejections}; run `pip install \
         {package}`, install the CUDA toolkit, or set KOKKOS_NVRTC to the library's path"
    );
    Err(Error::new(ErrorKind::Unavailable, message))
}

/// The package with an NVRTC for this GPU and driver.
fn pip_package(architecture: Option<i32>, newest_major: i32) -> &'static str {
    // NVRTC 13 starts at sm_75.
    let has_old_gpu = architecture.is_some_and(|architecture| architecture < 75);
    if newest_major == 12 || has_old_gpu {
        "nvidia-cuda-nvrtc-cu12"
    } else {
        "nvidia-cuda-nvrtc"
    }
}

/// Why an NVRTC of this version, which compiles for the `supported` architectures, will not do.
fn objection(
    (major, minor): (i32, i32),
    supported: &[i32],
    architecture: Option<i32>,
    newest_major: i32,
) -> Option<String> {
    if (major, minor) < OLDEST {
        return Some(format!(
            "is version {major}.{minor}, older than {}.{}",
            OLDEST.0, OLDEST.1
        ));
    }
    // A driver runs the machine code of any compiler up to its own major version.
    if major > newest_major {
        return Some(format!(
            "is version {major}, newer than the driver's {newest_major}"
        ));
    }
    if let Some(wanted) = architecture
        && !supported.contains(&wanted)
    {
        return Some(format!("cannot compile for sm_{wanted}"));
    }
    None
}

/// The files to try, in order: those of a toolkit that a variable names, bare names for the loader
/// to look up, those of the toolkits in the usual folders, and those of pip's wheels.
fn usual_places() -> Vec<PathBuf> {
    let mut places = Vec::new();
    for variable in ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"] {
        if let Some(toolkit) = env::path(variable) {
            places.extend(libraries_in_toolkit(&toolkit));
        }
    }
    places.extend(FILE_NAMES.map(PathBuf::from));

    let mut toolkits = children(Path::new("/usr/local"), "cuda");
    toolkits.push("/opt/cuda".into());
    for toolkit in toolkits {
        places.extend(libraries_in_toolkit(&toolkit));
    }
    for folder in python_package_folders() {
        // A relative entry would load a library from wherever the program happens to run.
        if folder.is_absolute() {
            places.extend(libraries_in_wheels(&folder));
        }
    }
    places
}

/// The folders that pip may have installed packages in. Not all of them exist.
fn python_package_folders() -> Vec<PathBuf> {
    let mut prefixes = Vec::new();
    prefixes.extend(env::path("VIRTUAL_ENV"));
    prefixes.extend(env::path("CONDA_PREFIX"));
    if let Some(home) = std::env::home_dir() {
        prefixes.push(home.join(".local"));
    }
    if let Some(roaming) = env::path("APPDATA") {
        prefixes.extend(children(&roaming.join("Python"), "Python"));
    }
    for folder in search_path("PATH") {
        prefixes.extend(prefixes_of_programs_in(&folder));
    }

    let mut folders = search_path("PYTHONPATH");
    for prefix in prefixes {
        folders.extend(package_folders_in(&prefix));
    }
    folders
}

/// Where a Python may be installed whose program is in `folder`.
fn prefixes_of_programs_in(folder: &Path) -> Vec<PathBuf> {
    let Some(parent) = folder.parent() else {
        return Vec::new();
    };
    if !folder.ends_with("shims") {
        // That is `PREFIX/bin` or `PREFIX/Scripts`, or on Windows the prefix itself.
        return vec![parent.into(), folder.into()];
    }
    // A shim only passes the call on to one of the installations of pyenv, asdf or mise.
    let mut prefixes = children(&parent.join("versions"), "");
    prefixes.extend(children(&parent.join("installs/python"), ""));
    prefixes
}

/// The folders for packages of the Python at `prefix`. The first two are those of Windows.
fn package_folders_in(prefix: &Path) -> Vec<PathBuf> {
    let mut folders = vec![
        prefix.join("Lib/site-packages"),
        prefix.join("site-packages"),
    ];
    for version in children(&prefix.join("lib"), "python") {
        folders.push(version.join("site-packages"));
        folders.push(version.join("dist-packages"));
    }
    folders
}

/// The files with NVRTC's names in the wheels that are installed in `folder`.
fn libraries_in_wheels(folder: &Path) -> Vec<PathBuf> {
    // A wheel is laid out as a toolkit, in `nvidia/cu13` or `nvidia/cuda_nvrtc`.
    let wheels = children(&folder.join("nvidia"), "cu");
    wheels
        .iter()
        .flat_map(|wheel| libraries_in_toolkit(wheel))
        .collect()
}

/// The folders in a variable such as `PATH`.
fn search_path(variable: &str) -> Vec<PathBuf> {
    let value = std::env::var_os(variable).unwrap_or_default();
    std::env::split_paths(&value).collect()
}

/// The files with NVRTC's names in `root`, and in its folders for libraries.
fn libraries_in_toolkit(root: &Path) -> Vec<PathBuf> {
    let mut libraries = Vec::new();
    for folder in ["", "lib64", "lib", "bin", "bin/x64", "bin/x86_64"] {
        for name in FILE_NAMES {
            let path = root.join(folder).join(name);
            if path.is_file() {
                libraries.push(path);
            }
        }
    }
    libraries
}

/// The entries of `folder` whose names start with `prefix`, in order.
fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wheel_is_found_from_the_folder_of_its_python() {
        let installations = [
            ("bin", "lib/python3.12/site-packages/nvidia/cu13/lib"),
            (
                "shims",
                "versions/3.11.7/lib/python3.11/site-packages/nvidia/cuda_nvrtc/lib",
            ),
            (
                "shims",
                "installs/python/3.13.1/lib/python3.13/site-packages/nvidia/cu13/lib",
            ),
            (
                "Python312",
                "Python312/Lib/site-packages/nvidia/cu13/bin/x86_64",
            ),
            ("Scripts", "Lib/site-packages/nvidia/cuda_nvrtc/bin"),
        ];
        for (programs, libraries) in installations {
            let root = tempfile::tempdir().unwrap();
            let library = root.path().join(libraries).join(FILE_NAMES[0]);
            std::fs::create_dir_all(library.parent().unwrap()).unwrap();
            std::fs::write(&library, "").unwrap();
            let found = prefixes_of_programs_in(&root.path().join(programs))
                .into_iter()
                .flat_map(|prefix| package_folders_in(&prefix))
                .flat_map(|folder| libraries_in_wheels(&folder));
            assert_eq!(Vec::from_iter(found), [library]);
        }
    }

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
