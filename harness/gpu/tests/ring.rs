//! The ring on the model, against outcomes from an independent simulation.

use itertools::iproduct;
use tidbench_gpu::Policy::{self, *};
use tidbench_gpu::{Axes, Counters, Deadlock, Error, Gpu, Schedule, Settings, Submitter};
use tidbench_results::Key;

const ID: u64 = u64::MAX - 1;
const RANDOM_CASES: usize = 3000;

fn submitter(axes: Axes) -> Submitter {
    Submitter::new(&Gpu::open(axes.device).unwrap(), Settings::new(axes).unwrap(), ID).unwrap()
}

/// Also checks that each packet gave one record, in order.
fn run(axes: Axes) -> Result<Counters, Deadlock> {
    let (mut submitter, mut records) = (submitter(axes), 0);
    let outcome = submitter.run(|record| {
        records += 1;
        assert_eq!((record.submitter, record.packet), (ID, records), "{axes:?}");
    });
    match outcome {
        Ok(()) => assert_eq!(records, u64::from(axes.packets * axes.launches), "{axes:?}"),
        Err(Error::Deadlock(deadlock)) => return Err(deadlock),
        Err(other) => panic!("{other}"),
    }
    Ok(submitter.counters())
}

fn axes(policy: Policy, pool: u32, batch: u32, packets: u32) -> Axes {
    Axes { policy, pool, batch, packets, ..Axes::default() }
}

fn random_cases() -> impl Iterator<Item = Axes> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..RANDOM_CASES).map(move |_| Axes {
        seed: random.u64(..),
        ..axes(BusyOnly, random.u32(1..80), random.u32(1..80), random.u32(1..200))
    })
}

#[test]
fn one_eager_launch_hangs_or_finishes_as_expected() {
    let boundaries = [
        (BusyOnly, 64, 256, 65),
        (BusyOnly, 100, 256, 100),
        (BusyOnly, 4, 2, 5),
        (MaxPool, 64, 256, 257),
        (MaxPoolLookahead, 64, 256, 383),
    ];
    for (policy, pool, batch, first_hang) in boundaries {
        assert!(run(axes(policy, pool, batch, first_hang - 1)).is_ok(), "{policy}");
        let deadlock = run(axes(policy, pool, batch, first_hang)).unwrap_err();
        assert_eq!(deadlock.waiter, u64::from(first_hang), "{policy}");
    }
}

#[test]
fn rings_end_at_the_expected_sizes() {
    let sizes = [
        (BusyOnly, 1, 1000, 1, 64),
        (MaxPoolLookahead, 256, 382, 1, 383),
        (SameOwner, 256, 1000, 1, 1001),
        (SingleSignal, 256, 1000, 1, 257),
        (SingleSignal, 32, 1000, 1, 64),
        (Uncollected, 256, 1000, 10, 10001),
        (SameOwner, 256, 1000, 10, 1001),
        (SingleSignal, 256, 1000, 10, 257),
    ];
    for (policy, batch, packets, launches, size) in sizes {
        let axes = Axes { launches, ..axes(policy, 64, batch, packets) };
        assert_eq!(run(axes).map(|counters| counters.ring_size), Ok(size), "{axes:?}");
    }
}

#[test]
fn busy_only_hangs_at_the_first_packet_from_the_pool_on_that_opens_no_batch() {
    let mut hangs = 0;
    for axes in random_cases().filter(|axes| axes.pool >= 3) {
        let full = u64::from(axes.batch.next_power_of_two());
        // Batches open at 1, 2, 4 and so on up to the full size, then at its multiples.
        let opener = |k: u64| if k < full { 1 << k.ilog2() } else { k - k % full };
        let rule = (axes.pool.into()..=axes.packets.into())
            .find(|&k| opener(k) != k)
            .map(|k| Deadlock { waiter: k, awaited: opener(k) });
        assert_eq!(run(axes).err(), rule, "{axes:?}");
        hangs += usize::from(rule.is_some());
    }
    assert!((RANDOM_CASES / 10..RANDOM_CASES * 9 / 10).contains(&hangs), "{hangs}");
}

