//! `verify`: finds the reviews of exactly this change and of its other versions, and asks `assess` whether it may merge.

use std::collections::BTreeSet;

use crate::api::{Obstacle, ObstacleEffect, ObstacleKind, Verification, VerifyRequest};
use crate::base::refusal::Result;
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::base::{repository, text};
use crate::dialogue::history::catalog::Card;
use crate::dialogue::rules::signature::Signers;
use crate::review::assess::merge::{self, Answer};
use crate::review::assess::{Policy, Relation};
use crate::review::defaults::Defaults;
use crate::review::related::files::Files;
use crate::review::related::{Found, Shelf, trust};
use crate::review::subject::change::range::{self, Range};
use crate::review::subject::masking;
use crate::review::subject::sameness::Work;
use crate::review::{choice, standing};
use crate::world::World;

pub fn verify(world: &dyn World, request: &VerifyRequest) -> Result<Verification> {
    let repository = repository::current(world)?;
    let (base, head) = range::ends(request.diff.as_deref(), request.branch.as_deref())?;
    let base = base.map_or_else(|| choice::base(world, &repository, head), |base| Ok(base.into()))?;
    let range = Range::of(world, &repository, &base, head)?;
    let span = &range.span;
    let project = Defaults::of_base(world, &repository, &range)?;
    let policy = project.policy()?;
    let signers = trust::of_base(world, &repository, &range, &project, request.allowed_signers.as_deref())?;
    world.prefetch(repository.home(), &Vec::from_iter(span.base.iter().chain([&range.head]).cloned()))?;
    let work = Work::between(world, repository.home(), span.base.as_deref(), &range.head, range.is_working)?;

    let mut warnings = Vec::from_iter(range.warning.iter().chain(&signers.warnings).cloned());
    if work.has_uncommitted_edits {
        warnings.push("the working tree has uncommitted edits, which count as part of the change".into());
    }
    let Answer { assessment, review, summary, signers } = match why_incomparable(&work, &range) {
        Some(obstacle) => merge::refuse(obstacle, &policy),
        None => ask(&mut Shelf::open(world, repository.clone())?, &work, &range, &policy, &signers)?,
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
        differing,
        not_shown: summary.iter().flat_map(|summary| summary.not_shown.clone()).collect(),
        signers,
        summary,
    })
}

fn ask(shelf: &mut Shelf<'_>, work: &Work<'_>, range: &Range, policy: &Policy, signers: &Signers) -> Result<Answer> {
    let answer = ask_once(shelf, work, range, policy, signers)?;
    // A buried record can only stand in the way, so none is looked for while something else does.
    if answer.assessment.is_clear() && shelf.unbury()? {
        return ask_once(shelf, work, range, policy, signers);
    }
    Ok(answer)
}

fn ask_once(shelf: &Shelf<'_>, work: &Work<'_>, range: &Range, policy: &Policy, signers: &Signers) -> Result<Answer> {
    let mut exact = Vec::new();
    let mut others = Vec::new();
    let mut is_masked = false;
    for card in &shelf.cards {
        let Some(change) = card.outline.change().filter(|change| work.could_be(change)) else { continue };
        let is_same = work.differences(change)?.is_empty();
        // Edits in the working tree could hide what a later commit does.
        if is_same && work.has_uncommitted_edits && change.head != range.head {
            is_masked = true;
            others.push((card, change));
        } else if is_same {
            exact.push(card);
        } else {
            others.push((card, change));
        }
    }
    if exact.is_empty() {
        let obstacle = if is_masked { uncommitted() } else { no_review(&shelf.cards, work, range)? };
        return Ok(merge::refuse(obstacle, policy));
    }
    let mut found = Found::default();
    for card in exact {
        found.read(shelf, card, Relation::Exact)?;
    }
    found.drop_branches_behind();
    let records = Vec::from_iter(found.reviews.iter().map(|review| shelf.record_of(review)));
    for (card, change) in others {
        if work.repeats(change)? {
            found.read(shelf, card, Relation::Same)?;
        }
    }
    shelf.complete(&mut found, &Vec::from_iter(records.iter().filter_map(standing::version_of)), Vec::new())?;
    let scanner = Scanner::new(shelf.world, []);
    let text = |path: &str| {
        let text =
            work.content(&range.head, path)?.and_then(|bytes| readable::of(&bytes)).map(|readable| readable.text);
        Ok(text.map(|text| masking::masked(&scanner, &text).unwrap_or(text)))
    };
    let files = Files { touched: work.paths(), text: Box::new(text) };
    Ok(merge::may_merge(&found.into_case(Some(&files), signers)?, policy))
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
            let listed = text::some_of(&files, 20);
            let message = format!("no review is of exactly this change; the nearest, {name}, differs in {listed}");
            Obstacle { files, ..ObstacleKind::NoReview.because(message).in_review(name) }
        }
        None => ObstacleKind::NoReview.because("there is no review of this change here"),
    };
    let review = format!("To have it reviewed: onrecord review --diff {}", text::shell_word(&range.base_name));
    Ok(obstacle.hint(format!("If it was reviewed in another clone: onrecord sync\n{review}")))
}
