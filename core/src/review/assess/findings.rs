//! Where each finding of each review stands, given all the others.

use std::collections::{BTreeMap, BTreeSet};

use super::dismissals::{self, Dismissal, Trusted};
use super::facts::{Case, Relation, Review};
use super::guesses;
use crate::api::{Finding, FindingStatus, Report, RulingAction};
use crate::findings::state::{Edition, FindingState, FixedBy, WithdrawnBy};
use crate::findings::tracking::Inherited;
use crate::findings::{Grounds, as_report, point};

/// One finding of one review.
pub struct Judged<'a> {
    pub review: &'a Review,
    pub finding: &'a Finding,
    pub grounds: &'a Grounds,
    pub state: State,
}

#[derive(Clone)]
pub enum State {
    Open {
        /// What no dismissal covers, worst first.
        points: Vec<Report>,
        /// Those of them that no later review has taken over.
        left: Vec<Report>,
        /// Why, if its record closes it.
        although: Option<String>,
    },
    Dismissed(Dismissal),
    Closed(Witness),
    /// Only tools report it, on something that the change does not touch.
    Elsewhere,
}

/// Who says that seats really closed a finding. Whoever can push can write a record in which they do.
#[derive(Clone, Copy, PartialEq)]
pub enum Witness {
    /// The review was made here or is signed, or else it closed nothing of another's.
    Own,
    /// Only a signed review that follows on from it.
    Later,
    Nobody,
}

impl Judged<'_> {
    fn is_reopened(&self) -> bool {
        self.finding.status == FindingStatus::Open && self.grounds.is_reopened
    }

    /// Whether it is about the work in question.
    pub fn is_heeded(&self) -> bool {
        !self.review.on_other_code.contains(&self.finding.id)
    }
}

pub fn judge<'a>(case: &'a Case<'_>) -> Vec<Judged<'a>> {
    let trusted = Trusted::of(case);
    let signed = case.reviews.iter().filter(|review| !case.signed_decisions(&review.ledger).is_empty());
    let signed = BTreeSet::from_iter(signed.map(|review| review.tip.as_str()));
    let parents_of_signed =
        case.reviews.iter().filter(|review| signed.contains(&*review.tip)).flat_map(Review::parents);
    let vouched = Review::with_ancestors(&case.reviews, parents_of_signed.collect());
    let witness = |review: &Review| {
        if review.is_own || signed.contains(&*review.tip) {
            Witness::Own
        } else if vouched.contains(&review.ledger.digest) {
            Witness::Later
        } else {
            Witness::Nobody
        }
    };
    let mut judged = Vec::new();
    for review in &case.reviews {
        for (finding, grounds) in review.tally.findings.iter().zip(&review.tally.grounds) {
            let dismissal = trusted.dismissal_of(case, review, finding, grounds);
            let state = on_its_own(review, finding, grounds, dismissal, witness(review));
            judged.push(Judged { review, finding, grounds, state });
        }
    }
    apply_dismissals(&mut judged);
    hand_over(&mut judged, &witness);
    judged
}

fn open(points: Vec<Report>, although: Option<String>) -> State {
    State::Open { left: points.clone(), points, although }
}

fn on_its_own(
    review: &Review,
    finding: &Finding,
    grounds: &Grounds,
    dismissal: Option<Dismissal>,
    witness: Witness,
) -> State {
    if guesses::is_elsewhere(review, finding) && finding.status != FindingStatus::Dismissed {
        return if finding.status == FindingStatus::Open { State::Elsewhere } else { State::Closed(Witness::Own) };
    }
    if let Some(why) = guesses::why_still_open(review, finding, grounds) {
        return open(grounds.points.clone(), Some(why.into()));
    }
    if review.undone.contains(&finding.id) {
        return open(grounds.points.clone(), Some("the edit that fixed it has been undone".into()));
    }
    match (&grounds.state, dismissal) {
        (FindingState::Open(_), _) => open(grounds.points.clone(), None),
        (FindingState::Dismissed(_), None) if guesses::is_elsewhere(review, finding) => State::Elsewhere,
        (FindingState::Dismissed(_), None) => {
            let by = finding.ruling.as_ref().map_or("someone", |ruling| &ruling.by);
            let why = format!(
                "its dismissal by {by} is only proposed: it was made in another clone, and no allowed key vouches for it"
            );
            open(grounds.points.clone(), Some(why))
        }
        (FindingState::Dismissed(_), Some(dismissal)) => {
            let hidden = guesses::hidden_points(review, finding, grounds);
            match hidden.first() {
                Some(first) => {
                    let why = format!(
                        "its dismissal does not cover {:?}, which only like words had joined to it",
                        first.title
                    );
                    open(hidden, Some(why))
                }
                None => State::Dismissed(dismissal),
            }
        }
        (FindingState::Fixed(FixedBy::Earlier(_)) | FindingState::Withdrawn(WithdrawnBy::Earlier(_)), _) => {
            State::Closed(Witness::Own)
        }
        (FindingState::Fixed(_) | FindingState::Withdrawn(_), _) => {
            let is_anothers = matches!(finding.earlier_status, Some(FindingStatus::Open));
            State::Closed(if is_anothers { witness } else { Witness::Own })
        }
    }
}

