use crate::context::Context;
use crate::finding::{Outcome, ensure, needs};
use crate::hazard::{Hazard, Method};
use crate::table::{Mark, Table, or_nothing};
use std::cell::Cell;
use tidbench_child::doing;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "reentrant-creation",
    "An initialiser or a visitor that uses its own table hangs or corrupts it",
    Method::Calls(run),
);

/// Enough to make the table grow under the outer call.
const INNER: Id = 600;

fn mark(id: Id) -> Mark {
    Mark::nth(id as usize)
}

fn run(context: &Context) -> Outcome<String> {
    needs(context.claims.reentrant, "the table does not promise that its callbacks may use it")?;
    doing(format_args!("an initialiser creates its thread's own slot"));
    let table = context.own_table();
    agree(|init| table.own_with(init).map(|held| held.mark))?;
    if context.claims.by_id {
        by_id(context, &context.table())?;
    }
    Ok("initialisers and visitors can look up, create and grow".into())
}

/// Has an initialiser create the slot that it is itself for.
fn agree(create: impl Fn(&dyn Fn() -> Mark) -> Option<Mark>) -> Outcome {
    let inner = Cell::new(None);
    let outer = create(&|| {
        inner.set(create(&|| mark(1)));
        mark(2)
    });
    ensure!(
        inner.get() == outer,
        "an initialiser got {} for its own slot, and its caller {}",
        or_nothing(inner.get()),
        or_nothing(outer)
    );
    Ok(())
}

fn by_id(context: &Context, table: &Table) -> Outcome {
    let create =
        |ids: std::ops::Range<Id>| ids.filter(|&id| table.set(id, mark(id)).is_some()).collect();
    let created = Cell::new(Vec::new());
    doing(format_args!("the initialiser of id 0 looks it up and creates {INNER} others"));
    let outer = table.set_with(0, &|| {
        table.get(0);
        created.set(create(1..INNER));
        mark(0)
    });
    let mut all = created.take();
    all.extend(outer.map(|_| 0));
    if context.claims.visit {
        doing(format_args!("a visitor creates {INNER} ids"));
        let mut more = Some(INNER..2 * INNER);
        table.each(|_, _| all.extend(more.take().map(create).unwrap_or_default()));
    }
    for id in all {
        let found = table.get(id);
        ensure!(
            found == Some(mark(id)),
            "id {id} holds {} after creation within a callback",
            or_nothing(found)
        );
    }
    doing(format_args!("an initialiser creates its own id"));
    agree(|init| table.set_with(2 * INNER, init).map(|held| held.mark))
}
