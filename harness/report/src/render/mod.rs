//! The three forms of a [`Block`](crate::document::Block).

pub mod html;
pub mod markdown;
pub mod terminal;
