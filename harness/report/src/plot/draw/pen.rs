//! Text and shapes, drawn by plotters.

use super::font::Font;
pub use super::font::{FADED, INK};
use plotters::coord::Shift;
use plotters::prelude::*;
use tidbench_results::text::printable;

pub type At = (i32, i32);

pub const GRID: RGBColor = RGBColor(0xE4, 0xE7, 0xEB);
/// The height of a line of text, and of a row that holds one.
pub const LINE: i32 = 16;
/// From a marker's centre to its edge.
pub const MARKER: i32 = 4;
/// The space between things that belong together.
pub const GAP: i32 = 6;

/// What plotters repeats on every element although it is the default or is inherited.
const REDUNDANT: [&str; 6] = [
    r#" opacity="1""#,
    r#" font-family="sans-serif""#,
    r#" stroke="none""#,
    r#" stroke-width="1""#,
    r#" text-anchor="start""#,
    r#" font-size="11""#,
];

#[derive(Clone, Copy)]
pub enum Shape {
    Circle,
    Square,
    Triangle,
    /// A triangle that points down.
    Wedge,
    Diamond,
    Cross,
}

pub struct Pen<'a>(DrawingArea<SVGBackend<'a>, Shift>);

const IN_MEMORY: &str = "drawing into a string cannot fail";

impl Pen<'_> {
    /// What `draw` draws, as SVG elements with no root.
    pub fn elements(size: (u32, u32), draw: impl FnOnce(&Pen)) -> String {
        let mut svg = String::new();
        draw(&Pen(SVGBackend::with_string(&mut svg, size).into_drawing_area()));
        // Between the root's two tags, plotters puts each tag and each text on a line of its own.
        let lines = svg.lines().skip(1).filter(|line| *line != "</svg>");
        REDUNDANT.iter().fold(String::from_iter(lines), |svg, noise| svg.replace(noise, ""))
    }

    pub fn text(&self, text: &str, at: At, font: Font) {
        self.0.draw_text(&printable(text), &font.style(), at).expect(IN_MEMORY);
    }

    pub fn upright_text(&self, text: &str, at: At, font: Font) {
        let style = font.style().transform(FontTransform::Rotate270);
        self.0.draw_text(&printable(text), &style, at).expect(IN_MEMORY);
    }

    pub fn rectangle(&self, from: At, to: At, colour: RGBColor) {
        self.0.draw(&Rectangle::new([from, to], colour.filled())).expect(IN_MEMORY);
    }

    pub fn line(&self, points: impl Into<Vec<At>>, colour: RGBColor, width: u32) {
        self.0.draw(&PathElement::new(points, colour.stroke_width(width))).expect(IN_MEMORY);
    }

    pub fn marker(&self, shape: Shape, (x, y): At, colour: RGBColor, filled: bool) {
        let style = ShapeStyle { filled, ..colour.into() };
        let (r, side) = (MARKER, MARKER - 1);
        let corners = match shape {
            Shape::Circle => return self.0.draw(&Circle::new((x, y), r, style)).expect(IN_MEMORY),
            Shape::Cross => {
                return self
                    .0
                    .draw(&Cross::new((x, y), side, colour.stroke_width(2)))
                    .expect(IN_MEMORY);
            }
            Shape::Square => vec![
                (x - side, y - side),
                (x + side, y - side),
                (x + side, y + side),
                (x - side, y + side),
            ],
            Shape::Triangle => vec![(x, y - r), (x + r, y + r), (x - r, y + r)],
            Shape::Wedge => vec![(x, y + r), (x + r, y - r), (x - r, y - r)],
            Shape::Diamond => vec![(x, y - r), (x + r, y), (x, y + r), (x - r, y)],
        };
        match filled {
            true => self.0.draw(&Polygon::new(corners, style)).expect(IN_MEMORY),
            false => self.line([&corners[..], &corners[..1]].concat(), colour, 1),
        }
    }
}
