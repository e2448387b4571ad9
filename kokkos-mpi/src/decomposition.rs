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

/// What a rank trades with one neighbour: a box of its own cells for a box of ghosts.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Link<const N: usize> {
    /// The neighbour's rank.
    pub(crate) peer: usize,
    /// The number of the direction to the neighbour. On a periodic axis two ranks may be neighbours
    /// on both sides, and only the tags tell their messages apart.
    pub(crate) send_tag: u16,
    /// The number of the opposite direction, in which the neighbour sends.
    pub(crate) receive_tag: u16,
    /// The first index, in this rank's view, of the box that is sent.
    pub(crate) sent: [usize; N],
    /// The first index, in this rank's view, of the box that is received.
    pub(crate) received: [usize; N],
    /// The extents of both boxes.
    pub(crate) extents: [usize; N],
}

/// Where a neighbour lies along one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Before,
    Level,
    After,
}

impl Side {
    /// The side along `axis` of the direction with this number.
    ///
    /// The number has one digit in base 3 for each axis, the first axis lowest. With two axes,
    /// direction 5 = 2 + 1 × 3 is `After` along axis 0, and `Level` along axis 1. Its opposite is
    /// 8 − 5 = 3, since subtracting from the last number turns each digit d into 2 − d.
    fn of(direction: u16, axis: usize) -> Self {
        match direction / 3u16.pow(axis as u32) % 3 {
            0 => Self::Before,
            1 => Self::Level,
            _ => Self::After,
        }
    }
}

impl<const N: usize> Decomposition<N> {
    /// How many directions lead from a rank, with the one that leads nowhere.
    const DIRECTIONS: u16 = 3u16.pow(N as u32);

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

