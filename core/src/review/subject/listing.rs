//! Lists the files that differ between two states of a repository, and of the submodules that are checked out in it.

use std::collections::BTreeMap;

use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::world::{Difference, SUBMODULE_MODE, Snapshot, Version, World};

/// What differs in one repository. Its paths start at that repository's own root.
pub struct Listing {
    /// The directory that Git finds its objects from.
    pub git: String,
    /// Its path in the outermost repository, with a slash; empty for that one.
    pub prefix: String,
    pub base: Option<String>,
    pub head: String,
    pub differences: Vec<Difference>,
    /// What the working tree has on top of `head`.
    pub uncommitted: Vec<Difference>,
    /// The paths among `differences` whose content cannot be had, and why.
    pub unreadable: BTreeMap<String, &'static str>,
}

/// From `base` to `head`, and with `working` on to the working tree. The outermost repository comes first.
pub fn between(world: &dyn World, git: &str, base: Option<&str>, head: &str, working: bool) -> Result<Vec<Listing>> {
    let snapshot = working.then(|| world.capture(git, &[]).doing("read the working tree")).transpose()?;
    up_to(world, git, base, head, snapshot)
}

/// From `base` to `head`, and on to the index.
pub fn up_to_index(world: &dyn World, git: &str, base: Option<&str>, head: &str) -> Result<Vec<Listing>> {
    let tree = world.staged(git).doing("read the index")?;
    up_to(world, git, base, head, Some(Snapshot { tree, unsettled: Vec::new() }))
}

fn up_to(
    world: &dyn World,
    git: &str,
    base: Option<&str>,
    head: &str,
    snapshot: Option<Snapshot>,
) -> Result<Vec<Listing>> {
    let compare = |before, after| world.compare(git, before, after).doing("work out the change");
    let mut listing = Listing {
        git: git.into(),
        prefix: String::new(),
        base: base.map(String::from),
        head: head.into(),
        differences: compare(base, snapshot.as_ref().map_or(head, |snapshot| &snapshot.tree))?,
        uncommitted: snapshot.as_ref().map_or(Ok(Vec::new()), |snapshot| compare(Some(head), &snapshot.tree))?,
        unreadable: BTreeMap::new(),
    };
    let unsettled = snapshot.map(|snapshot| snapshot.unsettled).unwrap_or_default();
    for path in &unsettled {
        listing.add_unsettled(world, path)?;
    }

    let mut inner = Vec::new();
    for difference in &listing.differences {
        let Some(after) = submodule(&difference.after) else { continue };
        let path = &difference.path;
        let before = submodule(&difference.before);
        if let Some(reason) = why_closed(world, &paths::join(git, path), before.into_iter().chain([after]))? {
            listing.unreadable.insert(path.clone(), reason);
            continue;
        }
        for found in between(world, &paths::join(git, path), before, after, unsettled.contains(path))? {
            inner.push(Listing { prefix: format!("{path}/{}", found.prefix), ..found });
        }
    }
    Ok([listing].into_iter().chain(inner).collect())
}

impl Listing {
    /// A submodule with edits of its own has changed, though its commit has not.
    fn add_unsettled(&mut self, world: &dyn World, path: &str) -> Result<()> {
        let folder = paths::join(&self.git, path);
        let commit = if is_checked_out(world, &folder) { world.commit_id(&folder, "HEAD")? } else { None };
        let version = commit.map(|id| Version { mode: SUBMODULE_MODE, id });
        if version.is_none() {
            self.unreadable.insert(path.into(), "Git could not read it, or it changed meanwhile");
        }
        if !self.differences.iter().any(|difference| difference.path == path) {
            self.differences.push(Difference {
                path: path.into(),
                old_path: path.into(),
                before: version.clone(),
                after: version,
            });
        }
        Ok(())
    }
}

fn submodule(version: &Option<Version>) -> Option<&str> {
    version.as_ref().filter(|version| version.mode == SUBMODULE_MODE).map(|version| version.id.as_str())
}

/// No commit can hold a `.git`, so Git is never run in a repository that the source under review made up.
pub fn is_checked_out(world: &dyn World, folder: &str) -> bool {
    world.exists(&paths::join(folder, ".git")) == Ok(true)
        && world.open(folder).is_ok_and(|repository| repository.root.as_deref() == Some(folder))
}

fn why_closed<'a>(
    world: &dyn World,
    folder: &str,
    commits: impl Iterator<Item = &'a str>,
) -> Result<Option<&'static str>> {
    if !is_checked_out(world, folder) {
        return Ok(Some("a submodule that is not checked out"));
    }
    for commit in commits {
        if world.commit_id(folder, commit)?.is_none() {
            return Ok(Some("a submodule whose clone lacks one of the two commits"));
        }
    }
    Ok(None)
}
