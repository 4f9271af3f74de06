//! One fault within one review: its reports, who holds it, and what people have ruled.

use std::collections::BTreeMap;

use super::edits::Edits;
use super::state::{Edition, FindingState};
use super::tracking::Inherited;
use super::{merge, point, proofs};
use crate::api::{Anchor, Dispute, Finding, FindingProof, FindingStatus, Report, Ruling, RulingAction, Severity};

/// How many reports of a fault a new one is compared with.
const WORDINGS: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    pub seat: String,
    /// Whether this is what was made out in the seat's unread replies.
    pub is_unread: bool,
}

impl Holder {
    pub fn seat(seat: &str) -> Self {
        Self { seat: seat.into(), is_unread: false }
    }

    pub fn of(report: &Report) -> Self {
        Self { seat: report.actor_id.clone(), is_unread: report.unread }
    }
}

#[derive(Clone)]
pub enum Stance {
    /// With the report's place in its turn.
    Holds(Box<Report>, usize),
    /// With the seat's reason, and the edits that it points at.
    Fixed(Option<String>, Edits),
    /// The seat calls it fixed, and no code has changed where it points.
    ClaimsFixed,
    /// With the seat's reason.
    Withdrawn(Option<String>),
    /// In the second edition: the seat held it, and said nothing of it in this round.
    LeftOut(String),
}

#[derive(Clone, Default)]
pub struct Tracked {
    pub id: String,
    pub edition: Edition,
    /// The feature `proof-rules-2`.
    pub leads_with_proof: bool,
    pub inherited: Option<Inherited>,
    /// Those of this review, a tool's among them, each with its id.
    pub reports: Vec<(Option<String>, Report)>,
    /// The tools that report it in this review, each with its report.
    pub imports: Vec<Report>,
    /// Each seat's last word.
    pub stances: BTreeMap<Holder, Stance>,
    /// Whether it was first raised on lines that an earlier review had seen.
    pub is_on_old_lines: bool,
    /// The dismissals and reopenings of this review, oldest first.
    pub rulings: Vec<Ruling>,
    /// The wording that was dismissed in this review.
    pub ruled_on: Option<Report>,
    /// The finding that it was listed under, until that one was dismissed.
    pub split_from: Option<String>,
    pub answers: Vec<Ruling>,
    /// The seats that took it up in this review only after they had been shown it.
    pub agreed: Vec<String>,
    pub dispute: Option<Dispute>,
    pub same_as: Option<String>,
    /// The tests that this review's reports came with.
    pub proofs: Vec<FindingProof>,
}

impl Tracked {
    pub fn earlier(&self) -> Option<&Finding> {
        self.inherited.as_ref().map(|inherited| &inherited.finding)
    }

    pub fn was(&self, status: FindingStatus) -> bool {
        self.earlier().is_some_and(|earlier| earlier.status == status)
    }

    /// As earlier reviews had it, unless they had closed it and it is raised anew. It then starts afresh, under its id.
    fn continued(&self) -> Option<&Finding> {
        let was_closed = self.was(FindingStatus::Fixed) || self.was(FindingStatus::Withdrawn);
        let starts_afresh = self.edition == Edition::Third && was_closed && self.is_held();
        if starts_afresh { None } else { self.earlier() }
    }

    pub fn held(&self) -> impl Iterator<Item = (&Report, usize)> {
        self.stances.values().filter_map(|stance| match stance {
            Stance::Holds(report, position) => Some((&**report, *position)),
            _ => None,
        })
    }

    pub fn is_held(&self) -> bool {
        self.held().next().is_some()
    }

    pub fn held_by(&self, holder: &Holder) -> Option<&Report> {
        if let Some(Stance::Holds(report, _)) = self.stances.get(holder) { Some(report) } else { None }
    }

    pub fn has_withdrawn(&self, seat: &str) -> bool {
        matches!(self.stances.get(&Holder::seat(seat)), Some(Stance::Withdrawn(_) | Stance::LeftOut(_)))
    }

    /// What the seats hold of it, and what tools report, in this review.
    pub fn raised(&self) -> impl Iterator<Item = &Report> {
        self.held().map(|(report, _)| report).chain(&self.imports)
    }

    fn own_reports(&self) -> impl Iterator<Item = &Report> {
        self.reports.iter().map(|(_, report)| report)
    }

