//! Program order without fences.
//!
//! Every piece of queued work has a [`Ticket`]. Each allocation keeps a [`Tracker`] of the unfinished
//! work that touches it, by [`IndexBox`]. New work goes through [`submit`], which collects the tickets it
//! conflicts with, lets the back end queue it behind them, and records it. What a fault poisons is a
//! separate matter, whose rule is in `poison.rs`.
//!
//! No lock is held from one step to the next. None is needed: a call borrows its views until it
//! returns, so calls that run at the same time cannot conflict.

mod box_tree;
mod host_task;
mod index_box;
mod lineage;
mod poison;
mod submit;
mod ticket;
mod tracker;

pub use host_task::{HostTask, HostTasks, Transfer};
pub(crate) use index_box::{IndexBox, MAX_RANK};
pub(crate) use submit::{
    Access, Mode, await_for_marked_code, await_host_access, await_poison, submit, submit_blocking,
};
pub(crate) use ticket::next_call;
pub use ticket::{Issuer, Progress, QUEUE_DEPTH, Ticket, Tickets, Timeline};
pub(crate) use tracker::Tracker;
