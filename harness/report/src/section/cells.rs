//! Cells one by one.

use crate::compare::{self, Group};
use crate::document::{Block, Row, Table, headed};
use crate::run::Run;
use crate::units::unit_of;
use crate::words::{self, count};
use itertools::Itertools;
use tidbench_results::Unit;
use tidbench_results::metric::{self, NS_PER_OP};
use tidbench_results::{Cell, CellKind, Key, Metric, Origin, Status};

/// Every cell of a narrow selection, a table to a workload.
pub fn brief(run: &Run) -> Vec<Block> {
    let groups = run.groups();
    let workloads = groups.iter().chunk_by(|group| words::workload(&group.key));
    let workloads = workloads.into_iter().flat_map(|(name, groups)| {
        let cells = groups.flat_map(fastest_first).collect_vec();
        headed(&format!("{name}: {}", count(cells.len(), "cell")), table(&cells))
    });
    workloads.collect()
}

/// The cells of GPU probes, a table to a probe.
pub fn probes<'a>(cells: impl Iterator<Item = &'a Cell>) -> Vec<Block> {
    let probes = cells.into_group_map_by(|cell| words::workload(&cell.key));
    let probes = probes.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).flat_map(|(name, cells)| {
        let cells = cells.into_iter().map(|cell| (cell, None)).collect_vec();
        headed(&name, table(&cells))
    });
    probes.collect()
}

/// A group's cells, plug-ins before the rest, each with its time over the floor's.
fn fastest_first<'a>(group: &Group<'a>) -> Vec<(&'a Cell, Option<Metric>)> {
    let time = |cell| compare::figure(cell, NS_PER_OP).map_or(f64::INFINITY, |time| time.value);
    let cells = group.cells.iter().copied().sorted_by(|a, b| time(a).total_cmp(&time(b)));
    let cells = cells.sorted_by_key(|cell| cell.origin != Origin::Plugin).map(|cell| {
        let floor = group.floor_for(cell).filter(|_| cell.origin != Origin::Floor);
        (cell, compare::ratio(floor.map(|floor| (cell, floor)), NS_PER_OP))
    });
    cells.collect()
}

/// The names of the metrics that any of `cells` has.
pub fn metric_names<'a>(cells: impl Iterator<Item = &'a Cell>) -> Vec<&'a str> {
    let names = cells.flat_map(|cell| cell.metrics.keys()).map(String::as_str).unique();
    names
        .sorted_by_key(|name| {
            (metric::ALL.iter().position(|known| known.name == *name).unwrap_or(usize::MAX), *name)
        })
        .collect()
}

/// Axes that are the same in every row are said once, above the table.
fn table(cells: &[(&Cell, Option<Metric>)]) -> Vec<Block> {
    let axes = cells.iter().map(|(cell, _)| cell.key.axes()).collect_vec();
    let names = Key::default().axes().map(|(name, _)| name);
    let (same, varying): (Vec<_>, Vec<_>) =
        (0..names.len()).partition(|&axis| axes.iter().map(|axes| &axes[axis].1).all_equal());
    let same = same
        .iter()
        .filter_map(|&axis| Some(format!("{} {}", names[axis], axes[0][axis].1.as_ref()?)));
    let metrics = metric_names(cells.iter().map(|(cell, _)| *cell));

    let header =
        varying.iter().map(|&axis| names[axis]).chain(["strategy", "status", "over floor"]);
    let rows = cells.iter().zip(&axes).map(|((cell, over_floor), axes)| {
        let mut fields =
            varying.iter().map(|&axis| axes[axis].1.clone().unwrap_or_default()).collect_vec();
        fields.extend([
            cell.key.strategy.clone(),
            format!("{}{}", words::status(cell), if cell.oversubscribed { " *" } else { "" }),
            over_floor.iter().map(|ratio| Unit::Ratio.show(ratio.value)).collect(),
        ]);
        let figure =
            |name: &&str| cell.metrics.get(*name).map(|figure| unit_of(name).show(figure.value));
        fields.extend(metrics.iter().map(|name| figure(name).unwrap_or_default()));
        let saw = cell
            .detail
            .clone()
            .filter(|_| cell.kind() == CellKind::Probe && cell.status == Status::Ok);
        fields.push(saw.unwrap_or_default());
        Row::of(&cell.key.strategy, fields)
    });
    let crowded = cells.iter().any(|(cell, _)| cell.oversubscribed);
    let crowded = crowded.then(|| "* marks more threads than cores".to_owned());
    let caption = Some(same.chain(crowded).join(", ")).filter(|caption| !caption.is_empty());
    let table = Table::block(header.chain(metrics.iter().copied()).chain(["detail"]), rows);
    caption.map(Block::Text).into_iter().chain(table).collect()
}
