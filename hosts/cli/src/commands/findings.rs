//! `onrecord findings`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Findings {
    /// The review's name or folder, or a record file
    #[arg(required_unless_present = "merge", conflicts_with = "merge")]
    dialogue: Option<String>,
    /// Merge and rank the results of these SARIF files instead
    #[arg(long, value_name = "FILE.sarif", num_args = 1..)]
    merge: Vec<String>,
}

pub fn run(runner: Runner, given: Findings) -> Result<Exit, Refusal> {
    let request = api::FindingsRequest::default().dialogue(given.dialogue.unwrap_or_default()).merge(given.merge);
    runner.answer(&request, done(|page, list| render::findings::list(page, list, &request.dialogue)))
}
