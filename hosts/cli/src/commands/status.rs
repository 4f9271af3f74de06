//! `onrecord status`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Target;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    target: Target,
}

pub fn run(runner: Runner, given: Status) -> Result<Exit, Refusal> {
    runner.answer(&api::StatusRequest::default().dialogue(given.target.dialogue), done(render::dialogue::status))
}
