//! `onrecord dismiss`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::{Chosen, Secrets};
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Dismiss {
    #[command(flatten)]
    chosen: Chosen,
    #[command(flatten)]
    secrets: Secrets,
    /// Why; later reviewers are told
    #[arg(long, short, value_name = "REASON", allow_hyphen_values = true)]
    message: String,
    /// Sign it with this SSH key, or with "git" for Git's own, so that it counts in other clones too
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<String>,
    /// Also write the ruling into REVIEW.md, for you to commit, so that reviewers of other changes are given it
    #[arg(long)]
    always: bool,
}

pub fn run(runner: Runner, given: Dismiss) -> Result<Exit, Refusal> {
    let (dialogue, ids) = given.chosen.split();
    let request = api::DismissRequest::default()
        .dialogue(dialogue)
        .ids(ids)
        .message(given.message)
        .sign(given.sign)
        .always(given.always)
        .allow_secrets(given.secrets.allow_secret);
    runner
        .changing()
        .answer(&request, done(|page, list| render::findings::ruled(page, list, &request.dialogue, &request.ids)))
}
