//! Finds the Git repository that a path lies in.

use super::paths;
use super::refusal::Doing;
use super::refusal::{Code, Result};
use crate::world::{FaultKind, Repository, World};

pub fn open(world: &dyn World, path: &str) -> Result<Repository> {
    let mut existing = path;
    while let (false, Some((parent, _))) = (world.exists(existing)?, paths::split(existing)) {
        existing = parent;
    }
    world.open(existing).map_err(|fault| match fault.kind {
        FaultKind::NotFound => Code::NoRepository
            .refuse(format!("{path} is not inside a Git repository"))
            .hint("Change into one, or make one with: git init"),
        _ => fault.doing("open the Git repository"),
    })
}

pub fn current(world: &dyn World) -> Result<Repository> {
    open(world, &world.describe().directory)
}

impl Repository {
    /// The directory to run Git in.
    pub(crate) fn home(&self) -> &str {
        self.root.as_ref().unwrap_or(&self.directory)
    }

    pub(crate) fn worktree(&self) -> Result<&str> {
        self.root
            .as_deref()
            .ok_or_else(|| Code::NoRepository.refuse("this needs a Git worktree, and the repository has none here"))
    }
}

/// The branch that is checked out here.
pub fn current_branch(world: &dyn World, repository: &Repository) -> Result<Option<String>> {
    let branches = world.references(repository.home(), &["refs/heads".into()]).doing("list branches")?;
    let current = branches.iter().find(|branch| branch.worktree.is_some() && branch.worktree == repository.root);
    Ok(current.and_then(|branch| branch.name.strip_prefix("refs/heads/")).map(String::from))
}
