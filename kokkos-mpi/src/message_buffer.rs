//! A view's elements as the contiguous bytes of a message.

use crate::engine::{Queues, until};
use crate::raw::MatchedMessage;
use kokkos::__private::companion::{Buffer, Elements, HostMemory};
use kokkos::{Error, ErrorKind, Result};

/// The view's own memory if MPI can use that, or else a buffer in the host's: pinned, for a GPU's view.
pub(crate) struct MessageBuffer<'a> {
    elements: &'a Elements,
    pub(crate) data: *mut u8,
    buffer: Option<Buffer>,
}

impl<'a> MessageBuffer<'a> {
    fn new(elements: &'a Elements, is_cuda_aware: bool) -> Result<Self> {
        let reaches = is_cuda_aware || elements.memory.location().is_on_host();
        if let Some(data) = elements.as_plain_block().filter(|_| reaches) {
            // That leaves the device's context current on this thread, as MPI needs.
            return elements.memory.with_device(&mut || Ok(())).map(|()| Self {
                elements,
                data,
                buffer: None,
            });
        }
        let buffer = Buffer::new(elements.memory.staging()?, elements.bytes())?;
        Ok(Self {
            elements,
            data: buffer.data(),
            buffer: Some(buffer),
        })
    }

    /// # Safety
    /// As for `Elements::copy`, and the future is polled to its end.
    async unsafe fn copy(&self, loads: bool, queues: &Queues) -> Result<()> {
        let (Self { elements, data, .. }, memory) = (self, self.elements.memory);
        // SAFETY: the caller's promise, and the buffer has room for the elements.
        let copy = unsafe {
            elements.copy(
                loads,
                (*data, memory.staging()?),
                elements.extents(),
                queues.of(memory)?.as_deref(),
            )
        }?;
        until(|| copy.as_ref().map_or(Ok(true), |copy| copy.poll())).await
    }

    /// # Safety
    /// A host task has the right to read the elements for as long as the result lives. The future is polled to its end.
    pub(crate) async unsafe fn pack(
        elements: &'a Elements,
        is_cuda_aware: bool,
        queues: &Queues,
    ) -> Result<Self> {
        let message = Self::new(elements, is_cuda_aware)?;
        if message.buffer.is_some() {
            // SAFETY: the caller's promise, and the buffer is this parcel's.
            unsafe {
                message.copy(false, queues).await?;
                elements.zero_padding(message.data, elements.count());
            }
        }
        Ok(message)
    }

    /// Receives `arrival` into `elements`. One that does not fit is taken all the same, so that its sender goes on.
    ///
    /// # Safety
    /// As for `RawComm`. A host task has the right to write the elements, and the future is polled to its end.
    pub(crate) async unsafe fn receive(
        arrival: MatchedMessage,
        elements: &'a Elements,
        is_cuda_aware: bool,
        queues: &Queues,
    ) -> Result<()> {
        let (sent, expected) = (arrival.bytes, elements.bytes());
        let why = if sent == 0 {
            "; the sender's view was empty, or it failed"
        } else {
            ""
        };
        let mismatch = || {
            Error::new(
                ErrorKind::ShapeMismatch,
                format!("the message has {sent} bytes, but the view has {expected}{why}"),
            )
        };
        // SAFETY: the caller's promise. Each buffer has the message's size, and is validated before it is unpacked.
        unsafe {
            let message = match if sent == expected {
                Self::new(elements, is_cuda_aware)
            } else {
                Err(mismatch())
            } {
                Ok(message) => message,
                Err(error) => {
                    let bin = Buffer::new(&HostMemory, sent)?;
                    return arrival.receive(bin.data())?.end().await.and(Err(error));
                }
            };
            arrival.receive(message.data)?.end().await?;
            if message.buffer.is_some() {
                elements.validate(std::slice::from_raw_parts(message.data, sent), 0)?;
                message.copy(true, queues).await?;
            }
        }
        Ok(())
    }
}
