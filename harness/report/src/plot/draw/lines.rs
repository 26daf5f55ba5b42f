//! A line for each strategy, with the points where it gave up in a strip below.

use super::font::Font;
use super::panel::Panel;
use super::pen::{FADED, GAP, GRID, LINE, MARKER, Pen, Shape};
use super::ranges::{Range, RangeRow, Ranges};
use super::scale::Axis;
use crate::plot::palette::Look;
use itertools::Itertools;
use plotters::style::RGBColor;
use tidbench_results::{Origin, Status};

const WIDTH: i32 = 340;
const ACROSS: (i32, i32) = (76, WIDTH - 2 * GAP);
const TOP: i32 = GAP;
const BOTTOM: i32 = TOP + 170;
const CROWDED: RGBColor = RGBColor(0xF3, 0xF0, 0xE8);

pub struct Lines {
    pub title: String,
    pub subtitle: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: String,
    pub look: Look,
    /// From left to right.
    pub points: Vec<Point>,
}

pub struct Point {
    pub x: f64,
    pub outcome: Reading,
    pub is_oversubscribed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Measured { y: f64, interval: Option<(f64, f64)> },
    GaveUp(Status),
}

impl Series {
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.points.iter().filter_map(|point| match point.outcome {
            Reading::Measured { y, .. } => Some(y),
            Reading::GaveUp(_) => None,
        })
    }
}

impl Lines {
    /// Legend entries for the special marks that `charts` use.
    pub fn keys(charts: &[Self]) -> impl Iterator<Item = Panel> {
        let points = || charts.iter().flat_map(Self::points);
        let crowded = points().any(|point| point.is_oversubscribed).then(|| {
            Panel::key("more threads than cores", |pen, (x, y)| {
                pen.rectangle((x - LINE / 2, y - LINE / 2), (x + LINE / 2, y + LINE / 2), CROWDED);
                pen.marker(Shape::Circle, (x, y), FADED, false);
            })
        });
        let gave_up = points().any(|point| matches!(point.outcome, Reading::GaveUp(_)));
        let cross = |pen: &Pen, at| pen.marker(Shape::Cross, at, FADED, true);
        crowded.into_iter().chain(gave_up.then(|| Panel::key("refused or failed", cross)))
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.series.iter().flat_map(|series| &series.points)
    }

    pub fn panel(&self) -> Panel {
        match self.x.ticks.as_slice() {
            [(_, only)] => self.rows_at(only).panel(),
            _ => self.marked_panel(&[]),
        }
    }

    /// With only one `x`, the markers would hide each other, so each series gets a row.
    fn rows_at(&self, x: &str) -> Ranges {
        let row = |series: &Series| {
            let point = series.points.first()?;
            let (range, remark) = match point.outcome {
                Reading::Measured { y, interval } => {
                    let (low, high) = interval.unwrap_or((y, y));
                    (Some(Range { marker: y, low, high }), String::new())
                }
                Reading::GaveUp(status) => (None, status.to_string()),
            };
            let (label, look) = (series.name.clone(), Some(series.look));
            Some(RangeRow {
                label,
                look,
                range,
                remark,
                is_oversubscribed: point.is_oversubscribed,
            })
        };
        Ranges {
            title: self.title.clone(),
            subtitle: format!("{}: {x}; {}", self.x.title, self.subtitle),
            axis: self.y.clone(),
            axis_width: ACROSS.1 - ACROSS.0 - 2 * LINE,
            rule: None,
            rows: self.series.iter().filter_map(row).collect(),
        }
    }

