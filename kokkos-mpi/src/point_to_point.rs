//! Sending and receiving views.

use crate::communicator::Sequence;
use crate::engine::until;
use crate::message_buffer::MessageBuffer;
use crate::{Communicator, invalid};
use kokkos::__private::companion::{Elements, HostTask, Internal, Placement};
use kokkos::{Element, ExecutionSpace, Result, Transfer, ViewRef};

/// The greatest that every MPI allows.
const MAX_TAG: u16 = 32_767;

pub(crate) async fn start(task: &mut HostTask) -> Result<()> {
    until(|| Ok(task.is_ready()))
        .await
        .and_then(|()| task.start())
}

impl Communicator {
    fn check<T, const N: usize>(&self, view: &ViewRef<T, N>, peer: usize, tag: u16) -> Result<()> {
        Err(invalid(if peer >= self.size() {
            format!("there are only {} ranks", self.size())
        } else if tag > MAX_TAG {
            format!("tags end at {MAX_TAG}")
        } else if view.is_borrowed(Internal) {
            "it is over the caller's own memory, which a transfer could outlive; use a `View`, from `View::adopt` if need be".into()
        } else {
            return Ok(());
        }))
    }

    /// Queues on `instance` the sending of `view` to rank `to`. Tags go from 0 to 32767.
    ///
    /// Messages to one rank with one tag arrive in the order of these calls. Work that writes the view waits until
    /// it has been sent, which may be only when it is received. In place of a poisoned view it sends nothing, so
    /// that the receiver fails too.
    pub fn send<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        view: &ViewRef<T, N>,
        to: usize,
        tag: u16,
    ) -> Result<Transfer> {
        let (label, elements, is_cuda_aware) =
            (view.label(), Elements::of(view), self.is_cuda_aware());
        let attempt = format!("cannot send view `{label}` to rank {to} with tag {tag}");
        self.check(view, to, tag)
            .map_err(|error| error.context(&attempt))?;
        self.0.engine.while_running(|running| {
            // SAFETY: the view is borrowed, and is not the caller's own memory.
            let mut task = unsafe {
                HostTask::begin(
                    instance.queue(Internal),
                    format_args!("send {label}"),
                    &[Placement::of(view)],
                    &[],
                )
            }?;
            let (transfer, turn, comm) = (
                task.handle(),
                self.next_turn(Sequence::To(to, tag)),
                running.comms.messages,
            );
            running.spawn(transfer.clone(), move |queues| {
                // SAFETY: the engine keeps the wire, and polls to the end. The host task starts first and finishes last.
                let send = async move |task: &mut HostTask| unsafe {
                    let message = match start(task).await {
                        Ok(()) => MessageBuffer::pack(&elements, is_cuda_aware, &queues).await,
                        Err(error) => Err(error),
                    };
                    turn.wait().await;
                    let (data, bytes) = message
                        .as_ref()
                        .map_or((std::ptr::dangling_mut(), 0), |message| {
                            (message.data, elements.bytes())
                        });
                    let request = comm.send(data, bytes, to, tag)?;
                    drop(turn);
                    request.end().await.and(message.map(drop))
                };
                Box::pin(async move {
                    let outcome = send(&mut task).await;
                    task.finish(outcome.map_err(|error| error.context(attempt)));
                })
            });
            Ok(transfer)
        })
    }

    /// Queues on `instance` the receiving into `view` of the next message from rank `from` with this tag.
    ///
    /// The message must have the view's size, or the transfer fails. The layouts and memories of the two views may differ.
    pub fn receive<E: ExecutionSpace, T: Element, const N: usize>(
        &self,
        instance: &E,
        view: &mut ViewRef<T, N>,
        from: usize,
        tag: u16,
    ) -> Result<Transfer> {
        let (label, elements, is_cuda_aware) =
            (view.label(), Elements::of(view), self.is_cuda_aware());
        let attempt = format!("cannot receive view `{label}` from rank {from} with tag {tag}");
        self.check(view, from, tag)
            .map_err(|error| error.context(&attempt))?;
        self.0.engine.while_running(|running| {
            // SAFETY: the view is borrowed mutably, and is not the caller's own memory.
            let mut task = unsafe {
                HostTask::begin(
                    instance.queue(Internal),
                    format_args!("receive {label}"),
                    &[],
                    &[Placement::of(view)],
                )
            }?;
            let (transfer, turn, comm) = (
                task.handle(),
                self.next_turn(Sequence::From(from, tag)),
                running.comms.messages,
            );
            running.spawn(transfer.clone(), move |queues| {
                // SAFETY: as in `send`.
                let receive = async move |task: &mut HostTask| unsafe {
                    turn.wait().await;
                    let arrival = comm.match_message(from, tag).await?;
                    drop(turn);
                    start(task).await?;
                    MessageBuffer::receive(arrival, &elements, is_cuda_aware, &queues).await
                };
                Box::pin(async move {
                    let outcome = receive(&mut task).await;
                    task.finish(outcome.map_err(|error| error.context(attempt)));
                })
            });
            Ok(transfer)
        })
    }
}
