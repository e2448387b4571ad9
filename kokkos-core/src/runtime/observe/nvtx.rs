//! Ranges for Nsight.
//!
//! NVTX 3 is only a header, which would need a C compiler. So this file plays the header's part in
//! its exchange with a profiler:
//!
//! 1. The profiler names its own library in `NVTX_INJECTION64_PATH`.
//! 2. We load that, and call its `InitializeInjectionNvtx2` with [`get_export_table`].
//! 3. Through that, it finds [`get_table`], and asks it for the table of each of NVTX's modules. A
//!    table points at one slot for each function of the module.
//! 4. It writes its functions into the slots. We use two: those that push and pop a range.

use super::c_label;
use crate::base::env;
use libloading::Library;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// For each module, one more than the number of its last function. Modules and functions are
/// numbered from 1.
const MODULE_SIZES: [usize; 7] = [0, 16, 9, 15, 7, 16, 7];
const MODULES: usize = MODULE_SIZES.len();
/// Every table has room for the largest module, and for the null pointer that ends it.
const TABLE_LEN: usize = 17;

/// The module of the two functions that we use, and their numbers in it.
const CORE: usize = 1;
const RANGE_PUSH: usize = 9;
const RANGE_POP: usize = 11;

/// The ids by which the profiler asks for [`Callbacks`] and for [`VersionInfo`].
const CALLBACKS_ID: u32 = 1;
const VERSION_ID: u32 = 3;

/// The slots that the profiler fills in.
static FUNCTIONS: [[AtomicPtr<c_void>; TABLE_LEN]; MODULES] =
    [const { [const { AtomicPtr::new(ptr::null_mut()) }; TABLE_LEN] }; MODULES];
/// For each module, the table that points at its slots.
static TABLES: [[AtomicPtr<AtomicPtr<c_void>>; TABLE_LEN]; MODULES] =
    [const { [const { AtomicPtr::new(ptr::null_mut()) }; TABLE_LEN] }; MODULES];

/// NVTX's `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks {
    size: usize,
    get_table: unsafe extern "system" fn(c_uint, *mut *const c_void, *mut c_uint) -> c_int,
}

/// NVTX's `NvtxExportTableVersionInfo`.
#[repr(C)]
struct VersionInfo {
    size: usize,
    version: u32,
    reserved: u32,
    set_profiler_version: extern "system" fn(u32),
}

/// Gives the profiler the table of `module` and its size. It returns 1, or 0 if there is no such
/// module.
///
/// # Safety
/// Each pointer is null, or can be written.
unsafe extern "system" fn get_table(
    module: c_uint,
    table: *mut *const c_void,
    size: *mut c_uint,
) -> c_int {
    let module = module as usize;
    let len = MODULE_SIZES.get(module).copied().unwrap_or(0);
    if len == 0 {
        return 0;
    }
    for number in 1..len {
        let slot = ptr::from_ref(&FUNCTIONS[module][number]).cast_mut();
        TABLES[module][number].store(slot, Ordering::Relaxed);
    }
    // SAFETY: the caller's promise.
    if let Some(table) = unsafe { table.as_mut() } {
        *table = TABLES[module].as_ptr().cast();
    }
    // SAFETY: the caller's promise.
    if let Some(size) = unsafe { size.as_mut() } {
        *size = len as c_uint;
    }
    1
}

/// Gives the profiler the struct with this `id`, or null if we have none.
extern "system" fn get_export_table(id: u32) -> *const c_void {
    extern "system" fn ignore(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks {
        size: size_of::<Callbacks>(),
        get_table,
    };
    static VERSION: VersionInfo = VersionInfo {
        size: size_of::<VersionInfo>(),
        version: 3,
        reserved: 0,
        set_profiler_version: ignore,
    };
    match id {
        CALLBACKS_ID => (&raw const CALLBACKS).cast(),
        VERSION_ID => (&raw const VERSION).cast(),
        _ => ptr::null(),
    }
}

type Initialise = unsafe extern "system" fn(extern "system" fn(u32) -> *const c_void) -> c_int;
type Push = unsafe extern "system" fn(*const c_char) -> c_int;
type Pop = unsafe extern "system" fn() -> c_int;

/// The functions of a profiler that is watching.
pub(super) struct Nvtx {
    push: Push,
    pop: Pop,
}

/// A range, which ends when it is dropped.
pub(super) struct NvtxRange<'a> {
    nvtx: &'a Nvtx,
    /// Each thread has its own stack of ranges.
    stays_on_this_thread: PhantomData<*const ()>,
}

impl Nvtx {
    /// `None` unless a profiler is watching. As in NVTX itself, one that cannot be loaded is no
    /// error.
    pub(super) fn attach() -> Option<Self> {
        let path = env::path("NVTX_INJECTION64_PATH")?;
        // SAFETY: the variable names an NVTX injection library, which is made to be loaded.
        let library = unsafe { Library::new(&path) }.ok()?;
        // Its functions are called until the process ends, so it is never unloaded.
        let library = Box::leak(Box::new(library));
        // SAFETY: NVTX gives the function this type.
        let status = unsafe {
            let initialise = library.get::<Initialise>("InitializeInjectionNvtx2").ok()?;
            initialise(get_export_table)
        };
        if status == 0 {
            return None;
        }
        let push = FUNCTIONS[CORE][RANGE_PUSH].load(Ordering::Relaxed);
        let pop = FUNCTIONS[CORE][RANGE_POP].load(Ordering::Relaxed);
        // SAFETY: each slot is still null, or has a function of the type that NVTX gives it.
        unsafe {
            Some(Self {
                push: std::mem::transmute::<*mut c_void, Option<Push>>(push)?,
                pop: std::mem::transmute::<*mut c_void, Option<Pop>>(pop)?,
            })
        }
    }

    /// Starts a range on this thread.
    pub(super) fn push(&self, label: &str) -> NvtxRange<'_> {
        // SAFETY: the profiler copies the text.
        unsafe { (self.push)(c_label(label).as_ptr()) };
        NvtxRange {
            nvtx: self,
            stays_on_this_thread: PhantomData,
        }
    }
}

impl Drop for NvtxRange<'_> {
    fn drop(&mut self) {
        // SAFETY: this thread has pushed a range.
        unsafe { (self.nvtx.pop)() };
    }
}
