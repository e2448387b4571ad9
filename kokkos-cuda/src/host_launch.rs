//! What the driver would be given for a launch, for tests that build the program with a host compiler.
//!
//! The variant, the program, the argument and the wording of a fault all come from the code that serves a
//! real GPU. A test needs to know nothing about them, only how CUDA runs a grid.

use crate::argument::layout::Reporting;
use crate::argument::{Planned, Reduce, Resources, encode_header};
use crate::prepared::{self, Optimised};
use crate::print;
use crate::runtime::stream::fault::RECORD_WORDS;
use crate::shape::{ARRIVAL_COUNTERS, Capacity, LaunchKind, PUBLISHED_WORDS, Shape};
use crate::special::{Specialising, prepare_first};
use kokkos_core::backend::{Launch, describe_reducer, explain_failure};
use kokkos_core::device_data::{Capture, Data, Decoder, Encoder};
use kokkos_core::fault::Cause;
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Position, Reducer, Result};
use kokkos_ir::program::Site;
use std::any::TypeId;
use std::ptr::slice_from_raw_parts_mut;
use std::sync::Arc;

/// One launch on an H100. Its kernel must not print, and its captures must fit in the argument.
pub struct HostLaunch {
    /// The whole program, as NVRTC would get it.
    pub source: String,
    /// The name of its entry point.
    pub entry: String,
    /// The bytes of each of the entry point's parameters.
    pub parameters: Vec<Vec<u8>>,
    /// The grid's extents.
    pub blocks: [u32; 3],
    /// A block's extents.
    pub threads: [u32; 2],
    /// The size of a block's dynamic shared memory.
    pub shared_bytes: usize,
    /// Every piece of memory that the launch may touch. The parameters hold addresses in them.
    pub memory: Vec<*mut [u8]>,
    /// How many consecutive elements a thread moves in one access.
    pub access_width: usize,
    /// Whether a thread runs several indices together.
    pub is_jammed: bool,
    sites: Vec<Site>,
    labels: Vec<Arc<str>>,
    record: Vec<u64>,
    mailbox: Vec<u64>,
    /// Memory that only the program reads.
    _workspace: [Vec<u64>; 3],
}

impl HostLaunch {
    /// Prepares a `parallel_for`.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub unsafe fn of_loop(
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        specialising: Specialising,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::new(launch, body, specialising, None, Vec::new()) }
    }

    /// Prepares a `parallel_reduce`.
    ///
    /// # Safety
    /// The body's views are borrowed, and its values have type `V`.
    pub unsafe fn of_reduction<V: Data, I: Position, R: Reducer<V, I>>(
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        specialising: Specialising,
        reducer: R,
    ) -> Result<Self> {
        let partial_size = R::Partial::LAYOUT.size;
        let mut mailbox = vec![0; partial_size.div_ceil(4)];
        let reduce = Reduce {
            reducer: TypeId::of::<(R, I)>(),
            describe: describe_reducer::<V, I, R>,
            partial_size,
            state: &|out| reducer.encode(out),
            prefixes: None,
            targets: &[],
            mailbox: Some(mailbox.as_mut_ptr()),
        };
        // SAFETY: the caller's promise.
        unsafe { Self::new(launch, body, specialising, Some(&reduce), mailbox) }
    }

    /// # Safety
    /// The body's views are borrowed.
    unsafe fn new(
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        specialising: Specialising,
        reduce: Option<&Reduce<'_>>,
        mut mailbox: Vec<u64>,
    ) -> Result<Self> {
        let reducing = reduce.map(|reduce| (reduce.describe)());
        let kind = reduce.map_or(LaunchKind::For, Reduce::kind);
        let program = prepared::compile(body, reducing.as_ref(), launch.proven())?;
        let kernel = Optimised::new(program, body, kind)?;
        let prepared = prepare_first(&kernel, specialising, launch, body)?;
        let profile = &prepared.profile;
        // SAFETY: the caller's promise.
        let shape = unsafe { Shape::of(profile, launch, body, Capacity::H100) };
        let needs_gpu =
            prepared.program.prints() || profile.captures_spill || shape.spill_bytes > 0;
        assert!(!needs_gpu, "this launch needs a real GPU");
        let entry = print::entry_name(launch.label);

        let partials_bytes = reduce.map_or(0, |reduce| reduce.partials_bytes(profile, &shape));
        let mut partials = vec![0; partials_bytes.div_ceil(size_of::<u64>())];
        let mut counters = vec![0; 1 + ARRIVAL_COUNTERS.div_ceil(2)];
        let mut published = vec![0; PUBLISHED_WORDS];
        let mut record = vec![0; RECORD_WORDS];
        let mut memory = Vec::new();
        let mut lend = |words: &mut Vec<u64>| {
            if words.is_empty() {
                return 0;
            }
            memory.push(slice_from_raw_parts_mut(
                words.as_mut_ptr().cast(),
                words.len() * size_of::<u64>(),
            ));
            words.as_ptr().addr()
        };
        lend(&mut mailbox);
        let claim = lend(&mut counters);
        let resources = Resources {
            arrivals: claim + size_of::<u64>(),
            published: lend(&mut published),
            reporting: Reporting {
                claim,
                record: lend(&mut record),
                token: 1,
                output: 0,
            },
            scratch: 0,
            partials: lend(&mut partials),
            captures: None,
            cache_bytes: 0,
            // A GPU may go either way, so this goes each way for some launches.
            runs_backwards: launch.count() % 2 == 1,
        };
        let mut argument = Encoder::default();
        Planned {
            header: &encode_header(launch, &shape),
            body,
            reduce,
            profile,
            shape: &shape,
        }
        .encode(&resources, &mut argument);
        let mut parameters = vec![argument.bytes().to_vec()];
        parameters.extend(
            shape
                .read_only
                .iter()
                .map(|address| address.to_ne_bytes().to_vec()),
        );

        let mut labels = Vec::new();
        // SAFETY: the caller's promise.
        unsafe {
            body.visit_views(&mut |view| {
                labels.push(view.label().clone());
                memory.push(slice_from_raw_parts_mut(
                    view.data,
                    view.reach() * view.element_size,
                ));
            });
        }
        Ok(Self {
            source: prepared.source(&entry, shape.variant)?,
            entry,
            parameters,
            blocks: shape.grid.blocks,
            threads: shape.grid.threads,
            shared_bytes: shape.shared.bytes,
            memory,
            access_width: if shape.variant.is_aligned {
                shape.variant.width
            } else {
                1
            },
            is_jammed: shape.variant.is_jammed(),
            sites: prepared.program.sites,
            labels,
            record,
            mailbox,
            _workspace: [counters, partials, published],
        })
    }

    /// Once the program has run on [`memory`](Self::memory), the fault that it recorded.
    pub fn fault(&self) -> Option<Cause> {
        let site = self.record[0].checked_sub(1)?;
        Some(explain_failure(
            &self.sites[site as usize],
            &self.record[1..],
            &self.labels,
        ))
    }

    /// Once a reduction has run on [`memory`](Self::memory), its result. See `Published` in `publish.cu`.
    pub fn result<P: Data>(&self) -> P {
        let halves: Vec<u32> = self.mailbox.iter().map(|&word| word as u32).collect();
        P::decode(&mut Decoder::new(bytemuck::cast_slice(&halves)))
    }
}
