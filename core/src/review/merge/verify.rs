//! `verify`: finds the reviews of exactly this change and of its other versions, and asks `assess` whether it may merge.

use std::collections::BTreeSet;

use crate::api::{Assessment, Obstacle, ObstacleEffect, ObstacleKind, Verification, VerifyRequest};
use crate::base::commit::Commit;
use crate::base::refusal::{Doing, Result};
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::base::{repository, text};
use crate::dialogue::history::catalog::Card;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::signature::Signers;
use crate::review::assess::merge::{self, Answer};
use crate::review::assess::{Case, Policy, Relation};
use crate::review::defaults::Defaults;
use crate::review::related::files::Files;
use crate::review::related::{Found, Shelf, trust};
use crate::review::subject::change::range::{self, Range};
use crate::review::subject::masking;
use crate::review::subject::merges;
use crate::review::subject::sameness::Work;
use crate::review::{choice, standing, trusted};
use crate::world::World;

/// How many of the latest cuts a piece of a stack may start from.
const MOST_STARTS: usize = 8;
/// How many reviewed commits are tried as the top of a stack that has since been merged or squashed.
const MOST_TOPS: usize = 8;

pub fn verify(world: &dyn World, request: &VerifyRequest) -> Result<Verification> {
    let repository = repository::current(world)?;
    let (base, head) = range::ends(request.diff.as_deref(), request.branch.as_deref())?;
    let base = base.map_or_else(|| choice::base(world, &repository, head), |base| Ok(base.into()))?;
    let range = Range::of(world, &repository, &base, head)?;
    with_buried(Shelf::open(world, repository)?, &range, request.allowed_signers.as_deref())
}

/// For the change that a record saw: against the default branch, or against its own base once that branch has it.
/// `None` if it is of no change, or the project has no signers.
pub fn of_record(record: &Record<'_>) -> Result<Option<Verification>> {
    let world = record.world;
    let repository = &record.place.repository;
    let change = record.ledger.definition.subject.as_ref().and_then(|subject| subject.change.as_ref());
    let Some(change) = change.filter(|_| !trust::of_default_branch(world, repository).is_empty()) else {
        return Ok(None);
    };
    let is_here = change.branch == repository::current_branch(world, repository)?;
    let head = if change.uncommitted && is_here { None } else { Some(change.head.as_str()) };
    let mut range = Range::of(world, repository, &choice::base(world, repository, Some(""))?, head)?;
    if let Some(base) = change.base.as_ref().filter(|_| range.span.commits.is_empty() && head.is_some()) {
        range = Range::of(world, repository, base, head)?;
    }
    with_buried(Shelf::open(world, repository.clone())?, &range, None).map(Some)
}

/// A buried record can only stand in the way, so none is looked for while something else does.
fn with_buried(mut shelf: Shelf<'_>, range: &Range, allowed_signers: Option<&str>) -> Result<Verification> {
    let verification = of_range(&shelf, range, allowed_signers)?;
    if verification.ok && shelf.unbury()? { of_range(&shelf, range, allowed_signers) } else { Ok(verification) }
}

