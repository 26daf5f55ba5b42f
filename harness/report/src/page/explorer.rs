//! The controls and the data of `explorer.js`, which ranks the chosen tables and lists their cells.

use crate::compare::{Group, is_contender};
use crate::plot::OVERVIEW_STEPS;
use crate::ranking::Contest;
use crate::render::html::Html;
use crate::run::Run;
use crate::section::cells::metric_names;
use crate::terms::Work;
use crate::units::{rounded, unit_of};
use crate::words;
use itertools::Itertools;
use maud::{Markup, PreEscaped, html};
use serde_json::{Value, json};
use std::collections::HashMap;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::text::printable;
use tidbench_results::{Cell, Key, Status, Unit};

pub fn explorer(html: &Html, run: &Run) -> Markup {
    let groups = run.groups();
    if groups.is_empty() {
        return html! {};
    }
    let wholes = Work::ALL.map(|work| Contest::of_work(&groups, work)).into_iter();
    let mut contests = wholes.chain(Contest::by_workload(&groups)).collect_vec();
    contests.retain(|contest| contest.entries(NS_PER_OP).len() > 1);
    // Inside a script element, only a `<` can begin markup.
    let data = data(html, run, &groups, &contests).to_string().replace('<', "\\u003c");
    html! {
        div.explorer {
            script type="application/json" { (PreEscaped(data)) }
            @if !contests.is_empty() {
                (html.heading("Ranking"))
                noscript { p { "The ranking needs scripts. The same ratios are under More plots." } }
                div.scripted.ranking {
                    p.controls {
                        label { "Work " select name="work" {
                            @for contest in &contests { option { (printable(&contest.workload)) } }
                        } }
                        label { "Measure " select name="measure" {
                            option value=(NS_PER_OP) { "time" }
                            option value=(BYTES) { "memory" }
                        } }
                    }
                    div.scroll tabindex="0" { table {} }
                    p.note {
                        "Each figure is a table's cost over that of the best chosen table at the same "
                        "point, as a geometric mean, so 1.00× is best. A table marked † did not complete "
                        "every point: its figure covers fewer, and it ranks below those that did."
                    }
                }
            }
            (html.heading("Exact values"))
            noscript { p { "This list needs scripts. results.csv holds the same figures." } }
            div.scripted.cells {
                p.controls {
                    label { "Search " input type="search" placeholder="lookup dense ids=4096"; }
                    output {}
                }
                div.scroll tabindex="0" { table {} }
                button.more type="button" { "Show more" }
            }
        }
    }
}

/// See the type `Data` in the script.
fn data(html: &Html, run: &Run, groups: &[Group], contests: &[Contest]) -> Value {
    let metrics = metric_names(run.measurements());
    let tables = run.measurements().map(|cell| cell.key.strategy.as_str());
    let tables = html.palette.ranked(tables);
    let table_at: HashMap<_, _> = tables.iter().map(|(name, _)| *name).zip(0..).collect();
    let point_at: HashMap<_, _> = groups.iter().map(|group| &group.key).zip(0..).collect();

    let cell = |cell: &&Cell| {
        let figures = metrics.iter().map(|&name| match cell.metrics.get(name) {
            Some(figure) if cell.status == Status::Ok => {
                let numbers = [Some(figure.value), figure.low, figure.high].into_iter().flatten();
                numbers.map(|number| rounded(number, figure)).collect_vec()
            }
            _ => Vec::new(),
        });
        let table = table_at[cell.key.strategy.as_str()];
        json!([table, words::status(cell), is_contender(cell), figures.collect_vec()])
    };
    let point = |group: &Group| {
        let others = Key { pattern: None, scheme: None, ..group.key.clone() }.axes().into_iter();
        let setting =
            others.filter_map(|(axis, value)| Some(format!("{axis}={}", value?))).join(" ");
        json!({
            "workload": printable(&words::workload(&group.key)),
            "pattern": printable(&words::pattern(&group.key)),
            "setting": printable(&setting),
            "cells": group.cells.iter().map(cell).collect_vec(),
        })
    };
    let points_of =
        |contest: &Contest| contest.groups.iter().map(|g| point_at[&g.key]).collect_vec();
    let metric =
        |name: &&str| json!({ "name": printable(name), "isWhole": unit_of(name) == Unit::Bytes });
    json!({
        "steps": OVERVIEW_STEPS,
        "tables": tables.iter().map(|(name, look)| json!({ "name": printable(name), "id": look.class() })).collect_vec(),
        "metrics": metrics.iter().map(metric).collect_vec(),
        "points": groups.iter().map(point).collect_vec(),
        "contests": contests.iter().map(points_of).collect_vec(),
    })
}
