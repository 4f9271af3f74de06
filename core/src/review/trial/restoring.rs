//! Commits the change that takes a fix back out of today's tree. No ref leads to these commits.

use super::trees::FixTrees;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::review::proofs::tree::Tree;
use crate::world::World;

/// Gives the change's base and its head. They stand on the commit before the fix, so their history does not have the fix.
pub fn commits(world: &dyn World, git: &str, trees: &FixTrees<'_>, today: &Tree) -> Result<[String; 2]> {
    let unfit = || Code::InvalidSubject.refuse("the fix cannot be taken out of today's tree");
    let [base, head] = trees.restoring(today)?.ok_or_else(unfit)?;
    let base_id = commit(world, git, &trees.fix.parent, [&trees.before, &base], "Bring the project up to date")?;
    let head_id = commit(world, git, &base_id, [&base, &head], "Rework the code")?;
    Ok([base_id, head_id])
}

fn commit(world: &dyn World, git: &str, parent: &str, [before, after]: [&Tree; 2], message: &str) -> Result<String> {
    let scanner = Scanner::new(world, []);
    let mut files = Vec::new();
    for (path, file) in after.differences(before) {
        let bytes = file.map(|file| file.bytes(world, git)).transpose()?.unwrap_or_default();
        // All of it is in this repository's history already.
        let passed = scanner.allowing_those_in([bytes.as_slice()]).pass_file(path, bytes)?;
        files.push(passed.with_mode(file.map_or(0, |file| file.mode)));
    }
    let message = scanner.pass("the commit's message", format!("{message}\n"))?;
    world.commit_passed(git, Some(parent), &files, &str::to_owned, &message, false).doing("commit a case")
}
