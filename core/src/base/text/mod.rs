//! Text rules that every area shares.

pub mod readable;
pub mod secrets;
pub mod since;
pub mod words;

use std::borrow::Cow;
use std::fmt;

#[derive(Debug)]
pub struct SyntaxError {
    pub line: u32,
    pub cause: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.cause)
    }
}

/// Text as editors save it: UTF-8, or whatever its byte order mark says.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, SyntaxError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if !is_malformed {
        return Ok(text);
    }
    let before = text.split('\u{fffd}').next().unwrap_or_default();
    let line = u32::try_from(before.matches('\n').count() + 1).unwrap_or(u32::MAX);
    Err(SyntaxError { line, cause: "the text is neither UTF-8 nor UTF-16; save the file as UTF-8".into() })
}

/// Text that a caller has decoded itself, less the byte order mark that its file began with.
pub fn unmarked(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Every kind of line ending as LF.
pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Whether any common reader of lines, Python's among them, would break at this character.
pub fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\x0b' | '\x0c' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Control characters, Unicode's line separators, and those that reorder the text around them.
#[inline]
pub fn is_dangerous(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text with no power over a terminal or a page's direction.
pub fn harmless(text: &str) -> String {
    text.replace("\r\n", "\n").replace(is_dangerous, "\u{fffd}")
}

/// A program's output less its colours and cursor movements. In a record, [`harmless`] may have replaced their first character.
pub fn without_colours(output: &str) -> Cow<'_, str> {
    if !output.contains(['\u{1b}', '\u{fffd}']) {
        return Cow::Borrowed(output);
    }
    let sequence = regex_lite::Regex::new("[\u{1b}\u{fffd}](\\[[0-9;:?]*[A-Za-z]|\\(B)");
    sequence.map_or(Cow::Borrowed(output), |sequence| sequence.replace_all(output, ""))
}

/// The end of a text, in fewer than `most` characters. It starts at a line where it can, and says that it was cut.
pub fn last_lines(text: &str, most: usize) -> Cow<'_, str> {
    const CUT: &str = "[…]\n";
    if text.chars().count() < most {
        return Cow::Borrowed(text);
    }
    let room = most.saturating_sub(CUT.len());
    let start = text.char_indices().rev().nth(room).map_or(0, |(at, _)| at);
    let end = text.split_at(start).1;
    Cow::Owned(format!("{CUT}{}", end.split_once('\n').map_or(end, |(_, whole_lines)| whole_lines)))
}

/// Text on one line, with no control characters.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters of one line, with an ellipsis where it was cut.
pub fn excerpt(text: &str, limit: usize) -> String {
    let line = one_line(text);
    if line.chars().count() <= limit { line } else { line.chars().take(limit).chain(['…']).collect() }
}

/// The whole sentences that fit in `limit` characters, with their line breaks, and an ellipsis if any is left out.
/// A first sentence may be up to four times as long. Text with no sentence's end even there is cut.
pub fn sentences(text: &str, limit: usize) -> String {
    let text = text.trim();
    let Some((cut, _)) = text.char_indices().nth(limit) else { return text.into() };
    let furthest = text.char_indices().nth(limit.saturating_mul(4)).map_or(text.len(), |(at, _)| at);
    let ends_here = |(at, mark): (usize, &str)| {
        let end = at + mark.len();
        let is_followed_by_space = text.get(end..)?.chars().next().is_none_or(char::is_whitespace);
        (is_followed_by_space || !mark.is_ascii() || mark == "\n").then_some(end)
    };
    let marks = text.get(..furthest).unwrap_or_default().match_indices(['.', '!', '?', '\n', '。']);
    let ends = Vec::from_iter(marks.filter_map(ends_here));
    let end = ends.iter().rfind(|end| **end <= cut).or(ends.first()).copied().unwrap_or(furthest);
    let kept = text.get(..end).unwrap_or_default().trim_end();
    if kept.len() == text.len() { kept.into() } else { format!("{kept} …") }
}

/// A word as a shell must be given it.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "_-./:,=@+".contains(c);
    if !word.is_empty() && word.chars().all(plain) { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The known word that `typed` is probably a misspelling of.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = known.into_iter().map(|word| (strsim::damerau_levenshtein(&typed, &word.to_lowercase()), word));
    scored.filter(|(distance, word)| *distance <= (word.len() / 4).clamp(1, 3)).min().map(|(_, word)| word)
}

/// "1 turn", "2 turns".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b, c and 5 more".
pub fn some_of<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let named = Vec::from_iter(items.iter().take(most).map(AsRef::as_ref)).join(", ");
    if items.len() > most { format!("{named} and {} more", items.len() - most) } else { named }
}

/// Always 24 characters, so that times compare as text.
pub fn timestamp(milliseconds: u64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(milliseconds.try_into().unwrap_or_default()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_files_decode_to_the_same_text() {
        let text = "a = \"é😀\"\n";
        let units = || text.encode_utf16();
        let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
        let with_bom = [[b"\xef\xbb\xbf", text.as_bytes()].concat(), [b"\xff\xfe", &*little].concat()];
        for bytes in with_bom.into_iter().chain([[b"\xfe\xff", &*big].concat()]) {
            assert_eq!(decode(&bytes).unwrap(), text);
        }
    }

    #[test]
    fn latin_1_is_refused_with_its_line() {
        assert_eq!(decode(b"one\ncaf\xe9").unwrap_err().line, 2);
    }

    #[test]
    fn shell_words_are_quoted_only_when_needed() {
        assert_eq!(shell_word("docs/a-1"), "docs/a-1");
        assert_eq!(shell_word("it's $x"), r"'it'\''s $x'");
    }
}
