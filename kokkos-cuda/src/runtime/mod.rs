//! Running work on a GPU.
//!
//! The folders are layers. Each uses only those above it in this list:
//!
//! 1. [`driver`] wraps the driver's functions and handles. No other layer names any of them, so a
//!    back end for another maker's GPUs would replace this one and could keep the rest.
//! 2. [`memory`] has a device's pool of memory, and pinned memory on the host.
//! 3. [`stream`] queues work on a stream and records an event after each piece. It turns those
//!    events into the progress, the faults and the times that tickets ask about.
//! 4. [`kernel`] loads kernels, and launches the back end's own.
//! 5. [`device`] puts these together as a [`Device`], which is one GPU, and an [`Instance`], which
//!    is one stream on it with its copies and launches.
//!
//! A device lives as long as the process, so views and instances can be dropped in any order.

mod device;
pub(crate) mod driver;
mod kernel;
mod memory;
pub(crate) mod stream;

pub(crate) use device::{Device, Instance};
pub use device::{GpuReport, Survey};
