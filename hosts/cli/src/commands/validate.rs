//! `onrecord validate`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Target;
use crate::render;
use crate::runner::{Runner, checked};

#[derive(Args)]
pub struct Validate {
    #[command(flatten)]
    target: Target,
    /// Also refuse a turn whose records do not show the served model
    #[arg(long)]
    require_served: bool,
    /// Also require a decision signed by a key in this OpenSSH allowed-signers file
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<String>,
    /// Also require that the working tree still holds the files that were reviewed
    #[arg(long)]
    subject: bool,
}

pub fn run(runner: Runner, given: Validate) -> Result<Exit, Refusal> {
    let request = api::ValidateRequest::default()
        .dialogue(given.target.dialogue)
        .require_served(given.require_served)
        .allowed_signers(given.allowed_signers)
        .subject(given.subject);
    runner.answer(&request, checked(render::dialogue::validation, |validation| validation.ok))
}