#[test]
fn only_expected_hangs_happen_under_any_schedule() {
    for (i, axes) in random_cases().enumerate().take(RANDOM_CASES / 10) {
        for (&policy, &schedule) in iproduct!(Policy::ALL, Schedule::ALL) {
            let (launches, profiling) = (1 + i as u32 % 4, i % 7 != 0);
            let axes = Axes { policy, schedule, launches, profiling, ..axes };
            let expected = Settings::new(axes).unwrap().hang_is_expected();
            assert!(run(axes).is_ok() || expected, "{axes:?}");
        }
    }
}

#[test]
fn a_stalled_device_never_hangs_in_one_launch() {
    for (&policy, axes) in iproduct!(Policy::ALL, Vec::from_iter(random_cases().take(300))) {
        let axes = Axes { policy, schedule: Schedule::Stalled, ..axes };
        assert!(run(axes).is_ok(), "{axes:?}");
    }
}

#[test]
fn batches_double_until_a_backlog_builds() {
    let doorbells = |schedule| run(Axes { schedule, ..Axes::default() }).unwrap().doorbells;
    // 1 + 2 + ... + 256 = 511, then 256 and 233.
    assert_eq!(doorbells(Schedule::Eager), 11);
    // 1 + 2 + ... + 16 = 31, then three of 256 and 201.
    assert_eq!(doorbells(Schedule::Stalled), 9);
}

#[test]
fn blocking_on_a_slow_device_counts_as_a_wait() {
    let waits = |schedule| run(Axes { schedule, ..axes(BusyOnly, 8, 1, 1000) }).unwrap().waits;
    assert_eq!(waits(Schedule::Eager), 0);
    assert!(waits(Schedule::Random) > 0);
}

#[test]
fn a_synchronise_between_launches_stops_the_leak() {
    let mut submitter = submitter(axes(Uncollected, 64, 256, 1000));
    (0..10).for_each(|_| submitter.run(|_| {}).unwrap());
    assert_eq!(submitter.counters().ring_size, 1001);
}

#[test]
fn a_reset_repeats_the_run_even_after_a_deadlock() {
    for &policy in Policy::ALL {
        let mut submitter =
            submitter(Axes { policy, schedule: Schedule::Random, ..Axes::default() });
        let first = (submitter.run(|_| {}), submitter.counters());
        submitter.reset().unwrap();
        assert_eq!((submitter.run(|_| {}), submitter.counters()), first);
    }
}

#[test]
fn a_pool_for_each_launch_costs_signals_unless_it_is_recycled() {
    let cases = [
        (SingleSignal, Schedule::Eager, 257, 257),
        (PerLaunch, Schedule::Eager, 1000, 10_000),
        (PerLaunchRecycled, Schedule::Eager, 1000, 1000),
        // No launch finishes in time to leave its pool to another.
        (PerLaunchRecycled, Schedule::Stalled, 10_000, 10_000),
    ];
    for (policy, schedule, held, created) in cases {
        let counters = run(Axes { policy, schedule, launches: 10, ..Axes::default() }).unwrap();
        assert_eq!((counters.ring_size, counters.signals_created), (held, created), "{policy}");
        assert!(policy.has_ring() || counters.waits == 0);
    }
}

#[test]
fn a_launch_that_wraps_the_ring_and_finishes_would_finish_at_any_length() {
    let sizes = (1..=20).chain([31, 32, 33, 64, 65, 100, 129, 256, 257]);
    let mut hidden_by_short_launches = 0;
    for (&policy, pool, batch) in iproduct!(Policy::ALL, sizes.clone(), sizes) {
        let hangs = |packets| run(axes(policy, pool, batch, packets)).is_err();
        let key = Settings::new(axes(policy, pool, batch, 1)).unwrap().to_key(Key::default());
        assert_eq!(key.wraps_ring(), !policy.has_ring());
        let enough = key.packets_to_wrap_ring().unwrap_or(1) as u32;
        assert_eq!(hangs(enough), hangs(10 * enough), "{key}");
        hidden_by_short_launches += usize::from(hangs(enough) && !hangs(pool + batch));
    }
    assert!(hidden_by_short_launches > 0);
}
