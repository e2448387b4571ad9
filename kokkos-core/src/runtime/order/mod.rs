//! Program order without fences.
//!
//! Every piece of queued work has a [`Ticket`]. Each allocation has a [`Tracker`], which keeps a
//! record of the unfinished work that touches it, and of the [`IndexBox`] that each piece touches.
//! New work goes through [`submit()`] in three steps:
//!
//! 1. *Consult* the tracker of each view, to collect the tickets of the work that conflicts.
//! 2. *Queue* the work. The back end puts it behind those tickets, and gives it one of its own.
//! 3. *Note* that ticket in each tracker, for later work to find.
//!
//! No lock is kept from one step to the next. None is needed: a call borrows its views until it
//! returns, so calls that run at the same time cannot conflict.
//!
//! The rules are stated where they are carried out:
//!
//! | File | Question |
//! |---|---|
//! | `ticket.rs` | How is work named, and how do we learn that it has finished or failed? |
//! | `tracker.rs` | Which earlier work must new work follow? |
//! | `lineage.rs` | Which work was a value computed from? |
//! | `poison.rs` | Which reads does a fault make fail? |
//! | `touches.rs` | Which work in a batch may run side by side, or be fused? |
//! | `host_task.rs` | How do transfers of files and messages take part? |

mod box_tree;
mod host_task;
mod index_box;
mod lineage;
mod poison;
mod submit;
mod ticket;
mod touches;
mod tracker;

pub use host_task::{HostTask, HostTasks, Transfer};
pub(crate) use index_box::{IndexBox, MAX_RANK};
pub(crate) use submit::{
    Access, Mode, await_for_marked_code, await_host_access, await_poison, submit, submit_blocking,
};
pub use ticket::{Issuer, Progress, QUEUE_DEPTH, Ticket, Tickets, Timeline};
pub(crate) use ticket::{next_call, wait_for_all};
pub use touches::{Accesses, Relation, Touches};
pub(crate) use tracker::Tracker;
