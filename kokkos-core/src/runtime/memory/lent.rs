//! The copies of an allocation's views that captured structs refer to.
//!
//! A queued kernel outlives the call that launched it, so a field `&'a ViewRef` of its struct must
//! point to a copy of the view. That copy cannot simply go with the launch. Its reference is still
//! typed `&'a`, and safe code can keep it: a `device_fn!` can return it, and a `Deref` of the
//! struct can store it.
//!
//! So a copy must last for `'a`, and until its kernels have finished. Nothing tells us when `'a`
//! ends. But the original stays in place, unchanged, for all of `'a`. So when we are shown a
//! different view in the same bytes, `'a` is over. In a loop over slices each takes the stack slot
//! of the last, and so one copy gives way to the next. In general, the copies take about as much
//! memory as has ever held their originals.
//!
//! So a copy is first *current*, then *retired*, and at last reused or freed. For example, a loop
//! puts `a.slice((row, ..))` into a struct, and launches a kernel on that:
//!
//! | Turn | What happens |
//! |---|---|
//! | Row 0 | Copy 0 is made, and is current for the slice's address. |
//! | Row 1 | Another view is at that address. Copy 0 retires, and must outlive kernel 0. |
//! | Row 2 | Copy 1 retires. If kernel 0 has finished, copy 0's memory takes the new copy. |

use crate::runtime::order::{Ticket, Tickets, Tracker, next_call};
use parking_lot::Mutex;
use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};

/// A view of any type and rank. It is an `Arc` because moving a `Box` would end the references into
/// it.
type AnyView = Arc<dyn Any + Send + Sync>;

/// The copies of one allocation's views.
#[derive(Default)]
pub(crate) struct LentCopies {
    /// For fields of type `&View`. The owner never changes, so one copy serves them all.
    owner: OnceLock<AnyView>,
    /// For fields that refer to any other kind of view.
    windows: Mutex<Windows>,
}

#[derive(Default)]
struct Windows {
    /// The copies whose originals may still be borrowed, by the originals' addresses, which never
    /// overlap.
    current: BTreeMap<usize, Current>,
    /// The copies that only queued work can still use, each with the tickets that it must outlive.
    retired: VecDeque<(AnyView, Tickets)>,
}

/// A copy whose original may still be borrowed.
struct Current {
    copy: AnyView,
    /// The address just past the original.
    end: usize,
    /// No work before this place in program order can use it.
    first_call: u64,
}

impl LentCopies {
    /// A copy of the allocation's owner, which lasts as long as `self`. Its destructor never runs.
    pub(crate) fn of_owner<V: Send + Sync + 'static>(&self, make: impl FnOnce() -> V) -> *const V {
        let copy = self
            .owner
            .get_or_init(|| Arc::new(ManuallyDrop::new(make())));
        let copy = copy
            .downcast_ref::<ManuallyDrop<V>>()
            .expect("an allocation has one owner");
        &**copy
    }

    /// An address for `copy`. It is valid while `original` stays borrowed, and then until all work
    /// that `tracker` has been told of by that time has finished. Equal originals must have equal
    /// copies.
    pub(crate) fn of_window<V: PartialEq + Send + Sync + 'static>(
        &self,
        original: &V,
        copy: V,
        tracker: &Mutex<Tracker>,
    ) -> *const V {
        let start = std::ptr::from_ref(original).addr();
        let end = start + size_of::<V>();
        let mut windows = self.windows.lock();
        if let Some(current) = windows.current.get(&start)
            && let Some(known) = current.copy.downcast_ref::<V>()
            && *known == copy
        {
            // The same view is still at this address, so its copy serves again.
            return known;
        }
        windows.retire_within(start, end, tracker);
        let copy = windows.store(copy);
        let address = Arc::as_ptr(&copy).cast();
        let current = Current {
            copy,
            end,
            first_call: next_call(),
        };
        windows.current.insert(start, current);
        address
    }
}

impl Windows {
    /// Retires the copies whose originals had a byte from `start` to `end`, where another view now
    /// is.
    fn retire_within(&mut self, start: usize, end: usize, tracker: &Mutex<Tracker>) {
        // The originals do not overlap, so those that we want are the last ones to start before
        // `end`.
        while let Some((&address, last)) = self.current.range(..end).next_back()
            && last.end > start
        {
            let old = self.current.remove(&address).expect("it was just found");
            let users = tracker.lock().unfinished_since(old.first_call);
            self.retired.push_back((old.copy, users));
        }
    }

    /// Puts `value` on the heap, in the place of a copy that is no longer used if it finds one.
    fn store<V: Send + Sync + 'static>(&mut self, value: V) -> AnyView {
        // Each call adds one copy and looks at two retired ones, which keeps their list short.
        let mut unused = None;
        for _ in 0..2 {
            let Some((copy, users)) = self.retired.pop_front() else {
                break;
            };
            if users.iter().all(Ticket::is_finished) {
                unused = Some(copy);
            } else {
                self.retired.push_back((copy, users));
            }
        }
        // Its memory can be reused only for a view of the same type. Otherwise it is freed here.
        if let Some(mut unused) = unused
            && let Some(place) = Arc::get_mut(&mut unused).and_then(|any| any.downcast_mut::<V>())
        {
            *place = value;
            return unused;
        }
        Arc::new(value)
    }
}
