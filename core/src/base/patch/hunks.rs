//! Finds the lines that differ between two texts, in about linear time whatever they are.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// The histogram algorithm scans what is left of a text once for each edit. This is how many lines it may scan in all.
const MOST_SCANNED: usize = 2_000_000;
/// No text of this many lines has enough edits to matter.
const SHORT: usize = 2000;

/// The histogram algorithm's diff, which people read more easily, unless there are too many scattered edits for it.
pub fn diff<T>(input: &InternedInput<T>) -> Diff {
    let lines = input.before.len().max(input.after.len());
    if lines > SHORT {
        let quick = Diff::compute(Algorithm::Myers, input);
        if quick.hunks().count().saturating_mul(lines) > MOST_SCANNED {
            return quick;
        }
    }
    Diff::compute(Algorithm::Histogram, input)
}

/// One edit, by the indexes of the lines that it takes out and of those that it puts in.
#[derive(Clone)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

pub fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let widened = |lines: Range<u32>| lines.start as usize..lines.end as usize;
    let found = diff(&InternedInput::new(before, after));
    found.hunks().map(|hunk| Hunk { before: widened(hunk.before), after: widened(hunk.after) }).collect()
}

#[cfg(test)]
mod tests {
    use super::hunks;

    #[test]
    fn many_scattered_edits_are_each_found() {
        let text = |every: usize| {
            let line =
                |number: usize| format!("key {number} = {}\n", usize::from(number.is_multiple_of(every) && every == 4));
            String::from_iter((1..=40_000).map(line))
        };
        let found = hunks(&text(1), &text(4));
        assert_eq!(found.len(), 10_000);
        assert!(
            found.iter().all(|hunk| hunk.before == hunk.after && hunk.before.len() == 1 && hunk.before.end % 4 == 0)
        );
    }
}
