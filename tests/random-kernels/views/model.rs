//! What a kernel means: its indices one after another, on arrays that check every subscript.
//!
//! It uses no code of the library's, so no change to the library can alter both sides of a comparison.

use crate::element::Number;
use crate::trial::TrialView;
use random_kernels::{Panic, catch};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::ops::{BitAnd, BitOr, BitXor, Index, IndexMut, Range};

/// A larger subscript has wrapped around, so no view should grow to hold it.
const MAX_EXTENT: i128 = 1 << 24;

/// The right outcome of a trial.
pub(crate) struct Reference {
    /// The launch's value as text, or else the line and message of each index's fault. A launch reports any one.
    pub(crate) result: Result<String, BTreeSet<(u32, String)>>,
    pub(crate) views: Vec<Summary>,
}

/// An array after the launch.
pub(crate) struct Summary {
    /// The elements' bits, in row-major order.
    pub(crate) words: Vec<u64>,
    /// On each axis, one more than the largest subscript that was used.
    pub(crate) needs: Vec<usize>,
}

/// Runs `kernel` for each index of a box, and joins the values as a reduction must.
pub(crate) fn run<T: Copy + Debug>(
    ranges: &[Range<usize>],
    kernel: &mut dyn FnMut([usize; 3]) -> T,
    join: fn(T, T) -> T,
) -> Result<String, BTreeSet<(u32, String)>> {
    let range = |axis: usize| ranges.get(axis).cloned().unwrap_or(0..1);
    let mut values = Vec::new();
    let mut faults = BTreeSet::new();
    for i in range(0) {
        for j in range(1) {
            for k in range(2) {
                match catch(|| kernel([i, j, k])) {
                    Ok(value) => values.push(value),
                    Err(panic) => _ = faults.insert((panic.line, panic.message)),
                }
            }
        }
    }
    for panic in TEAM_FAULTS.take() {
        faults.insert((panic.line, panic.message));
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    for range in ranges.iter().rev() {
        values = values
            .chunks(range.len())
            .map(|row| tree(row, join))
            .collect();
    }
    Ok(format!("{:?}", values[0]))
}

thread_local! {
    /// The faults of all indices of the team loops so far. A launch may report any of them.
    static TEAM_FAULTS: RefCell<Vec<Panic>> = const { RefCell::new(Vec::new()) };
}

// Whether these are used depends on the seeds.
#[allow(dead_code)]
pub(crate) struct Team;
#[allow(dead_code)]
pub(crate) struct BitXorReducer;

#[allow(dead_code)]
impl Team {
    pub(crate) fn reduce(
        &self,
        range: Range<usize>,
        _: BitXorReducer,
        body: impl Fn(usize) -> u8,
    ) -> u8 {
        let mut total = 0;
        for index in range {
            match catch(|| body(index)) {
                Ok(value) => total ^= value,
                Err(panic) => TEAM_FAULTS.with_borrow_mut(|faults| faults.push(panic)),
            }
        }
        total
    }
}

fn tree<T: Copy>(values: &[T], join: fn(T, T) -> T) -> T {
    if let [only] = values {
        return *only;
    }
    let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
    join(tree(left, join), tree(right, join))
}

pub(crate) trait Integer: Copy {
    fn widen(self) -> i128;
}

pub(crate) trait Subscripts<const N: usize> {
    fn by_axis(self) -> [i128; N];
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Integer for $integer {
            fn widen(self) -> i128 {
                self as i128
            }
        }

        impl Subscripts<1> for $integer {
            fn by_axis(self) -> [i128; 1] {
                [self.widen()]
            }
        }
    )*};
}
integers!(u8 i32 u32 i64 usize);

impl<A: Integer, const N: usize> Subscripts<N> for [A; N] {
    fn by_axis(self) -> [i128; N] {
        self.map(A::widen)
    }
}

impl<A: Integer> Subscripts<1> for (A,) {
    fn by_axis(self) -> [i128; 1] {
        [self.0.widen()]
    }
}

impl<A: Integer, B: Integer> Subscripts<2> for (A, B) {
    fn by_axis(self) -> [i128; 2] {
        [self.0.widen(), self.1.widen()]
    }
}

