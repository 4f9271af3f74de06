//! Which code has changed since a finding was last held. Only that can have fixed it, and only until it is undone.

use crate::base::patch;
use std::collections::BTreeMap;

use imara_diff::InternedInput;
use serde::{Deserialize, Serialize};

use super::code;
use crate::base::digest;

/// Of a file with more edits than this, the rest are never taken for undone. Each costs one pass over the file.
const MOST_WATCHED: usize = 500;

/// By path.
pub type Edits = BTreeMap<String, Vec<Edit>>;

/// One place at which more than white space and comments have changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// Its first and last line, as the file is now. A removal has the line after it.
    pub lines: [u64; 2],
    pub was: Option<Former>,
}

/// The code that stood there, with one line on either side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Former {
    digest: String,
    /// In lines of code.
    length: usize,
    /// How often the edited file still had that code, in other places.
    copies: usize,
}

/// The lines of a file that have code, between a mark for its start and one for its end.
pub struct CodeLines {
    numbers: Vec<u64>,
    texts: Vec<String>,
    /// A digest of each line, as a number.
    hashes: Vec<u64>,
}

impl CodeLines {
    pub fn of(path: &str, text: &str) -> Self {
        let lines = (1u64..).zip(code::lines(path, text)).filter(|(_, code)| !code.is_empty());
        let (mut numbers, mut texts): (Vec<_>, Vec<_>) = [(1, " start".to_owned())].into_iter().chain(lines).unzip();
        numbers.push(numbers.last().copied().unwrap_or(1));
        texts.push(" end".into());
        let hash = |text: &String| u64::from_str_radix(digest::sha256(text).split_at(16).0, 16).unwrap_or_default();
        Self { hashes: texts.iter().map(hash).collect(), numbers, texts }
    }

    /// The first and last line of each run of this length that has that digest. The sum rolls along, so this is one pass.
    fn find(&self, digest: &str, length: usize) -> Vec<[u64; 2]> {
        let wanted = u64::from_str_radix(digest, 16).ok();
        let mut sum = 0u64;
        let mut found = Vec::new();
        for (end, hash) in self.hashes.iter().enumerate() {
            sum = sum.rotate_left(1) ^ hash;
            if let Some(left) = end.checked_sub(length).and_then(|index| self.hashes.get(index)) {
                sum ^= left.rotate_left((length % 64) as u32);
            }
            let first = (end + 1).checked_sub(length).and_then(|start| self.numbers.get(start));
            if let Some((first, last)) = first.zip(self.numbers.get(end)).filter(|_| Some(sum) == wanted) {
                found.push([*first, *last]);
            }
        }
        found
    }

    /// Where the code that an edit replaced is back; nowhere if the edit stands.
    pub fn undone_at(&self, edit: &Edit) -> Vec<[u64; 2]> {
        let Some(was) = &edit.was else { return Vec::new() };
        let places = self.find(&was.digest, was.length);
        if places.len() > was.copies { places } else { Vec::new() }
    }

    /// The edits that lead to `now`.
    pub fn edits_to(&self, now: &Self) -> Vec<Edit> {
        let mut input = InternedInput::default();
        input.update_before(self.texts.iter().map(String::as_str));
        input.update_after(now.texts.iter().map(String::as_str));
        let mut edits = Vec::new();
        for hunk in patch::diff(&input).hunks() {
            let removed = hunk.before.start as usize..hunk.before.end as usize;
            let added = hunk.after.start as usize..hunk.after.end as usize;
            // Lines that were only wrapped otherwise.
            if self.texts.get(removed.clone()).map(<[_]>::concat) == now.texts.get(added.clone()).map(<[_]>::concat) {
                continue;
            }
            let first = now.numbers.get(added.start).copied().unwrap_or(1);
            let last = now.numbers.get(added).and_then(<[_]>::last).copied().unwrap_or(first);
            let former =
                self.hashes.get(removed.start.saturating_sub(1)..=removed.end).filter(|_| edits.len() < MOST_WATCHED);
            let was = former.map(|hashes| {
                let digest = format!("{:016x}", hashes.iter().fold(0u64, |sum, hash| sum.rotate_left(1) ^ hash));
                Former { copies: now.find(&digest, hashes.len()).len(), length: hashes.len(), digest }
            });
            edits.push(Edit { lines: [first, last], was });
        }
        edits
    }
}

impl Edit {
    pub fn touches(&self, [first, last]: [u64; 2]) -> bool {
        let [own_first, own_last] = self.lines;
        own_first <= last && first <= own_last
    }
}

#[cfg(test)]
mod tests {
    use super::CodeLines;

    const THEN: &str = "a = 1\nb = f(1, 2)\n\nc = 3\nd = 4\n";

    #[test]
    fn only_the_lines_whose_code_differs_are_edits() {
        let lines = |now| {
            Vec::from_iter(
                CodeLines::of("x.py", THEN).edits_to(&CodeLines::of("x.py", now)).iter().map(|edit| edit.lines),
            )
        };
        assert!(lines("# New.\na = 1\nb = f(1,\n      2)\nc = 3  # three\nd = 4\n").is_empty());
        assert_eq!(lines("# New.\na = 1\nb = f(1, 2)\nc = 5\nd = 4\n"), [[4, 4]]);
        assert_eq!(lines("a = 1\nb = f(1, 2)\nd = 4\n"), [[3, 3]]);
    }

    #[test]
    fn an_edit_is_undone_when_its_old_code_is_back_and_not_because_that_has_a_twin() {
        let code = |text: &str| CodeLines::of("x.py", text);
        let twice = THEN.repeat(2);
        for (then, edited) in [
            (THEN, THEN.replace("c = 3", "check()\nc = 3")),
            (THEN, format!("check()\n{THEN}")),
            (&twice, twice.replacen("c = 3", "c = 5", 1)),
        ] {
            let [edit] = &*code(then).edits_to(&code(&edited)) else { panic!("{edited}") };
            assert!(code(&format!("{edited}far = 1\n")).undone_at(edit).is_empty(), "{edited}");
            assert!(!code(&format!("{then}far = 1\n")).undone_at(edit).is_empty(), "{edited}");
        }
    }
}
