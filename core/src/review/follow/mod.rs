//! What a review takes over from the last one of the same work: its findings where their code now is, and what changed.

pub mod earlier;
mod lines;

use std::collections::{BTreeMap, BTreeSet};

use self::lines::Moves;
use super::subject::places;
use super::subject::source::Source;
use crate::api::{Anchor, Finding, FindingStatus, ReviewedFile};
use crate::base::patch;
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::decision;
use crate::findings::WORDINGS;
use crate::findings::tracking::{Follows, Inherited};
use crate::world::{Difference, FILE_MODE, Version};

/// How much of the diff since the last review its reviewers are given.
const DIFF_BYTES: usize = 25_000;
/// A shorter line is too common to be looked for in other files.
const DISTINCTIVE: usize = 12;

pub fn inherit(last: &Record<'_>, now: &Source<'_>, scanner: &Scanner) -> Result<(Follows, Vec<Inherited>)> {
    let ledger = &last.ledger;
    let mut since = Since { then: Source::of_record(last, scanner), now, moves: BTreeMap::new() };
    let mut changed_lines = BTreeMap::new();
    let mut diff = String::new();
    let differing = since.differing();
    for path in &differing {
        let lines = since.moves(path)?.map_or_else(|| vec![[1, u64::from(u32::MAX)]], Moves::changed_lines);
        if !lines.is_empty() {
            changed_lines.insert(path.clone(), lines);
        }
        let part = since.diff(path)?;
        let fits = diff.len() + part.len() <= DIFF_BYTES;
        diff += &if fits {
            part
        } else {
            format!("{} has changed too; its diff is too long for here.\n", patch::quoted(path))
        };
    }
    let follows = Follows {
        dialogue: last.place.label.clone(),
        definition_digest: ledger.digest.clone(),
        first: ledger.first_digest().into(),
        has_moved_on: !differing.is_empty(),
        changed_lines,
        diff,
    };

    let is_approved = ledger.state.owner_decision.as_ref().is_some_and(|decided| decision::approves(&decided.decision));
    let mut inherited = Vec::new();
    for mut finding in ledger.findings().findings {
        if is_approved && finding.status == FindingStatus::Open {
            finding.status = FindingStatus::Dismissed;
        }
        let mut titles = BTreeSet::new();
        finding.reports.retain(|report| titles.len() < WORDINGS && titles.insert(report.title.clone()));
        let is_back = finding.status == FindingStatus::Fixed && since.find_again(&mut finding, &differing)?;
        let line_changed = !is_back && since.follow(&mut finding, &differing)?;
        inherited.push(Inherited { finding, line_changed });
    }
    Ok((follows, inherited))
}

/// What stands for the content of each file that the reviewers were shown.
fn shown(source: &Source<'_>) -> BTreeMap<String, Option<String>> {
    let subject = source.subject;
    match (&subject.change, &subject.base_commit) {
        (Some(change), _) => {
            change.files.iter().filter(|file| file.shown).map(|file| (file.path.clone(), file.after.clone())).collect()
        }
        (None, Some(_)) => subject.changed.clone(),
        (None, None) => subject.files.iter().map(|file| (file.path.clone(), Some(file.sha256.clone()))).collect(),
    }
}

struct Since<'a> {
    then: Option<Source<'a>>,
    now: &'a Source<'a>,
    /// By path; `None` for a file that is not there now.
    moves: BTreeMap<String, Option<Moves>>,
}

