//! What a kernel keeps of the variables that it names.
//!
//! Each kind of capture implements [`Captured`], and so does a pair of them. A kernel's list is
//! built from such pairs: for `y`, `a` and `x`, its type is `((((), Y), A), X)`. The captures are
//! numbered from the left, in the same order as in the kernel's syntax.

use super::Proof;
use crate::value::device_data::{Encoder, ViewInfo};
use crate::view::SumCache;
use kokkos_ir::{CaptureInfo, DeviceLayout};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// How many written views a CPU loop can take the addresses of.
pub const MAX_ADDRESSES: usize = 8;

/// The addresses of the first views that each index writes its own elements of. The rest are null.
pub type Addresses = [*mut u8; MAX_ADDRESSES];

/// Names the type that a capture has inside a body, while it is borrowed for `'k`.
///
/// The parameter `Outlives` is never given. Its default lets an implementation assume `Self: 'k`,
/// which the bound `for<'k> Bind<'k>` has no other way to state.
pub trait Bind<'k, Outlives = &'k Self> {
    /// What the body receives. It derefs to what the user's name means there.
    type Inside;
}

/// What a body receives for the capture or list of captures `C`.
pub(super) type Inside<'k, C> = <C as Bind<'k>>::Inside;

/// One capture, or a list of them as nested pairs. It borrows nothing from the caller.
pub trait Captured: for<'k> Bind<'k> + Clone + Send + Sync {
    /// How many captures this is.
    const COUNT: usize = 1;

    /// Its alignment and size on a device, if none of it is a constant. The size has no padding at
    /// the end, because the nested pairs stand for one flat struct, in which more fields may
    /// follow.
    const LAYOUT: DeviceLayout;

    /// Turns it into what the body receives for one index.
    ///
    /// # Safety
    /// As for [`Body::run`](super::Body::run).
    unsafe fn bind(&self, proof: Proof) -> Inside<'_, Self>;

    /// How many of its views have a place in [`Addresses`].
    const ADDRESSES: usize = 0;

    /// Writes the addresses of those to the start of `_addresses`, as far as there is room.
    #[inline(always)]
    fn list_addresses(&self, _addresses: &mut [*mut u8]) {}

    /// Has `_inside` reach those views through the first of `_addresses`, as far as there are any.
    ///
    /// # Safety
    /// They are derived from what [`list_addresses`](Self::list_addresses) gave.
    #[inline(always)]
    unsafe fn use_addresses(_inside: &mut Inside<'_, Self>, _addresses: &[*mut u8]) {}

    /// Calls `_visit` for each of its views. `_number` is its position among the kernel's captures.
    ///
    /// # Safety
    /// The views are still borrowed.
    unsafe fn visit_views<'a>(&'a self, _number: usize, _visit: &mut dyn FnMut(ViewInfo<'a>)) {}

    /// See [`Body::redirect`](super::Body::redirect).
    fn redirect(&mut self, _number: usize, _visit: &mut dyn FnMut(usize, &mut Redirect)) {}

    /// Appends it to a launch's arguments.
    fn encode(&self, out: &mut Encoder);

    /// Appends its description. Only a value can say whether it is a constant, so if `this` is
    /// `None`, it is described as an argument.
    fn describe(this: Option<&Self>, out: &mut Vec<CaptureInfo>);
}

/// Where the writes to a view go, which a CPU back end may change in its own copy of a body.
///
/// It may point the view at a small buffer that stands for the elements from `first` on. Or it may
/// give a thread a private copy of a view that is only added to, and merge the copies afterwards.
#[derive(Debug)]
pub struct Redirect {
    /// The address of element `first`.
    pub data: *mut u8,
    /// The first element that will be written.
    pub first: usize,
    /// Whether only one thread uses this memory, so that atomics can be plain.
    pub is_private: bool,
    /// One thread's cache, which suits the view's elements and takes its additions.
    pub cache: Option<NonNull<SumCache>>,
    /// Prepares a private copy, given the address and the number of its zeroed elements.
    pub start_copy: unsafe fn(*mut u8, usize),
    /// Adds a private copy to the view, given the view's address, the copy's, and their length.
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

    const ADDRESSES: usize = A::ADDRESSES + B::ADDRESSES;

    #[inline(always)]
    fn list_addresses(&self, addresses: &mut [*mut u8]) {
        // Most captures have none, and are spared the time that this takes to compile.
        if const { A::ADDRESSES > 0 } {
            self.0.list_addresses(addresses);
        }
        if const { B::ADDRESSES > 0 } && A::ADDRESSES < addresses.len() {
            self.1.list_addresses(&mut addresses[A::ADDRESSES..]);
        }
    }

    #[inline(always)]
    unsafe fn use_addresses(inside: &mut Inside<'_, Self>, addresses: &[*mut u8]) {
        // SAFETY: the caller's promise, and they are in the order in which they were listed.
        unsafe {
            if const { A::ADDRESSES > 0 } {
                A::use_addresses(&mut inside.0, addresses);
            }
            if const { B::ADDRESSES > 0 } && A::ADDRESSES < addresses.len() {
                B::use_addresses(&mut inside.1, &addresses[A::ADDRESSES..]);
            }
        }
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
