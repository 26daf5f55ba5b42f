//! Text styles, and the room that text takes.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use tidbench_results::text::printable;

pub const INK: RGBColor = RGBColor(0x1F, 0x23, 0x28);
pub const FADED: RGBColor = RGBColor(0x59, 0x63, 0x6E);

/// plotters divides a font's size by this when it writes SVG.
const PLOTTERS_FONT_SCALE: f64 = 1.24;
/// A character's width over the font's size. No font is loaded, so widths are generous estimates.
const CHAR_WIDTH: f64 = 0.57;
/// Running text has spaces and narrow letters to even it out.
const PROSE_CHAR_WIDTH: f64 = 0.52;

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

    /// How many characters of running text fit in `width`.
    pub fn prose_chars_in(self, width: i32) -> usize {
        let share = if self.bold { CHAR_WIDTH } else { PROSE_CHAR_WIDTH };
        (f64::from(width) / (f64::from(self.size) * share)) as usize
    }

    pub fn style(self) -> TextStyle<'static> {
        let weight = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        let font = FontDesc::new(
            FontFamily::SansSerif,
            f64::from(self.size) * PLOTTERS_FONT_SCALE,
            weight,
        );
        font.color(&self.colour).pos(Pos::new(self.anchor, VPos::Center))
    }
}
