//! The launches that a sequence of held pieces comes to.

use super::piece::{Part, Piece};
use crate::argument::layout::Reporting;
use crate::runtime::driver::{Entered, Function};
use crate::runtime::stream::launcher::OwnedCall;
use crate::shape::Fusible;
use kokkos_core::Result;
use std::ops::Range;

/// The kernels that a batch needs beyond those that it holds.
pub(crate) trait BatchKernels: Sync {
    /// The kernel that does the work of `parts`, each of which has a function of its own. It is
    /// `None` if they are to stay apart.
    fn fused(
        &self,
        parts: &[(&Part, Function)],
        label: &str,
        entered: &Entered,
    ) -> Option<Function>;

    /// `collect` in `utilities.cu`.
    fn collect(&self, entered: &Entered) -> Result<Function>;
}

/// One piece, or several that are fused.
#[derive(Clone)]
pub(super) struct Step {
    /// Their positions.
    pub(super) pieces: Range<usize>,
    /// The fused kernel, and the position of the piece whose grid it takes.
    fused: Option<(Function, usize)>,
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
        for group in pieces.chunk_by(|_, later| later.fused_behind > 0) {
            let positions = start..start + group.len();
            start = positions.end;
            match fuse(group, kernels, entered) {
                Some((function, leader)) => steps.push(Self {
                    fused: Some((function, positions.start + leader)),
                    pieces: positions,
                }),
                None => steps.extend(positions.map(Self::alone)),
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
        if let Some((function, leader)) = self.fused {
            scratch.restart(function, only_call(&pieces[leader]).extents);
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

/// The kernel for all of `group`, and the position there of its leader.
fn fuse(
    group: &[Piece],
    kernels: &dyn BatchKernels,
    entered: &Entered,
) -> Option<(Function, usize)> {
    if group.len() == 1 {
        return None;
    }
    let mut parts = Vec::new();
    let mut labels = Vec::new();
    for piece in group {
        parts.push((piece.part.as_ref()?, only_call(piece).function));
        labels.push(piece.explainer.as_ref()?.label());
    }
    let leader = Fusible::leader(parts.iter().map(|(part, _)| &part.shape));
    let function = kernels.fused(&parts, &labels.join(" + "), entered)?;
    Some((function, leader))
}
