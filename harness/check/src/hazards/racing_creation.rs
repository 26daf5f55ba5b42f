use crate::finding::{Outcome, ensure};
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::race::Act::{Fill, Grow};
use crate::race::{self, Intruder, Layout, OwnAct, Race, Scene};
use crate::table::{Mark, Table, or_nothing};
use std::sync::OnceLock;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "racing-creation",
    "Threads that create at the same time lose a value or share a slot",
    run,
);

fn run(probe: &Probe) -> Outcome<String> {
    let layouts = [&[Layout::empty()], &Layout::growing(probe)[..]].concat();
    let mut races = race::by_id(probe, Intruder::Thread, &[[Grow, Grow]], &layouts);
    races.extend(race::by_id(probe, Intruder::Thread, &[[Fill, Fill]], &[Layout::crowded(probe)]));
    races.extend(race::own_slots(probe, Intruder::Thread, OwnAct::Create));
    if probe.about().by_id && probe.about().racing_creation {
        races.push(Race {
            intruder: Intruder::Thread,
            verbs: ["creates id 1", "creates the same id"],
            table: "in a new table".into(),
            scene: Box::new(|| {
                Ok(Box::new(OneId { table: probe.table(), found: Default::default() }))
            }),
        });
    }
    race::explore(probe, races)
}

struct OneId<'a> {
    table: Table<'a>,
    found: [OnceLock<Option<Mark>>; 2],
}

impl OneId<'_> {
    const ID: Id = 1;

    fn create(&self, side: usize) -> Outcome {
        self.found[side]
            .get_or_init(|| self.table.set(Self::ID, Mark::nth(side)).map(|held| held.mark));
        Ok(())
    }
}

impl Scene for OneId<'_> {
    fn paused(&self) -> Outcome {
        self.create(0)
    }

    fn intrude(&self) -> Outcome {
        self.create(1)
    }

    fn settle(&self) -> Outcome {
        let held = self.table.get(Self::ID);
        for &found in self.found.iter().filter_map(OnceLock::get).flatten() {
            ensure!(
                Some(found) == held,
                "a creator got {found}, but the table holds {}",
                or_nothing(held)
            );
        }
        Ok(())
    }
}
