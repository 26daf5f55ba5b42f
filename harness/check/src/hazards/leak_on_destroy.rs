use crate::context::Context;
use crate::finding::{Finding, Outcome};
use crate::hazard::{Hazard, Heap, Method};
use crate::table::{Mark, Table};
use crate::threads::on_new_thread;
use tidbench_child::doing;
use tidbench_heap::count;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "leak-on-destroy",
    "Memory is left after a table is destroyed, and grows with each table",
    Method::Calls(run),
)
.on(Heap::Metered);

/// Tables alive at once, which one short-lived thread uses.
const BATCH: usize = 8;
/// Each spell has twice as many batches as the one before, so that growth by doubling shows in each.
/// A pool or a cache is taken to be bounded if it has stopped growing by the last spell.
const FIRST_SPELL: usize = 8;
/// A pass takes at least this spell, and a fault at least the next, however slow the table.
const PASSING_SPELL: usize = 32;
const FAILING_SPELL: usize = 256;
const LAST_SPELL: usize = 1024;
/// Less than a pointer for each table.
const TOLERATED_BYTES: u64 = 6;
/// A leak is beyond doubt at this size.
const MOST_BYTES: u64 = 256 << 20;

/// Enough to make a table grow more than once, and reach a second chunk or level.
const DENSE_IDS: Id = 72;
/// One table in each full batch also grows past the usual starting capacities.
const MANY_IDS: Id = 4200;
const FAR_IDS: [Id; 3] = [300, 4100, 1 << 48];

fn run(context: &Context) -> Outcome<String> {
    context.needs_many_tables()?;
    context.stay_on_one_core();
    let meter = context.meter();
    let growth = |batches: usize, size| -> Outcome<u64> {
        doing(format_args!("filling and destroying {} tables", batches * size));
        // How much a pool keeps can depend on the last batch, so both readings follow one of this size.
        batch(context, size)?;
        let before = meter.read()?.bytes;
        (0..batches).try_for_each(|_| batch(context, size))?;
        Ok(meter.read()?.bytes.saturating_sub(before))
    };
    let (mut spell, mut tables) = (FIRST_SPELL, 0);
    loop {
        // What a table keeps for each thread that has exited is the question of `bounded-churn`.
        let (of_threads, of_both) = (growth(spell, 1)?, growth(spell, BATCH)?);
        let each = of_both.saturating_sub(of_threads) / (spell * (BATCH - 1)) as u64;
        tables += (spell + 1) * (BATCH + 1);
        if each <= TOLERATED_BYTES && spell >= PASSING_SPELL {
            context.answers.overlook_refusals();
            return Ok(format!("memory had stopped growing after {tables} tables"));
        } else if spell == LAST_SPELL
            || each > TOLERATED_BYTES && of_both > MOST_BYTES
            || spell >= FAILING_SPELL && context.elapsed() > context.effort.time_cap / 8
        {
            return Err(Finding::Wrong(format!(
                "each destroyed table leaves {each} bytes, and still does after {tables} tables"
            )));
        }
        spell *= 2;
    }
}

fn batch(context: &Context, size: usize) -> Outcome {
    let make =
        |own_slots: bool| count(|| if own_slots { context.own_table() } else { context.table() });
    let tables = Vec::from_iter((0..size).map(|_| {
        (context.claims.has_own_call.then(|| make(true)), context.claims.by_id.then(|| make(false)))
    }));
    let use_all = |first: Id| {
        for (own, by_id) in &tables {
            count(|| own.as_ref().map(|table| table.own(Mark::nth(0))));
            count(|| by_id.as_ref().map(|table| fill(context, table, first)));
        }
        Ok(())
    };
    use_all(0)?;
    on_new_thread(|| use_all(1))?;
    if let Some((_, Some(table))) = tables.get(BATCH - 1) {
        count(|| (0..MANY_IDS).for_each(|id| _ = table.set(id, Mark::nth(0))));
    }
    tables.into_iter().for_each(|pair| count(|| drop(pair)));
    Ok(())
}

/// Sets every other id, overwrites some and clears some.
fn fill(context: &Context, table: &Table, first: Id) {
    let far = FAR_IDS
        .into_iter()
        .filter(|&id| first == 0 && (id < 1 << 20 || !context.claims.fills_gaps));
    for id in (first..DENSE_IDS).step_by(2).chain(far).chain([first]) {
        table.set(id, Mark::nth(0));
    }
    for id in (first + 2..DENSE_IDS).step_by(6).filter(|_| context.claims.remove) {
        table.clear(id);
    }
}
