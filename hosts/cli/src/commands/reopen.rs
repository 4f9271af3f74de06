//! `onrecord reopen`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::{Secrets, Target};
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Reopen {
    #[command(flatten)]
    target: Target,
    /// The findings, as in F1
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    secrets: Secrets,
    /// Why; later reviewers are told
    #[arg(long, short, value_name = "REASON", allow_hyphen_values = true)]
    message: Option<String>,
    /// Sign it with this SSH key; a review that is decided takes only signed rulings
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<String>,
}

pub fn run(runner: Runner, given: Reopen) -> Result<Exit, Refusal> {
    let request = api::ReopenRequest::default()
        .dialogue(given.target.dialogue)
        .ids(given.ids)
        .message(given.message)
        .sign(given.sign)
        .allow_secrets(given.secrets.allow_secret);
    runner.changing().answer(&request, done(|page, list| render::findings::ruled(page, list, &request.ids)))
}
