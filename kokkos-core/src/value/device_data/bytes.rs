//! Values as bytes in the device's layout.
//!
//! A device lays values out as C does, which need not be how rustc lays them out. So they are
//! written and read one field at a time. That also means that no padding is ever read, and that
//! whatever is decoded is a valid value.
//!
//! For example, `(1u8, Some(3u16))` takes 12 bytes: the `u8` at offset 0, the option's 32-bit tag
//! at offset 4, and the `u16` at offset 8. All other bytes are zero.

use super::{Capture, Data};
use kokkos_ir::{Constant, DeviceLayout};
use smallvec::SmallVec;

/// Builds the bytes of a C struct. Padding, and anything else that is skipped, is zero.
#[derive(Debug)]
pub struct Encoder {
    /// The buffer. It is zeroed beyond `len`, so that writing a small value needs no resize.
    bytes: SmallVec<[u8; 512]>,
    /// How many bytes belong to the values so far.
    len: usize,
    /// Where the next value goes, once this is rounded up to its alignment.
    position: usize,
    /// How many views have been written, which is the number that the next one gets.
    views: usize,
    /// Whether floats and addresses are left as zeros.
    has_only_integers: bool,
}

impl Default for Encoder {
    #[inline]
    fn default() -> Self {
        Self {
            bytes: SmallVec::from_const([0; 512]),
            len: 0,
            position: 0,
            views: 0,
            has_only_integers: false,
        }
    }
}

impl Encoder {
    #[cold]
    fn grow(&mut self) {
        self.bytes.resize(2 * self.len, 0);
    }

    /// One that leaves floats and addresses as zeros. No subscript depends on what it leaves out,
    /// as far as the range analysis can tell.
    #[inline]
    pub(crate) fn of_integers() -> Self {
        Self {
            has_only_integers: true,
            ..Self::default()
        }
    }

    /// Forgets what has been written.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes[..self.len].fill(0);
        self.len = 0;
        self.position = 0;
        self.views = 0;
    }

    /// The bytes of one value.
    pub fn of<T: Data>(value: &T) -> Self {
        let mut out = Self::default();
        value.encode(&mut out);
        out
    }

    /// Makes room for a value of this layout, and calls `fields` with its offset to fill it in.
    /// Afterwards the position is at the end of the value, however much `fields` has written.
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

    /// The bytes of the next value, which has this layout. The position moves past it.
    #[inline(always)]
    fn next_bytes(&mut self, layout: DeviceLayout) -> &mut [u8] {
        let start = (self.position + (layout.align - 1)) & !(layout.align - 1);
        let end = start + layout.size;
        self.position = end;
        self.len = self.len.max(end);
        if self.bytes.len() < end {
            self.grow();
        }
        &mut self.bytes[start..end]
    }

    /// Writes `value` at `position`, within the present record.
    #[inline]
    pub fn field_at(&mut self, position: usize, value: &impl Capture) {
        self.position = position;
        value.encode(self);
    }

    /// Leaves a value of this layout as zeros.
    #[inline]
    pub fn skip(&mut self, layout: DeviceLayout) {
        self.record(layout, |_, _| {});
    }

    #[inline]
    pub(super) fn number<T: bytemuck::Pod>(&mut self, value: T) {
        let bytes = self.next_bytes(DeviceLayout::of::<T>());
        bytes.copy_from_slice(bytemuck::bytes_of(&value));
    }

    #[inline]
    pub(super) fn float<T: bytemuck::Pod>(&mut self, value: T) {
        if self.has_only_integers {
            self.skip(DeviceLayout::of::<T>());
        } else {
            self.number(value);
        }
    }

    /// Appends consecutive words.
    #[inline]
    pub fn words<const N: usize>(&mut self, words: [usize; N]) {
        let layout = DeviceLayout {
            size: size_of_val(&words),
            align: align_of::<usize>(),
        };
        let bytes = self.next_bytes(layout);
        bytes.copy_from_slice(bytemuck::cast_slice(&words));
    }

    /// Appends bytes that need no alignment.
    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        let layout = DeviceLayout {
            size: bytes.len(),
            align: 1,
        };
        self.next_bytes(layout).copy_from_slice(bytes);
    }

    /// Appends a view: its address, its number, and then the extent and the stride of each axis. A
    /// device reports a fault by that number, from which the host finds the view's label.
    pub(crate) fn span<T, const N: usize>(
        &mut self,
        data: *mut T,
        extents: &[usize; N],
        strides: &[usize; N],
    ) {
        let mut head = [0, self.views];
        if !self.has_only_integers {
            head[0] = data.expose_provenance();
        }
        self.views += 1;
        let axes: [[usize; 2]; N] = std::array::from_fn(|axis| [extents[axis], strides[axis]]);
        let layout = DeviceLayout {
            size: size_of_val(&head) + size_of_val(&axes),
            align: align_of::<usize>(),
        };
        let (head_bytes, axes_bytes) = self.next_bytes(layout).split_at_mut(size_of_val(&head));
        head_bytes.copy_from_slice(bytemuck::bytes_of(&head));
        axes_bytes.copy_from_slice(bytemuck::cast_slice(axes.as_flattened()));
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

    /// Calls `fields` with the offset of the next value of this layout, and then moves past it.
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

    /// Reads the value at `position`, within the present record.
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
