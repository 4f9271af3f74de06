//! Carries each finding from an earlier review into a new one, and joins those that several reviews have.

use super::since::Since;
use crate::api::{Anchor, Finding, FindingStatus, Report, RulingAction};
use crate::base::refusal::Result;
use crate::findings::edits::Edits;
use crate::findings::state::{FindingState, FixedBy};
use crate::findings::tracking::{Inherited, Origin};
use crate::findings::{as_report, point};
use crate::review::assess::findings::{Judged, State};

/// A finding on its way, with the edits that [`Inherited::edits`] will refer to.
pub struct Heirloom {
    pub inherited: Inherited,
    edits: Edits,
    /// Whether its dismissal is signed.
    is_signed: bool,
}

/// `points` are those that it is open with.
pub fn carry(one: &Judged<'_>, points: &[Report], since: &mut Since<'_>) -> Result<Heirloom> {
    let mut finding = as_it_counts(one, points);
    let before = finding.clone();
    let earlier = one.review.inherited(&finding.id);
    let (mut edits, is_undone) = edits_since_held(one, since)?;
    let is_fixed = finding.status == FindingStatus::Fixed;
    let is_back = is_fixed && since.find_again(&mut finding)?;
    let had_left = is_fixed && earlier.is_some_and(|earlier| earlier.is_gone);
    if is_back || (is_fixed && is_undone) || (had_left && since.is_touched(&finding)) {
        finding.status = FindingStatus::Open;
        edits.clear();
    }
    let line_changed = !is_back && since.follow(&mut finding)?;
    move_reports(&before, &mut finding, since)?;
    let had_changed = match &one.state {
        State::Dismissed(dismissal) => !dismissal.is_on_same_code,
        _ => one.finding.earlier_status == Some(finding.status) && earlier.is_some_and(|earlier| earlier.code_changed),
    };
    let is_settled = matches!(finding.status, FindingStatus::Dismissed | FindingStatus::Withdrawn);
    let inherited = Inherited {
        line_changed,
        origins: vec![Origin { definition_digest: one.review.ledger.digest.clone(), id: finding.id.clone() }],
        edits: None,
        code_changed: is_settled && (had_changed || since.has_code_changed(&before, &finding)?),
        is_gone: if finding.status == FindingStatus::Open {
            since.has_left_the_change(&before, &finding)?
        } else {
            had_left
        },
        was_scanned_again: false,
        finding,
    };
    let is_signed = matches!(&one.state, State::Dismissed(dismissal) if dismissal.is_signed);
    Ok(Heirloom { inherited, edits: if is_settled { Edits::new() } else { edits }, is_signed })
}

/// With the status that the assessment gives it, and one report for each point.
fn as_it_counts(one: &Judged<'_>, points: &[Report]) -> Finding {
    let mut finding = one.finding.clone();
    finding.reports = point::distinct(&one.finding.reports).into_iter().cloned().collect();
    match (&one.state, points.first()) {
        (State::Open { although, .. }, Some(worst)) => {
            if although.is_some() {
                finding.why = None;
            }
            finding.status = FindingStatus::Open;
            if !point::is_same_wording(worst, &as_report(&finding)) {
                lead_with(&mut finding, worst);
            }
            // The first report of a point has the code as it was then, by which a fix that is undone is told.
            let first_of = |point: &Report| {
                let first = one.finding.reports.iter().find(|report| point::is_same_point(report, point));
                first.map_or_else(|| point.clone(), |first| Report { severity: point.severity, ..first.clone() })
            };
            finding.reports = points.iter().map(first_of).collect();
        }
        (State::Dismissed(dismissal), _) => {
            finding.status = FindingStatus::Dismissed;
            finding.ruling = Some(dismissal.ruling.clone());
            finding.why = None;
            let lead = as_report(&finding);
            finding.reports.retain(|report| point::is_same_wording(report, &lead));
            if finding.reports.is_empty() {
                finding.reports.push(lead);
            }
        }
        (State::Elsewhere, _) => {
            finding.status = FindingStatus::Open;
            finding.elsewhere = true;
        }
        (State::Open { .. } | State::Closed(_), _) => {}
    }
    finding
}

fn lead_with(finding: &mut Finding, report: &Report) {
    finding.severity = report.severity;
    finding.title.clone_from(&report.title);
    finding.detail.clone_from(&report.detail);
    if report.file.is_some() {
        finding.file.clone_from(&report.file);
        finding.line = report.line;
        finding.end_line = report.end_line;
        finding.code.clone_from(&report.code);
        finding.anchor = report.anchor.unwrap_or(Anchor::None);
    }
}

