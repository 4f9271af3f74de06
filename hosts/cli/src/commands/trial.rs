//! `onrecord trial`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Budget;
use crate::render;
use crate::runner::{Runner, checked};

#[derive(Args)]
pub struct Trial {
    /// The seats to try [default: those of a review]
    #[arg(long, value_name = "RUNTIME[:MODEL],...")]
    with: Vec<String>,
    /// The most bugs to try; half as many quiet changes come on top [default: 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cases: Option<u32>,
    /// Only list the cases and the expected cost; it runs tests, and calls no model
    #[arg(long)]
    dry_run: bool,
    /// Count the bugs that were fixed before this date apart [default: the middle one's]
    #[arg(long, value_name = "DATE")]
    split: Option<String>,
    /// Where to write the page [default: under .git/onrecord/trial]
    #[arg(long, value_name = "FILE")]
    html: Option<String>,
    /// Forget the test runs and the reviews of earlier trials
    #[arg(long)]
    fresh: bool,
    /// The deadline for each turn [default: 1200]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(runner: Runner, given: Trial) -> Result<Exit, Refusal> {
    let request = api::TrialRequest::default()
        .with(given.with)
        .cases(given.cases)
        .dry_run(given.dry_run)
        .split(given.split)
        .html(given.html)
        .fresh(given.fresh)
        .timeout_seconds(given.timeout)
        .limits(given.budget.limits());
    runner.launching().answer(&request, checked(render::trial::trial, |trial| trial.ok))
}
