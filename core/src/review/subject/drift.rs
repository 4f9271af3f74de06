//! Whether the work still is what was reviewed.

use std::collections::{BTreeMap, BTreeSet};

use super::listing::Listing;
use super::sameness::Work;
use super::{files, listing};
use crate::api::{ReviewedChange, SubjectState, WorkingFile};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{digest, limits, paths, repository, text};
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::{Definition, Subject};
use crate::dialogue::steps::validate::Drift;
use crate::world::{FaultKind, FileKind, Repository, SUBMODULE_MODE, Version, World};

/// Compares the subject with the working tree, as Git does where the record lists its files.
pub fn of_working_tree(world: &dyn World, place: &Place, definition: &Definition) -> Result<Drift> {
    let near = if place.is_record_file() { world.describe().directory } else { place.git().into() };
    let root = repository::open(world, &near).ok().and_then(|repository| repository.root);
    let subject = definition.subject.clone().unwrap_or_default();
    let Some(root) = root else { return by_digest(world, &near, None, &subject) };
    if let Some(change) = &subject.change
        && let Some(head) = world.commit_id(&root, "HEAD")?
    {
        return of_change(world, &root, change, &head, true);
    }
    if subject.versions.is_empty() {
        return by_digest(world, &near, Some(&root), &subject);
    }
    of_files(world, &root, &subject)
}

/// A warning that names the files which have changed since the review, on its branch or in the working tree.
pub fn moved_on(world: &dyn World, record: &Record<'_>) -> Option<String> {
    let subject =
        record.ledger.definition.subject.as_ref().filter(|subject| subject.files.len() > subject.outside.len())?;
    let moved = match &subject.change {
        Some(change) => {
            let here = if record.place.is_record_file() {
                repository::current(world)
            } else {
                Ok(record.place.repository.clone())
            };
            here.and_then(|repository| moved_in_change(world, &repository, change))
        }
        None => of_working_tree(world, &record.place, &record.ledger.definition).map(|drift| differing(drift.files)),
    };
    match moved {
        Ok(moved) if moved.is_empty() => None,
        Ok(moved) => Some(format!(
            "the work has moved on since the review, and no reviewer saw {} as it is now",
            text::some_of(&moved, 20)
        )),
        Err(refusal) => Some(format!("whether the work has moved on since the review is unknown: {}", refusal.message)),
    }
}

fn differing(files: Vec<WorkingFile>) -> Vec<String> {
    files.into_iter().filter(|file| file.state != SubjectState::Same).map(|file| file.path).collect()
}

fn moved_in_change(world: &dyn World, repository: &Repository, change: &ReviewedChange) -> Result<Vec<String>> {
    let git = repository.home();
    let is_elsewhere = change.branch.is_some() && change.branch != repository::current_branch(world, repository)?;
    let tip = change.branch.as_deref().filter(|_| is_elsewhere).unwrap_or("HEAD");
    let Some(tip) = world.commit_id(git, tip)? else { return Ok(Vec::new()) };
    let has_head = world.commit_id(git, &change.head)?.is_some();
    // A commit that was named by its id has moved on only if the work here builds on it.
    if change.branch.is_none() && has_head {
        let span = world.between(git, Some(&change.head), &tip).ok();
        if span.is_none_or(|span| span.base.as_ref() != Some(&change.head)) {
            return Ok(Vec::new());
        }
    }
    let working = !is_elsewhere && repository.root.is_some();
    let Drift { files, mut outside, .. } = of_change(world, git, change, &tip, working)?;
    if has_head && !outside.is_empty() {
        let since = versions(&listing::between(world, git, Some(&change.head), &tip, working)?);
        outside.retain(|path| since.contains_key(path));
    }
    let moved = Vec::from_iter(differing(files).into_iter().chain(outside));
    // After a clean rebase its files differ, and it is still the same change.
    let is_same = || {
        let span = world.between(git, Some(&change.base_name), &tip).ok()?;
        Work::between(world, git, span.base.as_deref(), &tip, working).ok()?.differences(change).ok()
    };
    if !moved.is_empty() && is_same().is_some_and(|differences| differences.is_empty()) {
        return Ok(Vec::new());
    }
    Ok(moved)
}

/// What each path that differs has become. One that is gone or cannot be read has no version.
fn versions(listings: &[Listing]) -> BTreeMap<String, Option<String>> {
    let mut versions = BTreeMap::new();
    for Listing { prefix, differences, unreadable, .. } in listings {
        for difference in differences {
            let is_known =
                |after: &&Version| after.mode == SUBMODULE_MODE || !unreadable.contains_key(&difference.path);
            versions.entry(format!("{prefix}{}", difference.old_path)).or_insert(None);
            versions.insert(
                format!("{prefix}{}", difference.path),
                difference.after.as_ref().filter(is_known).map(Version::label),
            );
        }
    }
    versions
}

