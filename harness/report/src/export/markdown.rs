//! The summary, for a GitHub job.

use crate::{Report, render};

pub fn export(report: &Report) -> String {
    render::markdown::render(&report.blocks())
}
