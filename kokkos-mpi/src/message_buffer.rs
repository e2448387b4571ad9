//! A view's elements as the contiguous bytes of a message.

use crate::polling::until;
use crate::queues::Queues;
use crate::raw::MatchedMessage;
use kokkos::__private::companion::{Buffer, Elements, HostMemory};
use kokkos::{Error, ErrorKind, Result};

/// The memory that MPI sends a view from, or receives it into.
///
/// That is the view's own memory if MPI can reach it, the elements have no gaps, and any bytes are
/// valid for them. Otherwise it is a staging buffer on the host, which is pinned for a GPU's view.
pub(crate) struct MessageBuffer<'a> {
    elements: &'a Elements,
    /// The first byte of the message, in the view or in `staging`.
    pub(crate) data: *mut u8,
    staging: Option<Buffer>,
}

impl<'a> MessageBuffer<'a> {
    fn new(elements: &'a Elements, is_cuda_aware: bool) -> Result<Self> {
        let is_reachable = is_cuda_aware || elements.memory.location().is_on_host();
        if is_reachable && let Some(data) = elements.as_plain_block() {
            // This leaves the device's context current on this thread, which MPI needs.
            elements.memory.with_device(&mut || Ok(()))?;
            return Ok(Self {
                elements,
                data,
                staging: None,
            });
        }
        let staging = Buffer::new(elements.memory.staging()?, elements.bytes())?;
        Ok(Self {
            elements,
            data: staging.data(),
            staging: Some(staging),
        })
    }

    /// Copies the view to the staging buffer, or if `into_view`, the other way.
    ///
    /// # Safety
    /// As for `Elements::copy`. There is a staging buffer, and the future is polled to its end.
    async unsafe fn copy(&self, into_view: bool, queues: &Queues) -> Result<()> {
        let elements = self.elements;
        let staged = (self.data, elements.memory.staging()?);
        let queue = queues.of(elements.memory)?;
        // SAFETY: the caller has the right to the elements, and the buffer has room for them.
        let ticket =
            unsafe { elements.copy(into_view, staged, elements.extents(), queue.as_deref()) }?;
        match ticket {
            Some(ticket) => until(|| ticket.poll()).await,
            // Without a ticket, the copy has been made already.
            None => Ok(()),
        }
    }

    /// Makes `elements` ready to be sent.
    ///
    /// # Safety
    /// A host task has the right to read the elements for as long as the result lives. The future
    /// is polled to its end.
    pub(crate) async unsafe fn pack(
        elements: &'a Elements,
        is_cuda_aware: bool,
        queues: &Queues,
    ) -> Result<Self> {
        let buffer = Self::new(elements, is_cuda_aware)?;
        if buffer.staging.is_some() {
            // SAFETY: the caller may read the elements, and nothing else has the staging buffer.
            unsafe {
                buffer.copy(false, queues).await?;
                elements.zero_padding(buffer.data, elements.count());
            }
        }
        Ok(buffer)
    }

    /// Receives `message` into `elements`.
    ///
    /// # Safety
    /// As for `RawComm`. A host task has the right to write the elements, and the future is polled
    /// to its end.
    pub(crate) async unsafe fn receive(
        message: MatchedMessage,
        elements: &'a Elements,
        is_cuda_aware: bool,
        queues: &Queues,
    ) -> Result<()> {
        let bytes = message.bytes;
        let prepared =
            check_size(bytes, elements).and_then(|()| Self::new(elements, is_cuda_aware));
        let buffer = match prepared {
            Ok(buffer) => buffer,
            Err(error) => {
                // The message is taken all the same, or its sender could wait for ever.
                let discarded = Buffer::new(&HostMemory, bytes)?;
                // SAFETY: MPI is running, and the buffer has the size of the message.
                unsafe { message.receive(discarded.data())?.end().await? };
                return Err(error);
            }
        };
        // SAFETY: the caller may write the elements, and the buffer has the size of the message.
        // Bytes go straight into a view only if any are valid. Staged ones are validated first.
        unsafe {
            message.receive(buffer.data)?.end().await?;
            if buffer.staging.is_some() {
                elements.validate(std::slice::from_raw_parts(buffer.data, bytes), 0)?;
                buffer.copy(true, queues).await?;
            }
        }
        Ok(())
    }
}

/// Fails unless a message of `sent` bytes fills `elements` exactly.
fn check_size(sent: usize, elements: &Elements) -> Result<()> {
    let expected = elements.bytes();
    if sent == expected {
        return Ok(());
    }
    // A sender that has failed sends an empty message in place of its view.
    let why = if sent == 0 {
        "; the sender's view was empty, or it failed"
    } else {
        ""
    };
    Err(Error::new(
        ErrorKind::ShapeMismatch,
        format!("the message has {sent} bytes, but the view has {expected}{why}"),
    ))
}
