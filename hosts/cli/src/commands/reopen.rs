//! `onrecord reopen`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::{Chosen, Secrets};
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Reopen {
    #[command(flatten)]
    chosen: Chosen,
    #[command(flatten)]
    secrets: Secrets,
    /// Why; later reviewers are told
    #[arg(long, short, value_name = "REASON", allow_hyphen_values = true)]
    message: Option<String>,
    /// Sign it with this SSH key, or with "git" for Git's own; a review that is decided takes only signed rulings
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<String>,
}

pub fn run(runner: Runner, given: Reopen) -> Result<Exit, Refusal> {
    let (dialogue, ids) = given.chosen.split();
    let request = api::ReopenRequest::default()
        .dialogue(dialogue)
        .ids(ids)
        .message(given.message)
        .sign(given.sign)
        .allow_secrets(given.secrets.allow_secret);
    runner
        .changing()
        .answer(&request, done(|page, list| render::findings::ruled(page, list, &request.dialogue, &request.ids)))
}
