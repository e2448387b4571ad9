//! Which chunks a save writes, and which regions fall into each.
//!
//! Each region touches chunks in rising row-major order. Merging those sequences finds a chunk's
//! regions without looking at any other, and needs memory only for the regions, not for the chunks.
//!
//! For example, region 0 touches the chunks 2 and 3, and region 1 the chunks 0 to 2. Each has a
//! cursor at its first chunk, and the least cursors are taken and moved on. That gives chunk 0 with
//! region 1, chunk 1 with region 1, chunk 2 with both, and chunk 3 with region 0.

use super::grid::Area;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A chunk that is to be written.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Scheduled {
    /// Its index in the grid of chunks.
    pub(super) index: Vec<usize>,
    /// The numbers of the regions that touch it, in rising order.
    pub(super) regions: Vec<usize>,
}

/// The next chunk of one region. The order of the fields is the order of the merge.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    index: Vec<usize>,
    region: usize,
    /// How many of the region's chunks came before.
    passed: usize,
}

/// The chunks of one array that a save writes, in row-major order.
pub(super) struct Schedule {
    /// The box of chunk indices that each region touches.
    touched: Vec<Area>,
    /// How many regions the caller gave. Any further box only makes its chunks appear.
    region_count: usize,
    /// One cursor for each box that has chunks left, with the least on top.
    cursors: BinaryHeap<Reverse<Cursor>>,
}

impl Schedule {
    /// The chunks of `grid` that `regions` touch, and also those that `required` touches.
    pub(super) fn new<'a>(
        grid: &[usize],
        regions: impl Iterator<Item = &'a Area>,
        required: Option<Area>,
    ) -> Self {
        let mut touched = Vec::from_iter(regions.map(|region| region.touched(grid)));
        let region_count = touched.len();
        if let Some(required) = required {
            touched.push(required.touched(grid));
        }
        let mut schedule = Self {
            touched,
            region_count,
            cursors: BinaryHeap::new(),
        };
        for region in 0..schedule.touched.len() {
            schedule.place_cursor(region, 0);
        }
        schedule
    }

    /// Gives `region` a cursor after its first `passed` chunks, unless those are all that it has.
    fn place_cursor(&mut self, region: usize, passed: usize) {
        let chunks = &self.touched[region];
        if passed < chunks.len() {
            self.cursors.push(Reverse(Cursor {
                index: chunks.index(passed),
                region,
                passed,
            }));
        }
    }
}

impl Iterator for Schedule {
    type Item = Scheduled;

    fn next(&mut self) -> Option<Scheduled> {
        let Reverse(least) = self.cursors.peek()?;
        let index = least.index.clone();
        let mut regions = Vec::new();
        while let Some(Reverse(next)) = self.cursors.peek()
            && next.index == index
        {
            let Reverse(cursor) = self.cursors.pop()?;
            if cursor.region < self.region_count {
                regions.push(cursor.region);
            }
            self.place_cursor(cursor.region, cursor.passed + 1);
        }
        Some(Scheduled { index, regions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_gets_only_the_regions_that_touch_it() {
        let area = |first: [usize; 2], extents: [usize; 2]| Area {
            first: first.into(),
            extents: extents.into(),
        };
        let regions = [
            area([2, 1], [1, 2]),
            area([0, 0], [0, 4]),
            area([1, 3], [2, 1]),
        ];
        let schedule = |required| {
            let chunks = Schedule::new(&[2, 2], regions.iter(), required);
            Vec::from_iter(chunks.map(|chunk| (chunk.index, chunk.regions)))
        };
        let touched = [
            (vec![0, 1], vec![2]),
            (vec![1, 0], vec![0]),
            (vec![1, 1], vec![0, 2]),
        ];
        assert_eq!(schedule(None), touched);
        let all = schedule(Some(Area::whole(&[4, 4])));
        assert_eq!(all[0], (vec![0, 0], vec![]));
        assert_eq!(all[1..], touched);
    }
}
