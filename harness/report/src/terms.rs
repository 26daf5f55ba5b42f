//! The names of workloads and id patterns, in reading order and explained for a newcomer.

/// How a workload reaches its values. Some tables offer only own slots, so the two kinds are never
/// averaged together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    OwnSlot,
    ById,
}

impl Work {
    pub const ALL: [Self; 2] = [Self::OwnSlot, Self::ById];

    pub fn of(workload: &str) -> Self {
        let known = WORKLOADS.iter().find(|(name, ..)| *name == workload);
        known.map_or(Self::ById, |&(_, work, _)| work)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::OwnSlot => "own slots",
            Self::ById => "access by id",
        }
    }
}

pub const WORKLOADS: [(&str, Work, &str); 15] = [
    ("lookup", Work::ById, "Finding a thread's value by its id, and storing to it."),
    ("own", Work::OwnSlot, "A thread storing to its own slot."),
    ("first-touch", Work::ById, "Creating each id's value in an empty table."),
    ("mixed", Work::ById, "Reading old ids while the table grows."),
    ("scan", Work::ById, "Visiting every value, as a profiler does to write its output."),
    ("fill", Work::ById, "Creating every value, and then overwriting each."),
    ("clear", Work::ById, "Removing every value from a full table."),
    ("miss", Work::ById, "Looking for an id that has no value."),
    ("replace", Work::ById, "Giving an id a new value in the place of its old one."),
    ("turnover", Work::ById, "Creating, reading and removing one id after another."),
    ("table-life", Work::OwnSlot, "Creating a table, using it once and destroying it."),
    ("first-call", Work::OwnSlot, "A new thread's first use of the table, and its exit."),
    ("churn", Work::OwnSlot, "Starting a real thread that uses its slot and exits."),
    ("profiler", Work::OwnSlot, "Entering and leaving a profiled region, over 40 tables."),
    ("dispatch", Work::OwnSlot, "Sending a packet to a GPU, or to a model of one."),
];

pub const PATTERNS: [(&str, &str); 7] = [
    ("dense", "A counter: 0, 1, 2 and so on."),
    ("two-ended", "A counter, with a few ids counted down from the top."),
    ("recycled", "Small ids that are given out again when their threads exit."),
    ("kernel", "Ids like Linux's: runs of numbers below 2^22."),
    ("strided", "Multiples of 1024, which collide in a careless hash."),
    ("handles", "Ids that are addresses, like pthread_t."),
    ("os", "The ids of real threads on the measuring machine."),
];

/// Where a workload or pattern sorts. Unknown ones come last.
pub fn position(name: &str) -> usize {
    let mut names = WORKLOADS.iter().map(|w| w.0).chain(PATTERNS.iter().map(|p| p.0));
    names.position(|known| known == name).unwrap_or(usize::MAX)
}
