use crate::finding::{Outcome, needs};
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::race::Act::{self, Clear, Fill, Grow, Overwrite, Replace, ReplaceAll, Visit};
use crate::race::{self, Intruder, Layout, Partner, Patience};
use itertools::iproduct;
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "visit-race",
    "A visit misses, repeats or invents a value while other threads write",
    run,
);

/// How many entries, spread over a visit, it is held up at.
const HOLD_UPS: usize = 24;

fn run(probe: &Probe) -> Outcome<String> {
    probe.needs_ids()?;
    needs(probe.about().visit, "the table cannot be visited")?;
    let crowded = [Layout::crowded(probe)];
    hold_up_visitor(probe, &crowded[0])?;
    let layouts = [Layout::leaping(), Layout::scattered(probe)];
    let mut races = race::by_id(probe, Intruder::Thread, &[[Visit, Grow], [Grow, Visit]], &layouts);
    let pairs = [
        [Visit, Clear],
        [Clear, Visit],
        [Visit, Overwrite],
        [Overwrite, Visit],
        [Fill, Visit],
        [Visit, Visit],
    ];
    races.extend(race::by_id(probe, Intruder::Thread, &pairs, &crowded));
    races.extend(race::by_id(
        probe,
        Intruder::Thread,
        &[[Visit, Replace], [Visit, ReplaceAll]],
        &[Layout::few()],
    ));
    race::explore(probe, races)
}

/// Pausing at instructions stops a visit only near its start. Entries that move, though, go unseen
/// only if they cross the place that it has reached.
fn hold_up_visitor(probe: &Probe, layout: &Layout) -> Outcome {
    let partner = Partner::start()?;
    let writes =
        [Grow, Fill, Clear, Overwrite].into_iter().filter(|write| Visit.may_race(*write, probe));
    let entries = (0..layout.filled).step_by(layout.filled.div_ceil(HOLD_UPS));
    for (write, entry) in iproduct!(writes, entries).take_while(|_| probe.within(0.3)) {
        let story = format!(
            "a visitor was held up at entry {entry} and another thread {}, {layout}",
            write.verb()
        );
        doing(format_args!("{story}"));
        let trial = || {
            let ledger = Act::ledger([Visit, write], probe, layout)?;
            let mut visit = Ok(());
            let job = partner.beside(
                &|| write.perform(&ledger, 1, &|| false),
                Patience::BRIEF,
                |start| {
                    visit = ledger
                        .visit(|count| (count == entry).then(&mut *start).unwrap_or_default());
                },
            );
            visit.and(job.map_or(Ok(()), |(outcome, _)| outcome)).and_then(|()| ledger.settle())
        };
        trial().map_err(|finding| finding.when(format_args!("when {story}")))?;
    }
    Ok(())
}
