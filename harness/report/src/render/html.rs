//! The parts of the page that come from blocks, and the anchors that let a reader link to them.

use crate::document::{Block, Table};
use crate::plot::{Palette, file_stem};
use maud::{Markup, html};
use std::cell::RefCell;
use std::collections::HashMap;
use tidbench_results::text::printable;

/// Longer fields are prose and may wrap; shorter ones are names and figures.
const LONGEST_UNWRAPPED: usize = 48;

/// Renders one page.
pub struct Html<'a> {
    pub palette: &'a Palette,
    /// How often each anchor has been asked for.
    anchors: RefCell<HashMap<String, usize>>,
    headings: RefCell<Vec<(String, String)>>,
}

impl<'a> Html<'a> {
    pub fn new(palette: &'a Palette) -> Self {
        Self { palette, anchors: RefCell::default(), headings: RefCell::default() }
    }

    /// An id that is made from `title` and is unique on the page.
    pub fn anchor(&self, title: &str) -> String {
        let stem = Some(file_stem(title)).filter(|stem| !stem.is_empty()).unwrap_or("part".into());
        match *self.anchors.borrow_mut().entry(stem.clone()).and_modify(|n| *n += 1).or_insert(1) {
            1 => stem,
            nth => format!("{stem}.{nth}"),
        }
    }

    /// A heading that links to itself.
    pub fn heading(&self, title: &str) -> Markup {
        let anchor = self.anchor(title);
        self.headings.borrow_mut().push((anchor.clone(), title.into()));
        html! { h3 id=(anchor) { a href={ "#" (anchor) } { (printable(title)) } } }
    }

    /// The anchor and title of each heading since the last call.
    pub fn take_headings(&self) -> Vec<(String, String)> {
        self.headings.take()
    }

    /// `body` behind a title. Its headings stay out of the page's contents.
    pub fn fold(&self, title: &str, body: impl FnOnce() -> Markup) -> Markup {
        let (anchor, listed) = (self.anchor(title), self.headings.borrow().len());
        let body = body();
        self.headings.borrow_mut().truncate(listed);
        html! {
            details {
                summary { (printable(title)) }
                div id=(anchor) { a.link href={ "#" (anchor) } { "Link to this" } (body) }
            }
        }
    }

    pub fn blocks(&self, blocks: &[Block]) -> Markup {
        html! {
            @for block in blocks {
                @match block {
                    Block::Heading(title) => (self.heading(title)),
                    Block::Verdict(words) => p.verdict { (printable(words)) },
                    Block::Text(words) => p { (printable(words)) },
                    Block::List(items) => ul { @for item in items { li { (printable(item)) } } },
                    Block::Command(command) => pre { (printable(command)) },
                    Block::Verbatim(text) => (verbatim(text)),
                    Block::Table(table) => (self.table(table)),
                    Block::Folded(title, inner) => (self.fold(title, || self.blocks(inner))),
                }
            }
        }
    }

    fn table(&self, table: &Table) -> Markup {
        html! {
            div.scroll tabindex="0" { table {
                thead { tr { @for name in table.header() { th { (printable(name)) } } } }
                tbody { @for row in table.rows() {
                    tr class=[row.strategy.as_ref().and_then(|name| self.palette.class(name))] {
                        @for field in &row.fields {
                            @let is_prose = field.len() > LONGEST_UNWRAPPED;
                            td class=[is_prose.then_some("prose")] { (printable(field)) }
                        }
                    }
                } }
            } }
        }
    }
}

/// Lines whose layout matters.
pub fn verbatim(text: &str) -> Markup {
    html! { pre { @for line in text.lines() { (printable(line)) "\n" } } }
}
