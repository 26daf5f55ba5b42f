//! Plots on the page.

use crate::plot::{Figure, Panel};
use crate::render::html::Html;
use crate::run::Run;
use maud::{Markup, PreEscaped, html};
use tidbench_results::RunKind;

/// The figures to show at once, and those to fold away. The page has its own matrix of hazards.
pub fn by_importance<'a>(run: &Run, figures: &'a [Figure]) -> (Vec<&'a Figure>, Vec<&'a Figure>) {
    let is_on_gpu = run.results.machine.gpu.is_some() || run.kind == RunKind::Probe;
    let figures = figures.iter().filter(|figure| figure.name != "hazards");
    figures.partition(|figure| match figure.name.as_str() {
        "changes" | "scaling" => true,
        "overview" => run.kind != RunKind::Comparison,
        name => is_on_gpu && name.starts_with("rings"),
    })
}

pub fn shown(html: &Html, figure: &Figure) -> Markup {
    html! { (html.heading(&figure.title)) (body(figure)) }
}

pub fn folded(html: &Html, figure: &Figure) -> Markup {
    html.fold(&figure.title, || body(figure))
}

/// Each panel is an image of its own, so that a narrow screen stacks them at their full size.
fn body(figure: &Figure) -> Markup {
    html! {
        figure aria-label=(figure.title) {
            figcaption { (figure.caption) }
            div.legend { @for key in &figure.legend { (svg(key)) } }
            div.panels { @for panel in &figure.panels { div.scroll { (svg(panel)) } } }
        }
    }
}

pub fn svg(panel: &Panel) -> Markup {
    html! {
        svg width=(panel.width) height=(panel.height) { (PreEscaped(&panel.elements)) }
    }
}
