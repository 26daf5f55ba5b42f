use super::setup::{Setup, on_new_thread};
use super::{Addressing, Trial, Value, Workload};
use crate::Fault;
use crate::exit_clock;
use crate::threads::one_thread_of;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use tidstore::subject::{Store, Subject};
use tidstore::{Id, Refusal};

pub(super) const WORKLOAD: Workload = Workload {
    operations: "a thread's first call and exit",
    countable: false,
    access: Addressing::Own,
    has_floor: false,
    has_thread_per_id: true,
    waits: true,
    threads_alive: |workers, ids| workers + ids,
    ..Workload::new(
        "first-call",
        "a new thread's first call and its exit, with a live thread for each id",
    )
};

/// Threads that each worker starts in a round.
const NEWCOMERS: usize = 8;

struct FirstCall<S: Subject, const N: usize> {
    setup: Setup<S>,
    table: Option<Arc<S::OwnStore<Value<N>>>>,
    /// Each keeps a thread alive that has used the table.
    residents: Vec<mpsc::SyncSender<()>>,
    /// For each worker, the nanoseconds that its newcomers spent in the table and in exiting.
    spent: Vec<AtomicU64>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    let spent = (0..setup.inputs.threads).map(|_| AtomicU64::new(0)).collect();
    let residents = Vec::with_capacity(setup.inputs.ids.len());
    Ok(Box::new(FirstCall::<S, N> { setup, table: None, residents, spent }))
}

/// Starts a thread that is bound to `id`, runs `arrive`, and lives until the sender is dropped.
fn start_resident(
    id: Id,
    residents: usize,
    arrive: Box<dyn Fn() -> Result<(), Refusal> + Send>,
) -> Result<mpsc::SyncSender<()>, Fault> {
    let ((arrived, arrival), (hold, held)) = (mpsc::sync_channel(1), mpsc::sync_channel(0));
    let live = move || {
        tidstore::subject::thread::bind(id);
        let outcome = tidbench_heap::count(&arrive);
        drop(arrive);
        let _ = (arrived.send(outcome), held.recv());
    };
    one_thread_of(residents).spawn(live).map_err(Fault::no_thread)?;
    tidbench_child::progress();
    arrival.recv().expect("a panic ends the process")?;
    Ok(hold)
}

impl<S: Subject, const N: usize> Trial for FirstCall<S, N> {
    /// Many tables never take a thread's number back, so a process starts as few threads as will do.
    fn most_rounds(&self) -> usize {
        1
    }

    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        if self.table.is_none() {
            let table = self.table.insert(Arc::new(self.setup.empty_for_own()));
            let residents = self.setup.inputs.ids.len();
            for id in self.setup.inputs.unbound_ids() {
                let table = Arc::clone(table);
                let arrive = move || table.with_own(Value::zero, |_| ());
                self.residents.push(tidbench_heap::ignore(|| {
                    start_resident(id, residents, Box::new(arrive))
                })?);
            }
        }
        Ok(())
    }

    /// An operation is a thread. The kernel's work of starting and ending it is not timed.
    fn run(&self, worker: usize, _rounds: usize) -> Result<u64, Fault> {
        let table = self.table.as_deref().expect("a pass starts with `prepare`");
        let (inputs, spent) = (&self.setup.inputs, &self.spent[worker]);
        let (id, read_back) = (inputs.own_id(worker), AtomicU64::new(0));
        spent.store(0, Relaxed);
        for mark in 1..=NEWCOMERS as u64 {
            on_new_thread(id, &|| {
                // SAFETY: `on_new_thread` joins this thread while `spent` is still borrowed.
                unsafe { exit_clock::add_time_until_exit(spent) };
                table.with_own(Value::zero, |value| value.set(mark))?;
                table.with_own(Value::zero, |value| read_back.store(value.get(), Relaxed))
            })?;
            Fault::unless_equal("a new thread's own value", read_back.load(Relaxed), mark)?;
            if inputs.about.own_by_id && inputs.about.remove {
                // SAFETY: the only thread with this id has exited, and nothing visits the table.
                unsafe { table.remove(id) };
            }
        }
        Ok(NEWCOMERS as u64)
    }

    fn time_inside(&self, worker: usize) -> Option<Duration> {
        Some(Duration::from_nanos(self.spent[worker].load(Relaxed)))
    }
}
