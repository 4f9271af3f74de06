//! Tells a failure that comes from what a test's copy lacks, and so says nothing of the change.

use std::collections::BTreeSet;

use super::tree::Tree;
use crate::base::ignore::Ignored;
use crate::base::refusal::Result;
use crate::base::{paths, repository};
use crate::world::World;

pub const LFS_POINTER: &[u8] = b"version https://git-lfs";
/// What programs say of a file or a module that is not there, in lower case.
const MISSING: [&str; 8] = [
    "cannot find",
    "cannot import",
    "couldn't read",
    "enoent",
    "failed to resolve",
    "no module named",
    "no such file",
    "not found",
];
/// Ignored folders that a run makes for itself.
const CACHES: [&str; 3] = ["__pycache__", "node_modules", "target"];

/// The remedy, if the output misses a file which Git ignores, or names one of which the copy has only LFS's pointer.
pub fn cause(
    world: &dyn World,
    root: &str,
    tree: &Tree,
    pointers: &BTreeSet<String>,
    readable: &[String],
    said: &str,
) -> Result<Option<String>> {
    if let Some(path) = pointers.iter().find(|path| said.contains(paths::name(path)) || said.contains("git-lfs")) {
        return Ok(Some(format!("the copy has only LFS's pointer of {path}; run this test in your checkout")));
    }
    let lines = said.lines().filter(|line| MISSING.iter().any(|sign| line.to_lowercase().contains(sign)));
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
    let words = BTreeSet::from_iter(words.filter(|word| !word.is_empty()));
    if words.is_empty() {
        return Ok(None);
    }
    let repository = repository::open(world, root)?;
    let ignored = Ignored::of(world, &repository)?;
    let given = [tree.dependencies(), readable.iter().map(|path| paths::tidy(path)).collect()].concat();
    let folders = BTreeSet::from_iter(tree.0.keys().flat_map(|path| paths::folders(path)).chain([""]));
    for folder in &folders {
        for name in world.entries(&paths::join(root, folder)).unwrap_or_default() {
            let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or_default();
            let path = paths::join(folder, &name);
            let is_there =
                tree.0.contains_key(path.as_str()) || folders.contains(path.as_str()) || given.contains(&path);
            if is_there || !words.contains(stem) || CACHES.contains(&stem) {
                continue;
            }
            if ignored.covers(&path) || ignored.covers(&format!("{path}/any")) {
                return Ok(Some(format!(
                    "the copy lacks {path}, which Git ignores; name it as readable under [prove]"
                )));
            }
        }
    }
    Ok(None)
}
