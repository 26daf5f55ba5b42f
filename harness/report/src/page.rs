//! `index.html`: one file with no scripts and no requests.

use crate::Report;
use crate::document::{Block, headed, list};
use crate::plot::{Figure, Gallery, Palette, Panel};
use crate::render::html::render;
use crate::run::Run;
use crate::section::{self, cells, findings, provenance};
use itertools::Itertools;
use maud::{Markup, PreEscaped, html};
use tidbench_results::text::printable;

pub const NAME: &str = "index.html";
/// How the page begins, by which a folder knows it. Under this security policy, a name that slipped
/// through as markup could neither run nor fetch anything.
pub const OPENING: &str = r#"<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"><meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,"><title>tidbench report</title>"#;

const STYLE: &str = include_str!("page.css");

pub fn page(report: &Report, gallery: &Gallery) -> String {
    let palette = &gallery.palette;
    let page = html! {
        (PreEscaped(OPENING))
        style { (PreEscaped(STYLE)) (PreEscaped(hiding_rules(palette))) }
        (PreEscaped("</head>"))
        body {
            h1 { "tidbench report" }
            section #findings {
                h2 { "Findings" }
                (render(&Vec::from_iter(report.caveats()), palette))
                @for (index, run) in report.current().enumerate() {
                    h3 { a href={ "#run" (index) } { (printable(&run.title())) } }
                    (render(&section::lead(run), palette))
                    (render(&Vec::from_iter(list(findings::sentences(run))), palette))
                }
            }
            (filter(palette))
            @for (index, (run, figures)) in report.current().zip(&gallery.runs).enumerate() {
                section id={ "run" (index) } {
                    h2 { (printable(&run.title())) }
                    @for drawn in figures { (figure(drawn)) }
                    (render(&tables(run), palette))
                }
            }
            @if !gallery.history.is_empty() {
                section #history {
                    h2 { "History" }
                    @for drawn in &gallery.history { (figure(drawn)) }
                }
            }
        }
    };
    page.into_string() + "</html>\n"
}

fn tables(run: &Run) -> Vec<Block> {
    let mut blocks = section::evidence(run);
    blocks.extend(headed("Exact values", cells::exact(run)));
    blocks.extend(provenance::blocks(run));
    blocks
}

/// A box for each strategy. The style sheet alone does the hiding, so it works with scripts off.
fn filter(palette: &Palette) -> Markup {
    let strategies = palette.all();
    html! {
        @if strategies.len() > 1 {
            details #filter {
                summary { "Filter by strategy" }
                @for (name, look) in strategies {
                    label {
                        input type="checkbox" id=(look.class()) checked aria-label=(printable(name));
                        (svg(&Panel::strategy_key((name, look))))
                    }
                }
            }
        }
    }
}

fn hiding_rules(palette: &Palette) -> String {
    let classes = palette.all().into_iter().map(|(_, look)| look.class());
    classes
        .map(|class| format!("body:has(#{class}:not(:checked)) .{class}{{display:none}}\n"))
        .join("")
}

/// Each panel is an image of its own, so that a narrow screen stacks them at a readable size.
fn figure(figure: &Figure) -> Markup {
    html! {
        figure {
            figcaption { h3 { (figure.title) } p { (figure.caption) } }
            div.legend { @for key in &figure.legend { (svg(key)) } }
            div.panels { @for panel in &figure.panels { div.scroll { (svg(panel)) } } }
        }
    }
}

fn svg(panel: &Panel) -> Markup {
    html! {
        svg width=(panel.width) height=(panel.height)
            viewBox={ "0 0 " (panel.width) " " (panel.height) }
            style={ "--width:" (panel.width) "px" } { (PreEscaped(&panel.elements)) }
    }
}
