//! One fault within one review: who holds it, and what that makes its status.

use std::collections::BTreeMap;

use super::tracking::Inherited;
use super::{merge, proofs};
use crate::api::{Anchor, Finding, FindingProof, FindingStatus, ProofEnding, Report, Ruling, RulingAction, Severity};

/// How many reports of a fault a new one is compared with.
pub const WORDINGS: usize = 3;
pub const UNCONFIRMED_FIX: &str = "its line has changed, and no reviewer raised it again or said that it is fixed";
pub const UNACCOUNTED: &str = "no reviewer said what became of it";

/// A seat, and whether this is what was made out in its unread replies.
pub type Holder = (String, bool);

#[derive(Clone)]
pub enum Stance {
    /// With the report's place in its turn.
    Holds(Box<Report>, usize),
    /// These two have the seat's reason.
    Fixed(Option<String>),
    Withdrawn(Option<String>),
}

#[derive(Clone, Default)]
pub struct Tracked {
    pub id: String,
    pub inherited: Option<Inherited>,
    /// Those of this review, a tool's among them.
    pub reports: Vec<Report>,
    pub sources: Vec<String>,
    /// The tools that report it in this review, each with its report.
    pub imports: Vec<Report>,
    /// Each seat's last word.
    pub stances: BTreeMap<Holder, Stance>,
    /// Each critical report that its author no longer holds as critical.
    pub given_up: BTreeMap<String, Report>,
    /// Whether it was first raised on lines that an earlier review had seen.
    pub is_on_old_lines: bool,
    /// The owner's last ruling in this review.
    pub ruling: Option<Ruling>,
    pub answers: Vec<Ruling>,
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

    pub fn held(&self) -> impl Iterator<Item = (&Report, usize)> {
        self.stances.values().filter_map(|stance| match stance {
            Stance::Holds(report, position) => Some((&**report, *position)),
            _ => None,
        })
    }

    pub fn held_by(&self, holder: &Holder) -> Option<&Report> {
        if let Some(Stance::Holds(report, _)) = self.stances.get(holder) { Some(report) } else { None }
    }

    /// Takes a seat's new word, and notes a critical report that it thereby gives up.
    pub fn take(&mut self, holder: Holder, stance: Stance) {
        let is_critical = |report: &&Report| report.severity == Severity::Critical;
        if let Some(report) = self.held_by(&holder).filter(is_critical).cloned() {
            self.given_up.insert(holder.0.clone(), report);
        }
        if matches!(&stance, Stance::Holds(report, _) if is_critical(&&**report)) {
            self.given_up.remove(&holder.0);
        }
        self.stances.insert(holder, stance);
    }

    /// The report that stands for it, at the best place that any report gives.
    pub fn lead(&self) -> Report {
        // What was dismissed stays as it was ruled on, whatever is said of it later.
        if let Some(dismissed) = self.earlier().filter(|_| self.was(FindingStatus::Dismissed) && !self.is_escalated()) {
            return as_report(dismissed);
        }
        let mut held = Vec::from_iter(self.held());
        held.sort_by_cached_key(|(report, position)| merge::precedence(report, *position));
        let earlier = self.earlier().map(as_report);
        let mut current =
            Vec::from_iter(earlier.iter().chain(held.iter().map(|(report, _)| *report)).chain(&self.imports));
        if current.is_empty() {
            current.extend(&self.reports);
        }
        let worst = current.iter().min_by_key(|report| report.severity).map(|report| (*report).clone());
        let worst = worst.unwrap_or_else(|| Report::new(Severity::Minor, String::new()));
        let places = [&worst].into_iter().chain(current.iter().copied());
        let place = places.min_by_key(|report| (report.file.is_none(), report.anchor.unwrap_or(Anchor::Line)));
        Report { id: Some(self.id.clone()), ..place.map_or_else(|| worst.clone(), |place| worst.clone().at(place)) }
    }

