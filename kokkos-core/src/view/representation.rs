//! The bytes of an element that need care when they leave or enter the program.
//!
//! Padding is uninitialised, so it must be zeroed before it is written to a file or sent. A `bool`
//! must be 0 or 1, so it must be checked when it is read or received.

use crate::value::number::{Element, primitive_size};

/// The offsets of such bytes within one element. For a `repr(C)` struct of a `bool` and a `u32`,
/// `bools` is `[0]` and `padding` is `[1, 2, 3]`.
#[derive(Clone, Debug, Default)]
pub(super) struct Representation {
    bools: Vec<usize>,
    padding: Vec<usize>,
}

/// The offsets in a `T` that belong to none of its fields.
fn padding_of<T: Element>() -> Vec<usize> {
    let mut is_padding = vec![true; size_of::<T>()];
    T::for_each_primitive(0, &mut |offset, kind| {
        is_padding[offset..offset + primitive_size(kind)].fill(false);
    });
    (0..size_of::<T>())
        .filter(|&offset| is_padding[offset])
        .collect()
}

impl Representation {
    pub(super) fn of<T: Element>() -> Self {
        let mut bools = Vec::new();
        let mut used = 0;
        T::for_each_primitive(0, &mut |offset, kind| {
            if kind.is_none() {
                bools.push(offset);
            }
            used += primitive_size(kind);
        });
        // Most elements have no padding, and then nothing is allocated to look for it.
        let padding = if used < size_of::<T>() {
            padding_of::<T>()
        } else {
            Vec::new()
        };
        Self { bools, padding }
    }

    /// That of a single number, or of a `bool`.
    pub(super) fn of_number(is_bool: bool) -> Self {
        if is_bool {
            Self::of::<bool>()
        } else {
            Self::default()
        }
    }

    /// Whether an element's bytes can be copied in and out as they are.
    pub(super) fn is_plain(&self) -> bool {
        self.bools.is_empty() && self.padding.is_empty()
    }

    /// The position of the first element of `bytes` with a `bool` that is neither 0 nor 1.
    pub(super) fn first_invalid(&self, bytes: &[u8], size: usize) -> Option<usize> {
        if self.bools.is_empty() {
            return None;
        }
        let is_invalid = |element: &[u8]| self.bools.iter().any(|&offset| element[offset] > 1);
        bytes.chunks_exact(size).position(is_invalid)
    }

    /// Sets the padding of packed elements to zero.
    ///
    /// # Safety
    /// `count` elements of `size` bytes at `data` are the caller's to write.
    pub(super) unsafe fn zero_padding(&self, data: *mut u8, count: usize, size: usize) {
        if self.padding.is_empty() {
            return;
        }
        for element in 0..count {
            for offset in &self.padding {
                // SAFETY: the caller's promise.
                unsafe { data.add(element * size + offset).write(0) };
            }
        }
    }
}
