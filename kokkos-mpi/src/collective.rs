//! Blocking calls that every rank makes, in the same order.

use crate::raw::{RawComm, call};
use crate::{Communicator, invalid};
use kokkos::__private::companion::{Elements, HostMemory, Subtrees};
use kokkos::{Element, Reducer, Result, View};
use mpi::ffi;
use std::ffi::c_int;

/// The `len` that all ranks give, as a count for MPI. If they differ, it is an error on all.
///
/// # Safety
/// As for [`RawComm`].
unsafe fn agreed_count(comm: RawComm, len: usize) -> Result<c_int> {
    // The largest complement is that of the least value, so one reduction finds both bounds.
    let own = [len as u64, !(len as u64)];
    let mut largest = [0u64; 2];
    // SAFETY: MPI is running, and both arrays have two words.
    unsafe {
        call!(MPI_Allreduce(
            own.as_ptr().cast(),
            largest.as_mut_ptr().cast(),
            2,
            ffi::RSMPI_UINT64_T,
            ffi::RSMPI_MAX,
            comm.0
        ))?;
    }
    let most = largest[0];
    let least = !largest[1];
    match c_int::try_from(most) {
        Ok(count) if least == most => Ok(count),
        _ => Err(invalid(format!(
            "the ranks give values of {least} to {most} bytes; make the same calls, with the same \
             types, on all"
        ))),
    }
}

/// The bytes that each rank gives as `own`, in the order of the ranks.
///
/// # Safety
/// As for [`RawComm`].
pub(crate) unsafe fn gather(comm: RawComm, own: &[u8]) -> Result<Vec<u8>> {
    // SAFETY: MPI is running. The ranks agree on the count, so `all` has room for what they send.
    unsafe {
        let count = agreed_count(comm, own.len())?;
        let mut ranks = 0;
        call!(MPI_Comm_size(comm.0, &mut ranks))?;
        let mut all = vec![0u8; own.len() * ranks as usize];
        call!(MPI_Allgather(
            own.as_ptr().cast(),
            count,
            ffi::RSMPI_UINT8_T,
            all.as_mut_ptr().cast(),
            count,
            ffi::RSMPI_UINT8_T,
            comm.0
        ))?;
        Ok(all)
    }
}

impl Communicator {
    /// Every rank's `value`, in the order of the ranks. All ranks call it, and it blocks.
    pub fn all_gather<T: Element>(&self, value: T) -> Result<Vec<T>> {
        // Going through a view gives the values what any message gets: zeros for their padding, and
        // a check that the bytes which arrive are valid.
        let mut values = vec![value; self.size()];
        let mut view = View::over_mut("values", [values.len()], &mut values)?;
        let elements = Elements::of(&*view.slice_mut(..)?);

        let mut own = vec![0; size_of::<T>()];
        // SAFETY: the engine keeps the communicator. Nothing else has the elements, each buffer has
        // the size of what is copied, and what is loaded has been validated.
        self.0.engine.while_running(|running| unsafe {
            elements.copy_packed(false, 0..1, (own.as_mut_ptr(), &HostMemory), None)?;
            elements.zero_padding(own.as_mut_ptr(), 1);

            let mut all = gather(running.comms.collectives, &own)?;
            elements.validate(&all, 0)?;
            elements.copy_packed(
                true,
                0..elements.count(),
                (all.as_mut_ptr(), &HostMemory),
                None,
            )
        })?;
        Ok(values)
    }

    /// Combines the `value` of every rank. All ranks call it, and it blocks.
    ///
    /// The values are joined in the tree of `parallel_reduce`, with the rank as the index. So every
    /// rank gets the same bits, in whatever order they arrive. An array reduces several numbers at
    /// once.
    pub fn all_reduce<V: Element, R: Reducer<V>>(&self, reducer: R, value: V) -> Result<R::Output> {
        let join = |left, right| reducer.join(left, right);
        let mut tree = Subtrees::default();
        for (rank, value) in self.all_gather(value)?.into_iter().enumerate() {
            tree.push(1, reducer.lift(value, rank), join);
        }
        Ok(reducer.finish(tree.finish(join).expect("there is a rank")))
    }
}
