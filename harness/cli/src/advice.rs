//! From a trace and its measurements to a recommendation.

use itertools::Itertools;
use std::collections::BTreeMap;
use strum::VariantArray;
use tidbench_results::{Cell, Origin, Status, metric, stats};
use tidbench_trace::{Scheme, Source, Trace};
use tidstore::MAX_THREADS;

/// A thread reaches its slot all the time and creates it once, so only the first two decide.
pub(crate) const WORKLOADS: [&str; 3] = ["own", "lookup", "first-touch"];
const DECIDING: usize = 2;
/// Tables within this factor of the fastest are as good as it: runs differ by nearly as much.
const AS_FAST: f64 = 1.15;

pub(crate) struct Wishes {
    pub(crate) max_bytes: Option<u64>,
}

pub(crate) struct Advice {
    pub(crate) strategy: Option<String>,
    pub(crate) reasons: Vec<String>,
}

/// The trace's facts, in a few lines.
pub(crate) fn describe(trace: &Trace) -> Vec<String> {
    let process = trace.busiest();
    let (created, alive, ids) =
        (process.threads_created(), process.peak_alive(), process.id_range(Scheme::Kernel));
    let subject = match (trace.source(), trace.processes().len()) {
        (Source::List, _) => "The list".into(),
        (_, 1) => format!("{:?}", process.name()),
        (_, all) => format!("{:?}, the busiest of {all} processes,", process.name()),
    };
    let overflow = |&scheme: &Scheme| match process.first_overflow(scheme, MAX_THREADS as u64) {
        Some(thread) => format!("at thread {thread} with {scheme} ids"),
        None => format!("never with {scheme} ids"),
    };
    let caveat = match trace.source() {
        Source::List => Some(
            "A list shows only the threads alive at one moment; `tidbench record` sees them all.",
        ),
        Source::CutOffRecording => {
            Some("The recording was cut off, so the program may have made more threads.")
        }
        Source::Recording => None,
    };
    let mut lines = vec![
        format!(
            "{subject} had {created} threads in all and {alive} alive at the peak, with kernel ids from {} to {}.",
            ids.start(),
            ids.end()
        ),
        format!(
            "A fixed table of {MAX_THREADS} would overflow {}.",
            Scheme::VARIANTS.iter().map(overflow).join(", ")
        ),
    ];
    lines.extend(caveat.map(String::from));
    lines
}

struct Finalist<'a> {
    name: &'a str,
    /// The geometric mean of the deciding cells' times.
    ns: f64,
    /// Under the scheme that takes most.
    bytes: f64,
}

/// The table's figures, or why it is out.
fn qualify<'a>(name: &'a str, cells: &[&Cell], wishes: &Wishes) -> Result<Finalist<'a>, String> {
    let why_not = |cell: &Cell| match (&cell.key.scheme, cell.hazard) {
        (_, Some(_)) => format!("fails {}", cell.key.workload),
        (Some(scheme), _) => format!("{} with {scheme} ids", cell.status),
        (None, _) => cell.status.to_string(),
    };
    if let Some(cell) = cells.iter().find(|cell| cell.status != Status::Ok) {
        return Err(why_not(cell));
    }
    let bytes = cells
        .iter()
        .filter(|cell| cell.key.workload == "lookup")
        .filter_map(|cell| cell.value(metric::BYTES))
        .fold(0.0, f64::max);
    if wishes.max_bytes.is_some_and(|most| bytes > most as f64) {
        return Err("over the memory limit".into());
    }
    let deciding =
        cells.iter().filter(|cell| WORKLOADS[..DECIDING].contains(&cell.key.workload.as_str()));
    let ns = stats::geometric_mean(deciding.filter_map(|cell| cell.value(metric::NS_PER_OP)));
    Ok(Finalist { name, ns: ns.ok_or("not timed")?, bytes })
}

/// The smallest of the fastest tables that worked in every cell.
pub(crate) fn choose(cells: &[Cell], wishes: &Wishes) -> Advice {
    let mut by_table = BTreeMap::<&str, Vec<&Cell>>::new();
    for cell in cells.iter().filter(|cell| !matches!(cell.origin, Origin::Floor | Origin::Specimen))
    {
        by_table.entry(&cell.key.strategy).or_default().push(cell);
    }
    let (mut finalists, mut out) = (Vec::new(), BTreeMap::<String, Vec<&str>>::new());
    for (name, cells) in &by_table {
        match qualify(name, cells, wishes) {
            Ok(finalist) => finalists.push(finalist),
            Err(why) => out.entry(why).or_default().push(name),
        }
    }
    finalists.sort_by(|a, b| a.ns.total_cmp(&b.ns));
    let fast = finalists.iter().take_while(|finalist| finalist.ns <= AS_FAST * finalists[0].ns);
    let chosen = fast.min_by(|a, b| a.bytes.total_cmp(&b.bytes));

    let figures = |finalist: &Finalist| {
        format!(
            "{:.2} ns per access and at most {:.0} KiB per table",
            finalist.ns,
            (finalist.bytes / 1024.0).ceil()
        )
    };
    let mut reasons = Vec::new();
    if let Some(chosen) = chosen {
        let rank = if chosen.name == finalists[0].name {
            "the fastest"
        } else {
            "the smallest of the nearly fastest"
        };
        reasons.push(format!(
            "{} is {rank} of the {} tables that took every id: {}.",
            chosen.name,
            finalists.len(),
            figures(chosen)
        ));
        reasons.extend(
            finalists
                .iter()
                .find(|other| other.name != chosen.name)
                .map(|other| format!("Next is {}: {}.", other.name, figures(other))),
        );
    }
    reasons
        .extend(out.iter().map(|(why, names)| format!("Ruled out, {why}: {}.", names.join(", "))));
    Advice { strategy: chosen.map(|chosen| chosen.name.into()), reasons }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tidbench_results::{Key, Metric};

    fn cell(strategy: &str, scheme: &str, status: Status, ns: f64, bytes: f64) -> Cell {
        let key = Key {
            strategy: strategy.into(),
            workload: "lookup".into(),
            scheme: Some(scheme.into()),
            ..Key::default()
        };
        let metrics = [(metric::NS_PER_OP, ns), (metric::BYTES, bytes)]
            .map(|(name, value)| (name.into(), Metric::exact(value)));
        Cell {
            metrics: metrics.into(),
            ..Cell::new(
                key,
                if strategy == "floor" { Origin::Floor } else { Origin::Bundled },
                status,
            )
        }
    }

    #[test]
    fn speed_decides_among_tables_that_never_fail_and_memory_breaks_ties() {
        let cells = [
            cell("floor", "counter", Status::Ok, 0.1, 1.0),
            cell("brittle", "counter", Status::Ok, 0.5, 1.0),
            cell("brittle", "kernel", Status::Refused, 0.5, 1.0),
            cell("large", "counter", Status::Ok, 1.0, 900.0),
            cell("lean", "counter", Status::Ok, 1.1, 500.0),
            cell("slow", "counter", Status::Ok, 9.0, 100.0),
        ];
        let advise = |max_bytes| choose(&cells, &Wishes { max_bytes });
        assert_eq!(advise(None).strategy.unwrap(), "lean");
        assert!(
            advise(None).reasons.contains(&"Ruled out, refused with kernel ids: brittle.".into())
        );
        assert_eq!(advise(Some(200)).strategy.unwrap(), "slow");
        assert_eq!(advise(Some(50)).strategy, None);
    }
}
