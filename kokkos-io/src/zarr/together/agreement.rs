//! How all ranks learn that one has failed.
//!
//! A rank that fails skips ahead, and gives its error at its next step of agreement. That meets
//! whichever step the others take next. All then have the same error, and any later step only repeats
//! it, with no message. So the ranks always make the same number of calls.

use kokkos::__private::companion::Meeting;
use kokkos::ErrorKind::{
    self, Device, Fault, InvalidArgument, InvalidData, Io, OutOfMemory, ShapeMismatch,
};
use kokkos::{Error, Result};
use std::cell::OnceCell;

/// The last byte of a message is this, or the position of an error's kind.
const SUCCESS: u8 = u8::MAX;
/// Any other kind travels as the first.
const KINDS: [ErrorKind; 7] = [
    Io,
    InvalidArgument,
    ShapeMismatch,
    OutOfMemory,
    Fault,
    Device,
    InvalidData,
];

pub(super) struct Agreement<'a> {
    pub(super) meeting: &'a dyn Meeting,
    /// The failure that all ranks know of.
    failure: OnceCell<Error>,
}

impl<'a> Agreement<'a> {
    pub(super) fn new(meeting: &'a dyn Meeting) -> Self {
        Self {
            meeting,
            failure: OnceCell::new(),
        }
    }

    /// The bytes that each rank gives, or else the error of the lowest rank that gives one.
    pub(super) fn share(&self, own: Result<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        self.gather(own)
            .map_err(|error| self.failure.get_or_init(|| error).clone())
    }

    /// Fails on all ranks if `own` is an error on any.
    pub(super) fn confirm(&self, own: Result<()>) -> Result<()> {
        self.share(own.map(|()| Vec::new())).map(drop)
    }

    fn gather(&self, own: Result<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let (mut message, status) = match own {
            Ok(bytes) => (bytes, SUCCESS),
            Err(error) => {
                let position = KINDS.iter().position(|&kind| kind == error.kind());
                (error.to_string().into_bytes(), position.unwrap_or(0) as u8)
            }
        };
        message.push(status);

        let mut messages = self.meeting.all_gather(&message)?;
        for (rank, message) in messages.iter_mut().enumerate() {
            let status = message.pop().expect("a message has a status");
            if status != SUCCESS {
                let text = format!("on rank {rank}: {}", String::from_utf8_lossy(message));
                return Err(Error::new(KINDS[usize::from(status)], text));
            }
        }
        Ok(messages)
    }
}
