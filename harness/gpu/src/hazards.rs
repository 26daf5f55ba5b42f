//! The ring's two faults, as hazards of `tidbench check`.

use crate::{Axes, DeviceKind, Error, Gpu, Policy, Schedule, Settings, Submitter};
use itertools::iproduct;
use tidbench_results::{Cell, HazardKind, Key, Origin, Status};

const DEADLOCK: &str = "signal-deadlock";
const LEAK: &str = "signal-leak";

/// Each hazard's name and what it looks for.
pub const HAZARDS: [(&str, &str); 2] = [
    (DEADLOCK, "A launch waits for a packet that it has not yet published"),
    (LEAK, "The signal ring gains a signal for every packet, launch after launch"),
];

/// Every pool and batch up to this is tried.
const SMALL: u32 = 6;
/// Every launch up to this is tried: enough to lap a small ring and to build a backlog.
const SMALL_PACKETS: u32 = 24;
/// Launches in which a sound ring reaches its final size.
const SETTLING_LAUNCHES: u32 = 10;

/// A cell for each hazard and policy, from the model.
pub fn hazards() -> Vec<Cell> {
    let each = |hunt: fn(Policy) -> Cell| Policy::ALL.iter().copied().map(hunt);
    each(deadlock).chain(each(leak)).collect()
}

/// The settings to try, smallest first, ending with the defaults.
fn cases(policy: Policy) -> impl Iterator<Item = Axes> + Clone {
    let default = Axes { policy, ..Axes::default() };
    iproduct!(1..=SMALL_PACKETS, 1..=SMALL, 1..=SMALL)
        .map(move |(packets, pool, batch)| Axes { packets, pool, batch, ..default })
        .chain([default])
}

fn final_ring_size(axes: Axes) -> Result<u64, Error> {
    let settings = Settings::new(axes).expect("the hazards' settings are within the limits");
    let mut submitter = Submitter::new(&Gpu::open(DeviceKind::Model)?, settings, 0)?;
    submitter.run(|_| {})?;
    Ok(submitter.counters().ring_size)
}

fn deadlock(policy: Policy) -> Cell {
    let mut all = iproduct!(Schedule::ALL, [1, 3], cases(policy))
        .map(|(&schedule, launches, axes)| Axes { schedule, launches, ..axes });
    let tried = all.clone().count();
    let Some((axes, error)) = all.find_map(|axes| Some((axes, final_ring_size(axes).err()?)))
    else {
        return cell(DEADLOCK, policy, Status::Ok)
            .because(format!("no deadlock in {tried} modelled cases, under every schedule"));
    };
    Cell {
        expected: policy.deadlocks(),
        repeat: Some(command(axes, &axes.launches.to_string())),
        ..cell(DEADLOCK, policy, error.status()).because(format!("{}: {error}", in_words(axes)))
    }
}

/// Only an eager device is tried: one that falls behind needs a signal for each unfinished packet.
fn leak(policy: Policy) -> Cell {
    let (few, many) = (SETTLING_LAUNCHES, 2 * SETTLING_LAUNCHES);
    let found = cases(policy).find_map(|axes| {
        let size = |launches| final_ring_size(Axes { launches, ..axes }).ok();
        let (before, after) = (size(few)?, size(many)?);
        (after - before >= u64::from((many - few) * axes.packets)).then_some((axes, before, after))
    });
    let Some((axes, before, after)) = found else {
        return cell(LEAK, policy, Status::Ok)
            .because("the modelled ring stops growing in every case that finishes");
    };
    let detail = format!(
        "{}: the ring holds {before} signals after {few} launches and {after} after {many}",
        in_words(axes)
    );
    Cell {
        expected: policy.leaks(),
        repeat: Some(command(axes, &format!("{few},{many}"))),
        ..cell(LEAK, policy, Status::Wrong).because(detail)
    }
}

fn cell(hazard: &str, policy: Policy, status: Status) -> Cell {
    let key = Key {
        workload: hazard.into(),
        device: Some(DeviceKind::Model.to_string()),
        policy: Some(policy.to_string()),
        ..Key::default()
    };
    let faulty = policy.deadlocks() || policy.leaks();
    let origin = if faulty { Origin::Specimen } else { Origin::Bundled };
    Cell { hazard: Some(HazardKind::Fault), ..Cell::new(key, origin, status) }
}

fn in_words(Axes { pool, batch, packets, schedule, .. }: Axes) -> String {
    format!("on the {schedule} model with pool {pool}, batch {batch} and packets {packets}")
}

fn command(Axes { policy, pool, batch, packets, schedule, .. }: Axes, launches: &str) -> String {
    format!(
        "tidbench run --workload dispatch --policy {policy} --pool {pool} --batch {batch} \
         --packets {packets} --launches {launches} --schedule {schedule}"
    )
}
