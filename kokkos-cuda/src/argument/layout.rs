//! The structs of a launch's argument, each defined once for both the host and the device.
//!
//! A definition gives a Rust struct that encodes itself, and the text of the C++ struct that those
//! bytes are. Every field is a whole number of words, so neither side has padding to agree on.

use kokkos_core::backend::MAX_AXES;
use kokkos_core::device_data::Encoder;
use kokkos_ir::DeviceLayout;
use smallvec::{Array, SmallVec};

pub(crate) const WORD: usize = size_of::<u64>();

/// What a field of these structs can be.
pub(super) trait Field {
    fn encode(&self, out: &mut Encoder);
}

/// A number or an address.
impl Field for usize {
    #[inline]
    fn encode(&self, out: &mut Encoder) {
        out.words([*self]);
    }
}

impl<A: Array<Item: Field>> Field for SmallVec<A> {
    #[inline]
    fn encode(&self, out: &mut Encoder) {
        self.as_slice().encode(out);
    }
}

impl<T: Field> Field for [T] {
    #[inline]
    fn encode(&self, out: &mut Encoder) {
        for item in self {
            item.encode(out);
        }
    }
}

/// A value of one of the user's types, which appends itself in the layout of its description.
pub(crate) type UserValue<'a> = &'a dyn Fn(&mut Encoder);

impl Field for UserValue<'_> {
    #[inline]
    fn encode(&self, out: &mut Encoder) {
        self(out);
        out.skip(DeviceLayout {
            size: 0,
            align: WORD,
        });
    }
}

