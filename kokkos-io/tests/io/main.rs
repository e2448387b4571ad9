//! Files and checkpoints on every back end. Ignored tests need a GPU, Python with some packages, or
//! root's privileges.

#[macro_use]
mod harness;

mod checkpoints;
#[cfg(target_os = "linux")]
mod cluster;
mod crashes;
mod cufile;
mod damage;
mod elements;
mod files;
mod foreign;
mod forks;
mod growth;
#[cfg(feature = "half")]
mod halves;
mod leniency;
mod metadata;
mod numpy;
mod paraview;
#[cfg(unix)]
mod paths;
mod released;
#[cfg(unix)]
mod replacing;
mod waiting;
