//! Which ids end up in the array. A visit gives those first and in order, and the map's in no order.
#![cfg(not(loom))]

use tidstore::Id;

/// How many of `ids` are in the array once all have been created.
fn in_array(ids: impl IntoIterator<Item = Id>) -> usize {
    let table = tidstore_adaptive::table();
    table.fill(ids, |_| ()).unwrap();
    let mut visited = Vec::new();
    table.for_each(|id, ()| visited.push(id));
    visited.chunk_by(|a, b| a < b).next().map_or(0, <[Id]>::len)
}

#[test]
fn a_dense_run_gets_the_array_wherever_it_lies_and_whichever_way_it_grows() {
    for first in [0, 77, 4090, 1_000_003, 0x7f3a_5c00_1000, Id::MAX - 3000] {
        let ids = first..first + 3000;
        let outwards =
            (first..first + 1500).rev().zip(first + 1500..ids.end).flat_map(<[Id; 2]>::from);
        assert_eq!(in_array(ids.clone()), 3000, "up from {first}");
        assert_eq!(in_array(ids.rev()), 3000, "down to {first}");
        assert_eq!(in_array(outwards), 3000, "outwards to {first}");
    }
}

#[test]
fn a_few_earlier_ids_do_not_keep_the_array_from_a_run() {
    for first in [0, 2_000_000] {
        assert!(in_array((500_000..500_020).chain(first..first + 3000)) >= 3000, "from {first}");
    }
}

#[test]
fn sparse_ids_get_no_array() {
    assert!(in_array((0..3000).map(|n| 50 * n)) < 10);
}

#[test]
fn kernel_ids_that_wrap_round_end_up_in_one_array() {
    for first in (1000..32_000).step_by(1237) {
        assert_eq!(in_array((first..32_768).chain(300..first)), 32_468, "from {first}");
    }
}
