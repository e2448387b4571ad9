//! How a box of cells is divided among ranks. It is all arithmetic, and the same on every rank.

use crate::invalid;
use kokkos::Result;
use std::ops::Range;

/// The settings of a [`Grid`](crate::Grid).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "pass it to `Grid::new`"]
pub struct Decomposition<const N: usize> {
    pub(crate) cells: [usize; N],
    pub(crate) halo: [usize; N],
    pub(crate) periodic: [bool; N],
    pub(crate) ranks: [usize; N],
    pub(crate) has_corners: bool,
}

/// What a rank trades with one neighbour. The boxes are in its view, and have the same extents.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Link<const N: usize> {
    pub(crate) peer: usize,
    /// The numbers of the direction to it, and of the opposite one. Two ranks may be neighbours on both sides.
    pub(crate) tags: [u16; 2],
    pub(crate) sent: [usize; N],
    pub(crate) received: [usize; N],
    pub(crate) extents: [usize; N],
}

impl<const N: usize> Decomposition<N> {
    /// A box of this many cells in all, with one layer of ghosts, and no periodic axis.
    pub fn new(cells: [usize; N]) -> Self {
        Self {
            cells,
            halo: [1; N],
            periodic: [false; N],
            ranks: [0; N],
            has_corners: true,
        }
    }

    /// Sets how many ghost cells a view has at each end of each axis.
    pub fn halo(self, halo: [usize; N]) -> Self {
        Self { halo, ..self }
    }

    /// Sets which axes wrap around. At the ends of the others, an exchange leaves the ghosts alone.
    pub fn periodic(self, periodic: [bool; N]) -> Self {
        Self { periodic, ..self }
    }

    /// Sets how many ranks each axis has. Where it is 0, the default, the number is chosen to keep halos small.
    pub fn ranks(self, ranks: [usize; N]) -> Self {
        Self { ranks, ..self }
    }

    /// Leaves out the ghosts at edges and corners, which a stencil along the axes does not read.
    pub fn faces_only(self) -> Self {
        Self {
            has_corners: false,
            ..self
        }
    }

