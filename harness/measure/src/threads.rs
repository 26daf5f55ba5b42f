//! The threads that run a workload.

use crate::{Fault, host};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};
use std::thread;
use tidbench_child::stack_bytes;

/// How often a worker checks the start line before it lets a late one have its core.
const SPINS: usize = 1 << 20;
/// A worker that has reached the start line may since have lost its core to another process, and the others
/// would then run without it. So they meet several times: the later meetings find them all running.
const MEETINGS: usize = 3;

pub(crate) fn one_thread_of(alive: usize) -> thread::Builder {
    thread::Builder::new().stack_size(stack_bytes(alive))
}

/// For threads that come and go. With one on each CPU their stacks take 32 MiB, which glibc keeps for reuse.
pub(crate) fn passing_thread() -> thread::Builder {
    one_thread_of(32 * host::cpus() as usize)
}

/// What a plain thread is asked to do, and where it says that it has.
struct Order {
    work: &'static (dyn Fn(usize) + Sync),
    _done: mpsc::Sender<()>,
}

pub(crate) struct WorkerThreads(Kind);

enum Kind {
    /// The calling thread alone.
    Caller,
    /// One pinned thread per worker.
    Pinned(rayon::ThreadPool),
    /// More threads than CPUs.
    Plain(Vec<mpsc::SyncSender<Order>>),
}

impl WorkerThreads {
    pub(crate) const CALLER: Self = Self(Kind::Caller);

    pub(crate) fn new(threads: usize) -> Result<Self, Fault> {
        let kind = if threads <= host::cpus() as usize { pinned(threads) } else { plain(threads) };
        kind.map(Self).map_err(Fault::no_thread)
    }

    fn len(&self) -> usize {
        match &self.0 {
            Kind::Caller => 1,
            Kind::Pinned(pool) => pool.current_num_threads(),
            Kind::Plain(threads) => threads.len(),
        }
    }

    /// Runs `lead` on a worker if they are pinned, so that what it prepares is in that core's cache
    /// and no further thread competes for a core.
    pub(crate) fn led_by<R: Send>(&self, lead: impl FnOnce() -> R + Send) -> R {
        match &self.0 {
            Kind::Pinned(pool) => pool.install(lead),
            _ => lead(),
        }
    }

    /// Runs `work` on every worker. They start together, as far as there are cores.
    pub(crate) fn together<R: Send>(&self, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
        self.together_after(|_| (), work)
    }

    /// The same, with each worker running `first` on its way to the start.
    pub(crate) fn together_after<R: Send>(
        &self,
        first: impl Fn(usize) + Sync,
        work: impl Fn(usize) -> R + Sync,
    ) -> Vec<R> {
        let results = Vec::from_iter((0..self.len()).map(|_| Mutex::new(None)));
        let (arrived, start) = (AtomicUsize::new(0), std::sync::Barrier::new(self.len()));
        self.on(0..self.len(), &|worker| {
            first(worker);
            if let Kind::Plain(_) = self.0 {
                tidbench_child::progress();
                start.wait();
            } else {
                for meeting in 1..=MEETINGS {
                    arrived.fetch_add(1, SeqCst);
                    while !(0..SPINS).any(|_| arrived.load(SeqCst) >= meeting * self.len()) {
                        thread::yield_now();
                    }
                }
            }
            let result = work(worker);
            *results[worker].lock().expect("nobody else locks it") = Some(result);
            tidbench_child::progress();
        });
        results.into_iter().filter_map(|result| result.into_inner().ok()?).collect()
    }

    /// Runs `work` on one worker after another, which makes the outcome repeatable.
    pub(crate) fn in_turn(
        &self,
        work: impl Fn(usize) -> Result<(), Fault> + Sync,
    ) -> Result<(), Fault> {
        (0..self.len()).try_for_each(|worker| {
            let result = Mutex::new(Ok(()));
            self.on(worker..worker + 1, &|worker| {
                *result.lock().expect("nobody else locks it") = work(worker)
            });
            tidbench_child::progress();
            result.into_inner().expect("a panic has already been passed on")
        })
    }

    fn on(&self, workers: std::ops::Range<usize>, work: &(dyn Fn(usize) + Sync)) {
        match &self.0 {
            Kind::Caller => work(0),
            Kind::Pinned(pool) => {
                pool.broadcast(|worker| {
                    workers.contains(&worker.index()).then(|| work(worker.index()))
                });
            }
            Kind::Plain(threads) => {
                // SAFETY: nothing below returns or unwinds until every order has been dropped, and
                // the orders hold the only copies of this reference.
                let work = unsafe {
                    std::mem::transmute::<&(dyn Fn(usize) + Sync), &'static (dyn Fn(usize) + Sync)>(
                        work,
                    )
                };
                let (done, all_done) = mpsc::channel();
                let lost = threads[workers]
                    .iter()
                    .filter(|thread| thread.send(Order { work, _done: done.clone() }).is_err())
                    .count();
                drop(done);
                let _every_sender_is_gone = all_done.recv();
                assert_eq!(lost, 0, "workers have panicked");
            }
        }
    }
}

fn pinned(threads: usize) -> Result<Kind, String> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(stack_bytes(threads))
        .start_handler(host::pin)
        .build()
        .map(Kind::Pinned)
        .map_err(|e| e.to_string())
}

fn plain(threads: usize) -> Result<Kind, String> {
    let start = |worker| {
        let (orders, inbox) = mpsc::sync_channel::<Order>(1);
        tidbench_child::progress();
        one_thread_of(threads)
            .spawn(move || inbox.iter().for_each(|order| (order.work)(worker)))
            .map(|_| orders)
    };
    (0..threads).map(start).collect::<Result<_, _>>().map(Kind::Plain).map_err(|e| e.to_string())
}
