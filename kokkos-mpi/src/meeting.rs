//! The messages of a checkpoint that the ranks save together.
//!
//! The thread of the save makes MPI's calls itself. It gives the engine only a job that lasts as long
//! as the meeting, so that stopping the engine, and so finalising MPI, waits for the save.

use crate::Communicator;
use crate::polling::{BoxedFuture, all, block_on, until};
use crate::raw::RawComm;
use crate::sequence::{Sequence, Turn};
use kokkos::__private::companion::{Meeting, Ranks};
use kokkos::Result;
use std::sync::Arc;

/// The turns keep meetings apart, so their messages need only one tag.
const TAG: u16 = 0;

struct OpenMeeting {
    comm: RawComm,
    rank: usize,
    size: usize,
    turn: Turn,
    /// The engine's job ends when this is dropped. Until then, MPI runs and `comm` is not freed.
    _keeps_engine: Arc<()>,
}

#[doc(hidden)]
impl Ranks for Communicator {
    fn meeting(&self) -> Result<Box<dyn Meeting>> {
        self.0.engine.while_running(|running| {
            let keeps_engine = Arc::new(());
            let meeting = Arc::downgrade(&keeps_engine);
            running.spawn(None, move |_| {
                Box::pin(async move {
                    // The condition cannot fail.
                    let _ = until(|| Ok(meeting.strong_count() == 0)).await;
                })
            });
            Ok(Box::new(OpenMeeting {
                comm: running.comms.meetings,
                rank: self.rank(),
                size: self.size(),
                turn: self.next_turn(Sequence::Meetings),
                _keeps_engine: keeps_engine,
            }) as Box<dyn Meeting>)
        })
    }
}

impl Meeting for OpenMeeting {
    fn rank(&self) -> usize {
        self.rank
    }

    fn all_gather(&self, own: &[u8]) -> Result<Vec<Vec<u8>>> {
        block_on(self.turn.wait());
        // SAFETY: the engine is kept, the turn keeps the order, and the future is polled to its end.
        block_on(unsafe { self.comm.all_gather_bytes(own, self.size) })
    }

    fn exchange(&self, outgoing: &[Vec<u8>], incoming: &mut [Vec<u8>]) -> Result<()> {
        block_on(self.turn.wait());
        let comm = self.comm;
        let mut messages: Vec<BoxedFuture<'_>> = Vec::new();
        for (to, bytes) in outgoing
            .iter()
            .enumerate()
            .filter(|(_, bytes)| !bytes.is_empty())
        {
            messages.push(Box::pin(async move {
                // SAFETY: the engine is kept, and the bytes are borrowed until the request has ended.
                unsafe { comm.send(bytes.as_ptr(), bytes.len(), to, TAG)?.end().await }
            }));
        }
        for (from, room) in incoming
            .iter_mut()
            .enumerate()
            .filter(|(_, room)| !room.is_empty())
        {
            messages.push(Box::pin(async move {
                // SAFETY: the engine is kept, and the room fits the message and is borrowed until the
                // request has ended.
                unsafe {
                    let message = comm.match_message(from, TAG).await?;
                    assert_eq!(message.bytes, room.len(), "the ranks have one plan");
                    message.receive(room.as_mut_ptr())?.end().await
                }
            }));
        }
        block_on(all(messages))
    }
}
