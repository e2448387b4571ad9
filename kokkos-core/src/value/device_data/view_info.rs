//! What a captured value tells about the views that it holds.

use crate::runtime::memory::Placement;
use std::sync::Arc;

/// A captured view, whatever its type and rank.
#[derive(Clone, Copy, Debug)]
pub struct ViewInfo<'a> {
    /// The position of its capture in the kernel's syntax, unless it is only a part of one.
    pub capture: Option<usize>,
    /// Its allocation.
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

    /// The number of elements from its first to its last, with any gaps.
    pub fn reach(&self) -> usize {
        let steps = self
            .extents
            .iter()
            .zip(self.strides)
            .map(|(extent, stride)| Some(extent.checked_sub(1)? * stride));
        steps.sum::<Option<usize>>().map_or(0, |last| last + 1)
    }
}
