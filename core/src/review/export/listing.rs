//! The reviewed files as numbered lines: a change's diffs, or the text of each file.

use std::collections::BTreeMap;

use crate::api::{FileRole, display};
use crate::base::patch;
use crate::base::patch::LineKind;
use crate::base::refusal::Result;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::layout;
use crate::dialogue::rules::layout::CHANGE;

pub struct Line {
    pub kind: LineKind,
    /// Its number before the change, and after it.
    pub numbers: [Option<u64>; 2],
    pub text: String,
}

pub struct Listed {
    pub path: String,
    /// "renamed from src/old.py".
    pub status: String,
    /// Why no reviewer saw it.
    pub not_shown: Option<String>,
    /// Whether people wrote it, and so would read it.
    pub is_source: bool,
    pub lines: Vec<Line>,
}

impl Listed {
    pub fn count(&self, kind: LineKind) -> usize {
        self.lines.iter().filter(|line| line.kind == kind).count()
    }

    /// The number that a finding knows a line by: its present one, or in a deleted file its last.
    pub fn number_of(&self, Line { numbers: [old, new], .. }: &Line) -> Option<u64> {
        if self.status.starts_with("deleted") { *old } else { *new }
    }

    pub fn place_of(&self, number: u64) -> Option<usize> {
        self.lines.iter().position(|line| self.number_of(line) == Some(number))
    }
}

pub fn files(record: &Record<'_>) -> Result<Vec<Listed>> {
    let Some(subject) = &record.ledger.definition.subject else { return Ok(Vec::new()) };
    let reasons = BTreeMap::from_iter(subject.not_shown.iter().map(|file| (&*file.path, &file.reason)));
    let listed = |path: &str, status: String, lines| Listed {
        path: path.into(),
        status,
        not_shown: reasons.get(path).map(|reason| (*reason).clone()),
        is_source: true,
        lines,
    };
    if subject.base_commit.is_none() || subject.files.iter().all(|file| file.path != CHANGE) {
        let files = subject.files.iter().zip(record.subject_contents()?);
        return Ok(files.map(|(file, bytes)| listed(&file.path, display::size(file.bytes), whole(&bytes))).collect());
    }
    let diff = record.file(&layout::subject(CHANGE))?;
    if subject.change.is_none() {
        // Such a record has Git's own diff, and no list of its files.
        let diff = format!("\n{}", String::from_utf8_lossy(&diff));
        let parts = diff.split("\ndiff --git ").skip(1);
        return Ok(parts.map(|part| listed(path_in(part), String::new(), hunks(part))).collect());
    }
    let parts = subject.diffs(&diff).map(|(file, part)| {
        let from = file.old_path.as_ref().map(|old| format!(" from {old}")).unwrap_or_default();
        let is_source = file.kind == FileRole::Source;
        let role = if is_source { String::new() } else { format!(", {}", display::name(&file.kind)) };
        let status = format!("{}{from}{role}", display::name(&file.status));
        Listed { is_source, ..listed(&file.path, status, hunks(&String::from_utf8_lossy(part))) }
    });
    Ok(parts.collect())
}

/// From a part that starts `a/OLD b/NEW`.
fn path_in(part: &str) -> &str {
    let names = part.lines().next().unwrap_or_default();
    names.rsplit_once(" b/").map_or(names, |(_, new)| new)
}

fn whole(bytes: &[u8]) -> Vec<Line> {
    let lines = (1..).zip(str::from_utf8(bytes).unwrap_or_default().lines());
    lines
        .map(|(number, text)| Line { kind: LineKind::Same, numbers: [None, Some(number)], text: text.into() })
        .collect()
}

fn hunks(part: &str) -> Vec<Line> {
    let owned = |line: patch::Line<'_>| Line {
        kind: line.kind,
        numbers: [line.old, line.new],
        text: line.text.trim_end_matches('\r').into(),
    };
    patch::lines(part).into_iter().map(owned).collect()
}
