//! What a kernel keeps of the variables that it names.

use super::Proof;
use crate::value::device_data::{Encoder, ViewInfo};
use kokkos_ir::{CaptureInfo, DeviceLayout};
use std::marker::PhantomData;

/// The defaulted parameter lets implementations assume `Self: 'k`, which `for<'k>` could not state.
pub trait Bind<'k, Outlives = &'k Self> {
    /// What the body receives. It derefs to what the user's name means there.
    type Inside;
}

pub(super) type Inside<'k, C> = <C as Bind<'k>>::Inside;

/// One capture, or a list of them as nested pairs. It borrows nothing from the caller.
pub trait Captured: for<'k> Bind<'k> + Clone + Send + Sync {
    /// How many captures this is.
    const COUNT: usize = 1;

    /// Its alignment and its size with no padding at the end, if none of it is a constant.
    const LAYOUT: DeviceLayout;

    /// # Safety
    /// As for [`Body::run`](super::Body::run).
    unsafe fn bind(&self, proof: Proof) -> Inside<'_, Self>;

    /// Shows its views. `number` is its position among the kernel's captures.
    ///
    /// # Safety
    /// The views are still borrowed.
    unsafe fn visit_views<'a>(&'a self, _number: usize, _visit: &mut dyn FnMut(ViewInfo<'a>)) {}

    /// See [`Body::redirect`](super::Body::redirect).
    fn redirect(&mut self, _number: usize, _visit: &mut dyn FnMut(usize, &mut Redirect)) {}

    /// Appends it to a launch's arguments.
    fn encode(&self, out: &mut Encoder);

    /// Appends its description. Without a value, it is taken to be no constant.
    fn describe(this: Option<&Self>, out: &mut Vec<CaptureInfo>);
}

/// Where a written view's elements go: element `first` is at `data`.
#[derive(Debug)]
pub struct Redirect {
    /// The address of element `first`.
    pub data: *mut u8,
    /// The first element that will be written.
    pub first: usize,
    /// Whether only one thread uses this memory, so that atomics can be plain.
    pub is_private: bool,
    /// Turns a number of zeroed elements into a private copy to which nothing has been added.
    pub start_copy: unsafe fn(*mut u8, usize),
    /// Adds a number of elements of a private copy, its second argument, to the view.
    pub merge_copy: unsafe fn(*mut u8, *const u8, usize),
}

/// Captures, and the borrow that they need until the launch.
pub struct Captures<'a, C> {
    pub(super) list: C,
    borrow: PhantomData<&'a ()>,
}

impl Captures<'static, ()> {
    /// The empty list.
    pub const NONE: Self = Self::new(());
}

impl<'a, C> Captures<'a, C> {
    #[inline(always)]
    pub(super) const fn new(list: C) -> Self {
        Self {
            list,
            borrow: PhantomData,
        }
    }

    /// Appends a capture.
    #[inline(always)]
    pub fn with<D>(self, next: Captures<'a, D>) -> Captures<'a, (C, D)> {
        Captures::new((self.list, next.list))
    }
}

impl<'k> Bind<'k> for () {
    type Inside = ();
}

impl Captured for () {
    const COUNT: usize = 0;
    const LAYOUT: DeviceLayout = DeviceLayout { size: 0, align: 1 };

    #[inline(always)]
    unsafe fn bind(&self, _: Proof) {}

    fn encode(&self, _: &mut Encoder) {}

    fn describe(_: Option<&Self>, _: &mut Vec<CaptureInfo>) {}
}

impl<'k, A: Captured, B: Captured> Bind<'k> for (A, B) {
    type Inside = (Inside<'k, A>, Inside<'k, B>);
}

impl<A: Captured, B: Captured> Captured for (A, B) {
    const COUNT: usize = A::COUNT + B::COUNT;
    const LAYOUT: DeviceLayout = DeviceLayout {
        size: A::LAYOUT.size.next_multiple_of(B::LAYOUT.align) + B::LAYOUT.size,
        align: DeviceLayout::of_fields(&[A::LAYOUT, B::LAYOUT]).align,
    };

    #[inline(always)]
    unsafe fn bind(&self, proof: Proof) -> Inside<'_, Self> {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.bind(proof), self.1.bind(proof)) }
    }

    unsafe fn visit_views<'a>(&'a self, number: usize, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        // SAFETY: the caller's promise covers both.
        unsafe {
            self.0.visit_views(number, visit);
            self.1.visit_views(number + A::COUNT, visit);
        }
    }

    fn redirect(&mut self, number: usize, visit: &mut dyn FnMut(usize, &mut Redirect)) {
        self.0.redirect(number, visit);
        self.1.redirect(number + A::COUNT, visit);
    }

    fn encode(&self, out: &mut Encoder) {
        self.0.encode(out);
        self.1.encode(out);
    }

    fn describe(this: Option<&Self>, out: &mut Vec<CaptureInfo>) {
        A::describe(this.map(|pair| &pair.0), out);
        B::describe(this.map(|pair| &pair.1), out);
    }
}
