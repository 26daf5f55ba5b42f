use super::setup::{Setup, total};
use super::timed_loop::opaque;
use super::{Addressing, Trial, Value, Workload};
use crate::Fault;
use crate::floor::Private;
use crate::inputs::Inputs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};
use tidstore::Refusal;
use tidstore::subject::{Store, Subject};

/// The first holds each thread's innermost open region; the others a component's counts.
const TABLES: usize = 40;

pub(super) const WORKLOAD: Workload = Workload {
    access: Addressing::Own,
    operations: "a profiler's regions",
    visits: true,
    tables: TABLES as u64,
    ..Workload::new(
        "profiler",
        "40 tables, nested regions on pooled per-thread records, and a final merge",
    )
};

/// Regions in the program that every thread repeats.
const PROGRAM_REGIONS: usize = 256;
/// Regions between merges, over all threads; each runs the program at least once.
const PASS_REGIONS: usize = 1 << 16;
const DEEPEST: usize = 16;
/// Records in a thread's pool, which any byte indexes. Record 0 stands for no region.
const RECORDS: usize = 256;

#[derive(Clone, Copy)]
enum Event {
    Open { component: u8 },
    Close,
}

#[derive(Clone, Copy)]
struct Record {
    /// The enclosing region, or the next free record.
    link: u8,
    component: u8,
    count_at_open: u64,
}

/// A page of records with a last-in-first-out free list.
#[repr(align(128))]
struct Pool {
    records: [Record; RECORDS],
    free: u8,
}

fn program(seed: u64) -> Vec<Event> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut events, mut opened, mut depth) = (Vec::new(), 0, 0);
    while opened < PROGRAM_REGIONS || depth > 0 {
        if opened < PROGRAM_REGIONS && (depth == 0 || depth < DEEPEST && rng.bool()) {
            events.push(Event::Open { component: rng.u8(1..TABLES as u8) });
            (opened, depth) = (opened + 1, depth + 1);
        } else {
            events.push(Event::Close);
            depth -= 1;
        }
    }
    events
}

/// Opening and closing each find two own slots: the thread's stack and the region's component.
#[inline(never)]
fn execute<const N: usize>(
    tables: &[impl Store<Value<N>>],
    program: &[Event],
    pool: &mut Pool,
) -> Result<(), Refusal> {
    let stack = &tables[0];
    for &event in program {
        match event {
            Event::Open { component } => {
                let count_at_open =
                    tables[usize::from(component)].with_own(Value::zero, Value::get)?;
                let taken = pool.free;
                let record = &mut pool.records[usize::from(taken)];
                pool.free = record.link;
                opaque(stack).with_own(Value::zero, |top| {
                    *record = Record { link: top.get() as u8, component, count_at_open };
                    top.set(taken.into());
                })?;
            }
            Event::Close => {
                let closed = opaque(stack).with_own(Value::zero, |top| {
                    let freed = top.get() as u8;
                    let record = &mut pool.records[usize::from(freed)];
                    top.set(record.link.into());
                    record.link = std::mem::replace(&mut pool.free, freed);
                    *record
                })?;
                // Regions inside this one may have counted too; no count ever falls.
                let count = |value: &Value<N>| value.set(value.get().max(closed.count_at_open) + 1);
                tables[usize::from(closed.component)].with_own(Value::zero, count)?;
            }
        }
    }
    tidbench_child::progress();
    Ok(())
}

struct Profiler<S: Subject, const N: usize> {
    setup: Setup<S>,
    program: Vec<Event>,
    pools: Vec<Mutex<Pool>>,
    /// One set that all workers share, or for the floor one each.
    sets: Vec<Vec<S::OwnStore<Value<N>>>>,
    passes: u64,
    running: AtomicUsize,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Profiler::<S, N>::new(setup, 1)))
}

pub(super) fn floor_trial<const N: usize>(inputs: Inputs) -> Box<dyn Trial> {
    let sets = inputs.threads;
    Box::new(Profiler::<_, N>::new(Setup { subject: Private.into(), inputs }, sets))
}

impl<S: Subject, const N: usize> Profiler<S, N> {
    fn new(setup: Setup<S>, sets: usize) -> Self {
        let records = std::array::from_fn(|at| Record {
            link: (at + 1) as u8,
            component: 0,
            count_at_open: 0,
        });
        let pools =
            (0..setup.inputs.threads).map(|_| Mutex::new(Pool { records, free: 1 })).collect();
        let sets = (0..sets).map(|_| Vec::new()).collect();
        Self {
            program: program(setup.inputs.seed),
            setup,
            pools,
            sets,
            passes: 0,
            running: 0.into(),
        }
    }

    fn tables(&self, worker: usize) -> &[S::OwnStore<Value<N>>] {
        &self.sets[worker % self.sets.len()]
    }

    fn repeats(&self) -> usize {
        (PASS_REGIONS / PROGRAM_REGIONS).div_ceil(self.pools.len())
    }

    fn merge(&self) -> Result<(), Fault> {
        let sum = |tables: &[S::OwnStore<Value<N>>]| {
            tables.iter().map(|table| total(table).1).sum::<u64>()
        };
        Fault::unless_equal(
            "the sum of open regions",
            self.sets.iter().map(|tables| sum(&tables[..1])).sum(),
            0,
        )?;
        let closed = self.sets.iter().map(|tables| sum(&tables[1..])).sum();
        Fault::unless_equal(
            "the number of merged regions",
            closed,
            self.passes * (self.pools.len() * self.repeats() * PROGRAM_REGIONS) as u64,
        )
    }
}

impl<S: Subject, const N: usize> Trial for Profiler<S, N> {
    fn most_rounds(&self) -> usize {
        1
    }

    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        // Room to spare keeps the floor's sets off each other's cache lines.
        let room = if self.sets.len() > 1 { 2 * TABLES } else { TABLES };
        for tables in &mut self.sets {
            tables.reserve_exact(room - tables.len());
            while tables.len() < TABLES {
                tables.push(self.setup.filled_for_own()?);
            }
        }
        self.passes += 1;
        *self.running.get_mut() = self.pools.len();
        Ok(())
    }

    fn enter(&self, worker: usize) -> Result<(), Fault> {
        tidstore::subject::thread::bind(self.setup.inputs.own_id(worker));
        Ok(self.tables(worker).iter().try_for_each(|table| table.with_own(Value::zero, |_| ()))?)
    }

    /// An operation is a region. The last worker to finish merges, and so checks the answer.
    fn run(&self, worker: usize, _rounds: usize) -> Result<u64, Fault> {
        let mut pool = self.pools[worker].lock().expect("nobody else locks it");
        (0..self.repeats())
            .try_for_each(|_| execute(self.tables(worker), &self.program, &mut pool))?;
        if self.running.fetch_sub(1, AcqRel) == 1 {
            self.merge()?;
        }
        Ok((self.repeats() * PROGRAM_REGIONS) as u64)
    }
}
