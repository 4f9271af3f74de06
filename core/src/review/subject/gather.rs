//! Collects the subject that a request names.

use super::change::range::Range;
use super::{Gathered, change, edits, outside};
use crate::api::ReviewRequest;
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::base::text::secrets::Scanner;
use crate::review::subject;
use crate::world::{Repository, World};

pub struct Gatherer<'a> {
    pub world: &'a dyn World,
    pub repository: &'a Repository,
    pub scanner: &'a Scanner,
    pub request: &'a ReviewRequest,
}

impl Gatherer<'_> {
    /// `stem` names a text.
    pub fn gather(&self, range: Option<&Range>, head: Option<&str>, stem: &str) -> Result<Gathered> {
        let request = self.request;
        let mut gathered = match range {
            Some(range) => change::gather(self.world, self.repository, self.scanner, range, &request.files)?,
            None => self.files(head, stem)?,
        };
        if gathered.contents.values().all(|bytes| bytes.trim_ascii().is_empty()) {
            let what = if request.files.is_empty() { "the text".into() } else { text::some_of(&request.files, 5) };
            return Err(Code::InvalidSubject.refuse(format!("nothing to review: {what} is empty")));
        }
        let message = request.message.as_deref().map(str::trim).filter(|message| !message.is_empty());
        if let Some(message) = &message {
            gathered.note_blocks(message);
        }
        gathered.subject.message = message.map(String::from);
        Ok(gathered)
    }

    fn files(&self, head: Option<&str>, stem: &str) -> Result<Gathered> {
        let Self { world, repository, scanner, request } = *self;
        let mut inside = Vec::new();
        let mut elsewhere = Vec::new();
        for typed in &request.files {
            let is_outside = head.is_none() && outside::is_outside(world, repository, typed)?;
            if is_outside { &mut elsewhere } else { &mut inside }.push(typed.clone());
        }
        let root = repository.home();
        let here = world.describe().directory;
        let mut gathered = subject::files::gather(world, repository, scanner, (&here, &inside), head)?;
        elsewhere.iter().try_for_each(|typed| outside::add_file(world, root, scanner, typed, &mut gathered))?;
        if let Some(text) = &request.text {
            outside::add(world, root, scanner, &format!("{stem}.md"), text::unmarked(text).into(), &mut gathered)?;
        }
        if head.is_none() && repository.root.is_some() {
            let mut around = edits::of_tracked(world, root)?;
            let is_withheld = |path: &String| gathered.subject.not_shown.iter().any(|file| file.path == *path);
            around.retain(|path, _| !gathered.contents.contains_key(path) && !is_withheld(path));
            gathered.subject.edits = edits::digests(around);
        }
        Ok(gathered)
    }
}
