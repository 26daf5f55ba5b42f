//! Users' text, made safe to show.

/// `text` on one line, with nothing that could steer a terminal, reorder text or break XML.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let breaks_xml = matches!(c, '\u{fffe}' | '\u{ffff}');
        match c {
            '\n' | '\t' => shown.push(' '),
            _ if c.is_control() || reorders || breaks_xml => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}
