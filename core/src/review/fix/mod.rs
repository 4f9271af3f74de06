//! `fix`: fixes findings, commits what the tests bear out, has that reviewed, and ends.
//!
//! It never dismisses, decides or signs. Only the next review closes a finding.

mod branch;
mod edit;
mod fixer;
mod keeping;
mod next_review;
mod round;

use self::branch::Branch;
use self::fixer::Fixer;
use self::keeping::Rules;
use self::round::{Progress, Round};
use super::defaults::{self, Defaults};
use super::proofs::bench::Bench;
use super::proofs::guarded::Guarded;
use super::proofs::recheck;
use super::proofs::tree::Tree;
use super::subject::source::Source;
use super::{standing, start};
use crate::agents::{self, Settings, confine};
use crate::api::{Finding, FixEnding, FixRequest, Fixes, Limits, Phase, ReviewedChange, Show, Standing};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{paths, repository};
use crate::dialogue::history::record::Record;
use crate::dialogue::steps::ruling;
use crate::turn::budget::Budget;
use crate::world::{Repository, World};

const MOST_ROUNDS: usize = 3;

pub fn fix(world: &dyn World, request: &FixRequest) -> Result<Fixes> {
    fix_record(&repository::current(world)?, Record::find(world, &request.dialogue)?, request)
}

pub fn fix_record(repository: &Repository, record: Record<'_>, request: &FixRequest) -> Result<Fixes> {
    let world = record.world;
    agents::check_outside_turn(world)?;
    request.with.iter().try_for_each(|seat| agents::parse_seat(seat).map(drop))?;
    let Some(_lock) = world.hold_now(&paths::join(&repository.directory, "onrecord/fix.lock"), false)? else {
        return Err(Code::Busy.refuse("another fix is at work on this working tree"));
    };
    let change = check_fit(&record, repository)?;
    if let Some(seat) =
        next_review::unrepeatable_seat(&record.ledger.definition).filter(|_| request.definition.is_none())
    {
        let refusal =
            Code::BadRequest.refuse(format!("the seat {seat} has settings that only its definition can give"));
        return Err(refusal.hint("Name that, for the review of the fixes: onrecord fix --definition FILE"));
    }
    let limits = request.limits.or(&Defaults::limits_for(world, repository)?).or(&defaults::usual_limits());
    let ids = if request.ids.is_empty() { Vec::new() } else { ruling::read_ids(&request.ids)? };
    let show = standing::show(world, &record)?;
    if let Some(id) = ids.iter().find(|id| !show.summary.findings.iter().any(|one| one.id == **id && one.is_open())) {
        return Err(Code::BadRequest.refuse(format!("{} has no open finding {id}", record.place.label)));
    }
    let branch = Branch::open(world, repository, &record.place.label)?;
    let progress = Progress::default();
    let mut fixing =
        Fixing { world, repository, request, change, limits, ids, record, show, branch, progress, stays: None };
    let ending = fixing.run()?;
    Ok(fixing.answer(ending))
}

/// Gives the review's change, if commits on this branch could fix it.
fn check_fit(record: &Record<'_>, repository: &Repository) -> Result<ReviewedChange> {
    let world = record.world;
    let name = &record.place.label;
    let root = repository.worktree()?;
    let Some(change) = record.ledger.definition.subject.as_ref().and_then(|subject| subject.change.clone()) else {
        let refusal =
            Code::BadRequest.refuse(format!("{name} is no review of a change, so there is no branch to commit to"));
        return Err(refusal.hint(format!("To take a reviewer's fix: {} ID", record.place.command("apply"))));
    };
    if record.ledger.phase() == Phase::Open {
        return Err(Code::WrongPhase.refuse(format!("{name} is not finished")).hint("To carry it on: onrecord review"));
    }
    let here = repository::current_branch(world, repository)?;
    let is_in_history = || world.between(root, Some("HEAD"), &change.head).is_ok_and(|span| span.commits.is_empty());
    if (here.is_none() || change.branch != here) && !is_in_history() {
        let branch = change.branch.as_deref().unwrap_or(&change.head);
        return Err(Code::BadRequest.refuse(format!("{name} is a review of {branch}, which is not checked out here")));
    }
    if change.uncommitted && world.dirty(root, &[]).doing("list uncommitted files")?.iter().any(|file| file.tracked) {
        let refusal =
            Code::BadRequest.refuse(format!("{name} is a review of uncommitted edits, and a fix is a commit on top"));
        return Err(
            refusal.hint("Commit them first. Or take a reviewer's fix into the working tree: onrecord apply ID")
        );
    }
    world.author(root, true).map_err(|fault| Code::CannotCommit.refuse(fault.message))?;
    Ok(change)
}

struct Fixing<'a> {
    world: &'a dyn World,
    repository: &'a Repository,
    request: &'a FixRequest,
    change: ReviewedChange,
    limits: Limits,
    /// Empty for all that are grave.
    ids: Vec<String>,
    /// The last review.
    record: Record<'a>,
    show: Show,
    branch: Branch<'a>,
    progress: Progress,
    /// Why the commits stay on the side branch.
    stays: Option<String>,
}

