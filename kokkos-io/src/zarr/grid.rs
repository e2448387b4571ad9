//! Boxes of indices, and the chunks that they touch.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Area {
    pub(super) first: Vec<usize>,
    pub(super) extents: Vec<usize>,
}

fn each(rank: usize, value: impl Fn(usize) -> usize) -> Vec<usize> {
    (0..rank).map(value).collect()
}

/// The product, unless it exceeds what memory could hold.
pub(super) fn checked_product(extents: &[usize], size: usize) -> Option<usize> {
    let bound = extents
        .iter()
        .try_fold(size, |product, &extent| product.checked_mul(extent.max(1)));
    bound
        .filter(|&bound| isize::try_from(bound).is_ok())
        .map(|bound| if extents.contains(&0) { 0 } else { bound })
}

impl Area {
    pub(super) fn whole(extents: &[usize]) -> Self {
        Self {
            first: vec![0; extents.len()],
            extents: extents.into(),
        }
    }

    /// The chunk at `index` in a grid of `chunks`, with any part that lies beyond the array.
    pub(super) fn of_chunk(index: &[usize], chunks: &[usize]) -> Self {
        Self {
            first: each(index.len(), |axis| index[axis] * chunks[axis]),
            extents: chunks.into(),
        }
    }

    fn end(&self, axis: usize) -> usize {
        self.first[axis].saturating_add(self.extents[axis])
    }

    pub(super) fn len(&self) -> usize {
        self.extents.iter().product()
    }

    pub(super) fn lies_within(&self, shape: &[usize]) -> bool {
        self.first.len() == shape.len()
            && (0..shape.len()).all(|axis| self.end(axis) <= shape[axis])
    }

    pub(super) fn common(&self, other: &Self) -> Self {
        let first = each(self.first.len(), |axis| {
            self.first[axis].max(other.first[axis])
        });
        let extents = each(first.len(), |axis| {
            self.end(axis)
                .min(other.end(axis))
                .saturating_sub(first[axis])
        });
        Self { first, extents }
    }

    /// Its first index, counted from that of `outer`.
    pub(super) fn first_within(&self, outer: &Self) -> Vec<usize> {
        each(self.first.len(), |axis| {
            self.first[axis] - outer.first[axis]
        })
    }

    /// The position of its first index in a row-major array of `outer`.
    pub(super) fn position_within(&self, outer: &Self) -> usize {
        self.first_within(outer)
            .iter()
            .zip(&outer.extents)
            .fold(0, |position, (at, extent)| position * extent + at)
    }

    /// The indices, in a grid of `chunks`, of those that it touches.
    pub(super) fn touched(&self, chunks: &[usize]) -> Self {
        let first = each(chunks.len(), |axis| self.first[axis] / chunks[axis]);
        let count = |axis: usize| {
            if self.len() == 0 {
                0
            } else {
                self.end(axis).div_ceil(chunks[axis]) - first[axis]
            }
        };
        Self {
            extents: each(chunks.len(), count),
            first,
        }
    }

    /// The index at a row-major `position`.
    pub(super) fn index(&self, mut position: usize) -> Vec<usize> {
        let mut index = self.first.clone();
        for (at, extent) in index.iter_mut().zip(&self.extents).rev() {
            (*at, position) = (*at + position % extent, position / extent);
        }
        index
    }
}
