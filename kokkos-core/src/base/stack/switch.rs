//! How much stack this thread has left, and moving it to a larger one.

use std::cell::Cell;

/// What a stack of unknown size is trusted to have left.
const ASSUMED_ROOM: usize = 256 << 10;

/// The addresses of a stack, which grows from `top` down to `bottom`.
#[derive(Clone, Copy, Default)]
struct Bounds {
    bottom: usize,
    top: usize,
}

thread_local! {
    /// The bounds of the stack that is in use. Asking the system is slow, so it is done only once.
    static BOUNDS: Cell<Option<Bounds>> = const { Cell::new(None) };
}

/// The bytes below the caller's frame.
pub(super) fn room_left() -> usize {
    let bounds = BOUNDS.get().unwrap_or_else(bounds_of_thread);
    BOUNDS.set(Some(bounds));
    // The address of any local variable tells how far the stack has grown.
    let here = (&raw const bounds).addr();
    // Another library may have moved the thread to a stack of its own.
    if (bounds.bottom..bounds.top).contains(&here) {
        here - bounds.bottom
    } else {
        ASSUMED_ROOM
    }
}

/// The bounds of the stack that this thread was born with. They are empty if the system does not
/// tell.
#[cfg(target_os = "linux")]
fn bounds_of_thread() -> Bounds {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let mut bottom = std::ptr::null_mut();
    let mut bytes = 0;
    // SAFETY: the attributes are read and destroyed only if the first call has initialised them.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    Bounds {
        bottom: bottom.addr(),
        top: bottom.addr() + bytes,
    }
}

#[cfg(not(target_os = "linux"))]
fn bounds_of_thread() -> Bounds {
    Bounds::default()
}

/// Calls `work` on a stack that has room for `bytes`. Only the pages that it touches cost memory.
#[cfg(any(
    all(unix, target_arch = "aarch64"),
    all(any(unix, windows), target_arch = "x86_64")
))]
pub(super) fn on_new_stack(bytes: usize, work: &mut dyn FnMut()) {
    use corosensei::stack::{DefaultStack, Stack};

    /// The user's own variables get as much as they have on a worker.
    const USER_BYTES: usize = 8 << 20;

    /// Restores the bounds of the outer stack, after a panic too.
    struct RestoreBounds(Option<Bounds>);

    impl Drop for RestoreBounds {
        fn drop(&mut self) {
            BOUNDS.set(self.0);
        }
    }

    // `bytes` is a generous estimate, so if the system refuses that much, less may well do.
    let mut sizes = (0..4).map(|halvings| (bytes >> halvings).saturating_add(USER_BYTES));
    let Some(stack) = sizes.find_map(|size| DefaultStack::new(size).ok()) else {
        // No new stack can be had, but the work may still fit on this one.
        return work();
    };
    let bounds = Bounds {
        bottom: stack.limit().get(),
        top: stack.base().get(),
    };
    let _restore = RestoreBounds(BOUNDS.replace(Some(bounds)));
    corosensei::on_stack(stack, work);
}

/// Other platforms stay on the stack that they have.
#[cfg(not(any(
    all(unix, target_arch = "aarch64"),
    all(any(unix, windows), target_arch = "x86_64")
)))]
pub(super) fn on_new_stack(_: usize, work: &mut dyn FnMut()) {
    work();
}
