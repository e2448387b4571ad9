//! A rank's part of a divided box, and the call that queues a halo exchange.

use crate::decomposition::Link;
use crate::exchange::Exchange;
use crate::polling::start;
use crate::sequence::Sequence;
use crate::{Communicator, Decomposition, invalid};
use kokkos::__private::companion::{Elements, HostTask, Internal, Placement};
use kokkos::{Element, Error, ErrorKind, ExecutionSpace, Result, Transfer, ViewRef};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A box of cells, divided among the ranks of a communicator.
///
/// A rank keeps its part in a view of [`extents`](Self::extents): its own cells, and the halo of
/// ghosts around them.
///
/// ```
/// # use kokkos::prelude::*;
/// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Multiple).unwrap();
/// # let world = kokkos_mpi::Communicator::new(&universe.world())?;
/// # let space = world.local_space()?;
/// let settings = kokkos_mpi::Decomposition::new([100, 8])
///     .ranks([0, 1])
///     .halo([1, 2])
///     .periodic([false, true]);
/// let grid = kokkos_mpi::Grid::new(&world, settings)?;
/// let mut u = View::<f64, 2>::zeros(&space, "u", grid.extents())?;
/// parallel_for("start", space.md_range(grid.inner()), kernel!(|i, j| u[[i, j]] = j as f64))?;
/// grid.exchange(&space, &mut u)?;
/// assert_eq!(u.get([1, 0])?, 8.0); // from the far side
/// # Ok::<(), kokkos::Error>(())
/// ```
pub struct Grid<const N: usize> {
    communicator: Communicator,
    /// The settings, in which the number of ranks of each axis has been chosen.
    settings: Decomposition<N>,
    /// The fingerprint of `settings`.
    fingerprint: u64,
    links: Arc<[Link<N>]>,
}

impl<const N: usize> Grid<N> {
    /// Divides the cells. All ranks call it with the same settings, and it blocks. An error is one
    /// on all of them.
    pub fn new(communicator: &Communicator, settings: Decomposition<N>) -> Result<Self> {
        const { assert!(N <= 8, "the rank of a view is at most 8") };
        // Once the settings are known to agree, every further check has one outcome on all ranks.
        let fingerprints = communicator.all_gather(settings.fingerprint())?;
        if let Some(rank) = fingerprints
            .iter()
            .position(|other| *other != fingerprints[0])
        {
            return Err(invalid(format!(
                "ranks 0 and {rank} describe different grids; this one has {settings:?}"
            )));
        }
        let settings = settings.arranged(communicator.size())?;
        let fingerprint = settings.fingerprint();
        let links = settings.links(communicator.rank()).into();
        Ok(Self {
            communicator: communicator.clone(),
            settings,
            fingerprint,
            links,
        })
    }

    /// How many ranks each axis has. They are numbered in row-major order.
    pub fn ranks(&self) -> [usize; N] {
        self.settings.ranks
    }

    /// This rank's cells, in the whole box.
    pub fn owned(&self) -> [Range<usize>; N] {
        self.settings.owned(self.communicator.rank())
    }

    /// The extents of this rank's views, ghosts included.
    pub fn extents(&self) -> [usize; N] {
        let inner = self.inner();
        std::array::from_fn(|axis| inner[axis].end + self.settings.halo[axis])
    }

    /// This rank's cells, in its views.
    pub fn inner(&self) -> [Range<usize>; N] {
        let owned = self.owned();
        let halo = self.settings.halo;
        std::array::from_fn(|axis| halo[axis]..halo[axis] + owned[axis].len())
    }

