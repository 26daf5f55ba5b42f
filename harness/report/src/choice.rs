//! Which table to take. `compare` and `advise` both decide by this rule.

use crate::compare::{self, Group, figure, is_contender};
use crate::words::{self, distinct};
use itertools::Itertools;
use std::collections::BTreeMap;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::stats::geometric_mean;
use tidbench_results::{Cell, CellKind, Status, Unit};

/// A thread reaches its slot all the time and creates it once, so only these workloads decide.
const DECIDING: [&str; 2] = ["own", "lookup"];
/// Tables within this factor of the fastest are as good as it, since runs differ by nearly as much.
const AS_FAST: f64 = 1.15;

/// What the user asks of a table, beyond having no fault.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wishes {
    /// The most memory that one table may hold.
    pub max_bytes: Option<u64>,
    /// Whether a table that has only own slots is ruled out.
    pub needs_access_by_id: bool,
}

/// The table to take, and why.
#[derive(Debug)]
pub struct Choice {
    /// `None` if every table was ruled out.
    pub table: Option<String>,
    /// Sentences: first the margin, and then why each other table lost.
    pub reasons: Vec<String>,
}

/// A table's cells.
struct Candidate<'a> {
    name: &'a str,
    cells: Vec<&'a Cell>,
    /// The timing cells that count. Where a trace was replayed, only its cells do.
    counted: Vec<&'a Cell>,
}

impl<'a> Candidate<'a> {
    /// The cells whose ids or threads it could not take.
    fn limits(&self) -> impl Iterator<Item = &'a Cell> {
        let offers = |workload: &str| {
            let ran = |cell: &&Cell| cell.key.workload == workload && cell.status.is_judged();
            workload == "own" || self.cells.iter().any(ran)
        };
        self.counted.iter().copied().filter(move |cell| match cell.status {
            Status::Refused => true,
            Status::Unsupported => offers(&cell.key.workload),
            _ => false,
        })
    }

    /// The most that it held in `lookup`, or in `own` if it has no access by id.
    fn most_bytes(&self) -> Option<f64> {
        ["lookup", "own"].into_iter().find_map(|workload| {
            let cells = self.counted.iter().filter(|cell| cell.key.workload == workload);
            let single = cells.filter(|cell| decides(cell) && cell.key.tables.is_none());
            single.filter_map(|cell| cell.value(BYTES)).max_by(f64::total_cmp)
        })
    }

    fn why_ruled_out(&self, wishes: Wishes) -> Option<String> {
        let named = |wanted: &dyn Fn(&Cell) -> bool| {
            let cells = self.cells.iter().filter(|cell| wanted(cell));
            Some(distinct(cells.map(|cell| &cell.key.workload))).filter(|names| !names.is_empty())
        };
        let is_property = |cell: &Cell| cell.kind() == CellKind::Property;
        if let Some(faults) = named(&|cell| cell.is_fault() && !is_property(cell)) {
            return Some(format!("faulty in {faults}"));
        }
        if let Some(properties) = named(&Cell::is_fault) {
            return Some(format!("fails {properties}"));
        }
        if let Some(hazards) = named(&|cell| cell.is_unjudged() && cell.kind() == CellKind::Hazard)
        {
            return Some(format!("not judged for {hazards}"));
        }
        if let Some(cell) = self.limits().find(|cell| cell.key.scheme.is_some()) {
            return Some(format!("{} with {} ids", cell.status, cell.key.scheme.as_ref()?));
        }
        let is_unsupported = |cell: &&Cell| cell.status == Status::Unsupported;
        if wishes.needs_access_by_id && self.counted.iter().any(is_unsupported) {
            return Some("no access by id".into());
        }
        let bytes = self.most_bytes().zip(wishes.max_bytes);
        bytes.is_some_and(|(held, most)| held > most as f64).then(|| "over the memory limit".into())
    }
}

fn decides(cell: &Cell) -> bool {
    DECIDING.contains(&cell.key.workload.as_str()) && !cell.oversubscribed
}

/// The deciding points that every one of some tables completed.
struct SharedPoints<'g, 'a>(Vec<&'g Group<'a>>);

impl<'g, 'a> SharedPoints<'g, 'a> {
    fn new(groups: &'g [Group<'a>], tables: &[&str], metric: &str) -> Self {
        let has =
            |group: &Group, table| group.cell(table).and_then(|c| figure(c, metric)).is_some();
        Self(groups.iter().filter(|group| tables.iter().all(|table| has(group, table))).collect())
    }

    fn mean(&self, table: &str, metric: &str) -> Option<f64> {
        geometric_mean(self.0.iter().filter_map(|group| group.cell(table)?.value(metric)))
    }

    /// How `table` compares with `other` in time.
    fn margin(&self, table: &str, other: &str) -> Option<String> {
        let pairs = self.0.iter().filter_map(|group| group.cell(other).zip(group.cell(table)));
        Some(compare::as_fast_as(other, &compare::ratio(pairs, NS_PER_OP)?))
    }
}

