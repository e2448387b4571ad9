//! What a back end implements and uses. None of it is covered by the compatibility promise.
//!
//! This module only gathers names from the layers. Start at [`Backend`] and [`Queue`].

pub use crate::base::{Internal, explain_failure};
pub use crate::kernel::device_check::{Combining, DeviceCheck};
pub use crate::launch::backend::{Backend, Sink};
pub use crate::launch::reach::may_print;
pub use crate::runtime::batch::{BatchCounts, Holder, start_other_batches};
pub use crate::runtime::hints::{Hints, MAX_AXES};
pub use crate::runtime::launch::Launch;
pub use crate::runtime::leaves::Leaves;
pub use crate::runtime::memory::{
    Address, Buffer, HostMemory, Location, Memory, Placement, Step, Walk,
};
pub use crate::runtime::order::{Accesses, Relation, Touches};
pub use crate::runtime::order::{
    HostTask, HostTasks, Issuer, Progress, QUEUE_DEPTH, Ticket, Tickets, Timeline,
};
pub use crate::runtime::queue::{Queue, RadixPass, Stamp};
pub use crate::value::device_data::ViewInfo;
pub use crate::value::reducer::{
    BLOCK, MAX_BUFFERED_SIZE, Prefixes, ResultAddress, Subtrees, describe_reducer, sweep_down,
    sweep_up,
};
pub use crate::value::reducer::{NodeBuffer, join_fours, tree_of_buffer};
pub use crate::view::{Elements, InnerAxis, SumCache, submit_foreign};
