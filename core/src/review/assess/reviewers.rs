//! Whether one review is an approval.

use std::collections::BTreeSet;

use super::effect::Gate;
use super::facts::{Case, Review};
use super::findings::Judged;
use super::{decisions, obstacle, others, seats};
use crate::api::{Assessment, Obstacle, ObstacleKind, Standing, Summary, Verdict};
use crate::dialogue::rules::summary::summarize;

/// `known` are the obstacles that only an effect can find.
pub fn weigh(
    case: &Case<'_>,
    judged: &[Judged<'_>],
    shown: &Review,
    gate: Gate<'_>,
    known: Vec<Obstacle>,
) -> Assessment {
    let summary = summarize(&shown.ledger);
    let asking = seats::still_asking(shown, judged);
    let approvals = decisions::standing_approvals(case, shown, &[]);
    let accepted = BTreeSet::from_iter(approvals.iter().flat_map(|(decided, _)| &decided.unseen));
    let own =
        known.into_iter().chain(seats::obstacles(shown, &summary, &asking)).chain(seats::unseen(shown, &accepted));

    let mut obstacles = others::of_findings(judged, shown, true);
    obstacles.extend(own.map(|obstacle| obstacle.in_review(&shown.name)));
    obstacles.extend(decisions::rejection_of(case, shown));
    obstacles.extend(others::of_later_reviews(case, judged, shown));
    obstacles.extend(others::of_damaged(case, Some(shown)));
    let assessment = obstacle::weigh(obstacles, seats::earned(shown, &summary, &asking), gate, Some(&shown.name));
    Assessment { words: words(&assessment, case, shown, &summary), ..assessment }
}

fn words(assessment: &Assessment, case: &Case<'_>, shown: &Review, summary: &Summary) -> String {
    let worst = assessment.obstacles.first().map(|obstacle| obstacle.effect);
    let causes = Vec::from_iter(assessment.obstacles.iter().filter(|obstacle| Some(obstacle.effect) == worst));
    let is_own = |obstacle: &&&Obstacle| !obstacle.is_anothers;
    let all_approve = summary.reviewers.iter().all(|seat| seat.final_verdict != Some(Verdict::Changes));
    let cause = causes.iter().find(is_own).or(causes.first());
    let kind = cause.map(|cause| cause.kind);
    let other = cause.and_then(|cause| cause.review.as_deref()).filter(|name| *name != shown.name);
    let is_later = |name: &str| case.reviews.iter().any(|review| review.name == name && review.is_after(shown));
    match (assessment.standing, kind, other) {
        (Standing::Clear, ..) if !all_approve => "nothing blocks, though not every reviewer approves".into(),
        (Standing::Clear, ..) if !summary.not_shown.is_empty() => "every reviewer approves what was shown".into(),
        (Standing::Clear, ..) => "every reviewer approves".into(),
        (_, Some(ObstacleKind::Rejected), None) => "rejected".into(),
        (_, Some(ObstacleKind::Rejected), Some(name)) => format!("rejected in {name}"),
        (Standing::Blocked, _, Some(name)) if is_later(name) => format!("overturned by {name}"),
        (Standing::Blocked, _, Some(name)) => format!("blocked by what {name} leaves open"),
        (Standing::Blocked, _, None) | (_, Some(ObstacleKind::AsksForChanges), None) => "changes requested".into(),
        (_, Some(ObstacleKind::Superseded), Some(name)) => format!("superseded by {name}"),
        (_, Some(ObstacleKind::MovedOn), _) if causes.iter().filter(is_own).count() == 1 => {
            "the work has moved on since".into()
        }
        (_, Some(ObstacleKind::NoVerdict), _) => "no verdict was asked for".into(),
        (Standing::InDoubt, ..) => "inconclusive".into(),
    }
}
