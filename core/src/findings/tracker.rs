//! Follows each fault through one review: from what it inherits, by way of each round, to the owner's rulings.

use std::collections::{BTreeMap, BTreeSet};

use super::merge::{Known, NewReport};
use super::tracked::{Stance, Tracked};
use super::tracking::{Follows, Imported, Tracking};
use super::{likeness, merge, tracked};
use crate::api::{Account, Anchor, Finding, FindingStatus, Report, Ruling, RulingAction, Severity, Turn, Verdict};

#[derive(Clone, Default)]
pub struct Tracker {
    /// The review's name, which leads the id of each of its reports.
    name: String,
    follows: Option<Follows>,
    /// `F1` is the first.
    faults: Vec<Tracked>,
    /// Each seat that has answered, in that order.
    seats: Vec<String>,
    is_judged: bool,
}

/// Reports, each with its fault's index or its place in a turn.
type Numbered<'a> = Vec<(usize, &'a Report)>;

/// The index of the fault that an id such as `F3` names.
fn index_of(id: &str) -> Option<usize> {
    id.strip_prefix('F')?.parse::<usize>().ok()?.checked_sub(1)
}

impl Tracker {
    pub fn new(name: &str, tracking: Option<&Tracking>) -> Self {
        let Tracking { follows, inherited, imported } = tracking.cloned().unwrap_or_default();
        let mut tracker = Self { name: name.into(), follows, ..Self::default() };
        for inherited in inherited {
            tracker.faults.push(Tracked { id: tracker.next_id(), inherited: Some(inherited), ..Tracked::default() });
        }
        tracker.import(imported);
        tracker
    }

    fn next_id(&self) -> String {
        format!("F{}", self.faults.len() + 1)
    }

    pub fn knows(&self, id: &str) -> bool {
        index_of(id).is_some_and(|index| index < self.faults.len())
    }

    pub fn is_empty(&self) -> bool {
        self.faults.is_empty()
    }

    fn import(&mut self, imported: Vec<Imported>) {
        let runs = imported.chunk_by(|one, next| one.finding.actor_id == next.finding.actor_id);
        let mut reports = Vec::new();
        for (voice, run) in (1..).zip(runs) {
            for (position, Imported { source, finding }) in run.iter().cloned().enumerate() {
                reports.push(NewReport { source, voice, position, finding, cites: None });
            }
        }
        for (index, report) in self.file(&reports) {
            if let Some(fault) = self.faults.get_mut(index) {
                fault.imports.push(report.finding.clone());
            }
        }
    }

    /// Adds each report to its fault, which may be a new one. Gives them back with their faults' indexes and ids.
    fn file(&mut self, reports: &[NewReport]) -> Vec<(usize, NewReport)> {
        if reports.is_empty() {
            return Vec::new();
        }
        let known =
            |fault: &Tracked| Known { wordings: fault.wordings(), is_dismissed: fault.was(FindingStatus::Dismissed) };
        let mut filed = Vec::new();
        for (known, reports) in merge::merge(&Vec::from_iter(self.faults.iter().map(known)), reports) {
            let index = known.unwrap_or(self.faults.len());
            if known.is_none() {
                let is_on_old_lines = reports.iter().all(|report| self.was_reviewed(&report.finding));
                self.faults.push(Tracked { id: self.next_id(), is_on_old_lines, ..Tracked::default() });
            }
            let Some(fault) = self.faults.get_mut(index) else { continue };
            for mut report in reports {
                report.finding.id = Some(fault.id.clone());
                fault.proofs.extend(report.finding.proof.take().map(|proof| *proof));
                fault.sources.push(report.source.clone());
                fault.reports.push(report.finding.clone());
                filed.push((index, report));
            }
        }
        filed
    }

    /// Whether the last review saw this report's lines as they are now.
    fn was_reviewed(&self, report: &Report) -> bool {
        let Some(follows) = &self.follows else { return false };
        let Some(file) = report.file.as_ref().filter(|_| report.anchor != Some(Anchor::Missing)) else {
            return !follows.has_moved_on;
        };
        let Some(changed) = follows.changed_lines.get(file) else { return true };
        let lines = report.line.map(|line| (line, report.end_line.unwrap_or(line).max(line)));
        lines.is_some_and(|(line, end)| changed.iter().all(|[first, last]| end < *first || line > *last))
    }