    /// The cells of [`inner`](Self::inner) that are a halo or more from every ghost that an
    /// exchange fills. A stencil over them overlaps it.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Multiple).unwrap();
    /// # let world = kokkos_mpi::Communicator::new(&universe.world())?;
    /// # let space = world.local_space()?;
    /// let settings = kokkos_mpi::Decomposition::new([99]).periodic([true]).faces_only();
    /// let grid = kokkos_mpi::Grid::new(&world, settings)?;
    /// let mut u = View::<f64>::zeros(&space, "u", grid.extents())?;
    /// let mut next = View::<f64>::zeros(&space, "next", grid.extents())?;
    /// let [other] = partition_space(&space, [1])?;
    ///
    /// grid.exchange(&space, &mut u)?;
    /// let mut step = |on: &Space, [cells]: [std::ops::Range<usize>; 1]| {
    ///     parallel_for("step", on.range(cells), kernel!(|i| next[i] = 1.0 + u[i - 1] + u[i + 1]))
    /// };
    /// step(&other, grid.interior())?; // while the ghosts travel
    /// for cells in grid.boundary() {
    ///     step(&space, cells)?;
    /// }
    /// assert_eq!(next.to_vec()?.iter().sum::<f64>(), grid.owned()[0].len() as f64);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn interior(&self) -> [Range<usize>; N] {
        let inner = self.inner();
        std::array::from_fn(|axis| {
            let Range { start, end } = inner[axis];
            let halo = self.settings.halo[axis];
            let mut interior = start..end;
            if self.receives(axis, &(0..start)) {
                interior.start += halo;
            }
            if self.receives(axis, &(end..usize::MAX)) {
                // In a thin subdomain the two margins overlap, and the interior is empty.
                interior.end = (end - halo).max(interior.start);
            }
            interior
        })
    }

    /// Whether a neighbour fills any ghost at these `positions` of `axis`.
    fn receives(&self, axis: usize, positions: &Range<usize>) -> bool {
        self.links
            .iter()
            .any(|link| positions.contains(&link.received[axis]))
    }

    /// The other cells of [`inner`](Self::inner), as disjoint boxes.
    pub fn boundary(&self) -> Vec<[Range<usize>; N]> {
        // Each axis peels a box off both ends of what is left. For the cells `[1..9, 1..9]` around
        // the interior `[2..8, 2..8]`, axis 0 gives `[1..2, 1..9]` and `[8..9, 1..9]`. Axis 1 then
        // gives `[2..8, 1..2]` and `[2..8, 8..9]`, which leave out the corners.
        let interior = self.interior();
        let mut rest = self.inner();
        let mut boxes = Vec::new();
        for axis in 0..N {
            let Range { start, end } = rest[axis];
            for side in [start..interior[axis].start, interior[axis].end..end] {
                rest[axis] = side;
                boxes.push(rest.clone());
            }
            rest[axis] = interior[axis].clone();
        }
        boxes.retain(|ranges| !ranges.iter().any(Range::is_empty));
        boxes
    }

    /// Boxes that hold all the ghosts that an exchange fills: one slab for each side of each axis
    /// that has a neighbour. Slabs overlap at the corners.
    fn ghost_slabs(&self) -> Vec<[Range<usize>; N]> {
        let extents = self.extents();
        let mut slabs = Vec::new();
        for (axis, cells) in self.inner().iter().enumerate() {
            for side in [0..cells.start, cells.end..extents[axis]] {
                if self.receives(axis, &side) {
                    let mut slab = extents.map(|extent| 0..extent);
                    slab[axis] = side;
                    slabs.push(slab);
                }
            }
        }
        slabs
    }

    /// The elements of `view`, unless its extents are not those of this rank's part.
    fn elements_of<T: Element>(&self, view: &ViewRef<T, N>) -> Result<Elements> {
        let extents = self.extents();
        if view.extents() != extents {
            let message = format!(
                "it has extents {:?}, but this rank's part of the grid has {extents:?}",
                view.extents()
            );
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        }
        Ok(Elements::of(view))
    }

    /// Queues on `instance` the filling of the ghosts of `view` from the neighbours' cells.
    ///
    /// All ranks exchange their views in the same order. If one's view has other extents or another
    /// size of element, or is poisoned, nothing is sent and the transfer fails on all. With a view
    /// over the caller's own memory, it blocks.
    pub fn exchange<E: ExecutionSpace, T: Element>(
        &self,
        instance: &E,
        view: &mut ViewRef<T, N>,
    ) -> Result<Transfer> {
        let label = view.label();
        let attempt = format!("cannot exchange the halo of view `{label}`");
        // A rank with a wrong view cannot just return the error, since the others would wait for
        // it. It takes part, touches nothing, and tells them that it has failed.
        let elements = self.elements_of(view);
        let is_blocking = view.is_borrowed(Internal) || elements.is_err();

        // The host task claims only the rim of the view, so kernels on the interior run meanwhile.
        let mut reads = Vec::new();
        let mut writes = Vec::new();
        if elements.is_ok() {
            reads = parts_of(Placement::of(view), &self.boundary());
            writes = parts_of(Placement::of(view), &self.ghost_slabs());
        }

        let transfer = self.communicator.0.engine.while_running(|running| {
            // SAFETY: the view is borrowed mutably, and a blocking host task is waited for below.
            let mut host_task = unsafe {
                HostTask::begin(
                    instance.queue(Internal),
                    format_args!("halo of {label}"),
                    &Vec::from_iter(&reads),
                    &Vec::from_iter(&writes),
                )
            }?;
            let transfer = host_task.handle();
            let turn = self.communicator.next_turn(Sequence::Halos);
            let exchange = Exchange {
                links: self.links.clone(),
                comm: running.comms.halos,
                rank: self.communicator.rank(),
                fingerprint: self.fingerprint ^ size_of::<T>() as u64,
                is_cuda_aware: self.communicator.is_cuda_aware(),
            };
            running.spawn(Some(transfer.clone()), move |queues| {
                Box::pin(async move {
                    let elements = start(&mut host_task).await.and(elements);
                    turn.wait().await;
                    // SAFETY: the engine keeps the communicator, and polls this to its end. The
                    // turn keeps the order. If there are elements, the host task has started with
                    // the rim.
                    let outcome = unsafe { exchange.run(elements, &queues) }.await;
                    drop(turn);
                    host_task.finish(outcome.map_err(|error| error.context(attempt)));
                })
            });
            Ok(transfer)
        })?;
        transfer.waited_if(is_blocking, Internal)
    }
}

/// The placement of each of these `boxes` of a view.
fn parts_of<const N: usize>(view: &Placement, boxes: &[[Range<usize>; N]]) -> Vec<Placement> {
    boxes.iter().map(|ranges| view.part(ranges)).collect()
}

impl<const N: usize> fmt::Debug for Grid<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("settings", &self.settings)
            .field("owned", &self.owned())
            .finish_non_exhaustive()
    }
}
