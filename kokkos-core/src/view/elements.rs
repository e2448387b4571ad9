//! A view as files and messages hold it: its elements in row-major order, with no gaps.

use super::representation::Representation;
use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::{Memory, Strided, copy_now};
use crate::runtime::order::Ticket;
use crate::runtime::queue::Queue;
use crate::value::number::Element;
use crate::view::ViewRef;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

type Axes = SmallVec<[usize; 8]>;

/// A box of a view, whatever its type and rank. It borrows nothing: a [`HostTask`](crate::runtime::order::HostTask)
/// gives the right to use it.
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

fn row_major(extents: &[usize]) -> Axes {
    (0..extents.len())
        .map(|axis| extents[axis + 1..].iter().product())
        .collect()
}

/// The first index and the extents of each box that `positions` of a row-major array fall into, in order.
fn boxes(extents: &[usize], mut positions: Range<usize>) -> impl Iterator<Item = (Axes, Axes)> {
    let strides = row_major(extents);
    std::iter::from_fn(move || {
        let (start, len) = (
            positions.start,
            Some(positions.len()).filter(|&len| len > 0)?,
        );
        let first: Axes = strides
            .iter()
            .zip(extents)
            .map(|(stride, extent)| start / stride % extent)
            .collect();
        let mut part = Axes::from(extents);
        if let Some(axis) = strides
            .iter()
            .position(|&stride| start % stride == 0 && stride <= len)
        {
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
        let Strided {
            data,
            memory,
            element_size,
            extents,
            strides,
        } = Strided::of(view);
        let (label, representation) = (view.placement().label().clone(), Representation::of::<T>());
        Self {
            label,
            memory,
            data,
            element_size,
            extents: extents.into(),
            strides: strides.into(),
            representation,
        }
    }

    /// The box of `extents` from the index `first`.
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
        let mut axes = self
            .extents
            .iter()
            .zip(&self.strides)
            .zip(row_major(&self.extents));
        let is_packed = axes.all(|((&extent, &stride), packed)| extent <= 1 || stride == packed);
        (is_packed && self.representation.is_plain()).then_some(self.data)
    }

    /// Fails unless `bytes`, the elements from position `first` on, are valid values.
    pub fn validate(&self, bytes: &[u8], first: usize) -> Result<()> {
        self.representation
            .first_invalid(bytes, self.element_size)
            .map_or(Ok(()), |position| {
                let message = format!(
                    "element {} has a `bool` that is neither 0 nor 1; check its type",
                    first + position
                );
                Err(Error::new(ErrorKind::InvalidData, message))
            })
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

    /// Copies them to a row-major array of `shape` in `memory`, in which the first goes to `data`. Or, if
    /// `loads`, from there. With a queue it may return a ticket in place of waiting.
    ///
    /// # Safety
    /// A host task has the right to read them, or if `loads` to write them, until the copy has finished. The
    /// array is as much the caller's, and what it loads is valid.
    pub unsafe fn copy(
        &self,
        loads: bool,
        (data, memory): (*mut u8, &'static dyn Memory),
        shape: &[usize],
        queue: Option<&dyn Queue>,
    ) -> Result<Option<Ticket>> {
        let (element_size, extents) = (self.element_size, &self.extents[..]);
        let own = Strided {
            data: self.data,
            memory: self.memory,
            element_size,
            extents,
            strides: &self.strides,
        };
        let array = Strided {
            data,
            memory,
            strides: &row_major(shape),
            ..own
        };
        let (to, from) = if loads {
            (&own, &array)
        } else {
            (&array, &own)
        };
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(queue) = queue.filter(|_| !to.is_empty())
                && let Some(ticket) =
                    queue.copy(&[], to.address(), from.address(), &to.walk_from(from))?
            {
                return Ok(Some(ticket));
            }
            copy_now(to, from).map(|()| None)
        }
    }

    /// As [`copy`](Self::copy), between those at `positions` and packed bytes.
    ///
    /// # Safety
    /// As for that. After an error, the queue may still be copying.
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
            last = unsafe { part.copy(loads, (data, memory), &extents, queue) }?.or(last);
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
