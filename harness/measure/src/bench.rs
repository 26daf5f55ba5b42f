//! Running one job in this process.

use crate::clock::Clock;
use crate::threads::WorkerThreads;
use crate::workload::{self, Addressing, Latencies, Trial};
use crate::{Contender, Fault, Job, host};
use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tidbench_child::doing;
use tidbench_heap::{Meter, count};
use tidbench_results::metric;

/// However many threads share a core, each works for at least this long, to outweigh its waking.
const SHORTEST_TURN: Duration = Duration::from_micros(50);

/// Figures by metric.
pub(crate) type Figures = BTreeMap<String, f64>;

/// Timed work.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    /// Operations, over all threads.
    pub ops: u64,
    /// The time that those threads took, added up.
    pub busy: Duration,
    /// From the first thread's start to the last one's end.
    pub wall: Duration,
}

impl Sample {
    /// As one thread sees it.
    pub fn ns_per_op(&self) -> f64 {
        self.busy.as_nanos() as f64 / self.ops as f64
    }

    /// Over all threads.
    pub fn ops_per_s(&self) -> f64 {
        self.ops as f64 / self.wall.as_secs_f64()
    }
}

/// A job with its threads started.
pub struct Bench {
    workers: WorkerThreads,
    passes: Passes,
}

struct Passes {
    trial: Box<dyn Trial>,
    threads: u32,
    rounds: usize,
    entered: bool,
    clock: Clock,
}

impl Passes {
    fn prepare(&mut self, workers: &WorkerThreads, rounds: usize) -> Result<(), Fault> {
        self.trial.prepare(rounds)?;
        if !std::mem::replace(&mut self.entered, true) {
            workers
                .together(|worker| self.trial.enter(worker))
                .into_iter()
                .collect::<Result<(), _>>()?;
        }
        Ok(())
    }

    /// Returns the pass, and the mean time of a thread in it.
    fn pass(&mut self, workers: &WorkerThreads) -> Result<(Sample, Duration), Fault> {
        self.prepare(workers, self.rounds)?;
        let turns = workers.together_after(
            |worker| self.trial.warm_up(worker),
            |worker| {
                let usage = self.clock.start();
                let start = Instant::now();
                let ops = self.trial.run(worker, self.rounds);
                let end = Instant::now();
                let busy = self.clock.stop(usage, end - start);
                let busy = self.trial.time_inside(worker).unwrap_or(busy);
                ops.map(|ops| (ops, start, end, busy))
            },
        );
        let mut turns = turns.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.trial.verify(workers)?;
        turns.retain(|&(ops, ..)| ops > 0);
        let (first, last) =
            (turns.iter().map(|turn| turn.1).min(), turns.iter().map(|turn| turn.2).max());
        let sample = Sample {
            ops: turns.iter().map(|turn| turn.0).sum(),
            busy: turns.iter().map(|turn| turn.3).sum(),
            wall: last
                .zip(first)
                .map(|(last, first)| last - first)
                .expect("every workload has a worker whose operations count"),
        };
        Ok((sample, sample.busy / turns.len() as u32))
    }

    /// Warms up, and finds how many rounds make a pass last about `length`.
    fn calibrate(&mut self, workers: &WorkerThreads, length: Duration) -> Result<(), Fault> {
        let turn = (length / self.threads.div_ceil(host::cpus())).max(SHORTEST_TURN);
        loop {
            let (_, took) = self.pass(workers)?;
            let rounds = ((self.rounds as f64 * turn.div_duration_f64(took)) as usize)
                .clamp(1, self.trial.most_rounds());
            if rounds < 2 * std::mem::replace(&mut self.rounds, rounds) {
                return Ok(());
            }
        }
    }
}

