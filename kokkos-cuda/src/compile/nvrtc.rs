//! NVRTC, loaded from a path. cudarc's binding finds it only by name, and panics if it is missing.

use kokkos_core::{Error, ErrorKind, Result};
use libloading::Library;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr;

const SUCCESS: c_int = 0;

// The types of NVRTC's functions, as nvrtc.h declares them. Each returns a status.
type Program = *mut c_void;
type Text = *const c_char;
type GetVersion = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
type GetIntegers = unsafe extern "C" fn(*mut c_int) -> c_int;
type Create =
    unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, *const Text) -> c_int;
type Destroy = unsafe extern "C" fn(*mut Program) -> c_int;

/// The pair of functions that read one of a compilation's products.
struct Product {
    get_size: unsafe extern "C" fn(Program, *mut usize) -> c_int,
    get_bytes: unsafe extern "C" fn(Program, *mut u8) -> c_int,
}

impl Product {
    /// # Safety
    /// `program` is alive, and from the same library.
    unsafe fn read(&self, program: Program) -> Vec<u8> {
        let mut size = 0;
        // SAFETY: the caller's promise.
        unsafe { (self.get_size)(program, &mut size) };
        let mut bytes = vec![0; size];
        if size > 0 {
            // SAFETY: as above, and the buffer has the size that NVRTC asked for.
            unsafe { (self.get_bytes)(program, bytes.as_mut_ptr()) };
        }
        bytes
    }
}

pub(crate) struct Nvrtc {
    pub(crate) path: PathBuf,
    /// The major and the minor version.
    pub(crate) version: (i32, i32),
    /// The architectures that it compiles for: 90 for sm_90.
    pub(super) architectures: Vec<i32>,
    create: Create,
    compile: Compile,
    destroy: Destroy,
    log: Product,
    cubin: Product,
}

/// Loads a library for good: NVRTC registers destructors that must not outlive its code.
fn open(path: &Path) -> Result<&'static Library, String> {
    // SAFETY: the file is NVIDIA's library, or one that the user named as such.
    let library = unsafe { Library::new(path) }.map_err(explain)?;
    Ok(Box::leak(Box::new(library)))
}

/// The system's own words for the error, which name the file, if it gave any.
fn explain(error: libloading::Error) -> String {
    match std::error::Error::source(&error) {
        Some(source) => source.to_string(),
        None => error.to_string(),
    }
}

/// # Safety
/// `F` is the type of the library's function `name`.
unsafe fn function<F: Copy>(library: &'static Library, name: &str) -> Result<F, String> {
    // SAFETY: the caller's promise. The library is never unloaded, so the copy stays valid.
    let symbol = unsafe { library.get::<F>(name) }.map_err(explain)?;
    Ok(*symbol)
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("generated code has no NUL")
}

impl Nvrtc {
    /// The error says why the file is not a usable library.
    pub(super) fn load(path: &Path) -> Result<Self, String> {
        let library = open(path)?;
        // SAFETY: each function has the type that nvrtc.h declares, and gets room for what it
        // writes.
        let nvrtc = unsafe {
            let get_version: GetVersion = function(library, "nvrtcVersion")?;
            let count_architectures: GetIntegers = function(library, "nvrtcGetNumSupportedArchs")?;
            let get_architectures: GetIntegers = function(library, "nvrtcGetSupportedArchs")?;

            let mut version = (0, 0);
            get_version(&mut version.0, &mut version.1);
            let mut count = 0;
            count_architectures(&mut count);
            let mut architectures = vec![0; count.max(1) as usize];
            get_architectures(architectures.as_mut_ptr());

            Self {
                path: path.into(),
                version,
                architectures,
                create: function(library, "nvrtcCreateProgram")?,
                compile: function(library, "nvrtcCompileProgram")?,
                destroy: function(library, "nvrtcDestroyProgram")?,
                log: Product {
                    get_size: function(library, "nvrtcGetProgramLogSize")?,
                    get_bytes: function(library, "nvrtcGetProgramLog")?,
                },
                cubin: Product {
                    get_size: function(library, "nvrtcGetCUBINSize")?,
                    get_bytes: function(library, "nvrtcGetCUBIN")?,
                },
            }
        };
        // NVRTC asks for its library of built-ins by name. Off the loader's path, that succeeds
        // only if the library is loaded already. If it is not beside NVRTC, it may be on the path.
        let (major, minor) = nvrtc.version;
        let builtins = if cfg!(windows) {
            format!("nvrtc-builtins64_{major}{minor}.dll")
        } else {
            format!("libnvrtc-builtins.so.{major}.{minor}")
        };
        let _ = open(&path.with_file_name(builtins));
        Ok(nvrtc)
    }

    /// The CUBIN of `source`. The error has the compiler's log.
    pub(super) fn compile(&self, source: &str, options: &[String]) -> Result<Vec<u8>> {
        let source = c_string(source);
        let options: Vec<CString> = options.iter().map(|option| c_string(option)).collect();
        let pointers: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();

        let mut program = ptr::null_mut();
        let name = c"kernel.cu".as_ptr();
        let no_headers = ptr::null();
        // SAFETY: the strings outlive the call.
        let status = unsafe {
            (self.create)(
                &mut program,
                source.as_ptr(),
                name,
                0,
                no_headers,
                no_headers,
            )
        };
        if status != SUCCESS {
            return Err(self.failure(status, &[]));
        }
        // SAFETY: the options outlive the call, and the program is destroyed after its last use.
        unsafe {
            let status = (self.compile)(program, pointers.len() as c_int, pointers.as_ptr());
            let outcome = if status == SUCCESS {
                Ok(self.cubin.read(program))
            } else {
                Err(self.failure(status, &self.log.read(program)))
            };
            (self.destroy)(&mut program);
            outcome
        }
    }

    fn failure(&self, status: c_int, log: &[u8]) -> Error {
        let (major, minor) = self.version;
        let log = String::from_utf8_lossy(log);
        let message = format!(
            "NVRTC {major}.{minor} failed with status {status}; KOKKOS_DUMP_CUDA=folder shows what \
             it was given\n{}",
            log.trim_end_matches(['\0', '\n'])
        );
        Error::new(ErrorKind::Device, message)
    }
}
