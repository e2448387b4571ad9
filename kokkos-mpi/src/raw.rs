//! MPI's own calls, on bytes, as futures that the [engine](crate::engine) polls.

use crate::engine::until;
use kokkos::{Error, ErrorKind, Result};
use mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Message, MPI_Request};
use std::ffi::c_int;
use std::mem::zeroed;

/// Counts are `int`s, so a long message is described as blocks of this many bytes, and a rest.
const BLOCK_BYTES: usize = 1 << 30;

macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::raw::check(stringify!($function), mpi::ffi::$function($($argument),*))
    };
}
pub(crate) use call;

pub(crate) fn check(function: &str, status: c_int) -> Result<()> {
    if status == ffi::MPI_SUCCESS as c_int {
        return Ok(());
    }
    let (mut text, mut len) = ([0u8; ffi::MPI_MAX_ERROR_STRING as usize], 0);
    // SAFETY: the text has the room that MPI asks for.
    unsafe { ffi::MPI_Error_string(status, text.as_mut_ptr().cast(), &mut len) };
    Err(Error::new(
        ErrorKind::Io,
        format!(
            "{function} failed: {}",
            String::from_utf8_lossy(&text[..len as usize])
        ),
    ))
}

/// A duplicate of the user's communicator, so that our messages never meet theirs.
///
/// Its calls need MPI to be initialised for many threads, and not finalised, and the wire not to be freed.
#[derive(Clone, Copy)]
pub(crate) struct RawComm(pub(crate) MPI_Comm);

// SAFETY: MPI is initialised for many threads.
unsafe impl Send for RawComm {}
// SAFETY: as above.
unsafe impl Sync for RawComm {}

/// A message that has arrived, or is about to.
pub(crate) struct MatchedMessage {
    message: MPI_Message,
    pub(crate) bytes: usize,
}

/// A send or receive that has begun.
pub(crate) struct Request(MPI_Request);

/// Calls `post` with a count and a type that make `bytes` bytes.
///
/// # Safety
/// As for [`RawComm`].
unsafe fn described(
    bytes: usize,
    post: impl FnOnce(c_int, MPI_Datatype, &mut MPI_Request) -> Result<()>,
) -> Result<Request> {
    // SAFETY: the caller's promise. Handles are pointers or integers, and a type may be freed once it is in use.
    unsafe {
        let (byte, mut request, mut block, mut whole) =
            (ffi::RSMPI_UINT8_T, zeroed(), zeroed(), zeroed());
        if let Ok(count) = bytes.try_into() {
            return post(count, byte, &mut request).map(|()| Request(request));
        }
        let (blocks, rest) = (bytes / BLOCK_BYTES, bytes % BLOCK_BYTES);
        call!(MPI_Type_contiguous(BLOCK_BYTES as c_int, byte, &mut block))?;
        let (counts, offsets) = (
            [blocks as c_int, rest as c_int],
            [0, (bytes - rest) as ffi::MPI_Aint],
        );
        call!(MPI_Type_create_struct(
            2,
            counts.as_ptr(),
            offsets.as_ptr(),
            [block, byte].as_ptr(),
            &mut whole
        ))?;
        let posted = call!(MPI_Type_commit(&mut whole)).and_then(|()| post(1, whole, &mut request));
        ffi::MPI_Type_free(&mut whole);
        ffi::MPI_Type_free(&mut block);
        posted.map(|()| Request(request))
    }
}

