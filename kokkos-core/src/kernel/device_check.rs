//! Compiling the kernels that run on the CPU for a device too, to find what only a device refuses.
//!
//! This crate knows no back end, and the back ends do not know each other. So the crate that has
//! them all supplies a [`DeviceCheck`], and the macros put a reference to it in every kernel. The
//! first launch asks whether the user wants the check. If not, later ones only look at a flag.

use super::AnyBody;
use crate::base::Result;
use crate::runtime::launch::Launch;
use crate::runtime::queue::Queue;
use crate::value::device_data::DeviceType;
use crate::value::reducer::{Position, Reducer, describe_reducer};
use kokkos_ir::Reducing;
use kokkos_ir::analyse::Executor;
use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering};

/// Whether the user is known not to want the check. It publishes no other data, so relaxed accesses
/// are enough.
static IS_OFF: AtomicBool = AtomicBool::new(false);

/// A device's compiler, and the setting that turns it on.
pub struct DeviceCheck {
    /// Reads the setting. It is not called again once it has said no.
    pub is_wanted: fn() -> Result<bool>,
    /// Compiles what a device would run for a launch. The body's views must be borrowed.
    pub compile: unsafe fn(&Launch<'_>, &dyn AnyBody, Option<&Combining>) -> Result<()>,
}

impl DeviceCheck {
    /// Whether a launch has to call [`run`](Self::run).
    #[inline]
    pub(crate) fn may_be_on() -> bool {
        !IS_OFF.load(Ordering::Relaxed)
    }

    /// Fails if the check is wanted, and a device could not run this launch on `queue`.
    ///
    /// # Safety
    /// The body's views are borrowed.
    #[cold]
    pub(crate) unsafe fn run(
        &self,
        queue: &dyn Queue,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        combining: Option<&Combining>,
    ) -> Result<()> {
        if !(self.is_wanted)()? {
            IS_OFF.store(true, Ordering::Relaxed);
            return Ok(());
        }
        // A device's own queue compiles the kernel anyway, and a host kernel is not meant for one.
        if !queue.memory().location().is_on_host() || body.syntax().is_host_only {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe {
            launch.as_on(Executor::Device, body, |launch| {
                (self.compile)(launch, body, combining)
            })
        }
    }
}

/// How a reduction or a scan combines its values, for code that is not generic.
pub struct Combining {
    /// Whether it is a scan.
    pub scans: bool,
    /// A key for the reducer and the type of its index.
    pub reducer_id: fn() -> TypeId,
    /// What a device's compiler needs to know of the reducer.
    pub describe: fn() -> Reducing,
}

impl Combining {
    /// That of a reduction of values `V` at indices `I`.
    #[inline(always)]
    pub fn of_reduction<V: DeviceType, I: Position, R: Reducer<V, I>>() -> &'static Self {
        &Self {
            scans: false,
            reducer_id: typeid::of::<(R, I)>,
            describe: describe_reducer::<V, I, R>,
        }
    }

    /// That of a scan of values `V`.
    #[inline(always)]
    pub fn of_scan<V: DeviceType, R: Reducer<V>>() -> &'static Self {
        &Self {
            scans: true,
            reducer_id: typeid::of::<(R, usize)>,
            describe: describe_reducer::<V, usize, R>,
        }
    }
}
