//! Panels under a title, a caption and a legend.

use super::pen::{Font, GAP, LINE, Panel};
use crate::words::printable;
use maud::{Markup, PreEscaped, html};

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
        let width = trial.right.max(NARROWEST).max(TITLE.width(&self.title));

        let mut flow = Flow::new(width);
        flow.place(
            &[paragraph(&self.title, TITLE, width), paragraph(&self.caption, CAPTION, width)],
            0,
        );
        flow.place(&self.legend, 0);
        flow.bottom += GAP;
        flow.place(&self.panels, MARGIN);
        flow.place(&[paragraph(&self.source, Font::NOTE, width)], 0);
        let (width, height) = (width + 2 * MARGIN, flow.bottom + MARGIN);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ (-MARGIN) " " (-MARGIN) " " (width) " " (height) }
                font-family="Helvetica, Arial, sans-serif" font-size=(Font::BODY.size) {
                title { (self.title) }
                rect x=(-MARGIN) y=(-MARGIN) width=(width) height=(height) fill="#FFFFFF" {}
                @for panel in flow.placed { (panel) }
            }
        };
        format!("{}{}\n", signature(name), svg.into_string())
    }
}

fn paragraph(text: &str, font: Font, width: i32) -> Panel {
    let lines = textwrap::wrap(text, font.chars_in(width));
    let step = font.size + GAP - 1;
    let mut panel = Panel::new(width, step * lines.len() as i32 + GAP);
    panel.draw(None, |pen| {
        (0..).zip(&lines).for_each(|(row, line)| pen.text(line, (0, row * step + LINE / 2), font));
    });
    panel
}

/// Lays panels out as words are laid out in lines.
struct Flow {
    width: i32,
    right: i32,
    bottom: i32,
    placed: Vec<Markup>,
}

impl Flow {
    fn new(width: i32) -> Self {
        Self { width, right: 0, bottom: 0, placed: Vec::new() }
    }

    fn place(&mut self, panels: &[Panel], gap: i32) {
        let (mut x, mut y) = (0, self.bottom);
        for panel in panels {
            if x > 0 && x + panel.width > self.width {
                (x, y) = (0, self.bottom);
            }
            self.placed.push(html! {
                g transform={ "translate(" (x) " " (y) ")" } { (PreEscaped(&panel.elements)) }
            });
            self.right = self.right.max(x + panel.width);
            self.bottom = self.bottom.max(y + panel.height + gap);
            x += panel.width + gap;
        }
    }
}
