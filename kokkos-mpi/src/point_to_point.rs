//! Sending and receiving views.
//!
//! A call only queues a host task for the view and takes a turn. The engine's thread does the rest,
//! in [`Message::send`] and [`Message::receive`].

use crate::message_buffer::MessageBuffer;
use crate::polling::start;
use crate::queues::Queues;
use crate::raw::RawComm;
use crate::sequence::{Sequence, Turn};
use crate::{Communicator, invalid};
use kokkos::__private::companion::{Elements, HostTask, Internal, Placement};
use kokkos::{Element, ExecutionSpace, Result, Transfer, ViewRef};

/// The greatest tag that every MPI allows.
const MAX_TAG: u16 = 32_767;

impl Communicator {
    /// Fails unless `view` can be sent to or received from `peer` with `tag`.
    fn check<T, const N: usize>(&self, view: &ViewRef<T, N>, peer: usize, tag: u16) -> Result<()> {
        if peer >= self.size() {
            return Err(invalid(format!("there are only {} ranks", self.size())));
        }
        if tag > MAX_TAG {
            return Err(invalid(format!("tags end at {MAX_TAG}")));
        }
        // Other transfers block in this case. A message cannot, since ranks that all receive first
        // and then send would wait for each other.
        if view.is_borrowed(Internal) {
            return Err(invalid(
                "it is over the caller's own memory, which a transfer could outlive; use a `View`, \
                 from `View::adopt` if need be"
                    .into(),
            ));
        }
        Ok(())
    }

    /// Queues on `instance` the sending of `view` to rank `to`. Tags go from 0 to 32767.
    ///
    /// Messages to one rank with one tag arrive in the order of these calls. Work that writes the
    /// view waits until it has been sent, which may be only when it is received. In place of a
    /// poisoned view it sends an empty message, so that the receiver fails too.
    pub fn send<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        view: &ViewRef<T, N>,
        to: usize,
        tag: u16,
    ) -> Result<Transfer> {
        let label = view.label();
        let attempt = format!("cannot send view `{label}` to rank {to} with tag {tag}");
        self.check(view, to, tag)
            .map_err(|error| error.context(&attempt))?;

        self.0.engine.while_running(|running| {
            // SAFETY: the view is borrowed, and is not the caller's own memory.
            let mut host_task = unsafe {
                HostTask::begin(
                    instance.queue(Internal),
                    format_args!("send {label}"),
                    &[Placement::of(view)],
                    &[],
                )
            }?;
            let transfer = host_task.handle();
            let message = Message {
                comm: running.comms.messages,
                elements: Elements::of(view),
                peer: to,
                tag,
                turn: self.next_turn(Sequence::To(to, tag)),
                is_cuda_aware: self.is_cuda_aware(),
            };
            running.spawn(Some(transfer.clone()), move |queues| {
                Box::pin(async move {
                    // SAFETY: the engine keeps the communicator, and polls this to its end. The
                    // host task may read the view.
                    let outcome = unsafe { message.send(&mut host_task, &queues) }.await;
                    host_task.finish(outcome.map_err(|error| error.context(attempt)));
                })
            });
            Ok(transfer)
        })
    }

    /// Queues on `instance` the receiving into `view` of the next message from rank `from` with
    /// this tag.
    ///
    /// The message must have the view's size, or the transfer fails. The layouts and memories of
    /// the two views may differ.
    pub fn receive<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        view: &mut ViewRef<T, N>,
        from: usize,
        tag: u16,
    ) -> Result<Transfer> {
        let label = view.label();
        let attempt = format!("cannot receive view `{label}` from rank {from} with tag {tag}");
        self.check(view, from, tag)
            .map_err(|error| error.context(&attempt))?;

        self.0.engine.while_running(|running| {
            // SAFETY: the view is borrowed mutably, and is not the caller's own memory.
            let mut host_task = unsafe {
                HostTask::begin(
                    instance.queue(Internal),
                    format_args!("receive {label}"),
                    &[],
                    &[Placement::of(view)],
                )
            }?;
            let transfer = host_task.handle();
            let message = Message {
                comm: running.comms.messages,
                elements: Elements::of(view),
                peer: from,
                tag,
                turn: self.next_turn(Sequence::From(from, tag)),
                is_cuda_aware: self.is_cuda_aware(),
            };
            running.spawn(Some(transfer.clone()), move |queues| {
                Box::pin(async move {
                    // SAFETY: the engine keeps the communicator, and polls this to its end. The
                    // host task may write the view.
                    let outcome = unsafe { message.receive(&mut host_task, &queues) }.await;
                    host_task.finish(outcome.map_err(|error| error.context(attempt)));
                })
            });
            Ok(transfer)
        })
    }
}

/// One send or receive, as the engine's thread gets it.
struct Message {
    comm: RawComm,
    elements: Elements,
    peer: usize,
    tag: u16,
    turn: Turn,
    is_cuda_aware: bool,
}

impl Message {
    /// # Safety
    /// As for [`RawComm`]. Once it has started, `host_task` has the right to read the elements. The
    /// future is polled to its end.
    async unsafe fn send(self, host_task: &mut HostTask, queues: &Queues) -> Result<()> {
        // Packing needs no turn, so it overlaps with the wait for earlier messages.
        let packed = match start(host_task).await {
            Ok(()) => {
                // SAFETY: the host task has started, and is finished only after this returns.
                unsafe { MessageBuffer::pack(&self.elements, self.is_cuda_aware, queues) }.await
            }
            Err(error) => Err(error),
        };
        self.turn.wait().await;

        // After a failure an empty message is sent. The receiver then fails too, and does not wait
        // for ever or take the next message for this one.
        let (data, bytes) = match &packed {
            Ok(buffer) => (buffer.data, self.elements.bytes()),
            Err(_) => (std::ptr::dangling_mut(), 0),
        };
        // SAFETY: MPI is running, and `packed` lives until the request has ended.
        unsafe {
            let request = self.comm.send(data, bytes, self.peer, self.tag)?;
            // MPI keeps the order from here on.
            drop(self.turn);
            request.end().await?;
        }
        packed.map(drop)
    }

    /// # Safety
    /// As for [`RawComm`]. Once it has started, `host_task` has the right to write the elements.
    /// The future is polled to its end.
    async unsafe fn receive(self, host_task: &mut HostTask, queues: &Queues) -> Result<()> {
        // Matching needs no view. It comes first, so that a busy view delays no later receive.
        self.turn.wait().await;
        // SAFETY: MPI is running.
        let matched = unsafe { self.comm.match_message(self.peer, self.tag) }.await?;
        drop(self.turn);

        start(host_task).await?;
        // SAFETY: the host task has started, and the caller finishes it only after this returns.
        unsafe { MessageBuffer::receive(matched, &self.elements, self.is_cuda_aware, queues) }.await
    }
}
