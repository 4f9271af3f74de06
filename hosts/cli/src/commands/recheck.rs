//! `onrecord recheck`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Target;
use crate::render;
use crate::runner::Runner;

#[derive(Args)]
pub struct Recheck {
    #[command(flatten)]
    target: Target,
}

pub fn run(runner: Runner, given: Recheck) -> Result<Exit, Refusal> {
    runner.launching().answer(&api::RecheckRequest::default().dialogue(given.target.dialogue), |page, recheck| {
        render::proofs::rechecked(page, recheck);
        let fails = recheck.results.iter().any(|result| result.run.ending == api::ProofEnding::Failed);
        if fails { Exit::Tripped } else { Exit::refused_unless(recheck.ok) }
    })
}
