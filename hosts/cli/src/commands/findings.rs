//! `onrecord findings`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Findings {
    /// A review, a branch or a record file [default: this branch's newest review]
    #[arg(value_name = "REVIEW", conflicts_with = "merge")]
    dialogue: Option<String>,
    /// Merge and rank the results of these SARIF files instead
    #[arg(long, value_name = "FILE.sarif", num_args = 1..)]
    merge: Vec<String>,
    /// Print each open finding as "file:line: message", for an editor
    #[arg(long)]
    editor: bool,
}

pub fn run(runner: Runner, given: Findings) -> Result<Exit, Refusal> {
    let request = api::FindingsRequest::default().dialogue(given.dialogue.unwrap_or_default()).merge(given.merge);
    if given.editor {
        return runner.answer(&request, done(render::findings::for_editor));
    }
    runner.answer(&request, done(|page, list| render::findings::list(page, list, &request.dialogue)))
}
