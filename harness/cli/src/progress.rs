//! A progress bar on standard error, if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new(steps: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {wide_msg}")
            .expect("the template is valid");
        Self(ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub(crate) fn working_on(&self, what: impl ToString) {
        self.0.set_message(tidbench_results::text::printable(&what.to_string()));
    }

    pub(crate) fn step(&self) {
        self.0.inc(1);
    }
}

impl tidbench_gate::Progress for Bar {
    fn expect(&self, pieces: usize) {
        self.0.inc_length(pieces as u64);
    }

    fn step(&self) {
        Bar::step(self);
    }
}
