//! How large values are on a device. The rules are those of C++.

/// A size and an alignment on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceLayout {
    /// At least 1, as in C++.
    pub size: usize,
    /// At most 8. A device needs no more, and so any value can follow a launch's header.
    pub align: usize,
}

impl DeviceLayout {
    /// A byte, and what C++ gives an empty struct.
    pub const BYTE: Self = Self { size: 1, align: 1 };

    /// As on the host.
    pub const fn of<T>() -> Self {
        let mut align = align_of::<T>();
        if align > 8 {
            align = 8;
        }
        Self {
            size: size_of::<T>(),
            align,
        }
    }

    /// A C struct.
    pub const fn of_fields(fields: &[Self]) -> Self {
        let mut end = 0usize;
        let mut align = 1;
        let mut position = 0;
        while position < fields.len() {
            let field = fields[position];
            end = end.next_multiple_of(field.align) + field.size;
            if field.align > align {
                align = field.align;
            }
            position += 1;
        }
        if end == 0 {
            return Self::BYTE;
        }
        Self {
            size: end.next_multiple_of(align),
            align,
        }
    }

    /// An array.
    pub const fn repeated(self, len: usize) -> Self {
        if len == 0 {
            return Self::BYTE;
        }
        Self {
            size: self.size * len,
            align: self.align,
        }
    }

    /// A view: the words of its address and its number, then those of each axis's extent and stride.
    pub const fn of_span(rank: usize) -> Self {
        Self::of::<usize>().repeated(2 + 2 * rank)
    }

    /// That of a view of fixed sums, which ends with the three floats of their scale.
    pub const fn of_fixed_sums(rank: usize) -> Self {
        let mut layout = Self::of_span(rank);
        layout.size += size_of::<[f64; 3]>();
        layout
    }

    /// Where a view has its extent on `axis`.
    pub const fn offset_of_extent(axis: usize) -> usize {
        Self::of_span(axis).size
    }
}
