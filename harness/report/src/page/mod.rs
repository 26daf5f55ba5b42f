//! `index.html`: one file that makes no requests. Its script adds the explorer, and nothing else
//! depends on that.

mod explorer;
mod figures;
mod filter;
mod glossary;
mod hazards;

use crate::Report;
use crate::document::Block;
use crate::plot::{Figure, Gallery};
use crate::render::html::Html;
use crate::run::Run;
use crate::section::{self, provenance};
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use maud::{Markup, PreEscaped, html};
use sha2::{Digest, Sha256};
use tidbench_results::RunKind;
use tidbench_results::text::printable;

pub const NAME: &str = "index.html";
/// How the page of every release begins, by which a folder knows it. It ends inside the security
/// policy, under which a name that slipped through as markup could neither run nor fetch anything.
pub const OPENING: &str = r#"<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"#;

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!(include_str!("filter.js"), include_str!("explorer.js"));

const INTRODUCTION: &str = "Profilers and runtimes keep a table with one slot for each thread. \
    tidbench measures such tables side by side, and looks for their faults.";

pub fn page(report: &Report, gallery: &Gallery) -> String {
    let html = Html::new(&gallery.palette);
    let runs = report.current().zip(&gallery.runs);
    let runs = runs.map(|(run, figures)| (run, figures, html.anchor(&run.title()))).collect_vec();
    let answers = html! {
        (html.blocks(&Vec::from_iter(report.caveats())))
        @for (run, _, anchor) in &runs {
            @let blocks = [section::lead(run), section::answer(run)].into_iter().flatten().collect_vec();
            @if !blocks.is_empty() {
                article {
                    p.source { a href={ "#" (anchor) } { (printable(&run.title())) } }
                    (html.blocks(&blocks))
                }
            }
        }
    };
    html.take_headings();

    let mut parts = Vec::new();
    for (run, figures, anchor) in runs {
        parts.push(Part::new(&html, anchor, run.title(), details(&html, run, figures)));
    }
    if !gallery.history.is_empty() {
        let plots = html! { @for figure in &gallery.history { (figures::shown(&html, figure)) } };
        parts.push(Part::new(&html, html.anchor("history"), "History".into(), plots));
    }
    let terms = glossary::glossary(&html, report);
    parts.push(Part::new(&html, html.anchor("terms"), "Terms".into(), terms));

    let policy = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    let page = html! {
        (PreEscaped(format!(r#"{OPENING}; script-src 'sha256-{policy}'">"#)))
        meta name="viewport" content="width=device-width, initial-scale=1";
        link rel="icon" href="data:,";
        title { "tidbench report" }
        style { (PreEscaped(STYLE)) (PreEscaped(filter::hiding_rules(&gallery.palette))) }
        (PreEscaped("</head>"))
        body {
            header {
                h1 { "tidbench report" }
                p { (INTRODUCTION) " " a href="#terms" { "The terms are explained at the end." } }
            }
            main {
                section #findings aria-label="Findings" { (answers) }
                (contents(&parts))
                (filter::filter(report, &gallery.palette))
                @for part in &parts {
                    section {
                        h2 id=(part.anchor) { a href={ "#" (part.anchor) } { (printable(&part.title)) } }
                        (part.body)
                    }
                }
            }
            script { (PreEscaped(SCRIPT)) }
        }
    };
    page.into_string() + "</html>\n"
}

/// A section of the page.
struct Part {
    anchor: String,
    title: String,
    body: Markup,
    /// The anchor and title of each heading in the body.
    headings: Vec<(String, String)>,
}

impl Part {
    /// `body` must be the last thing that `html` rendered.
    fn new(html: &Html, anchor: String, title: String, body: Markup) -> Self {
        Self { anchor, title, body, headings: html.take_headings() }
    }
}

fn contents(parts: &[Part]) -> Markup {
    html! {
        nav aria-labelledby="contents" {
            h2 #contents { a href="#contents" { "Contents" } }
            ol { @for part in parts {
                li {
                    a href={ "#" (part.anchor) } { (printable(&part.title)) }
                    ul { @for (anchor, title) in &part.headings {
                        li { a href={ "#" (anchor) } { (printable(title)) } }
                    } }
                }
            } }
        }
    }
}

/// All that stands behind a run's answer, with what most readers want first.
fn details(html: &Html, run: &Run, figures: &[Figure]) -> Markup {
    let (main, further) = figures::by_importance(run, figures);
    let evidence = section::evidence(run);
    let (leading, trailing) = match run.kind {
        RunKind::Comparison | RunKind::Gate | RunKind::Probe => (evidence, Vec::new()),
        RunKind::Check => (Vec::new(), vec![Block::Folded("The same as text".into(), evidence)]),
        RunKind::Advice | RunKind::Measurement => (Vec::new(), fold_by_heading(evidence)),
    };
    html! {
        @for figure in main { (figures::shown(html, figure)) }
        (html.blocks(&leading))
        (hazards::matrices(html, run))
        (explorer::explorer(html, run))
        @if !further.is_empty() {
            (html.heading("More plots"))
            @for figure in further { (figures::folded(html, figure)) }
        }
        @if !trailing.is_empty() {
            (html.heading("Details"))
            (html.blocks(&trailing))
        }
        (html.blocks(&fold_by_heading(provenance::blocks(run))))
    }
}

/// Folds what follows each heading away behind it.
fn fold_by_heading(blocks: Vec<Block>) -> Vec<Block> {
    let mut folded = Vec::new();
    for block in blocks {
        match (block, folded.last_mut()) {
            (Block::Heading(title), _) => folded.push(Block::Folded(title, Vec::new())),
            (block, Some(Block::Folded(_, inner))) => inner.push(block),
            (block, _) => folded.push(block),
        }
    }
    folded
}
