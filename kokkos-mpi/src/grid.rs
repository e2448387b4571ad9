//! The halo exchange.

use crate::communicator::Sequence;
use crate::decomposition::Link;
use crate::engine::{Queues, all};
use crate::message_buffer::MessageBuffer;
use crate::point_to_point::start;
use crate::raw::RawComm;
use crate::{Communicator, Decomposition, invalid};
use kokkos::__private::companion::{Elements, HostTask, Internal, Placement};
use kokkos::{Element, Error, ErrorKind, ExecutionSpace, Result, Transfer, ViewRef};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A box of cells, divided among the ranks of a communicator.
///
/// A rank keeps its part in a view of [`extents`](Self::extents): its own cells, and the halo of ghosts around them.
///
/// ```
/// # use kokkos::prelude::*;
/// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Multiple).unwrap();
/// # let world = kokkos_mpi::Communicator::new(&universe.world())?;
/// # let space = world.local_space()?;
/// let settings = kokkos_mpi::Decomposition::new([100, 8]).ranks([0, 1]).halo([1, 2]).periodic([false, true]);
/// let grid = kokkos_mpi::Grid::new(&world, settings)?;
/// let mut u = View::<f64, 2>::zeros(&space, "u", grid.extents())?;
/// parallel_for("start", space.md_range(grid.inner()), kernel!(|i, j| u[[i, j]] = j as f64))?;
/// grid.exchange(&space, &mut u)?;
/// assert_eq!(u.get([1, 0])?, 8.0); // from the far side
/// # Ok::<(), kokkos::Error>(())
/// ```
pub struct Grid<const N: usize> {
    communicator: Communicator,
    settings: Decomposition<N>,
    fingerprint: u64,
    links: Arc<[Link<N>]>,
}

impl<const N: usize> Grid<N> {
    /// Divides the cells. All ranks call it with the same settings, and it blocks. An error is one on all of them.
    pub fn new(communicator: &Communicator, settings: Decomposition<N>) -> Result<Self> {
        const { assert!(N <= 8, "the rank of a view is at most 8") };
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
        let (fingerprint, links) = (
            settings.fingerprint(),
            settings.links(communicator.rank()).into(),
        );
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
        let (owned, halo) = (self.owned(), self.settings.halo);
        std::array::from_fn(|axis| halo[axis]..halo[axis] + owned[axis].len())
    }

    /// The cells of [`inner`](Self::inner) that are a halo or more from every ghost that an exchange fills.
    /// A stencil over them overlaps it.
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Multiple).unwrap();
    /// # let world = kokkos_mpi::Communicator::new(&universe.world())?;
    /// # let space = world.local_space()?;
    /// let grid = kokkos_mpi::Grid::new(&world, kokkos_mpi::Decomposition::new([99]).periodic([true]).faces_only())?;
    /// let zeros = |label| View::<f64>::zeros(&space, label, grid.extents());
    /// let (mut u, mut next, [other]) = (zeros("u")?, zeros("next")?, partition_space(&space, [1])?);
    /// grid.exchange(&space, &mut u)?;
    /// let mut step = |on: &Space, [cells]: [std::ops::Range<usize>; 1]| {
    ///     parallel_for("step", on.range(cells), kernel!(|i| next[i] = 1.0 + u[i - 1] + u[i + 1]))
    /// };
    /// step(&other, grid.interior())?; // while the ghosts travel
    /// grid.boundary().into_iter().try_for_each(|cells| step(&space, cells))?;
    /// assert_eq!(next.to_vec()?.iter().sum::<f64>(), grid.owned()[0].len() as f64);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn interior(&self) -> [Range<usize>; N] {
        let (inner, halo) = (self.inner(), self.settings.halo);
        std::array::from_fn(|axis| {
            let Range { start, end } = inner[axis];
            let margin = |ghosts: Range<usize>| {
                if self.receives(axis, &ghosts) {
                    halo[axis]
                } else {
                    0
                }
            };
            let first = start + margin(0..start);
            first..(end - margin(end..usize::MAX)).max(first)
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
        let (mut rest, interior, mut boxes) = (self.inner(), self.interior(), Vec::new());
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

    /// The slabs that hold what is sent, and those that hold what is received.
    fn slabs(&self) -> [Vec<[Range<usize>; N]>; 2] {
        let (inner, extents, mut ghosts) = (self.inner(), self.extents(), Vec::new());
        for (axis, range) in inner.iter().enumerate() {
            for side in [0..range.start, range.end..extents[axis]] {
                let mut slab = extents.map(|extent| 0..extent);
                slab[axis] = side.clone();
                ghosts.extend(self.receives(axis, &side).then_some(slab));
            }
        }
        [self.boundary(), ghosts]
    }

    /// Queues on `instance` the filling of the ghosts of `view` from the neighbours' cells.
    ///
    /// All ranks exchange their views in the same order. If one's view has other extents or another size of element, or
    /// is poisoned, nothing is sent and the transfer fails on all. With a view over the caller's own memory, it blocks.
    pub fn exchange<E: ExecutionSpace, T: Element>(
        &self,
        instance: &E,
        view: &mut ViewRef<T, N>,
    ) -> Result<Transfer> {
        let (
            Self {
                communicator,
                links,
                fingerprint,
                ..
            },
            label,
            extents,
        ) = (self, view.label(), self.extents());
        let elements = (view.extents() == extents)
            .then(|| Elements::of(view))
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::ShapeMismatch,
                    format!(
                        "it has extents {:?}, but this rank's part of the grid has {extents:?}",
                        view.extents()
                    ),
                )
            });
        let is_blocking = view.is_borrowed(Internal) || elements.is_err();
        let slabs = if elements.is_ok() {
            self.slabs()
        } else {
            Default::default()
        };
        let [reads, writes] = slabs
            .map(|slabs| Vec::from_iter(slabs.iter().map(|slab| Placement::of(view).part(slab))));
        let (attempt, kind) = (
            format!("cannot exchange the halo of view `{label}`"),
            fingerprint ^ size_of::<T>() as u64,
        );
        let transfer = communicator.0.engine.while_running(|running| {
            let (reads, writes) = (Vec::from_iter(&reads), Vec::from_iter(&writes));
            // SAFETY: the view is borrowed mutably, and a blocking host task is waited for.
            let mut task = unsafe {
                HostTask::begin(
                    instance.queue(Internal),
                    format_args!("halo of {label}"),
                    &reads,
                    &writes,
                )
            }?;
            let (transfer, turn) = (task.handle(), communicator.next_turn(Sequence::Halos));
            let (comm, rank, is_cuda_aware) = (
                running.comms.halos,
                communicator.rank(),
                communicator.is_cuda_aware(),
            );
            let exchange = Exchange {
                links: links.clone(),
                comm,
                rank,
                kind,
                is_cuda_aware,
            };
            running.spawn(transfer.clone(), move |queues| {
                Box::pin(async move {
                    let elements = start(&mut task).await.and(elements);
                    turn.wait().await;
                    // SAFETY: the engine keeps the wire and polls to the end, and the host task has started with the slabs.
                    let outcome = unsafe { exchange.run(elements, &queues) }.await;
                    drop(turn);
                    task.finish(outcome.map_err(|error| error.context(attempt)));
                })
            });
            Ok(transfer)
        })?;
        transfer.waited_if(is_blocking, Internal)
    }
}

