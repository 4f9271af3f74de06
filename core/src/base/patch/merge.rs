//! Merges two edits of one text. Unlike Git's merge it takes edits of neighbouring lines.

use std::ops::Range;

use super::hunks::hunks;

/// The lines of `base` that an edit replaces, each range with what takes its place.
fn edits(base: &str, edited: &str) -> Vec<(Range<usize>, String)> {
    let lines = Vec::from_iter(edited.split_inclusive('\n'));
    let mut edits = Vec::new();
    for hunk in hunks(base, edited) {
        edits.push((hunk.before, lines.get(hunk.after).unwrap_or_default().concat()));
    }
    edits
}

/// `None` if both change one line, or add different lines at one place.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let mut both = [edits(base, ours), edits(base, theirs)].concat();
    both.sort_by_key(|(range, _)| (range.start, range.end));
    both.dedup();
    let lines = Vec::from_iter(base.split_inclusive('\n'));
    let mut merged = String::new();
    let mut last: Option<Range<usize>> = None;
    for (range, text) in both {
        if last.as_ref() == Some(&range) {
            return None;
        }
        merged.extend(lines.get(last.map_or(0, |last| last.end)..range.start)?.iter().copied());
        merged += &text;
        last = Some(range);
    }
    merged.extend(lines.iter().skip(last.map_or(0, |last| last.end)).copied());
    Some(merged)
}

/// How many lines an edit adds and removes.
pub fn changed_lines(before: &str, after: &str) -> usize {
    edits(before, after).iter().map(|(removed, added)| removed.len() + added.lines().count()).sum()
}

#[cfg(test)]
mod tests {
    use super::merge;

    #[test]
    fn neighbouring_edits_merge_and_edits_of_one_line_do_not() {
        let base = "a\nb\nc\n";
        assert_eq!(merge(base, "A\nb\nc\n", "a\nB\nc\n").as_deref(), Some("A\nB\nc\n"));
        assert_eq!(merge(base, "a\nB\nc\n", "a\nx\nb\nc\n").as_deref(), Some("a\nx\nB\nc\n"));
        assert_eq!(merge(base, "a\nB\nc\n", "a\nB\nc\n").as_deref(), Some("a\nB\nc\n"));
        assert_eq!(merge(base, "a\nB\nc\n", "a\nX\nc\n"), None);
        assert_eq!(merge(base, "a\nx\nb\nc\n", "a\ny\nb\nc\n"), None);
        assert_eq!(merge(base, "c\n", "a\nx\nb\nc\n"), None);
    }
}
