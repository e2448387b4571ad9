//! What a captured value tells about the views that it holds.

use crate::runtime::memory::Placement;
use std::sync::Arc;

/// A captured view, whatever its type and rank.
#[derive(Clone, Copy, Debug)]
pub struct ViewInfo<'a> {
    /// Its position among the kernel's captures, or `None` if it is only a part of a capture, such
    /// as a field of a struct.
    pub capture: Option<usize>,
    /// Whether the kernel may write it although it is only a part of a capture.
    pub(crate) is_written_part: bool,
    /// Whether its type lets a kernel do nothing but add to it, whatever the kernel's syntax says.
    pub takes_only_additions: bool,
    /// Its allocation, and where it lies in that.
    pub(crate) placement: &'a Placement,
    /// Its first element.
    pub data: *mut u8,
    /// The size of an element.
    pub element_size: usize,
    /// The alignment of an element.
    pub align: usize,
    /// Its extents.
    pub extents: &'a [usize],
    /// Its strides, in elements.
    pub strides: &'a [usize],
}

impl<'a> ViewInfo<'a> {
    /// Its label.
    pub fn label(&self) -> &'a Arc<str> {
        self.placement.label()
    }

    /// The number of elements from its first to its last, counting any gaps. For example, a column
    /// of a row-major 3 × 4 matrix has its elements at 0, 4 and 8, so its reach is 9.
    pub fn reach(&self) -> usize {
        let mut last = 0;
        for (&extent, &stride) in self.extents.iter().zip(self.strides) {
            if extent == 0 {
                return 0;
            }
            last += (extent - 1) * stride;
        }
        last + 1
    }
}
