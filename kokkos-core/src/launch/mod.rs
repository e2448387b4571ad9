//! The highest layer: execution spaces, and everything that queues work on one.
//!
//! [`policy`] and [`space`] use each other, since a policy holds an instance and an instance makes
//! policies. There is no other cycle among these modules.

pub(crate) mod backend;
pub(crate) mod copy;
pub(crate) mod event;
mod facts;
mod fast_box;
mod footprint;
mod new_view;
mod outline;
pub(crate) mod parallel;
pub(crate) mod partition;
pub(crate) mod policy;
pub(crate) mod reach;
mod recent;
pub(crate) mod result_views;
pub(crate) mod sort;
pub(crate) mod space;
