//! One thread's sums for the parts of a large view that it adds to.
//!
//! A float atomic costs twenty times a plain addition, and a private copy of a large view costs more
//! to clear and merge than it saves. But a thread's indices mostly add to a small part of the view,
//! as when sorted particles deposit their charge. So the view is cut into *pages*, and each page has
//! one *slot* of the cache that it may use. An addition goes one of three ways:
//!
//! - If the slot holds its page, it is a plain addition there.
//! - If the slot is free and has been asked for a few times, the page takes it, starting from
//!   neutral terms.
//! - Otherwise it is a *miss*, and an atomic on the view itself.
//!
//! A *flush* adds the sums to the view with atomics, and frees every slot. It needs at most one for
//! each addition that the cache has taken, so scattered additions cost little more than without it.

use super::atomic::{self, AtomicOperation};
use crate::value::number::Element;
use std::mem::MaybeUninit;

/// The elements of a page.
const PAGE: usize = 64;
const MAX_SLOTS: usize = 2048;
/// The room for the sums. Only the slots that are taken are ever touched.
const BYTES: usize = 2 << 20;
/// The tag of a free slot. No page has this number.
const FREE: usize = usize::MAX;
/// To clear a slot and to flush it costs about as much as this many atomics.
const REQUESTS_TO_TAKE: u8 = 8;
/// After this many misses the thread has probably moved on to other pages, and the cache is flushed.
const MAX_MISSES: usize = 1 << 16;

/// The cache for one view. It is empty except between an addition and the next flush.
#[repr(C, align(128))]
pub struct SumCache {
    sums: [MaybeUninit<u8>; BYTES],
    /// The number of the page in each slot.
    tags: [usize; MAX_SLOTS],
    /// How often each slot was asked for while it was free.
    requests: [u8; MAX_SLOTS],
    /// How often a slot was asked for while another page had it.
    misses: usize,
    /// The view that the sums belong to, unless the cache is empty.
    owner: Option<Owner>,
}

#[derive(Clone, Copy)]
struct Owner {
    data: *mut u8,
    /// [`SumCache::merge`], for the view's type of element.
    merge: unsafe fn(&mut SumCache, *mut u8),
}

impl SumCache {
    /// An empty cache.
    pub fn new() -> Box<Self> {
        // It is built in place, since it is too large for a stack.
        let mut cache = Box::<Self>::new_uninit();
        let fields = cache.as_mut_ptr();
        // SAFETY: the box has room for these fields, and the other one needs no value.
        unsafe {
            (&raw mut (*fields).tags).write([FREE; MAX_SLOTS]);
            (&raw mut (*fields).requests).write([0; MAX_SLOTS]);
            (&raw mut (*fields).misses).write(0);
            (&raw mut (*fields).owner).write(None);
            cache.assume_init()
        }
    }

    /// Whether a cache can hold elements of this size and alignment.
    pub fn suits(size: usize, align: usize) -> bool {
        (1..=BYTES / PAGE / 16).contains(&size) && align <= align_of::<Self>()
    }

    /// The number of slots for elements of type `T`, which is a power of two.
    const fn slots<T>() -> usize {
        match (BYTES / PAGE).checked_div(size_of::<T>()) {
            Some(fitting @ 1..MAX_SLOTS) => 1 << fitting.ilog2(),
            _ => MAX_SLOTS,
        }
    }

    /// Adds `term` to the element at `offset` from `data`, or subtracts it.
    ///
    /// # Safety
    /// - The cache [suits](Self::suits) `T`, and is empty or has been used only for this view.
    /// - The element is in the view, and until the next flush, all accesses to that are atomic.
    #[inline(always)]
    pub(super) unsafe fn add<T: Element>(
        &mut self,
        data: *mut T,
        offset: usize,
        operation: AtomicOperation,
        term: T,
    ) {
        let slots = const { Self::slots::<T>() };
        let page = offset / PAGE;
        // SAFETY: the caller's promise. A slot that holds a page has a sum for each of its elements.
        unsafe {
            if self.tags[page % slots] == page || self.take_slot(data, page) {
                let sum = self
                    .sums
                    .as_mut_ptr()
                    .cast::<T>()
                    .add(offset % (slots * PAGE));
                atomic::update(sum, operation, term, true);
            } else {
                atomic::update(data.add(offset), operation, term, false);
            }
        }
    }

    /// Tries to give `page` its slot.
    ///
    /// # Safety
    /// As for [`add`](Self::add).
    #[cold]
    #[inline(never)]
    unsafe fn take_slot<T: Element>(&mut self, data: *mut T, page: usize) -> bool {
        let slot = page % Self::slots::<T>();
        if self.tags[slot] == FREE {
            self.requests[slot] += 1;
            if self.requests[slot] < REQUESTS_TO_TAKE {
                return false;
            }
        } else {
            self.misses += 1;
            if self.misses < MAX_MISSES {
                return false;
            }
            // SAFETY: the caller's promise.
            unsafe { self.flush() };
        }
        self.tags[slot] = page;
        self.owner = Some(Owner {
            data: data.cast(),
            merge: Self::merge::<T>,
        });
        // SAFETY: the cache suits `T`, so it has room for the slot's elements.
        unsafe {
            let sums = self.sums.as_mut_ptr().cast::<T>().add(slot * PAGE);
            sums.write_bytes(0, PAGE);
            atomic::start_private_copy::<T>(sums.cast(), PAGE);
        }
        true
    }

    /// Adds the sums to their view, and leaves the cache empty.
    ///
    /// # Safety
    /// The view is still there, and all other accesses to it are atomic.
    pub unsafe fn flush(&mut self) {
        if let Some(owner) = self.owner.take() {
            // SAFETY: the caller's promise.
            unsafe { (owner.merge)(self, owner.data) };
        }
        self.requests.fill(0);
        self.misses = 0;
    }

    /// # Safety
    /// As for [`flush`](Self::flush). The view starts at `data`, and has elements of type `T`.
    unsafe fn merge<T: Element>(&mut self, data: *mut u8) {
        for slot in 0..Self::slots::<T>() {
            let page = std::mem::replace(&mut self.tags[slot], FREE);
            if page == FREE {
                continue;
            }
            // SAFETY: the caller's promise. The page may reach past the view's end or cover gaps in
            // it, but the sums there are still neutral.
            unsafe {
                let sums = self.sums.as_ptr().cast::<T>().add(slot * PAGE);
                atomic::merge_sums(data.cast::<T>().add(page * PAGE), sums, PAGE, false);
            }
        }
    }
}