/// The bundled strategies' pool keeps freed memory for the next pass. Without this, `malloc` would give
/// it back, and only tables that use `malloc` would pay for page faults in every pass.
fn keep_freed_memory() {
    /// The most that glibc allows.
    const LARGEST_FROM_HEAP: i32 = 32 << 20;
    // SAFETY: plain calls.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_FROM_HEAP);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}

impl Bench {
    /// Starts the threads, builds the tables and warms up for samples of about `length`.
    pub fn new(contender: &Contender, job: &Job, length: Duration) -> Result<Self, Fault> {
        keep_freed_memory();
        let mut passes = Passes {
            trial: contender.trial(job)?,
            threads: job.threads() as u32,
            rounds: 1,
            entered: false,
            clock: match job.threads() {
                _ if workload::of(&job.key)?.waits => Clock::Wall,
                1 => Clock::WallUnlessPreempted,
                threads if threads > host::cpus() as usize => Clock::Processor,
                _ => Clock::Wall,
            },
        };
        let workers = WorkerThreads::new(job.threads())?;
        doing(format_args!("running {}", job.key.workload));
        workers.led_by(|| passes.calibrate(&workers, length))?;
        Ok(Self { workers, passes })
    }

    /// Whole passes, until they and their untimed parts have taken about `length`.
    pub fn sample(&mut self, length: Duration) -> Result<Sample, Fault> {
        self.workers.led_by(|| {
            let (start, mut all) = (Instant::now(), Sample::default());
            for passes in 1.. {
                let (pass, _) = self.passes.pass(&self.workers)?;
                all = Sample {
                    ops: all.ops + pass.ops,
                    busy: all.busy + pass.busy,
                    wall: all.wall + pass.wall,
                };
                // Stop if half of another pass would overshoot.
                if start.elapsed() * (2 * passes + 1) >= length * 2 * passes {
                    break;
                }
            }
            Ok(all)
        })
    }

    /// Each worker's single operations in one more pass, for a workload that times them.
    fn time_each(&mut self) -> Result<Vec<Latencies>, Fault> {
        let Self { workers, passes } = self;
        workers.led_by(|| {
            passes.prepare(workers, 1)?;
            let watched = workers.together(|worker| {
                let mut latencies = Latencies::default();
                Some(passes.trial.time_each(worker, &mut latencies)?.map(|_| latencies))
            });
            let all = watched.into_iter().flatten().collect::<Result<_, _>>()?;
            passes.trial.verify(workers).map(|()| all)
        })
    }

    /// The tail of single operations' latency.
    pub(crate) fn latency(&mut self) -> Result<Figures, Fault> {
        let all: Histogram<u64> = self.time_each()?.into_iter().map(|it| it.histogram).sum();
        let tail = [(metric::P99_NS, all.value_at_quantile(0.99)), (metric::MAX_NS, all.max())];
        let tail = tail.into_iter().filter(|_| !all.is_empty());
        Ok(tail.map(|(name, ns)| (name.into(), ns as f64)).collect())
    }

    /// The nanoseconds of the first worker's longest operation that recurs. A table stalls at the same
    /// place in every pass, and the machine does not.
    pub(crate) fn stall(&mut self) -> Result<u64, Fault> {
        const PASSES: usize = 3;
        let mut shortest = Vec::<u64>::new();
        for _ in 0..PASSES {
            let longest = self.time_each()?.into_iter().next().unwrap_or_default().longest;
            shortest.resize(longest.len(), u64::MAX);
            shortest.iter_mut().zip(longest).for_each(|(kept, new)| *kept = new.min(*kept));
        }
        Ok(shortest.into_iter().max().unwrap_or_default())
    }
}

/// The figures that are counted, not timed: one pass, on one worker after another. It needs a fresh
/// process, and leaves it unfit for timing.
pub(crate) fn exact(contender: &Contender, job: &Job) -> Result<Figures, Fault> {
    let unmetered = |e| Fault::unjudged(format_args!("cannot count memory: {e}"));
    let counts_pages = tidbench_heap::can_count_pages().is_ok();
    let mut meter = Meter::start().map_err(unmetered)?;
    // A table that has answered wrongly is leaked, as a crash in destroying it would hide the cause.
    let mut trial = ManuallyDrop::new(contender.trial(job)?);
    let workers = WorkerThreads::new(job.threads())?;
    workers.together(|_| count(|| ()));
    let calls = || tidbench_heap::calls() + tidstore::raw::count_blocks();
    let calls_at_start = calls();
    meter.zero().map_err(unmetered)?;

    doing(format_args!("running {} on one thread at a time", job.key.workload));
    count(|| trial.prepare(1))?;
    workers.in_turn(|worker| count(|| trial.enter(worker)))?;
    let (calls_before, ops) = (calls(), AtomicU64::new(0));
    workers.in_turn(|worker| {
        ops.fetch_add(count(|| trial.run(worker, 1))?, Relaxed);
        Ok(())
    })?;
    let per_op = (calls() - calls_before) as f64 / ops.into_inner() as f64;
    let allocations = calls() - calls_at_start;
    let usage = counts_pages.then(|| meter.read()).transpose().map_err(unmetered)?;
    trial.verify(&workers)?;

    let workload = workload::of(&job.key)?;
    let owners = if workload.access == Addressing::Own { job.threads() } else { 0 };
    let bytes =
        usage.map(|usage| usage.bytes as usize + owners * contender.about().bytes_per_thread);
    let mut figures = trial.counters();
    figures.push((metric::ALLOCATIONS_PER_OP, per_op));
    // A table that cannot make the other ids' values holds fewer, and would look small for it.
    if contender.about().by_id || workload.has_thread_per_id || job.key.ids == job.key.threads {
        figures.extend(bytes.map(|bytes| (metric::BYTES, bytes as f64)));
        figures.push((metric::ALLOCATIONS, allocations as f64));
    }
    drop(ManuallyDrop::into_inner(trial));
    Ok(figures.into_iter().map(|(name, value)| (name.into(), value)).collect())
}
