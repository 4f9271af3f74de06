//! The turns of a review in parts: which findings each is asked about, and the check and the answer that may follow.

use std::collections::BTreeMap;

use super::definition::Slot;
use super::ledger::{Entry, Ledger};
use crate::api::{Duty, Finding, Shown, Turn};

/// More would make a check as long as a review. The rest stay open, unchecked.
const MOST_CHECKED: usize = 20;
const BYTES_A_TOKEN: u64 = 4;

const CHECK: &str = "Check another reviewer's findings.";
const ANSWER: &str = "Answer the refutation of your findings.";

impl Ledger {
    /// Whether a turn is shown a finding that is in this file, and so has a word on it.
    pub fn is_asked_about(&self, index: usize, id: &str, file: Option<&str>) -> bool {
        let Some(slot) = self.definition.schedule.get(index) else { return false };
        match slot.duty {
            None => true,
            Some(Duty::Part) => slot.part == self.part_with(&slot.actor_id, file),
            Some(Duty::Between) => false,
            Some(Duty::Check | Duty::Answer) => slot.findings.iter().any(|asked| asked == id),
        }
    }

    pub(super) fn is_asked_about_id(&self, index: usize, id: &str) -> bool {
        self.is_asked_about(index, id, self.tracker.file_of(id).as_deref())
    }

    pub fn is_check_due(&self) -> bool {
        self.definition.slot(self.entries.len()).is_ok_and(|slot| slot.duty == Some(Duty::Check))
    }

    /// The first of a seat's parts that has this file, or else its first part of all.
    fn part_with(&self, seat: &str, path: Option<&str>) -> Option<usize> {
        let definition = &self.definition;
        let slots = definition.schedule.iter().filter(|slot| slot.actor_id == seat && slot.duty == Some(Duty::Part));
        let own = Vec::from_iter(slots);
        let files = &definition.subject.as_ref()?.change.as_ref()?.files;
        let file = files.iter().position(|file| own.len() > 1 && Some(file.path.as_str()) == path);
        let has_it = |slot: &&&Slot| {
            definition.part_of(slot).is_some_and(|part| part.pieces.iter().any(|piece| Some(piece.file) == file))
        };
        own.iter().find(has_it).or(own.first())?.part
    }

    /// Adds the check, or the answer to it, if one is due now that the schedule is used up.
    pub(super) fn extend_schedule(&mut self) {
        let is_used_up = self.entries.len() == self.definition.schedule.len();
        if !self.definition.checks || !is_used_up || !self.state.absences.is_empty() {
            return;
        }
        let (duty, purpose, group, asked) = match self.definition.schedule.last().and_then(|slot| slot.duty) {
            Some(Duty::Part | Duty::Between) if !self.to_check().is_empty() => {
                (Duty::Check, CHECK, "check", self.to_check())
            }
            // Where every seat holds a finding that a standing ruling speaks against, they only answer that.
            Some(Duty::Part | Duty::Between | Duty::Check) => (Duty::Answer, ANSWER, "answer", self.to_answer()),
            Some(Duty::Answer) | None => return,
        };
        let mut added = Vec::new();
        for seat in self.definition.seats() {
            let Some(mut findings) = asked.get(seat).cloned() else { continue };
            let Some(first) = self.definition.schedule.iter().find(|slot| slot.actor_id == seat) else { continue };
            findings.truncate(MOST_CHECKED);
            added.push(Slot {
                round_id: format!("R{:02}", self.definition.schedule.len() + added.len() + 1),
                purpose: purpose.into(),
                blind_group: Some(group.into()),
                duty: Some(duty),
                part: None,
                findings,
                ..first.clone()
            });
        }
        if let Some(last) = added.last() {
            self.definition.final_round_id.clone_from(&last.round_id);
        }
        self.definition.schedule.extend(added);
    }

    /// The seats that have judged each of their turns themselves. One that is down or at a loss is not asked again.
    fn able_seats(&self) -> Vec<&str> {
        let is_sound = |turn: &Turn| turn.has_judged() && turn.actor_id == turn.scheduled_actor_id;
        let mut seats = self.definition.seats();
        seats.retain(|seat| {
            let mut turns = self.entries.iter().filter_map(Entry::taken).map(|taken| &taken.view);
            turns.all(|turn| turn.scheduled_actor_id != *seat || is_sound(turn))
        });
        seats
    }

