//! `onrecord new`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct New {
    /// The file to create, TOML or JSON [default: print it]
    file: Option<String>,
    /// The seats [default: claude,codex]
    #[arg(long, value_name = "RUNTIME[:MODEL],...")]
    with: Vec<String>,
    /// design, code or challenge
    #[arg(long)]
    preset: Option<String>,
    /// Follow on from this dialogue's last turn
    #[arg(long = "continue", value_name = "DIALOGUE")]
    continues: Option<String>,
}

pub fn run(runner: Runner, given: New) -> Result<Exit, Refusal> {
    let request =
        api::NewRequest::default().output(given.file).with(given.with).preset(given.preset).continues(given.continues);
    runner.answer(&request, done(render::setup::template))
}
