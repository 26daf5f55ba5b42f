//! Names and counts as they are shown.

use itertools::Itertools;
use std::fmt::Display;
use std::hash::Hash;
use tidbench_results::text::printable;
use tidbench_results::{Cell, Key};

/// Lists in a sentence stop after this many items.
const FEW: usize = 8;

/// `text` in at most `width` characters. The middle goes, since paths differ at their ends.
pub fn clip(text: &str, width: usize) -> String {
    let chars = printable(text).chars().collect_vec();
    if chars.len() <= width {
        return String::from_iter(chars);
    }
    let head = width / 3;
    let tail = chars.len() - (width - head).saturating_sub(1);
    chars[..head].iter().chain(&['…']).chain(&chars[tail..]).collect()
}

pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The first few of `total` items, and how many more there are.
pub fn few(items: impl IntoIterator<Item = impl Display>, total: usize) -> String {
    let shown = items.into_iter().take(FEW).join(", ");
    if total > FEW { format!("{shown} and {} more", total - FEW) } else { shown }
}

/// The distinct `items` as a short list.
pub fn distinct(items: impl IntoIterator<Item = impl Display + Clone + Eq + Hash>) -> String {
    let items = items.into_iter().unique().collect_vec();
    few(&items, items.len())
}

/// `name`, with the device that the key's figures come from.
pub fn on_device(name: &str, key: &Key) -> String {
    match &key.device {
        _ if key.is_modelled() => format!("{name} (modelled)"),
        Some(device) => format!("{name} ({device})"),
        None => name.to_owned(),
    }
}

pub fn workload(key: &Key) -> String {
    on_device(&key.workload, key)
}

pub fn pattern(key: &Key) -> String {
    let name = key.pattern.as_deref().unwrap_or("no pattern");
    key.scheme.as_ref().map_or(name.to_owned(), |scheme| format!("{name} ({scheme} ids)"))
}

/// What a cell tests: a strategy, or else a ring policy or a GPU runtime.
pub fn subject(key: &Key) -> String {
    match key.policy.as_ref().or(key.runtime.as_ref()) {
        _ if !key.strategy.is_empty() => key.strategy.clone(),
        Some(name) => on_device(name, key),
        None => on_device("device", key),
    }
}

/// The cell's unique name, marked where its figures are modelled.
pub fn name(cell: &Cell) -> String {
    format!("{}{}", cell.key, if cell.key.is_modelled() { " (modelled)" } else { "" })
}

/// The axes that a key sets, as in `threads 2, ids 4096`.
pub fn setting(key: &Key) -> String {
    let axes = key.axes().into_iter();
    axes.filter_map(|(axis, value)| Some(format!("{} {}", axis.replace('_', " "), value?)))
        .join(", ")
}

/// How the cell ended, in a word or two.
pub fn status(cell: &Cell) -> String {
    format!("{}{}", cell.status, if cell.expected { " (expected)" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_keeps_both_ends_within_the_width() {
        assert_eq!(clip("trace:/a/long/path/jvm.txt", 12), "trac…jvm.txt");
        assert_eq!(clip("dense", 5), "dense");
    }
}
