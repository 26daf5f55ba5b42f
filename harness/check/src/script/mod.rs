//! Steps taken one at a time, on a table and on a model of it.

mod ascend;
mod builder;
mod model;
mod shrink;
mod step;

pub(crate) use ascend::ascend;
pub(crate) use builder::Script;
pub(crate) use step::Step;
