//! NVIDIA's cuFile, loaded at run time.

use super::disk::open_uncached;
use kokkos::__private::companion::env;
use kokkos::{Error, ErrorKind, Result};
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const FILE_NAME: &str = "libcufile.so.0";
const KERNEL_DRIVER: &str = "/proc/driver/nvidia-fs";

/// `CUfileError_t`.
#[repr(C)]
struct Status {
    error: c_int,
    cuda_error: c_int,
}

/// `CUfileDescr_t`, for a file descriptor.
#[repr(C)]
struct Description {
    kind: c_int,
    handle: Descriptor,
    operations: *const c_void,
}

#[repr(C)]
union Descriptor {
    fd: c_int,
    pointer: *mut c_void,
}

type Move = unsafe extern "C" fn(*mut c_void, *mut c_void, usize, i64, i64) -> isize;

struct Api {
    path: PathBuf,
    open_driver: unsafe extern "C" fn() -> Status,
    register: unsafe extern "C" fn(*mut *mut c_void, *mut Description) -> Status,
    deregister: unsafe extern "C" fn(*mut c_void),
    read: Move,
    write: Move,
}

fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

impl Api {
    fn load(path: PathBuf) -> Result<Self, libloading::Error> {
        // SAFETY: the file is NVIDIA's library or one that the user named as such, and each function has the
        // type that cufile.h declares. The library is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(&path)?));
            Ok(Self {
                path,
                open_driver: *library.get("cuFileDriverOpen")?,
                register: *library.get("cuFileHandleRegister")?,
                deregister: *library.get("cuFileHandleDeregister")?,
                read: *library.get("cuFileRead")?,
                write: *library.get("cuFileWrite")?,
            })
        }
    }

    fn find() -> Result<Self> {
        if let Some(path) = env::path("KOKKOS_CUFILE") {
            return Self::load(Path::new(".").join(&path)).map_err(|error| {
                let why = std::error::Error::source(&error)
                    .map_or(error.to_string(), ToString::to_string);
                Error::new(
                    ErrorKind::Environment,
                    format!("KOKKOS_CUFILE is {path:?}: {why}; set it to {FILE_NAME}, or unset it"),
                )
            });
        }
        let toolkits = ["CUDA_HOME", "CUDA_PATH"]
            .into_iter()
            .filter_map(env::path)
            .chain(["/usr/local/cuda".into()]);
        let mut places = [FILE_NAME.into()]
            .into_iter()
            .chain(toolkits.map(|root| root.join("lib64").join(FILE_NAME)));
        places.find_map(|path| Self::load(path).ok()).ok_or_else(|| {
            unavailable(format!(
                "cuFile ({FILE_NAME}) was not found; install the CUDA toolkit, or set KOKKOS_CUFILE to it"
            ))
        })
    }

    fn get() -> Result<&'static Self> {
        static API: OnceLock<Result<Api>> = OnceLock::new();
        API.get_or_init(Self::find).as_ref().map_err(Error::clone)
    }
}

/// Fails unless cuFile is worth trying. Without its kernel driver it is slow to start, and only stages copies.
pub(super) fn is_promising() -> Result<()> {
    if Path::new(KERNEL_DRIVER).exists() || env::path("KOKKOS_CUFILE").is_some() {
        return Ok(());
    }
    Err(unavailable(
        "the GPUDirect Storage driver (nvidia-fs) is not loaded; install it to bypass host memory"
            .into(),
    ))
}

/// Where cuFile is, and whether it can bypass host memory.
pub fn cufile_status() -> (Result<PathBuf>, Result<()>) {
    (Api::get().map(|api| api.path.clone()), is_promising())
}

/// A file that cuFile has accepted.
pub(super) struct Registered {
    api: &'static Api,
    handle: *mut c_void,
    _file: std::fs::File,
}

// SAFETY: cuFile's calls are thread-safe.
unsafe impl Send for Registered {}
// SAFETY: as above.
unsafe impl Sync for Registered {}

fn check(attempt: &str, Status { error, cuda_error }: Status) -> Result<()> {
    let message = || {
        format!(
            "cuFile cannot {attempt} (error {error}, CUDA error {cuda_error}); see cufile.log and `gdscheck -p`"
        )
    };
    if error == 0 {
        Ok(())
    } else {
        Err(unavailable(message()))
    }
}

impl Registered {
    pub(super) fn new(path: &Path, writes: bool) -> Result<Self> {
        static DRIVER: OnceLock<Result<()>> = OnceLock::new();
        let api = Api::get()?;
        // SAFETY: the call has no preconditions.
        DRIVER
            .get_or_init(|| check("start", unsafe { (api.open_driver)() }))
            .clone()?;
        let file = open_uncached(path, writes).map_err(|error| {
            unavailable(format!("cuFile needs O_DIRECT, which fails here: {error}"))
        })?;
        let (mut handle, null) = (std::ptr::null_mut(), std::ptr::null_mut());
        let mut description = Description {
            kind: 1,
            handle: Descriptor { pointer: null },
            operations: null,
        };
        #[cfg(unix)]
        {
            description.handle.fd = std::os::fd::AsRawFd::as_raw_fd(&file);
        }
        // SAFETY: the description names a file that stays open until it is deregistered.
        check("register the file", unsafe {
            (api.register)(&mut handle, &mut description)
        })?;
        Ok(Self {
            api,
            handle,
            _file: file,
        })
    }

    /// Reads or writes `len` bytes.
    ///
    /// # Safety
    /// They are the caller's, in the memory of the current device.
    pub(super) unsafe fn transfer(
        &self,
        reads: bool,
        data: *mut u8,
        len: usize,
        offset: u64,
    ) -> Result<()> {
        let (call, mut done) = (if reads { self.api.read } else { self.api.write }, 0);
        while done < len {
            let at = offset + done as u64;
            // SAFETY: the caller's promise.
            let why = match unsafe {
                call(
                    self.handle,
                    data.wrapping_add(done).cast(),
                    len - done,
                    at as i64,
                    0,
                )
            } {
                0 => format!("the file ends before byte {at}"),
                -1 => return Err(crate::failure::system(std::io::Error::last_os_error())),
                ..0 => "cuFile failed; see cufile.log, or use `Mode::Compat`".into(),
                moved => {
                    done += moved as usize;
                    continue;
                }
            };
            return Err(Error::new(ErrorKind::Io, why));
        }
        Ok(())
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        // SAFETY: the handle is registered, and no transfer has it any more.
        unsafe { (self.api.deregister)(self.handle) }
    }
}
