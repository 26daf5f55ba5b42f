use crate::context::Context;
use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Heap, Method};
use crate::table::{Mark, Table, or_nothing};
use crate::threads::{builder, join};
use itertools::iproduct;
use std::sync::{RwLock, mpsc};
use std::thread;
use tidbench_child::doing;
use tidstore::Id;

// Freed blocks must be reused at once, so that a new table gets the address of the last.
pub(super) const HAZARD: Hazard = Hazard::fault(
    "address-reuse",
    "A living thread finds what it cached for a destroyed table in a new one at the same address",
    Method::Calls(run),
)
.on(Heap::Plain);

const THREADS: usize = 3;
const TABLES: usize = 200;

#[derive(Clone, Copy)]
enum Task {
    Create,
    /// Finds its slot empty, and stores this.
    Store(Mark),
    Find(Mark),
    Destroy,
}

fn run(context: &Context) -> Outcome<String> {
    context.needs_many_tables()?;
    let kinds = [(context.claims.by_id, false), (context.claims.has_own_call, true)];
    kinds
        .into_iter()
        .filter(|&(applies, _)| applies)
        .try_for_each(|(_, own_slots)| replace_tables(context, own_slots))?;
    context.answers.overlook_refusals();
    Ok(format!("{THREADS} living threads find each of {TABLES} tables in turn empty"))
}

/// The threads live throughout. Each table is made by one, used by some, and destroyed by any.
fn replace_tables(context: &Context, own_slots: bool) -> Outcome {
    let place = RwLock::new(None);
    let perform = |thread: usize, task| {
        let table = || if own_slots { context.own_table() } else { context.table() };
        let mut place = place.write().expect("a panic ends the process");
        match (task, place.as_ref()) {
            (Task::Create, _) => *place = Some(table()),
            (Task::Destroy, _) | (_, None) => *place = None,
            (Task::Store(mark), Some(table)) => {
                return use_slot(table, (!own_slots).then_some(thread as Id), mark, true);
            }
            (Task::Find(mark), Some(table)) => {
                return use_slot(table, (!own_slots).then_some(thread as Id), mark, false);
            }
        }
        Ok(true)
    };
    let (report, reports) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        let (mut orders, mut threads) = (Vec::new(), Vec::new());
        for thread in 0..THREADS {
            let ((order, tasks), report, perform) =
                (mpsc::sync_channel(1), report.clone(), &perform);
            threads.push(builder().spawn_scoped(scope, move || {
                tasks.iter().try_for_each(|task| report.send(perform(thread, task))).is_ok()
            })?);
            orders.push(order);
        }
        let have = |thread: usize, task| {
            orders[thread]
                .send(task)
                .ok()
                .and_then(|()| reports.recv().ok())
                .expect("a panic ends the process")
        };
        let mut rng = context.rng();
        for turn in 0..TABLES {
            doing(format_args!(
                "living threads use table number {}, after destroying the one before",
                turn + 1
            ));
            // A block is most likely to be reused by the thread that freed it.
            let [maker, destroyer] =
                [(); 2].map(|()| if turn < TABLES / 2 { 0 } else { rng.usize(..THREADS) });
            have(maker, Task::Create)?;
            let mut users = Vec::from_iter((0..THREADS).filter(|_| rng.u8(..4) > 0));
            rng.shuffle(&mut users);
            let mark = |thread| Mark::nth(turn * THREADS + thread);
            let mut accepted = [false; THREADS];
            for (task, &thread) in iproduct!([Task::Store, Task::Find], &users) {
                if matches!(task(mark(thread)), Task::Store(_)) || accepted[thread] {
                    accepted[thread] = have(thread, task(mark(thread)))?;
                }
            }
            have(destroyer, Task::Destroy)?;
        }
        drop(orders);
        threads.into_iter().for_each(|thread| _ = join(thread));
        Ok(())
    })
}

/// Says whether the table took the value. With no `id` it is the thread's own slot.
fn use_slot(table: &Table, id: Option<Id>, mark: Mark, is_new: bool) -> Outcome<bool> {
    if let Some(id) = id.filter(|_| is_new) {
        let stale = table.get(id);
        ensure!(
            stale.is_none(),
            "id {id} of a new table held {}, for a thread that had used a destroyed one",
            or_nothing(stale)
        );
        if table.set(id, mark).is_none() {
            return Ok(false);
        }
    }
    let offer = if is_new { mark } else { Mark::nth(usize::MAX) };
    let found = id.map_or_else(|| table.own(offer).map(|held| held.mark), |id| table.get(id));
    ensure!(
        found == Some(mark) || found.is_none() && is_new && id.is_none(),
        "a slot in a new table gave {}, not {mark}, to a thread that had used a destroyed one",
        or_nothing(found)
    );
    Ok(found.is_some())
}
