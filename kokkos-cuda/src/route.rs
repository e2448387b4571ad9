//! How a copy gets from one memory to another, as a pure function.

use kokkos_core::backend::Location;

/// The way of one copy. The numbers are the ordinals of the destination's GPU and the source's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// The instance's GPU reaches both ends.
    Local,
    /// The instance's GPU reaches both ends once it has been granted access to them.
    Peer([usize; 2]),
    /// The source's GPU copies to pinned memory, and the destination's GPU copies from there.
    Staged([usize; 2]),
    /// The host makes the copy, and waits for it. A copy with ordinary memory goes this way because
    /// the driver would block too, and would do so with the queue locked.
    Host,
}

/// The route of a copy that is queued on GPU `here`, which can access each GPU that `is_peer`.
/// `ends` are the destination and the source.
pub(crate) fn choose(
    here: usize,
    ends: [Location; 2],
    is_contiguous: bool,
    is_peer: impl Fn(usize) -> bool,
) -> Route {
    let can_access = |end: usize| end == here || is_peer(end);
    match ends {
        [Location::Device(to), Location::Device(from)] => {
            if to == here && from == here {
                Route::Local
            } else if can_access(to) && can_access(from) {
                Route::Peer([to, from])
            } else if is_contiguous {
                Route::Staged([to, from])
            } else {
                // Staging moves only plain runs of bytes.
                Route::Host
            }
        }
        [Location::Device(end), Location::Pinned] | [Location::Pinned, Location::Device(end)]
            if end == here =>
        {
            Route::Local
        }
        _ => Route::Host,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Location::{Device, Host, Pinned};

    #[test]
    fn peers_copy_directly_and_others_through_pinned_memory() {
        let from_0 =
            |ends, is_contiguous| choose(0, ends, is_contiguous, |other| other == 1 || other == 2);
        for is_contiguous in [true, false] {
            assert_eq!(from_0([Device(0), Device(0)], is_contiguous), Route::Local);
            assert_eq!(from_0([Pinned, Device(0)], is_contiguous), Route::Local);
            for ends in [[0, 1], [1, 0], [1, 2], [1, 1]] {
                assert_eq!(from_0(ends.map(Device), is_contiguous), Route::Peer(ends));
            }
            for ends in [
                [Host, Device(0)],
                [Pinned, Pinned],
                [Device(3), Pinned],
                [Host, Host],
            ] {
                assert_eq!(from_0(ends, is_contiguous), Route::Host);
            }
        }
        for ends in [[0, 3], [3, 0], [1, 3]] {
            assert_eq!(from_0(ends.map(Device), true), Route::Staged(ends));
            assert_eq!(from_0(ends.map(Device), false), Route::Host);
        }
    }
}
