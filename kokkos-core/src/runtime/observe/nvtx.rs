//! Ranges for Nsight.
//!
//! NVTX 3 is only a header, which needs a C compiler. A profiler names its own library in a variable, and that
//! fills in tables of functions. This is the other side of that exchange.

use super::c_label;
use crate::base::env;
use libloading::Library;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// For each module, from 1, one more than its last callback's number.
const MODULE_SIZES: [usize; 7] = [0, 16, 9, 15, 7, 16, 7];
const CORE: usize = 1;
const RANGE_PUSH: usize = 9;
const RANGE_POP: usize = 11;

/// What the profiler fills in, and for each module the table that points at those.
static FUNCTIONS: [[AtomicPtr<c_void>; 17]; 7] =
    [const { [const { AtomicPtr::new(ptr::null_mut()) }; 17] }; 7];
static TABLES: [[AtomicPtr<AtomicPtr<c_void>>; 17]; 7] =
    [const { [const { AtomicPtr::new(ptr::null_mut()) }; 17] }; 7];

#[repr(C)]
struct Callbacks {
    size: usize,
    get_table: unsafe extern "system" fn(c_uint, *mut *const c_void, *mut c_uint) -> c_int,
}

#[repr(C)]
struct VersionInfo {
    size: usize,
    version: u32,
    reserved: u32,
    set_profiler_version: extern "system" fn(u32),
}

/// # Safety
/// Each pointer is null, or can be written.
unsafe extern "system" fn get_table(
    module: c_uint,
    table: *mut *const c_void,
    size: *mut c_uint,
) -> c_int {
    let module = module as usize;
    let Some(&len) = MODULE_SIZES.get(module).filter(|&&len| len > 0) else {
        return 0;
    };
    for number in 1..len {
        TABLES[module][number].store(
            ptr::from_ref(&FUNCTIONS[module][number]).cast_mut(),
            Ordering::Relaxed,
        );
    }
    // SAFETY: the caller's promise.
    unsafe {
        table
            .as_mut()
            .into_iter()
            .for_each(|table| *table = TABLES[module].as_ptr().cast());
        size.as_mut()
            .into_iter()
            .for_each(|size| *size = len as c_uint);
    }
    1
}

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
        1 => (&raw const CALLBACKS).cast(),
        3 => (&raw const VERSION).cast(),
        _ => ptr::null(),
    }
}

type Push = unsafe extern "system" fn(*const c_char) -> c_int;
type Pop = unsafe extern "system" fn() -> c_int;

pub(super) struct Nvtx {
    push: Push,
    pop: Pop,
}

/// Ends when it is dropped, on the thread that started it.
pub(super) struct NvtxRange<'a>(&'a Nvtx, PhantomData<*const ()>);

impl Nvtx {
    /// `None` unless a profiler is watching. As in NVTX itself, one that cannot be loaded is no error.
    pub(super) fn attach() -> Option<Self> {
        type Initialise =
            unsafe extern "system" fn(extern "system" fn(u32) -> *const c_void) -> c_int;
        // SAFETY: the variable names an NVTX injection library, which stays loaded and has these types.
        unsafe {
            let library = Box::leak(Box::new(
                Library::new(&env::path("NVTX_INJECTION64_PATH")?).ok()?,
            ));
            let is_attached =
                library.get::<Initialise>("InitializeInjectionNvtx2").ok()?(get_export_table) != 0;
            let [push, pop] = [RANGE_PUSH, RANGE_POP]
                .map(|number| FUNCTIONS[CORE][number].load(Ordering::Relaxed));
            let (push, pop) = (
                std::mem::transmute::<*mut c_void, Option<Push>>(push)?,
                std::mem::transmute::<*mut c_void, Option<Pop>>(pop)?,
            );
            is_attached.then_some(Self { push, pop })
        }
    }

    pub(super) fn push(&self, label: &str) -> NvtxRange<'_> {
        // SAFETY: the profiler copies the text.
        unsafe { (self.push)(c_label(label).as_ptr()) };
        NvtxRange(self, PhantomData)
    }
}

impl Drop for NvtxRange<'_> {
    fn drop(&mut self) {
        // SAFETY: this thread has pushed a range.
        unsafe { (self.0.pop)() };
    }
}
