//! Zarr v3 arrays and groups. zarrs does the codecs; the files are written here, so that they are durable.

mod access;
mod array;
mod attribute;
mod change;
mod checkpoint;
mod chunk_writer;
mod durable;
mod encoder;
mod grid;
mod inventory;
mod metadata;
mod names;
mod open_files;
mod options;
mod publish;
mod rewrite;
mod save_id;
mod saver;
mod schedule;
mod storable;
mod store;
mod threads;
mod tree;
mod turn;

pub use array::ArrayInfo;
pub use checkpoint::Checkpoint;
pub use options::{ArrayOptions, Limits};
pub use storable::Storable;
pub use store::Store;
