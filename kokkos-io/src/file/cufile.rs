//! NVIDIA's cuFile, which moves bytes between a file and a GPU without going through host memory.
//!
//! The library is loaded at run time, so the few declarations of cufile.h that we need are repeated
//! here.

use super::disk::open_uncached;
use super::request::Direction;
use crate::failure::system;
use kokkos::__private::companion::env;
use kokkos::{Error, ErrorKind, Result};
use libloading::Library;
use regex::bytes::Regex;
use std::ffi::{c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const FILE_NAME: &str = "libcufile.so.0";
/// This exists while the kernel driver of GPUDirect Storage is loaded.
const KERNEL_DRIVER: &str = "/proc/driver/nvidia-fs";
/// Where cuFile looks for its settings by default.
const SETTINGS: &str = "/etc/cufile.json";
/// The bit of `CU_FILE_P2P_SUPPORTED` among the features.
const PEER_TO_PEER: c_uint = 1 << 4;
/// `CU_FILE_HANDLE_TYPE_OPAQUE_FD`.
const FILE_DESCRIPTOR_KIND: c_int = 1;

/// `CUfileError_t`.
#[repr(C)]
struct Status {
    error: c_int,
    cuda_error: c_int,
}

/// `CUfileDrvProps_t`.
#[repr(C)]
#[derive(Default)]
struct Properties {
    versions: [c_uint; 2],
    sizes: [usize; 2],
    /// A bit for each kind of storage that has a direct path.
    direct_storage: c_uint,
    modes: c_uint,
    features: c_uint,
    /// Later versions have added fields here, so this leaves room for more.
    rest: [c_uint; 32],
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

/// The type of `cuFileRead` and `cuFileWrite`. They take a handle, an address, a size, an offset in
/// the file and an offset from the address.
type ReadOrWrite = unsafe extern "C" fn(*mut c_void, *mut c_void, usize, i64, i64) -> isize;

/// The loaded library.
struct Api {
    path: PathBuf,
    open_driver: unsafe extern "C" fn() -> Status,
    get_properties: Option<unsafe extern "C" fn(*mut Properties) -> Status>,
    register: unsafe extern "C" fn(*mut *mut c_void, *mut Description) -> Status,
    deregister: unsafe extern "C" fn(*mut c_void),
    read: ReadOrWrite,
    write: ReadOrWrite,
}

fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

impl Api {
    fn load(path: PathBuf) -> Result<Self, libloading::Error> {
        // SAFETY: the file is NVIDIA's library or one that the user named as such, and each
        // function has the type that cufile.h declares. The library is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(&path)?));
            Ok(Self {
                path,
                open_driver: *library.get("cuFileDriverOpen")?,
                get_properties: library
                    .get("cuFileDriverGetProperties")
                    .ok()
                    .map(|found| *found),
                register: *library.get("cuFileHandleRegister")?,
                deregister: *library.get("cuFileHandleDeregister")?,
                read: *library.get("cuFileRead")?,
                write: *library.get("cuFileWrite")?,
            })
        }
    }

    /// Loads the library that `KOKKOS_CUFILE` names.
    fn load_named(path: &Path) -> Result<Self> {
        // With the dot, a bare name means a file in the current directory, and is not searched for.
        Self::load(Path::new(".").join(path)).map_err(|error| {
            // The loader's own words are in the source of the error.
            let why = match std::error::Error::source(&error) {
                Some(source) => source.to_string(),
                None => error.to_string(),
            };
            Error::new(
                ErrorKind::Environment,
                format!("KOKKOS_CUFILE is {path:?}: {why}; set it to {FILE_NAME}, or unset it"),
            )
        })
    }

    fn find() -> Result<Self> {
        if let Some(path) = env::path("KOKKOS_CUFILE") {
            return Self::load_named(&path);
        }
        // The bare name has the system's loader search its own folders.
        if let Ok(api) = Self::load(FILE_NAME.into()) {
            return Ok(api);
        }
        let toolkits = [
            env::path("CUDA_HOME"),
            env::path("CUDA_PATH"),
            Some("/usr/local/cuda".into()),
        ];
        for toolkit in toolkits.into_iter().flatten() {
            if let Ok(api) = Self::load(toolkit.join("lib64").join(FILE_NAME)) {
                return Ok(api);
            }
        }
        Err(unavailable(format!(
            "cuFile ({FILE_NAME}) was not found; install the CUDA toolkit, or set KOKKOS_CUFILE to \
             it"
        )))
    }

    /// Starts cuFile's driver, unless that has been tried.
    fn start(&self) -> Result<()> {
        static DRIVER: OnceLock<Result<()>> = OnceLock::new();
        // SAFETY: the call has no preconditions.
        DRIVER
            .get_or_init(|| check("start", unsafe { (self.open_driver)() }))
            .clone()
    }

    /// Whether cuFile says that it can bypass host memory for some storage.
    fn has_direct_path(&self) -> Result<bool> {
        self.start()?;
        let Some(get_properties) = self.get_properties else {
            return Ok(false);
        };
        let mut properties = Properties::default();
        // SAFETY: the call only fills in the struct, which is at least as large as its own.
        check("tell its properties", unsafe {
            get_properties(&mut properties)
        })?;
        Ok(properties.direct_storage != 0 || properties.features & PEER_TO_PEER != 0)
    }

    /// The library, which is looked for only once.
    fn get() -> Result<&'static Self> {
        static API: OnceLock<Result<Api>> = OnceLock::new();
        API.get_or_init(Self::find).as_ref().map_err(Error::clone)
    }
}

