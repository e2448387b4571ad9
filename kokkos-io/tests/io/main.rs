//! Files and checkpoints on every back end. Ignored tests need a GPU, or Python with zarr and tensorstore.

#[macro_use]
mod harness;

mod checkpoints;
mod crashes;
mod cufile;
mod damage;
mod files;
mod foreign;
mod growth;
#[cfg(unix)]
mod paths;
mod released;
mod waiting;