    /// The report that stands for it, at the best place that any report gives.
    pub fn lead(&self) -> Report {
        // What was dismissed stays as it was ruled on, whatever is said of it later.
        if let Some(ruled_on) = &self.ruled_on {
            return ruled_on.clone();
        }
        if let Some(earlier) = self.earlier().filter(|earlier| earlier.status == FindingStatus::Dismissed)
            && !self.is_escalated(earlier)
        {
            return as_report(earlier);
        }
        let mut held = Vec::from_iter(self.held());
        held.sort_by_cached_key(|(report, position)| merge::precedence(report, *position));
        let earlier = self.continued().map(as_report);
        let mut current = Vec::from_iter(&earlier);
        current.extend(held.iter().map(|(report, _)| *report));
        current.extend(&self.imports);
        if current.is_empty() {
            current.extend(self.own_reports());
        }
        let Some(worst) = current.iter().copied().min_by_key(|report| report.severity) else {
            return Report::new(Severity::Minor, String::new());
        };
        let proofs = Vec::from_iter(self.proofs.iter().chain(self.continued().into_iter().flat_map(Finding::proofs)));
        let is_reproduced = |report: &&Report| {
            proofs.iter().any(|proof| proof.is_reproduced() && proof.claim.as_ref() == Some(&report.title))
        };
        let reproduced = current.iter().copied().filter(is_reproduced).min_by_key(|report| report.severity);
        let severity = worst.severity;
        let worst = reproduced.filter(|_| self.leads_with_proof).unwrap_or(worst);
        // A dismissal names a wording at a place, so that place must not be another point's.
        if self.edition == Edition::Third {
            current.retain(|report| worst.file.is_none() || point::is_same_point(report, worst));
        }
        let places = [worst].into_iter().chain(current);
        let place = places.min_by_key(|report| (report.file.is_none(), report.anchor.unwrap_or(Anchor::Line)));
        Report { id: Some(self.id.clone()), severity, ..worst.clone().at(place.unwrap_or(worst)) }
    }

    fn is_escalated(&self, earlier: &Finding) -> bool {
        let counts = |report: &&Report| self.edition == Edition::Third || report.severity == Severity::Critical;
        self.raised().filter(counts).any(|report| report.severity < earlier.severity)
    }

    /// Each different thing that has been said under its id and not taken back, the leading one first.
    pub fn points(&self) -> Vec<Report> {
        let lead = self.lead();
        let mut reports = vec![&lead];
        reports.extend(self.raised());
        let earlier = self.continued().into_iter().flat_map(|earlier| &earlier.reports);
        // A seat's later word on the same point has replaced its earlier one, also where it gave another line.
        let is_replaced = |report: &Report| {
            let held = self.held_by(&Holder::of(report));
            held.is_some_and(|held| point::is_same_wording(held, report)) || self.has_withdrawn(&report.actor_id)
        };
        reports.extend(self.own_reports().filter(|report| !is_replaced(report)));
        // A record of the second edition left its earlier reports at the lines that they had then.
        let is_stale = |report: &Report| self.edition == Edition::Second && point::is_same_wording(report, &lead);
        reports.extend(earlier.filter(|report| !is_replaced(report) && !is_stale(report)));
        point::distinct(reports).into_iter().cloned().collect()
    }

    /// The reports that a new one is compared with for likeness.
    pub fn wordings(&self) -> Vec<Report> {
        let lead = self.lead();
        let mut others = Vec::from_iter(self.earlier().into_iter().flat_map(|earlier| &earlier.reports));
        // What is said after a dismissal does not widen it.
        if !self.was(FindingStatus::Dismissed) {
            others.extend(self.own_reports());
        }
        let others = others.into_iter().filter(|report| report.title != lead.title).take(WORDINGS - 1);
        others.map(|report| report.clone().at(&lead)).chain([lead.clone()]).collect()
    }

    /// Who holds it. Of a closed one, who held it last.
    fn seats(&self, status: FindingStatus) -> Vec<String> {
        let earlier = self.earlier().into_iter().flat_map(|earlier| earlier.seats.clone());
        let mut seats = Vec::from_iter(self.held().map(|(report, _)| report.actor_id.clone()));
        match status {
            FindingStatus::Open if !self.was(FindingStatus::Open) && !seats.is_empty() => {}
            FindingStatus::Open if self.rulings.is_empty() => {
                seats.extend(earlier.filter(|seat| !self.has_withdrawn(seat)));
            }
            _ => {
                let by_seats = self.own_reports().filter(|report| !report.is_imported());
                seats.extend(earlier.chain(by_seats.map(|report| report.actor_id.clone())));
            }
        }
        seats.sort();
        seats.dedup();
        seats
    }

    /// Whether a seat holds it, held it when this review began, or has reported it in another turn than this.
    pub fn is_known_to(&self, seat: &str, round_id: &str) -> bool {
        let held_earlier = self.continued().is_some_and(|earlier| earlier.seats.iter().any(|known| known == seat));
        let has_reported = self.own_reports().any(|report| report.actor_id == seat && report.round_id != round_id);
        held_earlier || has_reported || self.held_by(&Holder::seat(seat)).is_some()
    }

    /// Those of `seats` that did not find it on their own.
    fn agreeing(&self, seats: &[String]) -> Vec<String> {
        let earlier = self.continued().map_or(&[][..], |earlier| &earlier.agreed);
        seats.iter().filter(|seat| self.agreed.contains(seat) || earlier.contains(seat)).cloned().collect()
    }