impl<A: Integer, B: Integer, C: Integer> Subscripts<3> for (A, B, C) {
    fn by_axis(self) -> [i128; 3] {
        [self.0.widen(), self.1.widen(), self.2.widen()]
    }
}

/// The part of an array that does not depend on its type.
struct Shape {
    name: &'static str,
    extents: Vec<usize>,
    needs: Vec<Cell<usize>>,
    /// Whether a subscript out of bounds is only noted, and reaches a spare element after the last.
    is_measuring: bool,
}

impl Shape {
    #[track_caller]
    fn offset(&self, subscripts: &[i128]) -> usize {
        let mut offset = 0;
        let mut is_inside = true;
        for (axis, &at) in subscripts.iter().enumerate() {
            let extent = self.extents[axis];
            if (0..MAX_EXTENT).contains(&at) && at as usize >= self.needs[axis].get() {
                self.needs[axis].set(at as usize + 1);
            }
            if 0 <= at && at < extent as i128 {
                offset = offset * extent + at as usize;
            } else if self.is_measuring {
                is_inside = false;
            } else {
                panic!(
                    "index {at} is out of bounds for view `{}`, whose axis {axis} has extent {extent}",
                    self.name
                );
            }
        }
        if is_inside {
            offset
        } else {
            self.extents.iter().product()
        }
    }
}

pub(crate) struct Array<T, const N: usize> {
    shape: Shape,
    /// In row-major order, and then the spare one.
    elements: Vec<T>,
}

pub(crate) type Span<'a, T, const N: usize> = &'a Array<T, N>;
pub(crate) type SharedSpan<'a, T, const N: usize> = &'a mut Array<T, N>;

impl<T, I: Subscripts<N>, const N: usize> Index<I> for Array<T, N> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: I) -> &T {
        &self.elements[self.shape.offset(&index.by_axis())]
    }
}

impl<T, I: Subscripts<N>, const N: usize> IndexMut<I> for Array<T, N> {
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        &mut self.elements[self.shape.offset(&index.by_axis())]
    }
}

macro_rules! atomics {
    ($($name:ident $(where $bound:path)?: $update:expr;)*) => {$(
        #[track_caller]
        pub(crate) fn $name(&mut self, index: impl Subscripts<N>, value: T) -> T $(where T: $bound)? {
            let place = &mut self[index];
            std::mem::replace(place, $update(*place, value))
        }
    )*};
}

// Which methods are used depends on the seeds.
#[allow(dead_code)]
impl<T: Number, const N: usize> Array<T, N> {
    pub(crate) fn new(view: &TrialView, is_measuring: bool) -> Self {
        let mut elements = view.elements();
        elements.push(T::default());
        let needs = vec![Cell::new(0); N];
        Self {
            shape: Shape {
                name: view.name,
                extents: view.extents.clone(),
                needs,
                is_measuring,
            },
            elements,
        }
    }

    pub(crate) fn summary(mut self) -> Summary {
        self.elements.pop();
        Summary {
            words: self.elements.into_iter().map(T::word).collect(),
            needs: self.shape.needs.into_iter().map(Cell::into_inner).collect(),
        }
    }

    pub(crate) fn extent(&self, axis: usize) -> usize {
        self.shape.extents[axis]
    }

    pub(crate) fn shared(&mut self) -> &mut Self {
        self
    }

    #[track_caller]
    pub(crate) fn store(&mut self, index: impl Subscripts<N>, value: T) {
        self[index] = value;
    }

    #[track_caller]
    pub(crate) fn atomic_compare_exchange(
        &mut self,
        index: impl Subscripts<N>,
        expected: T,
        value: T,
    ) -> T {
        let place = &mut self[index];
        if *place == expected {
            std::mem::replace(place, value)
        } else {
            *place
        }
    }

    atomics! {
        atomic_add: T::plus;
        atomic_sub: T::minus;
        atomic_exchange: |_, value| value;
        atomic_min where Ord: T::min;
        atomic_max where Ord: T::max;
        atomic_and where BitAnd<Output = T>: T::bitand;
        atomic_or where BitOr<Output = T>: T::bitor;
        atomic_xor where BitXor<Output = T>: T::bitxor;
    }
}
