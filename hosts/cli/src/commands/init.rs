//! `onrecord init`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Secrets;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Init {
    /// The definition, TOML or JSON
    #[arg(long, value_name = "FILE")]
    definition: String,
    /// Keep the dialogue on the branch onrecord/NAME
    #[arg(long, required_unless_present = "dialogue", conflicts_with = "dialogue")]
    name: Option<String>,
    /// Keep the dialogue in this folder of the current branch
    #[arg(long, value_name = "DIR")]
    dialogue: Option<String>,
    #[command(flatten)]
    secrets: Secrets,
}

pub fn run(runner: Runner, given: Init) -> Result<Exit, Refusal> {
    let request = api::InitRequest::default()
        .definition(given.definition)
        .name(given.name)
        .dialogue(given.dialogue)
        .allow_secrets(given.secrets.allow_secret);
    runner.changing().answer(&request, done(render::dialogue::status))
}
