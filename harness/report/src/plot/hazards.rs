//! The matrix of `check`.

use super::draw::{Tile, TileRow, Tiles};
use super::{Figure, Palette};
use crate::run::Run;
use crate::section::hazards::{Matrix, outcome};
use crate::words;
use tidbench_results::{Cell, Origin, Status};

pub fn figures(run: &Run, _: &Palette) -> Vec<Figure> {
    let matrices = Matrix::all(run);
    let panels = matrices.iter().flat_map(parts).map(|(title, matrix, subjects)| {
        let rows = matrix.hazards.iter().map(|&hazard| TileRow {
            label: hazard.into(),
            look: None,
            tiles: subjects.iter().map(|s| matrix.cell(s, hazard).and_then(tile)).collect(),
        });
        let tiles = Tiles {
            title,
            subtitle: String::new(),
            corner: "",
            columns: subjects.iter().map(|subject| words::subject(&subject.key)).collect(),
            rows: rows.collect(),
            row_height: Tiles::COMPACT_ROW,
        };
        tiles.panel()
    });
    let legend = [
        Tile::graded("no fault, or has the property", Tile::GOOD),
        Tile::graded("lacks the property", Tile::POOR),
        Tile::refused(),
        Tile::unjudged(),
        Tile::graded("fails as it is meant to", Tile::BAD),
        Tile::failed("fails the check"),
    ];
    let caption =
        "What each hazard found in each subject. A dash marks a hazard that does not apply.";
    Vec::from_iter(Figure::new(
        "hazards",
        "Faults and properties",
        caption,
        legend.map(Tile::key).into(),
        panels.collect(),
    ))
}

/// A matrix's real subjects and its specimens, each under a title. Specimens are not candidates.
pub fn parts<'m, 'a>(matrix: &'m Matrix<'a>) -> Vec<(String, &'m Matrix<'a>, Vec<&'a Cell>)> {
    let is_specimen =
        |cell: &&Cell| cell.origin == Origin::Specimen && !cell.key.strategy.is_empty();
    let (specimens, real): (Vec<_>, Vec<_>) =
        matrix.subjects.iter().copied().partition(is_specimen);
    let title = matrix.title;
    let mut parts = vec![
        (title.to_owned(), matrix, real),
        (format!("{title} of specimens, which are built to fail"), matrix, specimens),
    ];
    parts.retain(|(.., subjects)| !subjects.is_empty());
    parts
}

fn tile(cell: &Cell) -> Option<Tile> {
    let word = outcome(cell);
    match (cell.status, cell.holds) {
        _ if cell.is_fault() => Some(Tile::failed(word)),
        (_, Some(false)) => Some(Tile::graded(word, Tile::POOR)),
        (Status::Ok, _) => Some(Tile::graded(word, Tile::GOOD)),
        (Status::Refused, _) => Some(Tile::refused()),
        (Status::Unjudged, _) => Some(Tile::unjudged()),
        (Status::Unsupported, _) => None,
        (Status::Wrong | Status::Crashed | Status::Hung, _) => Some(Tile::graded(word, Tile::BAD)),
    }
}
