//! The parts of the page that come from blocks.

use crate::document::Block;
use crate::plot::Palette;
use maud::{Markup, html};
use tidbench_results::text::printable;

/// Longer fields are prose and may wrap; shorter ones are names and figures.
const LONGEST_UNWRAPPED: usize = 48;

pub fn render(blocks: &[Block], palette: &Palette) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Heading(title) => h3 { (printable(title)) },
                Block::Verdict(words) => p.verdict { (printable(words)) },
                Block::Text(words) => p { (printable(words)) },
                Block::List(items) => ul { @for item in items { li { (printable(item)) } } },
                Block::Command(command) => pre { (printable(command)) },
                Block::Verbatim(text) => pre { @for line in text.lines() { (printable(line)) "\n" } },
                Block::Table(table) => div.scroll tabindex="0" { table {
                    thead { tr { @for name in table.header() { th { (printable(name)) } } } }
                    tbody { @for row in table.rows() {
                        tr class=[row.strategy.as_ref().and_then(|name| palette.class(name))] {
                            @for field in &row.fields {
                                @let is_prose = field.len() > LONGEST_UNWRAPPED;
                                td class=[is_prose.then_some("prose")] { (printable(field)) }
                            }
                        }
                    } }
                } },
                Block::Folded(title, inner) => details {
                    summary { (printable(title)) }
                    (render(inner, palette))
                },
            }
        }
    }
}
