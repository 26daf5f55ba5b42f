//! Graphs, and the faults that tests plant in them.

use crate::kernel::{Call, Kernel};
use crate::stream::{Event, Stream};
use crate::{INVALID_VALUE, handle};
use std::env;

#[derive(Clone, Copy)]
enum Node {
    Kernel(Call),
    Record(*const Event),
}

/// Nodes run in the order added. A node's handle is its index.
type Graph = Vec<Node>;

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

/// Refuses a node that does not follow the last of its kind, as a real runtime could run it early.
fn add(graph: &mut Graph, node: Node, after: &[usize]) -> Option<usize> {
    let kind = std::mem::discriminant;
    let previous = graph.iter().rposition(|other| kind(other) == kind(&node));
    previous.is_none_or(|previous| after.contains(&previous)).then(|| {
        graph.push(node);
        graph.len() - 1
    })
}

/// # Safety
/// `first` points to `count` handles, unless there are none.
unsafe fn nodes<'a>(first: *const usize, count: usize) -> &'a [usize] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

fn settings_would_hang() -> bool {
    let number = |name| env::var(name).ok().and_then(|text| text.parse::<u32>().ok());
    number("GPU_FORCE_QUEUE_PROFILING") == Some(1)
        && number("DEBUG_HIP_GRAPH_BATCH_SIZE") > number("ROC_SIGNAL_POOL_SIZE")
}

export! {
    fn hipGraphCreate(out: *mut *mut Graph, _: u32) { *out = handle(Graph::new()) }
    fn hipGraphDestroy(graph: *mut Graph) { drop(Box::from_raw(graph)) }
    fn hipGraphExecDestroy(instance: *mut Graph) { drop(Box::from_raw(instance)) }

    fn hipGraphAddKernelNode(
        out: *mut usize, graph: &mut Graph, after: *const usize, count: usize, node: &KernelNode,
    ) {
        let node = Node::Kernel(Call::new(node.kernel, node.arguments));
        let Some(index) = add(graph, node, nodes(after, count)) else { return INVALID_VALUE };
        *out = index;
    }

    fn hipGraphAddEventRecordNode(
        out: *mut usize, graph: &mut Graph, after: *const usize, count: usize, event: *const Event,
    ) {
        let node = Node::Record(event);
        let Some(index) = add(graph, node, nodes(after, count)) else { return INVALID_VALUE };
        *out = index;
    }

    fn hipGraphInstantiate(out: *mut *mut Graph, graph: &Graph, _: usize, _: usize, _: usize) {
        *out = handle(graph.clone());
    }

    fn hipGraphExecEventRecordNodeSetEvent(instance: &mut Graph, node: usize, event: *const Event) {
        let Some(Node::Record(recorded)) = instance.get_mut(node) else { return INVALID_VALUE };
        *recorded = event;
    }

    fn hipGraphLaunch(instance: &Graph, stream: &mut Stream) {
        let mut nodes = instance.clone();
        match env::var("TIDBENCH_STANDIN").as_deref() {
            Ok("hang") if settings_would_hang() => std::thread::sleep(std::time::Duration::MAX),
            Ok("reorder") => nodes.reverse(),
            Ok("drop") => drop(nodes.drain(..1)),
            _ => {}
        }
        for node in nodes {
            match node {
                Node::Kernel(call) => stream.push(move || call.run()),
                Node::Record(event) => stream.record(&*event),
            }
        }
    }
}
