//! `onrecord fix`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::{Budget, Chosen};
use crate::render;
use crate::runner::Runner;

#[derive(Args)]
pub struct Fix {
    #[command(flatten)]
    chosen: Chosen,
    /// The fixer [default: the review's first seat]
    #[arg(long, value_name = "RUNTIME[:MODEL]")]
    with: Option<String>,
    /// Your own protocol for the next reviews [default: the last review's seats]
    #[arg(long, value_name = "FILE")]
    definition: Option<String>,
    /// The deadline for each turn [default: 1200]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(runner: Runner, given: Fix) -> Result<Exit, Refusal> {
    let (dialogue, ids) = given.chosen.split();
    let request = api::FixRequest::default().dialogue(dialogue).ids(ids).with(given.with).definition(given.definition);
    let request = request.limits(given.budget.limits()).timeout_seconds(given.timeout);
    runner.launching().answer(&request, |page, fixes| {
        render::fixes::fixes(page, fixes);
        if fixes.ok { Exit::Done } else { Exit::Tripped }
    })
}
