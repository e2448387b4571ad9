//! The bytes of a launch's argument. `layout.rs` says what they are. Nothing here needs a GPU.

pub(crate) mod layout;
mod reduce;

pub(crate) use reduce::Reduce;

use crate::shape::{Profile, Shape};
use kokkos_core::Scan;
use kokkos_core::backend::{Launch, ResultAddress};
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use layout::{Addresses, Argument, BoxWork, Field, LoopWork, ReduceWork, Reporting, ScanWork};
use smallvec::SmallVec;

/// What the device lends to one launch. An address is 0 if the launch needs no such memory.
pub(crate) struct Resources {
    pub(crate) reporting: Reporting,
    /// The address of a reduction's arrival counters.
    pub(crate) arrivals: usize,
    /// The address of [`PUBLISHED_WORDS`](crate::shape::PUBLISHED_WORDS) zeros.
    pub(crate) published: usize,
    /// The address of the teams' scratch, if that is in global memory.
    pub(crate) scratch: usize,
    /// The address of [`Reduce::partials_bytes`] bytes, which for a scan are zero.
    pub(crate) partials: usize,
    /// The address of the captures, if they are too large to be part of the argument.
    pub(crate) captures: Option<usize>,
    /// The size of the device's L2 cache.
    pub(crate) cache_bytes: usize,
    /// Whether a `parallel_for` goes from its last tile to its first.
    pub(crate) runs_backwards: bool,
}

/// One launch, and all that has been decided about it.
pub(crate) struct Planned<'a> {
    /// What [`encode_header`] has made of it.
    pub(crate) header: &'a Encoder,
    pub(crate) body: &'a dyn AnyBody,
    pub(crate) reduce: Option<&'a Reduce<'a>>,
    pub(crate) profile: &'a Profile,
    pub(crate) shape: &'a Shape,
}

/// The `Launch` of an argument, with zeros where its [`Resources`] belong.
pub(crate) fn encode_header(launch: &Launch<'_>, shape: &Shape) -> Encoder {
    let mut header = layout::Launch {
        indices: layout::Leaves {
            sides: SmallVec::new(),
            count: launch.leaves.len,
        },
        fast_start: SmallVec::new(),
        fast_len: SmallVec::new(),
        reporting: Reporting {
            claim: 0,
            record: 0,
            token: 0,
            output: 0,
        },
        spill: 0,
        scratch_start: shape.shared.scratch_start,
        private_start: shape.shared.private_start,
        scratch_offsets: &shape.scratch_offsets,
    };
    for (range, bits) in &launch.leaves.axes {
        let side = layout::Side {
            start: range.start,
            len: range.len(),
            bits: *bits as usize,
        };
        header.indices.sides.push(side);
    }
    // Over a range, the fast body stages views, which needs their strides to be 1.
    let has_fast_box = launch.has_unit_strides || launch.ranges.len() > 1;
    for fast in launch.fast {
        header.fast_start.push(fast.start);
        header
            .fast_len
            .push(if has_fast_box { fast.len() } else { 0 });
    }
    let mut out = Encoder::default();
    header.encode(&mut out);
    out
}

impl Planned<'_> {
    /// Appends the whole argument.
    #[inline]
    pub(crate) fn encode(&self, resources: &Resources, out: &mut Encoder) {
        let captures = |out: &mut Encoder| match resources.captures {
            Some(address) => address.encode(out),
            None => self.body.encode(out),
        };
        let launch = |out: &mut Encoder| {
            resources.reporting.encode(out);
            resources.scratch.encode(out);
            out.append(&self.header.bytes()[Reporting::BYTES_WITH_SPILL..]);
        };
        let argument = Argument {
            launch: &launch,
            work: &|out| self.encode_work(resources, out),
            captures: &captures,
        };
        argument.encode(out);
        // C++ gives a struct of no captures a byte, which the driver will copy.
        0usize.encode(out);
    }

    fn encode_work(&self, resources: &Resources, out: &mut Encoder) {
        let grid = &self.shape.grid;
        let Some(reduce) = self.reduce else {
            if self.profile.walks_box(self.shape.variant) {
                BoxWork {
                    tiles: &grid.tiles,
                    skew: grid.skew,
                    runs_backwards: resources.runs_backwards.into(),
                }
                .encode(out);
            } else {
                LoopWork {
                    tiles: grid.tiles[0],
                    runs_backwards: resources.runs_backwards.into(),
                }
                .encode(out);
            }
            return;
        };
        let sink = layout::ResultSink {
            mailbox: reduce.mailbox.map_or(0, <*mut u64>::expose_provenance),
            targets: self.addresses(reduce.targets),
        };
        if let Some((kind, prefixes)) = reduce.prefixes {
            let work = ScanWork {
                is_inclusive: usize::from(kind == Scan::Inclusive),
                trees: resources.partials,
                tiles_ahead: self
                    .profile
                    .tiles_ahead(self.shape.variant, resources.cache_bytes),
                prefixes: self.addresses(prefixes),
                sink,
                reducer: reduce.state,
            };
            work.encode(out);
        } else {
            let work = ReduceWork {
                tiles_per_block: grid.tiles[0],
                partials: resources.partials,
                arrivals: resources.arrivals,
                published: resources.published,
                sink,
                reducer: reduce.state,
            };
            work.encode(out);
        }
    }

    /// As many addresses as the reducer has targets. They are null if none are `given`.
    fn addresses(&self, given: &[ResultAddress]) -> Addresses {
        let mut addresses = Addresses::new();
        for position in 0..self.profile.targets {
            addresses.push(match given.get(position) {
                Some(view) => layout::ResultAddress {
                    data: view.data.expose_provenance(),
                    stride: view.stride,
                },
                None => layout::ResultAddress { data: 0, stride: 0 },
            });
        }
        addresses
    }
}