    /// Sets how many ranks each axis has. Where it is 0, the default, the number is chosen to keep
    /// halos small.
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
        // This is FNV's step. Ranks may run different builds, between which std's hash may differ.
        let mut hash = 0u64;
        for byte in format!("{self:?}").bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
        hash
    }

    /// The first axis along which some rank would have no cells, or too few to fill a halo.
    fn thin_axis(&self, ranks: &[usize; N]) -> Option<usize> {
        (0..N).find(|&axis| self.cells[axis] / ranks[axis] < self.halo[axis].max(1))
    }

    /// The cells that would have to be exchanged, as a share of all cells.
    fn exchanged_share(&self, ranks: &[usize; N]) -> f64 {
        let mut share = 0.0;
        for (axis, count) in ranks.iter().enumerate() {
            let cuts = (count - 1) as f64;
            share += cuts * self.halo[axis] as f64 / self.cells[axis] as f64;
        }
        share
    }

    /// Every way to put `size` ranks on the axes from `axis` on, as far as the settings allow.
    ///
    /// Those with more ranks on earlier axes come first: `[4, 1]`, `[2, 2]`, `[1, 4]`.
    fn arrangements(&self, size: usize, axis: usize) -> Vec<[usize; N]> {
        if axis == N {
            // No axis is left, so all the ranks must have been placed.
            return if size == 1 { vec![[1; N]] } else { Vec::new() };
        }
        let mut arrangements = Vec::new();
        for count in (1..=size).rev() {
            let is_allowed = self.ranks[axis] == 0 || self.ranks[axis] == count;
            if is_allowed && size.is_multiple_of(count) {
                for mut ranks in self.arrangements(size / count, axis + 1) {
                    ranks[axis] = count;
                    arrangements.push(ranks);
                }
            }
        }
        arrangements
    }

    /// The arrangement of `size` ranks that exchanges least. One with a thin axis is the last
    /// resort.
    fn best_arrangement(&self, size: usize) -> Option<[usize; N]> {
        let is_thin = |ranks: &[usize; N]| self.thin_axis(ranks).is_some();
        // Of equals, `min_by` takes the first. That cuts the first axes, whose faces are
        // contiguous.
        self.arrangements(size, 0).into_iter().min_by(|a, b| {
            let by_thinness = is_thin(a).cmp(&is_thin(b));
            let by_share = self.exchanged_share(a).total_cmp(&self.exchanged_share(b));
            by_thinness.then(by_share)
        })
    }

    /// The same settings, with the number of ranks of each axis chosen for `size` ranks in all.
    pub(crate) fn arranged(self, size: usize) -> Result<Self> {
        let Some(ranks) = self.best_arrangement(size) else {
            return Err(invalid(format!(
                "{size} ranks cannot be arranged as {:?}; make the product {size}, or put 0 to let \
                 an axis be chosen",
                self.ranks
            )));
        };
        if let Some(axis) = self.thin_axis(&ranks) {
            let cells = self.cells[axis];
            let halo = self.halo[axis];
            let count = ranks[axis];
            return Err(invalid(format!(
                "axis {axis} has {cells} cells on {count} ranks, so a subdomain of {} is empty or \
                 thinner than its halo of {halo}; use fewer ranks, or more cells",
                cells / count
            )));
        }
        // With its two halos, a view is up to three times as long as its cells. That must not
        // overflow.
        if self.cells.iter().any(|&cells| cells > usize::MAX / 3) {
            return Err(invalid(format!(
                "{:?} cells are too many; check the extents",
                self.cells
            )));
        }
        Ok(Self { ranks, ..self })
    }

    /// Where `rank` is in the grid of ranks, which are numbered in row-major order.
    fn position(&self, rank: usize) -> [usize; N] {
        std::array::from_fn(|axis| {
            let stride: usize = self.ranks[axis + 1..].iter().product();
            rank / stride % self.ranks[axis]
        })
    }

    /// The cells of `rank`, in the whole box.
    ///
    /// If an axis does not divide evenly, its first ranks have one cell more: 10 cells on 3 ranks
    /// are `0..4`, `4..7` and `7..10`.
    pub(crate) fn owned(&self, rank: usize) -> [Range<usize>; N] {
        let position = self.position(rank);
        std::array::from_fn(|axis| {
            let even_share = self.cells[axis] / self.ranks[axis];
            let left_over = self.cells[axis] % self.ranks[axis];
            let start = |at: usize| at * even_share + at.min(left_over);
            start(position[axis])..start(position[axis] + 1)
        })
    }

    /// What `rank` trades with each of its neighbours.
    pub(crate) fn links(&self, rank: usize) -> Vec<Link<N>> {
        (0..Self::DIRECTIONS)
            .filter_map(|direction| self.link(rank, direction))
            .collect()
    }

    /// The neighbour of `rank` on these `sides`, unless the box ends there.
    fn neighbour(&self, rank: usize, sides: [Side; N]) -> Option<usize> {
        let position = self.position(rank);
        let mut neighbour = 0;
        for axis in 0..N {
            let at = position[axis];
            let last = self.ranks[axis] - 1;
            let wraps = self.periodic[axis];
            let next = match sides[axis] {
                Side::Level => at,
                Side::Before if at > 0 => at - 1,
                Side::Before if wraps => last,
                Side::After if at < last => at + 1,
                Side::After if wraps => 0,
                Side::Before | Side::After => return None,
            };
            neighbour = neighbour * self.ranks[axis] + next;
        }
        Some(neighbour)
    }

    /// What `rank` trades in one direction, if anything.
    ///
    /// Along an axis with 5 cells and a halo of 2, a view has ghosts at `0..2` and `7..9`:
    ///
    /// | Side | Sent | Received |
    /// |---|---|---|
    /// | `Before` | `2..4` | `0..2` |
    /// | `Level` | `2..7` | `2..7` |
    /// | `After` | `5..7` | `7..9` |
    fn link(&self, rank: usize, direction: u16) -> Option<Link<N>> {
        let sides: [Side; N] = std::array::from_fn(|axis| Side::of(direction, axis));
        // One step leads across a face, and several across an edge or a corner.
        let steps = sides.iter().filter(|&&side| side != Side::Level).count();
        if steps == 0 || (steps > 1 && !self.has_corners) {
            return None;
        }
        let mut link = Link {
            peer: self.neighbour(rank, sides)?,
            send_tag: direction,
            receive_tag: Self::DIRECTIONS - 1 - direction,
            sent: self.halo,
            received: self.halo,
            extents: self.halo,
        };
        for (axis, owned) in self.owned(rank).iter().enumerate() {
            match sides[axis] {
                Side::Before => link.received[axis] = 0,
                Side::Level => link.extents[axis] = owned.len(),
                Side::After => {
                    link.sent[axis] = owned.len();
                    link.received[axis] = self.halo[axis] + owned.len();
                }
            }
        }
        // Nothing crosses an axis whose halo is 0.
        if link.extents.contains(&0) {
            return None;
        }
        Some(link)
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
            for rank in 0..6 {
                for link in grid.links(rank) {
                    let theirs = grid.links(link.peer);
                    let back = theirs
                        .iter()
                        .find(|back| back.send_tag == link.receive_tag)
                        .unwrap();
                    assert_eq!((back.peer, back.extents), (rank, link.extents));
                }
            }
        }
    }
}
