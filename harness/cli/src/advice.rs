//! What `advise` and `compare` measure on a trace, and what they say beside their choice of table.

use crate::exit::{CommandResult, Exit};
use itertools::Itertools;
use std::collections::HashMap;
use std::num::NonZeroU32;
use strum::VariantArray;
use tidbench_measure::{Effort, Grid, Group, Listing, Selection, pattern};
use tidbench_results::metric::NS_PER_OP;
use tidbench_results::{Cell, Key, Metric, Origin, Status, Unit, stats};
use tidbench_trace::{Scheme, Source, Trace};
use tidstore::MAX_THREADS;

/// The bundled table that takes ids from C and C++ as well.
pub(crate) const IN_C_TOO: &str = "adaptive";
/// With more ids than this, filling a table in every fresh process is most of the time.
const MANY_IDS: u32 = 100_000;

/// With that many, a table whose lookups take this many times as long as ours is measured no further.
const OUTPACED: f64 = 2.0;

/// What the user asks of a table.
#[derive(clap::Args)]
pub(crate) struct Needs {
    /// The most memory that one table may take, such as 64KiB
    #[arg(long, value_name = "SIZE", value_parser = |size: &str| parse_size::parse_size(size))]
    pub(crate) max_bytes: Option<u64>,
    /// Properties that the table must have, as in `check`
    #[arg(long, value_delimiter = ',', value_name = "PROPERTY")]
    pub(crate) require: Vec<String>,
}

/// `tables`, and the floors to measure beside them.
pub(crate) fn with_floors<'a>(tables: &[&'a str], listings: &'a [Listing]) -> Vec<&'a str> {
    let floors = listings.iter().filter(|listing| listing.origin == Origin::Floor);
    tables.iter().copied().chain(floors.map(|floor| floor.name.as_str())).collect()
}

/// Whether a thread started after another had exited. If not, recycled ids are the counter's.
pub(crate) fn has_exits(trace: &Trace) -> bool {
    trace.busiest().peak_alive() < trace.busiest().threads_created()
}

/// The groups that replay the trace at `path` under `schemes`, or under all if none is named.
pub(crate) fn replays(
    path: &str,
    trace: &Trace,
    schemes: &[String],
    subjects: &[&str],
    listings: &[Listing],
) -> CommandResult<Vec<Group>> {
    let all = Scheme::VARIANTS.iter().filter(|&&s| s != Scheme::Recycled || has_exits(trace));
    let schemes =
        if schemes.is_empty() { &all.map(Scheme::to_string).collect_vec() } else { schemes };
    let pattern = format!("{}{path}", pattern::TRACE);
    let flags = ["own", "lookup", "first-touch"].map(|workload| ("workload", workload)).into_iter();
    let flags = flags
        .chain(schemes.iter().map(|scheme| ("scheme", scheme.as_str())))
        .chain(subjects.iter().map(|&name| ("strategy", name)))
        .chain([("pattern", &*pattern), ("threads", "1")]);
    let selection =
        Selection { suite: "quick".into(), axes: Grid::of(flags).map_err(Exit::bad_input)? };
    let mut groups = selection.plan(listings).map_err(Exit::bad_input)?.groups;
    groups.retain(|group| group.key.ids <= Some(MANY_IDS) || group.key.workload != "first-touch");
    for group in groups.iter_mut().filter(|group| group.key.ids > Some(MANY_IDS)) {
        group.effort = Effort { processes: NonZeroU32::MIN, ..group.effort };
    }
    Ok(groups)
}

/// The Rust tables that are not worth more time, judged by the `cells` of the first group of lookups.
/// They are set against [`IN_C_TOO`] because it takes any id, and so is never ruled out later.
pub(crate) fn outpaced(cells: &[Cell]) -> Vec<String> {
    let ours = cells.iter().find(|cell| cell.key.strategy == IN_C_TOO);
    let ours = ours.filter(|cell| cell.key.ids > Some(MANY_IDS));
    let Some(time) = ours.and_then(|cell| cell.value(NS_PER_OP)) else { return Vec::new() };
    let is_slow = |cell: &&Cell| cell.value(NS_PER_OP).is_some_and(|its| its > OUTPACED * time);
    let in_rust = cells.iter().filter(|cell| matches!(cell.origin, Origin::Bundled | Origin::Peer));
    in_rust.filter(is_slow).map(|cell| cell.key.strategy.clone()).collect()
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
    let overflows = |scheme| process.first_overflow(scheme, MAX_THREADS as u64).is_some();
    if overflows(Scheme::Counter) && !overflows(Scheme::Recycled) {
        lines.push(format!(
            "Recycling ids cures that: if each new thread takes the lowest free id, {alive} slots are \
             enough. Clear a thread's slot before its id is given out again."
        ));
    }
    lines.extend(caveat.map(String::from));
    lines
}

