//! The text of each file as an earlier review had it, under the name that the file has now.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::refusal::Result;
use crate::review::subject::source::Source;

/// More pairs of files than this are not compared for a rename.
const MOST_PAIRS: usize = 2500;

pub struct Texts<'a> {
    pub then: Option<Source<'a>>,
    now: &'a Source<'a>,
    /// From the name that a file had in the earlier review to the one that it has now.
    renames: BTreeMap<String, String>,
}

impl<'a> Texts<'a> {
    pub fn new(then: Option<Source<'a>>, now: &'a Source<'a>) -> Result<Self> {
        let mut texts = Self { then, now, renames: BTreeMap::new() };
        for file in now.subject.change.iter().flat_map(|change| &change.files) {
            texts.renames.extend(file.old_path.clone().map(|old_path| (old_path, file.path.clone())));
        }
        texts.find_renames()?;
        Ok(texts)
    }

    /// Git names no rename of a file that the change itself added. Half of its lines must be in the new one.
    fn find_renames(&mut self) -> Result<()> {
        let Some(then) = &self.then else { return Ok(()) };
        let before = BTreeSet::from_iter(then.paths());
        let after = BTreeSet::from_iter(self.now.paths());
        let mut gone = Vec::new();
        for path in before.difference(&after).filter(|path| !self.renames.contains_key(**path)) {
            if self.now.reviewed(path)?.is_none() {
                gone.push(*path);
            }
        }
        let new = Vec::from_iter(after.difference(&before));
        let lines = |text: &str| {
            BTreeSet::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from))
        };
        for path in gone.iter().filter(|_| gone.len() * new.len() <= MOST_PAIRS) {
            let old = lines(&then.reviewed_or_rebuilt(path)?.unwrap_or_default());
            let mut best = (0, "");
            for other in &new {
                let kept = lines(self.now.reviewed(other)?.as_deref().unwrap_or_default()).intersection(&old).count();
                best = best.max((kept, **other));
            }
            if let (kept @ 1.., other) = best
                && 2 * kept >= old.len()
            {
                self.renames.insert((*path).into(), other.into());
            }
        }
        Ok(())
    }

    pub fn renamed(&self, old_path: &str) -> String {
        self.renames.get(old_path).map_or(old_path, String::as_str).into()
    }

    /// As it was: empty if there was no such file, and `None` if this clone cannot tell.
    pub fn earlier(&self, path: &str) -> Result<Option<String>> {
        let Some(then) = self.then.as_ref().filter(|then| !then.was_withheld(path)) else { return Ok(None) };
        let old_names = self.renames.iter().filter(|(_, new)| *new == path).map(|(old, _)| old.as_str());
        for name in [path].into_iter().chain(old_names) {
            if then.paths().any(|reviewed| reviewed == name) {
                return then.reviewed_or_rebuilt(name);
            }
            if let Some(text) = then.reviewed(name)? {
                return Ok(Some(text.as_ref().into()));
            }
        }
        // A rebase may have taken the earlier commit away. What that review did not touch was as the base has it.
        Ok(Some(self.now.before(path)?.as_deref().unwrap_or_default().into()))
    }

    /// As the earlier reviewers were shown it. An edit that a narrowed review left out is in its commit, and was not.
    pub fn shown_earlier(&self, path: &str) -> Result<Option<String>> {
        let Some(then) = &self.then else { return Ok(None) };
        let was_reviewed = then.paths().any(|reviewed| self.renamed(reviewed) == path || reviewed == path);
        let was_whole = then.subject.change.as_ref().is_some_and(|change| change.narrowed.is_empty());
        if was_reviewed || was_whole || !self.now.paths().any(|reviewed| reviewed == path) {
            return self.earlier(path);
        }
        Ok(Some(self.now.before(path)?.as_deref().unwrap_or_default().into()))
    }
}