    /// The reports that a new one is compared with.
    pub fn wordings(&self) -> Vec<Report> {
        let lead = self.lead();
        let earlier = self.earlier().into_iter().flat_map(|earlier| &earlier.reports);
        // What is said after a dismissal does not widen it.
        let others = earlier.chain(self.reports.iter().filter(|_| !self.was(FindingStatus::Dismissed)));
        let others = others.filter(|report| report.title != lead.title).take(WORDINGS - 1);
        others.map(|report| report.clone().at(&lead)).chain([lead.clone()]).collect()
    }

    /// Whether it is now called critical, and was not before.
    fn is_escalated(&self) -> bool {
        let mut current = self.held().map(|(report, _)| report).chain(&self.imports);
        self.earlier().is_some_and(|earlier| earlier.severity != Severity::Critical)
            && current.any(|report| report.severity == Severity::Critical)
    }

    fn said(&self, reason_of: fn(&Stance) -> Option<&Option<String>>) -> Option<String> {
        let mut given = self.stances.iter().filter_map(|((seat, _), stance)| Some((seat, reason_of(stance)?)));
        given.next().map(|(seat, why)| format!("{seat}: {}", why.as_deref().unwrap_or("it gave no reason")))
    }

    fn was_reopened(&self) -> bool {
        self.earlier()
            .and_then(|earlier| earlier.ruling.as_ref())
            .is_some_and(|ruling| ruling.action == RulingAction::Reopen)
    }

    fn has_withdrawn(&self, seat: &str) -> bool {
        matches!(self.stances.get(&(seat.into(), false)), Some(Stance::Withdrawn(_)))
    }

    /// Its status, and how it came to that. `is_judged` says whether any seat has given this review a verdict.
    ///
    /// A test that reproduced it outweighs what any seat says. Only the owner can overrule one.
    pub fn status(&self, is_judged: bool) -> (FindingStatus, Option<String>) {
        use FindingStatus::{Dismissed, Fixed, Open};
        let (status, why) = self.status_by_word(is_judged);
        let inherited = self.earlier().filter(|earlier| earlier.status == Open && earlier.is_reproduced());
        let endings = inherited.into_iter().flat_map(Finding::proofs).map(|proof| Some(proof.recheck.as_ref()?.ending));
        let endings = Vec::from_iter(endings);
        let still_fails =
            endings.contains(&Some(ProofEnding::Failed)) || self.proofs.iter().any(FindingProof::is_reproduced);
        let passes = inherited.is_some() && endings.iter().all(|ending| *ending == Some(ProofEnding::Passed));
        match status {
            _ if status == Dismissed || self.ruling.is_some() => (status, why),
            Open if still_fails => (Open, why.filter(|why| why != UNACCOUNTED)),
            _ if still_fails => (
                Open,
                Some(format!(
                    "its test fails, so it stays open; {}",
                    why.filter(|why| why != UNCONFIRMED_FIX).as_deref().unwrap_or("its line has changed")
                )),
            ),
            // The owner may have reopened it because its test passes too easily.
            _ if passes && self.was_reopened() => (status, why),
            _ if passes && self.held().next().is_none() => (Fixed, Some("its test passes now".into())),
            Open => (Open, why),
            _ if inherited.is_some() => (Open, Some("its test has not been seen to pass, so it stays open".into())),
            _ => (status, why),
        }
    }

    fn status_by_word(&self, is_judged: bool) -> (FindingStatus, Option<String>) {
        use FindingStatus::{Dismissed, Fixed, Open, Withdrawn};
        if let Some(ruling) = &self.ruling {
            return (if ruling.action == RulingAction::Dismiss { Dismissed } else { Open }, None);
        }
        let is_held = self.held().next().is_some();
        let is_imported = !self.imports.is_empty();
        let withdrawal = self.said(|stance| if let Stance::Withdrawn(why) = stance { Some(why) } else { None });
        let Some(Inherited { finding: earlier, line_changed }) = &self.inherited else {
            return if is_held || withdrawal.is_none() { (Open, None) } else { (Withdrawn, withdrawal) };
        };
        match earlier.status {
            Dismissed if self.is_escalated() => {
                return (
                    Open,
                    Some(format!("it was dismissed as {}, and is now called critical", earlier.severity.name())),
                );
            }
            Dismissed => return (Dismissed, None),
            Open if is_held => return (Open, None),
            Open => {}
            Fixed if is_imported && withdrawal.is_none() => return (Open, None),
            _ if is_held => return (Open, None),
            closed => return (closed, earlier.why.clone()),
        }
        let fix = self.said(|stance| if let Stance::Fixed(why) = stance { Some(why) } else { None });

        if fix.is_some() && !is_imported {
            (Fixed, fix)
        } else if withdrawal.is_some()
            && !self.was_reopened()
            && earlier.seats.iter().all(|seat| self.has_withdrawn(seat))
        {
            (Withdrawn, withdrawal)
        } else if *line_changed && is_judged && !is_imported {
            (Fixed, Some(UNCONFIRMED_FIX.into()))
        } else {
            (Open, Some(UNACCOUNTED.into()))
        }
    }

