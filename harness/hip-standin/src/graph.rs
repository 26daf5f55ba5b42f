//! Graphs, and the faults that tests plant in them.

use crate::kernel::{Call, Kernel};
use crate::stream::{Event, Stream};
use crate::{INVALID_VALUE, handle, planted};
use std::env;
use std::hint::black_box;

/// The stack that each step of the walk over a graph takes.
const FRAME_BYTES: usize = 256;

#[derive(Clone, Copy)]
enum Node {
    Kernel(Call),
    Record(*const Event),
}

impl Node {
    fn is_kernel(&self) -> bool {
        matches!(self, Self::Kernel(_))
    }
}

/// Nodes run in the order added. A node's handle is its index.
#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    successors: Vec<Vec<usize>>,
}

struct Instance {
    nodes: Vec<Node>,
    largest_batch: usize,
}

/// `hipKernelNodeParams`.
#[repr(C)]
struct KernelNode {
    block: [u32; 3],
    extra: usize,
    kernel: *const Kernel,
    grid: [u32; 3],
    arguments: *const [*const u64; 3],
    shared_bytes: u32,
}

impl Graph {
    /// Refuses a node that does not follow the last of its kind, as a real runtime could run it early.
    fn add(&mut self, node: Node, after: &[usize]) -> Option<usize> {
        let (kind, index) = (std::mem::discriminant, self.nodes.len());
        let previous = self.nodes.iter().rposition(|other| kind(other) == kind(&node));
        previous.is_none_or(|previous| after.contains(&previous)).then(|| {
            after.iter().for_each(|&earlier| self.successors[earlier].push(index));
            self.nodes.push(node);
            self.successors.push(Vec::new());
            index
        })
    }

    /// How many nodes follow in a single line from `node`, itself included.
    fn chain_length(&self, node: usize) -> usize {
        let frame = black_box([0u8; FRAME_BYTES]);
        let rest = match self.successors[node][..] {
            [next] => self.chain_length(next),
            _ => 0,
        };
        black_box(&frame);
        1 + rest
    }

    /// The most kernels that could go behind one doorbell.
    fn largest_batch(&self) -> usize {
        if self.chain_length(0) < self.nodes.len() || planted("old") {
            return 1;
        }
        self.nodes.split(|node| !node.is_kernel()).map(<[_]>::len).max().unwrap_or(0)
    }
}

/// # Safety
/// `first` points to `count` handles, unless there are none.
unsafe fn nodes<'a>(first: *const usize, count: usize) -> &'a [usize] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

impl Instance {
    fn would_hang(&self) -> bool {
        let number = |name| env::var(name).ok().and_then(|text| text.parse::<usize>().ok());
        let batch = number("DEBUG_HIP_GRAPH_BATCH_SIZE").min(Some(self.largest_batch));
        number("GPU_FORCE_QUEUE_PROFILING") == Some(1) && batch > number("ROC_SIGNAL_POOL_SIZE")
    }
}

export! {
    fn hipGraphCreate(out: *mut *mut Graph, _: u32) { *out = handle(Graph::default()) }
    fn hipGraphDestroy(graph: *mut Graph) { drop(Box::from_raw(graph)) }
    fn hipGraphExecDestroy(instance: *mut Instance) { drop(Box::from_raw(instance)) }

    fn hipGraphAddKernelNode(
        out: *mut usize, graph: &mut Graph, after: *const usize, count: usize, node: &KernelNode,
    ) {
        let node = Node::Kernel(Call::new(node.kernel, node.arguments));
        let Some(index) = graph.add(node, nodes(after, count)) else { return INVALID_VALUE };
        *out = index;
    }

    fn hipGraphAddEventRecordNode(
        out: *mut usize, graph: &mut Graph, after: *const usize, count: usize, event: *const Event,
    ) {
        let node = Node::Record(event);
        let Some(index) = graph.add(node, nodes(after, count)) else { return INVALID_VALUE };
        *out = index;
    }

    fn hipGraphInstantiate(out: *mut *mut Instance, graph: &Graph, _: usize, _: usize, _: usize) {
        *out = handle(Instance { nodes: graph.nodes.clone(), largest_batch: graph.largest_batch() });
    }

    fn hipGraphExecEventRecordNodeSetEvent(instance: &mut Instance, node: usize, event: *const Event) {
        let Some(Node::Record(recorded)) = instance.nodes.get_mut(node) else { return INVALID_VALUE };
        *recorded = event;
    }

    fn hipGraphLaunch(instance: &Instance, stream: &mut Stream) {
        let mut nodes = instance.nodes.clone();
        let kernels = nodes.iter().filter(|node| node.is_kernel()).count();
        if planted("strict") && instance.largest_batch < kernels {
            return INVALID_VALUE;
        } else if planted("hang") && instance.would_hang() {
            std::thread::sleep(std::time::Duration::MAX);
        } else if planted("reorder") {
            nodes.reverse();
        } else if planted("drop") {
            nodes.remove(0);
        }
        for node in nodes {
            match node {
                Node::Kernel(call) => stream.push(move || call.run()),
                Node::Record(event) => stream.record(&*event),
            }
        }
    }
}
