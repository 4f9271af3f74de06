//! What closes a finding within one review. docs/what-blocks.md gives the rules of the third edition.

use super::point;
use super::state::{DismissedBy, EDITED_LINE, Edition, FindingState, FixedBy, LEFT_OUT, OpenBecause, WithdrawnBy};
use super::tracked::{Stance, Tracked};
use super::tracking::Inherited;
use crate::api::{FindingProof, FindingStatus, ProofEnding, RulingAction, Severity};

const HELD: FindingState = FindingState::Open(OpenBecause::Held);

impl Tracked {
    /// `is_judged` says whether any seat has given this review a verdict.
    pub fn state(&self, is_judged: bool) -> FindingState {
        match self.rulings.last().map(|ruling| ruling.action) {
            Some(RulingAction::Dismiss) => FindingState::Dismissed(DismissedBy::Ruling),
            Some(_) => HELD,
            None => self.with_tests(self.by_word(is_judged)),
        }
    }

    /// A test that reproduced it outweighs what any seat says. Only a person can overrule one.
    fn with_tests(&self, by_word: FindingState) -> FindingState {
        if matches!(by_word, FindingState::Dismissed(_)) {
            return by_word;
        }
        let reproduced =
            self.earlier().filter(|earlier| earlier.status == FindingStatus::Open && earlier.is_reproduced());
        let mut endings = Vec::new();
        for proof in reproduced.into_iter().flat_map(|earlier| earlier.proofs()) {
            endings.push(proof.recheck.as_ref().map(|run| run.ending));
        }
        if endings.contains(&Some(ProofEnding::Failed)) || self.proofs.iter().any(FindingProof::is_reproduced) {
            return FindingState::Open(match by_word {
                FindingState::Open(OpenBecause::Unaccounted) => OpenBecause::TestFails(None),
                FindingState::Open(because) => because,
                FindingState::Fixed(FixedBy::EditedLine) => OpenBecause::TestFails(Some("its line has changed".into())),
                closed => OpenBecause::TestFails(closed.why()),
            });
        }
        if reproduced.is_none() {
            return by_word;
        }
        let passes = endings.iter().all(|ending| *ending == Some(ProofEnding::Passed));
        match by_word {
            // A person may have opened it again because its test passes too easily.
            _ if passes && self.was_reopened() => by_word,
            _ if passes && !self.is_held() => FindingState::Fixed(FixedBy::Test),
            FindingState::Open(_) => by_word,
            _ => FindingState::Open(OpenBecause::TestNotSeenToPass),
        }
    }

    fn by_word(&self, is_judged: bool) -> FindingState {
        let Some(inherited) = &self.inherited else {
            return match self.withdrawal() {
                Some(withdrawal) if !self.is_held() => FindingState::Withdrawn(withdrawal),
                _ => FindingState::Open(self.split_from.clone().map_or(OpenBecause::Held, OpenBecause::SplitFrom)),
            };
        };
        match inherited.finding.status {
            FindingStatus::Dismissed => self.after_dismissal(inherited),
            _ if self.is_held() => HELD,
            FindingStatus::Open => self.after_open(inherited, is_judged),
            FindingStatus::Fixed | FindingStatus::Withdrawn => self.after_closing(inherited),
        }
    }

    fn after_dismissal(&self, inherited: &Inherited) -> FindingState {
        let earlier = &inherited.finding;
        let raised_as = self.raised().map(|report| report.severity).min();
        let graver = raised_as.filter(|severity| *severity < earlier.severity);
        match graver {
            Some(severity) if self.edition == Edition::Third || severity == Severity::Critical => {
                FindingState::Open(OpenBecause::Escalated(earlier.severity, severity))
            }
            _ if raised_as.is_some() && inherited.code_changed => FindingState::Open(OpenBecause::CodeChanged),
            _ if earlier.ruling.as_ref().is_some_and(|ruling| ruling.action == RulingAction::Dismiss) => {
                FindingState::Dismissed(DismissedBy::Earlier)
            }
            _ => FindingState::Dismissed(DismissedBy::Approval),
        }
    }

