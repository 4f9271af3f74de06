//! `trial`: tries reviewers on the bugs that this repository has shipped and fixed.

mod blame;
mod blind;
mod catching;
mod estimate;
mod history;
mod kept;
mod mining;
mod page;
mod restoring;
mod runs;
mod scores;
mod sitting;
mod trees;

use std::collections::BTreeMap;

use self::blind::Panel;
use self::history::History;
use self::kept::Kept;
use self::mining::Miner;
use self::runs::Runner;
use self::scores::Scores;
use self::sitting::Sitting;
use super::defaults::{self, Defaults};
use super::overwrite;
use super::proofs::bench::Bench;
use super::proofs::tree::Tree;
use super::subject;
use crate::agents::{self, confine};
use crate::api::{Trial, TrialRequest};
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::base::text::since;
use crate::base::{paths, repository, text};
use crate::world::{World, WriteMode};

const USUAL_CASES: u32 = 30;

pub fn trial(world: &dyn World, request: &TrialRequest) -> Result<Trial> {
    agents::check_outside_turn(world)?;
    if request.cases == Some(0) {
        return Err(Code::BadRequest.refuse("a trial needs 1 case or more"));
    }
    let split = request.split.as_ref().map(|typed| since::read(typed, world.wall_ms())).transpose()?;
    request
        .html
        .iter()
        .try_for_each(|path| overwrite::check(world, path).map_err(|refusal| refusal.hint("Choose another name.")))?;
    let repository = repository::current(world)?;
    let root = repository.worktree()?;
    let head = subject::resolve(world, &repository, "HEAD")?;
    let history = History::read(world, root, &head)?;
    let project = Defaults::of_project(world, &repository, None)?;
    let command = project.prove.test.as_deref().ok_or_else(no_test_command)?;
    let panel = Panel::new(world, &repository, &project, request)?;
    if !request.dry_run {
        panel.check_seats(&head)?;
    }
    confine::check(world, root, &project.prove.bounds.readable)?;
    let Some(_lock) = world.hold_now(&paths::join(&repository.common, "onrecord/trial.lock"), false)? else {
        return Err(Code::Busy.refuse("another trial is at work in this repository"));
    };
    let kept = Kept { world, repository: &repository };
    if request.fresh {
        kept.forget_all()?;
    }

    let today = Tree::of_commit(world, root, Some(&head), BTreeMap::new())?;
    let bounds = &project.prove.bounds;
    let mut runner = Runner::new(Bench::new(world, root, today, bounds)?, command, bounds.timeout_seconds, &kept);
    let mut miner = Miner::new(world, root, &history, &mut runner);
    let bugs = miner.bugs(request.cases.unwrap_or(USUAL_CASES) as usize)?;
    let quiet = miner.quiet_changes(&bugs, bugs.len().div_ceil(2))?;
    if bugs.is_empty() {
        return Err(no_case(&history, runner.last_trouble.as_deref()));
    }

    let limits = request.limits.or(&Defaults::limits_for(world, &repository)?).or(&defaults::usual_limits());
    let sitting = Sitting { panel: &panel, bench: &runner.bench, kept: &kept, head: &head, limits };
    let mut trial = sitting.hold(&bugs, &quiet, request.dry_run)?;
    trial.split = split.map(|time| time.chars().take(10).collect()).or_else(|| scores::middle_day(&trial.cases));
    if !request.dry_run {
        add_scores(&mut trial, panel.seats());
        let path = request.html.as_ref().map_or_else(|| kept.path("trial.html"), |path| world.absolute(path));
        let page = Scanner::new(world, []).pass_masked(&text::harmless(&page::render(&trial)));
        world.write_passed(&path, &page, WriteMode::Replace).doing(format_args!("write {path}"))?;
        trial.page = Some(path);
    }
    Ok(trial)
}

fn add_scores(trial: &mut Trial, seats: &[String]) {
    let scores = Scores::of(&trial.cases, &trial.quiet);
    trial.seats = scores.seats(seats, trial.split.as_deref().unwrap_or_default());
    trial.panels = scores.panels(&trial.seats);
    (trial.recommended, trial.advice) = scores.advice(&trial.panels);
    for seat in &trial.seats {
        if seat.is_noisy {
            let warning = "would have blocked most quiet changes, so a panel counts only what its tests show";
            trial.warnings.push(format!("{} {warning}", seat.seat));
        }
        let mut words = trial.cases.iter().flat_map(|case| &case.said);
        if words.any(|word| word.seat == seat.seat && word.unconfined) {
            trial.warnings.push(format!("{} was not fully confined, so it may have read the fixes", seat.seat));
        }
        if seat.unanswered > 0 {
            trial.warnings.push(format!("{} gave no verdict in {} of its reviews", seat.seat, seat.unanswered));
        }
    }
}

fn no_test_command() -> Refusal {
    let refusal =
        Code::InvalidSettings.refuse("a trial confirms each bug by its fix's own test, and no test command is set");
    refusal.hint(format!("Name it under [prove] in {}, as in: test = \"pytest -q\"", defaults::FILE))
}

fn no_case(history: &History, trouble: Option<&str>) -> Refusal {
    let searched = history.revisions.len().min(history::SEARCHED);
    let tried = history.candidates.iter().filter(|one| one.may_have_a_test()).count();
    let refusal = Code::NotFound.refuse(format!(
        "there is no usable case: of the last {searched} commits, {tried} change both code and a test, \
        and no such test was shown to fail on a bug and pass with its fix"
    ));
    match trouble {
        Some(words) => refusal
            .hint(format!("Some runs of the tests did not start, load or name a test. The last one said: {words}")),
        None => refusal.hint("A case needs a fix and its test in one commit."),
    }
}
