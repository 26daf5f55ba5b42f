//! Prose and tables, written once and rendered for the terminal, as Markdown and as HTML.

/// All text in a block is plain: each renderer escapes it.
pub enum Block {
    Heading(String),
    /// The sentence that a reader must not miss.
    Verdict(String),
    Text(String),
    List(Vec<String>),
    /// A command to copy, which is never wrapped.
    Command(String),
    /// Lines whose layout matters, such as a backtrace. They are never wrapped.
    Verbatim(String),
    Table(Table),
    /// Detail behind a title. The terminal leaves it out.
    Folded(String, Vec<Block>),
}

pub struct Table {
    header: Vec<String>,
    rows: Vec<Row>,
}

pub struct Row {
    /// The strategy that the page's filter knows the row by.
    pub strategy: Option<String>,
    pub fields: Vec<String>,
}

impl Row {
    pub fn new(fields: impl Into<Vec<String>>) -> Self {
        Self { strategy: None, fields: fields.into() }
    }

    pub fn of(strategy: &str, fields: impl Into<Vec<String>>) -> Self {
        Self { strategy: Some(strategy.to_owned()), fields: fields.into() }
    }
}

impl Table {
    /// A table without the columns that are empty in every row, or `None` if it has no rows.
    pub fn block(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Row>,
    ) -> Option<Block> {
        let mut header: Vec<String> = header.into_iter().map(Into::into).collect();
        let mut rows = Vec::from_iter(rows);
        let is_used = |column: usize| rows.iter().any(|row| !row.fields[column].is_empty());
        let used = Vec::from_iter((0..header.len()).map(is_used));
        for fields in rows.iter_mut().map(|row| &mut row.fields).chain([&mut header]) {
            let mut used = used.iter();
            fields.retain(|_| used.next() == Some(&true));
        }
        (!rows.is_empty()).then_some(Block::Table(Self { header, rows }))
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }
}

/// `blocks` under a heading, or nothing if there are none.
pub fn headed(heading: &str, blocks: impl IntoIterator<Item = Block>) -> Vec<Block> {
    let mut blocks = Vec::from_iter(blocks);
    if !blocks.is_empty() {
        blocks.insert(0, Block::Heading(heading.to_owned()));
    }
    blocks
}

pub fn list(items: impl IntoIterator<Item = String>) -> Option<Block> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty()).map(Block::List)
}
