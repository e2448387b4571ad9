//! MPI's own calls, on bytes, as futures that the [engine](crate::engine) polls.

use crate::polling::until;
use kokkos::{Error, ErrorKind, Result};
use mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Message, MPI_Request};
use std::ffi::c_int;
use std::mem::zeroed;

/// The size of the blocks in which [`post_bytes`] describes a long message.
const BLOCK_BYTES: usize = 1 << 30;

/// Calls a function of MPI, and turns its status into a `Result` whose error names the function.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::raw::check(stringify!($function), mpi::ffi::$function($($argument),*))
    };
}
pub(crate) use call;

/// Fails with MPI's own words unless `status`, which `function` returned, means success.
pub(crate) fn check(function: &str, status: c_int) -> Result<()> {
    if status == ffi::MPI_SUCCESS as c_int {
        return Ok(());
    }
    let mut text = [0u8; ffi::MPI_MAX_ERROR_STRING as usize];
    let mut len = 0;
    // SAFETY: the text has the room that MPI asks for.
    unsafe { ffi::MPI_Error_string(status, text.as_mut_ptr().cast(), &mut len) };
    let why = String::from_utf8_lossy(&text[..len as usize]);
    Err(Error::new(
        ErrorKind::Io,
        format!("{function} failed: {why}"),
    ))
}

/// A duplicate of the user's communicator, so that our messages never meet theirs.
///
/// All unsafe calls in this file have three conditions in common: MPI has been initialised for many
/// threads, it has not been finalised, and the communicator has not been freed.
#[derive(Clone, Copy)]
pub(crate) struct RawComm(pub(crate) MPI_Comm);

// SAFETY: MPI is initialised for many threads, so any of them may use a handle.
unsafe impl Send for RawComm {}
// SAFETY: as above.
unsafe impl Sync for RawComm {}

/// A message that has arrived or is about to, and that no other receive can take.
pub(crate) struct MatchedMessage {
    handle: MPI_Message,
    pub(crate) bytes: usize,
}

/// A call of MPI that has begun, and may not have finished.
pub(crate) struct Request(MPI_Request);

/// Calls `post`, which begins a send or receive, with a count and a type that make `bytes` bytes.
///
/// A count is an `int`, so it cannot say 2 GiB or more. Such a message is one element of a type
/// that is made for it. For 2.5 GiB, that is two blocks of 1 GiB followed by 2²⁹ single bytes.
///
/// # Safety
/// As for [`RawComm`].
unsafe fn post_bytes(
    bytes: usize,
    post: impl FnOnce(c_int, MPI_Datatype, &mut MPI_Request) -> Result<()>,
) -> Result<Request> {
    // SAFETY: MPI is running. Its handles are pointers or integers, for which zero is a value, and
    // it allows a type to be freed while a request still uses it.
    unsafe {
        let byte = ffi::RSMPI_UINT8_T;
        let mut request = zeroed();
        if let Ok(count) = c_int::try_from(bytes) {
            post(count, byte, &mut request)?;
            return Ok(Request(request));
        }

        let mut block = zeroed();
        call!(MPI_Type_contiguous(BLOCK_BYTES as c_int, byte, &mut block))?;
        let rest = bytes % BLOCK_BYTES;
        let types = [block, byte];
        let counts = [(bytes / BLOCK_BYTES) as c_int, rest as c_int];
        let offsets = [0, (bytes - rest) as ffi::MPI_Aint];
        let mut whole = zeroed();
        call!(MPI_Type_create_struct(
            2,
            counts.as_ptr(),
            offsets.as_ptr(),
            types.as_ptr(),
            &mut whole
        ))?;

        let posted = call!(MPI_Type_commit(&mut whole)).and_then(|()| post(1, whole, &mut request));
        ffi::MPI_Type_free(&mut whole);
        ffi::MPI_Type_free(&mut block);
        posted?;
        Ok(Request(request))
    }
}

impl RawComm {
    /// Makes a duplicate of `original` whose failures are returned, where MPI would abort the job.
    ///
    /// # Safety
    /// As for [`RawComm`], and `original` is a communicator whose every rank calls this.
    pub(crate) unsafe fn duplicate(original: MPI_Comm) -> Result<Self> {
        // SAFETY: the caller promises that MPI is running, and that `original` is valid.
        unsafe {
            let mut copy = zeroed();
            call!(MPI_Comm_dup(original, &mut copy))?;
            call!(MPI_Comm_set_errhandler(copy, ffi::RSMPI_ERRORS_RETURN))?;
            Ok(Self(copy))
        }
    }