/// Whether the machine is set up for one of cuFile's direct paths: with its kernel driver, or in its
/// settings, with PCI's peer-to-peer transfers or with RDMA.
fn may_have_direct_path() -> bool {
    let settings = env::path("CUFILE_ENV_PATH_JSON").unwrap_or(SETTINGS.into());
    let settings = std::fs::read(settings).unwrap_or_default();
    // The file is JSON with comments, in which such lines often stand behind `//`.
    let turned_on = Regex::new(
        r#"(?m-u)^[^/\n]*("use_pci_p2pdma"\s*:\s*true|"rdma_dev_addr_list"\s*:\s*\[\s*")"#,
    );
    Path::new(KERNEL_DRIVER).exists()
        || matches!(env::switch("CUFILE_USE_PCIP2PDMA"), Ok(Some(true)))
        || turned_on.expect("the pattern is valid").is_match(&settings)
}

/// Fails unless cuFile is worth using. With no direct path, it only stages copies as we do.
pub(super) fn is_promising() -> Result<()> {
    static ANSWER: OnceLock<Result<()>> = OnceLock::new();
    let ask = || {
        if env::path("KOKKOS_CUFILE").is_some() {
            return Ok(());
        }
        // cuFile takes seconds to answer, and leaves a log in the current directory. So it is asked
        // only where it might say yes.
        if may_have_direct_path() && Api::get()?.has_direct_path()? {
            return Ok(());
        }
        Err(unavailable(
            "cuFile has no direct path to the GPU; load the GPUDirect Storage driver (nvidia-fs), or \
             turn on `use_pci_p2pdma` in cufile.json"
                .into(),
        ))
    };
    ANSWER.get_or_init(ask).clone()
}

/// Where cuFile is, and whether it can bypass host memory.
pub fn cufile_status() -> (Result<PathBuf>, Result<()>) {
    (Api::get().map(|api| api.path.clone()), is_promising())
}

/// A file that cuFile has accepted.
pub(super) struct Registered {
    api: &'static Api,
    handle: *mut c_void,
    /// cuFile uses this descriptor, so it stays open until the handle is deregistered.
    _file: std::fs::File,
}

// SAFETY: cuFile's calls are thread-safe.
unsafe impl Send for Registered {}
// SAFETY: as above.
unsafe impl Sync for Registered {}

/// Fails unless `status`, the outcome of `attempt`, means success.
fn check(attempt: &str, status: Status) -> Result<()> {
    let Status { error, cuda_error } = status;
    if error == 0 {
        return Ok(());
    }
    Err(unavailable(format!(
        "cuFile cannot {attempt} (error {error}, CUDA error {cuda_error}); see cufile.log and \
         `gdscheck -p`"
    )))
}

impl Registered {
    /// As [`new`](Self::new), but it fails unless cuFile [`is_promising`].
    pub(super) fn if_promising(path: &Path, writes: bool) -> Result<Self> {
        is_promising()?;
        Self::new(path, writes)
    }

    /// Opens the file at `path` once more, and registers it. The first call starts cuFile's driver.
    pub(super) fn new(path: &Path, writes: bool) -> Result<Self> {
        let api = Api::get()?;
        api.start()?;

        let file = open_uncached(path, writes).map_err(|error| {
            unavailable(format!("cuFile needs O_DIRECT, which fails here: {error}"))
        })?;
        let mut handle = std::ptr::null_mut();
        let mut description = Description {
            kind: FILE_DESCRIPTOR_KIND,
            // The pointer is the union's larger field, so this sets all of its bytes.
            handle: Descriptor {
                pointer: std::ptr::null_mut(),
            },
            operations: std::ptr::null(),
        };
        #[cfg(unix)]
        {
            description.handle.fd = std::os::fd::AsRawFd::as_raw_fd(&file);
        }
        // SAFETY: the description names a file that stays open until it is deregistered.
        let status = unsafe { (api.register)(&mut handle, &mut description) };
        check("register the file", status)?;
        Ok(Self {
            api,
            handle,
            _file: file,
        })
    }

    /// Moves `len` bytes between `data` and the file at `offset`.
    ///
    /// # Safety
    /// The bytes are in the memory of the current device. The caller may read them, or if the file
    /// is read, may write them.
    pub(super) unsafe fn transfer(
        &self,
        direction: Direction,
        data: *mut u8,
        len: usize,
        offset: u64,
    ) -> Result<()> {
        let call = match direction {
            Direction::Read => self.api.read,
            Direction::Write => self.api.write,
        };
        // One call may move fewer bytes than it is asked to.
        let mut done = 0;
        while done < len {
            let at = offset + done as u64;
            let rest = data.wrapping_add(done).cast();
            // SAFETY: the handle is registered, and the rest lies within the caller's bytes.
            let moved = unsafe { call(self.handle, rest, len - done, at as i64, 0) };
            match moved {
                1.. => done += moved as usize,
                0 => {
                    let message = format!("the file ends before byte {at}");
                    return Err(Error::new(ErrorKind::Io, message));
                }
                // This is a failure of the system. Other negative numbers are cuFile's own codes.
                -1 => return Err(system(std::io::Error::last_os_error())),
                _ => {
                    let message = "cuFile failed; see cufile.log, or use `Mode::Compat`";
                    return Err(Error::new(ErrorKind::Io, message));
                }
            }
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
