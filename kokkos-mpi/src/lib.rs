#![doc = include_str!("../README.md")]

mod collective;
mod communicator;
mod decomposition;
mod engine;
mod exchange;
mod grid;
mod machine;
mod meeting;
mod message_buffer;
mod point_to_point;
mod polling;
mod queues;
mod raw;
mod sequence;

pub use communicator::Communicator;
pub use decomposition::Decomposition;
pub use grid::Grid;
pub use kokkos::Transfer;
/// The version of the `mpi` crate that this one takes communicators of.
pub use mpi;

/// The error for an argument that cannot be used.
fn invalid(message: String) -> kokkos::Error {
    kokkos::Error::new(kokkos::ErrorKind::InvalidArgument, message)
}
