//! The branch that a stacked one is built on.

use std::collections::BTreeMap;

use super::choice;
use super::subject::change::range::Range;
use crate::base::commit::Commit;
use crate::base::refusal::{Doing, Result};
use crate::dialogue::history::catalog;
use crate::world::{Repository, World};

const LOCAL: &str = "refs/heads/";

/// Takes a change from the nearest other local branch that lies inside it. Its rules stay those of the default branch.
pub fn from_parent(world: &dyn World, repository: &Repository, range: Range, head: Option<&str>) -> Result<Range> {
    let Some(own) = range.branch.as_ref().filter(|_| range.span.commits.len() > 1) else { return Ok(range) };
    let is_same = |one: &str, other: &str| one.trim_start_matches("origin/") == other.trim_start_matches("origin/");
    // The default branch is built on no other, whatever has been merged into it.
    if is_same(own, &range.base_name) {
        return Ok(range);
    }
    let commits = Commit::read_all(world, repository.home(), &range.span.commits)?;
    let first_parents =
        BTreeMap::from_iter(commits.iter().filter_map(|commit| Some((&commit.id, commit.parents.first()?))));
    let line = std::iter::successors(Some(&range.head), |id| first_parents.get(id).copied()).skip(1);
    let branches = world.references(repository.home(), &[LOCAL.into()]).doing("list branches")?;
    let below = |commit: &String| {
        let mut names = branches
            .iter()
            .filter(|branch| branch.commit == *commit)
            .filter_map(|branch| branch.name.strip_prefix(LOCAL));
        names.find(|name| !is_same(own, name) && !name.starts_with("onrecord"))
    };
    let Some(parent) = line.filter(|id| first_parents.contains_key(id)).find_map(below) else { return Ok(range) };
    // A branch that was reviewed whole stays so, whatever backup is made of it later.
    let cards = catalog::all(world, repository)?;
    let mut changes = cards.iter().filter_map(|card| card.outline.change());
    if changes.any(|change| change.branch == range.branch && change.base_name == range.base_name) {
        return Ok(range);
    }
    let base = &range.base_name;
    let warning = format!(
        "{own} is stacked on {parent}, which needs an approval of its own; for both at once, add --diff {base}"
    );
    Ok(Range {
        base_tip: range.base_tip.clone(),
        is_stacked: true,
        warning: Some(warning),
        ..Range::of(world, repository, parent, head)?
    })
}

/// For a range whose base was named, and is known to be a lower branch that nobody may have approved.
pub fn with_default_rules(world: &dyn World, repository: &Repository, range: Range) -> Result<Range> {
    let default = Range::at(world, repository, &choice::base(world, repository, Some(""))?)?;
    Ok(Range { base_tip: default.base_tip, is_stacked: true, ..range })
}
