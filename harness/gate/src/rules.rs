//! Thresholds, budgets and accepted changes, by cell pattern.

use itertools::Itertools;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tidbench_measure::workload;
use tidbench_results::metric::Declaration;
use tidbench_results::{Cell, Key, file, metric, names};

/// The rise in time that is tolerated by default. It is as small as the cell is steady: time moves with the
/// layout in memory once a table outgrows a core's caches, and with the scheduler on several threads.
fn default_time_threshold(key: &Key) -> f64 {
    const ON_SEVERAL_THREADS: f64 = 0.25;
    const UNSTEADY: f64 = 0.10;
    const MOST_STEADY_IDS: u32 = 4096;
    let workload = workload::find(&key.workload).ok();
    let is_steady = workload.is_some_and(|workload| workload.is_steady)
        && key.ids <= Some(MOST_STEADY_IDS)
        && key.tables.is_none()
        // In an array, these ids fall into the same few cache sets.
        && key.pattern.as_deref() != Some("strided");
    match key.threads > Some(1) || workload.is_some_and(|workload| !workload.countable) {
        true => ON_SEVERAL_THREADS,
        false if is_steady => metric::declared(metric::NS_PER_OP).threshold.unwrap_or_default(),
        false => UNSTEADY,
    }
}

/// The metrics that the gate compares exactly.
pub(crate) fn exact_metrics() -> impl Iterator<Item = &'static Declaration> {
    metric::ALL.iter().filter(|metric| metric.is_exact && metric.threshold.is_some())
}

/// Why a rules file cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum BadRules {
    #[error(transparent)]
    File(#[from] file::Error),
    #[error("{0} is not a rules file: {1}")]
    Malformed(PathBuf, toml::de::Error),
    #[error("in {0}: {1}")]
    Name(PathBuf, names::UnknownName),
    #[error("in {0}: {1} is {2}; give a number that is 0 or more")]
    Negative(PathBuf, String, f64),
    #[error("the budget for {0:?} matches no cell; cells have names such as {1}")]
    NoCell(String, String),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Rule {
    cells: String,
    #[serde(default)]
    threshold_percent: BTreeMap<String, f64>,
    #[serde(default)]
    budget: BTreeMap<String, f64>,
    accept: Option<String>,
}

impl Rule {
    fn matches(&self, key: &Key) -> bool {
        key.matches(&self.cells)
    }
}

/// The gate's settings. The default needs no file. Where several rules set a thing, the last wins.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    #[serde(default)]
    rule: Vec<Rule>,
}

impl Rules {
    /// Reads a rules file.
    pub fn load(path: &Path) -> Result<Self, BadRules> {
        let rules: Self = toml::from_str(&file::read_text(path)?)
            .map_err(|e| BadRules::Malformed(path.into(), e))?;
        let gated = metric::ALL.iter().filter(|metric| metric.threshold.is_some()).collect_vec();
        for rule in &rules.rule {
            for (what, limits, known) in [
                ("metric", &rule.threshold_percent, &gated),
                ("exact metric", &rule.budget, &exact_metrics().collect()),
            ] {
                for (name, &limit) in limits {
                    names::find(what, name, known, |known| known.name)
                        .map_err(|e| BadRules::Name(path.into(), e))?;
                    if limit.is_nan() || limit < 0.0 {
                        return Err(BadRules::Negative(path.into(), name.clone(), limit));
                    }
                }
            }
        }
        Ok(rules)
    }

    fn last<'a, T>(&'a self, key: &Key, setting: impl Fn(&'a Rule) -> Option<T>) -> Option<T> {
        self.rule.iter().rev().find_map(|rule| setting(rule).filter(|_| rule.matches(key)))
    }

    /// The rise that is tolerated, as a fraction.
    pub(crate) fn threshold(&self, key: &Key, name: &str) -> f64 {
        match self.last(key, |rule| rule.threshold_percent.get(name)) {
            Some(percent) => percent / 100.0,
            None if name == metric::NS_PER_OP => default_time_threshold(key),
            None => metric::declared(name).threshold.unwrap_or_default(),
        }
    }

