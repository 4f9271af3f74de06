//! Where the lines of a file have gone between two reviews. A change of indentation moves none.

use crate::base::patch;
use imara_diff::{Hunk, InternedInput};

use crate::findings::code::bare;

pub struct Moves {
    /// The file's lines now, each as [`bare`] gives it.
    now: Vec<String>,
    /// `None` if the earlier text is not in this clone.
    edits: Option<Vec<Hunk>>,
}

impl Moves {
    pub fn between(then: Option<&str>, now: &str) -> Self {
        let lines = |text: &str| String::from_iter(text.lines().map(|line| crate::base::text::one_line(line) + "\n"));
        let edits = then.map(|then| {
            let then = lines(then);
            let now = lines(now);
            let input = InternedInput::new(&*then, &*now);
            let mut diff = patch::diff(&input);
            diff.postprocess_lines(&input);
            Vec::from_iter(diff.hunks())
        });
        Self { now: now.lines().map(bare).collect(), edits }
    }

    /// The first and last line of each part that is new. A removal marks the lines on either side of it.
    pub fn changed_lines(&self) -> Vec<[u64; 2]> {
        let Some(edits) = &self.edits else { return vec![[1, self.now.len().max(1) as u64]] };
        let lines = |Hunk { after, .. }: &Hunk| {
            if after.is_empty() {
                [after.start.max(1), after.start + 1].map(u64::from)
            } else {
                [after.start + 1, after.end].map(u64::from)
            }
        };
        edits.iter().map(lines).collect()
    }

    /// The lines that are new, each as [`bare`] gives it.
    pub fn new_lines(&self) -> impl Iterator<Item = &String> {
        let lines = |[first, last]: [u64; 2]| self.now.iter().take(last as usize).skip(first as usize - 1);
        self.changed_lines().into_iter().flat_map(lines)
    }

    /// Where a line is now, or what took its place.
    pub fn moved(&self, line: u64) -> u64 {
        let last_before = self.edits.iter().flatten().take_while(|edit| u64::from(edit.before.start) < line).last();
        let moved =
            last_before.map_or(line, |Hunk { before, after }| match line.checked_sub(u64::from(before.end) + 1) {
                Some(beyond) => u64::from(after.end) + 1 + beyond,
                None => {
                    (u64::from(after.start) + line - u64::from(before.start)).min(after.end.max(after.start + 1).into())
                }
            });
        moved.clamp(1, self.now.len().max(1) as u64)
    }

    /// The line that has this code and is either the old one, or new here. An old twin elsewhere is another line.
    pub fn find(&self, code: &str, old_line: Option<u64>) -> Option<u64> {
        let holding = (1..).zip(&self.now).filter(|(_, line)| *line == code);
        let expected = old_line.map(|line| self.moved(line));
        let changed = self.changed_lines();
        let is_new = |line: &u64| changed.iter().any(|[first, last]| (first..=last).contains(&line));
        let possible = holding.map(|(line, _)| line).filter(|line| Some(*line) == expected || is_new(line));
        possible.min_by_key(|line| line.abs_diff(expected.unwrap_or(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_followed_past_edits_and_is_not_mistaken_for_its_twin() {
        let then = "def a():\n  return None\n\n\ndef b():\n  return None\n";
        let find = |now: &str| Moves::between(Some(then), now).find("return None", Some(6));
        assert_eq!(find(&format!("import os\n{then}")), Some(7));
        assert_eq!(find(&then.replace("  ", "\t")), Some(6));
        assert_eq!(find("def a():\n  return None\n\n\ndef b():\n  return None # later\n"), Some(6));
        assert_eq!(find("def a():\n  return None\n\n\ndef b():\n  return 1\n"), None);
        assert_eq!(Moves::between(None, then).find("return None", Some(5)), Some(6));
    }
}
