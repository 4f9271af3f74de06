//! Writes one file's diff in Git's format. Git's own would obey attributes, and stop at a NUL byte.

use std::fmt::Write;
use std::ops::Range;

use imara_diff::{Hunk, InternedInput};

use crate::base::text;
use crate::world::Difference;

/// The unchanged lines around each edit.
const CONTEXT: usize = 3;

/// A path as it is, unless it could break its line.
pub fn quoted(path: &str) -> String {
    let is_plain = !path.contains(|c| text::is_dangerous(c) || "\n\t\"".contains(c));
    if is_plain { path.into() } else { format!("{path:?}") }
}

fn names(difference: &Difference) -> [String; 2] {
    [quoted(&format!("a/{}", difference.old_path)), quoted(&format!("b/{}", difference.path))]
}

/// All that differs besides the content.
pub fn header(difference: &Difference) -> String {
    let Difference { path, old_path, before, after } = difference;
    let [old_name, new_name] = names(difference);
    let mut header = format!("diff --git {old_name} {new_name}\n");
    let _ = match (before, after) {
        (None, Some(after)) => writeln!(header, "new file mode {:o}", after.mode),
        (Some(before), None) => writeln!(header, "deleted file mode {:o}", before.mode),
        (Some(before), Some(after)) if before.mode != after.mode => {
            writeln!(header, "old mode {:o}\nnew mode {:o}", before.mode, after.mode)
        }
        _ => Ok(()),
    };
    if path != old_path {
        let _ = writeln!(header, "rename from {}\nrename to {}", quoted(old_path), quoted(path));
    }
    let [old_id, new_id] = [before, after]
        .map(|version| version.as_ref().and_then(|version| version.id.get(..10)).unwrap_or("0000000000"));
    let kept_mode = before.as_ref().zip(after.as_ref()).filter(|(before, after)| before.mode == after.mode);
    if old_id != new_id {
        let _ = writeln!(
            header,
            "index {old_id}..{new_id}{}",
            kept_mode.map(|(kept, _)| format!(" {:o}", kept.mode)).unwrap_or_default()
        );
    }
    header
}

/// A number for the lines that an edit adds and removes, wherever they stand. It finds candidates, and proves nothing.
pub fn edit_print(before: &[u8], after: &[u8]) -> u32 {
    let fnv = |line: &[u8]| {
        line.iter().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
    };
    let sum = |bytes: &[u8]| bytes.split_inclusive(|byte| *byte == b'\n').map(fnv).fold(0, u32::wrapping_add);
    sum(after).wrapping_sub(sum(before))
}

/// Empty if the texts are the same.
pub fn body(difference: &Difference, before: &str, after: &str) -> String {
    let input = InternedInput::new(before, after);
    let mut diff = super::hunks::diff(&input);
    diff.postprocess_lines(&input);
    let edits = Vec::from_iter(diff.hunks());
    if edits.is_empty() {
        return String::new();
    }
    let [old_name, new_name] = names(difference);
    let old_name = if difference.before.is_some() { &old_name } else { "/dev/null" };
    let new_name = if difference.after.is_some() { &new_name } else { "/dev/null" };
    let mut page = Page {
        text: format!("--- {old_name}\n+++ {new_name}\n"),
        before: before.split_inclusive('\n').collect(),
        after: after.split_inclusive('\n').collect(),
        scope: (0, ""),
    };
    for group in edits.chunk_by(|one, next| (next.before.start - one.before.end) as usize <= 2 * CONTEXT) {
        page.hunk(group);
    }
    page.text
}

struct Page<'a> {
    text: String,
    before: Vec<&'a str>,
    after: Vec<&'a str>,
    /// How many lines have been searched for the start of a function, and the last that was found.
    scope: (usize, &'a str),
}

impl Page<'_> {
    /// Edits that lie so close that they share their context.
    fn hunk(&mut self, edits: &[Hunk]) {
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else { return };
        let lead = CONTEXT.min(first.before.start as usize);
        let trail = CONTEXT.min(self.before.len() - last.before.end as usize);
        let widened = |first: &Range<u32>, last: &Range<u32>| first.start as usize - lead..last.end as usize + trail;
        let old = widened(&first.before, &last.before);
        let new = widened(&first.after, &last.after);
        let scope = self.scope_at(old.start);
        self.text += format!("@@ -{} +{} @@ {scope}", position(&old), position(&new)).trim_end();
        self.text.push('\n');

        let mut next = old.start;
        for edit in edits {
            let [removed, added] = [&edit.before, &edit.after].map(|lines| lines.start as usize..lines.end as usize);
            push_lines(&mut self.text, ' ', self.before.get(next..removed.start));
            next = removed.end;
            push_lines(&mut self.text, '-', self.before.get(removed));
            push_lines(&mut self.text, '+', self.after.get(added));
        }
        push_lines(&mut self.text, ' ', self.before.get(next..old.end));
    }

    /// The nearest line above that is not indented, which mostly names the function.
    fn scope_at(&mut self, line: usize) -> String {
        let (searched, last) = self.scope;
        let unsearched = self.before.get(searched..line).unwrap_or_default();
        let found =
            unsearched.iter().rev().find(|line| line.starts_with(|c: char| c.is_alphabetic() || "_$".contains(c)));
        self.scope = (line, found.map_or(last, |line| line));
        text::excerpt(self.scope.1.get(..self.scope.1.floor_char_boundary(400)).unwrap_or_default(), 80)
    }
}

fn position(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => (lines.start + 1).to_string(),
        length => format!("{},{length}", lines.start + 1),
    }
}

fn push_lines(text: &mut String, sign: char, lines: Option<&[&str]>) {
    for line in lines.unwrap_or_default() {
        text.push(sign);
        text.push_str(line);
        if !line.ends_with('\n') {
            text.push_str("\n\\ No newline at end of file\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::{FILE_MODE, Version};

    #[test]
    fn a_diff_turns_the_old_text_into_the_new() {
        let version = Some(Version { mode: FILE_MODE, id: String::new() });
        let difference = Difference { path: "a".into(), old_path: "a".into(), before: version.clone(), after: version };
        let edited = "([ab]?\n){0,3}";
        crate::base::testing::seeded(
            &(edited, edited, "([c-f]\n){0,9}", edited, edited, "a?", "a?"),
            |(a, b, same, c, d, e, f)| {
                let before = format!("{same}{a}{same}{c}{e}");
                let after = format!("{same}{b}{same}{d}{f}");
                assert_eq!(crate::base::patch::apply(&before, &body(&difference, &before, &after)), Some(after));
            },
        );
    }
}