    /// Takes the turns that ran together, and what was made out in their unread replies. It gives each finding its id.
    pub fn absorb(&mut self, turns: &mut [Turn], unread: &[(String, Vec<Report>)]) {
        let mut reports = Vec::new();
        for (voice, turn) in (1..).zip(turns.iter()) {
            let repeated = self.repeated_titles(turn);
            for (position, finding) in turn.findings.iter().cloned().enumerate() {
                let source = format!("{}/{}/{}", self.name, turn.round_id, position + 1);
                let cites = self.cited(&finding).or_else(|| repeated.get(&position).copied());
                reports.push(NewReport { source, voice, position, finding, cites });
            }
        }
        for (voice, (attempt, findings)) in (turns.len() + 1..).zip(unread) {
            for (position, finding) in findings.iter().cloned().enumerate() {
                let source = format!("{}/{}.unread-{attempt}/{}", self.name, finding.round_id, position + 1);
                reports.push(NewReport { source, voice, position, finding, cites: None });
            }
        }
        let shown = self.faults.len();
        let filed = self.file(&reports);
        for (voice, turn) in (1..).zip(turns.iter_mut()).filter(|(_, turn)| turn.verdict.is_some()) {
            let own = Vec::from_iter(filed.iter().filter(|(_, report)| report.voice == voice));
            self.take_turn(turn, &own, shown);
        }
        for (index, NewReport { finding, position, .. }) in
            filed.into_iter().filter(|(_, report)| report.finding.unread)
        {
            let holder = (finding.actor_id.clone(), true);
            let is_worse =
                |fault: &&mut Tracked| fault.held_by(&holder).is_none_or(|held| finding.severity < held.severity);
            if let Some(fault) = self.faults.get_mut(index).filter(is_worse) {
                fault.take(holder, Stance::Holds(finding.into(), position));
            }
        }
    }

    /// The fault whose id a report gives. Models also number their own findings, so the rest of it must agree.
    fn cited(&self, report: &Report) -> Option<usize> {
        let index = index_of(report.id.as_ref()?)?;
        let fault = self.faults.get(index)?;
        let known = fault.lead();
        let is_same_place = match likeness::distance(&known, report) {
            Some(lines) => lines == 0,
            None => known.file == report.file && (known.line.is_none() || report.line.is_none()),
        };
        let would_be_hidden = fault.was(FindingStatus::Dismissed)
            && report.severity == Severity::Major
            && known.severity == Severity::Minor;
        (is_same_place && !would_be_hidden).then_some(index)
    }

    /// For a report that its author already holds under that title and no other does, the fault. Its line may be corrected.
    fn repeated_titles(&self, turn: &Turn) -> BTreeMap<usize, usize> {
        let holder = (turn.actor_id.clone(), false);
        let mut by_title = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (index, held) in
            self.faults.iter().enumerate().filter_map(|(index, fault)| Some((index, fault.held_by(&holder)?)))
        {
            by_title.entry(held.title.to_lowercase()).or_default().0.push((index, held));
        }
        for (position, report) in turn.findings.iter().enumerate() {
            by_title.entry(report.title.to_lowercase()).or_default().1.push((position, report));
        }
        let only_pair = |(held, reported): (Numbered<'_>, Numbered<'_>)| {
            let ([(index, held)], [(position, report)]) = (held.as_slice(), reported.as_slice()) else { return None };
            let is_same_file = held.file.as_ref().zip(report.file.as_ref()).is_none_or(|(one, other)| one == other);
            is_same_file.then_some((*position, *index))
        };
        by_title.into_values().filter_map(only_pair).collect()
    }

