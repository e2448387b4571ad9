//! What a specialised program takes for granted about its launches.

use super::{Place, Program, Root, Step};
use std::ops::Range;

/// The bytes of the widest access that [`Property::Misalignment`] is about.
pub const WIDE_ALIGNMENT: usize = 16;
/// The indices of most launches are below this, and so is the sum of any two of them in 32 bits.
pub const SHORT_INDEX_LIMIT: usize = 1 << 31;

const WORD: usize = size_of::<usize>();

/// What holds for every launch of a program. The default says nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assumptions {
    /// How much of the launch its fast box covers.
    pub coverage: Coverage,
    /// Where its indices lie.
    pub indices: Indices,
    /// Whether the extents and strides of the captured views are below [`SHORT_INDEX_LIMIT`].
    pub has_short_views: bool,
    /// The inputs that are fixed, with their bits.
    pub numbers: Vec<(Input, u64)>,
}

/// How much of a launch its fast box covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// Any part of it, or none.
    #[default]
    Partial,
    /// All of it.
    Whole,
    /// All of it, but the strides of its views do not allow staging.
    WholeUnstaged,
}

/// Where the indices of a launch lie.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Indices {
    /// Anywhere.
    #[default]
    Any,
    /// Below [`SHORT_INDEX_LIMIT`] on each axis.
    Short,
    /// These are its ranges, none of which is empty.
    Exactly(Vec<Range<usize>>),
}

/// One number among the captures of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// A capture, or a fixed part of one.
    pub place: Place,
    /// What about it.
    pub property: Property,
    /// Its bytes among those of the captures.
    bytes: Range<usize>,
}

/// What can be fixed about a captured integer or view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// The integer itself.
    Value,
    /// The view's extent on this axis.
    Extent(usize),
    /// The view's stride on this axis.
    Stride(usize),
    /// It is 0 if the view's address is a multiple of [`WIDE_ALIGNMENT`], and else 1.
    Misalignment,
}

impl Assumptions {
    /// The bits of this property of what is at `place`, if they are fixed.
    pub fn get(&self, place: &Place, property: Property) -> Option<u64> {
        let is_wanted = |input: &Input| input.place == *place && input.property == property;
        let (_, bits) = self.numbers.iter().find(|(input, _)| is_wanted(input))?;
        Some(*bits)
    }

    /// Whether the view at `place` is known to have short extents and strides.
    pub fn is_short_view(&self, place: &Place) -> bool {
        self.has_short_views && matches!(place.root, Root::Capture(_))
    }
}

impl Input {
    /// It is `None` unless `place` is a capture, or a part of one that needs no index to find.
    pub(crate) fn new(program: &Program, place: &Place, property: Property) -> Option<Self> {
        let Root::Capture(capture) = place.root else {
            return None;
        };
        let mut ty = program.captures[capture].ty.clone();
        let mut start = offset_of_capture(program, capture);
        for step in &place.path {
            let Step::Part(position) = *step else {
                return None;
            };
            start += ty.offset_of(position);
            ty = ty.part(position)?;
        }
        // `DeviceLayout::of_span` lists the words of a view.
        let word = |number: usize| start + number * WORD..start + (number + 1) * WORD;
        let bytes = match property {
            Property::Value => start..start + ty.layout().size,
            Property::Misalignment => word(0),
            Property::Extent(axis) => word(2 + 2 * axis),
            Property::Stride(axis) => word(3 + 2 * axis),
        };
        Some(Self {
            place: place.clone(),
            property,
            bytes,
        })
    }

    /// Its bits in the launch whose captures are encoded in `captures`.
    #[inline]
    pub fn read(&self, captures: &[u8]) -> u64 {
        let mut padded = [0; size_of::<u64>()];
        padded[..self.bytes.len()].copy_from_slice(&captures[self.bytes.clone()]);
        let bits = u64::from_le_bytes(padded);
        match self.property {
            Property::Misalignment => u64::from(!bits.is_multiple_of(WIDE_ALIGNMENT as u64)),
            _ => bits,
        }
    }
}

/// The captures that a launch passes are laid out as the fields of a C struct.
fn offset_of_capture(program: &Program, capture: usize) -> usize {
    let mut end = 0usize;
    for earlier in &program.captures[..capture] {
        if earlier.is_argument {
            let layout = earlier.ty.layout();
            end = end.next_multiple_of(layout.align) + layout.size;
        }
    }
    end.next_multiple_of(program.captures[capture].ty.layout().align)
}
