//! Axes: where a value lies, and which values are labelled.

use super::font::Font;
use super::pen::{FADED, GAP, LINE, MARKER, Pen};
use crate::units::percent;
use itertools::Itertools;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use tidbench_results::Unit;

const MOST_TICKS: usize = 6;
/// The share of an axis left empty at each end, so that markers clear the frame.
const PADDING: f64 = 0.07;
/// An axis spans at least this many powers of ten, so that noise is not drawn as a cliff.
const LEAST_DECADES: f64 = 0.3;

/// plotters looks for round numbers for ever on a span that overflows.
const FARTHEST: f64 = 1e30;

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    pub ticks: Vec<(f64, String)>,
    is_logarithmic: bool,
    /// The ends, as logarithms where the axis is logarithmic.
    span: (f64, f64),
}

impl Axis {
    fn new(
        title: &str,
        is_logarithmic: bool,
        values: impl IntoIterator<Item = f64>,
        least: f64,
    ) -> Self {
        let values = values.into_iter().map(|v| if is_logarithmic { v.log10() } else { v });
        let (low, high) =
            values.filter(|v| v.abs() < FARTHEST).minmax().into_option().unwrap_or_default();
        let reach = (high - low).max(least) * (0.5 + PADDING);
        let span = (low.midpoint(high) - reach, low.midpoint(high) + reach);
        Self { title: title.into(), ticks: Vec::new(), is_logarithmic, span }
    }

    /// A logarithmic axis over `values`, labelled at round multiples of `unit`.
    pub fn logarithmic(title: &str, unit: Unit, values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::new(title, true, values, LEAST_DECADES);
        let (base, steps): (f64, &[&[f64]]) = match unit {
            Unit::Bytes => (2.0, &[&[1.0, 1.5], &[1.0]]),
            _ => (
                10.0,
                &[&[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0], &[1.0, 2.0, 5.0], &[1.0, 3.0], &[1.0]],
            ),
        };
        let (low, high) = axis.span;
        let powers = (low / base.log10()).floor() as i32..=(high / base.log10()).ceil() as i32;
        let round = |steps: &[f64]| {
            let values = powers
                .clone()
                .flat_map(|power| steps.iter().map(move |step| step * base.powi(power)));
            values.filter(|value| (low..=high).contains(&value.log10())).collect_vec()
        };
        let fitting =
            steps.iter().map(|steps| round(steps)).find_or_last(|ticks| ticks.len() <= MOST_TICKS);
        let values = fitting.unwrap_or_default();
        let ticks = values.iter().step_by(values.len().div_ceil(MOST_TICKS).max(1));
        Self { ticks: ticks.map(|&value| (value, unit.tick(value))).collect(), ..axis }
    }

    /// A logarithmic axis that is labelled at the `values` themselves.
    pub fn settings(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let values = values.into_iter().sorted_by(f64::total_cmp).dedup().collect_vec();
        let ticks = values.iter().map(|&value| (value, value.to_string())).collect();
        Self { ticks, ..Self::new(title, true, values, LEAST_DECADES) }
    }

    /// Evenly spaced `labels`, at 0, 1, 2 and so on.
    pub fn steps(title: &str, labels: impl IntoIterator<Item = String>) -> Self {
        let ticks = (0..).map(f64::from).zip(labels).collect_vec();
        let axis = Self::new(title, false, ticks.iter().map(|(at, _)| *at), 1.0);
        Self { ticks, ..axis }
    }

    /// A linear axis from zero.
    pub fn linear(title: &str, unit: Unit, values: impl IntoIterator<Item = f64>) -> Self {
        let most = values.into_iter().fold(0.0, f64::max);
        let axis = Self::new(title, false, [0.0, if most > 0.0 { most } else { 1.0 }], 0.0);
        axis.labelled(|value| unit.tick(value))
    }

    /// A linear axis of ratios that takes in 1, labelled as changes.
    pub fn changes(title: &str, ratios: impl IntoIterator<Item = f64>) -> Self {
        const LEAST_CHANGE: f64 = 0.04;
        Self::new(title, false, ratios.into_iter().chain([1.0]), LEAST_CHANGE).labelled(percent)
    }

    fn labelled(self, label: impl Fn(f64) -> String) -> Self {
        Self {
            ticks: self.range().key_points(MOST_TICKS).into_iter().map(|v| (v, label(v))).collect(),
            ..self
        }
    }

    fn range(&self) -> RangedCoordf64 {
        (self.span.0..self.span.1).into()
    }

    /// The ticks, as many labels as fit, and the title, in the two lines below `foot`.
    pub fn draw_below(&self, pen: &Pen, across: (i32, i32), foot: i32) {
        let mut free = 0;
        for (value, label) in &self.ticks {
            let (x, half) = (self.place(*value, across), Font::NOTE.width(label) / 2);
            let centre = x.min(across.1 + 2 * GAP - half);
            if centre - half >= free {
                pen.line([(x, foot), (x, foot + MARKER)], FADED, 1);
                pen.text(label, (centre, foot + LINE - MARKER), Font::NOTE.centred());
                free = centre + half;
            }
        }
        let middle = across.0.midpoint(across.1);
        pen.text(&self.title, (middle, foot + 2 * LINE - MARKER), Font::BODY.centred());
    }

    /// The pixel of `value`, on an axis that runs between two pixels.
    pub fn place(&self, value: f64, pixels: (i32, i32)) -> i32 {
        let value = if self.is_logarithmic { value.max(0.0).log10() } else { value };
        self.range().map(&value.clamp(self.span.0, self.span.1), pixels)
    }
}
