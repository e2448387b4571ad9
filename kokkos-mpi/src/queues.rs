//! The queues on which the engine's thread packs and unpacks the views of GPUs.

use kokkos::__private::companion::{Location, Memory, Queue};
use kokkos::Result;
use std::cell::RefCell;
use std::rc::Rc;

/// One queue for each device, opened when it is first needed.
#[derive(Default)]
pub(crate) struct Queues(RefCell<Vec<(Location, Rc<dyn Queue>)>>);

impl Queues {
    /// The queue for copies to and from `memory`, or `None` if that memory has no queues.
    pub(crate) fn of(&self, memory: &dyn Memory) -> Result<Option<Rc<dyn Queue>>> {
        let mut queues = self.0.borrow_mut();
        for (location, queue) in queues.iter() {
            if *location == memory.location() {
                return Ok(Some(queue.clone()));
            }
        }
        // The queue is urgent, since packing must not wait behind the kernel that it is to overlap.
        let Some(queue) = memory.open_queue(true)? else {
            return Ok(None);
        };
        let queue: Rc<dyn Queue> = Rc::from(queue as Box<dyn Queue>);
        queues.push((memory.location(), queue.clone()));
        Ok(Some(queue))
    }
}