    /// Begins to send the `bytes` bytes at `data` to the rank `to`.
    ///
    /// # Safety
    /// As for [`RawComm`], and the bytes stay as they are until the request has ended.
    pub(crate) unsafe fn send(
        self,
        data: *const u8,
        bytes: usize,
        to: usize,
        tag: u16,
    ) -> Result<Request> {
        // SAFETY: the caller promises that MPI is running, and that the bytes outlive the request.
        unsafe {
            post_bytes(bytes, |count, datatype, request| {
                call!(MPI_Isend(
                    data.cast(),
                    count,
                    datatype,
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
    /// This tells the size of the message before any of it is written to a view.
    ///
    /// # Safety
    /// As for [`RawComm`].
    pub(crate) async unsafe fn match_message(
        self,
        from: usize,
        tag: u16,
    ) -> Result<MatchedMessage> {
        // SAFETY: MPI is running. A handle and a status are plain data, for which zero is a value.
        unsafe {
            let mut handle = zeroed();
            let mut status = zeroed();
            until(|| {
                let mut found = 0;
                call!(MPI_Improbe(
                    from as c_int,
                    tag.into(),
                    self.0,
                    &mut found,
                    &mut handle,
                    &mut status
                ))?;
                Ok(found != 0)
            })
            .await?;

            // Unlike `MPI_Get_count`, this can count beyond 2 GiB.
            let mut bytes = 0;
            call!(MPI_Get_elements_x(&status, ffi::RSMPI_UINT8_T, &mut bytes))?;
            Ok(MatchedMessage {
                handle,
                bytes: bytes as usize,
            })
        }
    }

    /// The largest value that each of the `words` has on any rank.
    ///
    /// # Safety
    /// As for [`RawComm`]. All ranks make their calls of this in the same order, and the future is
    /// polled to its end.
    pub(crate) async unsafe fn all_reduce_max<const K: usize>(
        self,
        words: [u64; K],
    ) -> Result<[u64; K]> {
        let mut largest = [0; K];
        // SAFETY: MPI is running. The future is polled to its end, so both arrays outlive the
        // request.
        unsafe {
            let mut request = zeroed();
            call!(MPI_Iallreduce(
                words.as_ptr().cast(),
                largest.as_mut_ptr().cast(),
                K as c_int,
                ffi::RSMPI_UINT64_T,
                ffi::RSMPI_MAX,
                self.0,
                &mut request
            ))?;
            Request(request).end().await?;
        }
        Ok(largest)
    }

    /// The bytes that each of the communicator's `ranks` gives as `own`, which may differ in length.
    ///
    /// # Safety
    /// As for [`all_reduce_max`](Self::all_reduce_max).
    pub(crate) async unsafe fn all_gather_bytes(
        self,
        own: &[u8],
        ranks: usize,
    ) -> Result<Vec<Vec<u8>>> {
        let own_len = own.len() as u64;
        let mut lengths = vec![0u64; ranks];
        // SAFETY: MPI is running, and there is room for a length from each rank until the request ends.
        unsafe {
            let word = ffi::RSMPI_UINT64_T;
            let mut request = zeroed();
            call!(MPI_Iallgather(
                (&raw const own_len).cast(),
                1,
                word,
                lengths.as_mut_ptr().cast(),
                1,
                word,
                self.0,
                &mut request
            ))?;
            Request(request).end().await?;
        }
        let Ok(total) = c_int::try_from(lengths.iter().sum::<u64>()) else {
            let message = "the ranks have over 2 GiB of attributes and regions together; give \
                           large attributes on only one";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        };
        let counts = Vec::from_iter(lengths.iter().map(|&len| len as c_int));
        let mut starts = vec![0; ranks];
        for rank in 1..ranks {
            starts[rank] = starts[rank - 1] + counts[rank - 1];
        }
        let mut all = vec![0u8; total as usize];
        // SAFETY: MPI is running, and the counts fill `all`. All of these outlive the request.
        unsafe {
            let byte = ffi::RSMPI_UINT8_T;
            let mut request = zeroed();
            call!(MPI_Iallgatherv(
                own.as_ptr().cast(),
                own_len as c_int,
                byte,
                all.as_mut_ptr().cast(),
                counts.as_ptr(),
                starts.as_ptr(),
                byte,
                self.0,
                &mut request
            ))?;
            Request(request).end().await?;
        }
        let of_rank = |rank: usize| all[starts[rank] as usize..][..lengths[rank] as usize].to_vec();
        Ok((0..ranks).map(of_rank).collect())
    }
}

impl MatchedMessage {
    /// Begins to receive the message into `data`.
    ///
    /// # Safety
    /// As for [`RawComm`]. `data` has room for the message, and nothing else uses that room until
    /// the request has ended.
    pub(crate) unsafe fn receive(mut self, data: *mut u8) -> Result<Request> {
        // SAFETY: the caller promises that MPI is running, and that the room outlives the request.
        unsafe {
            post_bytes(self.bytes, |count, datatype, request| {
                call!(MPI_Imrecv(
                    data.cast(),
                    count,
                    datatype,
                    &mut self.handle,
                    request
                ))
            })
        }
    }
}

impl Request {
    /// Waits until the request has ended.
    ///
    /// # Safety
    /// As for [`RawComm`].
    pub(crate) async unsafe fn end(mut self) -> Result<()> {
        until(|| {
            let mut has_ended = 0;
            // SAFETY: MPI is running, and the request is not tested again once it has ended.
            unsafe {
                call!(MPI_Test(
                    &mut self.0,
                    &mut has_ended,
                    ffi::RSMPI_STATUS_IGNORE
                ))
            }?;
            Ok(has_ended != 0)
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
    // The function is an extension that not every MPI has, so it is looked up and not linked.
    let program = libloading::os::unix::Library::this();
    // SAFETY: MPI is running, and Open MPI and MPICH both give the function this type.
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
