//! How much memory the process has after threads and tables come and go. One test, as it measures the
//! whole process. The sanitizers keep memory of their own.
#![cfg(not(any(loom, asan, tsan)))]

use tidstore::{Id, Ids, Recycled, Unique};
use tidstore_adaptive::{Table, table, table_with_ids};

const THREADS: usize = 5000;
const TABLES: usize = 4;

fn resident_bytes() -> usize {
    let rollup = std::fs::read_to_string("/proc/self/smaps_rollup").unwrap();
    let line = rollup.lines().find(|line| line.starts_with("Anonymous:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() << 10
}

/// What each short thread adds to each table of one-word values.
fn bytes_per_value<I: Ids>() -> usize {
    let tables: [Table<u64, I>; TABLES] = std::array::from_fn(|_| table_with_ids());
    let use_all = || tables.iter().all(|table| table.own(|| 0).is_ok());
    let short_thread = || std::thread::scope(|scope| assert!(scope.spawn(use_all).join().unwrap()));
    short_thread();
    let before = resident_bytes();
    (0..THREADS).for_each(|_| short_thread());
    resident_bytes().saturating_sub(before) / THREADS / TABLES
}

/// Creates scattered ids until one of them has brought in much of a new map, and stops there.
fn stopped_in_mid_move() -> (Table<()>, Id) {
    let (table, mut count) = (table(), 100_000);
    table.fill((0..count).map(scattered), |_| ()).unwrap();
    loop {
        let before = resident_bytes();
        table.fill((count..count + 100).map(scattered), |_| ()).unwrap();
        count += 100;
        if resident_bytes() > before + (1 << 20) {
            return (table, count);
        }
    }
}

fn scattered(n: Id) -> Id {
    (n + 1) << 32
}

/// A map is at least 44% full, so an id takes at most 37 bytes, and a byte more for its empty value.
fn reading_ends_a_move(read: impl Fn(&Table<()>)) {
    let before = resident_bytes();
    let (table, count) = stopped_in_mid_move();
    read(&table);
    let per_id = resident_bytes().saturating_sub(before) / count as usize;
    assert!(table.get(scattered(count - 1)).is_some());
    assert!((30..45).contains(&per_id), "{per_id} bytes for each of {count} ids");
}

#[test]
fn memory_follows_the_values_and_goes_back_with_their_table() {
    assert_eq!(bytes_per_value::<Recycled>(), 0);
    let kept = bytes_per_value::<Unique>();
    assert!((8..=48).contains(&kept), "{kept} bytes for each value of an exited thread");

    let before = resident_bytes();
    let large = table::<[Id; 4]>();
    large.fill((0..300_000).flat_map(|n| [n, n << 32]), |id| [id; 4]).unwrap();
    assert!(resident_bytes() > before + (20 << 20));
    drop(large);
    let left = resident_bytes().saturating_sub(before);
    assert!(left < 2 << 20, "{left} bytes are left");

    reading_ends_a_move(|table| (0..2000).for_each(|_| assert!(table.get(scattered(0)).is_some())));
    reading_ends_a_move(|table| table.for_each(|_, ()| ()));
}
