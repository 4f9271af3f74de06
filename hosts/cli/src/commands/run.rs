//! `onrecord run`.

use std::collections::BTreeMap;

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::{Budget, FailOn, Secrets, Target, for_seat};
use crate::render;
use crate::runner::Runner;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    target: Target,
    /// Start the agents. Without this, nothing is started or written
    #[arg(long)]
    launch: bool,
    /// Only show what would be started (the default)
    #[arg(long, conflicts_with = "launch")]
    dry_run: bool,
    /// Go on until the schedule is used up
    #[arg(long)]
    all: bool,
    /// Run this actor: one who is next, or a substitute for one
    #[arg(long)]
    actor: Option<String>,
    /// Why a substitute runs; one of the turn's frozen reasons
    #[arg(long, value_name = "REASON")]
    substitution_reason: Option<String>,
    /// The deadline for each turn, in place of the seat's own
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Exit 4 if the dialogue ends on this outcome
    #[arg(long, value_name = "OUTCOME", ignore_case = true)]
    fail_on: Option<FailOn>,
    /// Accept this name as a seat's model. A turn that was held for it is committed, and the record says so
    #[arg(long, value_name = "SEAT=MODEL", value_parser = for_seat)]
    model_alias: Vec<(String, String)>,
    #[command(flatten)]
    secrets: Secrets,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(runner: Runner, given: Run) -> Result<Exit, Refusal> {
    let mut aliases = BTreeMap::<String, Vec<String>>::new();
    for (seat, name) in given.model_alias {
        aliases.entry(seat).or_default().push(name);
    }
    let request = api::RunRequest::default()
        .dialogue(given.target.dialogue)
        .actor(given.actor)
        .substitution_reason(given.substitution_reason)
        .launch(given.launch)
        .all(given.all)
        .limits(given.budget.limits())
        .model_aliases(aliases)
        .fail_on(given.fail_on.map(Into::into))
        .timeout_seconds(given.timeout)
        .allow_secrets(given.secrets.allow_secret);
    runner.launching().answer(&request, |page, report| {
        render::dialogue::run(page, report);
        if report.tripped { Exit::Tripped } else { Exit::Done }
    })
}
