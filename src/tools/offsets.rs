//! Where rows of different lengths start.

use crate::{Capture, Element, Error, ErrorKind, ExecutionSpace, Integer, Min, Result, Rows};
use crate::{RowsMut, Scan, Sum, View, ViewRef, kernel, parallel_reduce, parallel_scan};
use std::ops::Range;

/// The most elements that rows can have together. No memory holds nearly so many.
const MAX_TOTAL: u64 = 1 << 62;
/// Stands for a position, where none has been found.
pub(super) const NOWHERE: usize = usize::MAX;

/// The n + 1 positions at which n rows start and end, which are known never to decrease.
///
/// They divide a view into [rows](ByRows) of different lengths, as those of a sparse matrix or a
/// cell list are. Since no two rows overlap, each index of a kernel may write its own row plainly.
///
/// ```
/// use kokkos::Offsets;
/// use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let counts = View::from_slice(&space, "counts", [3], &[2u32, 0, 3])?;
/// let offsets = Offsets::from_counts(&space, &counts)?;
/// assert_eq!(offsets.starts().to_vec()?, [0, 2, 2, 5]);
///
/// let mut values = View::<usize>::zeros(&space, "values", [offsets.total()])?;
/// let mut rows = values.rows_mut(&offsets)?;
/// parallel_for("number", space.range(0..offsets.len()), kernel!(|i| {
///     for (k, value) in rows[i].iter_mut().enumerate() {
///         *value = 10 * i + k;
///     }
/// }))?;
/// assert_eq!(values.to_vec()?, [0, 1, 20, 21, 22]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Debug, Capture)]
pub struct Offsets {
    /// Nothing writes these once they are here.
    starts: View<usize>,
    /// The last of them.
    total: usize,
}

impl Offsets {
    /// Those of rows with these lengths, in the memory of `instance`. It waits for their total.
    ///
    /// A negative count is an error, and so is a total beyond 2⁶².
    pub fn from_counts<E: ExecutionSpace, I: Integer>(
        instance: &E,
        counts: &ViewRef<I>,
    ) -> Result<Self> {
        let all = || instance.range(0..counts.len());
        // A sum of integers would wrap around, which one of floats does not.
        let survey = kernel!(|i| {
            let negative = if counts[i] < I::ZERO { i } else { NOWHERE };
            (negative, counts[i].as_f64())
        });
        let (negative, rough_total) = parallel_reduce("from_counts", all(), (Min, Sum), survey)?;
        if negative != NOWHERE {
            let count = counts.get(negative)?;
            return Err(invalid(format!(
                "row {negative} cannot have {count} elements, as {counts:?} says; a count is 0 or more"
            )));
        }
        if rough_total > MAX_TOTAL as f64 {
            return Err(invalid(format!(
                "the counts in {counts:?} add up to about {rough_total:.1e}, which overflows"
            )));
        }

        let mut starts = View::zeros(instance, "starts", [counts.len() + 1])?;
        let count = kernel!(|i| counts[i].kokkos_bits() as usize);
        let mut ends = starts.slice_mut(1..)?;
        let total = parallel_scan("from_counts", all(), Sum, count, Scan::Inclusive, &mut ends)?;
        Ok(Self { starts, total })
    }

    /// A copy of `starts`, in the memory of `instance`. It waits until it has checked them.
    ///
    /// They are the start of each row and then the end of the last, as in a CSR matrix. It is an
    /// error if there are none, or if one is negative or less than the one before. The first need
    /// not be 0.
    ///
    /// ```
    /// # use kokkos::{Offsets, prelude::*};
    /// # let space = Space::auto()?;
    /// let starts = View::from_slice(&space, "starts", [3], &[0i32, 4, 6])?;
    /// assert_eq!(Offsets::from_starts(&space, &starts)?.total(), 6);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn from_starts<E: ExecutionSpace, I: Integer>(
        instance: &E,
        starts: &ViewRef<I>,
    ) -> Result<Self> {
        let Some(last) = starts.len().checked_sub(1) else {
            return Err(invalid(format!(
                "{starts:?} is empty, but n rows have n + 1 starts; for no rows, give one 0"
            )));
        };
        let mut copy = View::<usize>::zeros(instance, starts.label(), [starts.len()])?;
        let check = kernel!(|i| {
            copy[i] = starts[i].kokkos_bits() as usize;
            let least = if i == 0 { I::ZERO } else { starts[i - 1] };
            if starts[i] < least { i } else { NOWHERE }
        });
        let wrong = parallel_reduce("from_starts", instance.range(0..last + 1), Min, check)?;
        if wrong != NOWHERE {
            let start = starts.get(wrong)?;
            return Err(invalid(format!(
                "element {wrong} of {starts:?} is {start}, but starts are never negative and \
                 never decrease; if these are lengths, use `Offsets::from_counts`"
            )));
        }
        let total = copy.get(last)?;
        Ok(Self {
            starts: copy,
            total,
        })
    }

    /// # Safety
    /// There is at least one of `starts`. Once their writers have finished, they never decrease and
    /// the last is `total`, or else they are poisoned.
    pub(super) unsafe fn unchecked(starts: View<usize>, total: usize) -> Self {
        Self { starts, total }
    }

    /// The positions themselves. A kernel can capture the result as any view, but cannot call this.
    pub fn starts(&self) -> &ViewRef<usize> {
        &self.starts
    }
}

#[crate::function]
impl Offsets {
    /// The positions of the elements of `row`. This is for kernels, which check `row` as any index.
    #[track_caller]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The end of the last row, which is how many elements a view needs for them all.
    pub fn total(&self) -> usize {
        self.total
    }
}

pub(super) fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

mod sealed {
    pub trait Sealed {}

    impl<T> Sealed for crate::ViewRef<T> {}
}

/// Divides a view of rank 1 into rows of different lengths. See [`Offsets`] for an example.
///
/// It is an error if the view is strided, or shorter than the offsets' total.
pub trait ByRows<T: Element>: sealed::Sealed {
    /// Its rows, for reading.
    fn rows<'a>(&'a self, offsets: &'a Offsets) -> Result<Rows<'a, T>>;

    /// Its rows, each of which one index of a kernel may write.
    fn rows_mut<'a>(&'a mut self, offsets: &'a Offsets) -> Result<RowsMut<'a, T>>;
}

impl<T: Element> ByRows<T> for ViewRef<T> {
    fn rows<'a>(&'a self, offsets: &'a Offsets) -> Result<Rows<'a, T>> {
        // SAFETY: every constructor of `Offsets` makes sure of that.
        unsafe { Rows::new(self, &offsets.starts, offsets.total) }
    }

    fn rows_mut<'a>(&'a mut self, offsets: &'a Offsets) -> Result<RowsMut<'a, T>> {
        // SAFETY: as above.
        unsafe { RowsMut::new(self, &offsets.starts, offsets.total) }
    }
}