/// By the policy and the signers of the range's base. `allowed_signers` takes the place of the policy's.
pub fn of_range(shelf: &Shelf<'_>, range: &Range, allowed_signers: Option<&str>) -> Result<Verification> {
    let Shelf { world, ref repository, .. } = *shelf;
    let span = &range.span;
    let project = Defaults::of_base(world, repository, range)?;
    let mut policy = project.policy()?;
    if let Some(path) =
        allowed_signers.map(|typed| trusted::path_inside(world, repository, typed)).transpose()?.flatten()
    {
        policy.guard_keys(&path);
    }
    let signers = trust::of_base(world, repository, range, &project, allowed_signers)?;
    world.prefetch(repository.home(), &Vec::from_iter(span.base.iter().chain([&range.head]).cloned()))?;
    let work = Work::between(world, repository.home(), span.base.as_deref(), &range.head, range.is_working)?;
    let mut warnings = Vec::from_iter(range.warning.iter().chain(&signers.warnings).cloned());
    if work.has_uncommitted_edits {
        warnings.push("the working tree has uncommitted edits, which count as part of the change".into());
    }
    let gate = Gate { shelf, policy: &policy, signers: &signers };
    let Answer { assessment, review, summary, signers, stack } = match why_incomparable(&work, range) {
        Some(obstacle) => merge::refuse(obstacle, &policy),
        None => gate.ask(&work, range)?,
    };
    let mut errors = Vec::new();
    let mut differing = Vec::new();
    for obstacle in &assessment.obstacles {
        if obstacle.effect != ObstacleEffect::Notes {
            errors.push(obstacle.as_refusal());
        } else if obstacle.is_anothers && obstacle.kind != ObstacleKind::Followed {
            warnings.push(obstacle.message.clone());
        }
        if obstacle.kind == ObstacleKind::NoReview {
            differing.clone_from(&obstacle.files);
        }
    }
    Ok(Verification {
        ok: assessment.is_clear(),
        assessment,
        errors,
        warnings,
        base: span.base.clone(),
        head: range.head.clone(),
        dialogue: review,
        stack,
        differing,
        not_shown: summary.iter().flat_map(|summary| summary.not_shown.clone()).collect(),
        signers,
        summary,
    })
}

struct Gate<'a> {
    shelf: &'a Shelf<'a>,
    policy: &'a Policy,
    signers: &'a Signers,
}

