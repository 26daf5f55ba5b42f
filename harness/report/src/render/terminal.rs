//! Plain text for a terminal or a log.

use crate::document::{Block, Table};
use itertools::Itertools;
use tidbench_results::text::printable;

/// Prose is wrapped to this many columns. Table rows stay whole, so that `grep` finds them.
const WIDTH: usize = 100;
/// More rows than this no longer make a summary.
const MOST_ROWS: usize = 100;

pub fn render(blocks: &[Block]) -> String {
    let mut text = String::new();
    let mut previous = None;
    for block in blocks {
        let shown = match block {
            Block::Heading(title) => {
                let title = printable(title);
                format!("{title}\n{}", "-".repeat(title.chars().count().min(WIDTH)))
            }
            Block::Verdict(words) | Block::Text(words) => wrap(words, ""),
            Block::List(items) => items.iter().map(|item| wrap(item, "- ")).join("\n"),
            Block::Command(command) => format!("    {}", printable(command)),
            Block::Verbatim(text) => text
                .lines()
                .map(|line| format!("    {}", printable(line)).trim_end().to_owned())
                .join("\n"),
            Block::Table(rows) => table(rows),
            Block::Folded(..) => continue,
        };
        let gap = match (previous, block) {
            (Some(&Block::Verbatim(_)), _) => "\n",
            (None | Some(&Block::Heading(_)), _) | (_, Block::Command(_)) => "",
            (Some(Block::List(_) | Block::Command(_)), Block::List(_)) => "",
            _ => "\n",
        };
        text.extend([gap, &shown, "\n"]);
        previous = Some(block);
    }
    text
}

fn wrap(words: &str, bullet: &str) -> String {
    let hanging = " ".repeat(bullet.len());
    let options = textwrap::Options::new(WIDTH).break_words(false);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&printable(words), options.initial_indent(bullet).subsequent_indent(&hanging))
}

fn table(source: &Table) -> String {
    let shown = |fields: &[String]| fields.iter().map(|field| printable(field)).collect_vec();
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).set_header(shown(source.header()));
    table.add_rows(source.rows().iter().take(MOST_ROWS).map(|row| shown(&row.fields)));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    match source.rows().len().saturating_sub(MOST_ROWS) {
        0 => table.trim_fmt(),
        more => format!("{}\n… and {more} more rows in index.html", table.trim_fmt()),
    }
}
