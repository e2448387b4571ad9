//! Thin wrappers around the CUDA driver's functions and handles.
//!
//! [`initialise`] comes before any other call, which holds because every handle is reached through
//! it. Only functions that a CUDA 12.0 driver has are used. The one exception, in `graph.rs`,
//! is looked up first.
//!
//! Handles are `Copy` and own nothing. Whoever destroys one, or makes one from a raw pointer,
//! promises that no copy of it is used after its end. That is why most other uses are safe.

mod api;
mod context;
mod event;
mod function;
mod gpu;
mod graph;
mod library;
mod memory;
mod status;
mod stream;

pub(crate) use context::{Context, Entered};
pub(crate) use event::Event;
pub(crate) use function::{Call, Extents, Function, Module};
pub(crate) use gpu::Gpu;
pub(crate) use graph::Graph;
pub(crate) use library::{check_process, gpu_is_present, initialise};
pub(crate) use memory::{
    MemoryPool, allocate_pinned, allocate_plain, free_pinned, free_plain, is_pageable,
};
#[cfg(feature = "cudarc-019")]
pub(crate) use status::check_cudarc;
pub(crate) use stream::Stream;

/// A handle or an address of the driver's, which any thread may use.
pub(crate) struct Handle<T>(pub(crate) *mut T);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

// SAFETY: the driver's API is thread-safe, and this type never follows the pointer.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}
