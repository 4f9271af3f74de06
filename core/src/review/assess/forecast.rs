//! What `verify` would still refuse once a review is signed.

use std::collections::BTreeSet;

use super::effect::Gate;
use super::facts::{Case, Review, command};
use super::findings::Judged;
use super::policy::Policy;
use super::{others, seats};
use crate::api::{Obstacle, ObstacleKind};

/// `judged` must take `shown` for signed, since that vouches for its dismissals and for the reviews that it follows.
pub fn obstacles(
    case: &Case<'_>,
    judged: &[Judged<'_>],
    shown: &Review,
    policy: &Policy,
    is_signed: bool,
) -> Vec<Obstacle> {
    let summary = crate::dialogue::rules::summary::summarize(&shown.ledger);
    let approvals = shown.ledger.decided.iter().filter(|decided| decided.key.is_some());
    let supposed = case.supposed.iter().map(|(_, decided)| decided);
    let accepted = BTreeSet::from_iter(
        approvals.chain(supposed).flat_map(|decided| &decided.unseen).chain(policy.spared(case, shown)),
    );
    let mut obstacles = others::of_findings(judged, shown, false);
    obstacles.extend(seats::obstacles(shown, &summary, &[]));
    obstacles.extend(seats::unseen(shown, &accepted));
    obstacles.extend(policy.obstacles(&shown.ledger));
    policy.excuse(case, shown, &mut obstacles);
    obstacles.extend(others::of_damaged(case, Some(shown)));
    let narrowed = shown.change().is_some_and(|change| !change.narrowed.is_empty());
    if narrowed {
        obstacles.push(
            ObstacleKind::NoReview.because("it was narrowed to some paths, so it is no review of the whole change"),
        );
    }
    // A project that has no signers may not use `verify` at all.
    if !is_signed && !case.signers.is_empty() {
        let hint = format!("To sign it, now or later: {}", command("approve", &shown.name));
        obstacles.push(ObstacleKind::Unsigned.because("the decision is not signed").hint(hint));
    }
    obstacles.retain(|obstacle| obstacle.stops(Gate::Merge(policy)));
    super::obstacle::weigh(obstacles, None, Gate::Merge(policy), Some(&shown.name)).obstacles
}
