//! The evidence of `compare`: a column for each table, short enough for a pull request.

use super::hazards::outcome;
use super::problems;
use crate::compare::{Group, figure, is_contender};
use crate::document::{Block, Row, Table, headed, list};
use crate::ranking::Contest;
use crate::run::Run;
use crate::scaling::{CAVEAT, COSTS};
use crate::terms::PATTERNS;
use crate::units::unit_of;
use crate::words::{self, count, distinct};
use itertools::Itertools;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::stats::geometric_mean;
use tidbench_results::{Cell, CellKind, Status, Unit};

/// The compared tables, with the recommended one first.
struct Columns<'a> {
    run: &'a Run,
    tables: Vec<&'a str>,
}

/// What belongs beside the recommendation: each table's faults, speed and size in a few rows.
pub fn glance(run: &Run) -> Option<Block> {
    let (columns, groups) = (Columns::new(run), run.groups());
    let contests = Contest::by_workload(&groups);
    let faults = columns.row("faults", |table| columns.faults_in_brief(table));
    let times = contests.iter().map(|contest| {
        columns.row(&contest.workload, |table| columns.mean(contest, table, NS_PER_OP))
    });
    columns.table("", [faults].into_iter().chain(times))
}

pub fn blocks(run: &Run) -> Vec<Block> {
    let (columns, groups) = (Columns::new(run), run.groups());
    let mut blocks = headed("Where each table wins", columns.speed(&Contest::all(&groups)));
    blocks.extend(headed("Faults", columns.faults()));
    blocks.extend(headed("Properties", columns.properties()));
    blocks.extend(headed("Memory", columns.memory(&groups)));
    blocks.extend(headed("Scaling", columns.scaling()));
    let refused = run.measurements().filter(|cell| cell.status == Status::Refused);
    blocks.extend(headed("Refusals", problems::gathered(refused)));
    blocks.extend(headed("Not measured", not_measured(run)));
    blocks
}

fn value_or_status(cell: &Cell, metric: &str) -> String {
    match (figure(cell, metric), cell.status) {
        (Some(figure), _) => unit_of(metric).show(figure.value),
        (None, Status::Ok) => "-".into(),
        (None, status) => status.to_string(),
    }
}

impl<'a> Columns<'a> {
    fn new(run: &'a Run) -> Self {
        let tables = run.cells().filter(|cell| is_contender(cell)).map(|c| c.key.strategy.as_str());
        let pick = run.results.recommended.as_deref();
        Self { run, tables: tables.unique().sorted_by_key(|&name| Some(name) != pick).collect() }
    }

    fn row(&self, label: &str, field: impl Fn(&str) -> String) -> Row {
        let fields = self.tables.iter().map(|table| field(table));
        Row::new([label.to_owned()].into_iter().chain(fields).collect_vec())
    }

    fn table(&self, corner: &str, rows: impl IntoIterator<Item = Row>) -> Option<Block> {
        Table::block([corner].into_iter().chain(self.tables.iter().copied()), rows)
    }

