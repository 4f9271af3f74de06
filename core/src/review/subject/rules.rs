//! Finds the project's rules for reviewers. They come from a commit that the subject cannot change.

use std::collections::BTreeSet;

use super::Gathered;
use crate::base::refusal::{Doing, Result};
use crate::base::{limits, paths};
use crate::world::{Object, World};

const NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "REVIEW.md"];

/// Adds the rule files that `commit` has in the folders of these paths, and in those above.
pub fn add(world: &dyn World, git: &str, commit: &str, touched: &[String], gathered: &mut Gathered) -> Result<()> {
    let folders = BTreeSet::from_iter(touched.iter().flat_map(|path| paths::folders(path)).chain([""]));
    let candidates = Vec::from_iter(folders.iter().flat_map(|folder| NAMES.map(|name| paths::join(folder, name))));
    let names = Vec::from_iter(candidates.iter().map(|path| format!("{commit}:{path}")));
    let found = world.objects(git, &names, limits::MIB).doing("read the project's rules")?;
    let mut seen = BTreeSet::new();
    for (path, file) in candidates.into_iter().zip(found) {
        let Some(file) = file.filter(|file| file.kind == "blob" && file.size > 0) else { continue };
        let file = target(world, git, commit, &path, &file)?.unwrap_or(file);
        if file.size > limits::MIB {
            gathered.remark("rules of over 1 MiB were not given to the reviewers", &path);
        } else if seen.insert((paths::folders(&path).last().map(String::from), file.id.clone())) {
            gathered.note_blocks(&String::from_utf8_lossy(&file.bytes));
            gathered.subject.rules.insert(path, file.id);
        }
    }
    Ok(())
}

/// The file that another only points to, as a link or as the one line `@AGENTS.md` does.
fn target(world: &dyn World, git: &str, commit: &str, path: &str, file: &Object) -> Result<Option<Object>> {
    let text = String::from_utf8_lossy(&file.bytes);
    let folder = paths::folders(path).last().unwrap_or_default();
    let named = paths::normalize(&paths::join(folder, text.trim().trim_start_matches('@')));
    if named.contains('\n') || !paths::is_contained(&named) {
        return Ok(None);
    }
    Ok(world.object(git, &format!("{commit}:{named}"), limits::MIB)?.filter(|file| file.kind == "blob"))
}
