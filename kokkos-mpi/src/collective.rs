//! Blocking calls that every rank makes, in the same order.

use crate::raw::{RawComm, call};
use crate::{Communicator, invalid};
use kokkos::__private::companion::allowed_cpus;
use kokkos::__private::companion::{Elements, HostMemory, Subtrees};
use kokkos::{Element, Reducer, Result, Space, View};
use mpi::ffi;
use std::ffi::c_int;

/// The size of a mask of CPUs.
const MASK_BYTES: usize = 512;

/// Each rank's `own`, of one size, in the order of the ranks.
///
/// # Safety
/// As for [`RawComm`].
unsafe fn gather(comm: RawComm, own: &[u8]) -> Result<Vec<u8>> {
    // SAFETY: the caller's promise, and each buffer has the size that MPI is told, on every rank.
    unsafe {
        let (mut ranks, mut bounds, byte) = (0, [0u64; 2], ffi::RSMPI_UINT8_T);
        let len = own.len() as u64;
        call!(MPI_Allreduce(
            [len, !len].as_ptr().cast(),
            bounds.as_mut_ptr().cast(),
            2,
            ffi::RSMPI_UINT64_T,
            ffi::RSMPI_MAX,
            comm.0
        ))?;
        let (most, least) = (bounds[0], !bounds[1]);
        let count = c_int::try_from(most).ok().filter(|_| least == most).ok_or_else(|| {
            invalid(format!("the ranks give values of {least} to {most} bytes; make the same calls, with the same types, on all"))
        })?;
        call!(MPI_Comm_size(comm.0, &mut ranks))?;
        let mut all = vec![0u8; own.len() * ranks as usize];
        call!(MPI_Allgather(
            own.as_ptr().cast(),
            count,
            byte,
            all.as_mut_ptr().cast(),
            count,
            byte,
            comm.0
        ))
        .map(|()| all)
    }
}

impl Communicator {
    /// Every rank's `value`, in the order of the ranks. All ranks call it, and it blocks.
    pub fn all_gather<T: Element>(&self, value: T) -> Result<Vec<T>> {
        let (mut values, mut own) = (vec![value; self.size()], vec![0; size_of::<T>()]);
        let mut view = View::over_mut("values", [values.len()], &mut values)?;
        let elements = Elements::of(&*view.slice_mut(..)?);
        // SAFETY: the engine keeps the wire. The elements are this call's, each buffer has the size of what is
        // copied, and what is loaded is validated.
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
    /// The values are joined in the tree of `parallel_reduce`, with the rank as the index. So every rank gets the
    /// same bits, in whatever order they arrive. An array reduces several numbers at once.
    pub fn all_reduce<V: Element, R: Reducer<V>>(&self, reducer: R, value: V) -> Result<R::Output> {
        let (mut tree, join) = (Subtrees::default(), |left, right| reducer.join(left, right));
        for (rank, value) in self.all_gather(value)?.into_iter().enumerate() {
            tree.push(1, reducer.lift(value, rank), join);
        }
        Ok(reducer.finish(tree.finish(join).expect("there is a rank")))
    }

    /// As `Space::auto`, for one of several ranks on a machine. All ranks call it, and it blocks.
    ///
    /// They take its GPUs in turn. Without one, those that may run on the same CPUs divide them.
    pub fn local_space(&self) -> Result<Space> {
        let mut mask = [0u8; MASK_BYTES];
        allowed_cpus()
            .into_iter()
            .for_each(|cpu| mask[cpu / 8 % MASK_BYTES] |= 1 << (cpu % 8));
        // SAFETY: the engine keeps the wire, and the one for this machine is freed after its last use.
        let (local_rank, masks) = self.0.engine.while_running(|running| unsafe {
            let (mut machine, mut rank) = (ffi::RSMPI_COMM_NULL, 0);
            call!(MPI_Comm_split_type(
                running.comms.collectives.0,
                ffi::RSMPI_COMM_TYPE_SHARED,
                0,
                ffi::RSMPI_INFO_NULL,
                &mut machine
            ))?;
            let masks = call!(MPI_Comm_rank(machine, &mut rank))
                .and_then(|()| gather(RawComm(machine), &mask));
            call!(MPI_Comm_free(&mut machine))?;
            Ok((rank as usize, masks?))
        })?;
        let overlaps = Vec::from_iter(
            masks
                .chunks(mask.len())
                .map(|other| other == mask || other.iter().zip(mask).any(|(a, b)| a & b != 0)),
        );
        let count = |ranks: &[bool]| ranks.iter().filter(|&&overlaps| overlaps).count();
        Space::auto_among(
            local_rank,
            (count(&overlaps[..local_rank]), count(&overlaps)),
        )
    }
}
