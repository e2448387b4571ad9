//! Everything that talks to the driver.
//!
//! A [`Device`] lives as long as the process, so views and instances can be dropped in any order. An
//! [`Instance`] queues work on a stream, and records an event after each piece; its `Lane` turns those
//! events into the progress that tickets ask about.

pub(crate) mod argument;
mod device;
pub(crate) mod driver;
pub(crate) mod fault;
mod foreign;
mod instance;
mod kernels;
mod kit;
mod lane;
mod launch;
mod memory;
mod output;
mod pageable;
mod peer;
mod sort;
mod stamp;
mod stopwatch;
mod survey;
mod transfer;

pub(crate) use device::Device;
pub(crate) use instance::Instance;
pub(crate) use launch::Reduce;
pub use survey::{GpuReport, Survey};
