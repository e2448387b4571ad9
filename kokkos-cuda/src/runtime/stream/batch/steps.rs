//! The launches that a sequence of held pieces comes to.

use super::discarded::DiscardedGraphs;
use super::piece::{Part, Piece};
use crate::argument::layout::Reporting;
use crate::runtime::driver::{Entered, Extents, Function};
use crate::runtime::stream::launcher::OwnedCall;
use crate::shape::{Fusible, Fusion};
use kokkos_core::Result;
use std::ops::Range;

/// Who deals out the indices of a fused kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sharing {
    /// The part at this position does it for all, with its own grid.
    LedBy(usize),
    /// Each part does it for itself, within one block.
    OneBlock,
}

/// What a batch needs from its device, beyond the kernels that it holds.
pub(crate) trait BatchKernels: Sync {
    /// The kernel that does the work of `parts`, each of which has a function of its own. It is
    /// `None` if they are to stay apart.
    fn fused(
        &self,
        parts: &[(&Part, Function)],
        sharing: Sharing,
        label: &str,
        entered: &Entered,
    ) -> Option<Function>;

    /// `collect` in `utilities.cu`.
    fn collect(&self, entered: &Entered) -> Result<Function>;

    /// The device's graphs that are waiting to be destroyed.
    fn discarded_graphs(&self) -> &DiscardedGraphs;

    /// Whether a call may wait for all the GPU's work. While a test keeps a stream from running,
    /// that would be a wait for ever.
    fn may_wait_for_gpu(&self) -> bool;
}

/// One piece, or several that are fused.
#[derive(Clone)]
pub(super) struct Step {
    /// Their positions.
    pub(super) pieces: Range<usize>,
    fused: Option<(Function, Sharing)>,
}

impl Step {
    /// The step of one piece.
    pub(super) fn alone(position: usize) -> Self {
        Self {
            pieces: position..position + 1,
            fused: None,
        }
    }

    /// The steps of `pieces`, with all the fusing that they allow.
    pub(super) fn plan(
        pieces: &[Piece],
        kernels: &dyn BatchKernels,
        entered: &Entered,
    ) -> Vec<Self> {
        let mut steps = Vec::new();
        let mut start = 0;
        for group in pieces.chunk_by(|_, later| later.link.fused_behind > 0) {
            let positions = start..start + group.len();
            start = positions.end;
            match fuse(group, kernels, entered) {
                None => steps.extend(positions.map(Self::alone)),
                fused => steps.push(Self {
                    pieces: positions,
                    fused,
                }),
            }
        }
        steps
    }

    /// Builds each of its calls in `scratch`, and shows that to `visit`.
    ///
    /// A piece's argument says where it reports a fault from a stream. If it is to report
    /// elsewhere, `reporting` says where, given its position.
    #[inline]
    pub(super) fn for_each_call(
        &self,
        pieces: &[Piece],
        reporting: &dyn Fn(usize) -> Option<Reporting>,
        scratch: &mut OwnedCall,
        visit: &mut dyn FnMut(&mut OwnedCall) -> Result<()>,
    ) -> Result<()> {
        let append = |scratch: &mut OwnedCall, call: &OwnedCall, reporter: Option<usize>| {
            let start = scratch.bytes.len();
            scratch.add_parameters_of(call);
            if let Some(reporting) = reporter.and_then(reporting) {
                reporting.overwrite_faults(&mut scratch.bytes[start..]);
            }
        };
        if let Some((function, sharing)) = self.fused {
            scratch.restart(function, extents_of(&pieces[self.pieces.clone()], sharing));
            for position in self.pieces.clone() {
                append(scratch, only_call(&pieces[position]), Some(position));
            }
            return visit(scratch);
        }
        let position = self.pieces.start;
        let calls = pieces[position].calls.as_slice();
        for (number, call) in calls.iter().enumerate() {
            let is_users = pieces[position].explainer.is_some() && number + 1 == calls.len();
            scratch.restart(call.function, call.extents);
            append(scratch, call, is_users.then_some(position));
            visit(scratch)?;
        }
        Ok(())
    }
}

/// The kernel of a piece that can be fused.
fn only_call(piece: &Piece) -> &OwnedCall {
    let [call] = piece.calls.as_slice() else {
        unreachable!("a kernel that needs another to prepare it is not fused");
    };
    call
}

/// The grid of the kernel that is all of `group`.
#[inline]
fn extents_of(group: &[Piece], sharing: Sharing) -> Extents {
    if let Sharing::LedBy(leader) = sharing {
        return only_call(&group[leader]).extents;
    }
    let parts = group.iter().filter_map(|piece| piece.part.as_ref());
    let threads = Fusible::one_block_threads(parts.map(|part| &part.shape));
    Extents {
        blocks: [1; 3],
        threads: [threads as u32, 1],
        shared_bytes: 0,
    }
}

/// The kernel for all of `group`.
fn fuse(
    group: &[Piece],
    kernels: &dyn BatchKernels,
    entered: &Entered,
) -> Option<(Function, Sharing)> {
    if group.len() == 1 {
        return None;
    }
    let mut parts = Vec::new();
    let mut labels = Vec::new();
    for piece in group {
        parts.push((piece.part.as_ref()?, only_call(piece).function));
        labels.push(piece.explainer.as_ref()?.label());
    }
    let shapes = parts.iter().map(|(part, _)| &part.shape);
    let sharing = match group.last()?.link.fusion {
        Fusion::ByIndex => Sharing::LedBy(Fusible::leader(shapes)),
        Fusion::InOneBlock => Sharing::OneBlock,
    };
    let function = kernels.fused(&parts, sharing, &labels.join(" + "), entered)?;
    Some((function, sharing))
}