    fn after_closing(&self, inherited: &Inherited) -> FindingState {
        let earlier = &inherited.finding;
        let is_fixed = earlier.status == FindingStatus::Fixed;
        // A result that seats have refuted stays so while it is the same result on the same code.
        let is_new =
            |import| inherited.code_changed || !earlier.reports.iter().any(|known| point::repeats(import, known));
        let is_back = is_fixed || (self.edition == Edition::Third && self.imports.iter().any(is_new));
        if is_back && !self.imports.is_empty() && self.withdrawal().is_none() {
            return HELD;
        }
        // A record of the second edition keeps only these words of the guess that closed it.
        let is_second = self.edition == Edition::Second;
        match earlier.why.clone() {
            Some(why) if is_fixed && is_second && why == EDITED_LINE => FindingState::Fixed(FixedBy::EditedLine),
            why if is_fixed => FindingState::Fixed(FixedBy::Earlier(why)),
            Some(why) if is_second && why.contains(&format!(": {LEFT_OUT} ")) => {
                FindingState::Withdrawn(WithdrawnBy::Silence(why))
            }
            why => FindingState::Withdrawn(WithdrawnBy::Earlier(why)),
        }
    }

    /// No seat holds it in this review.
    fn after_open(&self, inherited: &Inherited, is_judged: bool) -> FindingState {
        let is_imported = !self.imports.is_empty();
        let is_given_up = inherited.finding.seats.iter().all(|seat| self.has_withdrawn(seat));
        if let Some(fix) = self.fix().filter(|_| !is_imported) {
            return FindingState::Fixed(fix);
        }
        if let Some(withdrawal) = self.withdrawal().filter(|_| is_given_up && !self.was_reopened()) {
            return FindingState::Withdrawn(withdrawal);
        }
        if inherited.is_gone && !is_imported {
            return FindingState::Fixed(FixedBy::Gone);
        }
        if inherited.was_scanned_again && !is_imported && is_given_up {
            return FindingState::Fixed(FixedBy::Tool);
        }
        if self.edition == Edition::Second && inherited.line_changed && is_judged && !is_imported {
            return FindingState::Fixed(FixedBy::EditedLine);
        }
        let claim = self.stances.iter().find(|(_, stance)| matches!(stance, Stance::ClaimsFixed));
        FindingState::Open(
            claim.map_or(OpenBecause::Unaccounted, |(holder, _)| OpenBecause::NothingChanged(holder.seat.clone())),
        )
    }

    fn fix(&self) -> Option<FixedBy> {
        self.stances.iter().find_map(|(holder, stance)| match stance {
            Stance::Fixed(why, edits) => Some(FixedBy::Seat(words_of(&holder.seat, why.as_deref()), edits.clone())),
            _ => None,
        })
    }

    /// A holder's silence comes first, since one guess among its grounds makes the whole withdrawal a guess.
    fn withdrawal(&self) -> Option<WithdrawnBy> {
        let mut in_words = None;
        for (holder, stance) in &self.stances {
            match stance {
                Stance::LeftOut(round) => {
                    return Some(WithdrawnBy::Silence(format!("{}: {LEFT_OUT} {round}", holder.seat)));
                }
                Stance::Withdrawn(why) if in_words.is_none() => {
                    in_words = Some(WithdrawnBy::Seat(words_of(&holder.seat, why.as_deref())));
                }
                _ => {}
            }
        }
        in_words
    }

    pub fn is_dismissed_earlier(&self) -> bool {
        let inherited = self.inherited.as_ref().filter(|_| self.was(FindingStatus::Dismissed));
        inherited
            .is_some_and(|inherited| self.after_dismissal(inherited) == FindingState::Dismissed(DismissedBy::Earlier))
    }

    pub fn is_reopened(&self) -> bool {
        self.rulings
            .last()
            .map_or(self.was(FindingStatus::Open) && self.was_reopened(), |last| last.action == RulingAction::Reopen)
    }

    fn was_reopened(&self) -> bool {
        let ruling = self.earlier().and_then(|earlier| earlier.ruling.as_ref());
        ruling.is_some_and(|ruling| ruling.action == RulingAction::Reopen)
    }
}

fn words_of(seat: &str, why: Option<&str>) -> String {
    format!("{seat}: {}", why.unwrap_or("it gave no reason"))
}
