//! Real threads, in the arrangements that hazards need.

mod crowd;
mod exit;
mod slot;
mod spawn;

pub(crate) use crowd::with_crowd;
#[cfg(target_arch = "x86_64")]
pub(crate) use exit::last_key;
pub(crate) use exit::{DESTRUCTOR_ROUNDS, Stage, at_exit};
pub(crate) use slot::{still_holds, take_empty_slot, take_slot};
pub(crate) use spawn::{PAST_THE_LIMIT, builder, join, on_new_thread};
