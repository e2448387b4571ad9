//! The bytes of a launch's argument, laid out as `Arguments` in the generated code. Nothing here needs a GPU.

use super::Reduce;
use crate::shape::{Profile, Shape};
use kokkos_core::Scan;
use kokkos_core::backend::{Launch, ResultAddress};
use kokkos_core::device_data::{Capture, Encoder};
use kokkos_core::kernel::AnyBody;
use kokkos_ir::DeviceLayout;

pub(crate) const WORD: usize = size_of::<u64>();

/// What the device lends to one launch. An address is 0 if the launch needs no such memory.
pub(crate) struct Resources {
    /// The address of a word with the token of the last launch to fail. The arrival counters follow it.
    pub(crate) counters: usize,
    /// The address of the launch's fault record.
    pub(crate) record: usize,
    /// A number that no earlier launch with these counters had.
    pub(crate) token: usize,
    /// The address of the buffer for what the kernel prints.
    pub(crate) output: usize,
    /// The address of the teams' scratch, if that is in global memory.
    pub(crate) scratch: usize,
    /// The address of [`Reduce::partials_bytes`] bytes, which for a scan are zero.
    pub(crate) partials: usize,
    /// The address of the captures, if they are too large to be part of the argument.
    pub(crate) captures: Option<usize>,
    /// The size of the device's L2 cache.
    pub(crate) cache_bytes: usize,
}

/// Appends the whole argument.
#[inline]
pub(crate) fn encode(
    launch: &Launch<'_>,
    body: &dyn AnyBody,
    reduce: Option<&Reduce<'_>>,
    profile: &Profile,
    shape: &Shape,
    resources: &Resources,
    argument: &mut Encoder,
) {
    encode_box(launch, argument);
    argument.words([
        resources.counters,
        resources.record,
        resources.token,
        resources.output,
    ]);
    let [scratch_start, private_start, _] = shape.shared;
    argument.words([resources.scratch, scratch_start, private_start]);
    shape
        .scratch_offsets
        .iter()
        .for_each(|offset| offset.encode(argument));
    match reduce {
        Some(reduce) => encode_reduction(reduce, profile, shape, resources, argument),
        None => shape
            .grid
            .words
            .iter()
            .for_each(|word| word.encode(argument)),
    }
    match resources.captures {
        Some(address) => address.encode(argument),
        None => body.encode(argument),
    }
    // Room for the padding that C++ adds, and for the byte that it gives to no captures at all.
    0u64.encode(argument);
}

/// Appends the start of a `Launch`: its box, and the fast part of that.
fn encode_box(launch: &Launch<'_>, argument: &mut Encoder) {
    let leaves = launch.leaves;
    leaves
        .axes
        .iter()
        .for_each(|(range, bits)| argument.words([range.start, range.len(), *bits as usize]));
    leaves.len.encode(argument);
    // Only a range stages views, which needs their strides to be 1.
    let has_fast = launch.has_unit_strides || launch.ranges.len() > 1;
    launch
        .fast
        .iter()
        .for_each(|fast| fast.start.encode(argument));
    launch
        .fast
        .iter()
        .for_each(|fast| if has_fast { fast.len() } else { 0 }.encode(argument));
}

/// Appends the `Pattern` of `reduce.cu` or `scan.cu`.
fn encode_reduction(
    reduce: &Reduce<'_>,
    profile: &Profile,
    shape: &Shape,
    resources: &Resources,
    argument: &mut Encoder,
) {
    let encode_targets = |targets: &[ResultAddress], argument: &mut Encoder| {
        for position in 0..profile.targets {
            targets
                .get(position)
                .map_or([0; 2], |target| {
                    [target.data.expose_provenance(), target.stride]
                })
                .encode(argument);
        }
    };
    if let Some((kind, prefixes)) = reduce.prefixes {
        let ahead = profile.tiles_ahead(shape.variant, resources.cache_bytes);
        argument.words([
            usize::from(kind == Scan::Inclusive),
            resources.partials,
            ahead,
        ]);
        encode_targets(prefixes, argument);
    } else {
        argument.words([
            shape.grid.words[0],
            resources.partials,
            resources.counters + WORD,
        ]);
    }
    reduce
        .mailbox
        .map_or(0, <*mut u64>::expose_provenance)
        .encode(argument);
    encode_targets(reduce.targets, argument);
    (reduce.state)(argument);
    argument.skip(DeviceLayout {
        size: 0,
        align: WORD,
    });
}
