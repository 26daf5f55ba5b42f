//! The parts that strategies are built from. None of them locks or calls `malloc`.

mod entry;
mod memory;
mod slot;
pub mod sync;
mod visit;
mod window;

pub use entry::{Entry, probe};
pub use memory::{Array, Lazy, Zeroed};
pub use slot::{Slot, State, Value};
pub use tidstore_base::forks;
pub use tidstore_base::pool::count_blocks;
pub use visit::{visit_entries, visit_slots};
pub use window::Window;
