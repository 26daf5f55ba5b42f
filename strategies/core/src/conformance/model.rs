//! Seeded random operations, against an ordered map.

use crate::{Id, Strategy, Table};
use proptest::prelude::{Just, Strategy as Generator, any};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use proptest::{collection::vec, prop_assert_eq, prop_oneof};
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
enum Step {
    Get(Id),
    Create { first: Id, count: Id, stride: Id },
    Take { first: Id, count: Id, stride: Id },
    Drain,
}

fn steps() -> impl Generator<Value = Vec<Step>> {
    let id = prop_oneof![4 => 0..40u64, 2 => 4000..4200u64, 1 => 0..1u64 << 17, 1 => any::<Id>(), 1 => Id::MAX - 9..];
    let run = (
        id.clone(),
        prop_oneof![1..4u64, 1..300u64],
        prop_oneof![3 => Just(1), 1 => Just(Id::MAX), 1 => Just(64), 1 => Just(1 << 32)],
    );
    let step = prop_oneof![
        10 => id.prop_map(Step::Get),
        20 => run.clone().prop_map(|(first, count, stride)| Step::Create { first, count, stride }),
        10 => run.prop_map(|(first, count, stride)| Step::Take { first, count, stride }),
        1 => Just(Step::Drain),
    ];
    vec(step, 1..60)
}

/// After every step, lookups and a visit agree with the map.
pub fn random_operations_match_a_map<S: Strategy>() {
    let config = Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let run = |first: Id, count: Id, stride: Id| {
        (0..count).map(move |n| first.wrapping_add(n.wrapping_mul(stride)))
    };
    let outcome = TestRunner::new(config).run(&steps(), |steps| {
        let (mut table, mut map) = (Table::<(Id, usize), S>::new(), BTreeMap::new());
        for (time, step) in steps.into_iter().enumerate() {
            match step {
                Step::Get(id) => prop_assert_eq!(table.get(id), map.get(&id)),
                Step::Create { first, count, stride } => {
                    for id in run(first, count, stride) {
                        let expected =
                            (id <= S::MAX_ID).then(|| &*map.entry(id).or_insert((id, time)));
                        prop_assert_eq!(table.get_or_create(id, || (id, time)).ok(), expected);
                    }
                }
                Step::Take { first, count, stride } => {
                    for id in run(first, count, stride) {
                        prop_assert_eq!(table.take(id), map.remove(&id));
                        prop_assert_eq!(table.get(id), None);
                    }
                }
                Step::Drain => {
                    prop_assert_eq!(BTreeMap::from_iter(table.drain()), std::mem::take(&mut map))
                }
            }
            let mut visited = Vec::new();
            table.for_each(|id, &value| visited.push((id, value)));
            visited.sort_unstable();
            prop_assert_eq!(visited, Vec::from_iter(map.clone()));
            for (&id, value) in &map {
                prop_assert_eq!(table.get(id), Some(value));
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|smallest| panic!("{smallest}"));
}