/// Of the tables with no fault that took the most ids and threads, the smallest of the fastest.
pub fn choose(cells: &[Cell], wishes: Wishes) -> Choice {
    let has_trace = cells.iter().any(|cell| cell.key.scheme.is_some());
    let counts =
        |cell: &&Cell| cell.kind() == CellKind::Timing && cell.key.scheme.is_some() == has_trace;
    let tables = cells.iter().filter(|cell| is_contender(cell) && !cell.key.strategy.is_empty());
    let tables = tables.into_group_map_by(|cell| cell.key.strategy.as_str()).into_iter();
    let tables = tables.sorted_by_key(|(name, _)| *name).map(|(name, cells)| Candidate {
        name,
        counted: cells.iter().copied().filter(counts).collect(),
        cells,
    });

    let (mut sound, mut ruled_out) = (Vec::new(), BTreeMap::<String, Vec<&str>>::new());
    for table in tables {
        let is_timed = table.counted.iter().any(|c| decides(c) && figure(c, NS_PER_OP).is_some());
        match table.why_ruled_out(wishes).or_else(|| (!is_timed).then(|| "not timed".into())) {
            Some(why) => ruled_out.entry(why).or_default().push(table.name),
            None => sound.push(table),
        }
    }
    let fewest_limits = sound.iter().map(|table| table.limits().count()).min();
    let (finalists, limited): (Vec<_>, Vec<_>) =
        sound.iter().partition(|table| Some(table.limits().count()) == fewest_limits);

    let groups = Group::all(cells.iter().filter(counts).filter(|cell| decides(cell)));
    let (chosen, mut reasons) = match pick(&finalists, &groups) {
        Some((chosen, reasons)) => (Some(chosen), reasons),
        None if finalists.is_empty() => (None, Vec::new()),
        None => (None, vec!["The tables have no point of own or lookup in common.".into()]),
    };
    if let Some(chosen) = chosen {
        reasons.extend(limited.iter().map(|table| passed_over(table, chosen.name, &groups)));
        reasons.extend(limits_in_words(chosen).map(|it| format!("{} {it}.", chosen.name)));
    }
    let ruled_out = ruled_out.iter().map(|(why, names)| (why, names.join(", ")));
    reasons.extend(ruled_out.map(|(why, names)| format!("Ruled out, {why}: {names}.")));
    Choice { table: chosen.map(|table| table.name.into()), reasons }
}

fn pick<'c, 'a>(
    finalists: &[&'c Candidate<'a>],
    groups: &[Group],
) -> Option<(&'c Candidate<'a>, Vec<String>)> {
    let names = finalists.iter().map(|table| table.name).collect_vec();
    let [timed, weighed] = [NS_PER_OP, BYTES].map(|m| SharedPoints::new(groups, &names, m));
    let ranked = finalists.iter().filter_map(|&t| Some((t, timed.mean(t.name, NS_PER_OP)?)));
    let ranked = ranked.sorted_by(|a, b| a.1.total_cmp(&b.1)).collect_vec();
    let &(fastest, least_time) = ranked.first()?;
    let size = |table: &Candidate| weighed.mean(table.name, BYTES).unwrap_or_default();
    let fast = ranked.iter().take_while(|(_, time)| *time <= AS_FAST * least_time);
    let &(chosen, time) = fast.min_by(|a, b| size(a.0).total_cmp(&size(b.0)))?;

    let name = chosen.name;
    let workloads = timed.0.iter().map(|group| &group.key.workload).unique().join(" and ");
    let access = format!("per access in {workloads}");
    let time = Unit::Nanoseconds.show(time);
    let Some(&(next, next_time)) = ranked.iter().find(|(table, _)| table.name != name) else {
        return Some((
            chosen,
            vec![format!("{name} is the only table left. It takes {time} {access}.")],
        ));
    };
    let (margin, next_time) = (timed.margin(name, next.name)?, Unit::Nanoseconds.show(next_time));
    let mut reasons = vec![format!("{name} is {margin}: {time} against {next_time} {access}.")];
    if size(chosen) > 0.0 {
        let share = Unit::Ratio.show(size(chosen) / size(next));
        let why = match name == fastest.name {
            true => "",
            false => ", which decides between tables so close in speed",
        };
        reasons.push(format!("It holds {share} the memory of {}{why}.", next.name));
    }
    Some((chosen, reasons))
}

/// What a table could not take, as in `did not take kernel ids, or 10000 dense ids`.
fn limits_in_words(table: &Candidate) -> Option<String> {
    let patterns = table.limits().into_group_map_by(|cell| words::pattern(&cell.key));
    let limits = patterns.into_iter().sorted_by_key(|(name, _)| name.clone()).map(
        |(name, cells)| match cells.iter().filter_map(|cell| cell.key.ids).min() {
            Some(fewest @ 2..) => format!("{fewest} {name} ids"),
            _ => format!("{name} ids"),
        },
    );
    Some(limits.collect_vec().join(" or "))
        .filter(|l| !l.is_empty())
        .map(|l| format!("did not take {l}"))
}

fn passed_over(table: &Candidate, chosen: &str, groups: &[Group]) -> String {
    let limits = limits_in_words(table).unwrap_or_default();
    let shared = SharedPoints::new(groups, &[table.name, chosen], NS_PER_OP);
    let margin = shared.margin(table.name, chosen);
    let margin = margin.map(|margin| format!(" Where both ran, it is {margin}."));
    format!("{} was passed over because it {limits}.{}", table.name, margin.unwrap_or_default())
}