    /// With an upright line at each of `marks`, which are a strategy's look and a place along `x`.
    pub fn marked_panel(&self, marks: &[(Look, f64)]) -> Panel {
        let strips = self.points().filter_map(|point| match point.outcome {
            Reading::GaveUp(status) => Some(status),
            Reading::Measured { .. } => None,
        });
        let strips = strips.sorted().dedup().collect_vec();
        let foot = BOTTOM + LINE * strips.len() as i32;
        let mut panel = Panel::new(WIDTH, foot + 2 * LINE + GAP);
        panel.draw(None, |pen| self.frame(pen, &strips, foot));
        for &(look, x) in marks {
            let x = self.x.place(x, ACROSS);
            panel.draw(Some(look), |pen| pen.line([(x, TOP), (x, BOTTOM)], look.colour, 1));
        }
        // The first series is drawn last, on top.
        for (index, series) in self.series.iter().enumerate().rev() {
            panel.draw(Some(series.look), |pen| {
                self.line(pen, series);
                self.crosses(pen, index, &strips);
            });
        }
        panel.headed(&self.title, &self.subtitle)
    }

    fn frame(&self, pen: &Pen, strips: &[Status], foot: i32) {
        let (left, right) = ACROSS;
        let crowded = self.points().filter(|point| point.is_oversubscribed);
        if let Some(x) = crowded.map(|point| self.x.place(point.x, ACROSS)).min() {
            pen.rectangle((x - 2 * GAP, TOP), (right, BOTTOM), CROWDED);
        }
        let has_values = self.series.iter().any(|series| series.values().next().is_some());
        for (value, label) in self.y.ticks.iter().filter(|_| has_values) {
            let y = self.y.place(*value, (BOTTOM, TOP));
            pen.line([(left, y), (right, y)], GRID, 1);
            // The first strip's label needs the room.
            if strips.is_empty() || BOTTOM - y >= GAP {
                pen.text(label, (left - GAP, y), Font::NOTE.flush_right());
            }
        }
        for (row, status) in (0..).zip(strips) {
            let y = BOTTOM + row * LINE;
            pen.rectangle((left, y + 1), (right, y + LINE), GRID);
            pen.text(&status.to_string(), (left - GAP, y + LINE / 2), Font::BODY.flush_right());
        }
        pen.line([(left, TOP), (left, foot), (right, foot)], FADED, 1);
        self.x.draw_below(pen, ACROSS, foot);
        pen.upright_text(&self.y.title, (LINE / 2, TOP.midpoint(BOTTOM)), Font::BODY.centred());
    }

    fn line(&self, pen: &Pen, series: &Series) {
        let Look { colour, shape, origin, .. } = series.look;
        let height = |y| self.y.place(y, (BOTTOM, TOP));
        for stretch in series.points.split(|point| matches!(point.outcome, Reading::GaveUp(_))) {
            let mut path = Vec::new();
            for point in stretch {
                let Reading::Measured { y, interval } = point.outcome else { continue };
                let at = (self.x.place(point.x, ACROSS), height(y));
                let whisker = interval.map(|(low, high)| (height(low), height(high)));
                if let Some((low, high)) = whisker.filter(|(low, high)| low - high > 2 * MARKER) {
                    pen.line([(at.0, low), (at.0, high)], colour, 1);
                }
                pen.marker(shape, at, colour, !point.is_oversubscribed);
                path.push(at);
            }
            if path.len() > 1 {
                pen.line(
                    path,
                    colour,
                    if matches!(origin, Origin::Peer | Origin::Floor) { 1 } else { 2 },
                );
            }
        }
    }

    /// Strategies that gave up at the same point stand side by side.
    fn crosses(&self, pen: &Pen, index: usize, strips: &[Status]) {
        let series = &self.series[index];
        for point in &series.points {
            let strip = strips.iter().position(|&status| point.outcome == Reading::GaveUp(status));
            let Some(strip) = strip else { continue };
            let alike = |others: &[Series]| {
                let points = others.iter().flat_map(|series| &series.points);
                points.filter(|other| (other.x, other.outcome) == (point.x, point.outcome)).count()
                    as i32
            };
            let (before, all, step) =
                (alike(&self.series[..index]), alike(&self.series), 2 * MARKER);
            let first = self.x.place(point.x, ACROSS) - (all - 1) * step / 2;
            let first = first.min(ACROSS.1 - all * step).max(ACROSS.0 + step);
            let y = BOTTOM + strip as i32 * LINE + LINE / 2;
            pen.marker(Shape::Cross, (first + before * step, y), series.look.colour, true);
        }
    }
}
