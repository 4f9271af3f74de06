//! A review's summary, with each finding as it counts today.

use super::facts::{Case, Review};
use super::findings::{Judged, State};
use super::reviewers;
use crate::api::{FindingStatus, ObstacleEffect, ObstacleKind, Outcome, ShortfallKind, Summary};
use crate::dialogue::rules::summary::{progress, summarize};
use crate::findings::state::Edition;
use crate::findings::{as_report, ranked};

/// An older record keeps the statuses and the outcome that it always had, and only says which findings count as open.
pub fn summary(case: &Case<'_>, judged: &[Judged<'_>], review: &Review) -> Summary {
    let mut summary = summarize(&review.ledger);
    let is_current = review.ledger.definition.edition() == Some(Edition::Third);
    let own = judged.iter().filter(|one| one.review.tip == review.tip);
    let own = std::collections::BTreeMap::from_iter(own.map(|one| (&one.finding.id, &one.state)));
    for finding in &mut summary.findings {
        match own.get(&finding.id) {
            Some(State::Open { although: Some(why), .. }) => {
                finding.counts_as_open = Some(why.clone());
                if is_current {
                    finding.status = FindingStatus::Open;
                    summary.open_findings.push(as_report(finding));
                }
            }
            Some(State::Dismissed(dismissal)) if is_current && finding.status == FindingStatus::Open => {
                finding.status = FindingStatus::Dismissed;
                finding.ruling = Some(dismissal.ruling.clone());
                finding.why = None;
                summary.open_findings.retain(|report| report.id.as_ref() != Some(&finding.id));
            }
            _ => {}
        }
    }
    summary.open_findings.sort_by_key(|report| report.severity);
    summary.findings = ranked(std::mem::take(&mut summary.findings));
    if is_current && summary.outcome.is_some() {
        summary.progress = summary.progress.map(|known| progress(&known.since, &summary.findings));
        let asking = super::seats::still_asking(review, judged);
        summary.shortfalls.retain(|shortfall| {
            shortfall.kind != ShortfallKind::Overruled || !shortfall.actor_ids.iter().any(|seat| asking.contains(seat))
        });
        let outcome = Some(outcome(case, judged, review));
        summary.consensus &= summary.outcome == outcome;
        summary.outcome = outcome;
    }
    summary
}

/// The standing, less what is about a person's decision or about later work.
fn outcome(case: &Case<'_>, judged: &[Judged<'_>], review: &Review) -> Outcome {
    let assessment = reviewers::weigh(case, judged, review, super::Gate::Reviewers, Vec::new());
    let is_beside_the_point = |kind| matches!(kind, ObstacleKind::Rejected | ObstacleKind::Superseded);
    let effects = assessment
        .obstacles
        .iter()
        .filter(|obstacle| !is_beside_the_point(obstacle.kind))
        .map(|obstacle| obstacle.effect);
    let has_earned =
        super::seats::earned(review, &summarize(&review.ledger), &super::seats::still_asking(review, judged)).is_some();
    match effects.min() {
        Some(ObstacleEffect::Blocks) => Outcome::Changes,
        Some(ObstacleEffect::Notes) | None if has_earned => Outcome::Approve,
        _ => Outcome::Inconclusive,
    }
}
