//! What the user asked to be checked.

use crate::candidate::Candidate;
use crate::hazard::Hazard;
use crate::hazards::hazards;
use itertools::Itertools;
use std::time::Duration;
use tidbench_results::HazardKind;
use tidbench_results::names::{UnknownName, find};

const TIME_CAP: Duration = Duration::from_secs(120);

/// The [`Options::effort`] of a short check, such as the gate makes.
pub const QUICK_EFFORT: f64 = 0.2;

/// Which hazards to run, and how to judge them.
#[derive(Clone, Debug)]
pub struct Options {
    /// Decides every random choice.
    pub seed: u64,
    /// The hazards to run, beside the required ones.
    pub hazards: Vec<&'static Hazard>,
    /// Properties whose absence is a fault.
    pub required: Vec<&'static Hazard>,
    /// Hazards to leave out, unless they are required.
    pub skip: Vec<&'static Hazard>,
    /// Multiplies the work of each search, and the time that is spent past the required sizes.
    pub effort: f64,
    /// The searches go on until this much time has been shared out between them.
    pub search_time: Duration,
    /// The check ends at its first fault.
    pub fail_fast: bool,
    /// How long a hazard may go on before it ends as not judged.
    pub time_cap: Duration,
    /// The program that repeat commands start with.
    pub program: String,
}

impl Options {
    /// Looks up the names that a user typed. No `hazards` means all of them.
    pub fn new<S: AsRef<str>>(
        seed: u64,
        hazards: &[S],
        required: &[S],
    ) -> Result<Self, UnknownName> {
        let all = self::hazards().iter().copied();
        let properties = all.clone().filter(|hazard| hazard.kind == HazardKind::Property);
        let hazard = |name: &S| find("hazard", name.as_ref(), all.clone(), |known| known.name);
        let property =
            |name: &S| find("property", name.as_ref(), properties.clone(), |known| known.name);
        Ok(Self {
            seed,
            hazards: match hazards {
                [] => all.clone().collect(),
                _ => hazards.iter().map(hazard).try_collect()?,
            },
            required: required.iter().map(property).try_collect()?,
            skip: Vec::new(),
            effort: 1.0,
            search_time: Duration::ZERO,
            fail_fast: false,
            time_cap: TIME_CAP,
            program: "tidbench".into(),
        })
    }

    /// Leaves out the hazards that the user named with `--skip`.
    pub fn skipping<S: AsRef<str>>(self, names: &[S]) -> Result<Self, UnknownName> {
        let all = hazards().iter().copied();
        let hazard = |name: &S| find("hazard", name.as_ref(), all.clone(), |known| known.name);
        Ok(Self { skip: names.iter().map(hazard).try_collect()?, ..self })
    }

    pub(crate) fn requires(&self, hazard: &Hazard) -> bool {
        self.required.iter().any(|required| required.name == hazard.name)
    }

    /// Each selected hazard once, in the usual order.
    pub fn selected(&self) -> impl Iterator<Item = &'static Hazard> {
        let asked = |hazard: &Hazard| self.hazards.iter().any(|asked| asked.name == hazard.name);
        let skipped = |hazard: &Hazard| self.skip.iter().any(|skipped| skipped.name == hazard.name);
        let wanted =
            move |hazard: &&Hazard| asked(hazard) && !skipped(hazard) || self.requires(hazard);
        hazards().iter().copied().filter(wanted)
    }

    pub(crate) fn repeat(&self, candidate: &Candidate, hazard: &Hazard) -> Option<String> {
        let plugin = candidate.plugin_files().map(|files| files.given.to_string_lossy());
        let mut words = vec![self.program.as_str(), "check"];
        words.extend(
            plugin.as_ref().map_or(["--strategy", candidate.name()], |path| ["--plugin", path]),
        );
        let seed = self.seed.to_string();
        words.extend(["--hazard", hazard.name, "--seed", &seed]);
        if self.requires(hazard) {
            words.extend(["--require", hazard.name]);
        }
        // A search that runs alone has all the time, and takes the same steps until it fails.
        let search_time = format!("{}s", self.search_time.as_secs() + 1);
        if !self.search_time.is_zero() {
            words.extend(["--for", &search_time]);
        }
        shlex::try_join(words).ok()
    }
}