/// Each struct starts with the head of its C++ form. Each field has its Rust type, its C++ type, and
/// if it is an array, the C++ expression for its length.
macro_rules! shared_structs {
    ($(
        $(#[$doc:meta])*
        $head:literal $name:ident $(<$life:lifetime>)? {
            $($(#[$field_doc:meta])* $field:ident: $ty:ty = $device:literal $([$len:literal])?,)*
        }
    )*) => {$(
        $(#[$doc])*
        pub(crate) struct $name $(<$life>)? {
            $($(#[$field_doc])* pub(crate) $field: $ty,)*
        }

        impl $(<$life>)? $name $(<$life>)? {
            pub(crate) const DECLARATION: &'static str = concat!(
                $head, " {\n",
                $("  ", $device, " ", stringify!($field), $("[", $len, "]",)? ";\n",)*
                "};\n\n"
            );
        }

        impl $(<$life>)? Field for $name $(<$life>)? {
            #[inline]
            fn encode(&self, out: &mut Encoder) {
                $(self.$field.encode(out);)*
            }
        }
    )*};
}

type PerAxis<T> = SmallVec<[T; MAX_AXES]>;
pub(super) type Addresses = SmallVec<[ResultAddress; 2]>;

shared_structs! {
    /// One axis of a box of indices.
    "struct Side" Side {
        start: usize = "u64",
        len: usize = "u64",
        /// How many bits of a position it takes, unless it is the first axis.
        bits: usize = "u64",
    }

    /// A box in row-major order, with every axis but the first padded to a power of two.
    "template <int AXES>\nstruct Leaves" Leaves {
        sides: PerAxis<Side> = "Side" ["AXES"],
        /// How many positions it has, the padding included.
        count: usize = "u64",
    }

    /// Where a kernel's faults and prints go. See `faults.cu`.
    "struct Reporting" Reporting {
        /// A word with the token of the last launch to fail.
        claim: usize = "u64*",
        record: usize = "struct FaultRecord*",
        /// A number that no earlier launch with this claim had. It is never 0.
        token: usize = "u64",
        /// It is 0 if the kernel does not print.
        output: usize = "struct Output*",
    }

    /// What every kind of launch has.
    "struct Launch" Launch<'a> {
        /// This is first in the whole argument, where a batch can find it.
        reporting: Reporting = "Reporting",
        /// The teams' scratch, if that is in global memory.
        spill: usize = "u8*",
        indices: Leaves = "Leaves<RANK>",
        fast_start: PerAxis<usize> = "u64" ["RANK"],
        fast_len: PerAxis<usize> = "u64" ["RANK"],
        /// Where the teams' scratch starts in shared memory, if it is there.
        scratch_start: usize = "u64",
        /// Where the private copies of views start in shared memory.
        private_start: usize = "u64",
        /// Where each scratch array starts in a team's part, and where the last ends.
        scratch_offsets: &'a [usize] = "u64" ["SCRATCHES + 1"],
    }

    /// The elements of a view that receives results.
    "struct ResultAddress" ResultAddress {
        data: usize = "void*",
        stride: usize = "u64",
    }

    /// Where the total of a reduction or a scan goes.
    "struct ResultSink" ResultSink {
        /// Host memory, if the host waits. If this is 0, the total goes to the targets.
        mailbox: usize = "void*",
        targets: Addresses = "ResultAddress" ["TARGETS"],
    }

    /// The work of `for.cu` and `for_teams.cu`.
    "struct Work" LoopWork {
        /// The blocks take turns at so many tiles.
        tiles: usize = "u64",
        /// Whether they start at the last.
        runs_backwards: usize = "u64",
    }

    /// The work of `for_grid.cu`.
    "struct Work" BoxWork<'a> {
        /// How many tiles there are along each axis of the grid.
        tiles: &'a [usize] = "u64" ["3"],
        /// The first tile starts so far before the box, which aligns a warp's accesses.
        skew: usize = "u64",
        /// Whether the first block takes the last tile.
        runs_backwards: usize = "u64",
    }

    /// The work of `reduce.cu`.
    "struct Work" ReduceWork<'a> {
        tiles_per_block: usize = "u64",
        /// One level of the tree after another, each padded to whole groups.
        partials: usize = "void*",
        /// A counter for each group, which the last block to arrive leaves at zero.
        arrivals: usize = "u32*",
        /// Zeros in which a few blocks publish their trees, and which the last one restores.
        published: usize = "u64*",
        sink: ResultSink = "ResultSink",
        reducer: UserValue<'a> = "ReducerState",
    }

    /// The work of `scan.cu`.
    "struct Work" ScanWork<'a> {
        is_inclusive: usize = "u64",
        /// Zeroed memory, in which the blocks publish their trees.
        trees: usize = "u64*",
        /// How far ahead a block prefetches.
        tiles_ahead: usize = "u64",
        prefixes: Addresses = "ResultAddress" ["TARGETS"],
        sink: ResultSink = "ResultSink",
        reducer: UserValue<'a> = "ReducerState",
    }

    /// The first parameter of every kernel.
    "struct Argument" Argument<'a> {
        launch: UserValue<'a> = "Launch",
        work: UserValue<'a> = "Work",
        /// The captures, or their address if they are too large to be here.
        captures: UserValue<'a> = "PassedCaptures",
    }
}

impl Reporting {
    /// The bytes at the start of a [`Launch`] that it and the field after it take.
    pub(super) const BYTES_WITH_SPILL: usize = 5 * WORD;

    /// Makes the kernel with this `argument` report its faults here. Its prints stay where they are.
    #[inline]
    pub(crate) fn overwrite_faults(&self, argument: &mut [u8]) {
        let words = [self.claim, self.record, self.token];
        argument[..size_of_val(&words)].copy_from_slice(bytemuck::bytes_of(&words));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overwriting_the_faults_agrees_with_the_layout() {
        let encoded = |first: usize, output: usize| {
            let reporting = Reporting {
                claim: first,
                record: first + 1,
                token: first + 2,
                output,
            };
            let mut out = Encoder::default();
            reporting.encode(&mut out);
            (reporting, out.bytes().to_vec())
        };
        let (_, mut argument) = encoded(10, 7);
        encoded(20, 0).0.overwrite_faults(&mut argument);
        assert_eq!(argument, encoded(20, 7).1);
    }
}
