//! Graphs of kernels, which the driver starts with one call.

use super::api;
use super::function::Call;
use super::status::{Status, call, check};
use super::{Context, Entered, Handle, Stream};
use cudarc::driver::sys;
use kokkos_core::Result;
use std::ptr;

/// `CUgraphEdgeData`, which cudarc has only if it is built for that version.
#[repr(C)]
struct EdgeData {
    from_port: u8,
    to_port: u8,
    kind: u8,
    reserved: [u8; 5],
}

/// The programmatic port, and a programmatic dependency.
const EARLY_EDGE: EdgeData = EdgeData {
    from_port: 1,
    to_port: 0,
    kind: 1,
    reserved: [0; 5],
};

type AddEdges = unsafe extern "C" fn(
    sys::CUgraph,
    *const sys::CUgraphNode,
    *const sys::CUgraphNode,
    *const EdgeData,
    usize,
) -> Status;

const ADD_EDGES: &str = "cuGraphAddDependencies_v2";

/// The function that adds an edge of any kind, which drivers have from CUDA 12.3 on.
fn add_edges() -> Option<AddEdges> {
    // SAFETY: the type is that of cuda.h.
    unsafe { api::find(ADD_EDGES) }
}

/// Kernels and the order among them. The nodes are numbered from 0 as they are added.
pub(crate) struct Graph {
    context: Context,
    /// The driver finds a node of the executable by its handle in this, so both are kept.
    template: Handle<sys::CUgraph_st>,
    nodes: Vec<Handle<sys::CUgraphNode_st>>,
    /// This is made for the first launch, after which no node is added.
    executable: Option<Handle<sys::CUgraphExec_st>>,
}

/// Shows `then` the driver's description of `call`, which lasts that long.
fn describe<T>(call: &Call<'_>, then: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> T) -> T {
    then(&sys::CUDA_KERNEL_NODE_PARAMS {
        func: call.function.raw(),
        gridDimX: call.extents.blocks[0],
        gridDimY: call.extents.blocks[1],
        gridDimZ: call.extents.blocks[2],
        blockDimX: call.extents.threads[0],
        blockDimY: call.extents.threads[1],
        blockDimZ: 1,
        sharedMemBytes: call.extents.shared_bytes,
        kernelParams: call.parameters.as_ptr().cast_mut().cast(),
        extra: ptr::null_mut(),
        kern: ptr::null_mut(),
        ctx: ptr::null_mut(),
    })
}

impl Graph {
    pub(crate) fn new(context: Context, _: &Entered) -> Result<Self> {
        let mut template = ptr::null_mut();
        // SAFETY: a context is current.
        unsafe { call!(cuGraphCreate(&mut template, 0))? };
        Ok(Self {
            context,
            template: Handle(template),
            nodes: Vec::new(),
            executable: None,
        })
    }

    /// Adds a node that runs after the nodes `earlier`, which are all different.
    ///
    /// # Safety
    /// `call` has the parameters of its function.
    pub(crate) unsafe fn add(&mut self, call: &Call<'_>, earlier: &[usize]) -> Result<()> {
        assert!(self.executable.is_none(), "the graph is complete");
        let add_early_edges = add_edges().filter(|_| call.function.starts_early());
        let earlier: Vec<_> = earlier.iter().map(|&node| self.nodes[node].0).collect();
        let ordinary = if add_early_edges.is_some() {
            &[]
        } else {
            &earlier[..]
        };
        let mut node = ptr::null_mut();
        // SAFETY: the caller's promise. The driver copies the parameters before it returns.
        describe(call, |description| unsafe {
            call!(cuGraphAddKernelNode_v2(
                &mut node,
                self.template.0,
                if ordinary.is_empty() {
                    ptr::null()
                } else {
                    ordinary.as_ptr()
                },
                ordinary.len(),
                description,
            ))
        })?;
        self.nodes.push(Handle(node));
        if let Some(add_edges) = add_early_edges {
            for from in earlier {
                // SAFETY: both nodes are of this graph. Such an edge lets the new one start while
                // the other is still ending, and its function waits for that by itself.
                let status = unsafe { add_edges(self.template.0, &from, &node, &EARLY_EDGE, 1) };
                check(ADD_EDGES, status)?;
            }
        }
        Ok(())
    }

    /// Gives a node another grid and other parameters, for the launches from now on.
    ///
    /// # Safety
    /// `call` has the node's function, and the parameters of that.
    pub(crate) unsafe fn update(&mut self, node: usize, call: &Call<'_>) -> Result<()> {
        let executable = self.executable()?;
        // SAFETY: the caller's promise. The driver copies the parameters before it returns.
        describe(call, |description| unsafe {
            call!(cuGraphExecKernelNodeSetParams_v2(
                executable,
                self.nodes[node].0,
                description
            ))
        })
    }

    fn executable(&mut self) -> Result<sys::CUgraphExec> {
        if let Some(executable) = self.executable {
            return Ok(executable.0);
        }
        let mut executable = ptr::null_mut();
        // SAFETY: the graph is alive.
        unsafe {
            call!(cuGraphInstantiateWithFlags(
                &mut executable,
                self.template.0,
                0
            ))?
        };
        self.executable = Some(Handle(executable));
        Ok(executable)
    }

    /// Queues all its nodes as one piece of work.
    ///
    /// # Safety
    /// What the parameters of the nodes point at is valid while they run.
    pub(crate) unsafe fn launch(&mut self, stream: Stream, _: &Entered) -> Result<()> {
        let executable = self.executable()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuGraphLaunch(executable, stream.raw())) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // After a `fork` this fails, and the graph is the parent's.
        let Ok(_entered) = self.context.enter() else {
            return;
        };
        // SAFETY: no copy of the handles leaves this value. The driver keeps an executable until its
        // launches have ended.
        unsafe {
            if let Some(executable) = self.executable {
                api::cuGraphExecDestroy(executable.0);
            }
            api::cuGraphDestroy(self.template.0);
        }
    }
}
