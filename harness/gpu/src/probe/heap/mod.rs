//! What the device heap's limit really does.

mod conclusion;
mod model;
pub(super) mod subject;

use super::{CannotProbe, Findings, Question, Stop, ask, begin};
use crate::DeviceKind;
use conclusion::Conclusion;
use itertools::{Itertools, iproduct};
use model::Behaviour;
use strum::VariantArray;
use subject::{Allocation, Limit, Subject};
use tidbench_child::{Child, Launcher, Limits};
use tidbench_results::{Cell, Key, Metric, Origin, Status};

/// The metric for the bytes that the limit read back as.
pub const READ_BACK: &str = "read_back_bytes";
/// The metric for the bytes that device `malloc` handed out.
pub const HANDED_OUT: &str = "handed_out_bytes";

const MIB: u64 = 1 << 20;
/// The most that a case takes from the device: twice the largest limit.
pub const BUDGET: u64 = 128 * MIB;
/// `None` leaves the runtime's default.
const HEAP_LIMITS: [Option<u64>; 5] = [Some(0), Some(1), None, Some(32 * MIB), Some(64 * MIB)];
/// One on each side of the 3072 bytes at which ROCm changes allocator.
const BLOCKS: [u32; 2] = [2048, 1 << 20];

/// All that one case showed.
struct Observation {
    limit: Option<u64>,
    answer: Option<Limit>,
    outcome: Result<Allocation, Stop>,
}

/// Tries each limit and block size in a fresh child. `launcher` must lead to [`super::serve`].
pub fn heap(
    launcher: &Launcher,
    device: DeviceKind,
    limits: Limits,
) -> Result<Findings, CannotProbe> {
    let mut findings = begin(launcher, device, limits)?;
    let behaviours = match device {
        DeviceKind::Model => Behaviour::VARIANTS.iter().copied().map(Some).collect(),
        _ => vec![None],
    };
    for behaviour in behaviours {
        let (subject, mut seen) = (Subject { device, behaviour }, Vec::new());
        for (limit, block) in iproduct!(HEAP_LIMITS, BLOCKS) {
            let case = Observation::make(&mut launcher.spawn(limits)?, subject, limit, block);
            if case.outcome.as_ref().is_err_and(Stop::is_interrupt) {
                findings.interrupted = true;
                return Ok(findings);
            }
            findings.cells.push(case.cell(subject, block));
            seen.push(case);
        }
        let name = behaviour.map_or(findings.gpu.clone(), |it| format!("Modelled {it} heap"));
        findings.notes.push(format!("{name}: {}.", Conclusion::from(&seen)));
    }
    Ok(findings)
}

impl Observation {
    fn make(child: &mut Child, subject: Subject, limit: Option<u64>, block: u32) -> Self {
        let (answer, outcome) = match ask(child, Question::Limit(subject, limit)) {
            Ok(answer) => (Some(answer), ask(child, Question::Allocate { block })),
            Err(stop) => (None, Err(stop)),
        };
        Self { limit, answer, outcome }
    }

    fn status(&self) -> Status {
        self.outcome.as_ref().map_or_else(Stop::status, |_| Status::Ok)
    }

    fn cell(&self, Subject { device, behaviour }: Subject, block: u32) -> Cell {
        let key = Key {
            workload: "heap".into(),
            device: Some(device.to_string()),
            runtime: behaviour.map(|behaviour| behaviour.to_string()),
            limit: Some(self.limit.map_or("default".into(), |bytes| bytes.to_string())),
            block: Some(block),
            ..Key::default()
        };
        let figures = [
            (READ_BACK, self.answer.as_ref().map(|answer| answer.read_back)),
            (HANDED_OUT, self.outcome.as_ref().ok().map(|allocation| allocation.bytes)),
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
