//! Which dismissals count, and what they cover.

use super::facts::{Case, Review};
use crate::api::{Finding, FindingStatus, Report, Ruling, RulingAction};
use crate::dialogue::rules::acts::Ruled;
use crate::findings::state::{DismissedBy, Edition, FindingState};
use crate::findings::tracking::Inherited;
use crate::findings::{Grounds, as_report, code, point};

/// A dismissal that counts, on a finding of one review.
#[derive(Clone)]
pub struct Dismissal {
    pub ruling: Ruling,
    pub is_signed: bool,
    /// Whether the finding's code in that review is still what was ruled on.
    pub is_on_same_code: bool,
}

/// The dismissals that someone trusted has made or vouched for, each with the wording that it named.
pub struct Trusted(Vec<(Dismissal, Report)>);

fn is_signed(case: &Case<'_>, ruled: &Ruled) -> bool {
    case.is_vouched(ruled.key.as_ref(), &ruled.ruling.at)
}

/// The dismissals of one review that were made here, are signed by an allowed key, or stand in a decision that is.
fn counting<'r>(case: &Case<'_>, review: &'r Review) -> Vec<(usize, &'r Ruled)> {
    let decisions = case.signed_decisions(&review.ledger);
    let mut all = Vec::from_iter(review.ledger.ruled.iter().enumerate());
    all.retain(|(_, ruled)| {
        let is_vouched = decisions.iter().any(|decided| decided.vouches.contains(&ruled.digest));
        let is_trusted = review.own_rulings.contains(&ruled.digest) || is_vouched || is_signed(case, ruled);
        ruled.ruling.action == RulingAction::Dismiss && is_trusted
    });
    all
}

/// Whether the dismissals that a review began with are good. One of the second edition took over whatever it found.
fn vouches_for_inherited(case: &Case<'_>, review: &Review) -> bool {
    let has_checked = review.is_own && review.ledger.definition.edition() == Some(Edition::Third);
    has_checked || !case.signed_decisions(&review.ledger).is_empty()
}

impl Trusted {
    pub fn of(case: &Case<'_>) -> Self {
        let mut trusted = Vec::new();
        for review in &case.reviews {
            for (_, ruled) in counting(case, review) {
                let dismissal = Dismissal {
                    ruling: ruled.ruling.clone(),
                    is_signed: is_signed(case, ruled),
                    is_on_same_code: true,
                };
                trusted.extend(ruled.findings.iter().map(|report| (dismissal.clone(), report.clone())));
            }
            let Some(tracking) = review.ledger.definition.tracking.as_ref() else { continue };
            if !vouches_for_inherited(case, review) {
                continue;
            }
            for Inherited { finding, .. } in &tracking.inherited {
                if let Some(ruling) = finding.ruling.clone().filter(|_| finding.status == FindingStatus::Dismissed) {
                    trusted.push((Dismissal { ruling, is_signed: false, is_on_same_code: true }, as_report(finding)));
                }
            }
        }
        trusted.retain(|(dismissal, _)| dismissal.ruling.action == RulingAction::Dismiss);
        trusted.sort_by_key(|(dismissal, _)| !dismissal.is_signed);
        Self(trusted)
    }

    /// The best of the dismissals on which a finding stands, if any counts.
    pub fn dismissal_of(
        &self,
        case: &Case<'_>,
        review: &Review,
        finding: &Finding,
        grounds: &Grounds,
    ) -> Option<Dismissal> {
        if !matches!(grounds.state, FindingState::Dismissed(DismissedBy::Ruling | DismissedBy::Earlier)) {
            return None;
        }
        let records = &review.ledger.state.rulings;
        let is_on_it = |number: usize| records.get(number).is_some_and(|record| record.ids.contains(&finding.id));
        let reopenings = records.iter().enumerate().filter(|(_, record)| record.ruling.action == RulingAction::Reopen);
        let reopened = reopenings.map(|(number, _)| number).rfind(|number| is_on_it(*number));
        let mut own = if grounds.rulings.is_empty() { Vec::new() } else { counting(case, review) };
        own.retain(|(number, _)| is_on_it(*number) && Some(*number) > reopened);
        if let Some((_, ruled)) = own.iter().max_by_key(|(_, ruled)| is_signed(case, ruled)) {
            return Some(Dismissal {
                ruling: ruled.ruling.clone(),
                is_signed: is_signed(case, ruled),
                is_on_same_code: true,
            });
        }
        // A later dismissal that does not count takes nothing from the one that the review began with.
        let inherited = review.inherited(&finding.id).filter(|_| reopened.is_none() && grounds.is_dismissed_earlier)?;
        let wording = as_report(&inherited.finding);
        let (dismissal, _) = self.0.iter().find(|(dismissal, named)| {
            Some(&dismissal.ruling) == inherited.finding.ruling.as_ref()
                && point::is_same_wording(named, &wording)
                && named.severity <= wording.severity
        })?;
        let is_third = review.ledger.definition.edition() == Some(Edition::Third);
        let has_changed = if is_third { inherited.code_changed } else { inherited.line_changed };
        Some(Dismissal { is_on_same_code: !has_changed, ..dismissal.clone() })
    }
}

/// What stands for the code that a point is about: its lines, or else its file, or else the whole subject.
fn code_of(review: &Review, point: &Report) -> String {
    if let Some(code) = point.code.as_ref().filter(|kept| code::is_whole(kept, point.line, point.end_line)) {
        return crate::base::text::one_line(code);
    }
    let files = review.ledger.definition.subject_files().iter();
    let whole = String::from_iter(files.map(|file| file.sha256.as_str()));
    let file = review
        .change()
        .into_iter()
        .flat_map(|change| &change.files)
        .find(|file| Some(&file.path) == point.file.as_ref());
    file.and_then(|file| file.after.clone()).unwrap_or(whole)
}

/// Whether the dismissal of one point covers another: the same words on the same code, at no higher severity.
pub fn covers((ruled_in, dismissed): (&Review, &Report), (review, open): (&Review, &Report)) -> bool {
    point::repeats(open, dismissed)
        && dismissed.severity <= open.severity
        && code_of(ruled_in, dismissed) == code_of(review, open)
}