impl Fixing<'_> {
    fn run(&mut self) -> Result<FixEnding> {
        for _ in 0..MOST_ROUNDS {
            let due = self.due();
            if due.is_empty() {
                return Ok(FixEnding::Done);
            }
            if !self.round(&due)? {
                return Ok(self.progress.ending.unwrap_or(FixEnding::Stalled));
            }
            if self.branch.is_ahead() {
                self.stays = self.branch.land()?.err();
            }
            if let Some(ending) = self.review()?.or(self.progress.ending) {
                return Ok(ending);
            }
        }
        Ok(if self.due().is_empty() { FixEnding::Done } else { FixEnding::OutOfRounds })
    }

    fn due(&self) -> Vec<Finding> {
        let is_due = |finding: &&Finding| match self.ids.as_slice() {
            [] => finding.is_open_and_grave() && !finding.elsewhere,
            named => finding.is_open() && named.contains(&finding.id),
        };
        self.show.summary.findings.iter().filter(is_due).cloned().collect()
    }

    /// Gives whether it fixed any.
    fn round(&mut self, due: &[Finding]) -> Result<bool> {
        let Self { world, repository, request, .. } = *self;
        let root = repository.worktree()?;
        let findings = &self.show.summary.findings;
        let settings = recheck::settings(world, repository)?;
        let tree = Tree::of_commit(world, root, Some(&self.branch.tip), Default::default())?;
        let mut bench = None;
        if settings.test.is_some() || findings.iter().any(Finding::is_reproduced) {
            confine::check(world, root, &settings.bounds.readable)?;
            bench = Some(Bench::new(world, root, tree.clone(), &settings.bounds)?);
        }
        let first = next_review::seats(&self.record.ledger.definition).into_iter().next();
        let first = first.filter(|(_, actor)| request.with.is_none() && next_review::is_plain(actor));
        let seat = request.with.as_ref().or(first.as_ref().map(|(seat, _)| seat));
        let drop_env = first
            .as_ref()
            .map(|(_, actor)| Settings(&actor.settings).list("drop_env"))
            .transpose()?
            .unwrap_or_default();
        let aliases = first.as_ref().map_or(&[][..], |(_, actor)| &actor.model_aliases);
        let limits = &self.limits;
        let timeout_seconds = request.timeout_seconds;
        let fixer =
            seat.map(|seat| Fixer { world, repository, seat, aliases, drop_env: &drop_env, limits, timeout_seconds });
        let guarded = Guarded::of(world, repository)?;
        let scanner = Scanner::new(world, []);
        let reviewed = Source::of_record(&self.record, &scanner);
        let mut round = Round {
            rules: Rules {
                world,
                root,
                guarded: &guarded,
                bench: bench.as_ref(),
                project_tests: settings.test.as_deref(),
                findings,
            },
            fixer: fixer.as_ref(),
            review: &self.record.place.label,
            reviewed: reviewed.as_ref(),
            branch: &mut self.branch,
            tree,
            progress: &mut self.progress,
        };
        let mut has_fixed = false;
        for finding in due {
            if round.progress.ending.is_none() {
                has_fixed |= round.work_on(finding)?;
            }
        }
        Ok(has_fixed)
    }

    /// Empty for the whole change. A review that was narrowed to some paths gains only those that a fix has touched.
    fn paths_to_review(&self) -> Result<Vec<String>> {
        if self.change.narrowed.is_empty() {
            return Ok(Vec::new());
        }
        let root = self.repository.worktree()?;
        let all = self.change.narrowed.iter().chain(self.progress.fixed_paths());
        Ok(all.map(|path| paths::join(root, path)).collect())
    }

    /// Has the commits reviewed. Gives an ending if the budget does not allow that.
    fn review(&mut self) -> Result<Option<FixEnding>> {
        let paths = self.paths_to_review()?;
        let spent = &mut self.progress.spent;
        if (Budget { limits: &self.limits, is_frozen: false }).allowance(spent).is_err() {
            return Ok(Some(FixEnding::OutOfBudget));
        }
        let head = if self.branch.is_ahead() { &self.branch.side } else { "HEAD" };
        let request = next_review::request(&self.record, &self.change, self.request, head).files(paths);
        let review = if self.change.stacked { start::review_stacked } else { start::review_in };
        let report = match review(self.world, self.repository, &request.limits(self.limits.left_after(spent))) {
            Err(refusal) if refusal.is(Code::LimitReached) => return Ok(Some(FixEnding::OutOfBudget)),
            report => {
                report.map_err(|refusal| refusal.within("the fixes are committed, and their review has stopped"))?
            }
        };
        self.record = Record::named(self.world, self.repository, &report.plan.name)?;
        self.show = standing::show(self.world, &self.record)?;
        if !report.reused {
            spent.add_all(&self.show.summary.spent);
        }
        if !self.branch.is_ahead() {
            self.branch.go_on_from(&report.plan.name)?;
        }
        Ok(None)
    }

    fn answer(self, ending: FixEnding) -> Fixes {
        let Self { show, branch, stays, progress: Progress { mut findings, spent, .. }, .. } = self;
        for outcome in &mut findings {
            outcome.is_open = show.summary.findings.iter().any(|finding| finding.id == outcome.id && finding.is_open());
        }
        let side_branch = branch.is_ahead().then_some(branch.side);
        let warning = |(side, why)| format!("the commits stay on the branch {side}, since {why}");
        let warnings = Vec::from_iter(side_branch.clone().zip(stays).map(warning));
        let ok = ending == FixEnding::Done && show.assessment.standing != Standing::Blocked;
        Fixes { ok, ending, findings, side_branch, warnings, spent, record: show }
    }
}
