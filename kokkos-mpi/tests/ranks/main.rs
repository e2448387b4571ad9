//! Each test starts itself again under `mpirun`, on this machine alone.

#[macro_use]
mod harness;

mod checkpoints;
mod halos;
#[cfg(target_os = "linux")]
mod machines;
mod messages;
