//! Follows each fault through one review: from what it inherits, by way of each round, to the owner's rulings.

use std::collections::{BTreeMap, BTreeSet};

use super::edits::Edits;
use super::merge::{self, Known, NewReport};
use super::state::{Edition, FindingState};
use super::tracked::{self, Holder, Stance, Tracked};
use super::tracking::{Follows, Imported, Tracking};
use super::{likeness, point, pointer};
use crate::api::{
    Account, Anchor, Dispute, Duty, Finding, FindingStatus, Report, Ruling, RulingAction, Severity, Turn, Verdict,
};

#[derive(Clone, Default)]
pub struct Tracker {
    /// The review's name, which leads the id of each of its reports.
    name: String,
    edition: Edition,
    leads_with_proof: bool,
    follows: Option<Follows>,
    edits: Vec<Edits>,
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
    pub fn new(name: &str, edition: Edition, tracking: Option<&Tracking>) -> Self {
        let Tracking { follows, inherited, edits, imported, .. } = tracking.cloned().unwrap_or_default();
        let mut tracker = Self { name: name.into(), edition, follows, edits, ..Self::default() };
        for inherited in inherited {
            tracker.add(Tracked { inherited: Some(inherited), ..Tracked::default() });
        }
        tracker.import(imported);
        tracker
    }

    pub fn leading_with_proofs(mut self, is_on: bool) -> Self {
        self.leads_with_proof = is_on;
        for fault in &mut self.faults {
            fault.leads_with_proof = is_on;
        }
        self
    }

    fn add(&mut self, fault: Tracked) {
        let id = format!("F{}", self.faults.len() + 1);
        self.faults
            .push(Tracked { edition: self.edition, leads_with_proof: self.leads_with_proof, ..fault }.with_id(id));
    }

    pub fn knows(&self, id: &str) -> bool {
        index_of(id).is_some_and(|index| index < self.faults.len())
    }

    pub fn file_of(&self, id: &str) -> Option<String> {
        self.faults.get(index_of(id)?)?.lead().file
    }

    pub fn is_empty(&self) -> bool {
        self.faults.is_empty()
    }

    fn import(&mut self, imported: Vec<Imported>) {
        let runs = imported.chunk_by(|one, next| one.finding.actor_id == next.finding.actor_id);
        let mut reports = Vec::new();
        for (voice, run) in (1..).zip(runs) {
            for (position, Imported { source, finding }) in run.iter().cloned().enumerate() {
                reports.push(NewReport::new(source, voice, position, finding));
            }
        }
        for (index, report) in self.file(reports) {
            if let Some(fault) = self.faults.get_mut(index) {
                fault.imports.push(report.finding);
            }
        }
    }

    /// Adds each report to its fault, which may be a new one. Gives them back with their faults' indexes and ids.
    fn file(&mut self, mut reports: Vec<NewReport>) -> Vec<(usize, NewReport)> {
        if reports.is_empty() {
            return Vec::new();
        }
        let known = Vec::from_iter(self.faults.iter().map(|fault| self.as_known(fault)));
        if self.edition == Edition::Third {
            self.cite_repeats(&mut reports);
        }
        let mut filed = Vec::new();
        for (known, reports) in merge::merge(&known, &reports) {
            let index = known.unwrap_or(self.faults.len());
            if known.is_none() {
                let is_on_old_lines = reports.iter().all(|report| self.was_reviewed(&report.finding));
                self.add(Tracked { is_on_old_lines, ..Tracked::default() });
            }
            let Some(fault) = self.faults.get_mut(index) else { continue };
            for mut report in reports {
                report.finding.id = Some(fault.id.clone());
                if let Some(mut proof) = report.finding.proof.take() {
                    if self.edition == Edition::Third {
                        proof.claim = Some(report.finding.title.clone());
                    }
                    fault.proofs.push(*proof);
                }
                fault.reports.push((Some(report.source.clone()), report.finding.clone()));
                filed.push((index, report));
            }
        }
        filed
    }

