//! Whether a change may merge.

use std::collections::BTreeSet;

use super::decisions::{self, Word};
use super::effect::Gate;
use super::facts::{Case, Relation, Review, command};
use super::findings::{self, Judged};
use super::obstacle::{self, Earned};
use super::policy::Policy;
use super::{others, overlay, seats};
use crate::api::{Assessment, DecisionSignature, Obstacle, ObstacleKind, Summary};
use crate::dialogue::rules::decision;
use crate::dialogue::rules::summary::summarize;

pub struct Answer {
    /// If no one review is of the whole change: those of its parts, the lowest first.
    pub stack: Vec<String>,
    pub assessment: Assessment,
    /// The review that approves it, or else the one that comes nearest.
    pub review: Option<String>,
    pub summary: Option<Summary>,
    /// One for each person who approves it.
    pub signers: Vec<DecisionSignature>,
}

/// A review of exactly the change.
struct Candidate<'a> {
    review: &'a Review,
    /// Those of its approvals that no rejection has followed.
    signatures: Vec<DecisionSignature>,
    /// What lies in the review itself, but for its findings.
    obstacles: Vec<Obstacle>,
    /// How many of those stop a merge.
    faults: usize,
}

impl<'a> Candidate<'a> {
    fn of(
        case: &Case<'_>,
        judged: &[Judged<'_>],
        review: &'a Review,
        policy: &Policy,
        rejections: &[Word<'_>],
    ) -> Self {
        let approvals = decisions::standing_approvals(case, review, rejections);
        let mut obstacles = Vec::new();
        if approvals.is_empty() && decisions::standing_approvals(case, review, &[]).is_empty() {
            obstacles.push(decisions::why_unapproved(case, review));
        }
        obstacles.extend(seats::obstacles(review, &summarize(&review.ledger), &seats::still_asking(review, judged)));
        let accepted = BTreeSet::from_iter(
            approvals.iter().flat_map(|(decided, _)| &decided.unseen).chain(policy.spared(case, review)),
        );
        obstacles.extend(seats::unseen(review, &accepted));
        obstacles.extend(policy.obstacles(&review.ledger));
        policy.excuse(case, review, &mut obstacles);
        for obstacle in &mut obstacles {
            obstacle.review = Some(review.name.clone());
            if obstacle.stops(Gate::Merge(policy)) {
                obstacle.message = format!("the review {} is of this change, but: {}", review.name, obstacle.message);
            }
        }
        let faults = obstacles.iter().filter(|obstacle| obstacle.stops(Gate::Merge(policy))).count();
        Self { review, signatures: approvals.into_iter().map(|(_, signature)| signature).collect(), obstacles, faults }
    }

    fn approves(&self) -> bool {
        self.faults == 0 && !self.signatures.is_empty()
    }
}

/// For a change that no review is of, or that cannot be compared with any.
pub fn refuse(obstacle: Obstacle, policy: &Policy) -> Answer {
    let review = obstacle.review.clone();
    Answer {
        stack: Vec::new(),
        assessment: conclude(vec![obstacle], None, policy, None),
        review,
        summary: None,
        signers: Vec::new(),
    }
}

fn conclude(obstacles: Vec<Obstacle>, earned: Option<Earned>, policy: &Policy, shown: Option<&str>) -> Assessment {
    let assessment = obstacle::weigh(obstacles, earned, Gate::Merge(policy), shown);
    Assessment { words: if assessment.is_clear() { "approved" } else { "not approved" }.into(), ..assessment }
}

pub fn may_merge(case: &Case<'_>, policy: &Policy) -> Answer {
    let judged = findings::judge(case);
    let rejections = decisions::signed_rejections(case);
    let exact = case.reviews.iter().filter(|review| review.relation == Relation::Exact);
    let candidates = Vec::from_iter(exact.map(|review| Candidate::of(case, &judged, review, policy, &rejections)));
    let nearest = candidates.iter().max_by_key(|candidate| {
        let ledger = &candidate.review.ledger;
        let decided_at = ledger.decided.last().map(|decided| &decided.at);
        let name = &candidate.review.name;
        (
            candidate.approves(),
            !candidate.signatures.is_empty(),
            std::cmp::Reverse(candidate.faults),
            decided_at,
            &ledger.state.created_at,
            name.len(),
            name,
        )
    });
    let mut obstacles = Vec::new();
    let rejection = rejections
        .iter()
        .max_by_key(|word| &word.decided.at)
        .filter(|_| nearest.is_none_or(|nearest| nearest.signatures.is_empty()));
    obstacles.extend(rejection.map(|rejection| rejected(case, rejection)));
    obstacles.extend(others::of_damaged(case, nearest.map(|nearest| nearest.review)));
    let Some(nearest) = nearest else {
        let review = obstacles.first().and_then(|obstacle| obstacle.review.clone());
        return Answer {
            stack: Vec::new(),
            assessment: conclude(obstacles, None, policy, None),
            review,
            summary: None,
            signers: Vec::new(),
        };
    };

    let shown = nearest.review;
    if rejection.is_none() {
        obstacles.extend(nearest.obstacles.iter().cloned());
    }
    obstacles.extend(others::of_findings(&judged, shown, false));
    obstacles.extend(others::of_later_reviews(case, &judged, shown));
    let approving = candidates.iter().filter(|candidate| candidate.approves());
    let signers = case.signers.people(&Vec::from_iter(approving.flat_map(|candidate| candidate.signatures.clone())));
    let has_quorum = signers.len() >= policy.signers();
    if nearest.approves() && !has_quorum {
        obstacles.push(too_few(policy, signers.len(), shown));
    }
    let assessment =
        conclude(obstacles, (nearest.approves() && has_quorum).then_some(Earned(())), policy, Some(&shown.name));
    let rejecting = rejection.and_then(|word| case.reviews.iter().find(|review| review.name == word.name));
    let summary = overlay::summary(case, &judged, rejecting.unwrap_or(shown));
    let review = rejection.map_or(&*shown.name, |word| word.name);
    Answer {
        stack: Vec::new(),
        assessment,
        review: Some(review.into()),
        summary: Some(summary).filter(|_| rejection.is_none() || rejecting.is_some()),
        signers,
    }
}

fn too_few(policy: &Policy, people: usize, shown: &Review) -> Obstacle {
    let message = format!("the policy needs the signatures of {} different people, and has {people}", policy.signers());
    let hint = format!("Another adds theirs with: {}", command("approve", &shown.name));
    ObstacleKind::TooFewSigners.because(message).hint(hint).in_review(&shown.name)
}

fn rejected(case: &Case<'_>, rejection: &Word<'_>) -> Obstacle {
    let has_approval = |review: &&Review| {
        review.relation == Relation::Exact
            && case.signed_decisions(&review.ledger).iter().any(|decided| decision::approves(&decided.value))
    };
    let outranked = case.reviews.iter().find(has_approval);
    let outranked = outranked.map(|review| format!(", which outranks the earlier approval in {}", review.name));
    let Word { name, decided, .. } = rejection;
    let message =
        format!("{name} has a signed rejection of this change: {}{}", decided.value, outranked.unwrap_or_default());
    ObstacleKind::Rejected.because(message).hint(format!("For its reasons: {}", command("show", name))).in_review(name)
}
