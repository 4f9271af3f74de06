//! Whether a merge commit only joins two lines of work, and writes nothing of its own.

use super::sameness::Work;
use crate::base::commit::Commit;
use crate::base::refusal::Result;
use crate::world::{Span, World};

/// Whether the commit does to its first parent exactly what its second has done since the two parted.
pub fn only_joins(world: &dyn World, git: &str, commit: &Commit) -> Result<bool> {
    let [onto, tip] = commit.parents.as_slice() else { return Ok(false) };
    let Some(span) = since_parting(world, git, onto, tip) else { return Ok(false) };
    let side = Work::between(world, git, span.base.as_deref(), tip, false)?;
    Work::between(world, git, Some(onto), &commit.id, false)?.makes_the_edits_of(&side)
}

/// `None` if they parted at several commits, or the clone lacks `tip` or where they parted.
pub fn since_parting(world: &dyn World, git: &str, base: &str, tip: &str) -> Option<Span> {
    world.between(git, Some(base), tip).ok().filter(|span| !span.is_tangled)
}
