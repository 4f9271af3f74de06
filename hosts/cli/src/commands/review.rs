//! `onrecord review`.

use std::collections::BTreeMap;

use clap::Args;
use onrecord::api::{ReviewRequest, SeatOptions};
use onrecord::{Code, Refusal};

use crate::exit::Exit;
use crate::options::{Budget, FailOn, Secrets, for_any_seat, for_seat};
use crate::runner::{Runner, done};
use crate::{render, terminal};

#[derive(Args)]
pub struct Review {
    /// Files or folders, committed or not; "-" is a text on stdin. With --diff, they narrow the change
    #[arg(value_name = "FILE")]
    files: Vec<String>,
    /// The reviewers: claude, codex, gemini, hermes, opencode, copilot or pi [default: the configuration's, else two that are installed]
    #[arg(long, value_name = "RUNTIME[:MODEL],...")]
    with: Vec<String>,
    /// Review the change since BASE, uncommitted edits included; or BASE...BRANCH [default: the default branch]
    #[arg(long, value_name = "BASE")]
    diff: Option<String>,
    /// Take the files or the change from this branch, without checking it out
    #[arg(long, value_name = "REVISION")]
    branch: Option<String>,
    /// Review the change up to the index, without the edits that are not staged
    #[arg(long, conflicts_with = "branch")]
    staged: bool,
    /// Show the last review instead if it is of this very change; exit 0 if there is nothing to review
    #[arg(long, conflicts_with = "fresh")]
    if_changed: bool,
    /// The review's name [default: the next free one for this subject]
    #[arg(long)]
    name: Option<String>,
    /// What the reviewers should answer
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    question: Option<String>,
    /// What you say of the subject; reviewers get it as a claim to check
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Hold this many full rounds [default: for a change, one and a check; else 2]
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// design, code or challenge [default: code for a change, else design]
    #[arg(long)]
    preset: Option<String>,
    /// Your own protocol, TOML or JSON, in place of --with and a preset. A tracked one is read from BASE
    #[arg(long, value_name = "FILE")]
    definition: Option<String>,
    /// Another tool's results, for the reviewers to confirm or refute
    #[arg(long, value_name = "FILE.sarif")]
    import: Vec<String>,
    /// Skip the later rounds if the first leaves nothing to discuss
    #[arg(long, overrides_with = "no_stop_early")]
    stop_early: bool,
    /// Hold every round, whatever the configuration says
    #[arg(long, overrides_with = "stop_early")]
    no_stop_early: bool,
    /// Ask for a test of each grave finding, and run it, confined
    #[arg(long, overrides_with = "no_prove")]
    prove: bool,
    /// Ask for none, whatever the configuration says
    #[arg(long, overrides_with = "prove")]
    no_prove: bool,
    /// Only show which files would go to which runtimes
    #[arg(long)]
    dry_run: bool,
    /// Exit 4 on this outcome
    #[arg(long, value_name = "OUTCOME", ignore_case = true)]
    fail_on: Option<FailOn>,
    /// Follow on from this review, with its findings and rulings [default: the last one of this change]
    #[arg(long, value_name = "REVIEW", conflicts_with = "fresh")]
    after: Option<String>,
    /// Carry no findings forward
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    secrets: Secrets,

    /// Extra instructions for a seat; "all" is every seat
    #[arg(long, value_name = "SEAT=TEXT", value_parser = for_seat, help_heading = "Seats")]
    instruct: Vec<(String, String)>,
    /// Reasoning effort, in the runtime's own words
    #[arg(long, value_name = "[SEAT=]LEVEL", value_parser = for_any_seat, help_heading = "Seats")]
    effort: Vec<(String, String)>,
    /// A runtime that may stand in for a seat
    #[arg(long, value_name = "SEAT=RUNTIME[:MODEL]", value_parser = for_seat, help_heading = "Seats")]
    substitute: Vec<(String, String)>,
    /// Another name that the server may give for a seat's model
    #[arg(long, value_name = "SEAT=MODEL", value_parser = for_seat, help_heading = "Seats")]
    model_alias: Vec<(String, String)>,
    /// A variable that a seat must not inherit
    #[arg(long, value_name = "[SEAT=]VARIABLE", value_parser = for_any_seat, help_heading = "Seats")]
    drop_env: Vec<(String, String)>,