/// A dismissal in one review covers the same point in another, unless a person has opened that one again.
fn apply_dismissals(judged: &mut [Judged<'_>]) {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for Judged { review, finding, state, .. } in judged.iter() {
        if let State::Dismissed(dismissal) = state
            && dismissal.is_on_same_code
        {
            by_file.entry(finding.file.clone()).or_default().push((*review, as_report(finding), dismissal.clone()));
        }
    }
    for one in judged.iter_mut().filter(|one| !one.is_reopened()) {
        let review = one.review;
        let covering = |open: &Report| {
            let all = by_file.get(&open.file).into_iter().flatten();
            let all = all.filter(|(ruled_in, dismissed, _)| dismissals::covers((ruled_in, dismissed), (review, open)));
            all.map(|(.., dismissal)| dismissal).max_by_key(|dismissal| (dismissal.is_signed, &dismissal.ruling.at))
        };
        match &mut one.state {
            State::Open { points, left, .. } => {
                let dismissal = points.first().and_then(covering);
                points.retain(|point| covering(point).is_none());
                left.clone_from(points);
                if let Some(dismissal) = dismissal.filter(|_| points.is_empty()) {
                    one.state = State::Dismissed(dismissal.clone());
                }
            }
            State::Closed(witness) if one.grounds.points.iter().all(|point| covering(point).is_some()) => {
                *witness = Witness::Own
            }
            State::Closed(_) | State::Dismissed(_) | State::Elsewhere => {}
        }
    }
}

/// A finding that a later review has taken over is that review's to answer for.
fn hand_over(judged: &mut [Judged<'_>], witness: &dyn Fn(&Review) -> Witness) {
    let mut heirs = BTreeMap::<(String, String), Vec<Heir<'_>>>::new();
    for Judged { review, finding, grounds, state } in judged.iter() {
        let Some(inherited) = review.inherited(&finding.id) else { continue };
        let is_second = review.ledger.definition.edition() == Some(Edition::Second);
        let mut origins = Vec::from_iter(
            inherited.origins.iter().map(|origin| (origin.definition_digest.clone(), origin.id.clone())),
        );
        if is_second {
            origins.extend(review.parents().into_iter().map(|parent| (parent, finding.id.clone())));
        }
        let heir = Heir {
            review,
            inherited,
            is_witnessed: witness(review) != Witness::Nobody,
            // In the second edition a guess is handed down as it is, and a ruling on it is one on the finding.
            has_it_open: inherited.finding.status == FindingStatus::Open
                || (is_second && (matches!(state, State::Open { .. }) || !grounds.rulings.is_empty())),
        };
        for origin in origins {
            heirs.entry(origin).or_default().push(heir);
        }
    }
    for Judged { review, finding, grounds, state } in judged {
        let State::Open { left, .. } = state else { continue };
        for id in [&finding.id].into_iter().chain(&grounds.split_from) {
            for heir in heirs.get(&(review.ledger.digest.clone(), id.clone())).into_iter().flatten() {
                left.retain(|point| !heir.takes(review, finding, point));
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Heir<'a> {
    review: &'a Review,
    inherited: &'a Inherited,
    is_witnessed: bool,
    has_it_open: bool,
}

impl Heir<'_> {
    fn takes(&self, origin: &Review, finding: &Finding, point: &Report) -> bool {
        // A fix in another version is none of the work in question.
        let speaks_for_the_work = match self.review.relation {
            Relation::Exact | Relation::Same => true,
            Relation::Earlier => !origin.relation.is_same(),
            Relation::Later | Relation::Beside => false,
        };
        let taken = &self.inherited.finding;
        let keeps_dismissal = self.is_witnessed
            && finding.status == FindingStatus::Dismissed
            && taken.ruling.as_ref().is_some_and(|ruling| ruling.action == RulingAction::Dismiss);
        let is_as_grave = |report: &Report| report.severity <= point.severity && point::is_same_wording(report, point);
        // The second edition handed down only three wordings of a finding.
        let has_point = is_as_grave(&as_report(taken))
            || taken.reports.iter().any(is_as_grave)
            || self.review.ledger.definition.edition() == Some(Edition::Second);
        speaks_for_the_work
            && (self.has_it_open || keeps_dismissal)
            && has_point
            && taken.severity <= point.severity
            && !taken.elsewhere
    }
}
