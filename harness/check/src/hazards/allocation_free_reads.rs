use crate::context::Context;
use crate::finding::{Outcome, ensure_property};
use crate::hazard::{Hazard, Method};
use crate::table::Mark;
use crate::threads::on_new_thread;
use std::fmt::Arguments;
use tidbench_child::doing;
use tidbench_heap::activity;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::property(
    "allocation-free-reads",
    "No read calls malloc, free or mmap, whether it finds a value or not",
    Method::Calls(run),
);

const STORED: Id = 1000;
/// Enough for a cache or a reclamation scheme to do its periodic work.
const REPEATS: usize = 1000;

fn run(context: &Context) -> Outcome<String> {
    if context.claims.by_id {
        context.with_one_table(|| by_id(context))?;
    }
    let table = context.own_table();
    if table.own(Mark::nth(0)).is_some() {
        let again = |_| {
            quiet(format_args!("finding the thread's own slot again"), || table.own(Mark::nth(0)))
        };
        (0..REPEATS).try_for_each(again)?;
    }
    Ok("no allocation in any read".into())
}

fn by_id(context: &Context) -> Outcome {
    let table = context.table();
    quiet(format_args!("get(0) on an empty table"), || table.get(0))?;
    (0..STORED).for_each(|id| _ = table.set(id, Mark::nth(0)));
    let ids = (0..2 * STORED).chain((0..Id::BITS).map(|power| 1 << power));
    let read = |by| {
        ids.clone().try_for_each(|id| quiet(format_args!("get({id}) on {by}"), || table.get(id)))
    };
    read("the writer's thread")?;
    on_new_thread(|| read("a new thread"))
}

fn quiet<R>(what: Arguments, read: impl FnOnce() -> R) -> Outcome {
    doing(format_args!("running {what}"));
    let before = activity();
    read();
    let after = activity();
    ensure_property!(
        after == before,
        "{what} used the allocator, asking for {} bytes",
        after.bytes - before.bytes
    );
    Ok(())
}