    /// An error if a budget's rule matches none of `keys`, since that budget would always be met.
    pub fn check_budgets(&self, keys: &[Key]) -> Result<(), BadRules> {
        let mut budgets = self.rule.iter().filter(|rule| !rule.budget.is_empty());
        match budgets.find(|rule| !keys.iter().any(|key| rule.matches(key))) {
            Some(rule) => Err(BadRules::NoCell(rule.cells.clone(), keys.iter().take(1).join(""))),
            None => Ok(()),
        }
    }

    /// Each budget that matches some of `cells`, none of which has its metric.
    pub(crate) fn unmeasured_budgets(&self, cells: &[Cell]) -> Vec<String> {
        let budgets = self.rule.iter().flat_map(|r| r.budget.keys().map(move |name| (r, name)));
        let unmeasured = budgets.filter(|(rule, name)| {
            let mut matched = cells.iter().filter(|cell| rule.matches(&cell.key)).peekable();
            matched.peek().is_some() && matched.all(|cell| cell.value(name).is_none())
        });
        let words = |(rule, name): (&Rule, _)| {
            format!("{:?} has a budget for {name}, which was not measured there", rule.cells)
        };
        unmeasured.map(words).collect()
    }

    /// The most that the head may have, whatever the base had.
    pub(crate) fn budget(&self, key: &Key, name: &str) -> Option<f64> {
        self.last(key, |rule| rule.budget.get(name).copied())
    }

    /// Why this cell's changes do not count.
    pub(crate) fn accepted(&self, key: &Key) -> Option<&str> {
        self.last(key, |rule| rule.accept.as_deref())
    }

    /// The patterns that match none of `keys`: perhaps mistyped.
    pub(crate) fn idle<'a>(&self, keys: impl Iterator<Item = &'a Key> + Clone) -> Vec<&str> {
        self.rule
            .iter()
            .filter(|rule| !keys.clone().any(|key| rule.matches(key)))
            .map(|rule| rule.cells.as_str())
            .collect()
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn parse(text: &str) -> Result<Rules, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Rules::load(file.path()).map_err(|e| e.to_string())
    }

    #[test]
    fn the_last_matching_rule_wins() {
        let text = "[[rule]]\ncells = '*'\nthreshold-percent.bytes = 10\n[[rule]]\ncells = 'own/*/ids=8/*'\nthreshold-percent.bytes = 50";
        let rules = parse(text).unwrap();
        let key = |ids| Key {
            workload: "own".into(),
            strategy: "fixed".into(),
            ids: Some(ids),
            ..Key::default()
        };
        assert_eq!([8, 80].map(|ids| rules.threshold(&key(ids), "bytes")), [0.5, 0.1]);
        assert_eq!(rules.threshold(&key(8), "allocations"), 0.0);
        assert_eq!(rules.idle([key(80)].iter()), ["own/*/ids=8/*"]);
    }

    #[test]
    fn a_less_steady_cell_gets_a_wider_threshold_on_time() {
        let percent = |workload: &str, threads, ids| {
            let key = Key {
                workload: workload.into(),
                threads: Some(threads),
                ids: Some(ids),
                ..Key::default()
            };
            100.0 * Rules::default().threshold(&key, "ns_per_op")
        };
        assert_eq!([percent("lookup", 1, 1000), percent("lookup", 1, 150_000)], [1.5, 10.0]);
        assert_eq!([percent("lookup", 2, 1000), percent("first-call", 1, 4)], [25.0, 25.0]);
    }

    #[test]
    fn slips_are_named() {
        let error = |line| parse(&format!("[[rule]]\ncells = '*'\n{line}")).unwrap_err();
        assert!(error("budget.byte = 1").contains("did you mean \"bytes\""));
        assert!(error("budget.ns_per_op = 1").contains("unknown exact metric"));
        assert!(error("threshold-percent.bytes = -1").contains("0 or more"));
        assert!(error("treshold = 1").contains("line 3"));
    }
}
