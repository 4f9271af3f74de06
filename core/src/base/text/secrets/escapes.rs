//! Undoes JSON escapes, at any depth of nesting, so that they cannot split or hide a token.

use std::ops::Range;

/// A NUL, and the sign that stands for one in a diff.
pub const NULS: [char; 2] = ['\0', '␀'];

/// A text without its escapes, which knows where each part of it came from.
pub struct Plain {
    pub text: String,
    /// Offsets here and in the original, wherever the difference between them changes.
    shifts: Vec<(usize, usize)>,
    /// The same, for the end of each escape that stands for a character.
    escape_ends: Vec<(usize, usize)>,
}

impl Plain {
    /// An escaped line break becomes a space. Without its NULs, wide text reads like any other.
    pub fn of(original: &str, drops_nuls: bool) -> Self {
        let text = String::with_capacity(original.len());
        let mut plain = Self { text, shifts: vec![(0, 0)], escape_ends: Vec::new() };
        let mut rest = original;
        while let Some(at) = rest.find(|c| c == '\\' || (drops_nuls && NULS.contains(&c))) {
            let (literal, from) = rest.split_at(at);
            let (character, after) = match from.strip_prefix('\\') {
                Some(escape) => unescape(escape),
                None => (None, from.trim_start_matches(NULS)),
            };
            plain.text.push_str(literal);
            plain.text.extend(character);
            let shift = (plain.text.len(), original.len() - after.len());
            plain.shifts.push(shift);
            plain.escape_ends.extend(character.map(|_| shift));
            rest = after;
        }
        plain.text.push_str(rest);
        plain
    }

    /// Where a part of it is in the original.
    pub fn original(&self, part: &Range<usize>) -> Range<usize> {
        let moved = |offset: usize, shifts_before: usize| {
            let (here, there) = self.shifts.get(shifts_before.saturating_sub(1)).copied().unwrap_or_default();
            there + offset - here
        };
        let start = moved(part.start, self.shifts.partition_point(|(here, _)| *here <= part.start));
        let escape = self.escape_ends.binary_search_by_key(&part.end, |(here, _)| *here).ok();
        let escape_end = escape.and_then(|at| self.escape_ends.get(at)).map(|(_, there)| *there);
        start..escape_end.unwrap_or_else(|| moved(part.end, self.shifts.partition_point(|(here, _)| *here < part.end)))
    }
}

/// What the text after a backslash starts with, and what follows that.
fn unescape(escape: &str) -> (Option<char>, &str) {
    let coded = escape.strip_prefix('u').and_then(|rest| rest.split_at_checked(4));
    let decoded = coded.and_then(|(hex, rest)| Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, rest)));
    match (decoded, escape.strip_prefix(['n', 'r', 't', 'b', 'f'])) {
        (Some((character, rest)), _) => (Some(if character.is_control() { ' ' } else { character }), rest),
        (None, Some(rest)) => (Some(' '), rest),
        (None, None) if escape.is_empty() || escape.starts_with(['\\', '/', '_', '-']) => (None, escape),
        (None, None) => (Some('\\'), escape),
    }
}
