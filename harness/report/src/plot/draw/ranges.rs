//! Labelled rows, each with a marker and a bar on a shared axis.

use super::font::Font;
use super::panel::Panel;
use super::pen::{FADED, GAP, GRID, INK, LINE, MARKER, Pen, Shape};
use super::scale::Axis;
use crate::plot::palette::Look;
use crate::words::clip;
use itertools::Itertools;

const LONGEST_LABEL: usize = 96;
const TOP: i32 = GAP;

pub struct Ranges {
    pub title: String,
    pub subtitle: String,
    pub axis: Axis,
    pub axis_width: i32,
    /// A value to draw a rule at.
    pub rule: Option<f64>,
    pub rows: Vec<RangeRow>,
}

pub struct RangeRow {
    pub label: String,
    pub look: Option<Look>,
    pub range: Option<Range>,
    /// Words to the right of the range, or in its place.
    pub remark: String,
    pub is_oversubscribed: bool,
}

#[derive(Clone, Copy)]
pub struct Range {
    pub marker: f64,
    pub low: f64,
    pub high: f64,
}

impl Ranges {
    pub fn panel(&self) -> Panel {
        let labels = self.rows.iter().map(|row| clip(&row.label, LONGEST_LABEL)).collect_vec();
        let left = labels.iter().map(|label| Font::BODY.width(label)).max().unwrap_or(0) + GAP;
        let across = (left, left + self.axis_width);
        let remarks = self.rows.iter().filter(|row| row.range.is_some());
        let remarks = remarks.map(|row| Font::NOTE.width(&row.remark)).max().unwrap_or(0);
        let foot = TOP + LINE * self.rows.len() as i32;
        let has_axis = self.rows.iter().any(|row| row.range.is_some());
        let height = if has_axis { foot + 2 * LINE + GAP } else { foot };
        let mut panel = Panel::new(across.1 + remarks.max(LINE) + GAP, height);
        let place = |value| self.axis.place(value, across);

        if has_axis {
            panel.draw(None, |pen| self.frame(pen, across, foot));
        }
        for ((row, label), y) in
            self.rows.iter().zip(&labels).zip((TOP + LINE / 2..).step_by(LINE as usize))
        {
            let (shape, colour) =
                row.look.map_or((Shape::Circle, INK), |look| (look.shape, look.colour));
            panel.draw(row.look, |pen| {
                pen.text(label, (0, y), Font::BODY);
                let Some(range) = row.range else {
                    pen.marker(Shape::Cross, (left + GAP, y), colour, true);
                    return pen.text(&row.remark, (left + LINE, y), Font::NOTE);
                };
                let (low, high) = (place(range.low), place(range.high));
                pen.line([(low, y), (high, y)], colour, 2);
                pen.line([(high, y - MARKER), (high, y + MARKER)], colour, 2);
                pen.marker(shape, (place(range.marker), y), colour, !row.is_oversubscribed);
                pen.text(&row.remark, (across.1 + GAP, y), Font::NOTE);
            });
        }
        panel.headed(&self.title, &self.subtitle)
    }

    fn frame(&self, pen: &Pen, across: (i32, i32), foot: i32) {
        for (value, _) in &self.axis.ticks {
            let x = self.axis.place(*value, across);
            pen.line([(x, TOP), (x, foot)], GRID, 1);
        }
        if let Some(x) = self.rule.map(|value| self.axis.place(value, across)) {
            pen.line([(x, TOP), (x, foot)], FADED, 1);
        }
        self.axis.draw_below(pen, across, foot);
    }
}
