//! A test double for `libamdhip64` and `libhiprtc`. It says nothing about AMD's runtime or hardware.
//!
//! Each stream is a thread that runs behind its caller, so queries can say "not ready" and waits
//! really block. The heap behaves as ROCm 5.5's. Graphs follow two rules of HIP 7.1: they are walked by
//! recursion, and only consecutive kernels of a graph with one branch are sent as a batch.
//!
//! `TIDBENCH_STANDIN` changes one thing:
//!
//! - `hang`: a launch never returns, if queue profiling is on and a batch is larger than the pool;
//! - `reorder`: a launch runs the nodes backwards;
//! - `drop`: a launch skips the first node;
//! - `strict`: a launch is refused unless all its kernels would go in one batch;
//! - `old`: the release is 7.0, which batches nothing;
//! - `malloc`: device `malloc` faults under every limit.

#![allow(non_snake_case)]

/// Exports C functions that return HIP's success code, unless they return another early.
macro_rules! export {
    ($(fn $name:ident($($argument:tt: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            // SAFETY: HIP's callers pass valid pointers, and handles that this library gave them.
            unsafe { $body };
            0
        }
    )*};
}

mod compiler;
mod device;
mod graph;
mod kernel;
mod stream;

const INVALID_VALUE: u32 = 1;
const NOT_READY: u32 = 600;

/// Hands `value` to the caller as a handle.
fn handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

/// Whether the test asked for this change.
fn planted(change: &str) -> bool {
    std::env::var("TIDBENCH_STANDIN").is_ok_and(|asked| asked == change)
}
