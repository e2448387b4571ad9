//! What a kernel keeps of the variables that it names.

use super::Signature;
use crate::ir::{CaptureInfo, Constant, Data, DeviceType, Encoder, Type};
use crate::view::{Placement, RawSpan};
use crate::{Element, Span, ViewIndex, ViewRef};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// One capture, or a list of them as nested pairs, with no lifetime.
pub trait Captured: Copy + Send + Sync + 'static {
    /// How many captures this is.
    const COUNT: usize = 1;

    /// What the body receives. It derefs to what the user's name means there.
    type Inside<'k>;

    /// # Safety
    /// As for [`Body::run`](super::Body::run).
    unsafe fn bind(&self, fast: bool) -> Self::Inside<'_>;

    /// Shows its views. `number` is its position among the kernel's captures.
    ///
    /// # Safety
    /// The views are still borrowed.
    unsafe fn visit_views<'a>(&'a self, _number: usize, _visit: &mut dyn FnMut(ViewInfo<'a>)) {}

    /// See [`Body::redirect`](super::Body::redirect).
    fn redirect(&mut self, _number: usize, _visit: &mut dyn FnMut(usize, &mut Redirect)) {}

    /// Appends it to a launch's arguments.
    fn encode(&self, out: &mut Encoder);

    /// Appends its description.
    fn describe(&self, out: &mut Vec<CaptureInfo>);
}

/// A captured view, whatever its type and rank.
#[derive(Clone, Copy, Debug)]
pub struct ViewInfo<'a> {
    /// The position of its capture in the kernel's syntax.
    pub capture: usize,
    /// Its allocation.
    pub placement: &'a Placement,
    /// Its first element.
    pub data: *mut u8,
    /// The size of an element.
    pub element_size: usize,
    /// Its extents.
    pub extents: &'a [usize],
    /// Its strides, in elements.
    pub strides: &'a [usize],
}

/// Where a written view's elements go: element `first` is at `data`.
#[derive(Debug)]
pub struct Redirect {
    /// The address of element `first`.
    pub data: *mut u8,
    /// The first element that will be written.
    pub first: usize,
    /// The size of an element.
    pub element_size: usize,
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
        Self { list, borrow: PhantomData }
    }

    /// Appends a capture.
    #[inline(always)]
    pub fn with<D>(self, next: Captures<'a, D>) -> Captures<'a, (C, D)> {
        Captures::new((self.list, next.list))
    }

    /// The signature of a body over these captures.
    #[inline(always)]
    pub fn signature<T, const R: usize>(&self) -> Signature<C, T, R> {
        Signature(PhantomData)
    }
}

impl Captured for () {
    const COUNT: usize = 0;
    type Inside<'k> = ();

    #[inline(always)]
    unsafe fn bind(&self, _: bool) {}

    fn encode(&self, _: &mut Encoder) {}

    fn describe(&self, _: &mut Vec<CaptureInfo>) {}
}

impl<A: Captured, B: Captured> Captured for (A, B) {
    const COUNT: usize = A::COUNT + B::COUNT;
    type Inside<'k> = (A::Inside<'k>, B::Inside<'k>);

    #[inline(always)]
    unsafe fn bind(&self, fast: bool) -> Self::Inside<'_> {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.bind(fast), self.1.bind(fast)) }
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

    fn describe(&self, out: &mut Vec<CaptureInfo>) {
        self.0.describe(out);
        self.1.describe(out);
    }
}

/// Holds a value so that, like a reference, it is reached with `*`.
pub struct Held<T>(T);

impl<T> Deref for Held<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Held<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A copy of plain data.
#[derive(Clone, Copy)]
pub struct Value<T> {
    pub(super) value: T,
    pub(super) is_constant: bool,
}

impl<T: Data> Captured for Value<T> {
    type Inside<'k> = &'k T;

    #[inline(always)]
    unsafe fn bind(&self, _: bool) -> &T {
        &self.value
    }

    fn encode(&self, out: &mut Encoder) {
        if !self.is_constant {
            self.value.encode(out);
        }
    }

    fn describe(&self, out: &mut Vec<CaptureInfo>) {
        out.push(match self.is_constant {
            true => CaptureInfo::Constant(Constant::of(&self.value)),
            false => CaptureInfo::Argument(T::describe()),
        });
    }
}

/// A copy of the data behind a reference.
#[derive(Clone, Copy)]
pub struct Referent<T>(pub(super) T);

impl<T: Data> Captured for Referent<T> {
    type Inside<'k> = Held<&'k T>;

    #[inline(always)]
    unsafe fn bind(&self, _: bool) -> Held<&T> {
        Held(&self.0)
    }

    fn encode(&self, out: &mut Encoder) {
        self.0.encode(out);
    }

    fn describe(&self, out: &mut Vec<CaptureInfo>) {
        out.push(CaptureInfo::Referent(T::describe()));
    }
}

/// A view to read.
#[derive(Clone, Copy)]
pub struct Read<T, const N: usize> {
    raw: RawSpan<T, N>,
    placement: *const Placement,
}

