//! What a seat may look up beside a change: each file as it was before, and what recent commits did to those files.
//!
//! They are files and not part of the prompt, since a reviewer does worse the more context is quoted to it.

use std::collections::{BTreeMap, BTreeSet};

use super::masking;
use crate::agents::copy::{self, BASE, Copy, HISTORY, LARGEST_FILE, MATERIAL};
use crate::api::{ReviewedChange, display};
use crate::base::commit::Commit;
use crate::base::refusal::{Doing, Result};
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::base::{paths, text};
use crate::world::{World, WriteMode};

/// How far back from the base the history is read, so that its cost does not grow with the project's age.
const RECENT_COMMITS: u32 = 200;
const COMMITS_A_FILE: usize = 5;
/// Files read at once.
const PAGE: usize = 50;

pub fn write(world: &dyn World, git: &str, change: &ReviewedChange, scanner: &Scanner, directory: &str) -> Result<()> {
    let Some(base) = &change.base else { return Ok(()) };
    let material = paths::join(directory, MATERIAL);
    let admitting = Copy::new(world, None);
    let mut old_files = Vec::new();
    for file in change.files.iter().filter(|file| file.shown) {
        let path = file.old_path.as_ref().unwrap_or(&file.path);
        let id = file.before.as_ref().and_then(|label| label.rsplit(' ').next());
        old_files.extend(id.filter(|_| admitting.admits(path)).map(|id| (path, id.to_owned())));
    }
    for page in old_files.chunks(PAGE) {
        let ids = Vec::from_iter(page.iter().map(|(_, id)| id.clone()));
        let blobs = world.objects(git, &ids, LARGEST_FILE).doing("read the change's base")?;
        for ((path, _), blob) in page.iter().zip(blobs) {
            let blob = blob.filter(|blob| blob.kind == "blob" && blob.size <= LARGEST_FILE);
            let Some(old) = blob.and_then(|blob| readable::of(&blob.bytes)) else { continue };
            // A credential that the change removes is masked in its diff, and must not reach a seat this way.
            let text = masking::masked(scanner, &old.text).unwrap_or(old.text);
            copy::put(world, &material, &format!("{BASE}/{path}"), text.as_bytes(), WriteMode::Scratch)?;
        }
        world.sleep(0)?;
    }
    let history = history(world, git, base, &old_files.iter().map(|(path, _)| *path).collect())?;
    copy::put(world, &material, HISTORY, scanner.redact(&history).as_bytes(), WriteMode::Scratch)
}

fn history(world: &dyn World, git: &str, base: &str, paths: &BTreeSet<&String>) -> Result<String> {
    let mut text =
        format!("What the last {RECENT_COMMITS} commits before the change did to its files, newest first.\n");
    // A partial clone may lack the trees of older commits, and a review does not depend on them.
    let Ok(revisions) = world.log(git, base, RECENT_COMMITS) else {
        return Ok("The history is not in this clone.\n".into());
    };
    let mut by_path = BTreeMap::<&String, Vec<&String>>::new();
    for revision in &revisions {
        for change in revision.changes.iter().filter(|change| paths.contains(&change.path)) {
            let commits = by_path.entry(&change.path).or_default();
            if commits.len() < COMMITS_A_FILE {
                commits.push(&revision.id);
            }
        }
    }
    let ids = BTreeSet::from_iter(by_path.values().flatten().map(|id| (*id).clone()));
    let commits = Commit::read_all(world, git, &Vec::from_iter(ids))?;
    for (path, ids) in by_path {
        text += &format!("\n{}\n", text::one_line(path));
        for commit in ids.iter().filter_map(|id| commits.iter().find(|commit| commit.id == **id)) {
            let when = text::timestamp(commit.authored_at.unwrap_or_default().saturating_mul(1000));
            let day = when.get(..10).unwrap_or_default();
            text += &format!("  {} {day} {}\n", display::short(&commit.id), text::excerpt(&commit.message, 300));
        }
    }
    Ok(text)
}
