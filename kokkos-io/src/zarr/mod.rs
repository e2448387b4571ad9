//! Zarr v3 arrays and groups. zarrs does the codecs; the files are written here, so that they are durable.

mod array;
mod checkpoint;
mod crew;
mod drain;
mod durable;
mod encoder;
mod grid;
mod held;
mod metadata;
mod options;
mod publish;
mod schedule;
mod storable;
mod store;

pub use array::ArrayInfo;
pub use checkpoint::Checkpoint;
pub use options::{ArrayOptions, Limits};
pub use storable::Storable;
pub use store::Store;
