//! Turns one changed file into its part of the diff, or into the reason why it is not shown.

use super::entries::{Contents, Entry};
use super::roles;
use crate::api::{FileRole, FileStatus, ReviewedFile};
use crate::base::refusal::Result;
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::base::{digest, patch, paths};
use crate::review::subject::masking::{MASKED, Masker};
use crate::review::subject::{Gathered, LARGEST_FILE, assets, masking};
use crate::world::{Difference, FILE_MODE, PROGRAM_MODE, SUBMODULE_MODE, Version, World};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub struct Builder<'a> {
    pub world: &'a dyn World,
    pub scanner: &'a Scanner,
    pub gathered: &'a mut Gathered,
    /// The bytes that are left for the diffs' bodies.
    pub room: usize,
}

impl Entry<'_> {
    pub fn masker<'a>(&'a self, world: &'a dyn World, scanner: &'a Scanner) -> Masker<'a> {
        let commits = [&self.listing.head].into_iter().chain(&self.listing.base).map(String::as_str).collect();
        Masker { world, scanner, git: &self.listing.git, commits }
    }

    /// Whether its new content may stand in the record. The filter may not be set up here, and so may not have run.
    pub fn may_be_stored(&self, bytes: &[u8]) -> bool {
        self.filter.is_none() || !self.is_uncommitted || bytes.starts_with(LFS_POINTER)
    }
}

