//! Every workload passes on a correct table, and notices a wrong one.

use std::time::Duration;
use tidbench_measure::{Bench, Contender, Fault, Jobs, Solo, workload};
use tidbench_results::{Key, Origin, Status};
use tidstore::subject::{About, Payload, Plain, Store, Subject};
use tidstore::{Id, Refusal, Table};
use tidstore_adaptive::Adaptive;

#[derive(Clone, Copy)]
enum Flaw {
    /// Every access gets a new value.
    Forgets,
    /// All ids share one value.
    Shares,
    /// Lookups find nothing.
    Hides,
    /// A visit gives every value twice.
    Repeats,
}

struct Flawed<T>(Flaw, Table<T, Adaptive>);

impl Subject for Flaw {
    type Store<T: Payload> = Flawed<T>;
    type OwnStore<T: Payload> = Flawed<T>;

    fn about(&self) -> About {
        About::new("flawed", "")
    }

    fn store<T: Payload>(&self, _: usize) -> Flawed<T> {
        Flawed(*self, Table::new())
    }

    fn own_store<T: Payload>(&self, ids: usize) -> Flawed<T> {
        self.store(ids)
    }
}

impl<T: Payload> Store<T> for Flawed<T> {
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        if let Flaw::Hides = self.0 { None } else { self.with_or_create(id, T::default, then).ok() }
    }

    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        match self.0 {
            Flaw::Forgets => Ok(then(&init())),
            Flaw::Shares => self.1.with_or_create(0, init, then),
            _ => self.1.with_or_create(id, init, then),
        }
    }

    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.1.for_each(&mut each);
        if let Flaw::Repeats = self.0 {
            self.1.for_each(each);
        }
    }

    /// It claims to, and does not.
    unsafe fn remove(&self, _: Id) -> bool {
        true
    }
}

fn key(workload: &str, pattern: &str, threads: u32) -> Key {
    Key {
        workload: workload.into(),
        pattern: Some(pattern.into()),
        threads: Some(threads),
        ids: Some(100),
        ..Key::default()
    }
}

fn run(contender: &Contender, key: &Key) -> Result<u64, Fault> {
    let (mut jobs, length) = (Jobs::new(1), Duration::from_micros(50));
    Ok(Bench::new(contender, &jobs.job(key)?, length)?.sample(length)?.ops)
}

fn adaptive() -> Contender {
    Contender::new(Plain::<Adaptive>::default(), Origin::Bundled)
}

#[test]
fn a_correct_table_passes_everything_on_few_threads_and_many() {
    let crowd = tidbench_measure::host::cpus() + 1;
    for workload in workload::ALL {
        for (pattern, threads) in [("dense", 1), ("recycled", 2), ("handles", crowd.min(100))] {
            let key = key(workload.name, pattern, threads);
            assert!(run(&adaptive(), &key).unwrap() > 0, "{key}");
        }
    }
}

#[test]
fn each_flaw_is_noticed_by_the_workloads_that_it_affects() {
    let every = Vec::from_iter(workload::ALL.iter().map(|workload| workload.name));
    let affected: [(Flaw, &[&str]); 4] = [
        (Flaw::Forgets, &every),
        (Flaw::Shares, &["lookup", "own", "first-touch", "mixed", "scan", "fill", "dispatch"]),
        (Flaw::Hides, &["lookup", "first-touch", "mixed", "scan", "fill", "miss", "dispatch"]),
        (Flaw::Repeats, &["scan", "churn", "profiler", "clear", "replace", "turnover"]),
    ];
    for (flaw, workloads) in affected {
        for workload in workloads {
            let outcome = run(&Contender::new(flaw, Origin::Plugin), &key(workload, "dense", 2));
            assert_eq!(outcome.map_err(|fault| fault.status), Err(Status::Wrong), "{workload}");
        }
    }
}

#[test]
fn every_table_of_many_is_used_and_checked() {
    for workload in ["own", "lookup"] {
        let many = Key { tables: Some(40), ..key(workload, "dense", 2) };
        assert_eq!(run(&adaptive(), &many).unwrap() % 40, 0);
        let forgetful = Contender::new(Flaw::Forgets, Origin::Plugin);
        assert_eq!(run(&forgetful, &many).unwrap_err().status, Status::Wrong);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn only_the_same_code_executes_the_same_instructions() {
    let mut jobs = Jobs::new(1);
    let job = jobs.job(&key("scan", "dense", 1)).unwrap();
    let executed = |contender| Solo(&contender, &job).executed().unwrap().unwrap();
    // The first round also binds the C library's functions.
    let [_, ours, again] = [(); 3].map(|()| executed(adaptive()));
    assert!(ours.is_same_as(&again) && !ours.is_same_as(&executed(Contender::floor())));
}

#[test]
fn the_floor_runs_on_any_ids_where_a_workload_has_one() {
    let floor = Contender::floor();
    for workload in ["lookup", "own", "first-touch", "mixed", "scan", "fill", "profiler"] {
        for pattern in ["recycled", "handles"] {
            assert!(run(&floor, &key(workload, pattern, 2)).unwrap() > 0);
        }
    }
    assert_eq!(run(&floor, &key("churn", "dense", 1)).unwrap_err().status, Status::Unsupported);
}

#[test]
fn a_cell_that_would_exhaust_memory_is_not_judged() {
    let mut jobs = Jobs::new(1);
    let mut job = jobs.job(&key("profiler", "dense", 1)).unwrap();
    assert!(Solo(&adaptive(), &job).run().is_ok());
    job.memory = 1 << 20;
    let fault = Solo(&adaptive(), &job).run().err().unwrap();
    assert!(
        fault.status == Status::Unjudged && fault.detail.contains("MiB can be spared"),
        "{fault}"
    );
}
