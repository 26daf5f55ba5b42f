use crate::finding::Outcome;
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::race::Act::{Clear, Fill, Overwrite, Read, ReadWritten, Replace, ReplaceAll};
use crate::race::{self, Intruder, Layout};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "rewrite-race",
    "A call goes wrong while another thread clears, overwrites or reads",
    run,
);

fn run(probe: &Probe) -> Outcome<String> {
    let both_ways = [
        [Read, Clear],
        [ReadWritten, Replace],
        [ReadWritten, Overwrite],
        [Clear, Fill],
        [Clear, Overwrite],
    ];
    let pairs = [
        &both_ways.map(|[a, b]| [[a, b], [b, a]]).concat()[..],
        &[[Clear, Clear], [Read, Read], [Read, ReplaceAll], [Read, Replace]],
    ]
    .concat();
    let layouts = [Layout::crowded(probe), Layout::few()];
    race::explore(probe, race::by_id(probe, Intruder::Thread, &pairs, &layouts))
}
