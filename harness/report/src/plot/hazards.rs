//! The matrix of `check`.

use super::draw::{Tile, TileRow, Tiles};
use super::{Figure, Palette};
use crate::run::Run;
use crate::section::hazards::{Matrix, outcome};
use crate::words;
use tidbench_results::{Cell, Status};

pub fn figures(run: &Run, _: &Palette) -> Vec<Figure> {
    let panels = Matrix::all(run).into_iter().map(|matrix| {
        let rows = matrix.hazards.iter().map(|&hazard| TileRow {
            label: hazard.into(),
            look: None,
            tiles: matrix
                .subjects
                .iter()
                .map(|subject| matrix.cell(subject, hazard).and_then(tile))
                .collect(),
        });
        let tiles = Tiles {
            title: matrix.title.into(),
            subtitle: String::new(),
            corner: "",
            columns: matrix.subjects.iter().map(|subject| words::subject(&subject.key)).collect(),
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
