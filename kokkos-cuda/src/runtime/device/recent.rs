//! What has been decided about a thread's recent launches.
//!
//! A time loop repeats its launches with other floats. Those have the same outline, and on the same
//! views they have the same variant and grid too. They also fit the same special form, since that
//! fixes only integers and the alignment of views. In a batch the driver is hardly called, so working
//! these out anew would be much of a launch's time.

use crate::argument::{Reduce, encode_header};
use crate::runtime::device::Device;
use crate::runtime::driver::Function;
use crate::runtime::kernel::Entry;
use crate::runtime::stream::Part;
use crate::shape::{Fusible, LaunchKind, Shape};
use kokkos_core::Result;
use kokkos_core::backend::{Hints, Launch};
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use std::any::TypeId;
use std::cell::Cell;
use std::hash::Hasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A launch's hash chooses a pair of places, which has the two newest launches with that choice. With
/// single places, two of a multigrid's 25 launches would often put each other out in every cycle.
const PAIRS: usize = 256;

type Table = [[Option<Box<Remembered>>; 2]; PAIRS];

thread_local! {
    static TABLE: Cell<Option<Box<Table>>> = const { Cell::new(None) };
}

/// How one launch runs.
pub(super) struct Decided {
    /// No other has this number.
    pub(super) number: u64,
    pub(super) entry: &'static Entry,
    pub(super) function: Function,
    pub(super) shape: Shape,
    /// The start of its argument.
    pub(super) header: Encoder,
    /// The labels of its views.
    pub(super) labels: Arc<[Arc<str>]>,
    /// Whether it is sure to end within some tens of microseconds.
    pub(super) is_brief: bool,
    /// What a batch needs to fuse it, if it can be fused.
    pub(super) part: Option<Part>,
}

/// All that decides how a launch runs.
#[derive(PartialEq)]
struct Key {
    outline: u64,
    device: usize,
    kind: LaunchKind,
    reducer: Option<TypeId>,
    hints: Hints,
    /// The addresses of each view's elements and of its label. A remembered launch keeps the
    /// labels, so no other can have their addresses.
    views: SmallVec<[[usize; 2]; 8]>,
}

struct Remembered {
    key: Key,
    decided: Decided,
}

impl Decided {
    /// # Safety
    /// The body's views are borrowed.
    unsafe fn new(
        device: &Device,
        entry: &'static Entry,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
    ) -> Result<Self> {
        static DECISIONS: AtomicU64 = AtomicU64::new(0);
        let mut labels = SmallVec::<[Arc<str>; 8]>::new();
        // SAFETY: the caller's promise.
        let shape = unsafe {
            body.visit_views(&mut |view| labels.push(view.label().clone()));
            Shape::of(&entry.prepared.profile, launch, body, device.capacity)
        };
        let prepared = &entry.prepared;
        let fusible = Fusible::of(&prepared.profile, shape.variant, launch);
        let enter = || device.context.enter();
        let kernels = &device.kernels;
        Ok(Self {
            number: DECISIONS.fetch_add(1, Ordering::Relaxed),
            entry,
            function: kernels.variant(entry, shape.variant, launch.label, enter)?,
            header: encode_header(launch, &shape),
            shape,
            labels: Arc::from(&labels[..]),
            is_brief: prepared.profile.is_brief(launch.count()),
            part: fusible.map(|shape| Part { prepared, shape }),
        })
    }
}

/// Shows `then` how a launch runs. The first of a kernel compiles it.
///
/// # Safety
/// The body's views are borrowed.
#[inline]
pub(super) unsafe fn with_decided<T>(
    device: &Device,
    launch: &Launch<'_>,
    body: &dyn AnyBody,
    reduce: Option<&Reduce<'_>>,
    then: impl FnOnce(&Decided) -> Result<T>,
) -> Result<T> {
    let mut key = Key {
        outline: launch.outline,
        device: device.ordinal,
        kind: reduce.map_or(LaunchKind::For, Reduce::kind),
        reducer: reduce.map(|reduce| reduce.reducer),
        hints: *launch.hints,
        views: SmallVec::new(),
    };
    let mut hasher = FxHasher::default();
    hasher.write_u64(launch.outline);
    // SAFETY: the caller's promise.
    unsafe {
        body.visit_views(&mut |view| {
            hasher.write_usize(view.data.addr());
            key.views
                .push([view.data.addr(), Arc::as_ptr(view.label()).addr()]);
        });
    }

    // A thread that is ending may have lost its table already. It then uses a new one just once.
    let taken = TABLE.try_with(Cell::take).ok().flatten();
    let mut table = taken.unwrap_or_else(|| Box::new([const { [None, None] }; PAIRS]));
    let pair = &mut table[hasher.finish() as usize % PAIRS];
    let mut unremembered = None;
    let decided = match pair {
        [Some(known), _] if known.key == key => &known.decided,
        [_, Some(known)] if known.key == key => &known.decided,
        _ => {
            let entry = device.kernels.entry(launch, body, reduce)?;
            // SAFETY: the caller's promise.
            let decided = unsafe { Decided::new(device, entry, launch, body)? };
            // The sizes of a team's scratch are no part of the key.
            if launch.scratch.is_empty() {
                pair.swap(0, 1);
                &remember(&mut pair[0], Remembered { key, decided }).decided
            } else {
                unremembered.insert(decided)
            }
        }
    };
    let outcome = then(decided);
    let _ = TABLE.try_with(|kept| kept.set(Some(table)));
    outcome
}

/// Puts `launch` in `place`, in the memory of the one that was there.
fn remember(place: &mut Option<Box<Remembered>>, launch: Remembered) -> &Remembered {
    match place {
        Some(old) => {
            **old = launch;
            old
        }
        None => place.insert(Box::new(launch)),
    }
}
