//! Measuring the cells of one group against each other.
//!
//! Memory layout differs from process to process and moves timings, so a process is the unit of
//! sampling. Each round starts a fresh one per subject, and they take turns in random order, so that
//! drift in the machine falls on all alike.

use crate::{Group, Jobs, Sample, Sampler, Stop, Workers, workload};
use fastrand::Rng;
use std::collections::BTreeMap;
use tidbench_results::{Cell, Key, Metric, Status, metric, stats};

/// Threads that the processes of a round may have between them; past it they run in several waves.
const MOST_THREADS: u64 = 2000;
/// Memory that a process takes beyond its tables, per id, at most.
const HARNESS_BYTES_PER_ID: u64 = 64;
/// A sample that lasts this many times longer than asked is steady enough to stand alone.
const LONG_SAMPLE: u32 = 10;
/// The fewest samples that give a 95% interval for a median.
const ENOUGH_PROCESSES: u32 = 6;

/// A cell in the making.
struct Entry {
    cell: Cell,
    samples: BTreeMap<String, Vec<f64>>,
}

impl Entry {
    /// Passes on only an interrupt; a fault becomes the cell's outcome.
    fn unless_stopped<R>(&mut self, outcome: Result<R, Stop>) -> Option<Option<R>> {
        match outcome {
            Ok(result) => return Some(Some(result)),
            Err(Stop::Fault(fault)) => fault.mark(&mut self.cell),
            Err(Stop::Interrupted) => return None,
        }
        Some(None)
    }

    fn finish(mut self) -> Cell {
        if self.cell.status == Status::Ok {
            self.cell.metrics.extend(
                self.samples
                    .into_iter()
                    .filter_map(|(name, samples)| Some((name, Metric::sampled(samples)?))),
            );
        }
        self.cell
    }
}

/// The group's cells with all their figures. `None` if interrupted.
pub fn measure(
    workers: &Workers,
    jobs: &mut Jobs,
    group: &Group,
    rng: &mut Rng,
) -> Option<Vec<Cell>> {
    let exact = |(key, origin)| {
        Some(Entry { cell: workers.exact(jobs, &key, origin)?, samples: BTreeMap::new() })
    };
    let mut entries = group.cells().map(exact).collect::<Option<Vec<_>>>()?;
    let wave = wave_size(jobs, group, &entries);
    for _ in 0..group.effort.processes.get() {
        let mut live =
            Vec::from_iter(entries.iter_mut().filter(|entry| entry.cell.status == Status::Ok));
        rng.shuffle(&mut live);
        for entries in live.chunks_mut(wave) {
            round(workers, jobs, group, entries, rng)?;
        }
    }
    Some(entries.into_iter().map(Entry::finish).collect())
}

/// How many processes can be alive at once.
fn wave_size(jobs: &mut Jobs, group: &Group, entries: &[Entry]) -> usize {
    let tables =
        entries.iter().filter_map(|entry| entry.cell.value(metric::BYTES)).fold(1.0, f64::max)
            as u64;
    // A table briefly takes twice its size as it grows.
    let each = 2 * tables + HARNESS_BYTES_PER_ID * u64::from(group.key.ids.unwrap_or(1));
    let by_memory = jobs.job(&group.key).map_or(1, |job| job.memory / each);
    by_memory.min(MOST_THREADS / threads_alive(&group.key)).max(1) as usize
}

/// The threads of one process. Some workloads keep more alive than their workers.
fn threads_alive(key: &Key) -> u64 {
    let [workers, ids] = [key.threads, key.ids].map(|count| u64::from(count.unwrap_or(1)));
    workload::of(key).map_or(workers, |workload| (workload.threads_alive)(workers, ids))
}

fn round(
    workers: &Workers,
    jobs: &mut Jobs,
    group: &Group,
    entries: &mut [&mut Entry],
    rng: &mut Rng,
) -> Option<()> {
    let length = group.effort.sample_length();
    let mut running: Vec<(&mut Entry, Sampler, Vec<Sample>)> = Vec::new();
    for entry in entries {
        let started = jobs
            .job(&entry.cell.key)
            .map_err(Stop::from)
            .and_then(|job| workers.start(&job, length));
        if let Some(sampler) = entry.unless_stopped(started)? {
            running.push((entry, sampler, Vec::new()));
        }
    }
    let per_process = group.effort.processes.get() >= ENOUGH_PROCESSES;
    for _ in 0..group.effort.samples.get() {
        rng.shuffle(&mut running);
        for (entry, sampler, samples) in &mut running {
            let has_enough = per_process
                && samples.first().is_some_and(|first| first.wall > LONG_SAMPLE * length);
            if entry.cell.status == Status::Ok && !has_enough {
                samples.extend(entry.unless_stopped(sampler.sample())?);
            }
        }
    }
    let has_latency =
        workload::find(&group.key.workload).is_ok_and(|workload| workload.has_latency);
    for (entry, sampler, samples) in &mut running {
        if entry.cell.status == Status::Ok && has_latency {
            for (name, value) in entry.unless_stopped(sampler.latency())?.unwrap_or_default() {
                entry.samples.entry(name).or_default().push(value);
            }
        }
        let figures = [
            (metric::NS_PER_OP, Sample::ns_per_op as fn(&Sample) -> f64),
            (metric::OPS_PER_S, Sample::ops_per_s),
        ];
        for (name, figure) in figures {
            let values = Vec::from_iter(samples.iter().map(figure));
            let kept = entry.samples.entry(name.into()).or_default();
            if per_process { kept.extend(stats::median(&values)) } else { kept.extend(values) }
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_only_hold_an_id_count_towards_a_wave() {
        let key = Key { threads: Some(2), ids: Some(10_000), ..Key::default() };
        let alive =
            |workload: &str| threads_alive(&Key { workload: workload.into(), ..key.clone() });
        assert_eq!((alive("first-call"), alive("lookup")), (10_002, 2));
    }
}
