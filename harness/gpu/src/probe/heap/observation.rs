//! One case of the heap probe.

use super::calls::{Allocation, Limit, WhichHeap};
use super::interface::BUDGET;
use super::model::Behaviour;
use crate::probe::child::Question;
use crate::probe::parent::{Stop, ask};
use itertools::Itertools;
use tidbench_child::Child;
use tidbench_results::{Cell, Key, Metric, Origin, Status, metric};

/// All that one case showed.
pub(super) struct Observation {
    pub(super) limit: Option<u64>,
    pub(super) block: u32,
    pub(super) answer: Option<Limit>,
    pub(super) outcome: Result<Allocation, Stop>,
}

impl Observation {
    pub(super) fn make(
        child: &mut Child,
        which: WhichHeap,
        limit: Option<u64>,
        block: u32,
    ) -> Self {
        let (answer, outcome) = match ask(child, Question::Limit(which, limit)) {
            Ok(answer) => (Some(answer), ask(child, Question::Allocate { block })),
            Err(stop) => (None, Err(stop)),
        };
        Self { limit, block, answer, outcome }
    }

    pub(super) fn status(&self) -> Status {
        self.outcome.as_ref().map_or_else(Stop::status, |_| Status::Ok)
    }

    pub(super) fn cell(&self, WhichHeap { device, behaviour }: WhichHeap) -> Cell {
        let key = Key {
            workload: "heap".into(),
            device: Some(device.to_string()),
            runtime: behaviour.map(|behaviour| behaviour.to_string()),
            limit: Some(self.limit.map_or("default".into(), |bytes| bytes.to_string())),
            block: Some(self.block),
            ..Key::default()
        };
        let figures = [
            (metric::READ_BACK_BYTES, self.answer.as_ref().map(|answer| answer.read_back)),
            (
                metric::HANDED_OUT_BYTES,
                self.outcome.as_ref().ok().map(|allocation| allocation.bytes),
            ),
        ];
        let metrics = figures
            .into_iter()
            .filter_map(|(name, bytes)| Some((name.into(), Metric::exact(bytes? as f64))));
        let shows_fault = behaviour == Some(Behaviour::OldRocm) && self.limit == Some(0);
        Cell {
            expected: shows_fault && self.status().is_failure(),
            repeat: Some(format!("tidbench gpu heap --device {device}")),
            metrics: metrics.collect(),
            ..Cell::new(key, Origin::Bundled, self.status()).because(self.in_words())
        }
    }

    fn in_words(&self) -> String {
        let limit = self.answer.as_ref().map(|Limit { refusal, read_back }| {
            let set = match (self.limit, refusal) {
                (None, _) => "not set".into(),
                (_, None) => "set succeeded".into(),
                (_, Some(refusal)) => format!("set returned {refusal}"),
            };
            format!("{set}; get read {read_back}")
        });
        let allocation = match &self.outcome {
            Ok(Allocation { bytes, set_again }) => {
                let end = if *bytes < BUDGET { "then null" } else { "the whole budget" };
                let again = if *set_again { "succeeded" } else { "was refused" };
                format!("malloc gave {bytes} bytes, {end}; a later set {again}")
            }
            Err(stop) => stop.to_string(),
        };
        limit.into_iter().chain([allocation]).join("; ")
    }
}
