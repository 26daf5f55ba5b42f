//! One table of any candidate, as hazards call it.

mod answers;
mod calls;
mod mark;
mod plugin;
mod store;
mod watched;
mod words;

pub(crate) use answers::Answers;
pub(crate) use calls::{Calls, Factory, Held, Purpose, Refused};
pub(crate) use mark::{Mark, or_nothing};
pub(crate) use plugin::PluginCalls;
pub(crate) use store::{StoreCalls, on_drop};
pub(crate) use watched::Table;
pub(crate) use words::find_words;
