//! One suite for every back end. Each test runs as `::threads`, and when ignored tests are asked for, as
//! `::cuda` on a GPU and as `::nvrtc`, which runs on the CPU and compiles each kernel for a GPU as well.
#![allow(clippy::reversed_empty_ranges)]

#[macro_use]
mod harness;

mod algorithms;
mod aliasing;
mod assertions;
mod atomics;
mod batches;
mod borrowed;
mod captures;
mod copies;
mod corners;
mod data_types;
mod faults;
mod float_modes;
mod functions;
mod gathers;
mod grids;
mod hidden_methods;
mod host_kernels;
mod inlining;
mod instances;
mod iterators;
mod language;
mod large_values;
mod lockstep;
mod model;
mod numbers;
mod odd_moments;
mod ordering;
mod own_names;
mod own_reducers;
mod parts;
mod poison;
mod private_copies;
mod ranges;
mod reductions;
mod references;
mod repeats;
mod scans;
mod scatter_sums;
mod scratch;
mod shortcuts;
mod slices;
mod small;
mod specialised;
mod splitting;
mod standard;
mod teams;
mod tiles;
mod tools;
mod transcendentals;
mod user_macros;
mod views;
mod warps;
mod windows;

#[cfg(feature = "cuda")]
mod lifetimes;
mod mixed;
