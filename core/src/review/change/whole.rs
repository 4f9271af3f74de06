//! A change as Git's own diff gives it, for a host that has only the imports of the world `onrecord`.

use super::{Source, range};
use crate::base::refusal::{Doing, Result};
use crate::base::{digest, limits, paths};
use crate::dialogue::steps::subject::masking::{MASKED, Masker};
use crate::dialogue::steps::subject::{self, CHANGE, Gathered, TREE, filters};
use crate::world::{FILE_MODE, FaultKind, PROGRAM_MODE, TreeEntry};

const WARNING: &str = "this host cannot list a change file by file, so the record names neither its commits nor its files, \
    and the base was not compared with its upstream";

/// Gives the paths that the change touches.
pub fn add(source: &Source<'_>, gathered: &mut Gathered) -> Result<Vec<String>> {
    let Source { world, git, scanner, range, narrowed } = *source;
    let head = Some(range.head.as_str()).filter(|_| !range.is_working);
    let patch =
        world.diff(git, range.trusted(), head, narrowed, limits::SUBJECT).map_err(|fault| match fault.kind {
            FaultKind::TooLarge => subject::too_large(),
            _ => range::unrelated(fault, &range.base_name),
        })?;
    if patch.bytes.is_empty() {
        return Ok(Vec::new());
    }
    gathered.subject.warnings.push(WARNING.into());
    gathered.subject.base_commit = Some(patch.base.clone());
    name_hidden(&String::from_utf8_lossy(&patch.bytes), gathered);
    add_digests(source, &patch.base, gathered)?;

    let masker = Masker { world, scanner, git, commits: vec![&range.head, &patch.base] };
    let masked = masker.working_file(CHANGE, &patch.bytes)?;
    if masked.is_some() {
        gathered.remark(MASKED, CHANGE);
    }
    gathered.add(CHANGE.into(), masked.unwrap_or(patch.bytes));
    if range.is_working {
        add_uncommitted(source, &masker, gathered)?;
    }
    Ok(gathered.subject.changed.keys().cloned().chain([CHANGE.into()]).collect())
}

/// Names the files for which Git's diff has no content.
fn name_hidden(patch: &str, gathered: &mut Gathered) {
    let mut path = "";
    let mut added = String::new();
    for line in patch.lines() {
        match line.strip_prefix("diff --git ") {
            Some(names) => path = names.split_once(" b/").map_or(names, |(_, path)| path),
            None if line.starts_with("Binary files ") => gathered.withhold(path, FILE_MODE, "Git takes it for binary"),
            None if line.starts_with("+Subproject commit ") => gathered.withhold(path, 0, "a submodule"),
            None => added.extend([line.get(1..).unwrap_or_default(), "\n"]),
        }
    }
    gathered.note_blocks(&added);
}

/// The digests of the regular files that differ between the base and the head.
fn add_digests(
    Source { world, git, range, narrowed, .. }: &Source<'_>,
    base: &str,
    gathered: &mut Gathered,
) -> Result<()> {
    let is_asked = |file: &TreeEntry| {
        let is_under = |part: &String| part == "." || paths::under(part, &file.path).is_some();
        paths::is_contained(&file.path) && (narrowed.is_empty() || narrowed.iter().any(is_under))
    };
    let by_path = |commit: &str| {
        let files = world.tree(git, commit).doing("list the source")?.into_iter().filter(is_asked);
        Ok::<_, crate::Refusal>(std::collections::BTreeMap::from_iter(files.map(|file| (file.path.clone(), file))))
    };
    let before = by_path(base)?;
    let after = by_path(&range.head)?;
    let changed = &mut gathered.subject.changed;
    changed.extend(before.keys().filter(|path| !after.contains_key(*path)).map(|path| (path.clone(), None)));
    for file in after.values().filter(|file| before.get(&file.path) != Some(file)) {
        if file.size <= limits::SUBJECT && [FILE_MODE, PROGRAM_MODE].contains(&file.mode) {
            let blob = world.object(git, &file.id, limits::SUBJECT)?;
            changed.insert(file.path.clone(), blob.map(|blob| digest::sha256(blob.bytes)));
        }
    }
    Ok(())
}

fn add_uncommitted(source: &Source<'_>, masker: &Masker<'_>, gathered: &mut Gathered) -> Result<()> {
    let Source { world, git, narrowed, .. } = *source;
    let dirty = world.dirty(git, narrowed).doing("list uncommitted files")?;
    let edited = Vec::from_iter(dirty.into_iter().filter(|file| file.tracked).map(|file| file.path));
    let filtered = filters::reasons(world, git, &[None], &edited)?;
    for path in edited {
        let absolute = paths::join(git, &path);
        let is_plain = paths::is_contained(&path) && world.real_path(&absolute)? == absolute;
        let bytes = world.read(&absolute, subject::LARGEST_FILE, false).ok().filter(|_| is_plain);
        if bytes.is_some() || !world.exists(&absolute)? {
            gathered.subject.changed.insert(path.clone(), bytes.as_ref().map(digest::sha256));
        }
        if let Some(reason) = &filtered.get(&path) {
            gathered.withhold(&path, FILE_MODE, reason);
        }
        match bytes.filter(|_| !filtered.contains_key(&path)) {
            Some(bytes) => gathered.add(format!("{TREE}/{path}"), masker.working_file(&path, &bytes)?.unwrap_or(bytes)),
            None => gathered.subject.deleted.push(path),
        }
    }
    Ok(())
}
