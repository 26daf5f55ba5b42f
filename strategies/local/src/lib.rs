#![doc = include_str!("../README.md")]
#![warn(unsafe_op_in_unsafe_fn)]

mod cached;
mod hook;
mod iter;
mod local;
mod values;

#[allow(deprecated)]
pub use cached::{CachedIntoIter, CachedIterMut, CachedThreadLocal};
pub use hook::WithExitHook;
pub use iter::{IntoIter, Iter, IterMut};
pub use local::ThreadLocal;
