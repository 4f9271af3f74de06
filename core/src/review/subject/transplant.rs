//! Takes an edit back from the base that it is on now to the base that it was reviewed on.
//!
//! If that gives the very file that was reviewed, it is the same edit in the same place. Only the old base has to be in
//! this clone: the reviewed file is known by its id, though a rebase has long replaced its commit.

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use sha1::Digest;

use crate::base::{digest, patch};

/// Whether the edit from `base` to `edited`, made on `old_base` instead, gives the blob `reviewed`.
pub fn gives(base: &[u8], edited: &[u8], old_base: &[u8], reviewed: &str) -> bool {
    // Git merges no binary file.
    if [base, edited, old_base].iter().any(|bytes| bytes.contains(&0)) {
        return false;
    }
    // Where lines repeat, a diff has more than one form, and the rebase may have used any.
    let forms = [(Algorithm::Histogram, false), (Algorithm::Myers, false), (Algorithm::Histogram, true)];
    let merged = |form| combine(base, [(edited, hunks(base, edited, form)), (old_base, hunks(base, old_base, form))]);
    forms.into_iter().filter_map(merged).any(|bytes| blob_id(&bytes, reviewed.len()) == reviewed)
}

fn hunks(before: &[u8], after: &[u8], (algorithm, by_indentation): (Algorithm, bool)) -> Vec<Hunk> {
    let input = InternedInput::new(before, after);
    let mut diff =
        if algorithm == Algorithm::Histogram { patch::diff(&input) } else { Diff::compute(algorithm, &input) };
    if by_indentation {
        diff.postprocess_lines(&input);
    } else {
        diff.postprocess_no_heuristic(&input);
    }
    diff.hunks().collect()
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Both sides' edits of `base`. `None` if two of them touch, which Git calls a conflict.
fn combine(base: &[u8], sides: [(&[u8], Vec<Hunk>); 2]) -> Option<Vec<u8>> {
    let mut edits = Vec::new();
    for (text, hunks) in sides {
        let text = lines(text);
        for Hunk { before, after } in hunks {
            edits.push((
                before.start as usize,
                before.end as usize,
                text.get(after.start as usize..after.end as usize)?.concat(),
            ));
        }
    }
    edits.sort();
    let base = lines(base);
    let mut combined = Vec::new();
    let mut last_end = None;
    for (start, end, replacement) in edits {
        if last_end >= Some(start) {
            return None;
        }
        combined.extend(base.get(last_end.unwrap_or(0)..start)?.concat());
        combined.extend(replacement);
        last_end = Some(end);
    }
    combined.extend(base.get(last_end.unwrap_or(0)..)?.concat());
    Some(combined)
}

/// The id that Git gives these bytes, in a repository whose ids have that many digits.
fn blob_id(bytes: &[u8], digits: usize) -> String {
    let object = [format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat();
    if digits == 40 { digest::hex(&sha1::Sha1::digest(&object)) } else { digest::sha256(&object) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_the_same_only_in_the_same_place() {
        assert_eq!(blob_id(b"", 40), "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
        let file = |top: &str, first: &str, second: &str| format!("{top}a:\n1\n2\n{first}\n3\nb:\n1\n2\n{second}\n3\n");
        let old_base = file("", "no", "no");
        let reviewed = blob_id(file("", "yes", "no").as_bytes(), 40);
        let is_same = |edited: String| {
            gives(file("new\n", "no", "no").as_bytes(), edited.as_bytes(), old_base.as_bytes(), &reviewed)
        };
        assert!(is_same(file("new\n", "yes", "no")));
        for other in [
            file("new\n", "no", "yes"),
            file("new\n", "yes ", "no"),
            file("", "yes", "no"),
            file("new\n", "yes", "yes"),
        ] {
            assert!(!is_same(other.clone()), "{other}");
        }
    }
}
