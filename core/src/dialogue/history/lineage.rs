//! How the branches of one named dialogue relate: the local one, and each remote's.

use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::text::shell_word;
use crate::dialogue::rules::layout::STATE;
use crate::world::{Reference, Repository, World};

pub struct Lineage<'a> {
    /// The local branch, if there is one.
    pub first: &'a Reference,
    /// The one that has all the others' commits; if there is none, `first`.
    pub furthest: &'a Reference,
    pub divergence: Option<Refusal>,
}

fn short(reference: &Reference) -> &str {
    reference.name.splitn(3, '/').nth(2).unwrap_or_default()
}

impl<'a> Lineage<'a> {
    pub fn of(
        world: &dyn World,
        repository: &Repository,
        all: &'a [(String, Reference)],
        name: &str,
    ) -> Result<Option<Self>> {
        let mut branches = all.iter().filter(|(known, _)| known == name).map(|(_, reference)| reference);
        let Some(first) = branches.next() else { return Ok(None) };
        // Every commit of a record changes its state.
        let contains = |tip: &Reference, other: &Reference| {
            let history = world.history(repository.home(), &tip.commit, &[STATE.into()]).doing("read the history")?;
            Ok::<_, Refusal>(
                history.iter().any(|revision| revision.id == other.commit || revision.parents.contains(&other.commit)),
            )
        };
        let mut furthest = first;
        for other in branches {
            if other.commit == furthest.commit || contains(furthest, other)? {
                continue;
            }
            if !contains(other, furthest)? {
                return Ok(Some(Self { first, furthest: first, divergence: Some(diverged(name, furthest, other)) }));
            }
            furthest = other;
        }
        Ok(Some(Self { first, furthest, divergence: None }))
    }
}

fn diverged(name: &str, one: &Reference, other: &Reference) -> Refusal {
    let refusal = Code::Diverged.refuse(format!(
        "{name} has diverged: {} and {} each have commits that the other lacks, and records are never merged",
        short(one),
        short(other)
    ));
    refusal.values("commit", &one.commit, &other.commit).hint(if one.name.starts_with("refs/heads/") {
        format!("To go on with theirs, and keep yours under another name: git branch -m {0} {0}-mine", short(one))
    } else {
        format!("To go on with the first: git branch -dr {}", short(other))
    })
}

pub fn behind(name: &str, worktree: &str, furthest: &Reference) -> Refusal {
    let worktree = shell_word(worktree);
    let ahead = short(furthest);
    let refusal = Code::Diverged.refuse(format!("{name} is checked out, and {ahead} is ahead of it"));
    refusal.hint(format!("To catch up: git -C {worktree} merge --ff-only {ahead}"))
}
