//! Which record a person means: the one that they name, or else the newest review of a branch.

use super::catalog::{self, Card};
use super::place::Place;
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::world::{Repository, World};

/// An empty label stands for the current branch. A record's own name comes before a branch's.
pub fn find(world: &dyn World, label: &str) -> Result<Place> {
    if !label.is_empty() {
        return match Place::find(world, label) {
            Err(refusal) if refusal.is(Code::DialogueNotFound) => of_branch(world, Some(label))?.ok_or(refusal),
            found => found,
        };
    }
    of_branch(world, None)?.ok_or_else(|| {
        Code::DialogueNotFound
            .refuse("this branch has no review")
            .hint("To start one: onrecord review\nFor the names of the others: onrecord list")
    })
}

fn of_branch(world: &dyn World, branch: Option<&str>) -> Result<Option<Place>> {
    let repository = repository::current(world)?;
    let name = newest(world, &repository, &catalog::all(world, &repository)?, branch)?;
    name.map(|name| Place::find_named(world, repository, &name)).transpose()
}

/// The name of a branch's newest review. With no branch it is the current one's, or that of a detached `HEAD`.
pub fn newest(
    world: &dyn World,
    repository: &Repository,
    cards: &[Card],
    branch: Option<&str>,
) -> Result<Option<String>> {
    let branch =
        branch.map_or_else(|| repository::current_branch(world, repository), |named| Ok(Some(named.into())))?;
    let head = if branch.is_none() { world.commit_id(repository.home(), "HEAD")? } else { None };
    let short = |name: &str| name.strip_prefix("origin/").unwrap_or(name).to_owned();
    let is_of_it = |card: &&Card| {
        card.outline.change().is_some_and(|change| match &branch {
            Some(branch) => change.branch.as_deref().map(short) == Some(short(branch)),
            None => Some(&change.head) == head.as_ref(),
        })
    };
    let mut own = Vec::from_iter(cards.iter().filter(is_of_it));
    // Whoever can push can write a record with any branch and date, so one that only a remote has never hides one of ours.
    if own.iter().any(|card| card.is_local()) {
        own.retain(|card| card.is_local());
    }
    Ok(catalog::newest(world, repository, &own)?.map(|card| card.name.clone()))
}
