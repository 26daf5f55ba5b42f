//! Times own slots against `thread_local`. `scripts/own-slots` builds and runs this.
//!
//! Usage: `own-slots grid LIBRARY SEED TABLES...`, `own-slots lives` or `own-slots memory TABLE THREADS`.

mod grid;

use grid::rounds::{interleave, typical};
use grid::tables::{Adaptive, Counters, Local, Peer};
use grid::{Cell, Times};
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Instant;

type TimeCell = extern "C" fn(Cell) -> Times;

/// As many tables as a profiler has.
const TABLES: usize = 40;

fn print_grid(library: &str, seed: u64, sizes: &[usize]) {
    // SAFETY: the library is this program's own grid, and its function has this type.
    let library = unsafe { libloading::Library::new(library) }.expect("the library loads");
    // SAFETY: as above.
    let loaded = *unsafe { library.get::<TimeCell>("time_cell") }.expect("it has the function");
    for called in [false, true] {
        println!("\nLookups {}, in ns:", if called { "in a function each" } else { "in a loop" });
        println!(
            "| in | tables | cache | thread_local | local | ratio | adaptive | ratio | floor |"
        );
        let mut ratios = Vec::new();
        for (place, time_cell) in [("executable", grid::time_cell as TimeCell), ("library", loaded)]
        {
            for (cold, &tables) in
                [false, true].into_iter().flat_map(|cold| sizes.iter().map(move |n| (cold, n)))
            {
                let Times { peer, local, adaptive, floor } =
                    time_cell(Cell { tables, cold, called, seed });
                let (cache, ours) = (
                    if cold { "cold" } else { "hot" },
                    [peer / local, peer / adaptive, peer / floor],
                );
                println!(
                    "| {place} | {tables} | {cache} | {peer:.2} | {local:.2} | {:.2} | {adaptive:.2} | {:.2} | {floor:.2} |",
                    ours[0], ours[1]
                );
                ratios.push(ours);
            }
        }
        let mean = |of: usize| {
            (ratios.iter().map(|ours| ours[of].ln()).sum::<f64>() / ratios.len() as f64).exp()
        };
        println!(
            "Geometric means: local {:.2}, adaptive {:.2}, floor {:.2}",
            mean(0),
            mean(1),
            mean(2)
        );
    }
}

fn nanoseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos() as f64
}

fn count_in_each(tables: &[impl Counters]) {
    tables.iter().for_each(|table| _ = table.own().fetch_add(1, Relaxed));
}

fn on_new_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| scope.spawn(work).join().expect("the thread does not panic"))
}

fn new_tables<T: Counters>(count: usize) -> Vec<T> {
    Vec::from_iter((0..count).map(|_| T::new()))
}

/// A new thread's first call on each of `count` tables.
fn first_calls<T: Counters>(count: usize) -> impl FnMut() -> f64 {
    let tables = new_tables::<T>(count);
    move || on_new_thread(|| nanoseconds(|| count_in_each(&tables)))
}

/// Starting a thread that uses each of `count` tables, and waiting for its exit.
fn whole_life<T: Counters>(count: usize) -> impl FnMut() -> f64 {
    let tables = new_tables::<T>(count);
    move || nanoseconds(|| on_new_thread(|| count_in_each(&tables)))
}

/// Creating, using and dropping `count` tables at a time.
fn short_tables<T: Counters>(count: usize) -> impl FnMut() -> f64 {
    const TURNS: usize = 100;
    let mut tables = Vec::with_capacity(count);
    let mut turn = move || {
        tables.extend((0..count).map(|_| T::new()));
        count_in_each(black_box(&tables));
        tables.clear();
    };
    move || nanoseconds(|| (0..TURNS).for_each(|_| turn())) / (TURNS * count) as f64
}

fn print_lives() {
    println!("\n| work, in ns | tables | thread_local | local | ratio | adaptive | ratio |");
    macro_rules! rows {
        ($($name:literal: $work:ident),+) => {$(
            for count in [1, TABLES] {
                let rivals: &mut [&mut dyn FnMut() -> f64] =
                    &mut [&mut $work::<Peer>(count), &mut $work::<Local>(count), &mut $work::<Adaptive>(count)];
                let times = Vec::from_iter(interleave(2001, rivals).into_iter().map(typical));
                let [peer, local, adaptive] = times[..] else { unreachable!() };
                println!("| {} | {count} | {peer:.0} | {local:.0} | {:.2} | {adaptive:.0} | {:.2} |", $name, peer / local, peer / adaptive);
            }
        )+};
    }
    rows!("a thread's first calls": first_calls, "a thread's whole life": whole_life, "create, use and drop a table": short_tables);
}

fn resident_kib() -> String {
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line =
        status.lines().find(|line| line.starts_with("RssAnon:")).expect("the kernel reports it");
    line.split_whitespace().nth(1).expect("it has a number").into()
}

fn print_memory<T: Counters>(name: &str, threads: u64) {
    let tables = new_tables::<T>(TABLES);
    (0..threads).for_each(|_| on_new_thread(|| count_in_each(&tables)));
    assert!(tables.iter().all(|table| table.total() == threads), "a count was lost");
    let in_use = resident_kib();
    drop(tables);
    println!("| {name} | {threads} | {in_use} | {} |", resident_kib());
}

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let number = |text: &str| text.parse::<u64>().expect("a whole number");
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["grid", library, seed, ref sizes @ ..] => print_grid(
            library,
            number(seed),
            &Vec::from_iter(sizes.iter().map(|size| number(size) as usize)),
        ),
        ["lives"] => print_lives(),
        ["memory", name @ "thread_local", threads] => print_memory::<Peer>(name, number(threads)),
        ["memory", name @ "local", threads] => print_memory::<Local>(name, number(threads)),
        ["memory", name @ "recycled", threads] => print_memory::<Adaptive>(name, number(threads)),
        ["memory", name @ "unique", threads] => {
            print_memory::<Adaptive<tidstore::Unique>>(name, number(threads))
        }
        _ => panic!("run this through scripts/own-slots"),
    }
}
