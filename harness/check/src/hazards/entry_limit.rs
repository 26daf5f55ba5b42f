use crate::context::Context;
use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Heap, Method};
use crate::table::{Mark, Table, or_nothing};
use tidbench_child::doing;
use tidstore::Id;

// Guards and poison would take more memory than the entries.
pub(super) const HAZARD: Hazard = Hazard::fault(
    "entry-limit",
    "The table breaks once it holds enough values, up to 2^21",
    Method::Calls(run),
)
.on(Heap::Plain)
.with_slow_calls();

const MOST: usize = (1 << 21) + 24;
/// `entry-counts` requires more than this, so the rest is as time allows.
const REQUIRED: usize = 1 << 12;
const BATCH: usize = 256;

fn run(context: &Context) -> Outcome<String> {
    context.needs_ids()?;
    let table = context.table();
    let (mut count, mut next_review, mut is_full) = (0, REQUIRED + BATCH, false);
    while !is_full && (count < REQUIRED || count < MOST && context.can_go_further()) {
        doing(format_args!("setting id {count} and the next {BATCH}, after all below them"));
        let batch = count..MOST.min(count + BATCH);
        for id in batch {
            is_full = table.set(id as Id, Mark::nth(id)).is_none();
            if is_full {
                break;
            }
            count += 1;
            holds(&table, id, count)?;
        }
        if count >= next_review || count == MOST || is_full {
            review(context, &table, count)?;
            next_review = 4 * (count - BATCH.min(count)) + BATCH;
        }
    }
    doing(format_args!("destroying a table of {count} values"));
    let further = if count < MOST && !is_full {
        format!("; there was no time or memory for all {MOST}")
    } else {
        String::new()
    };
    Ok(format!("right for {count} values{further}"))
}

fn holds(table: &Table, id: usize, count: usize) -> Outcome {
    let found = table.get(id as Id);
    ensure!(
        found == Some(Mark::nth(id)),
        "get({id}) gave {}, not {}, with {count} values in the table",
        or_nothing(found),
        Mark::nth(id)
    );
    Ok(())
}

fn review(context: &Context, table: &Table, count: usize) -> Outcome {
    doing(format_args!("reading back {count} values"));
    (0..count).try_for_each(|id| holds(table, id, count))?;
    if context.claims.visit {
        let (mut is_seen, mut right, mut all) = (vec![false; count], 0, 0_usize);
        table.each(|id, mark| {
            let is_new = is_seen
                .get_mut(id as usize)
                .is_some_and(|is_seen| !std::mem::replace(is_seen, true));
            right += usize::from(is_new && mark == Mark::nth(id as usize));
            all += 1;
        });
        ensure!(
            (right, all) == (count, count),
            "a visit of {count} values gave {all} entries, of which {right} were right"
        );
    }
    Ok(())
}