/// Of a fixed finding, only the edits that fixed it. Also gives whether one of the earlier ones is undone.
fn edits_since_held(one: &Judged<'_>, since: &mut Since<'_>) -> Result<(Edits, bool)> {
    let mut earlier = one.review.edits_of(one.finding, one.grounds);
    // An older record closed it on a guess, when its own diff was made. A seat may now confirm that.
    if matches!(one.grounds.state, FindingState::Fixed(FixedBy::EditedLine)) {
        earlier = since.guessed_fix(one.review.ledger.definition.follows(), one.finding);
    }
    let (mut edits, restored) = since.follow_edits(&earlier)?;
    if !matches!(one.state, State::Closed(_)) {
        for (path, new) in &since.edits {
            edits.entry(path.clone()).or_default().extend(new.iter().cloned());
        }
    }
    // To put old code back is no edit.
    for (path, places) in &restored {
        if let Some(own) = edits.get_mut(path) {
            own.retain(|edit| !places.iter().any(|place| edit.touches(*place)));
        }
    }
    edits.retain(|_, own| !own.is_empty());
    Ok((edits, !restored.is_empty()))
}

/// Its reports go along, so that each can be told again on the lines that it now has.
fn move_reports(before: &Finding, finding: &mut Finding, since: &mut Since<'_>) -> Result<()> {
    let lead = as_report(before);
    for report in &mut finding.reports {
        let length = report.end_line.zip(report.line).map(|(end, start)| end.saturating_sub(start));
        if report.file == before.file && (report.line == before.line || point::is_same_wording(report, &lead)) {
            report.file.clone_from(&finding.file);
            report.line = finding.line;
        } else if let Some((path, line)) = report.file.as_ref().zip(report.line) {
            report.line = Some(since.moved(path, line)?);
        }
        report.end_line = report.line.zip(length).map(|(line, length)| line.saturating_add(length));
    }
    Ok(())
}

#[derive(Default)]
pub struct Heritage(Vec<Heirloom>);

impl Heritage {
    pub fn push(&mut self, heirloom: Heirloom) {
        self.0.push(heirloom);
    }

    /// Adds a finding of another review, to the one that makes the same point if there is one.
    pub fn join(&mut self, other: Heirloom) {
        let lead = as_report(&other.inherited.finding);
        let is_same = |known: &&mut Heirloom| {
            let known = as_report(&known.inherited.finding);
            point::is_same_point(&known, &lead) && known.file == lead.file
        };
        let Some(known) = self.0.iter_mut().find(is_same) else { return self.0.push(other) };
        let mut origins = std::mem::take(&mut known.inherited.origins);
        origins.extend(other.inherited.origins.clone());
        let is_open = |heirloom: &Heirloom| heirloom.inherited.finding.status == FindingStatus::Open;
        if is_open(known) && is_open(&other) {
            known.add(other);
        } else if other.weight() > known.weight() {
            *known = other;
        }
        known.inherited.origins = origins;
    }

    /// Gives each finding its id. Findings with the same edits share them.
    pub fn finish(self) -> (Vec<Inherited>, Vec<Edits>) {
        let mut all = Vec::new();
        let mut shared: Vec<Edits> = Vec::new();
        for (number, Heirloom { mut inherited, edits, .. }) in (1..).zip(self.0) {
            inherited.finding.id = format!("F{number}");
            for report in &mut inherited.finding.reports {
                report.id = Some(inherited.finding.id.clone());
            }
            if !edits.is_empty() {
                let index = shared.iter().position(|known| *known == edits).unwrap_or(shared.len());
                if index == shared.len() {
                    shared.push(edits);
                }
                inherited.edits = Some(index);
            }
            all.push(inherited);
        }
        (all, shared)
    }
}

impl Heirloom {
    /// Of two forms of one finding, an open one stands before any other, and then the dismissal that reaches furthest.
    fn weight(&self) -> impl Ord {
        let Inherited { finding, code_changed, .. } = &self.inherited;
        let is = |status| finding.status == status;
        let at = finding.ruling.as_ref().map(|ruling| ruling.at.clone());
        (is(FindingStatus::Open), is(FindingStatus::Dismissed), !code_changed, self.is_signed, at)
    }

    /// Both are open. It is fixed or gone only as far as it is so for both.
    fn add(&mut self, other: Self) {
        self.edits.retain(|path, _| other.edits.contains_key(path));
        self.inherited.is_gone &= other.inherited.is_gone;
        self.inherited.line_changed &= other.inherited.line_changed;
        let own = &mut self.inherited.finding;
        let other = other.inherited.finding;
        own.severity = own.severity.min(other.severity);
        own.late &= other.late;
        own.elsewhere &= other.elsewhere;
        if other.ruling.as_ref().is_some_and(|ruling| ruling.action == RulingAction::Reopen) {
            own.ruling.clone_from(&other.ruling);
        }
        let proofs = Vec::from_iter(
            own.proofs().chain(other.proofs().filter(|proof| !own.proofs().any(|known| known.test == proof.test))),
        );
        (own.proof, own.further_proofs) = crate::findings::proofs::telling(&proofs);
        for (list, more) in [(&mut own.seats, other.seats), (&mut own.imported_from, other.imported_from)] {
            list.extend(more);
            list.sort();
            list.dedup();
        }
        let sources = Vec::from_iter(other.sources.into_iter().filter(|source| !own.sources.contains(source)));
        own.sources.extend(sources);
        own.reports = point::distinct(own.reports.iter().chain(&other.reports)).into_iter().cloned().collect();
    }
}
