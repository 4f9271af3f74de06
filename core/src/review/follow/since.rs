//! What has changed between an earlier review and this one, and where a finding's code is now.

use std::collections::{BTreeMap, BTreeSet};

use super::lines::Moves;
use super::texts::Texts;
use crate::api::{Anchor, Finding};
use crate::base::patch;
use crate::base::refusal::Result;
use crate::findings::code;
use crate::findings::edits::{CodeLines, Edit, Edits};
use crate::findings::tracking::Follows;
use crate::review::subject::places;
use crate::review::subject::source::Source;
use crate::world::{Difference, FILE_MODE, Version};

/// A shorter line is too common to be looked for in other files.
const DISTINCTIVE: usize = 12;
/// From this likeness on, a new line may be a finding's own, moved and edited.
const ALIKE: f64 = 0.5;
/// The same, for a line that the earlier review had too.
const MUCH_ALIKE: f64 = 0.8;

/// Ranges of lines, by path.
type Places = BTreeMap<String, Vec<[u64; 2]>>;

pub struct Since<'a> {
    texts: Texts<'a>,
    now: &'a Source<'a>,
    /// The files that the reviewers are shown otherwise than they were, or no longer.
    pub differing: Vec<String>,
    /// Every file of either review that may differ, whether or not it is shown.
    unsettled: BTreeSet<String>,
    /// Where code has changed in those.
    pub edits: Edits,
    /// By path; `None` for a file that is not there now.
    moves: BTreeMap<String, Option<Moves>>,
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

impl<'a> Since<'a> {
    pub fn new(then: Option<Source<'a>>, now: &'a Source<'a>) -> Result<Self> {
        let before = then.as_ref().map(shown).unwrap_or_default();
        let after = shown(now);
        let all = before.keys().chain(after.keys());
        let unsettled = BTreeSet::from_iter(all.filter(|path| before.get(*path) != after.get(*path)).cloned());
        let texts = Texts::new(then, now)?;
        let mut since =
            Self { texts, now, differing: Vec::new(), unsettled, edits: Edits::new(), moves: BTreeMap::new() };
        since.differing = since.unsettled.iter().filter(|path| since.is_in_view(path)).cloned().collect();
        for path in since.unsettled.iter().filter(|path| !now.was_withheld(path) && since.texts.renamed(path) == **path)
        {
            // Where the earlier text cannot be had, no edit is known, and so none can have fixed anything.
            let Some(then) = since.texts.earlier(path)? else { continue };
            let edits = CodeLines::of(path, &then).edits_to(&since.code_now(path)?);
            if !edits.is_empty() {
                since.edits.insert(path.clone(), edits);
            }
        }
        Ok(since)
    }

