//! One thread stores to its own slot in each of many tables. This is built into the program, and also as
//! a library that the program loads.

#[path = "rounds.rs"]
pub mod rounds;
#[path = "tables.rs"]
pub mod tables;

use rounds::{interleave, typical};
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use tables::{Adaptive, Counters, Local, Peer};

/// A hot pass repeats the tables until it has about this many lookups.
const HOT_LOOKUPS: usize = 20_000;
/// A cold pass follows a walk over this much memory, which empties the first two levels of cache.
const EVICTING_BYTES: usize = 8 << 20;
const ROUNDS: usize = 201;

/// The time for each lookup, in nanoseconds.
#[repr(C)]
pub struct Times {
    pub peer: f64,
    pub local: f64,
    pub adaptive: f64,
    pub floor: f64,
}

/// How a cell of the grid is run.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Cell {
    pub tables: usize,
    pub cold: bool,
    /// Each lookup is in a function of its own, so the compiler cannot share any work between lookups.
    pub called: bool,
    pub seed: u64,
}

/// Four lookups a turn. With one, the loop's own jump and where it falls in a cache line would decide the
/// time of every table.
#[inline(never)]
fn store_in_each<T: Counters>(tables: &[&T], mark: u64) {
    let (turns, rest) = tables.as_chunks();
    for [first, second, third, fourth] in turns {
        first.own().store(mark, Relaxed);
        second.own().store(mark, Relaxed);
        third.own().store(mark, Relaxed);
        fourth.own().store(mark, Relaxed);
    }
    rest.iter().for_each(|table| table.own().store(mark, Relaxed));
}

#[inline(never)]
fn store_by_calls<T: Counters>(tables: &[&T], mark: u64) {
    #[inline(never)]
    fn store<T: Counters>(table: &T, mark: u64) {
        table.own().store(mark, Relaxed);
    }
    tables.iter().for_each(|table| store(*table, mark));
}

/// Gives `then` a function that times one pass, less the clock's own time.
fn with_pass<T: Counters, R>(cell: Cell, then: impl FnOnce(&mut dyn FnMut() -> f64) -> R) -> R {
    let tables = Vec::from_iter((0..cell.tables).map(|_| T::new()));
    let mut order = Vec::from_iter(&tables);
    store_in_each(&order, 0);
    fastrand::Rng::with_seed(cell.seed).shuffle(&mut order);
    let order = order.repeat(if cell.cold { 1 } else { HOT_LOOKUPS.div_ceil(cell.tables) });
    let store = if cell.called { store_by_calls } else { store_in_each };
    let (evicting, mut mark) = (vec![1u8; EVICTING_BYTES], 0);
    let result = then(&mut || {
        mark += 1;
        if cell.cold {
            black_box(black_box(&evicting).iter().step_by(64).fold(0, |all, byte| all ^ byte));
        } else {
            store(&order, mark);
        }
        let [_, before, start] = [(); 3].map(|()| Instant::now());
        store(black_box(&order), mark);
        (start.elapsed().as_nanos() as f64 - (start - before).as_nanos() as f64)
            / order.len() as f64
    });
    assert!(tables.iter().all(|table| table.total() == mark), "a store was lost");
    result
}

#[unsafe(no_mangle)]
pub extern "C" fn time_cell(cell: Cell) -> Times {
    let results = with_pass::<Peer, _>(cell, |peer| {
        with_pass::<Local, _>(cell, |local| {
            with_pass::<Adaptive, _>(cell, |adaptive| {
                with_pass::<AtomicU64, _>(cell, |floor| {
                    interleave(ROUNDS, &mut [peer, local, adaptive, floor])
                })
            })
        })
    });
    let mut times = results.into_iter().map(typical);
    let [peer, local, adaptive, floor] = [(); 4].map(|()| times.next().expect("there are four"));
    Times { peer, local, adaptive, floor }
}
