//! The pieces that figures are made of.

use super::font::Font;
use super::pen::{At, GAP, LINE, MARKER, Pen};
use crate::plot::palette::Look;
use crate::words::clip;
use tidbench_results::text::printable;

const NARROWEST_HEADING: i32 = 240;
const LONGEST_HEADING: usize = 160;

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
        let key = Self::key(name, |pen, at| pen.marker(look.shape, at, look.colour, true));
        Self { elements: format!(r#"<g class="{}">{}</g>"#, look.class(), key.elements), ..key }
    }

    pub fn symbol_key(symbol: &str, meaning: &str) -> Self {
        Self::key(meaning, |pen, at| pen.text(symbol, at, Font::BODY.centred()))
    }

    pub fn paragraph(text: &str, font: Font, width: i32) -> Self {
        let text = printable(text);
        let lines = textwrap::wrap(&text, font.prose_chars_in(width));
        let step = font.size + MARKER;
        let mut panel =
            Self::new(width, if text.is_empty() { 0 } else { step * lines.len() as i32 });
        panel.draw(None, |pen| {
            for (row, line) in (0..).zip(lines.iter().filter(|line| !line.is_empty())) {
                pen.text(line, (0, row * step + step / 2), font);
            }
        });
        panel
    }

    /// The panel under a title and a subtitle, which wrap to its width.
    pub fn headed(self, title: &str, subtitle: &str) -> Self {
        let width = self.width.max(NARROWEST_HEADING);
        let title = Self::paragraph(&clip(title, LONGEST_HEADING), Font::HEADING, width);
        let subtitle = Self::paragraph(&clip(subtitle, LONGEST_HEADING), Font::NOTE, width);
        let mut whole = Self::new(width, 0);
        for part in [title, subtitle, self] {
            whole.elements += &part.at((0, whole.height));
            whole.height += part.height;
        }
        whole
    }

    /// The panel's elements, moved.
    pub fn at(&self, (x, y): At) -> String {
        format!(r#"<g transform="translate({x} {y})">{}</g>"#, self.elements)
    }

    /// Adds a layer. The page's filter hides the layers of a strategy.
    pub fn draw(&mut self, of: Option<Look>, draw: impl FnOnce(&Pen)) {
        let elements = Pen::elements((self.width as u32, self.height as u32), draw);
        match of {
            Some(look) => {
                self.elements += &format!(r#"<g class="{}">{elements}</g>"#, look.class())
            }
            None => self.elements += &elements,
        }
    }
}