fn of_change(world: &dyn World, git: &str, change: &ReviewedChange, head: &str, working: bool) -> Result<Drift> {
    let base = change.base.as_ref().map_or(Ok(None), |base| world.commit_id(git, base))?;
    let listings = if working && change.staged {
        listing::up_to_index(world, git, base.as_deref(), head)?
    } else {
        listing::between(world, git, base.as_deref(), head, working)?
    };
    let mut now = versions(&listings);
    let closed =
        listings.iter().flat_map(|listing| listing.unreadable.keys().map(|path| format!("{}{path}", listing.prefix)));
    let closed = BTreeSet::from_iter(closed);

    // Each path as it was reviewed, and as the base has it.
    let mut reviewed = BTreeMap::new();
    for file in &change.files {
        if let Some(old_path) = &file.old_path {
            reviewed.entry(old_path).or_insert((None, file.before.clone()));
        }
        reviewed.insert(&file.path, (file.after.clone(), file.before.clone().filter(|_| file.old_path.is_none())));
    }
    // A file that the change deletes may be back without Git knowing of it.
    let deletes = reviewed.values().any(|(expected, _)| expected.is_none());
    let dirty = if working && deletes { world.dirty(git, &[]).doing("list uncommitted files")? } else { Vec::new() };
    for untracked in dirty.into_iter().filter(|file| !file.tracked && reviewed.contains_key(&file.path)) {
        let was_deleted = reviewed.get(&untracked.path).is_some_and(|(expected, _)| expected.is_none());
        if was_deleted {
            now.insert(untracked.path, Some("untracked".into()));
        }
    }
    let mut files = Vec::new();
    for (path, (expected, in_base)) in reviewed {
        let found = now.remove(path).unwrap_or(in_base.filter(|_| base.is_some()));
        // A submodule's commit settles its files, unless they had edits of their own.
        let is_settled = !change.uncommitted && paths::folders(path).any(|folder| closed.contains(folder));
        files.push(WorkingFile {
            path: path.clone(),
            state: if is_settled { SubjectState::Same } else { state(&expected, &found) },
        });
    }
    if change.base.is_some() && base.is_none() {
        let warning = Some("this clone lacks the change's base, so files outside the review were not compared".into());
        return Ok(Drift { files, outside: Vec::new(), warning });
    }
    Ok(Drift { files, outside: now.into_keys().collect(), warning: None })
}

fn state(expected: &Option<String>, found: &Option<String>) -> SubjectState {
    match found {
        _ if found == expected => SubjectState::Same,
        None => SubjectState::Missing,
        Some(_) => SubjectState::Changed,
    }
}

fn of_files(world: &dyn World, root: &str, subject: &Subject) -> Result<Drift> {
    let paths = Vec::from_iter(subject.versions.keys().cloned());
    let now = files::working_versions(world, root, &paths)?;
    let compare = |(path, expected): (&String, &String)| WorkingFile {
        path: path.clone(),
        state: state(&Some(expected.clone()), &now.get(path).map(Version::label)),
    };
    Ok(Drift { files: subject.versions.iter().map(compare).collect(), ..Drift::default() })
}

/// By the content of regular files alone.
fn by_digest(world: &dyn World, near: &str, root: Option<&str>, subject: &Subject) -> Result<Drift> {
    let named =
        subject.files.iter().filter(|file| subject.base_commit.is_none() && !subject.outside.contains(&file.path));
    let named = named.map(|file| (file.path.clone(), Some(file.sha256.clone())));
    let reviewed = BTreeMap::from_iter(named.chain(subject.changed.clone()));
    if reviewed.is_empty() {
        return Err(Code::InvalidSubject.refuse("this dialogue has no subject files to compare"));
    }
    let compare = |(path, expected): (String, Option<String>)| {
        let absolute = paths::join(root.unwrap_or(near), &path);
        let state = match world.read(&absolute, limits::SUBJECT, false) {
            Err(fault) if fault.kind == FaultKind::NotFound => state(&expected, &None),
            // A change may put a folder where there was a file.
            Err(_) if expected.is_none() && world.kind_of(&absolute)? == Some(FileKind::Directory) => {
                SubjectState::Same
            }
            Err(fault) if matches!(fault.kind, FaultKind::Irregular | FaultKind::TooLarge) => SubjectState::Changed,
            read => {
                let found = digest::sha256(read.doing(format_args!("read {path}"))?);
                let is_same = |expected: String| {
                    found == expected || root.is_some_and(|root| is_checkout_of(world, root, &path, &expected))
                };
                if expected.is_some_and(is_same) { SubjectState::Same } else { SubjectState::Changed }
            }
        };
        Ok(WorkingFile { path, state })
    };
    let warning = "only the content of regular files was compared: no link, mode or file outside the review";
    let warning = subject.base_commit.as_ref().map(|_| warning.into());
    Ok(Drift { files: reviewed.into_iter().map(compare).collect::<Result<_>>()?, outside: Vec::new(), warning })
}

/// Whether the file differs from the reviewed bytes only by the line endings that Git gave it on checkout.
fn is_checkout_of(world: &dyn World, root: &str, path: &str, sha256: &str) -> bool {
    let working = world.read(&paths::join(root, path), limits::SUBJECT, false).unwrap_or_default();
    let is_converted = str::from_utf8(&working).is_ok_and(|text| digest::sha256(text.replace("\r\n", "\n")) == sha256);
    is_converted && world.dirty(root, &[path.into()]).is_ok_and(|dirty| dirty.is_empty())
}