    /// `shown` is how many faults there were when the seat began.
    fn take_turn(&mut self, turn: &mut Turn, own: &[&(usize, NewReport)], shown: usize) {
        let holder = (turn.actor_id.clone(), false);
        let has_judged = turn.verdict != Some(Verdict::Abstain);
        self.is_judged |= has_judged;
        if !self.seats.contains(&turn.actor_id) {
            self.seats.push(turn.actor_id.clone());
        }
        let mut spoken_of = BTreeSet::new();
        for (index, NewReport { finding, position, .. }) in own {
            let Some(fault) = self.faults.get_mut(*index) else { continue };
            let unread = (turn.actor_id.clone(), true);
            if fault.held_by(&unread).is_some_and(|lost| finding.severity <= lost.severity) {
                fault.stances.remove(&unread);
            }
            // To abstain takes nothing back.
            if has_judged || fault.held_by(&holder).is_none_or(|held| finding.severity <= held.severity) {
                fault.take(holder.clone(), Stance::Holds(finding.clone().into(), *position));
            }
            if let Some(reported) = turn.findings.get_mut(*position) {
                reported.id = Some(fault.id.clone());
            }
            spoken_of.insert(*index);
        }
        let has_moved_on = self.follows.as_ref().is_some_and(|follows| follows.has_moved_on);
        for Account { id, status, why, severity } in turn.earlier.clone() {
            let Some(index) = index_of(&id).filter(|index| *index < shown && spoken_of.insert(*index)) else {
                continue;
            };
            let Some(fault) = self.faults.get_mut(index) else { continue };
            let stance = match status {
                FindingStatus::Open => {
                    let held = fault.held_by(&holder).cloned().unwrap_or_else(|| fault.lead());
                    let severity = severity.map_or(held.severity, |named| named.min(held.severity));
                    let report = Report { severity, unread: false, ..held.by(&turn.round_id, &turn.actor_id) };
                    Stance::Holds(report.into(), turn.findings.len() + index)
                }
                // What has not changed cannot have been fixed.
                FindingStatus::Fixed if has_judged && has_moved_on && fault.inherited.is_some() => Stance::Fixed(why),
                FindingStatus::Withdrawn if has_judged => Stance::Withdrawn(why),
                _ => continue,
            };
            fault.take(holder.clone(), stance);
        }
        // A reply with no `earlier` lists all that its seat holds. One that an earlier review left open needs a word.
        if has_judged && turn.earlier.is_empty() {
            for (_, fault) in self.faults.iter_mut().enumerate().filter(|(index, _)| !spoken_of.contains(index)) {
                if fault.held_by(&holder).is_some() && !fault.was(FindingStatus::Open) {
                    fault.take(holder.clone(), Stance::Withdrawn(Some(format!("it left it out of {}", turn.round_id))));
                }
            }
        }
    }

    pub fn rule(&mut self, id: &str, ruling: &Ruling) {
        if let Some(fault) = index_of(id).and_then(|index| self.faults.get_mut(index)) {
            match ruling.action {
                RulingAction::Answer => fault.answers.push(ruling.clone()),
                _ => fault.ruling = Some(ruling.clone()),
            }
        }
    }

    /// In the order of their ids.
    pub fn findings(&self) -> Vec<Finding> {
        self.faults.iter().map(|fault| fault.view(self.is_judged)).collect()
    }

    /// The reports by which each open finding is held, worst first. `findings` are this tracker's.
    pub fn open_reports(&self, findings: &[Finding]) -> Vec<Report> {
        let mut reports = Vec::new();
        for (fault, finding) in
            self.faults.iter().zip(findings).filter(|(_, finding)| finding.status == FindingStatus::Open)
        {
            let seat_of = |report: &Report| self.seats.iter().position(|seat| *seat == report.actor_id);
            let held =
                fault.held().map(|(report, position)| ((report.unread, seat_of(report), position), report.clone()));
            reports.extend(held);
            if fault.held().all(|(report, _)| report.severity > finding.severity) {
                reports.push(((false, None, 0), tracked::as_report(finding)));
            }
        }
        reports.sort_by_key(|(order, report)| (report.severity, *order));
        reports.into_iter().map(|(_, report)| report).collect()
    }

    /// The critical reports that their authors gave up.
    pub fn withdrawn_reports(&self, findings: &[Finding]) -> Vec<Report> {
        let mut reports = Vec::new();
        for (fault, finding) in self.faults.iter().zip(findings) {
            if !fault.was(FindingStatus::Open) {
                reports.extend(fault.given_up.values().cloned());
            } else if (finding.status, finding.severity) == (FindingStatus::Withdrawn, Severity::Critical) {
                reports.push(tracked::as_report(finding));
            }
        }
        reports
    }

    /// The ids behind a seat's request for changes, if each of them is dismissed or late.
    pub fn harmless_grounds(&self, seat: &str, findings: &[Finding]) -> Option<Vec<String>> {
        let own = |(fault, finding): (&Tracked, _)| {
            let severity =
                fault.held().filter(|(report, _)| report.actor_id == seat).map(|(report, _)| report.severity);
            Some((severity.min()?, finding))
        };
        let mut grounds: Vec<(Severity, &Finding)> = self.faults.iter().zip(findings).filter_map(own).collect();
        // Beside a graver finding, a minor one is not why changes were asked for.
        if grounds.iter().any(|(severity, _)| *severity != Severity::Minor) {
            grounds.retain(|(severity, _)| *severity != Severity::Minor);
        }
        let is_harmless = |finding: &Finding| finding.status == FindingStatus::Dismissed || finding.late;
        let are_harmless = !grounds.is_empty() && grounds.iter().all(|(_, finding)| is_harmless(finding));
        are_harmless.then(|| grounds.iter().map(|(_, finding)| finding.id.clone()).collect())
    }
}
