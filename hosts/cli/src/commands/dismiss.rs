//! `onrecord dismiss`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::{Secrets, Target};
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Dismiss {
    #[command(flatten)]
    target: Target,
    /// The findings, as in F1
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    secrets: Secrets,
    /// Why; later reviewers are told
    #[arg(long, short, value_name = "REASON", allow_hyphen_values = true)]
    message: String,
    /// Sign it with this SSH key, so that it counts in other clones too
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<String>,
}

pub fn run(runner: Runner, given: Dismiss) -> Result<Exit, Refusal> {
    let request = api::DismissRequest::default()
        .dialogue(given.target.dialogue)
        .ids(given.ids)
        .message(given.message)
        .sign(given.sign)
        .allow_secrets(given.secrets.allow_secret);
    runner.changing().answer(&request, done(|page, list| render::findings::ruled(page, list, &request.ids)))
}
