//! The protocol's own terms for text, sizes and times (§1.4).

use serde_json::Value;

use crate::api::mail::Ref;
pub use crate::base::json::name;
pub use crate::base::text::timestamp;

pub const KIB: usize = 1024;

pub fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\x0b' | '\x0c' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Every line, an empty last one too.
pub fn lines(text: &str) -> Vec<&str> {
    text.split("\r\n").flat_map(|part| part.split(is_break)).collect()
}

pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| (c.is_whitespace() && c != '\u{85}') || c == '\u{feff}')
}

pub fn is_line(text: &str, most_bytes: usize) -> bool {
    text.len() <= most_bytes && !text.contains(is_break)
}

pub fn is_identifier(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 64 && text.starts_with(is_plain) && text.chars().all(|c| is_plain(c) || "._-".contains(c))
}

/// The first line, in at most 80 characters.
pub fn first_line(text: &str) -> String {
    let line = text.split(is_break).next().unwrap_or_default();
    if line.chars().count() <= 80 { line.into() } else { line.chars().take(79).chain(['…']).collect() }
}

/// The text, or as much of it as fits in a body with `ending`.
pub fn cut(text: &str, ending: &str) -> String {
    let kept = text.split_at(text.floor_char_boundary(64 * KIB - ending.len())).0;
    if text.len() <= 64 * KIB { text.into() } else { format!("{kept}{ending}") }
}

/// The bytes of a value as ECMAScript's `JSON.stringify` writes it.
pub fn size(value: &Value) -> usize {
    let listed = |sizes: &mut dyn Iterator<Item = usize>| sizes.map(|size| size + 1).sum::<usize>().max(1) + 1;
    match value {
        Value::Number(number) => ryu_js::Buffer::new().format(number.as_f64().unwrap_or_default()).len(),
        Value::Array(items) => listed(&mut items.iter().map(size)),
        Value::Object(members) => {
            listed(&mut members.iter().map(|(key, item)| size(&key.as_str().into()) + 1 + size(item)))
        }
        plain => plain.to_string().len(),
    }
}

pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

pub fn pointing_to(message: &str) -> [Ref; 1] {
    [Ref { kind: "message".into(), id: message.into(), at: None }]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sizes_are_those_of_json_stringify() {
        let written = r#"{"a":[1,1e+21,0.000001,1e-7,100000000000000000000,0],"b":{},"é\n":["\u001f",[],null]}"#;
        let value = json!({ "a": [1.0, 1e21, 1e-6, 1e-7, 1e20, -0.0], "b": {}, "é\n": ["\u{1f}", [], null] });
        assert_eq!(size(&value), written.len());
    }

    #[test]
    fn blanks_and_breaks_are_the_protocols_and_not_rusts() {
        assert!(is_blank("\u{feff}\u{a0}\u{2028}") && !is_blank("\u{85}"));
        assert_eq!(lines("a\r\nb\u{85}c\r\r\n"), ["a", "b", "c", "", ""]);
        assert_eq!(timestamp(1_767_225_600_000), "2026-01-01T00:00:00.000Z");
    }
}
