//! Checks that the project's tests can start, before any seat is paid for writing more of them.

use super::bench::Bench;
use super::tree::Tree;
use crate::agents::confine::{self, Bounds};
use crate::api::ProofEnding;
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::dialogue::rules::definition::Proofs;
use crate::world::World;

/// Tests that are still running by then have started.
const PATIENCE_SECONDS: u64 = 3;

/// `commit` is the one that the subject lies over.
pub fn check(world: &dyn World, git: &str, commit: Option<&str>, settings: &Proofs) -> Result<()> {
    confine::check(world, git, &settings.bounds.readable)?;
    let Some(command) = &settings.test else { return Ok(()) };
    let bounds = Bounds { timeout_seconds: PATIENCE_SECONDS, ..settings.bounds.clone() };
    let bench = Bench::new(world, git, Tree::of_commit(world, git, commit, Default::default())?, &bounds)?;
    let run = bench.command(&bench.tree, command)?.run;
    let last = run.output.lines().last().unwrap_or_default();
    // Python exits 1 if `-m` names a module that is not installed, and then says no more than that.
    let lacks_runner = run.ending == ProofEnding::Failed && run.output == last && last.contains(": No module named ");
    if run.ending != ProofEnding::NotStarted && !lacks_runner {
        return Ok(());
    }
    let message = format!("the project's tests cannot start in a confined copy: {}", text::excerpt(last, 300));
    Err(Code::NoConfinement.refuse(message).hint(
        "Install their runner in the project's .venv or node_modules, or name its folder as readable under [prove].\n\
         To review without tests, add: --no-prove",
    ))
}
