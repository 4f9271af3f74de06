//! `onrecord show`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Target;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    target: Target,
    /// Leave out the turns
    #[arg(long)]
    summary: bool,
}

pub fn run(runner: Runner, given: Show) -> Result<Exit, Refusal> {
    let request = api::ShowRequest::default().dialogue(given.target.dialogue);
    runner.answer(&request, done(|page, show| render::dialogue::show(page, show, !given.summary)))
}
