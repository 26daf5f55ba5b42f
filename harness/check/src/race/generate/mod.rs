//! Draws random scenarios that keep the table's rules.

mod by_id;
mod draft;
mod own;

use super::paths::Terrain;
use super::pattern::{Interruption, Pattern};
use super::scenario::Scenario;
use crate::claims::Claims;
use draft::Draft;
use fastrand::Rng;

pub(super) fn generate(
    rng: &mut Rng,
    claims: &Claims,
    terrain: &Terrain,
    pattern: Pattern,
    interruption: Option<Interruption>,
) -> Scenario {
    let own_slots = pattern.uses_own_slots(claims);
    let scenario =
        Scenario { own_slots, fresh_process: own_slots || claims.singleton, ..Scenario::default() };
    let mut draft = Draft { rng, claims, terrain, interruption, scenario };
    match pattern {
        Pattern::ById(start, roles) => by_id::write(&mut draft, start, roles),
        Pattern::Own(roles) => own::write(&mut draft, roles),
        Pattern::FirstTables => own::write_first_tables(&mut draft),
    }
    draft.finish()
}
