//! The choice of tables to show.

use super::figures::svg;
use crate::Report;
use crate::plot::{Palette, Panel};
use itertools::Itertools;
use maud::{Markup, html};
use tidbench_results::Origin;
use tidbench_results::text::printable;

fn title(origin: Origin) -> &'static str {
    match origin {
        Origin::Plugin => "Plug-ins",
        Origin::Bundled => "Bundled",
        Origin::Peer => "Peers",
        Origin::Specimen => "Specimens",
        Origin::Floor => "Floors",
    }
}

/// A box for each measured table. The style sheet does the hiding, so the boxes work with scripts
/// off; the script adds the buttons.
pub fn filter(report: &Report, palette: &Palette) -> Markup {
    let measured = report.runs.iter().flat_map(|run| run.measurements());
    let tables = palette.ranked(measured.map(|cell| cell.key.strategy.as_str()));
    let origins = tables.chunk_by(|a, b| a.1.origin == b.1.origin);
    html! {
        @if tables.len() > 1 {
            details #table_filter {
                summary { "Choose tables" span {} }
                div {
                    p.scripted {
                        button type="button" data-choose="all" { "All" }
                        button type="button" data-choose="none" { "None" }
                    }
                    @for tables in origins {
                        @let origin = title(tables[0].1.origin);
                        fieldset {
                            legend { (origin) }
                            button.scripted type="button" data-choose="group" aria-label={ "Only " (origin) } { "Only these" }
                            @for &(name, look) in tables {
                                label {
                                    input type="checkbox" id={ "show_" (look.class()) } value=(look.class())
                                        checked aria-label=(printable(name));
                                    (svg(&Panel::strategy_key((name, look))))
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub fn hiding_rules(palette: &Palette) -> String {
    let classes = palette.all().into_iter().map(|(_, look)| look.class());
    let rule = |class| format!("main:has(#show_{class}:not(:checked)) :is(figure,tbody) .{class}");
    classes.map(|class| rule(class) + "{display:none}\n").join("")
}
