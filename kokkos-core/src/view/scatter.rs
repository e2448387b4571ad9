//! How a kernel adds to a `ScatterSum`, which is a view of [`FixedSum`]s with a [`Scale`].

use super::{SharedSpan, ViewIndex};
use crate::base::fault::BadTerm;
use crate::value::device_data::DeviceType;
use crate::value::device_data::standard::plain_struct;
use crate::value::number::{Element, Primitive, Real};
use crate::value::probe::Call;
use kokkos_ir::Type;
use kokkos_maths::{FixedSum, Scale};
use std::marker::PhantomData;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

// To a kernel that reads the sums, they are ordinary structs.
plain_struct! {
    FixedSum {
        fine: u64,
        main: u64,
        carries: u64,
    }
}

#[doc(hidden)]
// SAFETY: it is `repr(C)`, and has three words.
unsafe impl Element for FixedSum {
    const IS_FIXED_SUM: bool = true;

    #[inline(always)]
    fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive)) {
        <[u64; 3]>::for_each_primitive(start, visit);
    }
}

/// Adds `term` to the sum at `at`.
///
/// # Safety
/// Every access to the sum is atomic unless `is_private`. `at` is an element, unless the addition is
/// atomic and `term` is zero.
#[inline(always)]
pub(super) unsafe fn add_fixed(at: *mut FixedSum, term: FixedSum, is_private: bool) {
    if is_private {
        // SAFETY: the caller's promise.
        return unsafe { at.write(at.read().plus(term)) };
    }
    // This adds to the word at `offset`, and tells whether that has wrapped around.
    let add = |offset: usize, addend: u64| -> bool {
        if addend == 0 {
            return false;
        }
        // SAFETY: the caller's promise.
        let word = unsafe { AtomicU64::from_ptr(at.byte_add(offset).cast()) };
        word.fetch_add(addend, Relaxed).overflowing_add(addend).1
    };
    add(offset_of!(FixedSum, fine), term.fine);
    // Whoever makes `main` wrap around passes that on. The sum is whole once all have done so.
    let carry = add(offset_of!(FixedSum, main), term.main);
    add(
        offset_of!(FixedSum, carries),
        term.carries.wrapping_add(carry.into()),
    );
}

/// A `ScatterSum` inside a kernel.
///
/// A kernel calls these methods on the sums themselves. `sums.shared()` gives this type, for a marked
/// function.
#[derive(Clone, Copy, Debug)]
pub struct ScatterSpan<'a, T, const N: usize = 1> {
    pub(crate) sums: SharedSpan<'a, FixedSum, N>,
    pub(crate) scale: Scale,
    pub(crate) term: PhantomData<T>,
}

impl<T: Real, const N: usize> ScatterSpan<'_, T, N> {
    /// Adds `term` to one sum. A NaN, a term that is too large or an index out of bounds is a fault.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_add(&self, index: impl ViewIndex<N>, term: T) {
        let term = term.as_f64();
        let Some(fixed) = self.scale.term(term) else {
            let is_single = size_of::<T>() == size_of::<f32>();
            // SAFETY: a shared span borrows its label.
            let label = unsafe { &*self.sums.raw.label };
            refuse(label, term, self.scale.largest(), is_single);
        };
        self.sums.atomic_add(index, fixed);
    }

    /// A copy of this span.
    #[inline(always)]
    pub fn shared(&self) -> Self {
        *self
    }

    /// The number of sums on each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; N] {
        self.sums.extents()
    }

    /// The number of sums on `axis`.
    #[inline(always)]
    #[track_caller]
    pub fn extent(&self, axis: usize) -> usize {
        self.sums.extent(axis)
    }

    /// The number of sums.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.sums.len()
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }

    #[doc(hidden)]
    pub fn atomic_add_marked_kokkos_function(&self, _: impl ViewIndex<N>, _: T) -> Call<()> {
        Call::SHADOW
    }

    #[doc(hidden)]
    pub fn shared_marked_kokkos_function(&self) -> Call<ScatterSpan<'static, T, N>> {
        Call::SHADOW
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn refuse(sums: &str, term: f64, largest: f64, is_single: bool) -> ! {
    panic!(
        "{}",
        BadTerm {
            sums,
            term,
            largest,
            is_single
        }
    )
}

// SAFETY: on a device, it is a span that ends with the scale.
unsafe impl<T: Real, const N: usize> DeviceType for ScatterSpan<'_, T, N> {
    type Owned = Self;

    fn describe() -> Type {
        Type::Span(Box::new(Type::fixed_sum()), N)
    }
}
