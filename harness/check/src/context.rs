//! All that a running hazard has to work with.

use crate::candidate::{Implementation, PluginFiles};
use crate::claims::Claims;
use crate::finding::{Explanation, Finding, Outcome, needs};
use crate::fork;
use crate::table::{Answers, Factory, PluginCalls, Purpose, Table};
use fastrand::Rng;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use tidbench_heap::{Meter, release_quarantined};
use tidstore_plugin::{Plugin, Source};

/// How long a hazard may go on past the sizes that a pass requires, at default effort: in processor
/// time, or for a table that mostly sleeps, by the clock.
const SPARE_PROCESSOR_TIME: Duration = Duration::from_secs(5);
const SPARE_TIME: Duration = Duration::from_secs(12);
/// It also stops there before it comes near the cap on memory.
const SPARE_KIB: i64 = 600 << 10;

/// How hard a hazard tries.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Effort {
    /// Multiplies the work of a search, and the time that is spent past the required sizes.
    pub(crate) scale: f64,
    /// A search goes on for at least this long.
    pub(crate) search_time: Duration,
    /// Required work that takes longer than this is not judged.
    pub(crate) time_cap: Duration,
    pub(crate) seed: u64,
    /// Differs between the hazards that run at the same time.
    pub(crate) core: usize,
}

pub(crate) struct Context {
    pub(crate) claims: Claims,
    pub(crate) effort: Effort,
    pub(crate) answers: &'static Answers,
    implementation: Implementation,
    /// A plug-in is loaded at its first use, which may be in a forked process.
    loaded: OnceLock<(Plugin, Factory)>,
    started: Instant,
    meter: OnceLock<Meter>,
    explanation: Mutex<Option<Explanation>>,
    conclusion: Sender<Outcome<String>>,
}

fn load(files: &PluginFiles) -> Outcome<Plugin> {
    Plugin::load(&files.library).map_err(|error| Finding::Unjudged(error.to_string()))
}

impl Context {
    pub(crate) fn new(
        implementation: Implementation,
        effort: Effort,
        conclusion: Sender<Outcome<String>>,
    ) -> Outcome<Self> {
        let claims = match &implementation {
            Implementation::Rust(claims, _) => *claims,
            Implementation::Plugin(files) => fork::run(|| {
                let claims = Claims::of_plugin(&load(files)?);
                Ok(Claims { starts_threads: fork::thread_count() > 1, ..claims })
            })?,
        };
        Ok(Self {
            claims,
            effort,
            answers: Answers::shared()?,
            implementation,
            loaded: OnceLock::new(),
            started: Instant::now(),
            meter: OnceLock::new(),
            explanation: Mutex::default(),
            conclusion,
        })
    }

    pub(crate) fn plugin_files(&self) -> Option<&PluginFiles> {
        match &self.implementation {
            Implementation::Plugin(files) => Some(files),
            Implementation::Rust(..) => None,
        }
    }

    pub(crate) fn source(&self) -> Option<Source> {
        Source::new(self.plugin_files()?.given.as_ref())
    }

    pub(crate) fn factory(&self) -> Outcome<&Factory> {
        let files = match &self.implementation {
            Implementation::Rust(_, factory) => return Ok(factory),
            Implementation::Plugin(files) => files,
        };
        if self.loaded.get().is_none() {
            let plugin = load(files)?;
            self.loaded.get_or_init(|| {
                (plugin.clone(), Arc::new(move |_| Box::new(PluginCalls(plugin.raw_table()))))
            });
        }
        Ok(&self.loaded.wait().1)
    }

    /// The plug-in, once a table has been made.
    pub(crate) fn plugin(&self) -> Option<&Plugin> {
        self.loaded.get().map(|(plugin, _)| plugin)
    }

    fn make(&self, purpose: Purpose) -> Table<'_> {
        let factory = self.factory().expect("the plug-in was loaded a moment ago");
        Table::new(|| factory(purpose), self.answers)
    }

    pub(crate) fn table(&self) -> Table<'_> {
        self.make(Purpose::ById)
    }

    pub(crate) fn own_table(&self) -> Table<'_> {
        self.make(Purpose::OwnSlots)
    }

    /// Runs `work` in a forked process.
    pub(crate) fn in_new_process<R: Serialize + DeserializeOwned>(
        &self,
        work: impl FnOnce() -> Outcome<R>,
    ) -> Outcome<R> {
        let outcome = fork::run(|| {
            self.answers.work_here();
            work()
        });
        self.answers.work_here();
        outcome
    }

    /// Runs `work`, which makes one table and is not the last to do so. A singleton gets a new process.
    pub(crate) fn with_one_table<R: Serialize + DeserializeOwned>(
        &self,
        work: impl FnOnce() -> Outcome<R>,
    ) -> Outcome<R> {
        match self.claims.singleton {
            true => self
                .in_new_process(|| work().and_then(|result| audit_freed_memory().map(|()| result))),
            false => work(),
        }
    }

    pub(crate) fn needs_ids(&self) -> Outcome {
        needs(self.claims.by_id, "the table has no access by id")
    }

    pub(crate) fn needs_many_tables(&self) -> Outcome {
        needs(!self.claims.singleton, "the table says that a process has only one")
    }

    pub(crate) fn rng(&self) -> Rng {
        Rng::with_seed(self.effort.seed)
    }

    pub(crate) fn start_meter(&self) -> Outcome {
        let meter = Meter::start()?;
        self.meter.get_or_init(|| meter);
        Ok(())
    }

    pub(crate) fn meter(&self) -> &Meter {
        self.meter.get().expect("the hazard asks for a metered heap")
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Whether there is time and memory to go on past the sizes that a pass requires.
    pub(crate) fn can_go_further(&self) -> bool {
        let (processor_time, peak_kib) = fork::usage();
        let allowed = |spare: Duration| spare.mul_f64(self.effort.scale) + self.effort.search_time;
        peak_kib < SPARE_KIB
            && self.elapsed() < allowed(SPARE_TIME).min(self.effort.time_cap / 2)
            && processor_time < allowed(SPARE_PROCESSOR_TIME)
    }

    /// Keeps this thread, and those that it starts, on one core. Threads that run in turn hand over
    /// several times as fast there as between cores.
    pub(crate) fn stay_on_one_core(&self) {
        let Ok(allowed) = sched_getaffinity(None) else { return };
        let cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
        let mut one = CpuSet::new();
        cores
            .skip(self.effort.core % allowed.count() as usize)
            .take(1)
            .for_each(|core| one.set(core));
        let _ = sched_setaffinity(None, &one);
    }

    /// Adds an interleaving or a report to the finding that the hazard is about to end with.
    pub(crate) fn explain(&self, explanation: Explanation) {
        *self.explanation.lock().unwrap_or_else(PoisonError::into_inner) = Some(explanation);
    }

    pub(crate) fn take_explanation(&self) -> Option<Explanation> {
        self.explanation.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Ends the hazard from any thread, even if its own is stuck. The first conclusion counts.
    pub(crate) fn conclude(&self, outcome: Outcome<String>) {
        fork::conclude(&outcome);
        // Nobody listens after the first.
        let _ = self.conclusion.send(outcome);
    }
}

/// Finds writes to memory that was freed since the last call. No table may be in use.
pub(crate) fn audit_freed_memory() -> Outcome {
    let wrong = |offset| {
        Finding::Wrong(format!("the table wrote to byte {offset} of a block that it had freed"))
    };
    release_quarantined().map_err(|write| wrong(write.offset))
}
