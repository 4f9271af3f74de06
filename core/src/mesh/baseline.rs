//! The workspace as it was at the last approval, so that the reviewer of work is shown what has really changed.

use std::collections::BTreeSet;

use super::call::Mesh;
use super::tree::{self, Files};
use super::workspace::Workspace;
use crate::base::refusal::{Doing, Result};
use crate::base::text::readable;
use crate::base::{ignore, json, limits, patch, paths};
use crate::world::{Difference, FILE_MODE, Version, WriteMode};

/// A larger file is only named when it changes.
const LARGEST_FILE: u64 = limits::MIB;
const MOST_KEPT_BYTES: u64 = 512 * limits::MIB;
/// How much of the diff a prompt quotes, and how many files it lists.
const QUOTED_BYTES: usize = 100_000;
const LISTED_FILES: usize = 2000;

fn folder(workspace: &Workspace<'_>) -> String {
    format!("{}/baseline", workspace.state)
}

fn index(workspace: &Workspace<'_>) -> String {
    format!("{}/files.json", folder(workspace))
}

fn lock(workspace: &Workspace<'_>) -> String {
    format!("{}/locks/baseline", workspace.state)
}

pub fn exists(workspace: &Workspace<'_>) -> Result<bool> {
    workspace.world.exists(&index(workspace))
}

/// Makes the workspace as it is now the baseline. With `only_as`, only if it still has that digest.
pub async fn take(mesh: &Mesh<'_>, only_as: Option<&str>) -> Result<()> {
    let world = mesh.world;
    let workspace = &mesh.workspace;
    let folder = folder(workspace);
    let _held = mesh.hold(&lock(workspace), false, "the baseline").await?;
    if !world.exists(&folder)? {
        world.make_directory(&folder, true).doing("keep the baseline")?;
    }
    let mut kept = BTreeSet::from_iter(world.entries(&folder).doing("list the baseline")?);
    let mut total = 0;
    let private = private_files(workspace);
    let mut keep = |path: &str, sha256: &str, bytes: &[u8]| {
        if bytes.len() as u64 > LARGEST_FILE
            || total > MOST_KEPT_BYTES
            || private.cover(&paths::join(&workspace.root, path))
        {
            return Ok(());
        }
        total += bytes.len() as u64;
        if kept.insert(sha256.into()) {
            world.put(&paths::join(&folder, sha256), bytes, WriteMode::Replace)
        } else {
            Ok(())
        }
    };
    let (digest, files) = tree::read(world, &workspace.root, &mut keep)?;
    if only_as.is_some_and(|approved| approved != digest) {
        return Ok(());
    }
    world.put(&index(workspace), json::pretty(&files).as_bytes(), WriteMode::Replace)?;
    let needed = BTreeSet::from_iter(files.values().map(|content| digest_in(content)).chain(["files.json"]));
    kept.iter()
        .filter(|name| !needed.contains(name.as_str()))
        .try_for_each(|name| world.delete(&paths::join(&folder, name)))
}

/// Which files are neither kept nor quoted, by their absolute paths: `.env`, and what rules from outside have Git ignore.
fn private_files(workspace: &Workspace<'_>) -> ignore::Rules {
    let world = workspace.world;
    let root = &workspace.root;
    let repository = world.open(root).ok();
    let top = repository.as_ref().and_then(|repository| repository.root.as_ref()).unwrap_or(root);
    let mut rules = ignore::Rules::default();
    rules.add_personal(world, repository.as_ref(), top);
    for above in paths::folders(root).filter(|folder| paths::under(top, folder).is_some()) {
        rules.add(above, &world.read(&paths::join(above, ignore::FILE), limits::MIB, true).unwrap_or_default());
    }
    // Rules that ignore the whole workspace are not about its files.
    if paths::folders(root).chain([&**root]).any(|folder| rules.name(folder, true)) {
        rules = ignore::Rules::default();
    }
    rules.add(root, ignore::CUSTOMARY);
    rules
}

/// The workspace's own rules at the baseline, which the work may have dropped since.
fn earlier_rules(workspace: &Workspace<'_>, then: &Files) -> ignore::Rules {
    let mut rules = ignore::Rules::default();
    let mut files = Vec::from_iter(then);
    files.retain(|(path, _)| paths::name(path) == ignore::FILE);
    files.sort_by_key(|(path, _)| path.len());
    for (path, content) in files {
        let kept = workspace.world.read(&paths::join(&folder(workspace), digest_in(content)), LARGEST_FILE, false);
        rules.add(paths::folders(path).last().unwrap_or_default(), &kept.unwrap_or_default());
    }
    rules
}

fn digest_in(content: &str) -> &str {
    content.split(' ').next().unwrap_or_default()
}

/// The files in which `now` differs from the baseline, and their diffs, as a reviewer is told them.
pub async fn changes(mesh: &Mesh<'_>, now: &Files) -> Result<String> {
    let world = mesh.world;
    let workspace = &mesh.workspace;
    let _held = mesh.hold(&lock(workspace), false, "the baseline").await?;
    let stored = world.read_if_present(&index(workspace), limits::RECORD_FILE)?;
    let Some(then) = stored.and_then(|bytes| serde_json::from_slice::<Files>(&bytes).ok()) else {
        return Ok("No plan was approved or executed here, so there is no earlier state to compare with.".into());
    };
    // A missing file is empty. `None` is one that cannot be shown.
    let text = |files: &Files, path: &str, kept_at: &dyn Fn(&str) -> String| match files.get(path) {
        Some(content) => Some(readable::of(&world.read(&kept_at(digest_in(content)), LARGEST_FILE, false).ok()?)?.text),
        None => Some(String::new()),
    };
    let mut changed = BTreeSet::from_iter(then.keys().chain(now.keys()));
    changed.retain(|path| then.get(*path) != now.get(*path));
    let private = private_files(workspace);
    let earlier = earlier_rules(workspace, &then);
    let is_private = |path: &str| {
        private.cover(&paths::join(&workspace.root, path)) || (!then.contains_key(path) && earlier.cover(path))
    };
    let mut list = format!("Files that differ: {}\n", changed.len());
    let mut diffs = String::new();
    for path in changed.iter().take(LISTED_FILES) {
        let version = |files: &Files| files.get(*path).map(|_| Version { mode: FILE_MODE, id: String::new() });
        let file = Difference {
            path: (*path).clone(),
            old_path: (*path).clone(),
            before: version(&then),
            after: version(now),
        };
        let before = text(&then, path, &|sha256| paths::join(&folder(workspace), sha256));
        let after = text(now, path, &|_| paths::join(&workspace.root, path));
        let diff = before
            .zip(after)
            .filter(|_| !is_private(path))
            .map(|(before, after)| patch::body(&file, &mesh.scanner.redact(&before), &mesh.scanner.redact(&after)));
        let diff = diff.filter(|diff| !diff.is_empty() && diffs.len() + diff.len() <= QUOTED_BYTES);
        let status = match (&file.before, &file.after) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "modified",
        };
        let note = match diff {
            Some(_) => "",
            None if is_private(path) => " (NOT shown below, since it may hold secrets)",
            None => " (NOT shown below: look at it yourself)",
        };
        list += &format!("{status} {}{note}\n", patch::quoted(path));
        diffs.extend(diff);
    }
    if changed.len() > LISTED_FILES {
        list += "The rest are too many to list, so you cannot have seen all of the work.\n";
    }
    Ok(format!("{list}\n{diffs}"))
}
