use crate::finding::Outcome;
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::script::{Script, ascend};
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "id-values",
    "An id near a power of two, up to 2^64, is mishandled by get, set or a visit",
    run,
);

/// At 2^64 these wrap round to the largest ids and the smallest.
fn around(power: u32) -> [Id; 4] {
    [-2, -1, 0, 1].map(|offset| Id::unbounded_shl(1, power).wrapping_add_signed(offset))
}

fn run(probe: &Probe) -> Outcome<String> {
    let all = || (1..=Id::BITS).flat_map(around);
    Script::default().review(all()).set([2]).review(all()).run(probe)?;
    let skipped = ascend(probe, 1..=Id::BITS, |power| {
        let ids = around(power);
        // Each is the first in its table, as well as one of many.
        let alone = Script::default().set([ids[1]]).review(ids).clear([ids[1]]).get(ids);
        let together = Script::default().set([0, 5]).set(ids).review(all());
        vec![alone, together.clear(ids).get(all())]
    })?;
    Ok(format!("right around every power of two up to 2^64{skipped}"))
}