    /// A number that tells different settings apart.
    pub(crate) fn fingerprint(&self) -> u64 {
        format!("{self:?}").bytes().fold(0, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        })
    }

    fn thin_axis(&self, ranks: &[usize; N]) -> Option<usize> {
        (0..N).find(|&axis| self.cells[axis] / ranks[axis] < self.halo[axis].max(1))
    }

    /// Every way to put `size` ranks on the axes from `axis` on.
    fn arrangements(&self, size: usize, axis: usize) -> Vec<[usize; N]> {
        if axis == N {
            return Vec::from_iter((size == 1).then_some([1; N]));
        }
        let counts = (1..=size)
            .rev()
            .filter(|&count| size.is_multiple_of(count) && [0, count].contains(&self.ranks[axis]));
        let with = |count: usize| {
            self.arrangements(size / count, axis + 1)
                .into_iter()
                .map(move |mut ranks| {
                    ranks[axis] = count;
                    ranks
                })
        };
        counts.flat_map(with).collect()
    }

    /// The same, with the numbers of ranks chosen for `size` in all.
    pub(crate) fn arranged(self, size: usize) -> Result<Self> {
        // The share of cells that are cut from a neighbour. Ties go to the first axes, whose faces are contiguous.
        let cut = |ranks: &[usize; N]| {
            (0..N)
                .map(|axis| {
                    (ranks[axis] - 1) as f64 * self.halo[axis] as f64 / self.cells[axis] as f64
                })
                .sum::<f64>()
        };
        let order = |a: &[usize; N], b: &[usize; N]| {
            self.thin_axis(a)
                .is_some()
                .cmp(&self.thin_axis(b).is_some())
                .then(cut(a).total_cmp(&cut(b)))
        };
        let ranks = self.arrangements(size, 0).into_iter().min_by(order).ok_or_else(|| {
            invalid(format!("{size} ranks cannot be arranged as {:?}; make the product {size}, or put 0 to let an axis be chosen", self.ranks))
        })?;
        if let Some(axis) = self.thin_axis(&ranks) {
            let (cells, halo, count) = (self.cells[axis], self.halo[axis], ranks[axis]);
            return Err(invalid(format!(
                "axis {axis} has {cells} cells on {count} ranks, so a subdomain of {} is empty or thinner than its halo of {halo}; use \
                 fewer ranks, or more cells",
                cells / count
            )));
        } else if self.cells.iter().any(|&cells| cells > usize::MAX / 3) {
            return Err(invalid(format!(
                "{:?} cells are too many; check the extents",
                self.cells
            )));
        }
        Ok(Self { ranks, ..self })
    }

    /// Ranks are in row-major order.
    pub(crate) fn position(&self, rank: usize) -> [usize; N] {
        std::array::from_fn(|axis| {
            rank / self.ranks[axis + 1..].iter().product::<usize>() % self.ranks[axis]
        })
    }

    /// The first ranks of an axis have one cell more, if it does not divide evenly.
    pub(crate) fn owned(&self, rank: usize) -> [Range<usize>; N] {
        let position = self.position(rank);
        std::array::from_fn(|axis| {
            let start = |at: usize| {
                at * (self.cells[axis] / self.ranks[axis])
                    + at.min(self.cells[axis] % self.ranks[axis])
            };
            start(position[axis])..start(position[axis] + 1)
        })
    }

    pub(crate) fn links(&self, rank: usize) -> Vec<Link<N>> {
        let (position, owned, directions) =
            (self.position(rank), self.owned(rank), 3u16.pow(N as u32));
        let link = |direction: u16| {
            let mut link = Link {
                peer: 0,
                tags: [direction, directions - 1 - direction],
                sent: self.halo,
                received: self.halo,
                extents: self.halo,
            };
            let mut steps = 0;
            for axis in 0..N {
                let (side, halo, len, ranks) = (
                    direction / 3u16.pow(axis as u32) % 3,
                    self.halo[axis],
                    owned[axis].len(),
                    self.ranks[axis],
                );
                let unwrapped = position[axis] + ranks + usize::from(side) - 1;
                let exists = self.periodic[axis] || (ranks..2 * ranks).contains(&unwrapped);
                link.peer = link.peer * ranks + exists.then_some(unwrapped % ranks)?;
                steps += usize::from(side != 1);
                match side {
                    0 => link.received[axis] = 0,
                    1 => link.extents[axis] = len,
                    _ => (link.sent[axis], link.received[axis]) = (len, halo + len),
                }
            }
            ((steps == 1 || steps > 1 && self.has_corners) && !link.extents.contains(&0))
                .then_some(link)
        };
        (0..directions).filter_map(link).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_go_where_they_cut_least() {
        let ranks = |settings: Decomposition<2>, size| settings.arranged(size).unwrap().ranks;
        assert_eq!(ranks(Decomposition::new([100, 100]), 16), [4, 4]);
        assert_eq!(ranks(Decomposition::new([100, 100]), 2), [2, 1]);
        assert_eq!(ranks(Decomposition::new([10, 1000]), 6), [1, 6]);
        assert_eq!(
            ranks(Decomposition::new([10, 1000]).ranks([3, 0]), 6),
            [3, 2]
        );
        assert_eq!(ranks(Decomposition::new([100, 3]).halo([1, 0]), 4), [2, 2]);
    }

    #[test]
    fn every_link_has_its_counterpart() {
        for periodic in [[false; 3], [true; 3], [true, false, true]] {
            let grid = Decomposition::new([7, 9, 4])
                .halo([2, 1, 1])
                .periodic(periodic)
                .ranks([3, 2, 1])
                .arranged(6)
                .unwrap();
            assert_eq!(
                (0..6)
                    .map(|rank| grid.owned(rank).iter().map(Range::len).product::<usize>())
                    .sum::<usize>(),
                7 * 9 * 4
            );
            for (rank, link) in
                (0..6).flat_map(|rank| grid.links(rank).into_iter().map(move |link| (rank, link)))
            {
                let back = grid
                    .links(link.peer)
                    .into_iter()
                    .find(|back| back.tags[0] == link.tags[1])
                    .unwrap();
                assert_eq!((back.peer, back.extents), (rank, link.extents));
            }
        }
    }
}
