//! A row for each cell, and a column for each axis and metric.

use crate::Report;
use crate::section::cells::metric_names;
use crate::units::rounded;
use itertools::Itertools;
use tidbench_results::Key;
use tidbench_results::text::printable;

const OUTCOME: [&str; 9] = [
    "origin",
    "status",
    "expected",
    "holds",
    "verdict",
    "modelled",
    "oversubscribed",
    "detail",
    "evidence",
];

pub fn export(report: &Report) -> String {
    let cells = || report.current().flat_map(|run| run.cells());
    let metrics = metric_names(cells());
    let has_interval =
        |name: &str| cells().any(|cell| cell.metrics.get(name).is_some_and(|m| m.low.is_some()));
    let metrics = metrics.into_iter().map(|name| (name, has_interval(name))).collect_vec();

    let axes = Key::default().axes().map(|(name, _)| name);
    let header =
        ["cpu", "cores", "commit", "workload", "strategy"].iter().chain(&axes).chain(&OUTCOME);
    let figures = metrics.iter().flat_map(|&(name, has_interval)| {
        let ends = ["_low", "_high"].into_iter().filter(move |_| has_interval);
        [""].into_iter().chain(ends).map(move |end| text(&format!("{name}{end}")))
    });
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut write = |row: Vec<String>| writer.write_record(row).expect("rows match the header");
    write(header.map(|name| name.to_string()).chain(figures).collect());

    for run in report.current() {
        let machine = &run.results.machine;
        let source = [text(&machine.cpu), machine.cores.to_string(), text(&run.commit())];
        for cell in run.cells() {
            let flag = |set: bool| set.then(|| set.to_string());
            let outcome = [
                Some(cell.origin.to_string()),
                Some(cell.status.to_string()),
                flag(cell.expected),
                cell.holds.map(|holds| holds.to_string()),
                cell.verdict.map(|verdict| verdict.to_string()),
                flag(cell.key.is_modelled()),
                flag(cell.oversubscribed),
                cell.detail.clone(),
                Some(cell.evidence.join(" ")),
            ];
            let words = cell.key.axes().map(|(_, value)| value).into_iter().chain(outcome);
            let mut row = source.to_vec();
            row.extend([text(&cell.key.workload), text(&cell.key.strategy)]);
            row.extend(words.map(|word| text(&word.unwrap_or_default())));
            for &(name, has_interval) in &metrics {
                let figure = cell.metrics.get(name);
                let values =
                    figure.map(|m| [Some(m.value), m.low, m.high].map(|v| Some(rounded(v?, m))));
                let values = values.unwrap_or_default().map(|value| value.iter().join(""));
                row.extend(if has_interval { &values[..] } else { &values[..1] }.iter().cloned());
            }
            write(row);
        }
    }
    String::from_utf8_lossy(&writer.into_inner().expect("memory takes any write")).into_owned()
}

/// A spreadsheet runs a field that starts like a formula, unless an apostrophe comes first.
fn text(field: &str) -> String {
    let field = printable(field);
    if field.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{field}") } else { field }
}
