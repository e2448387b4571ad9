//! A view as files and messages hold it: its elements in row-major order, with no gaps.

use super::representation::Representation;
use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::{HostMemory, Memory, Strided, copy_now};
use crate::runtime::order::Accesses;
use crate::runtime::order::Ticket;
use crate::runtime::queue::Queue;
use crate::value::number::Element;
use crate::view::ViewRef;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// One number for each axis.
type Axes = SmallVec<[usize; 8]>;

/// A box of a view, whatever its type and rank. It borrows nothing: a
/// [`HostTask`](crate::runtime::order::HostTask) gives the right to use it.
#[derive(Clone)]
pub struct Elements {
    /// The view's label.
    pub label: Arc<str>,
    /// The view's memory.
    pub memory: &'static dyn Memory,
    data: *mut u8,
    element_size: usize,
    extents: Axes,
    strides: Axes,
    representation: Representation,
}

// SAFETY: only unsafe calls follow the address, and elements are plain data.
unsafe impl Send for Elements {}
// SAFETY: as above.
unsafe impl Sync for Elements {}

/// An axis of an array within an element.
#[derive(Clone, Copy, Debug)]
pub struct InnerAxis {
    /// The length of the array.
    pub extent: usize,
    /// The bytes from one item to the next.
    pub stride: usize,
}

/// The strides of a row-major array of these extents.
fn row_major(extents: &[usize]) -> Axes {
    (0..extents.len())
        .map(|axis| extents[axis + 1..].iter().product())
        .collect()
}

/// Cuts a run of `positions` in a row-major array into boxes, and gives the first index and the
/// extents of each, in order.
///
/// For example, positions `3..17` of a 4 × 5 array are the last two elements of row 0, all of rows
/// 1 and 2, and the first two elements of row 3. Those are three boxes.
fn boxes(extents: &[usize], mut positions: Range<usize>) -> impl Iterator<Item = (Axes, Axes)> {
    let strides = row_major(extents);
    std::iter::from_fn(move || {
        if positions.is_empty() {
            return None;
        }
        let start = positions.start;
        let len = positions.len();
        let first: Axes = strides
            .iter()
            .zip(extents)
            .map(|(stride, extent)| start / stride % extent)
            .collect();
        // The box grows along the outermost axis on which a whole step starts here and fits. It has
        // one index on the axes before that, and all indices on those after it. The last axis
        // always qualifies, so only rank 0 has none.
        let outermost = strides
            .iter()
            .position(|&stride| start.is_multiple_of(stride) && stride <= len);
        let mut part = Axes::from(extents);
        if let Some(axis) = outermost {
            part[..axis].fill(1);
            part[axis] = (len / strides[axis]).min(extents[axis] - first[axis]);
        }
        positions.start += part.iter().product::<usize>();
        Some((first, part))
    })
}

impl Elements {
    /// All of `view`.
    pub fn of<T: Element, const N: usize>(view: &ViewRef<T, N>) -> Self {
        let strided = Strided::of(view);
        Self {
            label: view.placement().label().clone(),
            memory: strided.memory,
            data: strided.data,
            element_size: strided.element_size,
            extents: strided.extents.into(),
            strides: strided.strides.into(),
            representation: Representation::of::<T>(),
        }
    }

    /// Plain elements of `size` that fill `bytes` in row-major order. They must only be read, and only
    /// while the bytes last.
    pub fn over_bytes(bytes: &[u8], size: usize, extents: &[usize]) -> Self {
        assert_eq!(bytes.len(), size * extents.iter().product::<usize>());
        Self {
            label: "bytes".into(),
            memory: &HostMemory,
            data: bytes.as_ptr().cast_mut(),
            element_size: size,
            extents: extents.into(),
            strides: row_major(extents),
            representation: Representation::default(),
        }
    }

    /// The box with these `extents` that starts at the index `first`. Panics if it does not fit.
    pub fn part(&self, first: &[usize], extents: &[usize]) -> Self {
        let fits = |axis: usize| {
            first[axis] <= self.extents[axis] && extents[axis] <= self.extents[axis] - first[axis]
        };
        assert!(extents.len() == self.extents.len() && (0..extents.len()).all(fits));
        let offset: usize = first
            .iter()
            .zip(&self.strides)
            .map(|(at, stride)| at * stride)
            .sum();
        Self {
            data: self.data.wrapping_add(offset * self.element_size),
            extents: extents.into(),
            ..self.clone()
        }
    }

    /// One field of each element, as elements of their own. They have `size` bytes, start at
    /// `offset`, and lie on the axes `inner`, which come after the present ones. Panics unless they
    /// lie within an element, a whole number of them apart.
    pub fn field(&self, offset: usize, size: usize, is_bool: bool, inner: &[InnerAxis]) -> Self {
        let mut field = Self {
            data: self.data.wrapping_add(offset),
            element_size: size,
            representation: Representation::of_number(is_bool),
            ..self.clone()
        };
        let mut end = offset + size;
        for stride in &mut field.strides {
            *stride *= self.element_size / size;
        }
        for axis in inner {
            assert!(axis.stride.is_multiple_of(size));
            end += axis.extent.saturating_sub(1) * axis.stride;
            field.extents.push(axis.extent);
            field.strides.push(axis.stride / size);
        }
        assert!(self.element_size.is_multiple_of(size) && end <= self.element_size);
        field
    }

