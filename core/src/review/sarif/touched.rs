//! Whether a tool's result is on what a change touches. Only one that plainly is not may be left aside.

use std::collections::{BTreeMap, BTreeSet};

use super::Found;
use super::result::Place;
use crate::api::{Anchor, FileRole, Report};
use crate::base::patch::{self, LineKind};
use crate::base::paths;
use crate::dialogue::rules::layout::CHANGE;
use crate::review::subject::Gathered;

/// How the ids of advisories start. One is about a version, whichever line its scanner names.
const ADVISORIES: [&str; 7] = ["CVE-", "GHSA-", "GO-", "OSV-", "PYSEC-", "RUSTSEC-", "SNYK-"];

/// For each file of the subject, the lines that the change adds or removes lines beside. `None` stands for all.
pub struct Touched(BTreeMap<String, Option<BTreeSet<u64>>>);

impl Touched {
    pub fn of(gathered: &Gathered) -> Self {
        let subject = &gathered.subject;
        if subject.change.is_none() {
            let files =
                subject.files.iter().map(|file| &file.path).chain(subject.not_shown.iter().map(|file| &file.path));
            return Self(files.map(|path| (path.clone(), None)).collect());
        }
        let diff = gathered.contents.get(CHANGE).map_or(&[][..], Vec::as_slice);
        let mut touched = BTreeMap::new();
        for (file, part) in subject.diffs(diff) {
            let has_lines = file.shown && file.kind == FileRole::Source;
            touched.insert(file.path.clone(), has_lines.then(|| edited_lines(&String::from_utf8_lossy(part))));
        }
        Self(touched)
    }

    pub fn leaves_out(&self, found: &Found) -> bool {
        !found.is_new
            && !found.further_places.iter().any(|place| self.has(place))
            && self.is_elsewhere(&found.imported.finding)
    }

    pub fn is_elsewhere(&self, report: &Report) -> bool {
        let Some(file) = &report.file else { return false };
        let is_advisory = report
            .rule
            .as_ref()
            .is_some_and(|rule| ADVISORIES.iter().any(|start| rule.to_uppercase().starts_with(start)));
        let is_unplaced = report.anchor == Some(Anchor::Missing);
        let could_be_one = is_unplaced && self.0.keys().any(|path| paths::name(path) == paths::name(file));
        let own =
            Place { file: Some(file.clone()), line: report.line.filter(|_| !is_advisory), end_line: report.end_line };
        !could_be_one && !self.has(&own)
    }

    fn has(&self, Place { file, line, end_line }: &Place) -> bool {
        match (file.as_ref().and_then(|file| self.0.get(file)), line) {
            (None, _) => false,
            (Some(Some(edited)), Some(line)) => {
                edited.range(*line..=end_line.unwrap_or(*line).max(*line)).next().is_some()
            }
            (Some(_), _) => true,
        }
    }
}

fn edited_lines(diff: &str) -> BTreeSet<u64> {
    let mut numbers = BTreeSet::new();
    let mut last_kept = 0;
    let mut lines = patch::lines(diff).into_iter().peekable();
    while let Some(line) = lines.next() {
        last_kept = line.new.unwrap_or(last_kept);
        let is_replaced = lines.peek().is_some_and(|next| matches!(next.kind, LineKind::Added | LineKind::Removed));
        if line.kind == LineKind::Added {
            numbers.extend(line.new);
        } else if line.kind == LineKind::Removed && !is_replaced {
            numbers.extend([last_kept, last_kept + 1]);
        }
    }
    numbers
}
