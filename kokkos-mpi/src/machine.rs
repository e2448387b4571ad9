//! How the ranks on one machine share its GPUs and CPUs.

use crate::Communicator;
use crate::collective::gather;
use crate::raw::{RawComm, call};
use kokkos::__private::companion::{allowed_cpus, reachable_cpu_count, requested_threads};
use kokkos::{Result, Space};
use mpi::ffi;
use std::sync::Once;

/// The size of a [`CpuMask`], which is enough for 4096 CPUs.
const MASK_BYTES: usize = 512;

/// A set of CPUs, with one bit for each.
type CpuMask = [u8; MASK_BYTES];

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

/// Says so if the launcher has bound the ranks, which have these `masks`, to a core each, and so left
/// most of the machine idle. Open MPI does that by default for up to two ranks.
fn warn_of_idle_cpus(masks: &[u8]) {
    // One core may count as two CPUs.
    let has_one_core = allowed_cpus().len() <= 2;
    let has_chosen = matches!(requested_threads(), Ok(Some(_)));
    if !has_one_core || has_chosen {
        return;
    }
    let mut union: CpuMask = [0; MASK_BYTES];
    for (position, byte) in masks.iter().enumerate() {
        union[position % MASK_BYTES] |= byte;
    }
    let used: usize = union.iter().map(|byte| byte.count_ones() as usize).sum();
    let reachable = reachable_cpu_count();
    if 2 * used <= reachable {
        eprintln!(
            "kokkos: the ranks on this machine are bound to {used} of its {reachable} CPUs; to use \
             all, give mpirun `--bind-to none`, or srun `--cpus-per-task`"
        );
    }
}

impl Communicator {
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
        let space = Space::auto_among(local_rank, (earlier_sharers, sharers))?;
        if self.rank() == 0 && matches!(space, Space::Threads(_)) {
            static WARNING: Once = Once::new();
            WARNING.call_once(|| warn_of_idle_cpus(&masks));
        }
        Ok(space)
    }
}
