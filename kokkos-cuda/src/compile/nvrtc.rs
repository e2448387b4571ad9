//! NVRTC, loaded from a path. cudarc's binding finds it only by name, and panics when it is missing.

use kokkos_core::{Error, ErrorKind, Result};
use libloading::Library;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr;

type Program = *mut c_void;
type Strings = *const *const c_char;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Program, *mut u8) -> c_int;

pub(crate) struct Nvrtc {
    pub(crate) path: PathBuf,
    pub(crate) version: (i32, i32),
    pub(super) architectures: Vec<i32>,
    create: unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        c_int,
        Strings,
        Strings,
    ) -> c_int,
    compile: unsafe extern "C" fn(Program, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    log: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
}

/// Loads a library for good: NVRTC registers destructors that must not outlive its code.
fn open(path: &Path) -> Result<&'static Library, String> {
    // SAFETY: the file is NVIDIA's library or one that the user named as such, and loading it is the point.
    let library = unsafe { Library::new(path) };
    library
        .map(|library| &*Box::leak(Box::new(library)))
        .map_err(explain)
}

fn explain(error: libloading::Error) -> String {
    std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
}

impl Nvrtc {
    pub(super) fn load(path: &Path) -> Result<Self, String> {
        let library = open(path)?;
        macro_rules! function {
            ($name:literal) => {
                *library.get($name).map_err(explain)?
            };
        }
        // SAFETY: each function has the type that nvrtc.h declares, and gets room for what it writes.
        let nvrtc = unsafe {
            let get_version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int =
                function!("nvrtcVersion");
            let count_architectures: unsafe extern "C" fn(*mut c_int) -> c_int =
                function!("nvrtcGetNumSupportedArchs");
            let get_architectures: unsafe extern "C" fn(*mut c_int) -> c_int =
                function!("nvrtcGetSupportedArchs");
            let (mut version, mut count) = ((0, 0), 0);
            get_version(&mut version.0, &mut version.1);
            count_architectures(&mut count);
            let mut architectures = vec![0; count.max(1) as usize];
            get_architectures(architectures.as_mut_ptr());
            Self {
                path: path.into(),
                version,
                architectures,
                create: function!("nvrtcCreateProgram"),
                compile: function!("nvrtcCompileProgram"),
                destroy: function!("nvrtcDestroyProgram"),
                log: (
                    function!("nvrtcGetProgramLogSize"),
                    function!("nvrtcGetProgramLog"),
                ),
                cubin: (function!("nvrtcGetCUBINSize"), function!("nvrtcGetCUBIN")),
            }
        };
        // NVRTC loads its built-ins by name, which fails off the loader's path unless they are loaded.
        let (major, minor) = nvrtc.version;
        let _ = open(&path.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}")));
        Ok(nvrtc)
    }

    pub(super) fn compile(&self, source: &str, options: &[String]) -> Result<Vec<u8>> {
        let c_string = |text: &str| CString::new(text).expect("generated code has no NUL");
        let (source, options) = (
            c_string(source),
            options
                .iter()
                .map(|option| c_string(option))
                .collect::<Vec<_>>(),
        );
        let pointers: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
        let mut program = ptr::null_mut();
        // SAFETY: the strings outlive the calls, each buffer has the size that NVRTC asked for, and the
        // program is used only between its creation and its destruction.
        let (status, output) = unsafe {
            let read = |program: Program, (size, bytes): (GetSize, GetBytes)| {
                let mut len = 0;
                size(program, &mut len);
                let mut buffer = vec![0; len];
                if len > 0 {
                    bytes(program, buffer.as_mut_ptr());
                }
                buffer
            };
            match (self.create)(
                &mut program,
                source.as_ptr(),
                c"kernel.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            ) {
                0 => {
                    let status =
                        (self.compile)(program, pointers.len() as c_int, pointers.as_ptr());
                    let output = read(program, if status == 0 { self.cubin } else { self.log });
                    (self.destroy)(&mut program);
                    (status, output)
                }
                status => (status, Vec::new()),
            }
        };
        if status == 0 {
            return Ok(output);
        }
        let ((major, minor), log) = (self.version, String::from_utf8_lossy(&output));
        let message = format!(
            "NVRTC {major}.{minor} failed with status {status}; KOKKOS_DUMP_CUDA=folder shows what it was given\n{}",
            log.trim_end_matches(['\0', '\n'])
        );
        Err(Error::new(ErrorKind::Device, message))
    }
}
