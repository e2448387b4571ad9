//! A sequence as a graph, whose edges are the true dependencies among its pieces.

use super::discarded::DiscardedGraphs;
use super::piece::Piece;
use super::steps::{BatchKernels, Step};
use crate::runtime::driver::{Context, Entered, Extents, Graph, Stream};
use crate::runtime::stream::launcher::OwnedCall;
use crate::runtime::stream::reporting::Reporting;
use kokkos_core::Result;

/// The graphs of one sequence.
///
/// A step that swaps two buffers has other arguments every time, but the same as two steps before.
/// So once most of a graph's nodes have changed, a second graph takes every other turn.
#[derive(Default)]
pub(super) struct Replays {
    graphs: [Option<Replay>; 2],
    turn: usize,
    take_turns: bool,
}

impl Replays {
    /// The place of the graph whose turn it is.
    pub(super) fn current(&mut self) -> &mut Option<Replay> {
        &mut self.graphs[self.turn]
    }

    /// Notes that the current graph has been launched.
    pub(super) fn advance(&mut self, has_mostly_changed: bool) {
        self.take_turns |= has_mostly_changed;
        if self.take_turns {
            self.turn = 1 - self.turn;
        }
    }
}

pub(super) struct Replay {
    /// This is present until it is dropped, and then goes to `discarded`.
    graph: Option<Graph>,
    discarded: &'static DiscardedGraphs,
    /// What each node of a piece was given most recently.
    calls: Vec<OwnedCall>,
    scratch: OwnedCall,
}

impl Replay {
    /// # Safety
    /// The calls of `pieces` have the parameters of their functions.
    pub(super) unsafe fn new(
        steps: &[Step],
        pieces: &[Piece],
        reporting: &Reporting,
        kernels: &'static dyn BatchKernels,
        context: Context,
        entered: &Entered,
    ) -> Result<Self> {
        let is_awaited = Piece::is_last_awaited(pieces);
        let mut scratch = pieces[0].calls.as_slice()[0].clone();
        let mut graph = Graph::new(context, entered)?;
        let mut calls = Vec::new();
        // For each piece, the node after which it has finished.
        let mut last_nodes = Vec::new();
        // The nodes that none follows so far.
        let mut ends: Vec<usize> = Vec::new();
        for step in steps {
            let mut earlier = earlier_nodes(step, pieces, &last_nodes);
            let in_graph = |position| Some(reporting.in_graph(position, is_awaited));
            step.for_each_call(pieces, &in_graph, &mut scratch, &mut |call| {
                // SAFETY: the caller's promise. A fused kernel takes the parameters of its parts.
                call.lend(|call| unsafe { graph.add(call, &earlier) })?;
                ends.retain(|node| !earlier.contains(node));
                ends.push(calls.len());
                earlier = vec![calls.len()];
                calls.push(call.clone());
                Ok(())
            })?;
            last_nodes.resize(step.pieces.end, calls.len() - 1);
        }
        if Piece::need_collector(pieces) {
            let extents = Extents {
                blocks: [1; 3],
                threads: [pieces.len() as u32, 1],
                shared_bytes: 0,
            };
            scratch.restart(kernels.collect(entered)?, extents);
            scratch.add_parameter(bytemuck::cast_slice(&reporting.collector_argument()));
            // SAFETY: the parameter is a `Collect`.
            scratch.lend(|call| unsafe { graph.add(call, &ends) })?;
        }
        Ok(Self {
            graph: Some(graph),
            discarded: kernels.discarded_graphs(),
            calls,
            scratch,
        })
    }

    /// Queues `pieces`, after giving the graph whatever has changed since its last launch. It
    /// tells whether that was most of the nodes.
    ///
    /// # Safety
    /// `pieces` have the signature, and `steps` and `reporting` are those, that it was made for.
    /// Their calls may be launched on `stream`.
    pub(super) unsafe fn launch(
        &mut self,
        steps: &[Step],
        pieces: &[Piece],
        reporting: &Reporting,
        stream: Stream,
        entered: &Entered,
    ) -> Result<bool> {
        let graph = self.graph.as_mut().expect("it has not been dropped");
        let mut node = 0;
        let mut changed = 0;
        let is_awaited = Piece::is_last_awaited(pieces);
        let in_graph = |position| Some(reporting.in_graph(position, is_awaited));
        for step in steps {
            step.for_each_call(pieces, &in_graph, &mut self.scratch, &mut |call| {
                if *call != self.calls[node] {
                    // SAFETY: the signature has the functions, so this is that of the node.
                    call.lend(|call| unsafe { graph.update(node, call) })?;
                    std::mem::swap(call, &mut self.calls[node]);
                    changed += 1;
                }
                node += 1;
                Ok(())
            })?;
        }
        // SAFETY: the nodes now have exactly the calls of `pieces`, for which the caller vouches.
        unsafe { graph.launch(stream, entered)? };
        Ok(2 * changed > node)
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        if let Some(graph) = self.graph.take() {
            self.discarded.add(graph);
        }
    }
}

/// The nodes that the first of `step` must follow. `last_nodes` has those of all earlier pieces.
fn earlier_nodes(step: &Step, pieces: &[Piece], last_nodes: &[usize]) -> Vec<usize> {
    let members = pieces[step.pieces.clone()].iter();
    let follows = members.fold(0, |all, piece| all | piece.link.follows);
    let mut nodes = Vec::new();
    for (position, &node) in last_nodes.iter().enumerate() {
        if follows & (1 << position) != 0 && !nodes.contains(&node) {
            nodes.push(node);
        }
    }
    nodes
}