    /// The ids that each seat is to check: those of the seat before it, in the order of the schedule.
    fn to_check(&self) -> BTreeMap<String, Vec<String>> {
        let seats = self.definition.seats();
        let able = self.able_seats();
        let mut asked = BTreeMap::<String, Vec<String>>::new();
        for finding in self.findings().findings.into_iter().filter(needs_a_check) {
            let by_holder = self.taken().find(|taken| finding.seats.contains(&taken.view.actor_id));
            let Some(holder) = by_holder.map(|taken| taken.view.scheduled_actor_id.as_str()) else { continue };
            let after_holder = seats.iter().chain(&seats).skip_while(|seat| **seat != holder);
            let may_check =
                |seat: &&str| *seat != holder && able.contains(seat) && !finding.seats.iter().any(|own| own == seat);
            if let Some(checker) = after_holder.copied().find(may_check) {
                asked.entry(checker.into()).or_default().push(finding.id);
            }
        }
        asked
    }

    fn to_answer(&self) -> BTreeMap<String, Vec<String>> {
        let able = self.able_seats();
        let mut asked = BTreeMap::<String, Vec<String>>::new();
        for finding in self.findings().findings {
            let is_due = (finding.dispute.is_some() || finding.resembles.is_some()) && needs_a_check(&finding);
            for holder in finding.seats.iter().filter(|holder| is_due && able.contains(&holder.as_str())) {
                asked.entry(holder.clone()).or_default().push(finding.id.clone());
            }
        }
        asked
    }

    /// The numbers of the parts that no seat has judged, or that a seat has missed although it judged something else.
    pub fn unjudged_parts(&self) -> Vec<usize> {
        let judged = Vec::from_iter(self.taken().map(|taken| &taken.view).filter(|turn| turn.has_judged()));
        let has_judged = |seat: &String, part: Option<usize>| {
            judged.iter().any(|turn| turn.scheduled_actor_id == *seat && (part.is_none() || turn.part == part))
        };
        let count = self.definition.coverage.as_ref().map_or(0, |coverage| coverage.parts.len());
        let mut unjudged = Vec::new();
        for number in 1..=count {
            let mut owing = self.definition.schedule.iter().filter(|slot| slot.part == Some(number));
            let is_missed =
                owing.any(|slot| has_judged(&slot.actor_id, None) && !has_judged(&slot.actor_id, slot.part));
            if is_missed || judged.iter().all(|turn| turn.part != Some(number)) {
                unjudged.push(number);
            }
        }
        unjudged
    }

    /// How much of the change the seats have judged so far.
    pub fn shown(&self) -> Option<Shown> {
        let coverage = self.definition.coverage.as_ref()?;
        let unjudged = self.unjudged_parts().into_iter().filter_map(|number| coverage.part(number));
        let missing = unjudged.map(|part| part.lines).fold(0, u64::saturating_add);
        let planned = self.definition.shown()?;
        Some(Shown { lines_here: planned.lines_here.saturating_sub(missing), ..planned })
    }
}

impl super::definition::Definition {
    /// How much of the change the schedule quotes.
    pub fn shown(&self) -> Option<Shown> {
        let coverage = self.coverage.as_ref()?;
        let mut bytes = 0_u64;
        for slot in self.schedule.iter().filter(|slot| slot.findings.is_empty()) {
            let quoted = self.part_of(slot).map_or(0, |part| part.bytes);
            bytes = bytes.saturating_add(quoted).saturating_add(coverage.around_bytes);
        }
        Some(Shown {
            parts: coverage.parts.len(),
            lines: coverage.lines,
            lines_here: coverage.parts.iter().map(|part| part.lines).fold(0, u64::saturating_add),
            lines_earlier: coverage.earlier.as_ref().map_or(0, |earlier| earlier.lines),
            earlier: coverage.earlier.as_ref().map(|earlier| earlier.dialogue.clone()),
            afresh: coverage.afresh.clone(),
            expected_tokens: bytes / BYTES_A_TOKEN,
        })
    }
}

/// It is new and grave, and only one seat's word stands behind it, or a standing ruling speaks against it.
fn needs_a_check(finding: &Finding) -> bool {
    finding.is_open_and_grave()
        && finding.earlier_status.is_none()
        && (finding.seats.len() == 1 || finding.resembles.is_some())
        && finding.imported_from.is_empty()
        && !finding.is_reproduced()
        && finding.reports.iter().any(|report| !report.unread)
}
