//! Boxes of indices, and the chunks that they touch.

/// A box of indices: along each axis, `extents[axis]` of them from `first[axis]` on.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Area {
    pub(super) first: Vec<usize>,
    pub(super) extents: Vec<usize>,
}

/// The `value` of each of `rank` axes.
fn per_axis(rank: usize, value: impl Fn(usize) -> usize) -> Vec<usize> {
    (0..rank).map(value).collect()
}

impl Area {
    /// All of an array of `extents`.
    pub(super) fn whole(extents: &[usize]) -> Self {
        Self {
            first: vec![0; extents.len()],
            extents: extents.into(),
        }
    }

    /// The chunk at `index` in a grid of `chunks`, with any part that lies beyond the array.
    pub(super) fn of_chunk(index: &[usize], chunks: &[usize]) -> Self {
        Self {
            first: per_axis(index.len(), |axis| index[axis] * chunks[axis]),
            extents: chunks.into(),
        }
    }

    /// The index after its last one along `axis`. This saturates, since a user may give any
    /// `first`.
    fn end(&self, axis: usize) -> usize {
        self.first[axis].saturating_add(self.extents[axis])
    }

    /// How many indices it has.
    pub(super) fn len(&self) -> usize {
        self.extents.iter().product()
    }

    pub(super) fn lies_within(&self, shape: &[usize]) -> bool {
        self.first.len() == shape.len()
            && (0..shape.len()).all(|axis| self.end(axis) <= shape[axis])
    }

    /// The indices that are in both boxes, which may be none.
    pub(super) fn common(&self, other: &Self) -> Self {
        let rank = self.first.len();
        let first = per_axis(rank, |axis| self.first[axis].max(other.first[axis]));
        let extents = per_axis(rank, |axis| {
            let end = self.end(axis).min(other.end(axis));
            end.saturating_sub(first[axis])
        });
        Self { first, extents }
    }

    /// Its first index, counted from that of `outer`.
    pub(super) fn first_within(&self, outer: &Self) -> Vec<usize> {
        per_axis(self.first.len(), |axis| {
            self.first[axis] - outer.first[axis]
        })
    }

    /// The position of its first index in a row-major array of `outer`.
    pub(super) fn position_within(&self, outer: &Self) -> usize {
        outer.position(&self.first)
    }

    /// The row-major position of `index`, which lies in the box. [`index`](Self::index) undoes
    /// this.
    pub(super) fn position(&self, index: &[usize]) -> usize {
        let mut position = 0;
        for (axis, at) in index.iter().enumerate() {
            position = position * self.extents[axis] + (at - self.first[axis]);
        }
        position
    }

    /// The index at a row-major `position` in the box.
    pub(super) fn index(&self, mut position: usize) -> Vec<usize> {
        let mut index = self.first.clone();
        for (at, extent) in index.iter_mut().zip(&self.extents).rev() {
            *at += position % extent;
            position /= extent;
        }
        index
    }

    /// The indices, in a grid of `chunks`, of the chunks that it touches.
    ///
    /// With chunks of 10, the elements `15..32` touch the chunks `1..4`.
    pub(super) fn touched(&self, chunks: &[usize]) -> Self {
        let rank = chunks.len();
        let first = per_axis(rank, |axis| self.first[axis] / chunks[axis]);
        let extents = if self.len() == 0 {
            // An empty box touches nothing, even if it starts in the middle of a chunk.
            vec![0; rank]
        } else {
            per_axis(rank, |axis| {
                self.end(axis).div_ceil(chunks[axis]) - first[axis]
            })
        };
        Self { first, extents }
    }
}