    /// Who holds it. Of a closed one, who held it last.
    fn seats(&self, status: FindingStatus) -> Vec<String> {
        let earlier = self.earlier().into_iter().flat_map(|earlier| earlier.seats.clone());
        let mut seats = Vec::from_iter(self.held().map(|(report, _)| report.actor_id.clone()));
        match status {
            FindingStatus::Open if !self.was(FindingStatus::Open) && !seats.is_empty() => {}
            FindingStatus::Open if self.ruling.is_none() => {
                seats.extend(earlier.filter(|seat| !self.has_withdrawn(seat)))
            }
            _ => {
                let by_seats = self.reports.iter().filter(|report| !report.round_id.is_empty());
                seats.extend(earlier.chain(by_seats.map(|report| report.actor_id.clone())));
            }
        }
        seats.sort();
        seats.dedup();
        seats
    }

    pub fn view(&self, is_judged: bool) -> Finding {
        let (status, why) = self.status(is_judged);
        let earlier = self.earlier();
        let lead = self.lead();
        let with_earlier = |list: fn(&Finding) -> &Vec<String>| earlier.map(list).cloned().unwrap_or_default();
        let mut imported_from = with_earlier(|earlier| &earlier.imported_from);
        imported_from.extend(self.imports.iter().map(|report| report.actor_id.clone()));
        imported_from.sort();
        imported_from.dedup();
        let mut sources = with_earlier(|earlier| &earlier.sources);
        sources.extend(
            self.sources
                .iter()
                .filter(|source| earlier.is_none_or(|earlier| !earlier.sources.contains(source)))
                .cloned(),
        );
        let earlier_reports = earlier.into_iter().flat_map(|earlier| &earlier.reports);
        let (proof, further_proofs) =
            proofs::telling(&Vec::from_iter(earlier.into_iter().flat_map(Finding::proofs).chain(&self.proofs)));
        Finding {
            status,
            earlier_status: earlier.map(|earlier| earlier.status),
            seats: self.seats(status),
            sources,
            imported_from,
            late: lead.severity == Severity::Minor && earlier.map_or(self.is_on_old_lines, |earlier| earlier.late),
            raised_again: status == FindingStatus::Dismissed && self.was(status) && self.held().next().is_some(),
            why,
            ruling: self.ruling.clone().or_else(|| earlier?.ruling.clone()),
            answers: earlier.into_iter().flat_map(|earlier| &earlier.answers).chain(&self.answers).cloned().collect(),
            proof,
            further_proofs,
            reports: earlier_reports.chain(&self.reports).cloned().collect(),
            ..alone(self.id.clone(), lead)
        }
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
        sources: Vec::new(),
        imported_from: Vec::new(),
        late: false,
        raised_again: false,
        why: None,
        ruling: None,
        answers: Vec::new(),
        proof: None,
        further_proofs: Vec::new(),
        reports: vec![report],
    }
}

/// A finding in the form of a single report, by whoever made its first.
pub fn as_report(finding: &Finding) -> Report {
    let Finding { id, severity, title, detail, file, line, end_line, anchor, code, reports, .. } = finding.clone();
    let first = reports.into_iter().next().unwrap_or_else(|| Report::new(severity, String::new()));
    let anchor = Some(anchor).filter(|anchor| *anchor != Anchor::None || file.is_none());
    Report { id: Some(id), severity, title, detail, file, line, end_line, anchor, code, quote: None, ..first }
}
