//! GitHub-flavoured Markdown.

use crate::document::{Block, Table};
use itertools::Itertools;
use tidbench_results::text::printable;

/// GitHub drops a job summary that is longer than this.
const LIMIT: usize = 1 << 20;
/// Kept free for the closing tags and the note that says what was left out.
const RESERVE: usize = 1 << 10;

#[derive(Default)]
struct Writer {
    text: String,
    is_full: bool,
}

/// Stops between two lines, and says so, rather than pass [`LIMIT`].
pub fn render(blocks: &[Block]) -> String {
    let mut writer = Writer::default();
    writer.blocks(blocks);
    if writer.is_full {
        writer.text += "\nThe rest does not fit a job summary: see index.html or results.csv.\n";
    }
    format!("{}\n", writer.text.trim_end())
}

impl Writer {
    fn line(&mut self, line: &str) {
        self.is_full |= self.text.len() + line.len() > LIMIT - RESERVE;
        if !self.is_full {
            self.text.extend([line, "\n"]);
        }
    }

    fn blocks(&mut self, blocks: &[Block]) {
        for block in blocks {
            match block {
                Block::Heading(title) => self.line(&format!("### {}", escape(title))),
                Block::Verdict(words) => self.line(&format!("**{}**", escape(words.trim()))),
                Block::Text(words) => self.line(&escape(words)),
                Block::List(items) => {
                    items.iter().for_each(|i| self.line(&format!("- {}", escape(i))))
                }
                Block::Command(command) => {
                    self.line(&format!("```sh\n$ {}\n```", printable(command)))
                }
                Block::Verbatim(text) => {
                    // Indented, no line can close the fence.
                    let lines = text.lines().map(|line| format!("    {}\n", printable(line)));
                    self.line(&format!("```text\n{}```", String::from_iter(lines)))
                }
                Block::Table(table) => self.table(table),
                Block::Folded(title, inner) => self.folded(title, inner),
            }
            self.line("");
        }
    }

    fn table(&mut self, table: &Table) {
        let row =
            |fields: &[String]| format!("| {} |", fields.iter().map(|f| escape(f)).join(" | "));
        self.line(&format!("{}\n|{}", row(table.header()), "---|".repeat(table.header().len())));
        table.rows().iter().for_each(|r| self.line(&row(&r.fields)));
    }

    fn folded(&mut self, title: &str, inner: &[Block]) {
        let title = maud::html! { summary { (printable(title)) } };
        self.line(&format!("<details>{}\n", title.into_string()));
        if !self.is_full {
            self.blocks(inner);
            self.text += "\n</details>\n";
        }
    }
}

fn escape(text: &str) -> String {
    let chars = printable(text).trim_start().chars().collect_vec();
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let is_word = |at: Option<usize>| {
            at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric())
        };
        let is_markup = match c {
            '_' => !is_word(at.checked_sub(1)) || !is_word(Some(at + 1)),
            '-' | '+' => at == 0 && !is_word(Some(1)),
            ':' => chars.get(at + 1) == Some(&'/'),
            _ => "\\`*[]<>|&~#$@".contains(c),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}
