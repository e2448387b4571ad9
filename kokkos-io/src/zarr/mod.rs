//! Zarr arrays and groups. zarrs decodes chunks. The files are written here, so that they are
//! durable, and always in version 3.
//!
//! A save goes through these steps, on a thread of its own:
//!
//! 1. [`checkpoint`] has collected the changes, and checked their [`names`] and each [`attribute`].
//! 2. [`publish`] waits for the [`turn`] to save, takes an [`inventory`] of what is there, and
//!    makes a draft. For an update, the draft starts as hard links to the old files.
//! 3. [`change`] writes the [`metadata`] into the draft, and [`chunk_writer`] the chunks.
//! 4. [`publish`] gives the draft the [`access`] of the old folder, and exchanges the two.
//!
//! In a save of several ranks [`together`], each writes some of the chunks.
//!
//! A [`store`] reads the metadata, and [`load`] the chunks. After each read, the [`save_id`] shows
//! whether the checkpoint has been replaced meanwhile.

mod array;
mod attribute;
mod axes;
mod change;
mod checkpoint;
mod chunk_writer;
mod durable;
mod encoder;
mod grid;
mod info;
mod inventory;
mod load;
mod metadata;
mod names;
mod numcodecs;
mod open_files;
mod options;
mod piece;
mod publish;
mod python_json;
mod rewrite;
mod save;
mod save_id;
mod saver;
mod schedule;
mod storable;
mod store;
mod threads;
mod together;
mod tree;
mod turn;
mod version_2;

pub use checkpoint::Checkpoint;
pub use info::ArrayInfo;
pub use options::{ArrayOptions, Limits};
pub use storable::Storable;
pub use store::Store;