    pub fn earlier(&self) -> Option<&Source<'a>> {
        self.texts.then.as_ref()
    }

    fn code_now(&self, path: &str) -> Result<CodeLines> {
        Ok(CodeLines::of(path, self.now.reviewed(path)?.as_deref().unwrap_or_default()))
    }

    /// Earlier edits, on the lines that they have now, with those that are undone apart: where their old code is back.
    pub fn follow_edits(&mut self, earlier: &Edits) -> Result<(Edits, Places)> {
        let mut standing = Edits::new();
        let mut restored = BTreeMap::<_, Vec<_>>::new();
        for (old_path, edits) in earlier {
            let path = self.texts.renamed(old_path);
            let now = self.unsettled.contains(&path).then(|| self.code_now(&path)).transpose()?;
            for edit in edits {
                let undone_at = now.as_ref().map(|now| now.undone_at(edit)).unwrap_or_default();
                if undone_at.is_empty() {
                    let [first, last] = edit.lines;
                    let lines = [self.moved(&path, first)?, self.moved(&path, last)?];
                    standing.entry(path.clone()).or_default().push(Edit { lines, ..edit.clone() });
                } else {
                    restored.entry(path.clone()).or_default().extend(undone_at);
                }
            }
        }
        Ok((standing, restored))
    }

    /// The edit of a finding's own file, which made an older record take it for fixed.
    pub fn guessed_fix(&self, follows: Option<&Follows>, finding: &Finding) -> Edits {
        let Some((follows, path)) = follows.zip(finding.file.as_ref()) else { return Edits::new() };
        let lines = follows.changed_lines.get(path).filter(|_| code::edited_in(&follows.diff).contains(path));
        Edits::from_iter(
            lines.map(|all| (path.clone(), all.iter().map(|lines| Edit { lines: *lines, was: None }).collect())),
        )
    }

    pub fn moved(&mut self, path: &str, line: u64) -> Result<u64> {
        if !self.unsettled.contains(path) {
            return Ok(line);
        }
        Ok(self.moves(path)?.map_or(line, |moves| moves.moved(line)))
    }

    /// The parts of a file that its last reviewers were not shown as they are.
    pub fn changed_lines(&self, path: &str) -> Result<Vec<[u64; 2]>> {
        let Some(now) = self.now.reviewed(path)? else { return Ok(vec![[1, u64::from(u32::MAX)]]) };
        Ok(Moves::between(self.texts.shown_earlier(path)?.as_deref(), &now).changed_lines())
    }

    /// Whether a finding's code may not be what it was. With no line that is its whole file, and with no file the whole subject.
    pub fn has_code_changed(&self, before: &Finding, now: &Finding) -> Result<bool> {
        let Some(path) = &now.file else { return Ok(!self.edits.is_empty()) };
        if self.unsettled.contains(path) && (self.now.was_withheld(path) || self.texts.earlier(path)?.is_none()) {
            return Ok(true);
        }
        let mut edits = self.edits.get(path).into_iter().flatten();
        let Some((line, kept)) = now.line.zip(before.code.as_ref()) else { return Ok(edits.next().is_some()) };
        if code::is_whole(kept, before.line, before.end_line) {
            return Ok(now.code.as_ref().is_none_or(|own| !code::is_surely_same(path, own, kept)));
        }
        // The line after it stands for a removal of its last.
        Ok(edits.any(|edit| edit.touches([line, now.end_line.unwrap_or(line).saturating_add(1)])))
    }

    pub fn is_touched(&self, finding: &Finding) -> bool {
        self.now.subject.change.is_some() && self.now.paths().any(|path| Some(path) == finding.file.as_deref())
    }

    /// Whether the change touched a finding's file, no longer does, and has nothing like its code anywhere else.
    pub fn has_left_the_change(&self, before: &Finding, now: &Finding) -> Result<bool> {
        let (Some(then), Some(path)) = (&self.texts.then, &before.file) else { return Ok(false) };
        let is_whole = self.now.subject.change.as_ref().is_some_and(|change| change.narrowed.is_empty());
        let was_touched = then.subject.change.is_some() && then.paths().any(|touched| touched == path);
        if !is_whole
            || !was_touched
            || self.is_touched(now)
            || self.now.subject.not_shown.iter().any(|file| !file.asset)
        {
            return Ok(false);
        }
        let lines = Vec::from_iter(before.code.iter().flat_map(|code| code.lines()).map(code::bare));
        let telling = Vec::from_iter(lines.iter().filter(|line| line.contains(char::is_alphanumeric)));
        // Against a later base, the file is no part of the change and still has all that the change did to it.
        let text = self.now.reviewed(path)?;
        let has_its_code =
            |text: &str| telling.is_empty() || text.lines().any(|line| telling.contains(&&code::bare(line)));
        if text != then.before(path)? && text.as_deref().is_some_and(has_its_code) {
            return Ok(false);
        }
        for other in self.now.paths() {
            let Some(text) = self.now.reviewed(other)? else { continue };
            let is_like = |new: &String, least| telling.iter().any(|line| strsim::sorensen_dice(line, new) >= least);
            let added = Moves::between(Some(self.now.before(other)?.as_deref().unwrap_or_default()), &text);
            let since = self.edits.contains_key(other).then(|| self.texts.earlier(other)).transpose()?;
            let since = since.map(|then| Moves::between(then.as_deref(), &text));
            let has_moved_here =
                since.is_some_and(|since| since.new_lines().any(|new| telling.is_empty() || is_like(new, ALIKE)));
            if has_moved_here || added.new_lines().any(|new| new.len() >= DISTINCTIVE && is_like(new, MUCH_ALIKE)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether an edit to this file would be shown to the reviewers.
    fn is_in_view(&self, path: &str) -> bool {
        let is_whole_change = self.now.subject.change.as_ref().is_some_and(|change| change.narrowed.is_empty());
        !self.now.was_withheld(path) && (is_whole_change || self.now.paths().any(|reviewed| reviewed == path))
    }

    fn moves(&mut self, path: &str) -> Result<Option<&Moves>> {
        if !self.moves.contains_key(path) {
            let then = self.texts.earlier(path)?;
            self.moves.insert(path.into(), self.now.reviewed(path)?.map(|now| Moves::between(then.as_deref(), &now)));
        }
        Ok(self.moves.get(path).and_then(Option::as_ref))
    }

    /// `None` if this clone cannot tell what the file was.
    pub fn diff(&self, path: &str) -> Result<Option<String>> {
        let Some(then) = self.texts.shown_earlier(path)? else { return Ok(None) };
        let version = Some(Version { mode: FILE_MODE, id: String::new() });
        let file = Difference { path: path.into(), old_path: path.into(), before: version.clone(), after: version };
        Ok(Some(patch::body(&file, &then, self.now.reviewed(path)?.as_deref().unwrap_or_default())))
    }

    /// Moves a finding to where its line is now. Gives whether that line was edited or removed.
    pub fn follow(&mut self, finding: &mut Finding) -> Result<bool> {
        let Some(path) = finding.file.as_deref().map(|old_path| self.texts.renamed(old_path)) else { return Ok(false) };
        finding.file = Some(path.clone());
        let (Some(line), Some(code)) = (finding.line, finding.code.clone()) else { return Ok(false) };
        // It has changed only if none of its lines is left. A brace or a blank line is no sign of it.
        let mut lines = Vec::from_iter((0..).zip(code.lines().map(code::bare)));
        lines.retain(|(_, code)| code.contains(char::is_alphanumeric));
        for (offset, code) in &lines {
            if let Some((file, found)) = self.locate(code, &path, Some(line + offset))? {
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
    fn locate(&mut self, code: &str, path: &str, line: Option<u64>) -> Result<Option<(String, u64)>> {
        let may_have_moved = code.len() >= DISTINCTIVE || self.moves(path)?.is_none();
        let differing = self.differing.clone();
        let elsewhere = differing.iter().map(String::as_str).filter(|other| may_have_moved && *other != path);
        for file in [path].into_iter().chain(elsewhere) {
            if let Some(found) = self.moves(file)?.and_then(|moves| moves.find(code, line.filter(|_| file == path))) {
                return Ok(Some((file.into(), found)));
            }
        }
        Ok(None)
    }

    /// Whether the line that a fixed finding was first reported on had gone, and has come back. It is then put there.
    pub fn find_again(&mut self, finding: &mut Finding) -> Result<bool> {
        let first_line = |code: &Option<String>| code.as_ref()?.lines().next().map(code::bare);
        let faulty = finding.reports.iter().find_map(|report| first_line(&report.code));
        let faulty = faulty.filter(|faulty| {
            faulty.contains(char::is_alphanumeric) && Some(faulty) != first_line(&finding.code).as_ref()
        });
        let Some((faulty, path)) = faulty.zip(finding.file.clone()) else { return Ok(false) };
        let Some((file, line)) = self.locate(&faulty, &path, None)? else { return Ok(false) };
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