impl RawComm {
    /// # Safety
    /// As for [`RawComm`], and `original` is a communicator whose every rank calls this.
    pub(crate) unsafe fn duplicate(original: MPI_Comm) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut copy = zeroed();
            call!(MPI_Comm_dup(original, &mut copy))?;
            call!(MPI_Comm_set_errhandler(copy, ffi::RSMPI_ERRORS_RETURN)).map(|()| Self(copy))
        }
    }

    /// # Safety
    /// As for [`RawComm`], and the bytes stay as they are until the request has ended.
    pub(crate) unsafe fn send(
        self,
        data: *const u8,
        bytes: usize,
        to: usize,
        tag: u16,
    ) -> Result<Request> {
        // SAFETY: the caller's promise.
        unsafe {
            described(bytes, |count, kind, request| {
                call!(MPI_Isend(
                    data.cast(),
                    count,
                    kind,
                    to as c_int,
                    tag.into(),
                    self.0,
                    request
                ))
            })
        }
    }

    /// Waits for the next message from a rank with a tag, and takes it out of MPI's matching.
    ///
    /// # Safety
    /// As for [`RawComm`].
    pub(crate) async unsafe fn match_message(
        self,
        from: usize,
        tag: u16,
    ) -> Result<MatchedMessage> {
        // SAFETY: the caller's promise.
        unsafe {
            let (mut found, mut message, mut status, mut bytes) = (0, zeroed(), zeroed(), 0);
            until(|| {
                call!(MPI_Improbe(
                    from as c_int,
                    tag.into(),
                    self.0,
                    &mut found,
                    &mut message,
                    &mut status
                ))
                .map(|()| found != 0)
            })
            .await?;
            call!(MPI_Get_elements_x(&status, ffi::RSMPI_UINT8_T, &mut bytes))?;
            Ok(MatchedMessage {
                message,
                bytes: bytes as usize,
            })
        }
    }

    /// The largest of each word over all ranks.
    ///
    /// # Safety
    /// As for [`RawComm`]. Every rank calls this in turn, and the future is polled to its end.
    pub(crate) async unsafe fn all_reduce_max<const K: usize>(
        self,
        words: [u64; K],
    ) -> Result<[u64; K]> {
        let mut result = [0; K];
        // SAFETY: the caller's promise, so both arrays outlive the request.
        unsafe {
            let (mut request, kind) = (zeroed(), ffi::RSMPI_UINT64_T);
            call!(MPI_Iallreduce(
                words.as_ptr().cast(),
                result.as_mut_ptr().cast(),
                K as c_int,
                kind,
                ffi::RSMPI_MAX,
                self.0,
                &mut request
            ))?;
            Request(request).end().await?;
        }
        Ok(result)
    }
}

impl MatchedMessage {
    /// # Safety
    /// As for [`RawComm`], and `data` has room for it, which nothing else uses until the request has ended.
    pub(crate) unsafe fn receive(mut self, data: *mut u8) -> Result<Request> {
        // SAFETY: the caller's promise.
        unsafe {
            described(self.bytes, |count, kind, request| {
                call!(MPI_Imrecv(
                    data.cast(),
                    count,
                    kind,
                    &mut self.message,
                    request
                ))
            })
        }
    }
}

impl Request {
    /// # Safety
    /// As for [`RawComm`].
    pub(crate) async unsafe fn end(mut self) -> Result<()> {
        let mut has_ended = 0;
        until(|| {
            // SAFETY: the caller's promise.
            unsafe {
                call!(MPI_Test(
                    &mut self.0,
                    &mut has_ended,
                    ffi::RSMPI_STATUS_IGNORE
                ))
            }
            .map(|()| has_ended != 0)
        })
        .await
    }
}

/// Whether the MPI library says that it can use a GPU's memory.
///
/// # Safety
/// As for [`RawComm`].
#[cfg(unix)]
pub(crate) unsafe fn is_cuda_aware() -> bool {
    let program = libloading::os::unix::Library::this();
    // SAFETY: the caller's promise, and Open MPI and MPICH both give the function this type.
    unsafe {
        program
            .get::<unsafe extern "C" fn() -> c_int>("MPIX_Query_cuda_support")
            .is_ok_and(|query| query() == 1)
    }
}

#[cfg(not(unix))]
pub(crate) unsafe fn is_cuda_aware() -> bool {
    false
}
