//! A kernel's views, each a slice of a larger view whose other elements are guards.
//!
//! The larger view has one more axis, which the slice drops. If that is the fastest axis, the slice is strided.

use crate::element::Number;
use crate::target::Target;
use crate::trial::{Arrangement, Trial};
use kokkos::prelude::*;
use kokkos::{Result, SubViewMut};
use std::ops::Range;

/// So many elements of any type make whole wide accesses.
const ALIGNED_ELEMENTS: usize = 16;

/// A view after the launch.
pub(crate) struct Contents {
    /// The bits of the slice's elements, in row-major order.
    pub(crate) words: Vec<u64>,
    pub(crate) changed_guards: usize,
}

/// Where a slice lies in the larger view.
struct Cut {
    layout: Layout,
    /// Whether the dropped axis is the first, and not the last.
    drops_first: bool,
    /// The larger view's extents.
    extents: Vec<usize>,
    /// The slice on each of those axes.
    ranges: Vec<Range<usize>>,
}

impl Cut {
    fn new(trial: &Trial, name: &str) -> Self {
        let view = trial.view(name);
        let is_mixed = trial.arrangement == Arrangement::Mixed;
        let is_left = trial.arrangement == Arrangement::Columns || is_mixed && view.is_left;
        let is_strided = is_mixed && view.is_strided;

        let mut extents = Vec::new();
        let mut ranges = Vec::new();
        for &extent in &view.extents {
            let to_aligned = ALIGNED_ELEMENTS - trial.ranges[0].start % ALIGNED_ELEMENTS;
            let (before, after) = match trial.arrangement {
                // Even an empty view gets an allocation, so that it has an address of its own.
                Arrangement::Whole => (0, usize::from(extent == 0)),
                Arrangement::Rows if view.extents.len() == 1 => (to_aligned, ALIGNED_ELEMENTS),
                Arrangement::Columns if view.extents.len() == 1 => {
                    (to_aligned + 1, ALIGNED_ELEMENTS)
                }
                _ => (1, 1),
            };
            extents.push(before + extent + after);
            ranges.push(before..before + extent);
        }

        let drops_first = is_left == is_strided;
        let dropped = if drops_first { 0 } else { extents.len() };
        extents.insert(dropped, if is_strided { 2 } else { 1 });
        ranges.insert(dropped, if is_strided { 1..2 } else { 0..1 });
        Self {
            layout: if is_left { Layout::Left } else { Layout::Right },
            drops_first,
            extents,
            ranges,
        }
    }

    /// Where each element of the slice comes among those of the larger view, both in row-major order.
    fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0];
        for (extent, range) in self.extents.iter().zip(&self.ranges) {
            let mut next = Vec::with_capacity(positions.len() * range.len());
            for outer in positions {
                next.extend(outer * extent + range.start..outer * extent + range.end);
            }
            positions = next;
        }
        positions
    }
}

/// The larger view, of rank `M`.
pub(crate) struct Guarded<T: Element, const M: usize> {
    view: View<T, M>,
    cut: Cut,
}

impl<T: Number, const M: usize> Guarded<T, M> {
    pub(crate) fn new(target: &Target, trial: &Trial, name: &str) -> Result<Self> {
        let cut = Cut::new(trial, name);
        let mut elements = vec![T::GUARD; cut.extents.iter().product()];
        for (position, element) in cut.positions().into_iter().zip(trial.view(name).elements()) {
            elements[position] = element;
        }
        let extents = std::array::from_fn(|axis| cut.extents[axis]);
        let mut view = View::from_slice(target, name, extents, &elements)?;
        if cut.layout != view.layout() {
            let mut transposed = View::zeros_with(target, name, extents, cut.layout)?;
            deep_copy(target, &mut transposed, &view)?;
            view = transposed;
        }
        Ok(Self { view, cut })
    }

    pub(crate) fn contents(mut self) -> Result<Contents> {
        self.view.clear_fault();
        let mut elements = self.view.to_vec()?;
        let mut words = Vec::new();
        for position in self.cut.positions() {
            words.push(std::mem::replace(&mut elements[position], T::GUARD).word());
        }
        Ok(Contents {
            words,
            changed_guards: elements
                .iter()
                .filter(|&&element| element != T::GUARD)
                .count(),
        })
    }
}

pub(crate) trait Sliced<T: Element, const N: usize> {
    /// The view that the kernel gets.
    fn slice(&mut self) -> Result<SubViewMut<'_, T, N>>;
}

macro_rules! ranks {
    ($($rank:literal: $($axis:literal)*;)*) => {$(
        impl<T: Element> Sliced<T, $rank> for Guarded<T, { $rank + 1 }> {
            fn slice(&mut self) -> Result<SubViewMut<'_, T, $rank>> {
                let ranges = &self.cut.ranges;
                if self.cut.drops_first {
                    let (dropped, kept) = ranges.split_first().expect("it has axes");
                    self.view.slice_mut((dropped.start, $(kept[$axis].clone()),*))
                } else {
                    self.view.slice_mut(($(ranges[$axis].clone(),)* ranges[$rank].start))
                }
            }
        }
    )*};
}
ranks! {
    1: 0;
    2: 0 1;
    3: 0 1 2;
}
