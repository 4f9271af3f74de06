//! `onrecord apply`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Chosen;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    chosen: Chosen,
    /// Write this path although it could run by itself or set policy, or Git ignores it
    #[arg(long, value_name = "PATH")]
    allow: Vec<String>,
    /// Only show them
    #[arg(long)]
    dry_run: bool,
}

pub fn run(runner: Runner, given: Apply) -> Result<Exit, Refusal> {
    let (dialogue, ids) = given.chosen.split();
    let request = api::ApplyRequest::default().dialogue(dialogue).id(ids.join(",")).dry_run(given.dry_run);
    let request = request.allow(given.allow);
    runner.answer(&request, done(|page, applied| render::proofs::applied(page, applied, &request.dialogue)))
}
