//! Text and shapes, drawn by plotters into a panel of a figure.

use crate::plot::palette::Look;
use crate::words::{clip, printable};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub type At = (i32, i32);

pub const INK: RGBColor = RGBColor(0x1F, 0x23, 0x28);
pub const FADED: RGBColor = RGBColor(0x59, 0x63, 0x6E);
pub const GRID: RGBColor = RGBColor(0xE4, 0xE7, 0xEB);
/// The height of a line of text, and of a row that holds one.
pub const LINE: i32 = 16;
/// From a marker's centre to its edge.
pub const MARKER: i32 = 4;
/// The space between things that belong together.
pub const GAP: i32 = 6;

/// plotters divides a font's size by this when it writes SVG.
const PLOTTERS_FONT_SCALE: f64 = 1.24;
/// A character's width over the font's size. No font is loaded, so widths are generous estimates.
const CHAR_WIDTH: f64 = 0.57;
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
pub struct Font {
    pub size: i32,
    pub colour: RGBColor,
    pub bold: bool,
    pub anchor: HPos,
}

impl Font {
    pub const BODY: Self = Self { size: 11, colour: INK, bold: false, anchor: HPos::Left };
    pub const NOTE: Self = Self { colour: FADED, ..Self::BODY };
    pub const HEADING: Self = Self { size: 13, bold: true, ..Self::BODY };

    pub const fn centred(self) -> Self {
        Self { anchor: HPos::Center, ..self }
    }

    pub const fn flush_right(self) -> Self {
        Self { anchor: HPos::Right, ..self }
    }

    pub fn width(self, text: &str) -> i32 {
        (printable(text).chars().count() as f64 * f64::from(self.size) * CHAR_WIDTH).ceil() as i32
    }

    pub fn chars_in(self, width: i32) -> usize {
        (f64::from(width) / (f64::from(self.size) * CHAR_WIDTH)) as usize
    }

    fn style(self) -> TextStyle<'static> {
        let weight = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        let font = FontDesc::new(
            FontFamily::SansSerif,
            f64::from(self.size) * PLOTTERS_FONT_SCALE,
            weight,
        );
        font.color(&self.colour).pos(Pos::new(self.anchor, VPos::Center))
    }
}

#[derive(Clone, Copy)]
pub enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
    Cross,
}

/// A rectangle of SVG elements that can be placed in a file or on the page.
pub struct Panel {
    pub width: i32,
    pub height: i32,
    pub elements: String,
}

impl Panel {
    pub fn new(width: i32, height: i32) -> Self {
        Self { width, height, elements: String::new() }
    }

    /// An entry of a legend: a sample drawn about its centre, and what it stands for.
    pub fn key(label: &str, sample: impl FnOnce(&Pen, At)) -> Self {
        const LONGEST: usize = 40;
        let label = clip(label, LONGEST);
        let mut panel = Self::new(LINE + Font::BODY.width(&label) + 2 * GAP, LINE + 2);
        panel.draw(None, |pen| {
            sample(pen, (LINE / 2, LINE / 2 + 1));
            pen.text(&label, (LINE + 2, LINE / 2 + 1), Font::BODY);
        });
        panel
    }

    pub fn strategy_key((name, look): (&str, Look)) -> Self {
        Self::key(name, |pen, at| pen.marker(look.shape, at, look.colour, true))
    }

    pub fn symbol_key(symbol: &str, meaning: &str) -> Self {
        Self::key(meaning, |pen, at| pen.text(symbol, at, Font::BODY.centred()))
    }

    /// Adds a layer. The page's filter hides the layers of a strategy.
    pub fn draw(&mut self, of: Option<Look>, draw: impl FnOnce(&Pen)) {
        let mut svg = String::new();
        let size = (self.width as u32, self.height as u32);
        draw(&Pen(SVGBackend::with_string(&mut svg, size).into_drawing_area()));
        // Between the root's two tags, plotters puts each tag and each text on a line of its own.
        let lines = svg.lines().skip(1).filter(|line| *line != "</svg>");
        let elements =
            REDUNDANT.iter().fold(String::from_iter(lines), |svg, noise| svg.replace(noise, ""));
        match of {
            Some(look) => {
                self.elements += &format!(r#"<g class="{}">{elements}</g>"#, look.class())
            }
            None => self.elements += &elements,
        }
    }
}

pub struct Pen<'a>(DrawingArea<SVGBackend<'a>, Shift>);

const IN_MEMORY: &str = "drawing into a string cannot fail";

impl Pen<'_> {
    pub fn text(&self, text: &str, at: At, font: Font) {
        self.0.draw_text(&printable(text), &font.style(), at).expect(IN_MEMORY);
    }

    pub fn upright_text(&self, text: &str, at: At, font: Font) {
        let style = font.style().transform(FontTransform::Rotate270);
        self.0.draw_text(&printable(text), &style, at).expect(IN_MEMORY);
    }

    /// A panel's title and the line under it, which take two lines and a gap.
    pub fn heading(&self, title: &str, subtitle: &str) {
        let width = self.0.dim_in_pixel().0 as i32;
        self.text(&clip(title, Font::HEADING.chars_in(width)), (0, LINE / 2), Font::HEADING);
        self.text(&clip(subtitle, Font::NOTE.chars_in(width)), (0, LINE + LINE / 2), Font::NOTE);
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
            Shape::Diamond => vec![(x, y - r), (x + r, y), (x, y + r), (x - r, y)],
        };
        match filled {
            true => self.0.draw(&Polygon::new(corners, style)).expect(IN_MEMORY),
            false => self.line([&corners[..], &corners[..1]].concat(), colour, 1),
        }
    }
}