impl Builder<'_> {
    pub fn part(&mut self, entry: &Entry<'_>, contents: &Contents) -> Result<(ReviewedFile, String)> {
        let Difference { path, old_path, before, after } = &entry.difference;
        let mut kind = entry.kind;
        let mut notes = Vec::new();
        let (body, mut problem) = match self.body(entry, contents, &mut kind, &mut notes)? {
            Ok(body) if body.len() <= self.room => (body, None),
            Ok(_) => (String::new(), Some("the change's diffs are over 16 MiB in all")),
            Err(problem) => (String::new(), Some(problem)),
        };
        self.room -= body.len();
        problem = entry.listing.unreadable.get(entry.inner_path).copied().or(problem);
        if has_new_content(&entry.difference) {
            problem = entry.filter.as_deref().or(problem);
        }
        if let Some(reason) = problem {
            let content =
                || Some(self.world.object(&entry.listing.git, &after.as_ref()?.id, assets::LARGEST).ok()??.bytes);
            self.gathered.withhold(path, after.as_ref().map_or(0, |after| after.mode), reason, content);
            notes.push(format!("is NOT SHOWN: {reason}"));
        }
        self.note_digests(entry, contents);

        let notes = String::from_iter(notes.iter().map(|note| format!("# {} {note}\n", patch::quoted(path))));
        let part = notes + &patch::header(&entry.difference) + &body;
        // Lines that were apart in the file can look like a key once they stand together.
        let part = masking::masked(self.scanner, &part).unwrap_or(part);
        let file = ReviewedFile {
            path: path.clone(),
            status: status(&entry.difference),
            old_path: (old_path != path).then(|| old_path.clone()),
            after: after.as_ref().map(Version::label),
            before: before.as_ref().map(Version::label),
            kind,
            shown: problem.is_none(),
            diff_bytes: part.len() as u64,
            edit_print: match entry.blobs().map(|version| contents.get(&version?.id)) {
                [Some(before), Some(after)] if entry.may_be_stored(after) => Some(patch::edit_print(before, after)),
                _ => None,
            },
        };
        Ok((file, part))
    }

    /// The hunks, or why there are none. `notes` gets what a reviewer must know to read them.
    fn body(
        &mut self,
        entry: &Entry<'_>,
        contents: &Contents,
        kind: &mut FileRole,
        notes: &mut Vec<String>,
    ) -> Result<Result<String, &'static str>> {
        let Difference { path, before, after, .. } = &entry.difference;
        if after.as_ref().is_some_and(|after| after.mode == SUBMODULE_MODE)
            && !entry.listing.unreadable.contains_key(entry.inner_path)
        {
            self.gathered.remark("a submodule's own diff is shown, but the reviewers' copy lacks its files", path);
        }
        if before.as_ref().map(|before| &before.id) == after.as_ref().map(|after| &after.id) {
            return Ok(Ok(String::new()));
        }
        if let Some(bytes) = after.as_ref().and_then(|after| contents.get(&after.id)).filter(|_| entry.is_uncommitted) {
            if !entry.may_be_stored(bytes) {
                return Ok(Err("it has a filter"));
            }
            entry.masker(self.world, self.scanner).working_file(entry.inner_path, bytes)?;
        }
        let [old_size, new_size] = entry.sizes;
        let new = match self.text(path, after.as_ref(), new_size, contents, notes) {
            Ok(new) => new,
            Err(problem) => return Ok(Err(problem)),
        };
        let old = self.text(path, before.as_ref(), old_size, contents, notes).unwrap_or_else(|problem| {
            notes.push(format!("had content that is not shown ({problem})"));
            self.gathered.remark("what was removed is binary or over 8 MiB, and is not shown", path);
            String::new()
        });
        notes.dedup();
        if *kind == FileRole::Source && roles::is_marked_generated(&old) && roles::is_marked_generated(&new) {
            *kind = FileRole::Generated;
        }
        for text in [&old, &new].into_iter().filter(|text| *kind == FileRole::Source || text.contains("verdict")) {
            self.gathered.note_blocks(text);
        }
        if entry.is_marked_binary {
            self.gathered.remark("Git's attributes would hide the diff, which is shown all the same", path);
        }
        Ok(Ok(patch::body(&entry.difference, &old, &new)))
    }

    /// One side of the diff, with its credentials masked.
    fn text(
        &mut self,
        path: &str,
        version: Option<&Version>,
        size: u64,
        contents: &Contents,
        notes: &mut Vec<String>,
    ) -> Result<String, &'static str> {
        let Some(version) = version else { return Ok(String::new()) };
        if version.mode == SUBMODULE_MODE {
            return Ok(format!("Subproject commit {}\n", version.id));
        }
        let bytes = contents.get(&version.id).ok_or(if size > LARGEST_FILE {
            "over 8 MiB"
        } else {
            "this clone lacks its content"
        })?;
        let readable = readable::of(bytes).ok_or("binary")?;
        if let Some(remark) = readable.remark {
            notes.push(remark.into());
            self.gathered.remark(&format!("a file {remark}"), path);
        }
        let masked = masking::masked(self.scanner, &readable.text);
        if masked.is_some() {
            self.gathered.remark(MASKED, path);
        }
        Ok(masked.unwrap_or(readable.text))
    }

    /// For `validate --subject` in a folder that is no repository, such as an unpacked release.
    fn note_digests(&mut self, entry: &Entry<'_>, contents: &Contents) {
        let Difference { path, old_path, before, after } = &entry.difference;
        let changed = &mut self.gathered.subject.changed;
        if before.is_some() && (after.is_none() || path != old_path) && paths::is_contained(old_path) {
            changed.entry(old_path.clone()).or_insert(None);
        }
        let regular = after.as_ref().filter(|after| [FILE_MODE, PROGRAM_MODE].contains(&after.mode));
        if let Some(bytes) = regular
            .and_then(|after| contents.get(&after.id))
            .filter(|_| entry.filter.is_none() && paths::is_contained(path))
        {
            changed.insert(path.clone(), Some(digest::sha256(bytes)));
        }
    }
}

fn has_new_content(Difference { before, after, .. }: &Difference) -> bool {
    after.as_ref().is_some_and(|after| before.as_ref().is_none_or(|before| before.id != after.id))
}

fn status(difference: &Difference) -> FileStatus {
    match (&difference.before, &difference.after) {
        (None, Some(_)) => FileStatus::Added,
        (Some(_), None) => FileStatus::Deleted,
        _ if difference.path != difference.old_path => FileStatus::Renamed,
        _ => FileStatus::Modified,
    }
}