impl Gate<'_> {
    fn ask(&self, work: &Work<'_>, range: &Range) -> Result<Answer> {
        if let Some(answer) = self.ask_of_whole(work, range)? {
            return Ok(answer);
        }
        if !work.has_uncommitted_edits
            && let Some(answer) = self.ask_of_any_stack(work, range)?
        {
            return Ok(answer);
        }
        Ok(merge::refuse(no_review(&self.shelf.cards, work, range)?, self.policy))
    }

    /// `None` if no review is of exactly this work.
    fn ask_of_whole(&self, work: &Work<'_>, range: &Range) -> Result<Option<Answer>> {
        let shelf = self.shelf;
        let mut found = Found::default();
        let mut masked = Vec::new();
        for card in &shelf.cards {
            let Some(change) = card.outline.change().filter(|change| work.could_be(change)) else { continue };
            if !work.differences(change)?.is_empty() {
                continue;
            }
            // Edits in the working tree could hide what a later commit does.
            if work.has_uncommitted_edits && change.head != range.head {
                masked.push(card);
            } else {
                found.read(shelf, card, Relation::Exact)?;
            }
        }
        if found.reviews.is_empty() && found.damaged.is_empty() {
            return Ok((!masked.is_empty()).then(|| merge::refuse(uncommitted(), self.policy)));
        }
        found.drop_branches_behind();
        let records = Vec::from_iter(found.reviews.iter().map(|review| shelf.record_of(review)));
        for card in masked {
            found.read(shelf, card, Relation::Same)?;
        }
        shelf.complete(&mut found, &Vec::from_iter(records.iter().filter_map(standing::version_of)), Vec::new())?;
        let scanner = Scanner::new(shelf.world, []);
        let text = |path: &str| {
            let text =
                work.content(&range.head, path)?.and_then(|bytes| readable::of(&bytes)).map(|readable| readable.text);
            Ok(text.map(|text| masking::masked(&scanner, &text).unwrap_or(text)))
        };
        let files = Files { touched: work.paths(), text: Box::new(text) };
        let mut case = found.into_case(Some(&files), self.signers)?;
        case.paths = work.all_paths().cloned().collect();
        if self.policy.excludes_authors() {
            case.authors = authors(shelf, range, &case)?;
            case.distrust_this_clone();
        }
        Ok(Some(merge::may_merge(&case, self.policy)))
    }

    /// A merge or a squash leaves no place to cut. The commits that went into it do, if together they are the same change.
    fn ask_of_any_stack(&self, work: &Work<'_>, range: &Range) -> Result<Option<Answer>> {
        let Shelf { world, ref repository, .. } = *self.shelf;
        let git = repository.home();
        if let Some(answer) = self.ask_of_stack(range)? {
            return Ok(Some(answer));
        }
        let Some(base) = &range.span.base else { return Ok(None) };
        for top in self.possible_tops(work, range)? {
            let Some(span) = merges::since_parting(world, git, base, &top) else { continue };
            if span.commits.len() < 2
                || !work.stands_for(&Work::between(world, git, span.base.as_deref(), &top, false)?)?
            {
                continue;
            }
            if let Some(answer) = self.ask_of_stack(&Range { head: top, span, is_working: false, ..range.clone() })? {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// The sides of a last merge, and then the ends of reviews that touch only files of this work, the likeliest first.
    fn possible_tops(&self, work: &Work<'_>, range: &Range) -> Result<Vec<String>> {
        let Shelf { world, ref repository, ref cards, .. } = *self.shelf;
        let paths = BTreeSet::from_iter(work.all_paths());
        let changes = Vec::from_iter(cards.iter().filter_map(|card| card.outline.change()));
        let heads = BTreeSet::from_iter(changes.iter().map(|change| &change.head));
        let mut rated = Vec::new();
        for change in changes {
            let is_upper = change.stacked || change.base.as_ref().is_some_and(|base| heads.contains(base));
            if is_upper && change.head != range.head && change.files.iter().all(|file| paths.contains(&file.path)) {
                let written = change.commits.last().and_then(|last| last.authored_at);
                rated.push((work.resemblance(change), written, &change.head));
            }
        }
        rated.sort();
        rated.dedup();
        let last = Commit::read_all(world, repository.home(), std::slice::from_ref(&range.head))?.pop();
        let mut tops = last.map(|last| last.parents).filter(|parents| parents.len() == 2).unwrap_or_default();
        tops.extend(rated.into_iter().rev().take(MOST_TOPS).map(|(_, _, head)| head.clone()));
        Ok(tops)
    }

    /// Cuts the change where reviews end, so that each piece is approved on its own. All are held to the one policy.
    fn ask_of_stack(&self, range: &Range) -> Result<Option<Answer>> {
        let Shelf { world, ref repository, ref cards, .. } = *self.shelf;
        let git = repository.home();
        let mut cuts = Vec::from_iter(range.span.base.clone().map(|base| (base, Vec::new())));
        let changes = Vec::from_iter(cards.iter().filter_map(|card| card.outline.change()));
        let ids = BTreeSet::from_iter(changes.iter().flat_map(|change| change.base.iter().chain([&change.head])));
        let times = BTreeSet::from_iter(changes.iter().filter_map(|change| change.commits.last()?.authored_at));
        let mut ends = Commit::read_all(world, git, &range.span.commits)?;
        ends.retain(|commit| {
            commit.id == range.head
                || ids.contains(&commit.id)
                || commit.authored_at.is_some_and(|at| times.contains(&at))
        });
        for end in ends.iter().filter(|_| ends.len() > 1) {
            let mut reached = None;
            for (start, below) in cuts.iter().rev().take(MOST_STARTS) {
                let work = Work::between(world, git, Some(start), &end.id, false)?;
                if !changes.iter().any(|change| work.could_be(change)) {
                    continue;
                }
                let Ok(span) = world.between(git, Some(start), &end.id) else { continue };
                let piece = Range { head: end.id.clone(), is_working: false, span, ..range.clone() };
                let Some(answer) = self.ask_of_whole(&work, &piece)? else { continue };
                // What is rejected as a whole does not pass in smaller pieces.
                if is_rejected(&answer.assessment) {
                    reached = None;
                }
                if reached.is_none() && answer.assessment.is_clear() && why_incomparable(&work, &piece).is_none() {
                    reached = Some(Answer { stack: below.iter().chain(&answer.review).cloned().collect(), ..answer });
                }
            }
            match reached {
                Some(answer) if end.id == range.head => return Ok(Some(answer)),
                Some(answer) => cuts.push((end.id.clone(), answer.stack)),
                None => {}
            }
        }
        Ok(None)
    }
}

pub(super) fn is_rejected(assessment: &Assessment) -> bool {
    !assessment.is_clear() && assessment.obstacles.iter().any(|obstacle| obstacle.kind == ObstacleKind::Rejected)
}

/// Of the commits that are to be merged, and of those that were reviewed if the clone has them, since a squash names one author.
/// Whoever only merges two lines of work writes nothing of either.
fn authors(shelf: &Shelf<'_>, range: &Range, case: &Case<'_>) -> Result<Vec<String>> {
    let exact =
        case.reviews.iter().filter(|review| review.relation == Relation::Exact).filter_map(|review| review.change());
    let reviewed = exact.flat_map(|change| &change.commits).map(|commit| &commit.id);
    let ids = Vec::from_iter(BTreeSet::from_iter(range.span.commits.iter().chain(reviewed).cloned()));
    let git = shelf.repository.home();
    let mut authors = Vec::new();
    for commit in Commit::read_all(shelf.world, git, &ids)? {
        if !merges::only_joins(shelf.world, git, &commit)? {
            authors.extend(commit.authors);
        }
    }
    if range.is_working && shelf.world.dirty(git, &[]).doing("list uncommitted files")?.iter().any(|file| file.tracked)
    {
        let own = shelf.world.config(git, &["user.email".into()]).doing("read Git's settings")?;
        authors.extend(own.into_iter().flatten().map(|address| address.to_lowercase()));
    }
    Ok(authors)
}

fn why_incomparable(work: &Work<'_>, range: &Range) -> Option<Obstacle> {
    let kind = ObstacleKind::Incomparable;
    let base = &range.base_name;
    if range.span.is_tangled {
        let message =
            format!("the change has more than one merge base with {base}, so its diff is not what a merge would do");
        return Some(kind.because(message).hint(format!("Rebase it, or merge {base} into it.")));
    }
    if let Some(path) = work.unreadable_path() {
        return Some(kind.because(format!("the name {path:?} is not UTF-8, so it cannot be compared exactly")));
    }
    work.is_empty().then(|| kind.because(format!("there is no change since {base}, so nothing was verified")))
}

fn uncommitted() -> Obstacle {
    let message =
        "only with its uncommitted edits is this a reviewed change, and its commits are not the reviewed ones";
    ObstacleKind::MovedOn.because(message).hint("Commit the edits. To check the commits alone, add: --branch HEAD")
}

/// It names the review that comes nearest.
fn no_review(cards: &[Card], work: &Work<'_>, range: &Range) -> Result<Obstacle> {
    let commits = BTreeSet::from_iter(&range.span.commits);
    let rated = cards.iter().filter_map(|card| {
        let change = card.outline.change()?;
        let shared = change.commits.iter().filter(|commit| commits.contains(&commit.id)).count();
        let (alike, touched) = work.resemblance(change);
        let is_same_branch = change.branch.is_some() && change.branch == range.branch;
        let rating = (shared, alike, is_same_branch, touched, card.name.len(), &card.name);
        (shared + touched > 0 || is_same_branch).then_some((rating, card, change))
    });
    let obstacle = match rated.max_by_key(|(rating, ..)| *rating) {
        Some((_, Card { name, .. }, change)) => {
            let files = work.differences(change)?;
            let mut listed = text::some_of(&files, 20);
            if let Some(first) = files.first() {
                listed += &format!(" ({first}: {})", work.why_different(change, first)?);
            }
            let message = format!("no review is of exactly this change; the nearest, {name}, differs in {listed}");
            Obstacle { files, ..ObstacleKind::NoReview.because(message).in_review(name) }
        }
        None => ObstacleKind::NoReview.because("there is no review of this change here"),
    };
    let review = format!("To have it reviewed: onrecord review --diff {}", text::shell_word(&range.base_name));
    Ok(obstacle.hint(format!("If it was reviewed in another clone: onrecord sync\n{review}")))
}