    /// An earlier review's refutation lapses once the finding's line is edited, or its seat holds the finding itself.
    fn standing_dispute(&self, seats: &[String]) -> Option<Dispute> {
        let is_unchanged = self.inherited.as_ref().is_some_and(|inherited| !inherited.line_changed);
        let earlier = self.continued().filter(|_| is_unchanged).and_then(|earlier| earlier.dispute.clone());
        self.dispute.clone().or(earlier).filter(|dispute| !seats.contains(&dispute.by))
    }

    /// Whether only tools report it, and each of them on something that the change does not touch.
    fn is_elsewhere(&self, seats: &[String]) -> bool {
        let is_elsewhere = match self.earlier() {
            Some(earlier) if self.imports.is_empty() => earlier.elsewhere,
            Some(earlier) if earlier.status == FindingStatus::Open && !earlier.elsewhere => false,
            _ => !self.imports.is_empty() && self.imports.iter().all(|report| report.elsewhere),
        };
        is_elsewhere
            && seats.is_empty()
            && self.rulings.last().is_none_or(|ruling| ruling.action != RulingAction::Reopen)
    }

    pub fn view(&self, state: &FindingState) -> Finding {
        let mut finding = alone(self.id.clone(), self.lead());
        finding.status = state.status();
        finding.why = state.why();
        finding.seats = self.seats(finding.status);
        finding.agreed = self.agreeing(&finding.seats);
        finding.dispute = self.standing_dispute(&finding.seats);
        finding.same_as.clone_from(&self.same_as);
        finding.elsewhere = self.is_elsewhere(&finding.seats);
        finding.late =
            finding.severity == Severity::Minor && self.earlier().map_or(self.is_on_old_lines, |earlier| earlier.late);
        finding.earlier_status = self.earlier().map(|earlier| earlier.status);
        finding.raised_again = finding.status == FindingStatus::Dismissed && self.was(finding.status) && self.is_held();
        finding.reports.clear();
        let mut tests = Vec::new();
        if let Some(earlier) = self.earlier() {
            finding.sources.clone_from(&earlier.sources);
            finding.answers.clone_from(&earlier.answers);
        }
        if let Some(earlier) = self.continued() {
            finding.imported_from.clone_from(&earlier.imported_from);
            finding.ruling.clone_from(&earlier.ruling);
            finding.reports.clone_from(&earlier.reports);
            tests.extend(earlier.proofs());
        }
        for (source, report) in &self.reports {
            finding.reports.push(report.clone());
            if let Some(source) =
                source.as_ref().filter(|source| self.earlier().is_none_or(|earlier| !earlier.sources.contains(source)))
            {
                finding.sources.push(source.clone());
            }
        }
        finding.imported_from.extend(self.imports.iter().map(|report| report.actor_id.clone()));
        finding.imported_from.sort();
        finding.imported_from.dedup();
        finding.answers.extend(self.answers.iter().cloned());
        if let Some(ruling) = self.rulings.last() {
            finding.ruling = Some(ruling.clone());
        }
        tests.extend(&self.proofs);
        (finding.proof, finding.further_proofs) = proofs::telling(&tests);
        if self.leads_with_proof {
            proofs::lead_with(&mut finding, &tests);
        }
        finding
    }
}

/// An open finding that is one report and no more.
pub fn alone(id: String, report: Report) -> Finding {
    let Report { severity, title, detail, file, line, end_line, anchor, code, actor_id, .. } = report.clone();
    Finding {
        id,
        status: FindingStatus::Open,
        earlier_status: None,
        severity,
        title,
        detail,
        file,
        line,
        end_line,
        anchor: anchor.unwrap_or(Anchor::None),
        code,
        seats: vec![actor_id],
        agreed: Vec::new(),
        dispute: None,
        same_as: None,
        resembles: None,
        sources: Vec::new(),
        imported_from: Vec::new(),
        late: false,
        elsewhere: false,
        counts_as_open: None,
        raised_again: false,
        why: None,
        ruling: None,
        answers: Vec::new(),
        proof: None,
        further_proofs: Vec::new(),
        other_proofs: Vec::new(),
        reports: vec![report],
    }
}

/// A finding in the form of a single report, by whoever made its first.
pub fn as_report(finding: &Finding) -> Report {
    let Finding { id, severity, title, detail, file, line, end_line, anchor, code, reports, .. } = finding.clone();
    let rule = reports.iter().find(|report| report.title == title).and_then(|report| report.rule.clone());
    let first = reports.into_iter().next().unwrap_or_else(|| Report::new(severity, String::new()));
    let anchor = Some(anchor).filter(|anchor| *anchor != Anchor::None || file.is_none());
    Report { id: Some(id), severity, title, detail, file, line, end_line, anchor, code, quote: None, rule, ..first }
}
