//! Values as bytes in the device's layout.
//!
//! They are written field by field, so no padding is read and every result is a valid value.

use super::{Capture, Data};
use kokkos_ir::{Constant, DeviceLayout};
use smallvec::SmallVec;

/// Builds the bytes of a C struct. What it passes over is zero.
#[derive(Debug)]
pub struct Encoder {
    /// Zeroed ahead of `len`, which spares each small value a resize.
    bytes: SmallVec<[u8; 512]>,
    len: usize,
    position: usize,
    views: usize,
}

impl Default for Encoder {
    #[inline]
    fn default() -> Self {
        Self {
            bytes: SmallVec::from_const([0; 512]),
            len: 0,
            position: 0,
            views: 0,
        }
    }
}

impl Encoder {
    #[cold]
    fn grow(&mut self) {
        self.bytes.resize(2 * self.len, 0);
    }

    /// The bytes of one value.
    pub fn of<T: Data>(value: &T) -> Self {
        let mut out = Self::default();
        value.encode(&mut out);
        out
    }

    /// Makes room for a value, and lets `fields` write into it, given where it starts.
    #[inline(always)]
    pub fn record(&mut self, layout: DeviceLayout, fields: impl FnOnce(&mut Self, usize)) {
        let start = self.position.next_multiple_of(layout.align);
        self.len = self.len.max(start + layout.size);
        if self.bytes.len() < self.len {
            self.grow();
        }
        self.position = start;
        fields(self, start);
        self.position = start + layout.size;
    }

    /// Writes `value` at `position`, within the present record.
    #[inline]
    pub fn field_at(&mut self, position: usize, value: &impl Capture) {
        self.position = position;
        value.encode(self);
    }

    /// Passes over a value.
    #[inline]
    pub fn skip(&mut self, layout: DeviceLayout) {
        self.record(layout, |_, _| {});
    }

    #[inline]
    pub(super) fn number<T: bytemuck::Pod>(&mut self, value: T) {
        self.record(DeviceLayout::of::<T>(), |out, start| {
            out.bytes[start..start + size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        });
    }

    /// Appends consecutive words.
    #[inline]
    pub fn words<const N: usize>(&mut self, words: [usize; N]) {
        self.record(DeviceLayout::of::<[usize; N]>(), |out, start| {
            out.bytes[start..start + size_of_val(&words)]
                .copy_from_slice(bytemuck::cast_slice(&words));
        });
    }

    /// The address, the view's number for fault reports, then each axis's extent and stride.
    pub(crate) fn span<T, const N: usize>(
        &mut self,
        data: *mut T,
        extents: &[usize; N],
        strides: &[usize; N],
    ) {
        self.words([data.expose_provenance(), self.views]);
        self.views += 1;
        for axis in 0..N {
            self.words([extents[axis], strides[axis]]);
        }
    }

    /// What has been written.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// Describes a value that is known when a kernel is compiled.
pub(crate) fn constant_of<T: Data>(value: &T) -> Constant {
    Constant {
        ty: T::describe(),
        bytes: Encoder::of(value).bytes().to_vec(),
    }
}

/// Reads what an [`Encoder`] or a device wrote. Panics at the end of the bytes.
#[derive(Debug)]
pub struct Decoder<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Decoder<'a> {
    /// Starts at the first byte.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// As [`Encoder::record`].
    pub fn record<T>(
        &mut self,
        layout: DeviceLayout,
        fields: impl FnOnce(&mut Self, usize) -> T,
    ) -> T {
        let start = self.position.next_multiple_of(layout.align);
        self.position = start;
        let value = fields(self, start);
        self.position = start + layout.size;
        value
    }

    /// As [`Encoder::field_at`].
    pub fn field_at<T: Data>(&mut self, position: usize) -> T {
        self.position = position;
        T::decode(self)
    }

    /// Passes over a value.
    pub fn skip(&mut self, layout: DeviceLayout) {
        self.record(layout, |_, _| {});
    }

    pub(super) fn number<T: bytemuck::Pod>(&mut self) -> T {
        self.record(DeviceLayout::of::<T>(), |input, start| {
            bytemuck::pod_read_unaligned(&input.bytes[start..start + size_of::<T>()])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::device_data::DeviceType;

    #[test]
    fn values_have_the_layout_of_c_structs() {
        type Mixed = (u8, (u32, bool), [Option<u16>; 2], ());
        let value: Mixed = (1, (2, true), [None, Some(3)], ());
        let encoded = Encoder::of(&value);
        let words: [u32; 8] = bytemuck::pod_read_unaligned(encoded.bytes());
        assert_eq!(words, [1, 2, 1, 0, 0, 1, 3, 0]);
        assert_eq!(Mixed::describe().layout(), Mixed::LAYOUT);
        assert_eq!(Mixed::decode(&mut Decoder::new(encoded.bytes())), value);
    }
}
