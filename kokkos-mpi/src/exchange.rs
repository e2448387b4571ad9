//! One halo exchange, as the engine's thread carries it out.
//!
//! 1. Each rank packs the boxes that it sends.
//! 2. The ranks agree, in one small all-reduce, that all of them are ready, and that they mean the
//!    same grid. If not, all fail here, so no message is ever left without its receiver.
//! 3. Each rank sends to and receives from all its neighbours at once.

use crate::decomposition::Link;
use crate::invalid;
use crate::message_buffer::MessageBuffer;
use crate::polling::{BoxedFuture, all};
use crate::queues::Queues;
use crate::raw::RawComm;
use kokkos::__private::companion::Elements;
use kokkos::{Error, ErrorKind, Result};
use std::sync::Arc;

pub(crate) struct Exchange<const N: usize> {
    pub(crate) links: Arc<[Link<N>]>,
    pub(crate) comm: RawComm,
    pub(crate) rank: usize,
    /// A number that is the same on ranks with the same grid and the same size of element.
    pub(crate) fingerprint: u64,
    pub(crate) is_cuda_aware: bool,
}

/// The two boxes of a link, in one view.
struct Boxes {
    sent: Elements,
    received: Elements,
}

impl<const N: usize> Exchange<N> {
    /// Fills the ghosts of `elements`. If that is an error, it makes the exchange fail on all
    /// ranks.
    ///
    /// # Safety
    /// As for [`RawComm::all_reduce_max`], and a host task has the right to read and write the
    /// links' boxes of `elements`.
    pub(crate) async unsafe fn run(
        &self,
        elements: Result<Elements>,
        queues: &Queues,
    ) -> Result<()> {
        let mut boxes = Vec::new();
        if let Ok(elements) = &elements {
            boxes.extend(self.links.iter().map(|link| Boxes {
                sent: elements.part(&link.sent, &link.extents),
                received: elements.part(&link.received, &link.extents),
            }));
        }
        // SAFETY: the caller's promise covers all three steps, and each is awaited to its end.
        unsafe {
            let packed = match elements {
                Ok(_) => self.pack(&boxes, queues).await,
                Err(error) => Err(error),
            };
            let buffers = self.agree(packed).await?;
            self.trade(&boxes, &buffers, queues).await
        }
    }

    /// Packs all the boxes that are sent, at once. After a success, no buffer is `None`.
    ///
    /// # Safety
    /// As for [`MessageBuffer::pack`].
    async unsafe fn pack<'a>(
        &self,
        boxes: &'a [Boxes],
        queues: &Queues,
    ) -> Result<Vec<Option<MessageBuffer<'a>>>> {
        let mut buffers = Vec::from_iter(boxes.iter().map(|_| None));
        let mut packing: Vec<BoxedFuture<'_>> = Vec::with_capacity(boxes.len());
        for (Boxes { sent, .. }, buffer) in boxes.iter().zip(&mut buffers) {
            packing.push(Box::pin(async move {
                // SAFETY: the caller may read the box, and `all` polls this to its end.
                let packed =
                    unsafe { MessageBuffer::pack(sent, self.is_cuda_aware, queues) }.await?;
                *buffer = Some(packed);
                Ok(())
            }));
        }
        all(packing).await?;
        Ok(buffers)
    }

    /// Tells all ranks whether `own` is an error. It passes `own` on only if all can go ahead.
    ///
    /// # Safety
    /// As for [`RawComm::all_reduce_max`].
    async unsafe fn agree<T>(&self, own: Result<T>) -> Result<T> {
        // A rank that has failed gives its number plus one, so that 0 means that none has.
        let failure = if own.is_ok() { 0 } else { self.rank as u64 + 1 };
        // The largest complement is that of the least fingerprint. All are equal if the least one
        // is also the largest.
        let words = [failure, self.fingerprint, !self.fingerprint];
        // SAFETY: the caller's promise is the one that this call needs.
        let [failure, largest, complement_of_least] =
            unsafe { self.comm.all_reduce_max(words) }.await?;

        // This rank's own error says more than the news that some rank has one.
        let own = own?;
        if failure > 0 {
            let rank = failure - 1;
            let message = format!("rank {rank} cannot take part; its own error says why");
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
        if largest != !complement_of_least {
            return Err(invalid(
                "the ranks have different grids or element types; make the same calls on all"
                    .into(),
            ));
        }
        Ok(own)
    }

    /// Sends the packed `buffers`, and receives the ghosts.
    ///
    /// # Safety
    /// As for [`MessageBuffer::receive`].
    async unsafe fn trade(
        &self,
        boxes: &[Boxes],
        buffers: &[Option<MessageBuffer<'_>>],
        queues: &Queues,
    ) -> Result<()> {
        let mut messages: Vec<BoxedFuture<'_>> = Vec::new();
        for (index, buffer) in buffers.iter().flatten().enumerate() {
            let link = &self.links[index];
            let Boxes { sent, received } = &boxes[index];
            messages.push(Box::pin(async move {
                // SAFETY: MPI is running. `all` polls this to its end, which the buffer outlives.
                unsafe {
                    let request =
                        self.comm
                            .send(buffer.data, sent.bytes(), link.peer, link.send_tag)?;
                    request.end().await
                }
            }));
            messages.push(Box::pin(async move {
                // SAFETY: MPI is running, the caller may write the box, and `all` polls this to its
                // end.
                unsafe {
                    let matched = self.comm.match_message(link.peer, link.receive_tag).await?;
                    MessageBuffer::receive(matched, received, self.is_cuda_aware, queues).await
                }
            }));
        }
        all(messages).await
    }
}
