//! The goals themselves, one to a row of the table.

use tidbench_results::metric::{BYTES, INSTRUCTIONS, MAX_NS, NS_PER_OP};
use tidbench_results::{Cell, Key, Origin};

pub struct Goal {
    pub work: &'static str,
    pub target: &'static str,
    pub applies: fn(&Key) -> bool,
    pub ours: fn(&Cell) -> bool,
    pub rival: fn(&Cell) -> bool,
    pub measure: Measure,
    pub bound: Bound,
}

pub enum Measure {
    /// The rival's figure over ours.
    Lead(&'static str),
    /// Our figure over the rival's.
    Share(&'static str),
    /// Our instructions less the rival's.
    ExtraInstructions,
}

impl Measure {
    pub fn metric(&self) -> &'static str {
        match self {
            Self::Lead(metric) | Self::Share(metric) => metric,
            Self::ExtraInstructions => INSTRUCTIONS,
        }
    }
}

pub enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

fn is_one_of(cell: &Cell, origin: Origin, names: &[&str]) -> bool {
    cell.origin == origin && names.contains(&cell.key.strategy.as_str())
}

fn is_fixed(cell: &Cell) -> bool {
    is_one_of(cell, Origin::Bundled, &["fixed"])
}

fn is_unlimited(cell: &Cell) -> bool {
    cell.origin == Origin::Bundled && !is_fixed(cell)
}

fn is_map(cell: &Cell) -> bool {
    is_one_of(cell, Origin::Peer, &["dashmap", "papaya", "scc"])
}

fn is_lookup_on(key: &Key, patterns: &[&str]) -> bool {
    key.workload == "lookup" && key.pattern.as_deref().is_some_and(|p| patterns.contains(&p))
}

const fn twice_the_best_peer(work: &'static str, applies: fn(&Key) -> bool) -> Goal {
    Goal {
        work,
        target: "2× as fast as the best peer",
        applies,
        ours: is_unlimited,
        rival: |cell| cell.origin == Origin::Peer,
        measure: Measure::Lead(NS_PER_OP),
        bound: Bound::AtLeast(2.0),
    }
}

const OWN: Goal = twice_the_best_peer("own", |key| key.workload == "own");
const DENSE: Goal = twice_the_best_peer("lookup, dense and two-ended", |key| {
    is_lookup_on(key, &["dense", "two-ended"])
});
const FIRST_TOUCH: Goal = twice_the_best_peer("first-touch", |key| key.workload == "first-touch");

const DEFAULT: Goal = Goal {
    work: "one default, on every pattern and workload",
    target: "adaptive takes at most 1.25× the time of our best",
    applies: |key| key.device.is_none(),
    ours: |cell| is_one_of(cell, Origin::Bundled, &["adaptive"]),
    rival: is_unlimited,
    measure: Measure::Share(NS_PER_OP),
    bound: Bound::AtMost(1.25),
};

pub const GOALS: [Goal; 14] = [
    Goal {
        target: "2× as fast as thread_local",
        rival: |cell| is_one_of(cell, Origin::Peer, &["thread_local"]),
        ..OWN
    },
    Goal {
        target: "at most 8 instructions over the floor",
        rival: |cell| is_one_of(cell, Origin::Floor, &["floor"]),
        measure: Measure::ExtraInstructions,
        bound: Bound::AtMost(8.0),
        ..OWN
    },
    DENSE,
    Goal {
        target: "at most 1.25× the time of fixed",
        rival: is_fixed,
        measure: Measure::Share(NS_PER_OP),
        bound: Bound::AtMost(1.25),
        ..DENSE
    },
    Goal {
        work: "lookup, kernel, strided and handles",
        target: "2.5× as fast as the best map",
        applies: |key| is_lookup_on(key, &["kernel", "strided", "handles"]),
        rival: is_map,
        bound: Bound::AtLeast(2.5),
        ..DENSE
    },
    twice_the_best_peer("mixed", |key| key.workload == "mixed"),
    Goal { target: "as fast as the best peer", bound: Bound::AtLeast(1.0), ..FIRST_TOUCH },
    Goal {
        target: "at most 0.5× the best peer's worst latency",
        measure: Measure::Share(MAX_NS),
        bound: Bound::AtMost(0.5),
        ..FIRST_TOUCH
    },
    twice_the_best_peer("scan", |key| key.workload == "scan"),
    twice_the_best_peer("profiler", |key| key.workload == "profiler"),
    Goal {
        work: "memory, 40 tables with 8 threads' own slots",
        target: "at most 0.5× the best peer",
        applies: |key| {
            let shape = (key.pattern.as_deref(), key.threads, key.ids);
            key.workload == "profiler" && shape == (Some("dense"), Some(8), Some(8))
        },
        measure: Measure::Share(BYTES),
        bound: Bound::AtMost(0.5),
        ..OWN
    },
    Goal {
        work: "memory, 4096 kernel ids",
        target: "at most 1× the best map",
        applies: |key| is_lookup_on(key, &["kernel"]) && key.ids == Some(4096),
        rival: is_map,
        measure: Measure::Share(BYTES),
        bound: Bound::AtMost(1.0),
        ..DENSE
    },
    DEFAULT,
    Goal {
        work: "one default, in lookup and own alone",
        applies: |key| matches!(key.workload.as_str(), "lookup" | "own"),
        ..DEFAULT
    },
];