/// Names the tables that refused the trace's ids, but took them all when they were recycled.
pub(crate) fn cured_by_recycling(cells: &[Cell]) -> Option<String> {
    let recycled = Some(Scheme::Recycled.to_string());
    let replayed = cells.iter().filter(|cell| cell.key.scheme.is_some());
    let tables = replayed.into_group_map_by(|cell| &cell.key.strategy).into_iter();
    let cured = tables.filter(|(_, cells)| {
        let (with, without): (Vec<&Cell>, Vec<_>) =
            cells.iter().partition(|cell| cell.key.scheme == recycled);
        without.iter().any(|cell| cell.status == Status::Refused)
            && with
                .iter()
                .map(|cell| cell.status)
                .filter(|s| s.is_judged())
                .dedup()
                .eq([Status::Ok])
    });
    let cured = cured.map(|(name, _)| name).sorted().join(", ");
    (!cured.is_empty())
        .then(|| format!("If your program recycled its ids, these would take them all: {cured}."))
}

/// What a call into a library costs in each group, as the difference between the two floors.
fn call_times(cells: &[Cell]) -> HashMap<Key, f64> {
    let floors = cells.iter().filter(|cell| cell.origin == Origin::Floor);
    let times = floors.filter_map(|cell| Some((cell.key.group(), cell.value(NS_PER_OP)?)));
    let pairs = times.into_group_map().into_iter().filter_map(|(group, times)| {
        let (one, other) = times.into_iter().collect_tuple()?;
        Some((group, (one - other).abs()))
    });
    pairs.collect()
}

/// The usual cost of that call in a thread's access to its own slot.
fn usual_call(times: &HashMap<Key, f64>) -> Option<String> {
    let own = times.iter().filter(|(key, _)| key.workload == "own").map(|(_, &time)| time);
    stats::median(&own.collect_vec()).map(|time| Unit::Nanoseconds.show(time))
}

/// A caveat for a comparison of plug-ins with tables that were compiled into the measuring loop.
pub(crate) fn unequal_calls(cells: &[Cell]) -> Option<String> {
    let is_inlined = |cell: &Cell| matches!(cell.origin, Origin::Bundled | Origin::Peer);
    let call = usual_call(&call_times(cells)).filter(|_| cells.iter().any(is_inlined))?;
    Some(format!(
        "A plug-in's times include a call of about {call}, which the Rust tables do not pay."
    ))
}

/// Adds a plug-in's call to the times of [`IN_C_TOO`], since a C program would pay it, and says so.
pub(crate) fn charge_for_calls(cells: &mut [Cell]) -> Option<String> {
    let times = call_times(cells);
    for cell in cells.iter_mut().filter(|cell| cell.key.strategy == IN_C_TOO) {
        let call = times.get(&cell.key.group()).copied().unwrap_or_default();
        if let Some(time) = cell.metrics.get_mut(NS_PER_OP) {
            let samples = time.samples.iter().map(|sample| sample + call).collect();
            *time = Metric::sampled(samples).unwrap_or(Metric::exact(time.value + call));
        }
    }
    Some(format!(
        "Only tables that C and C++ can call were considered. {IN_C_TOO} was measured from Rust, so \
         the figures above add an estimated {} for the call into its C library.",
        usual_call(&times)?
    ))
}

/// What the user should do about the recommended `table`.
pub(crate) fn next_step(table: Option<&str>, cells: &[Cell], is_for_c: bool) -> Option<String> {
    let table = table?;
    let origin = cells.iter().find(|cell| cell.key.strategy == table)?.origin;
    let from_c = format!("From C or C++, {IN_C_TOO} is in the library tidstore-c.");
    Some(match origin {
        Origin::Plugin => {
            format!("{table} was not checked for faults here; run `tidbench check` on it.")
        }
        _ if is_for_c => from_c,
        Origin::Peer => format!(
            "{table} is a Rust crate that was not checked for faults here; run `tidbench check \
             --strategy {table}`. {from_c}"
        ),
        _ => format!("From Rust, {table} is in the crate tidstore-{table}. {from_c}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lookup(strategy: &str, origin: Origin, ids: u32, ns: f64) -> Cell {
        let key = Key {
            strategy: strategy.into(),
            workload: "lookup".into(),
            ids: Some(ids),
            ..Key::default()
        };
        let metrics = [(NS_PER_OP.into(), Metric::exact(ns))].into();
        Cell { metrics, ..Cell::new(key, origin, Status::Ok) }
    }

    #[test]
    fn only_slow_rust_tables_on_large_traces_are_dropped_early() {
        let cells = |ids| {
            [
                lookup(IN_C_TOO, Origin::Bundled, ids, 1.0),
                lookup("close", Origin::Peer, ids, 1.9),
                lookup("slow", Origin::Peer, ids, 2.1),
                lookup("mine", Origin::Plugin, ids, 9.0),
            ]
        };
        assert_eq!(outpaced(&cells(MANY_IDS + 1)), ["slow"]);
        assert!(outpaced(&cells(MANY_IDS)).is_empty());
    }

    #[test]
    fn a_c_user_is_shown_our_time_with_the_call_that_the_floors_reveal() {
        let mut cells = [
            lookup(IN_C_TOO, Origin::Bundled, 8, 1.0),
            lookup("mine", Origin::Plugin, 8, 2.0),
            lookup("floor", Origin::Floor, 8, 0.5),
            lookup("floor-plugin", Origin::Floor, 8, 2.0),
        ];
        charge_for_calls(&mut cells);
        assert_eq!([0, 1].map(|at| cells[at].value(NS_PER_OP)), [Some(2.5), Some(2.0)]);
    }
}