// SAFETY: the placement is `Sync`, and only `visit_views` follows the pointer.
unsafe impl<T: Element, const N: usize> Send for Read<T, N> {}
// SAFETY: as above.
unsafe impl<T: Element, const N: usize> Sync for Read<T, N> {}

impl<T: Element, const N: usize> Read<T, N> {
    #[inline]
    pub(super) fn new(view: &ViewRef<T, N>) -> Self {
        Self { raw: view.window.raw, placement: view.placement() }
    }

    #[inline(always)]
    fn raw(&self, fast: bool) -> RawSpan<T, N> {
        let mut raw = self.raw;
        if fast && N == 1 {
            raw.strides = [1; N];
        }
        raw
    }
}

impl<T: Element, const N: usize> Captured for Read<T, N> {
    type Inside<'k> = Held<Span<'k, T, N>>;

    #[inline(always)]
    unsafe fn bind(&self, fast: bool) -> Self::Inside<'_> {
        // SAFETY: the caller promises that the view is on the host and that nothing writes it.
        Held(unsafe { Span::new(self.raw(fast)) })
    }

    unsafe fn visit_views<'a>(&'a self, capture: usize, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        let RawSpan { data, extents, strides, .. } = &self.raw;
        // SAFETY: the caller promises that the view, which holds the placement, is still borrowed.
        let placement = unsafe { &*self.placement };
        visit(ViewInfo {
            capture,
            placement,
            data: data.cast(),
            element_size: size_of::<T>(),
            extents,
            strides,
        });
    }

    /// The address, the view's number for fault reports, then each axis's extent and stride.
    fn encode(&self, out: &mut Encoder) {
        [self.raw.data.expose_provenance(), out.views].encode(out);
        out.views += 1;
        for axis in 0..N {
            [self.raw.extents[axis], self.raw.strides[axis]].encode(out);
        }
    }

    fn describe(&self, out: &mut Vec<CaptureInfo>) {
        out.push(CaptureInfo::Argument(Span::<T, N>::describe()));
    }
}

/// A view to write, each index its own elements.
#[derive(Clone, Copy)]
pub struct Own<T, const N: usize> {
    view: Read<T, N>,
    first: usize,
}

impl<T: Element, const N: usize> ViewRef<T, N> {
    /// A method, so that auto-deref finds it; its name is what rustc says about anything else.
    #[doc(hidden)]
    #[inline]
    pub fn only_a_view_can_be_written_by_a_kernel(&mut self) -> Captures<'_, Own<T, N>> {
        Captures::new(Own { view: Read::new(self), first: 0 })
    }
}

impl<T: Element, const N: usize> Captured for Own<T, N> {
    type Inside<'k> = Held<OwnSpan<'k, T, N>>;

    #[inline(always)]
    unsafe fn bind(&self, fast: bool) -> Self::Inside<'_> {
        Held(OwnSpan { raw: self.view.raw(fast), first: self.first, borrow: PhantomData })
    }

    unsafe fn visit_views<'a>(&'a self, capture: usize, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        // SAFETY: the caller's promise.
        unsafe { self.view.visit_views(capture, visit) }
    }

    fn redirect(&mut self, number: usize, visit: &mut dyn FnMut(usize, &mut Redirect)) {
        let mut to =
            Redirect { data: self.view.raw.data.cast(), first: self.first, element_size: size_of::<T>() };
        visit(number, &mut to);
        (self.view.raw.data, self.first) = (to.data.cast(), to.first);
    }

    fn encode(&self, out: &mut Encoder) {
        self.view.encode(out);
    }

    fn describe(&self, out: &mut Vec<CaptureInfo>) {
        self.view.describe(out);
    }
}

/// A written view inside a kernel. The macro lets each index touch only its own elements.
pub struct OwnSpan<'k, T, const N: usize> {
    raw: RawSpan<T, N>,
    first: usize,
    borrow: PhantomData<&'k mut T>,
}

impl<T, const N: usize> OwnSpan<'_, T, N> {
    /// As [`Span::extents`].
    #[inline(always)]
    pub fn extents(&self) -> [usize; N] {
        self.raw.extents
    }

    /// As [`Span::extent`].
    #[inline(always)]
    #[track_caller]
    pub fn extent(&self, axis: usize) -> usize {
        self.raw.extents[axis]
    }

    /// As [`Span::len`].
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// As [`Span::is_empty`].
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    #[track_caller]
    fn element(&self, index: impl ViewIndex<N>) -> *mut T {
        // SAFETY: the launch keeps the view alive, and the offset is in bounds and not below `first`.
        unsafe { self.raw.data.add(self.raw.offset(index).wrapping_sub(self.first)) }
    }
}

impl<T, I: ViewIndex<N>, const N: usize> Index<I> for OwnSpan<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: by the write rule, no other index touches this element.
        unsafe { &*self.element(index) }
    }
}

impl<T, I: ViewIndex<N>, const N: usize> IndexMut<I> for OwnSpan<'_, T, N> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: by the write rule, no other index touches this element.
        unsafe { &mut *self.element(index) }
    }
}

impl<T: DeviceType, const N: usize> DeviceType for OwnSpan<'_, T, N> {
    type Erased = Span<'static, T::Erased, N>;

    fn describe() -> Type {
        Span::<T, N>::describe()
    }
}