    fn as_known(&self, fault: &Tracked) -> Known {
        match (fault.was(FindingStatus::Dismissed), self.edition) {
            (false, _) => Known::Open(fault.wordings()),
            (true, Edition::Second) => Known::Dismissed(fault.wordings()),
            (true, Edition::Third) => Known::Sealed,
        }
    }

    /// A report that repeats a known point is of that finding, whatever id it gives. No other joins a dismissed one.
    fn cite_repeats(&self, reports: &mut [NewReport]) {
        let key = |report: &Report| (report.file.clone(), report.rule.clone(), point::wording(&report.title));
        let mut by_words = BTreeMap::<_, Vec<_>>::new();
        for (index, fault) in self.faults.iter().enumerate() {
            for known in fault.points() {
                by_words.entry(key(&known)).or_default().push((index, known));
            }
        }
        for report in reports {
            let mut known = by_words.get(&key(&report.finding)).into_iter().flatten();
            let repeated = known.find(|(_, known)| point::repeats(&report.finding, known));
            let cited = report.cites.and_then(|index| self.faults.get(index));
            if let Some((index, _)) = repeated {
                report.cites = Some(*index);
            } else if cited.is_some_and(|fault| fault.was(FindingStatus::Dismissed)) {
                report.cites = None;
            }
        }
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
            let closed = self.closed_by(turn);
            for (position, finding) in turn.findings.iter().cloned().enumerate() {
                let source = format!("{}/{}/{}", self.name, turn.round_id, position + 1);
                let cites = self.cited(&finding).or_else(|| repeated.get(&position).copied());
                reports.push(NewReport {
                    cites,
                    is_not: closed.clone(),
                    ..NewReport::new(source, voice, position, finding)
                });
            }
        }
        for (voice, (attempt, findings)) in (turns.len() + 1..).zip(unread) {
            for (position, finding) in findings.iter().cloned().enumerate() {
                let source = format!("{}/{}.unread-{attempt}/{}", self.name, finding.round_id, position + 1);
                reports.push(NewReport::new(source, voice, position, finding));
            }
        }
        let shown = self.faults.len();
        let filed = self.file(reports);
        for (voice, turn) in (1..).zip(turns.iter_mut()).filter(|(_, turn)| turn.verdict.is_some()) {
            let own = Vec::from_iter(filed.iter().filter(|(_, report)| report.voice == voice));
            self.take_turn(turn, &own, shown);
        }
        for (index, NewReport { finding, position, .. }) in filed {
            let Some(fault) = self.faults.get_mut(index).filter(|_| finding.unread) else { continue };
            let holder = Holder::of(&finding);
            if fault.held_by(&holder).is_none_or(|held| finding.severity < held.severity) {
                fault.stances.insert(holder, Stance::Holds(finding.into(), position));
            }
        }
    }

    /// The faults that a turn calls fixed or withdrawn. Its new reports are of others, however like their words are.
    fn closed_by(&self, turn: &Turn) -> Vec<usize> {
        if self.edition == Edition::Second {
            return Vec::new();
        }
        let closing = turn.earlier.iter().filter(|account| account.status != FindingStatus::Open);
        closing.filter_map(|account| index_of(&account.id)).collect()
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
        let holder = Holder::seat(&turn.actor_id);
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
        let holder = Holder::seat(&turn.actor_id);
        let has_judged = turn.verdict != Some(Verdict::Abstain);
        self.is_judged |= has_judged;
        if !self.seats.contains(&turn.actor_id) {
            self.seats.push(turn.actor_id.clone());
        }
        self.note_agreement(turn, own, shown);
        let mut spoken_of = BTreeSet::new();
        for (index, NewReport { finding, position, .. }) in own {
            let Some(fault) = self.faults.get_mut(*index) else { continue };
            let unread = Holder { is_unread: true, ..holder.clone() };
            if fault.held_by(&unread).is_some_and(|lost| finding.severity <= lost.severity) {
                fault.stances.remove(&unread);
            }
            // To abstain takes nothing back, and nor does a milder report of something else, or one in another part.
            let may_soften = |held| {
                has_judged
                    && turn.duty.is_none()
                    && (self.edition == Edition::Second || point::is_same_wording(held, finding))
            };
            if fault.held_by(&holder).is_none_or(|held| finding.severity <= held.severity || may_soften(held)) {
                fault.stances.insert(holder.clone(), Stance::Holds(finding.clone().into(), *position));
            }
            if let Some(reported) = turn.findings.get_mut(*position) {
                reported.id = Some(fault.id.clone());
            }
            spoken_of.insert(*index);
        }
        for account in &turn.earlier {
            let Some(index) = index_of(&account.id).filter(|index| *index < shown && spoken_of.insert(*index)) else {
                continue;
            };
            let stance = self.faults.get(index).and_then(|fault| self.stance_of(account, turn, fault, index));
            if let Some((fault, stance)) = self.faults.get_mut(index).zip(stance) {
                fault.stances.insert(holder.clone(), stance);
            }
            self.note_dispute(account, turn, index);
        }
        // Then, a reply with no `earlier` listed all that its seat held, but for what an earlier review had left open.
        if self.edition == Edition::Second && has_judged && turn.earlier.is_empty() {
            for (index, fault) in self.faults.iter_mut().enumerate() {
                if !spoken_of.contains(&index) && fault.held_by(&holder).is_some() && !fault.was(FindingStatus::Open) {
                    fault.stances.insert(holder.clone(), Stance::LeftOut(turn.round_id.clone()));
                }
            }
        }
    }

    /// Marks each fault that a seat takes up only now that it has been shown it. A tool's result is there to be confirmed.
    fn note_agreement(&mut self, turn: &Turn, own: &[&(usize, NewReport)], shown: usize) {
        let upheld = turn.earlier.iter().filter(|account| account.status == FindingStatus::Open);
        let mut taken_up = Vec::from_iter(upheld.filter_map(|account| index_of(&account.id)));
        // The turn between the parts is shown no other seat's finding.
        if turn.duty != Some(Duty::Between) {
            taken_up.extend(own.iter().map(|(index, _)| *index));
        }
        for index in taken_up.into_iter().filter(|index| *index < shown) {
            let Some(fault) = self.faults.get_mut(index) else { continue };
            let is_listed = fault.was(FindingStatus::Open) || (fault.inherited.is_none() && fault.is_held());
            if is_listed && fault.imports.is_empty() && !fault.is_known_to(&turn.actor_id, &turn.round_id) {
                fault.agreed.push(turn.actor_id.clone());
            }
        }
    }

    /// Keeps what a check says against a finding, and what its holder answers.
    fn note_dispute(&mut self, account: &Account, turn: &Turn, index: usize) {
        let same_as = account.same_as.clone().filter(|other| *other != account.id && self.knows(other));
        let Some(fault) = self.faults.get_mut(index) else { return };
        let Account { why, file, line, code, .. } = account.clone();
        match (turn.duty, account.status, code) {
            (Some(Duty::Check), FindingStatus::Open, _) => fault.same_as = same_as,
            (Some(Duty::Check), FindingStatus::Withdrawn, Some(code)) if turn.has_judged() => {
                fault.dispute = Some(Dispute { by: turn.actor_id.clone(), why, file, line, code, answer: None });
            }
            (Some(Duty::Answer), FindingStatus::Open, _) => {
                if let Some(dispute) = &mut fault.dispute {
                    dispute.answer = why;
                }
            }
            _ => {}
        }
    }

    /// `None` if the account changes nothing.
    fn stance_of(&self, account: &Account, turn: &Turn, fault: &Tracked, index: usize) -> Option<Stance> {
        // What a seat has found in one part, it cannot close in another. And a check closes nothing.
        let holds_it = fault.held_by(&Holder::seat(&turn.actor_id)).is_some();
        let is_barred = turn.duty == Some(Duty::Check) || (turn.duty == Some(Duty::Part) && holds_it);
        let may_close = turn.verdict != Some(Verdict::Abstain) && !is_barred;
        match account.status {
            FindingStatus::Open => {
                let held = fault.held_by(&Holder::seat(&turn.actor_id)).cloned().unwrap_or_else(|| fault.lead());
                let severity = account.severity.map_or(held.severity, |named| named.min(held.severity));
                let report = Report { severity, unread: false, ..held.by(&turn.round_id, &turn.actor_id) };
                Some(Stance::Holds(report.into(), turn.findings.len() + index))
            }
            FindingStatus::Fixed if may_close => self.fix_of(account, fault, &turn.actor_id),
            FindingStatus::Withdrawn if may_close => Some(Stance::Withdrawn(account.why.clone())),
            _ => None,
        }
    }

    /// What has not changed cannot have been fixed.
    fn fix_of(&self, account: &Account, fault: &Tracked, seat: &str) -> Option<Stance> {
        let inherited = fault.inherited.as_ref()?;
        let has_moved_on = self.follows.as_ref().is_some_and(|follows| follows.has_moved_on);
        if self.edition == Edition::Second {
            return has_moved_on.then(|| Stance::Fixed(account.why.clone(), Edits::new()));
        }
        let edits = inherited.edits.and_then(|index| self.edits.get(index));
        let edited = edits.and_then(|edits| pointer::fix(account, &inherited.finding, edits));
        // A minor finding may well be about a comment.
        if edited.is_some() || (inherited.finding.severity == Severity::Minor && inherited.line_changed) {
            return Some(Stance::Fixed(account.why.clone(), edited.unwrap_or_default()));
        }
        fault.held_by(&Holder::seat(seat)).is_none().then_some(Stance::ClaimsFixed)
    }

    /// The grave findings of which a turn says nothing, although its seat's word could close them.
    pub fn left_out(&self, turn: &Turn) -> Vec<String> {
        if self.edition == Edition::Second || turn.verdict == Some(Verdict::Abstain) {
            return Vec::new();
        }
        let mut turns = [turn.clone()];
        self.clone().absorb(&mut turns, &[]);
        let [turn] = turns;
        let mut ids = Vec::new();
        for (fault, (finding, _)) in self.faults.iter().zip(self.findings()) {
            let is_theirs = fault.inherited.is_some()
                || !fault.imports.is_empty()
                || fault.held_by(&Holder::seat(&turn.actor_id)).is_some();
            let is_due = finding.is_open_and_grave() && is_theirs && !finding.is_reproduced();
            let is_reported = turn.findings.iter().any(|report| report.id.as_ref() == Some(&finding.id));
            if is_due && !is_reported && !turn.earlier.iter().any(|account| account.id == finding.id) {
                ids.push(finding.id);
            }
        }
        ids
    }

    pub fn rule(&mut self, id: &str, ruling: &Ruling) {
        let Some(fault) = index_of(id).and_then(|index| self.faults.get_mut(index)) else { return };
        if ruling.action == RulingAction::Answer {
            return fault.answers.push(ruling.clone());
        }
        let splits = self.edition == Edition::Third && ruling.action == RulingAction::Dismiss;
        let others = if splits { fault.split_off() } else { Vec::new() };
        fault.rulings.push(ruling.clone());
        for other in others {
            self.add(other);
        }
    }

    pub fn tracked(&self) -> &[Tracked] {
        &self.faults
    }

    /// In the order of their ids.
    pub fn findings(&self) -> Vec<(Finding, FindingState)> {
        let mut findings = Vec::new();
        for fault in &self.faults {
            let state = fault.state(self.is_judged);
            findings.push((fault.view(&state), state));
        }
        findings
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

    /// The ids of the findings over which a seat asks for changes. Beside a graver one, a minor one is no ground.
    pub fn grounds(&self, seat: &str) -> Vec<String> {
        let mut held = Vec::new();
        for fault in &self.faults {
            let own = fault.held().filter(|(report, _)| report.actor_id == seat);
            if let Some(severity) = own.map(|(report, _)| report.severity).min() {
                held.push((severity, fault.id.clone()));
            }
        }
        if held.iter().any(|(severity, _)| *severity != Severity::Minor) {
            held.retain(|(severity, _)| *severity != Severity::Minor);
        }
        held.into_iter().map(|(_, id)| id).collect()
    }
}