    /// The same elements, with the first `count` axes in the opposite order.
    pub fn reversed(&self, count: usize) -> Self {
        let mut reversed = self.clone();
        reversed.extents[..count].reverse();
        reversed.strides[..count].reverse();
        reversed
    }

    /// The number of indices on each axis.
    pub fn extents(&self) -> &[usize] {
        &self.extents
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.extents.iter().product()
    }

    /// The size of an element.
    pub fn element_size(&self) -> usize {
        self.element_size
    }

    /// The size of all elements.
    pub fn bytes(&self) -> usize {
        self.count() * self.element_size
    }

    /// Their address, if they are packed already and any bytes are valid for them.
    pub fn as_plain_block(&self) -> Option<*mut u8> {
        let packed_strides = row_major(&self.extents);
        let is_packed = (0..self.extents.len())
            .all(|axis| self.extents[axis] <= 1 || self.strides[axis] == packed_strides[axis]);
        if is_packed && self.representation.is_plain() {
            Some(self.data)
        } else {
            None
        }
    }

    /// Fails unless `bytes`, the elements from position `first` on, are valid values.
    pub fn validate(&self, bytes: &[u8], first: usize) -> Result<()> {
        let Some(position) = self.representation.first_invalid(bytes, self.element_size) else {
            return Ok(());
        };
        let message = format!(
            "element {} has a `bool` that is neither 0 nor 1; check its type",
            first + position
        );
        Err(Error::new(ErrorKind::InvalidData, message))
    }

    /// Makes every byte of `count` packed elements initialised.
    ///
    /// # Safety
    /// They are at `data`, in host memory that is the caller's to write.
    pub unsafe fn zero_padding(&self, data: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.representation
                .zero_padding(data, count, self.element_size)
        }
    }

    /// Copies between the elements and a box of a row-major array: from the array if `loads`, and
    /// otherwise to it.
    ///
    /// The array has the extents `shape` and lies in `memory`, and its box starts at `data`. If
    /// there is a `queue` that can do the copy, this returns its ticket. Otherwise the copy has
    /// finished.
    ///
    /// # Safety
    /// Until the copy has finished, a host task has the right to read the elements, or if `loads`
    /// to write them, and the caller has the matching right to the array. What is loaded is valid.
    pub unsafe fn copy(
        &self,
        loads: bool,
        (data, memory): (*mut u8, &'static dyn Memory),
        shape: &[usize],
        queue: Option<&dyn Queue>,
    ) -> Result<Option<Ticket>> {
        let own = Strided {
            data: self.data,
            memory: self.memory,
            element_size: self.element_size,
            extents: &self.extents,
            strides: &self.strides,
        };
        let array = Strided {
            data,
            memory,
            strides: &row_major(shape),
            ..own
        };
        let to = if loads { &own } else { &array };
        let from = if loads { &array } else { &own };
        if let Some(queue) = queue
            && !to.is_empty()
        {
            let walk = to.walk_from(from);
            // SAFETY: the caller's promise.
            let ticket =
                unsafe { queue.copy(&[], Accesses::UNKNOWN, to.address(), from.address(), &walk) }?;
            // A queue gives no ticket for a copy that it cannot do.
            if ticket.is_some() {
                return Ok(ticket);
            }
        }
        // SAFETY: the caller's promise.
        unsafe { copy_now(to, from) }?;
        Ok(None)
    }

    /// As [`copy`](Self::copy), between the elements at `positions` in row-major order and packed
    /// bytes at `data`.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy). After an error, the queue may still be copying.
    pub unsafe fn copy_packed(
        &self,
        loads: bool,
        positions: Range<usize>,
        (mut data, memory): (*mut u8, &'static dyn Memory),
        queue: Option<&dyn Queue>,
    ) -> Result<Option<Ticket>> {
        assert!(positions.end <= self.count());
        let mut last = None;
        for (first, extents) in boxes(&self.extents, positions) {
            let part = self.part(&first, &extents);
            // SAFETY: the caller's promise.
            let ticket = unsafe { part.copy(loads, (data, memory), &extents, queue) }?;
            // A queue works in order, so its last ticket covers the earlier ones.
            last = ticket.or(last);
            data = data.wrapping_add(part.bytes());
        }
        Ok(last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_cover_any_positions_in_order() {
        let extents = [3, 1, 4, 5];
        for (start, end) in (0..=60).flat_map(|start| (start..=60).map(move |end| (start, end))) {
            let mut next = start;
            for (first, part) in boxes(&extents, start..end) {
                let last = |axis: usize| first[axis] + part[axis] - 1;
                assert_eq!(first[0] * 20 + first[2] * 5 + first[3], next);
                next += part.iter().product::<usize>();
                assert_eq!(last(0) * 20 + last(2) * 5 + last(3) + 1, next);
                assert!((0..4).all(|axis| last(axis) < extents[axis]));
            }
            assert!(next == end && boxes(&extents, start..end).count() <= 5);
        }
        assert_eq!(boxes(&[], 0..1).count(), 1);
    }
}