    /// Refuse a turn whose records do not show the served model
    #[arg(long, help_heading = "Frozen rules")]
    require_served: bool,
    /// Refuse a turn by a model that another seat has had
    #[arg(long, help_heading = "Frozen rules")]
    require_distinct_models: bool,
    /// Take only a decision signed by this SSH public key
    #[arg(long, value_name = "FILE.pub", help_heading = "Frozen rules")]
    owner_key: Vec<String>,
    #[command(flatten)]
    budget: Budget,
    /// The most words in a turn
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Frozen rules")]
    word_limit: Option<u64>,
    /// The deadline for each turn [default: 1200]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Frozen rules")]
    timeout: Option<u64>,
}

/// The limit of a subject.
const MOST_STDIN_MIB: u64 = 16;

impl Review {
    fn into_request(self) -> ReviewRequest {
        let mut seats = BTreeMap::<String, SeatOptions>::new();
        let mut apply = |given: Vec<(String, String)>, set: fn(&mut SeatOptions, String)| {
            for (seat, value) in given {
                set(seats.entry(seat).or_default(), value);
            }
        };
        apply(self.instruct, |seat, text| {
            seat.instructions =
                Some(seat.instructions.take().map_or(text.clone(), |earlier| format!("{earlier}\n{text}")))
        });
        apply(self.effort, |seat, level| seat.effort = Some(level));
        apply(self.substitute, |seat, runtime| seat.substitute = Some(runtime));
        apply(self.model_alias, |seat, name| seat.model_aliases.push(name));
        apply(self.drop_env, |seat, name| seat.drop_env.push(name));
        ReviewRequest::default()
            .files(self.files)
            .with(self.with)
            .diff(self.diff)
            .branch(self.branch)
            .staged(self.staged)
            .if_changed(self.if_changed)
            .name(self.name)
            .question(self.question)
            .message(self.message)
            .rounds(self.rounds)
            .preset(self.preset)
            .seats(seats)
            .limits(self.budget.limits())
            .word_limit(self.word_limit)
            .timeout_seconds(self.timeout)
            .require_served(self.require_served)
            .require_distinct_models(self.require_distinct_models)
            .owner_keys(self.owner_key)
            .after(self.after)
            .fresh(self.fresh)
            .fail_on(self.fail_on.map(Into::into))
            .definition(self.definition)
            .imports(self.import)
            .stop_early((self.stop_early || self.no_stop_early).then_some(self.stop_early))
            .prove((self.prove || self.no_prove).then_some(self.prove))
            .dry_run(self.dry_run)
            .allow_secrets(self.secrets.allow_secret)
    }
}

pub fn run(runner: Runner, given: Review) -> Result<Exit, Refusal> {
    let mut given = given;
    let has_text = given.files.extract_if(.., |file| file == "-").count() > 0;
    let text = has_text.then(|| terminal::read_stdin("the subject", MOST_STDIN_MIB)).transpose()?;
    launch(runner, &given.into_request().text(text))
}

pub fn launch(runner: Runner, request: &ReviewRequest) -> Result<Exit, Refusal> {
    let json = runner.json;
    let outcome = runner.launching().answer(request, |page, report| {
        let Some(record) = &report.record else { return done(render::setup::plan)(page, &report.plan) };
        render::dialogue::reviewed(page, record, &report.plan);
        if report.tripped { Exit::Tripped } else { Exit::Done }
    });
    match outcome {
        Err(refusal)
            if request.if_changed && refusal.is(Code::InvalidSubject) && refusal.field.as_deref() == Some("change") =>
        {
            let answer = serde_json::json!({ "nothing_to_review": true });
            let words = if json { terminal::json(&answer, true) } else { "There is nothing to review.\n".into() };
            Ok(Exit::refused_unless(terminal::print(&words)))
        }
        outcome => outcome,
    }
}
