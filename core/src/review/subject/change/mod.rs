//! Builds a change file by file, so that each is either shown to the reviewers or named as not shown.

mod entries;
mod file;
pub mod range;
pub mod roles;

use self::entries::Entry;
use self::file::Builder;
use self::range::Range;
use super::listing::Listing;
use super::{Gathered, listing, rules};
use crate::api::{FileRole, ReviewedChange, ReviewedFile};
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::base::{limits, paths, text};
use crate::dialogue::rules::layout::{CHANGE, TREE};
use crate::review::subject;
use crate::world::{Repository, Span, World};

/// `typed` narrows the change to these paths.
pub fn gather(
    world: &dyn World,
    repository: &Repository,
    scanner: &Scanner,
    range: &Range,
    typed: &[String],
) -> Result<Gathered> {
    let git = repository.home();
    let from = world.describe().directory;
    let inside = |typed: &String| subject::inside(world, repository, &from, typed).map(|path| paths::tidy(&path));
    let narrowed = typed.iter().map(inside).collect::<Result<Vec<_>>>()?;
    let mut gathered = Gathered::default();
    if range.is_working {
        let dirty = world.dirty(git, &narrowed).doing("list uncommitted files")?;
        gathered.untracked = dirty.into_iter().filter(|file| !file.tracked).map(|file| file.path).collect();
    }
    gathered.subject.source_commit = Some(range.head.clone());
    gathered.subject.warnings.extend(range.warning.clone());
    let source = ChangeReader { world, git, scanner, range, narrowed: &narrowed };
    let touched = source.add_by_file(&range.span, &mut gathered)?;
    if touched.is_empty() {
        return Err(no_change(range, &gathered));
    }
    rules::add(world, git, range.trusted(), &touched, &mut gathered)?;
    Ok(gathered)
}

fn no_change(range: &Range, gathered: &Gathered) -> Refusal {
    let refusal =
        Code::InvalidSubject.on("change", format!("nothing to review: there is no change since {}", range.base_name));
    match gathered.untracked.as_slice() {
        [] => refusal.hint("For the last commit: onrecord review --diff HEAD~1"),
        files => refusal.hint(format!(
            "Untracked files, such as {}, count once Git knows of them: git add -N FILE",
            text::some_of(files, 3)
        )),
    }
}

struct ChangeReader<'a> {
    world: &'a dyn World,
    git: &'a str,
    scanner: &'a Scanner,
    range: &'a Range,
    narrowed: &'a [String],
}

impl ChangeReader<'_> {
    /// Gives the paths that the change touches.
    fn add_by_file(&self, span: &Span, gathered: &mut Gathered) -> Result<Vec<String>> {
        let Self { world, git, range, .. } = *self;
        world.prefetch(git, &Vec::from_iter(span.base.iter().chain([&range.head]).cloned()))?;
        let listings = if range.is_staged {
            listing::up_to_index(world, git, span.base.as_deref(), &range.head)?
        } else {
            listing::between(world, git, span.base.as_deref(), &range.head, range.is_working)?
        };
        let mut entries = Vec::new();
        for listing in &listings {
            entries.extend(entries::of(world, listing, &listing.differences, self.narrowed)?);
        }
        let left_out = listings.iter().map(|listing| listing.differences.len()).sum::<usize>() - entries.len();
        if left_out > 0 {
            let named = text::some_of(self.narrowed, 5);
            let others = text::count(left_out, "other changed file");
            gathered.subject.warnings.push(format!("the review is narrowed to {named}, and leaves out {others}"));
        }
        let uncommitted = entries.iter().any(|entry| entry.is_uncommitted);
        let files = self.add_diff(entries, gathered)?;
        let has_overlays = listings.first().map_or(Ok(false), |listing| self.add_uncommitted(listing, gathered))?;

        let touched = files.iter().flat_map(|file| file.old_path.iter().chain([&file.path])).cloned().collect();
        gathered.subject.base_commit = Some(span.base.clone().unwrap_or_else(|| range.empty_tree().into()));
        gathered.subject.change = Some(ReviewedChange {
            base_name: range.base_name.clone(),
            base: span.base.clone(),
            head: range.head.clone(),
            branch: range.branch.clone(),
            uncommitted: uncommitted || has_overlays,
            staged: range.is_staged,
            stacked: range.is_stacked,
            commits: range::commits(world, git, self.scanner, &span.commits, gathered)?,
            files,
            narrowed: if left_out > 0 { self.narrowed.into() } else { Vec::new() },
        });
        Ok(touched)
    }

    fn add_diff(&self, mut entries: Vec<Entry<'_>>, gathered: &mut Gathered) -> Result<Vec<ReviewedFile>> {
        // If the room runs out, it is not the source that goes without.
        entries.sort_by_key(|entry| (entry.kind != FileRole::Source, entry.sizes.iter().sum::<u64>()));
        let headers: usize = entries.iter().map(|entry| 300 + 4 * entry.difference.path.len()).sum();
        let room = (limits::SUBJECT as usize).saturating_sub(headers);
        let mut builder = Builder { world: self.world, scanner: self.scanner, gathered, room };
        let mut parts = Vec::new();
        entries::read(self.world, &entries, |entry, contents| {
            builder.part(entry, contents).map(|part| parts.push(part))
        })?;
        parts.sort_by(|(one, _), (other, _)| one.path.cmp(&other.path));

        let (files, whole): (Vec<_>, String) = parts.into_iter().unzip();
        if whole.len() as u64 > limits::SUBJECT {
            return Err(subject::too_large());
        }
        gathered.add(CHANGE.into(), whole.into());
        Ok(files)
    }

    /// Stores what the reviewers' copy needs beyond the last commit. Gives whether there is any.
    fn add_uncommitted(&self, listing: &Listing, gathered: &mut Gathered) -> Result<bool> {
        let mut entries = entries::of(self.world, listing, &listing.uncommitted, self.narrowed)?;
        entries.sort_by_key(|entry| (entry.kind != FileRole::Source, entry.sizes.iter().sum::<u64>()));
        let mut room = limits::SUBJECT as usize;
        entries::read(self.world, &entries, |entry, contents| {
            let path = &entry.difference.path;
            let old_path = &entry.difference.old_path;
            if path != old_path {
                gathered.subject.deleted.push(old_path.clone());
            }
            let [_, after] = entry.blobs();
            let is_kept = |bytes: &&Vec<u8>| {
                entry.may_be_stored(bytes) && paths::is_contained(path) && readable::of(bytes).is_some()
            };
            let Some(bytes) =
                after.and_then(|after| contents.get(&after.id)).filter(is_kept).filter(|bytes| bytes.len() <= room)
            else {
                gathered.subject.deleted.push(path.clone());
                return Ok(());
            };
            room -= bytes.len();
            let masked = entry.masker(self.world, self.scanner).working_file(path, bytes)?;
            gathered.add(format!("{TREE}/{path}"), masked.unwrap_or_else(|| bytes.clone()));
            Ok(())
        })?;
        gathered.subject.deleted.sort();
        Ok(!entries.is_empty())
    }
}
