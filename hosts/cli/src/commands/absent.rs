//! `onrecord absent`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Target;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Absent {
    #[command(flatten)]
    target: Target,
    /// The seat [default: every seat that has yet to answer]
    #[arg(long)]
    actor: Option<String>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Its later turns too
    #[arg(long)]
    remaining: bool,
}

pub fn run(runner: Runner, given: Absent) -> Result<Exit, Refusal> {
    let request = api::AbsentRequest::default()
        .dialogue(given.target.dialogue)
        .actor(given.actor)
        .reason(given.reason)
        .remaining(given.remaining);
    runner.changing().answer(&request, done(render::dialogue::run))
}
