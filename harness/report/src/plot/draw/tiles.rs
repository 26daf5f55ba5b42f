//! A grid of coloured tiles, each with a word or a figure.

use super::font::Font;
use super::panel::Panel;
use super::pen::{FADED, GAP, GRID, INK, LINE, Pen};
use crate::plot::palette::Look;
use crate::words::clip;
use itertools::Itertools;
use plotters::style::{RGBColor, WHITE};

const LONGEST_ROW_LABEL: usize = 32;
const LONGEST_COLUMN_LABEL: usize = 36;
/// A column's label wraps at this many characters, unless a word in it is longer.
const COLUMN_CHARS: usize = 7;
const LONGEST_WORD: usize = 12;
const LABEL_LINE: i32 = 12;

pub struct Tiles {
    pub title: String,
    pub subtitle: String,
    /// What the columns are, where their labels do not say.
    pub corner: &'static str,
    pub columns: Vec<String>,
    pub rows: Vec<TileRow>,
    pub row_height: i32,
}

pub struct TileRow {
    pub label: String,
    pub look: Option<Look>,
    /// `None` where nothing was measured.
    pub tiles: Vec<Option<Tile>>,
}

pub struct Tile {
    text: String,
    fill: RGBColor,
    ink: RGBColor,
}

/// From best to worst: ColorBrewer's blues into its oranges, which colour-blind readers can order.
const GRADES: [(RGBColor, RGBColor); 6] = [
    (RGBColor(0x21, 0x66, 0xAC), WHITE),
    (RGBColor(0x92, 0xC5, 0xDE), INK),
    (RGBColor(0xDE, 0xEB, 0xF7), INK),
    (RGBColor(0xFE, 0xE6, 0xCE), INK),
    (RGBColor(0xFD, 0xAE, 0x6B), INK),
    (RGBColor(0xC9, 0x44, 0x01), WHITE),
];

impl Tile {
    pub const BEST: usize = 0;
    pub const GOOD: usize = 2;
    pub const POOR: usize = 3;
    pub const BAD: usize = 4;
    pub const WORST: usize = GRADES.len() - 1;

    pub fn graded(text: impl Into<String>, grade: usize) -> Self {
        let (fill, ink) = GRADES[grade];
        Self { text: text.into(), fill, ink }
    }

    pub fn refused() -> Self {
        Self::unknown("refused")
    }

    /// A tile that has no figure to grade.
    pub fn unknown(text: &str) -> Self {
        Self { text: text.into(), fill: GRID, ink: FADED }
    }

    pub fn unjudged() -> Self {
        Self { text: "not judged".into(), fill: FADED, ink: WHITE }
    }

    pub fn failed(text: impl Into<String>) -> Self {
        Self { text: text.into(), fill: INK, ink: WHITE }
    }

    /// The legend entry that explains this tile's colour with its text.
    pub fn key(self) -> Panel {
        Panel::key(&self.text, |pen, (x, y)| {
            pen.rectangle((x - GAP, y - GAP), (x + GAP, y + GAP), self.fill)
        })
    }
}

impl Tiles {
    pub const COMPACT_ROW: i32 = LINE + 3;

    pub fn panel(&self) -> Panel {
        let headers = self.columns.iter().map(|label| header(label)).collect_vec();
        let labels = self.rows.iter().map(|row| clip(&row.label, LONGEST_ROW_LABEL)).collect_vec();
        let widest = |texts: &mut dyn Iterator<Item = &String>| {
            texts.map(|t| Font::BODY.width(t)).max().unwrap_or(0)
        };
        let tiles =
            self.rows.iter().flat_map(|row| row.tiles.iter().flatten()).map(|tile| &tile.text);
        let step = widest(&mut tiles.chain(headers.iter().flatten())).max(2 * LINE) + GAP / 2;
        let has_markers = self.rows.iter().any(|row| row.look.is_some());
        let indent = if has_markers { LINE } else { 0 };
        let left = indent + widest(&mut labels.iter()) + GAP;
        let top =
            GAP + LABEL_LINE * headers.iter().map(Vec::len).max().unwrap_or(0) as i32 + GAP / 2;

        // A gap parts the strategies of one origin from those of the next.
        let origin = |row: &TileRow| row.look.map(|look| look.origin);
        let gaps = self
            .rows
            .iter()
            .tuple_windows()
            .map(|(a, b)| if origin(a) == origin(b) { 0 } else { GAP });
        let tops = [top].into_iter().chain(gaps.scan(top, |y, gap| {
            *y += self.row_height + gap;
            Some(*y)
        }));
        let tops = tops.collect_vec();

        let width = left + step * headers.len() as i32;

        let mut panel = Panel::new(width + 1, tops[tops.len() - 1] + self.row_height);
        panel.draw(None, |pen| {
            if !self.corner.is_empty() {
                pen.text(self.corner, (0, top - LINE / 2), Font::BODY);
            }
            for (column, lines) in (0..).zip(&headers) {
                for (line, text) in (0..).zip(lines.iter().rev()) {
                    let at = (left + column * step + step / 2, top - LINE / 2 - line * LABEL_LINE);
                    pen.text(text, at, Font::BODY.centred());
                }
            }
        });
        for ((row, label), y) in self.rows.iter().zip(&labels).zip(tops) {
            // A tile is a ratio to the other rows, so the page's filter hides none of them.
            panel.draw(None, |pen| {
                let middle = y + self.row_height / 2;
                if let Some(look) = row.look {
                    pen.marker(look.shape, (GAP, middle), look.colour, true);
                }
                pen.text(label, (indent, middle), Font::BODY);
                self.tiles(pen, row, (left, y), step);
            });
        }
        panel.headed(&self.title, &self.subtitle)
    }

    fn tiles(&self, pen: &Pen, row: &TileRow, (left, y): (i32, i32), step: i32) {
        for (x, tile) in (left..).step_by(step as usize).zip(&row.tiles) {
            let centre = (x + step / 2, y + self.row_height / 2);
            let Some(tile) = tile else {
                pen.text("–", centre, Font::NOTE.centred());
                continue;
            };
            pen.rectangle((x + 1, y + 1), (x + step - 1, y + self.row_height - 1), tile.fill);
            pen.text(&tile.text, centre, Font { colour: tile.ink, ..Font::BODY.centred() });
        }
    }
}

fn header(label: &str) -> Vec<String> {
    let label = clip(label, LONGEST_COLUMN_LABEL);
    let longest =
        label.split_inclusive(['-', ' ']).map(|word| word.trim_end().chars().count()).max();
    let width = longest.unwrap_or(0).clamp(COLUMN_CHARS, LONGEST_WORD);
    textwrap::wrap(&label, width).into_iter().map(String::from).collect()
}
