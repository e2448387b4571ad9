//! The bytes of an element that need care when they leave or enter the program.

use crate::value::number::Element;

/// Offsets within one element.
#[derive(Clone, Debug, Default)]
pub(super) struct Representation {
    bools: Vec<usize>,
    padding: Vec<usize>,
}

impl Representation {
    pub(super) fn of<T: Element>() -> Self {
        let (mut this, mut used) = (Self::default(), 0);
        let size = |kind: crate::value::number::Primitive| kind.map_or(1, |number| number.bytes());
        T::for_each_primitive(0, &mut |offset, kind| {
            this.bools.extend(kind.is_none().then_some(offset));
            used += size(kind);
        });
        if used < size_of::<T>() {
            let mut is_padding = vec![true; size_of::<T>()];
            T::for_each_primitive(0, &mut |offset, kind| {
                is_padding[offset..offset + size(kind)].fill(false)
            });
            this.padding
                .extend((0..size_of::<T>()).filter(|&offset| is_padding[offset]));
        }
        this
    }

    pub(super) fn is_plain(&self) -> bool {
        self.bools.is_empty() && self.padding.is_empty()
    }

    /// The position of the first element of `bytes` with a `bool` that is neither 0 nor 1.
    pub(super) fn first_invalid(&self, bytes: &[u8], size: usize) -> Option<usize> {
        let is_invalid = |element: &[u8]| self.bools.iter().any(|&offset| element[offset] > 1);
        if self.bools.is_empty() {
            None
        } else {
            bytes.chunks_exact(size).position(is_invalid)
        }
    }

    /// # Safety
    /// `count` elements of `size` bytes at `data` are the caller's to write.
    pub(super) unsafe fn zero_padding(&self, data: *mut u8, count: usize, size: usize) {
        for element in 0..if self.padding.is_empty() { 0 } else { count } {
            // SAFETY: the caller's promise.
            self.padding
                .iter()
                .for_each(|offset| unsafe { data.add(element * size + offset).write(0) });
        }
    }
}