impl<const N: usize> fmt::Debug for Grid<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("settings", &self.settings)
            .field("owned", &self.owned())
            .finish_non_exhaustive()
    }
}

struct Exchange<const N: usize> {
    links: Arc<[Link<N>]>,
    comm: RawComm,
    rank: usize,
    /// The same on ranks with the same grid and size of element.
    kind: u64,
    is_cuda_aware: bool,
}

impl<const N: usize> Exchange<N> {
    /// # Safety
    /// As for `RawComm::all_reduce_max`, and a host task has the right to read and write the links' boxes of `elements`.
    async unsafe fn run(&self, elements: Result<Elements>, queues: &Queues) -> Result<()> {
        let Self {
            links,
            comm,
            rank,
            kind,
            is_cuda_aware,
        } = self;
        let boxes = |elements: &Elements| {
            Vec::from_iter(links.iter().map(|link| {
                [&link.sent, &link.received].map(|first| elements.part(first, &link.extents))
            }))
        };
        let boxes = elements.as_ref().map_or(Vec::new(), boxes);
        let mut messages = Vec::from_iter(boxes.iter().map(|_| None));
        // SAFETY: the caller's promise, and `all` polls each future to its end.
        unsafe {
            let packing = boxes.iter().zip(&mut messages).map(|([sent, _], slot)| {
                Box::pin(async move {
                    MessageBuffer::pack(sent, *is_cuda_aware, queues)
                        .await
                        .map(|message| *slot = Some(message))
                }) as _
            });
            let own = all(packing.collect()).await.and(elements.map(drop));
            // Nothing is sent until all are ready, so that no message is left without its receiver.
            let [failed, most, least] = comm
                .all_reduce_max([own.as_ref().map_or(*rank as u64 + 1, |()| 0), *kind, !kind])
                .await?;
            own?;
            if failed > 0 {
                let message = format!(
                    "rank {} cannot take part; its own error says why",
                    failed - 1
                );
                return Err(Error::new(ErrorKind::InvalidData, message));
            } else if most != !least {
                return Err(invalid(
                    "the ranks have different grids or element types; make the same calls on all"
                        .into(),
                ));
            }
            let mut trades = Vec::new();
            for ((link, [sent, received]), message) in
                links.iter().zip(&boxes).zip(messages.iter().flatten())
            {
                trades.push(Box::pin(async move {
                    comm.send(message.data, sent.bytes(), link.peer, link.tags[0])?
                        .end()
                        .await
                }) as _);
                trades.push(Box::pin(async move {
                    MessageBuffer::receive(
                        comm.match_message(link.peer, link.tags[1]).await?,
                        received,
                        *is_cuda_aware,
                        queues,
                    )
                    .await
                }) as _);
            }
            all(trades).await
        }
    }
}