impl Since<'_> {
    /// The files that the reviewers are shown otherwise than they were, or no longer.
    fn differing(&self) -> Vec<String> {
        let then = self.then.as_ref().map(shown).unwrap_or_default();
        let now = shown(self.now);
        let all = BTreeSet::from_iter(then.keys().chain(now.keys()));
        all.into_iter().filter(|path| then.get(*path) != now.get(*path) && self.is_in_view(path)).cloned().collect()
    }

    /// Whether an edit to this file would be shown to the reviewers.
    fn is_in_view(&self, path: &str) -> bool {
        let is_whole_change = self.now.subject.change.as_ref().is_some_and(|change| change.narrowed.is_empty());
        !self.now.was_withheld(path) && (is_whole_change || self.now.paths().any(|reviewed| reviewed == path))
    }

    fn changed_files(&self) -> impl Iterator<Item = &ReviewedFile> {
        self.now.subject.change.iter().flat_map(|change| &change.files)
    }

    /// A file's text as the last reviewers saw it: empty if they saw none, and `None` if this clone cannot tell.
    fn earlier_text(&self, path: &str) -> Result<Option<String>> {
        let Some(then) = self.then.as_ref().filter(|then| !then.was_withheld(path)) else { return Ok(None) };
        let renamed_from =
            self.changed_files().find(|file| file.path == path).and_then(|file| file.old_path.as_deref());
        for path in [path].into_iter().chain(renamed_from) {
            let was_reviewed = then.paths().any(|reviewed| reviewed == path);
            // An edit that a narrowed review left out is in its commit, and was not shown.
            let is_change = then.subject.change.as_ref().map(|change| change.narrowed.is_empty());
            let text = match (was_reviewed, is_change) {
                (true, _) => return Ok(then.reviewed(path)?.as_deref().map(String::from)),
                (false, Some(true)) => then.reviewed(path)?,
                (false, Some(false)) => self.now.before(path)?,
                (false, None) if self.now.paths().any(|reviewed| reviewed == path) => None,
                (false, None) => then.reviewed(path)?,
            };
            if let Some(text) = text {
                return Ok(Some(text.as_ref().into()));
            }
        }
        Ok(Some(String::new()))
    }

    fn moves(&mut self, path: &str) -> Result<Option<&Moves>> {
        if !self.moves.contains_key(path) {
            let then = self.earlier_text(path)?;
            self.moves.insert(path.into(), self.now.reviewed(path)?.map(|now| Moves::between(then.as_deref(), &now)));
        }
        Ok(self.moves.get(path).and_then(Option::as_ref))
    }

    fn diff(&self, path: &str) -> Result<String> {
        let Some(then) = self.earlier_text(path)? else {
            return Ok(format!("{} has changed, in a way that cannot be shown here.\n", patch::quoted(path)));
        };
        let version = Some(Version { mode: FILE_MODE, id: String::new() });
        let file = Difference { path: path.into(), old_path: path.into(), before: version.clone(), after: version };
        Ok(patch::body(&file, &then, self.now.reviewed(path)?.as_deref().unwrap_or_default()))
    }

    /// Moves a finding to where its line is now. Gives whether that line was edited or removed.
    fn follow(&mut self, finding: &mut Finding, differing: &[String]) -> Result<bool> {
        let Some(old_path) = finding.file.clone() else { return Ok(false) };
        let renamed = self.changed_files().find(|file| file.old_path.as_ref() == Some(&old_path));
        let path = renamed.map_or(old_path, |file| file.path.clone());
        finding.file = Some(path.clone());
        let (Some(line), Some(code)) = (finding.line, finding.code.clone()) else { return Ok(false) };
        // It has changed only if none of its lines is left. A brace or a blank line is no sign of it.
        let mut lines = Vec::from_iter((0..).zip(code.lines().map(lines::bare)));
        lines.retain(|(_, code)| code.contains(char::is_alphanumeric));
        for (offset, code) in &lines {
            if let Some((file, found)) = self.locate(code, &path, Some(line + offset), differing)? {
                return self.put(finding, &file, found.saturating_sub(*offset).max(1)).map(|()| false);
            }
        }
        if lines.is_empty() {
            return Ok(false);
        }
        if !self.is_in_view(&path) {
            return Ok(false);
        }
        match self.moves(&path)?.map(|moves| moves.moved(line)) {
            Some(successor) => {
                finding.anchor = Anchor::Line;
                self.put(finding, &path, successor)?;
            }
            None => (finding.anchor, finding.code) = (Anchor::Missing, None),
        }
        // Its code may have gone into a file that cannot be read.
        Ok(self.now.subject.not_shown.iter().all(|file| file.asset) || finding.anchor != Anchor::Missing)
    }

    /// Where a line of code is now: in its own file, or else new in another.
    fn locate(
        &mut self,
        code: &str,
        path: &str,
        line: Option<u64>,
        differing: &[String],
    ) -> Result<Option<(String, u64)>> {
        let may_have_moved = code.len() >= DISTINCTIVE || self.moves(path)?.is_none();
        let elsewhere = differing.iter().map(String::as_str).filter(|other| may_have_moved && *other != path);
        for file in [path].into_iter().chain(elsewhere) {
            if let Some(found) = self.moves(file)?.and_then(|moves| moves.find(code, line.filter(|_| file == path))) {
                return Ok(Some((file.into(), found)));
            }
        }
        Ok(None)
    }

    /// Opens a fixed finding again if the line that it was first reported on had gone, and has come back.
    fn find_again(&mut self, finding: &mut Finding, differing: &[String]) -> Result<bool> {
        let first_line = |code: &Option<String>| code.as_ref()?.lines().next().map(lines::bare);
        let faulty = finding.reports.iter().find_map(|report| first_line(&report.code));
        let faulty = faulty.filter(|faulty| {
            faulty.contains(char::is_alphanumeric) && Some(faulty) != first_line(&finding.code).as_ref()
        });
        let Some((faulty, path)) = faulty.zip(finding.file.clone()) else { return Ok(false) };
        let Some((file, line)) = self.locate(&faulty, &path, None, differing)? else { return Ok(false) };
        finding.status = FindingStatus::Open;
        finding.anchor = Anchor::Quoted;
        self.put(finding, &file, line).map(|()| true)
    }

    fn put(&self, finding: &mut Finding, path: &str, line: u64) -> Result<()> {
        let length = finding.end_line.zip(finding.line).map(|(end, start)| end.saturating_sub(start));
        let further = finding.code.as_ref().map(|code| code.lines().count().saturating_sub(1) as u64);
        finding.file = Some(path.into());
        finding.line = Some(line);
        finding.end_line = length.map(|length| line.saturating_add(length));
        finding.code = self.now.reviewed(path)?.and_then(|text| places::code(&text, line, further));
        Ok(())
    }
}
