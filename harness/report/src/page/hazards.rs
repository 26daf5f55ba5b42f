//! The matrix of `check`, in which each mark opens its reason. Popovers need no script.

use crate::plot::matrix_parts;
use crate::render::html::{Html, verbatim};
use crate::run::Run;
use crate::section::hazards::{Matrix, outcome};
use crate::words;
use maud::{Markup, html};
use tidbench_results::text::printable;
use tidbench_results::{Cell, Origin, RunKind, Status};

pub fn matrices(html: &Html, run: &Run) -> Markup {
    let matrices = if run.kind == RunKind::Gate { Vec::new() } else { Matrix::all(run) };
    html! {
        @if !matrices.is_empty() {
            (html.heading("What each hazard found"))
            p.note {
                "Select a mark to see its reason. Capitals fail the check, and a dash marks a hazard "
                "that does not apply. A table may lack a property without being faulty."
            }
        }
        @for (title, matrix, subjects) in matrices.iter().flat_map(matrix_parts) {
            @let is_specimen = |cell: &&Cell| cell.origin == Origin::Specimen;
            @if subjects.iter().all(is_specimen) {
                (html.fold(&title, || table(html, "", matrix, &subjects)))
            } @else {
                (table(html, &title, matrix, &subjects))
            }
        }
    }
}

fn table(html: &Html, title: &str, matrix: &Matrix, subjects: &[&Cell]) -> Markup {
    html! {
        div.scroll { table.matrix {
            caption { (title) }
            thead { tr { td {} @for subject in subjects {
                th scope="col" { (printable(&words::subject(&subject.key))) }
            } } }
            tbody { @for &hazard in &matrix.hazards { tr {
                th scope="row" { (printable(hazard)) }
                @for subject in subjects {
                    td { @if let Some(cell) = matrix.cell(subject, hazard) { (mark(html, cell)) } @else { "-" } }
                }
            } } }
        } }
    }
}

fn mark(html: &Html, cell: &Cell) -> Markup {
    let class = match (cell.status, cell.holds) {
        _ if cell.is_fault() => "fault",
        (_, Some(false)) => "grade3",
        (Status::Ok, _) => "grade2",
        (Status::Refused | Status::Unsupported, _) => "blank",
        (Status::Unjudged, _) => "unjudged",
        (Status::Wrong | Status::Crashed | Status::Hung, _) => "grade4",
    };
    let Some(detail) = &cell.detail else {
        return html! { span class=(class) { (outcome(cell)) } };
    };
    let id = html.anchor("reason");
    let place = format!("{}, {}: {}", words::subject(&cell.key), cell.key.workload, outcome(cell));
    html! {
        button class=(class) popovertarget=(id) { (outcome(cell)) }
        div id=(id) popover {
            b { (printable(&place)) }
            p { (printable(detail)) }
            @if let Some(hazard) = &cell.same_cause_as { p { "It has the same cause as " (printable(hazard)) "." } }
            @if let Some(text) = &cell.explanation { (verbatim(text)) }
            @if let Some(command) = cell.repeat.as_ref().filter(|_| cell.status.is_failure()) {
                pre { (printable(command)) }
            }
        }
    }
}
