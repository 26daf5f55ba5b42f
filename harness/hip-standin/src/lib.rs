//! A test double for `libamdhip64` and `libhiprtc`. It says nothing about AMD's runtime or hardware.
//!
//! Each stream is a thread that runs behind its caller, so queries can say "not ready" and waits
//! really block. The heap behaves as ROCm 5.5's. `TIDBENCH_STANDIN` plants a fault in graph launches:
//!
//! - `hang`: never return, if queue profiling is on and the batch is larger than the pool;
//! - `reorder`: run the nodes backwards;
//! - `drop`: skip the first node.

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
