//! The C interface of Kokkos Tools: its types, and the functions that a tool's library may export.

use super::LaunchKind;
use crate::runtime::memory::Location;
use crate::runtime::queue::Queue;
use libloading::Library;
use std::ffi::{c_char, c_int, c_void};

/// The version of the interface that we speak, which is a date.
const INTERFACE_VERSION: u64 = 20_240_906;

/// The name of a memory space, as a C string in an array that is passed by value.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct SpaceName([u8; 64]);

impl SpaceName {
    /// What C++ Kokkos calls `location`.
    pub(super) fn of(location: Location) -> Self {
        let name = match location {
            Location::Host => "Host",
            Location::Pinned => "CudaHostPinned",
            Location::Device(_) => "Cuda",
        };
        let mut bytes = [0; 64];
        bytes[..name.len()].copy_from_slice(name.as_bytes());
        Self(bytes)
    }
}

/// How a tool knows an instance. From the top, it has eight bits for the back end, seven for the
/// device and 17 for the instance.
pub(super) fn device_id(queue: &dyn Queue) -> u32 {
    // These are the values of `DeviceType` in C++ Kokkos.
    const CUDA: u32 = 2;
    const THREADS: u32 = 6;

    let instance = queue.track().number % (1 << 17);
    match queue.memory().location() {
        Location::Device(ordinal) => {
            let device = ordinal as u32 % (1 << 7);
            CUDA << 24 | device << 17 | instance
        }
        Location::Host | Location::Pinned => THREADS << 24 | instance,
    }
}

/// What a tool may call.
#[repr(C)]
struct Actions {
    fence: extern "C" fn(u32),
    reserved: [usize; 31],
}

/// What a tool asks of us.
#[repr(C)]
struct Settings {
    /// Whether we should fence around each kernel. It is a C `bool`.
    requires_global_fencing: u8,
    reserved: [u8; 255],
}

type Label = *const c_char;
type Plain = unsafe extern "C" fn();
/// Takes the space, label, address and size of a view.
type OnMemory = unsafe extern "C" fn(SpaceName, Label, *const u8, u64);
/// Takes the space, label and address of the destination, the same of the source, and the size.
type BeginCopy =
    unsafe extern "C" fn(SpaceName, Label, *const u8, SpaceName, Label, *const u8, u64);

/// The two functions that are called around a kernel or a fence.
#[derive(Clone, Copy)]
pub(super) struct Bracket {
    /// Takes a label and a [`device_id`], and writes an id of its own choice.
    pub(super) begin: Option<unsafe extern "C" fn(Label, u32, *mut u64)>,
    /// Takes that id.
    pub(super) end: Option<unsafe extern "C" fn(u64)>,
}

/// The functions of one tool, which may leave any of them out.
pub(super) struct Callbacks {
    parallel_for: Bracket,
    parallel_reduce: Bracket,
    parallel_scan: Bracket,
    pub(super) fence: Bracket,
    pub(super) begin_copy: Option<BeginCopy>,
    pub(super) end_copy: Option<Plain>,
    pub(super) push_region: Option<unsafe extern "C" fn(Label)>,
    pub(super) pop_region: Option<Plain>,
    pub(super) allocate: Option<OnMemory>,
    pub(super) deallocate: Option<OnMemory>,
    pub(super) finalise: Option<Plain>,
    initialise: Option<unsafe extern "C" fn(c_int, u64, u32, *mut c_void)>,
    request_settings: Option<unsafe extern "C" fn(u32, *mut Settings)>,
    provide_actions: Option<unsafe extern "C" fn(u32, Actions)>,
}

impl Callbacks {
    /// Looks the functions up, and gives `None` if `library` has none of them.
    ///
    /// # Safety
    /// Each `kokkosp_` function in `library` has the type that the interface gives it.
    pub(super) unsafe fn find(library: &'static Library) -> Option<Self> {
        let mut lookup = Lookup {
            library,
            has_found_any: false,
        };
        // SAFETY: the caller's promise, and each field has the interface's type.
        let callbacks = unsafe {
            Self {
                parallel_for: lookup.bracket("parallel_for"),
                parallel_reduce: lookup.bracket("parallel_reduce"),
                parallel_scan: lookup.bracket("parallel_scan"),
                fence: lookup.bracket("fence"),
                begin_copy: lookup.function("begin_deep_copy"),
                end_copy: lookup.function("end_deep_copy"),
                push_region: lookup.function("push_profile_region"),
                pop_region: lookup.function("pop_profile_region"),
                allocate: lookup.function("allocate_data"),
                deallocate: lookup.function("deallocate_data"),
                finalise: lookup.function("finalize_library"),
                initialise: lookup.function("init_library"),
                request_settings: lookup.function("request_tool_settings"),
                provide_actions: lookup.function("provide_tool_programming_interface"),
            }
        };
        if lookup.has_found_any {
            Some(callbacks)
        } else {
            None
        }
    }

    /// The functions that are called around a kernel of this kind.
    pub(super) fn kernel(&self, kind: LaunchKind) -> Bracket {
        match kind {
            LaunchKind::For => self.parallel_for,
            LaunchKind::Reduce => self.parallel_reduce,
            LaunchKind::Scan => self.parallel_scan,
        }
    }

    /// Starts the tool, and gives it `fence` to call. Returns whether it wants us to fence around
    /// each kernel, as it does unless it says otherwise.
    ///
    /// # Safety
    /// Nothing has called the tool yet.
    pub(super) unsafe fn start(&self, fence: extern "C" fn(u32)) -> bool {
        if let Some(initialise) = self.initialise {
            // SAFETY: the tool is the first in its chain, and is given no list of devices to read.
            unsafe { initialise(0, INTERFACE_VERSION, 0, std::ptr::null_mut()) };
        }
        let mut settings = Settings {
            requires_global_fencing: 1,
            reserved: [0; 255],
        };
        if let Some(request_settings) = self.request_settings {
            // SAFETY: the settings have room for the one that we say we know.
            unsafe { request_settings(1, &mut settings) };
        }
        if let Some(provide_actions) = self.provide_actions {
            let actions = Actions {
                fence,
                reserved: [0; 31],
            };
            // SAFETY: the actions have the one that we say they have.
            unsafe { provide_actions(1, actions) };
        }
        settings.requires_global_fencing != 0
    }
}

/// Finds a tool's functions by name.
struct Lookup {
    library: &'static Library,
    has_found_any: bool,
}

impl Lookup {
    /// # Safety
    /// If the library has `kokkosp_{name}`, its type is `F`.
    unsafe fn function<F: Copy>(&mut self, name: &str) -> Option<F> {
        // SAFETY: the caller's promise, and the library is never unloaded.
        let function = unsafe { self.library.get::<F>(format!("kokkosp_{name}")) }.ok()?;
        self.has_found_any = true;
        Some(*function)
    }

    /// # Safety
    /// If the library has `kokkosp_begin_{name}` and `kokkosp_end_{name}`, they have the types in a
    /// [`Bracket`].
    unsafe fn bracket(&mut self, name: &str) -> Bracket {
        // SAFETY: the caller's promise.
        unsafe {
            Bracket {
                begin: self.function(&format!("begin_{name}")),
                end: self.function(&format!("end_{name}")),
            }
        }
    }
}
