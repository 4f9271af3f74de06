//! `onrecord stats`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Stats {
    /// Only reviews begun since this date, or within a span such as 30d
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
}

pub fn run(runner: Runner, given: Stats) -> Result<Exit, Refusal> {
    runner.answer(&api::StatsRequest::default().since(given.since), done(render::findings::stats))
}
