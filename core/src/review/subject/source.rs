//! The text of each file as a review has it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Gathered, edits, masking};
use crate::base::limits;
use crate::base::patch;
use crate::base::refusal::{Doing, Result};
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::layout;
use crate::dialogue::rules::layout::TREE;
use crate::world::World;

type Text = Option<Rc<str>>;
type Reader<'a> = Box<dyn Fn(&str) -> Result<Vec<u8>> + 'a>;

pub struct Source<'a> {
    world: &'a dyn World,
    git: &'a str,
    pub subject: &'a Subject,
    scanner: &'a Scanner,
    /// Gives one of the subject's own files.
    stored: Reader<'a>,
    /// By path, and by whether it is the version before the change.
    read: RefCell<BTreeMap<(String, bool), Text>>,
}

impl<'a> Source<'a> {
    pub fn of_record(record: &'a Record<'a>, scanner: &'a Scanner) -> Option<Self> {
        let stored = Box::new(|path: &str| record.file(&layout::subject(path)));
        let subject = record.ledger.definition.subject.as_ref()?;
        Some(Self { world: record.world, git: record.place.git(), subject, scanner, stored, read: RefCell::default() })
    }

    /// For a review that is yet to be committed.
    pub fn of_gathered(world: &'a dyn World, git: &'a str, gathered: &'a Gathered, scanner: &'a Scanner) -> Self {
        let stored = Box::new(|path: &str| Ok(gathered.contents.get(path).cloned().unwrap_or_default()));
        Self { world, git, subject: &gathered.subject, scanner, stored, read: RefCell::default() }
    }

    /// The files that a change touches, or else those that were named.
    pub fn paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let subject = self.subject;
        let changed = subject.change.iter().flat_map(|change| &change.files).map(|file| file.path.as_str());
        let named = subject.files.iter().filter(|_| subject.base_commit.is_none());
        changed
            .chain(named.map(|file| file.path.as_str()))
            .chain(subject.changed.keys().filter(|_| subject.change.is_none()).map(String::as_str))
    }

    pub fn was_withheld(&self, path: &str) -> bool {
        self.subject.not_shown.iter().any(|file| file.path == path)
    }

    /// With any credential masked, and each line in its place. `None` if there is no such file, or this clone lacks it.
    pub fn reviewed(&self, path: &str) -> Result<Text> {
        self.remembered(path, false, || {
            let stored = if self.subject.base_commit.is_some() { format!("{TREE}/{path}") } else { path.into() };
            match self.subject.files.iter().any(|file| file.path == stored) {
                true => (self.stored)(&stored).map(Some),
                false if self.subject.deleted.iter().any(|deleted| deleted == path) => Ok(None),
                false => match self.subject.edits.get(path) {
                    Some(noted) => {
                        Ok(noted.as_ref().and_then(|sha256| edits::read_if(self.world, self.git, path, sha256)))
                    }
                    None => self.committed(self.subject.source_commit.as_ref(), path),
                },
            }
        })
    }

    /// A file that the review touches, also where a rebase has taken its commit away. Its record has the diff.
    pub fn reviewed_or_rebuilt(&self, path: &str) -> Result<Option<String>> {
        if let Some(text) = self.reviewed(path)? {
            return Ok(Some(text.as_ref().into()));
        }
        if self.subject.change.is_none() {
            return Ok(None);
        }
        let whole = (self.stored)(layout::CHANGE)?;
        let Some((file, diff)) = self.subject.diffs(&whole).find(|(file, _)| file.path == path) else {
            return Ok(None);
        };
        let before = if file.before.is_some() { self.before(path)? } else { Some("".into()) };
        Ok(before.and_then(|before| patch::apply(&before, &String::from_utf8_lossy(diff))))
    }

    /// A file of the change as it was before it.
    pub fn before(&self, path: &str) -> Result<Text> {
        self.remembered(path, true, || {
            let Some(change) = &self.subject.change else { return Ok(None) };
            let changed = change.files.iter().find(|file| file.path == path || file.old_path.as_deref() == Some(path));
            changed
                .map_or(Ok(None), |file| self.committed(change.base.as_ref(), file.old_path.as_deref().unwrap_or(path)))
        })
    }

    /// Whether its commit has all that it is a review of.
    pub fn is_all_committed(&self) -> Result<bool> {
        if let Some(change) = &self.subject.change {
            return Ok(!change.uncommitted);
        }
        let Some(commit) = &self.subject.source_commit else { return Ok(false) };
        let versions = &self.subject.versions;
        let names = Vec::from_iter(versions.keys().map(|path| format!("{commit}:{path}")));
        let found = self.world.objects(self.git, &names, 0).doing("read from Git")?;
        let ids = found.iter().map(|object| object.as_ref().map(|object| object.id.as_str()));
        let is_listed = self.subject.outside.is_empty() && versions.len() >= self.subject.files.len();
        Ok(is_listed && ids.eq(versions.values().map(|version| version.rsplit(' ').next())))
    }

    /// Whether whoever gets `head` has this commit too, or the usual remote has it.
    pub fn is_public(&self, commit: &str, head: &str) -> bool {
        let is_ancestor = self.world.between(self.git, Some(head), commit).is_ok_and(|span| span.commits.is_empty());
        is_ancestor || self.world.has_fetched(self.git, "origin", commit) == Ok(true)
    }

    /// A file as the review's commit has it, without any edit of the working tree.
    pub fn as_committed(&self, path: &str) -> Result<Text> {
        let bytes = self.committed(self.subject.source_commit.as_ref(), path)?;
        Ok(bytes.map(|bytes| readable::of(&bytes).map(|readable| readable.text).unwrap_or_default().into()))
    }

    fn committed(&self, commit: Option<&String>, path: &str) -> Result<Option<Vec<u8>>> {
        let found = commit.map(|commit| self.world.object(self.git, &format!("{commit}:{path}"), limits::SUBJECT));
        Ok(found.transpose()?.flatten().map(|object| if object.kind == "blob" { object.bytes } else { Vec::new() }))
    }

    fn remembered(&self, path: &str, is_before: bool, read: impl FnOnce() -> Result<Option<Vec<u8>>>) -> Result<Text> {
        let key = (path.to_owned(), is_before);
        if let Some(known) = self.read.borrow().get(&key) {
            return Ok(known.clone());
        }
        let text = read()?.map(|bytes| readable::of(&bytes).map(|readable| readable.text).unwrap_or_default());
        let text = text.map(|text| Rc::from(masking::masked(self.scanner, &text).unwrap_or(text)));
        self.read.borrow_mut().insert(key, text.clone());
        Ok(text)
    }
}
