//! Panels under a title, a caption and a legend.

use super::font::Font;
use super::panel::Panel;
use super::pen::GAP;
use maud::{PreEscaped, html};
use tidbench_results::text::printable;

/// Panels wrap at about the width of a README on GitHub.
const WIDEST_ROW: i32 = 1060;
const NARROWEST: i32 = 560;
const MARGIN: i32 = 16;
const TITLE: Font = Font { size: 17, ..Font::HEADING };
const CAPTION: Font = Font { size: 12, ..Font::NOTE };

/// How the file `name` starts if it is a plot.
pub fn signature(name: &str) -> String {
    format!("<!-- tidbench plot {name} -->\n")
}

pub struct Figure {
    /// What its file is named after.
    pub name: String,
    pub title: String,
    pub caption: String,
    /// The machine and commit.
    pub source: String,
    pub legend: Vec<Panel>,
    pub panels: Vec<Panel>,
}

impl Figure {
    /// `None` if there are no panels.
    pub fn new(
        name: &str,
        title: &str,
        caption: &str,
        legend: Vec<Panel>,
        panels: Vec<Panel>,
    ) -> Option<Self> {
        let (name, title, caption) = (name.into(), printable(title), printable(caption));
        (!panels.is_empty()).then_some(Self {
            name,
            title,
            caption,
            source: String::new(),
            legend,
            panels,
        })
    }

    /// The whole figure as the SVG file `name`, on white so that it reads on a dark page.
    pub fn file(&self, name: &str) -> String {
        let mut trial = Flow::new(WIDEST_ROW);
        trial.place(&self.panels, MARGIN);
        let width = trial.right.max(NARROWEST);

        let mut flow = Flow::new(width);
        flow.place(&[Panel::paragraph(&self.title, TITLE, width)], GAP / 2);
        flow.place(&[Panel::paragraph(&self.caption, CAPTION, width)], GAP);
        flow.place(&self.legend, 0);
        flow.bottom += 2 * GAP;
        flow.place(&self.panels, MARGIN);
        flow.place(&[Panel::paragraph(&self.source, Font::NOTE, width)], 0);
        let (width, height) = (width + 2 * MARGIN, flow.bottom + 2 * MARGIN);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ (-MARGIN) " " (-MARGIN) " " (width) " " (height) }
                font-family="Helvetica, Arial, sans-serif" font-size=(Font::BODY.size) {
                title { (self.title) }
                rect x=(-MARGIN) y=(-MARGIN) width=(width) height=(height) fill="#FFFFFF" {}
                (PreEscaped(flow.elements))
            }
        };
        format!("{}{}\n", signature(name), svg.into_string())
    }
}

/// Lays panels out as words are laid out in lines.
struct Flow {
    width: i32,
    right: i32,
    bottom: i32,
    elements: String,
}

impl Flow {
    fn new(width: i32) -> Self {
        Self { width, right: 0, bottom: 0, elements: String::new() }
    }

    fn place(&mut self, panels: &[Panel], gap: i32) {
        let (mut x, mut y) = (0, self.bottom);
        for panel in panels {
            if x > 0 && x + panel.width > self.width {
                (x, y) = (0, self.bottom);
            }
            self.elements += &panel.at((x, y));
            self.right = self.right.max(x + panel.width);
            self.bottom = self.bottom.max(y + panel.height + gap);
            x += panel.width + gap;
        }
    }
}
