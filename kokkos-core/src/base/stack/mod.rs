//! Keeping large values from overflowing the stack.
//!
//! Kernels take and return plain data by value, and a compiler may give every move a stack slot of
//! its own, above all in a debug build. An overflow aborts the process, and an ordinary thread has
//! only 2 MiB. So code that moves large values about runs [`with_room`] for them, and what keeps
//! many of them uses `Slots`.

mod slots;
mod switch;

pub(crate) use slots::Slots;

/// Any thread has room for values up to this size.
const SMALL_BYTES: usize = 1 << 10;
/// How many copies of a value to make room for. A debug build keeps a few dozen between the start
/// of a launch and the user's `join`.
const COPIES: usize = 128;

/// Calls `work`, which handles values of `value_bytes` bytes, on a larger stack if this one is too
/// short. It is the same thread either way.
#[inline(always)]
pub fn with_room<T>(value_bytes: usize, work: impl FnOnce() -> T) -> T {
    if value_bytes <= SMALL_BYTES {
        work()
    } else {
        with_much_room(value_bytes, work)
    }
}

/// As [`with_room`] for the size of `Values`. For small types, it compiles to nothing but the call.
#[inline(always)]
pub(crate) fn with_room_for<Values, T>(work: impl FnOnce() -> T) -> T {
    if const { size_of::<Values>() <= SMALL_BYTES } {
        work()
    } else {
        with_much_room(size_of::<Values>(), work)
    }
}

/// Calls `work` where there is room for [`COPIES`] values: on this stack, or else on a new one.
#[inline(never)]
fn with_much_room<T>(value_bytes: usize, work: impl FnOnce() -> T) -> T {
    let needed = value_bytes.saturating_mul(COPIES);
    if switch::room_left() >= needed {
        return in_own_frame(work);
    }
    // `on_new_stack` takes a `dyn FnMut`, so that it is compiled only once. Such a closure cannot
    // consume `work` or return a value, so both pass through options.
    let mut work = Some(work);
    // The result is boxed, since it may be too large to have copies on this stack.
    let mut result = None;
    switch::on_new_stack(needed, &mut || {
        if let Some(work) = work.take() {
            result = Some(Box::new(work()));
        }
    });
    *result.expect("the work has run")
}

/// A function takes its whole frame when it starts, so `work` must not be inlined where the room is
/// checked.
#[inline(never)]
fn in_own_frame<T>(work: impl FnOnce() -> T) -> T {
    work()
}