    fn cells_of(&self, table: &str) -> impl Iterator<Item = &'a Cell> + Clone {
        self.run.cells().filter(move |cell| cell.key.strategy == table)
    }

    /// A table's figure over the points of `contest` that all its entrants completed, so that the
    /// figures in a row are of the same points.
    fn mean(&self, contest: &Contest, table: &str, metric: &str) -> String {
        let value = |group: &Group, table: &str| Some(figure(group.cell(table)?, metric)?.value);
        let entrants = contest.entries(metric);
        let is_shared = |g: &&&Group| entrants.iter().all(|e| value(g, e.strategy).is_some());
        let shared = contest.groups.iter().filter(is_shared);
        let cells = contest.groups.iter().filter_map(|group| group.cell(table));
        let problem = cells.map(|cell| cell.status).filter(|&status| status != Status::Ok).min();
        match (geometric_mean(shared.filter_map(|group| value(group, table))), problem) {
            (Some(mean), None) => unit_of(metric).show(mean),
            (Some(mean), Some(status)) => format!("{}, some {status}", unit_of(metric).show(mean)),
            (None, status) => status.map_or("-".into(), |status| status.to_string()),
        }
    }

    fn faults_in_brief(&self, table: &str) -> String {
        let hazards = || self.cells_of(table).filter(|cell| cell.kind() == CellKind::Hazard);
        let faults = self.cells_of(table).filter(|c| c.is_fault() && c.same_cause_as.is_none());
        let faults = faults.map(|cell| &cell.key.workload).unique().count();
        match hazards().filter(|cell| cell.status.is_judged()).count() {
            _ if faults > 0 => format!("{faults} FOUND"),
            judged if judged == 0 || hazards().any(Cell::is_unjudged) => "not judged".into(),
            judged => format!("none in {}", count(judged, "hazard")),
        }
    }

    fn speed(&self, contests: &[Contest]) -> Vec<Block> {
        let rows = contests.iter().map(|contest| {
            let mut row = self.row(&contest.place(), |table| self.mean(contest, table, NS_PER_OP));
            let entries = contest.entries(NS_PER_OP);
            let lead = match entries.as_slice() {
                [first, next, ..] if first.cells.len() == next.cells.len() => {
                    contest.ratio(next.strategy, first.strategy, NS_PER_OP)
                }
                _ => None,
            };
            row.fields.push(match (contest.winners(&entries, NS_PER_OP).as_slice(), lead) {
                ([winner], Some(lead)) => format!("{winner}, by {}", Unit::Ratio.show(lead.value)),
                ([winner], None) => format!("{winner}, which completed most"),
                ([], _) => String::new(),
                _ => "tie".into(),
            });
            row
        });
        let header = ["work"].into_iter().chain(self.tables.iter().copied()).chain(["winner"]);
        let key = "Times are per operation, as geometric means over the sizes and thread counts \
            that the tables have in common. A tie means that the paired 95% interval holds 1.";
        Table::block(header, rows).into_iter().flat_map(|t| [t, Block::Text(key.into())]).collect()
    }

    fn faults(&self) -> Vec<Block> {
        let faults = self.run.cells().filter(|c| c.is_fault() && c.same_cause_as.is_none());
        let summaries = self.tables.iter().map(|t| format!("{t}: {}.", self.faults_in_brief(t)));
        list(summaries).into_iter().chain(problems::gathered(faults)).collect()
    }

    fn properties(&self) -> Option<Block> {
        let properties = self.run.cells().filter(|cell| cell.kind() == CellKind::Property);
        let rows = properties.map(|cell| &cell.key.workload).unique().map(|property| {
            self.row(property, |table| {
                let cell = self.cells_of(table).find(|cell| &cell.key.workload == property);
                cell.map_or("-".into(), outcome)
            })
        });
        self.table("property", rows)
    }

    fn memory(&self, groups: &[Group]) -> Option<Block> {
        let lookups = groups.iter().filter(|group| {
            group.key.workload == "lookup"
                && group.key.threads == Some(1)
                && group.best(BYTES, is_contender).is_some()
        });
        let label = |group: &Group| {
            let ids = count(group.key.ids.unwrap_or(1) as usize, "id");
            format!("{}, {ids}", words::pattern(&group.key))
        };
        let rows = lookups.unique_by(|group| label(group)).map(|group| {
            let bytes = |table: &str| Some(value_or_status(group.cell(table)?, BYTES));
            self.row(&label(group), |table| bytes(table).unwrap_or_default())
        });
        self.table("filled with", rows)
    }

    fn scaling(&self) -> Vec<Block> {
        let rows = COSTS.iter().filter_map(|cost| {
            let (_, cells) = cost.curve(self.run)?;
            let (least, most) = cells.iter().filter_map(|c| c.key.ids).minmax().into_option()?;
            let rows = [least, most].map(|threads| {
                let label =
                    format!("{}, {}", cost.title.to_lowercase(), count(threads as usize, "thread"));
                self.row(&label, |table| {
                    let mut cells = cells.iter().filter(|cell| cell.key.strategy == table);
                    let cell = cells.find(|cell| cell.key.ids == Some(threads));
                    cell.map_or("-".into(), |cell| value_or_status(cell, cost.metric))
                })
            });
            Some(rows)
        });
        let table = self.table("cost", rows.flatten());
        table.into_iter().flat_map(|table| [table, Block::Text(CAVEAT.into())]).collect()
    }
}

fn not_measured(run: &Run) -> Vec<Block> {
    let is_missing = |cell: &&Cell| {
        let is_unsupported = cell.status == Status::Unsupported && cell.kind() == CellKind::Timing;
        is_contender(cell) && is_unsupported || cell.is_unjudged()
    };
    let mut blocks = problems::gathered(run.cells().filter(is_missing));
    let was_run = |name| run.measurements().any(|cell| cell.key.pattern.as_deref() == Some(name));
    let patterns = distinct(PATTERNS.iter().map(|(name, _)| *name).filter(|name| !was_run(name)));
    let cores = count(run.results.machine.cores as usize, "core");
    let limits = [
        (!patterns.is_empty()).then(|| format!("The id patterns {patterns}.")),
        Some(format!("Contention among more than {cores}.")),
        Some("Your program's own mix of calls. These loops are hot, and do nothing else.".into()),
    ];
    blocks.extend(list(limits.into_iter().flatten()));
    blocks
}
