use crate::context::Context;
use crate::finding::{Outcome, ensure_property, needs};
use crate::hazard::{Hazard, Heap, Method};
use crate::table::{Mark, Table, find_words};
use crate::threads::{take_slot, with_crowd};
use itertools::Itertools;
use tidbench_child::doing;
use tidstore::Id;

// Quarantine's guards would pad what `malloc` packs.
pub(super) const HAZARD: Hazard = Hazard::property(
    "no-false-sharing",
    "No two threads' own slots lie in one cache line",
    Method::Calls(run),
)
.on(Heap::Plain);

const LINE: usize = 64;
const THREADS: usize = 40;

fn run(context: &Context) -> Outcome<String> {
    let table = context.own_table();
    let (slots, whose) = match context.claims.has_own_call {
        true => (own_slots(&table)?, "threads"),
        false => (words_set(&table)?, "ids"),
    };
    needs(slots.len() > 1, "the words that threads write could not be found")?;
    let by_address = slots.iter().sorted_by_key(|(_, address)| address);
    for ((first, low), (second, high)) in by_address.tuple_windows() {
        ensure_property!(
            first == second || low / LINE != high / LINE,
            "the slots of {whose} {first} and {second} lie {} bytes apart in one {LINE}-byte line",
            high - low
        );
    }
    Ok(format!(
        "the slots of {} neighbouring {whose} lie in different {LINE}-byte lines",
        slots.len()
    ))
}

fn own_slots(table: &Table) -> Outcome<Vec<(usize, usize)>> {
    doing(format_args!("{THREADS} threads take their slots"));
    // A second look while all are alive finds where a table that moves its values has left them.
    let slots = std::sync::Mutex::new(Vec::new());
    let arrive = |thread| take_slot(table, Mark::nth(thread)).map(|_| thread);
    with_crowd(
        [None; THREADS],
        arrive,
        |_| Ok(()),
        |thread| {
            let address = table.own(Mark::nth(thread)).and_then(|held| held.address);
            slots
                .lock()
                .expect("a panic ends the process")
                .extend(address.map(|address| (thread, address)));
            Ok(())
        },
    )?;
    Ok(slots.into_inner().expect("a panic ends the process"))
}

/// Where `set` writes for each id: the words that hold one value for it, and then the next.
fn words_set(table: &Table) -> Outcome<Vec<(usize, usize)>> {
    doing(format_args!("looking for the words that `set` writes"));
    let locate = |first: usize| {
        (0..THREADS).for_each(|id| _ = table.set(id as Id, Mark::nth(first + id)));
        find_words(|mark| mark.number()?.checked_sub(first).filter(|&id| id < THREADS))
    };
    let (before, after) = (locate(1)?, locate(1 + THREADS)?);
    Ok(after.into_iter().filter(|word| before.contains(word)).collect())
}
