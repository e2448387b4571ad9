//! Blocking calls that every rank makes, in the same order.

use crate::raw::{RawComm, call};
use crate::{Communicator, invalid};
use kokkos::__private::companion::{Elements, HostMemory, Subtrees, allowed_cpus};
use kokkos::{Element, Reducer, Result, Space, View};
use mpi::ffi;
use std::ffi::c_int;

/// The size of a [`CpuMask`], which is enough for 4096 CPUs.
const MASK_BYTES: usize = 512;

/// A set of CPUs, with one bit for each.
type CpuMask = [u8; MASK_BYTES];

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
unsafe fn gather(comm: RawComm, own: &[u8]) -> Result<Vec<u8>> {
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

/// As [`gather`], among the ranks on this machine. It also returns this rank's number among those.
///
/// # Safety
/// As for [`RawComm`].
unsafe fn gather_on_machine(comm: RawComm, own: &[u8]) -> Result<(usize, Vec<u8>)> {
    // SAFETY: MPI is running, and the machine's communicator is freed only after its last use.
    unsafe {
        let mut machine = ffi::RSMPI_COMM_NULL;
        call!(MPI_Comm_split_type(
            comm.0,
            ffi::RSMPI_COMM_TYPE_SHARED,
            0,
            ffi::RSMPI_INFO_NULL,
            &mut machine
        ))?;
        let mut rank = 0;
        let all =
            call!(MPI_Comm_rank(machine, &mut rank)).and_then(|()| gather(RawComm(machine), own));
        call!(MPI_Comm_free(&mut machine))?;
        Ok((rank as usize, all?))
    }
}

/// The CPUs that this process may run on.
fn own_cpu_mask() -> CpuMask {
    let mut mask = [0; MASK_BYTES];
    for cpu in allowed_cpus() {
        // A larger number wraps around. At worst, ranks then divide CPUs that they do not share.
        mask[cpu / 8 % MASK_BYTES] |= 1 << (cpu % 8);
    }
    mask
}

/// Whether two ranks with these masks may run on the same CPU.
fn share_cpus(own: &[u8], other: &[u8]) -> bool {
    // Equal masks count even if they are empty, so that a rank always shares with itself.
    own == other || own.iter().zip(other).any(|(a, b)| a & b != 0)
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

    /// As `Space::auto`, for one of several ranks on a machine. All ranks call it, and it blocks.
    ///
    /// They take its GPUs in turn. Without one, those that may run on the same CPUs divide them.
    pub fn local_space(&self) -> Result<Space> {
        let own_mask = own_cpu_mask();
        let (local_rank, masks) = self.0.engine.while_running(|running| {
            // SAFETY: the engine keeps the communicator.
            unsafe { gather_on_machine(running.comms.collectives, &own_mask) }
        })?;

        // If four ranks are bound to two sockets in pairs, the last is number 1 of 2 on its socket.
        let mut sharers = 0;
        let mut earlier_sharers = 0;
        for (rank, mask) in masks.chunks(MASK_BYTES).enumerate() {
            if share_cpus(&own_mask, mask) {
                sharers += 1;
                if rank < local_rank {
                    earlier_sharers += 1;
                }
            }
        }
        Space::auto_among(local_rank, (earlier_sharers, sharers))
    }
}
