//! Plans what each seat is quoted of a change: all of it, in as many parts as that takes, or what is new since the last review.

pub mod earlier;
mod hunks;
pub mod packing;

use std::collections::BTreeSet;

use self::earlier::{Basis, Terms};
use super::subject::Gathered;
use crate::api::{FileRole, NotShown};
use crate::base::digest;
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::definition::coverage::{Earlier, Part, Parts};
use crate::dialogue::rules::layout::CHANGE;

const TOO_MUCH: &str = "the lock, generated and vendored files are too long to quote them all";
/// The instructions and the form of the reply.
const FIXED_BYTES: u64 = 3500;

pub struct Plan {
    pub coverage: Parts,
    /// How many of the parts, from the first, every seat gets. The others hold no source, and one seat gets each.
    pub shared: usize,
}

/// Names each file that finds no room as not shown. `basis` is the review that this one follows.
pub fn plan(gathered: &mut Gathered, basis: Option<&Basis>, terms: &Terms<'_>) -> Option<Plan> {
    let subject = &gathered.subject;
    let whole = gathered.contents.get(CHANGE).filter(|_| subject.change.is_some())?;
    let files = Vec::from_iter(subject.diffs(whole));
    let diffs = Vec::from_iter(files.iter().map(|(_, diff)| *diff));
    let afresh = basis.and_then(|basis| basis.why_not_to_add_to(subject, terms));
    let basis = basis.filter(|_| afresh.is_none());
    let news = basis.map(|basis| basis.news(&files));

    let mut wanted = Vec::new();
    let mut lines = 0;
    let mut lines_earlier = 0;
    for (number, (file, diff)) in files.iter().enumerate().filter(|(_, (file, _))| file.shown) {
        let everything = Vec::from_iter(std::iter::once(0..diff.len()));
        let ranges = news.as_ref().and_then(|news| news.get(&number)).unwrap_or(&everything);
        let pieces = hunks::pieces(number, diff, ranges, packing::PART_BYTES);
        let all = hunks::changed_lines(diff, 0..diff.len());
        let here: u64 = pieces.iter().map(|piece| hunks::changed_lines(diff, piece.from..piece.to)).sum();
        lines += all;
        lines_earlier += all.saturating_sub(here);
        wanted.push(packing::File { path: &file.path, is_source: file.kind == FileRole::Source, diff, pieces });
    }

    let packed = packing::pack(wanted);
    let left_out = BTreeSet::from_iter(packed.left_out.into_iter().map(String::from));
    let mut parts = Vec::new();
    for pieces in packed.parts {
        let count = |file: usize, range| diffs.get(file).map_or(0, |diff| hunks::changed_lines(diff, range));
        let lines = pieces.iter().map(|piece| count(piece.file, piece.from..piece.to)).sum();
        let part = Part { pieces, lines, ..Part::default() };
        let text = part.text(&diffs);
        parts.push(Part { sha256: digest::sha256(&text), bytes: text.len() as u64, ..part });
    }
    let earlier = basis.map(|basis| Earlier {
        dialogue: basis.name.clone(),
        definition_digest: basis.ledger.digest.clone(),
        lines: lines_earlier,
        readers: basis.readers(),
    });
    let since = basis.map_or(0, |basis| basis.since.len() as u64);
    let coverage = Parts { around_bytes: around_bytes(subject) + since, parts, lines, earlier, afresh };
    let shared = packed.shared;
    withhold(&mut gathered.subject, &left_out);
    Some(Plan { coverage, shared })
}

fn withhold(subject: &mut Subject, paths: &BTreeSet<String>) {
    for file in subject.change.iter_mut().flat_map(|change| &mut change.files).filter(|file| paths.contains(&file.path))
    {
        file.shown = false;
        subject.not_shown.push(NotShown { path: file.path.clone(), reason: TOO_MUCH.into(), asset: false });
    }
}

/// A guess at what a prompt holds besides its part: the instructions, the index and the author's claims.
fn around_bytes(subject: &Subject) -> u64 {
    const MOST_OF_EACH: usize = 30_000;
    let Some(change) = &subject.change else { return FIXED_BYTES };
    let index: usize = change.files.iter().map(|file| file.path.len() + 18).sum();
    let claims: usize =
        change.commits.iter().map(|commit| commit.message.lines().next().map_or(0, str::len) + 20).sum();
    FIXED_BYTES + (index.min(MOST_OF_EACH) + claims.min(MOST_OF_EACH)) as u64
}
