//! Shows a failed run as a table, with a column for each thread and a row for each thing that happened.

use super::trial::Failure;
use crate::finding::Explanation;
use crate::race::control::{Happening, Pause};
use crate::race::history::Reply;
use crate::race::scenario::{Op, Phase, Scenario};
use crate::symbols::Backtraces;
use itertools::Itertools;

const COLUMN: usize = 26;
/// Threads beyond these share the last column.
const MOST_COLUMNS: usize = 5;
const MOST_ROWS: usize = 48;

fn call(scenario: &Scenario, index: usize) -> String {
    let (step, mark) = (scenario.steps[index], Scenario::mark(index));
    let call = match step.op {
        Op::Create => "create".into(),
        Op::Destroy => "destroy".into(),
        Op::Get(id) => format!("get({id})"),
        Op::Set(id) => format!("set({id}, {mark})"),
        Op::Clear(id) => format!("clear({id})"),
        Op::Visit => "visit".into(),
        Op::Own => "own".into(),
        Op::Prefill => {
            let write = |op: &Op| {
                format!(
                    "{} {}",
                    if matches!(op, Op::Set(_)) { "set" } else { "clear" },
                    op.id().unwrap_or(0)
                )
            };
            match &scenario.prefill[..] {
                [first, second, _, _, .., last] => format!(
                    "{}, {}, ..., {} ({} writes)",
                    write(first),
                    write(second),
                    write(last),
                    scenario.prefill.len()
                ),
                few => few.iter().map(write).join(", "),
            }
        }
        Op::GetPrefilled => "get each of the first ids".into(),
        Op::Exit => "exit".into(),
        Op::Fork => "fork".into(),
    };
    let has_several = scenario.steps.iter().any(|step| step.table > 0 && step.op == Op::Create);
    let table = if has_several && step.op.uses_table() {
        format!("table {}: ", step.table)
    } else {
        String::new()
    };
    format!("{}{table}{call}", if step.phase == Phase::Handler { "handler: " } else { "" })
}

fn result(scenario: &Scenario, index: usize, reply: Reply) -> String {
    match reply {
        Reply::Refused => " -> refused".into(),
        Reply::Visited(count) => format!(" -> {count} visited"),
        Reply::Found(Some(held))
            if held.mark == Scenario::mark(index) && scenario.steps[index].op == Op::Own =>
        {
            format!(" -> empty; stores {}", held.mark)
        }
        Reply::Found(Some(held)) if held.mark == Scenario::mark(index) => String::new(),
        Reply::Found(held) => format!(" -> {}", scenario.describe(held.map(|held| held.mark))),
        Reply::Done => String::new(),
    }
}

pub(super) fn explain(failure: &Failure) -> Explanation {
    let (scenario, backtraces) = (&failure.scenario, Backtraces::read(&failure.stacks));
    let (mut rows, mut preempted_at) = (Vec::<(usize, String)>::new(), Vec::new());
    // The step whose call is on the last row, with no result yet.
    let mut open = None;
    for (number, event) in failure.events.iter().enumerate() {
        let thread = scenario.steps[event.step].thread;
        let row = match event.what {
            Happening::Began => call(scenario, event.step),
            Happening::Ended(reply) if open.take() == Some(event.step) => {
                rows.last_mut()
                    .into_iter()
                    .for_each(|(_, row)| *row += &result(scenario, event.step, reply));
                continue;
            }
            Happening::Ended(reply) => format!(
                "{} ends{}",
                call(scenario, event.step),
                result(scenario, event.step, reply)
            ),
            Happening::Paused(pause) => {
                let place = backtraces.place(&number.to_string());
                let verb = match pause {
                    Pause::Preempted => "is preempted",
                    Pause::Interrupted => "gets a signal",
                    Pause::Blocked => "blocks",
                    Pause::Yielded if place.is_none() => continue,
                    Pause::Yielded => "waits",
                };
                preempted_at.extend(place.clone().filter(|_| pause == Pause::Preempted));
                format!("  {verb}{}", place.map(|place| format!(" in {place}")).unwrap_or_default())
            }
            Happening::InChild => "  (the rest is in the child)".into(),
            Happening::Freed { bytes, .. } if failure.stacks.contains(crate::stacks::MISUSE) => {
                format!("  frees a block of up to {bytes} bytes")
            }
            Happening::Resumed | Happening::Bulk { .. } | Happening::Freed { .. } => continue,
        };
        open = (event.what == Happening::Began).then_some(event.step);
        if rows.last() != Some(&(thread, row.clone())) {
            rows.push((thread, row));
        }
    }
    rows.retain(|(_, row)| !row.is_empty());
    let text = [lay_out(&rows), backtraces.of_the_failure()]
        .iter()
        .filter(|part| !part.is_empty())
        .join("\n\n");
    let cause =
        backtraces.cause().or_else(|| (!preempted_at.is_empty()).then(|| preempted_at.join(", ")));
    Explanation { text, cause }
}

fn lay_out(rows: &[(usize, String)]) -> String {
    let (left_out, rows) = rows.split_at(rows.len().saturating_sub(MOST_ROWS));
    let threads = rows.iter().map(|&(thread, _)| thread).sorted().dedup().collect_vec();
    let column = |thread| {
        threads.iter().position(|&other| other == thread).unwrap_or(0).min(MOST_COLUMNS - 1)
    };
    let is_shared = |column| column == MOST_COLUMNS - 1 && threads.len() > MOST_COLUMNS;
    let heading = |(column, thread)| {
        if is_shared(column) { "other threads".into() } else { format!("thread {thread}") }
    };
    let headings = threads.iter().take(MOST_COLUMNS).enumerate().map(heading);
    let mut lines =
        vec![headings.map(|heading| format!("{heading:COLUMN$}")).join("").trim_end().to_owned()];
    lines.extend((!left_out.is_empty()).then(|| format!("({} earlier steps)", left_out.len())));
    lines.extend(rows.iter().map(|(thread, row)| {
        let who =
            if is_shared(column(*thread)) { format!("thread {thread}: ") } else { String::new() };
        format!("{:indent$}{who}{row}", "", indent = COLUMN * column(*thread))
    }));
    lines.join("\n")
}
