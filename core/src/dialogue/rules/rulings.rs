//! The ledger's findings: taking in each round, the owner's rulings, and stopping early.

use std::ops::Range;

use super::ledger::{Entry, Ledger};
use super::state::RulingRecord;
use crate::api::{FindingStatus, Phase, Ruling, RulingAction, Turn, Verdict};
use crate::base::limits;
use crate::base::refusal::{Code, Result};
use crate::findings::{Tally, Tracker, first_rules};

impl Ledger {
    fn turns(&self) -> Vec<&Turn> {
        self.taken().map(|taken| &taken.view).collect()
    }

    pub fn findings(&self) -> Tally {
        let turns = self.turns();
        let definition = &self.definition;
        let unfinished = definition.group(self.entries.len()).start..self.entries.len();
        let mut tally = if !definition.has_review_rules() {
            first_rules::tally(&definition.protocol_id, &definition.seats(), &turns)
        } else if unfinished.is_empty() {
            Tally::of(&self.tracker, &turns, &self.unread)
        } else {
            // A branch can be cut in the middle of a blind group. What it does hold still counts.
            let mut tracker = self.tracker.clone();
            self.absorb(&mut tracker, unfinished);
            Tally::of(&tracker, &turns, &self.unread)
        };
        if let Some(ruling) = self.decision_as_ruling() {
            let open = tally.findings.iter_mut().filter(|finding| finding.status == FindingStatus::Open);
            for finding in open {
                finding.ruling = Some(ruling.clone());
            }
        }
        tally
    }

    /// The definition digest of the first review of its change. With a finding's id, it names that finding among all.
    pub fn first_digest(&self) -> &str {
        self.definition.follows().map_or(&self.digest, |follows| &follows.first)
    }

    /// Who decided. A record from before that was noted has only its owner's name.
    pub fn decider(&self) -> Option<&str> {
        Some(self.state.owner_decision.as_ref()?.decided_by.as_ref().unwrap_or(&self.definition.owner))
    }

    fn decision_as_ruling(&self) -> Option<Ruling> {
        let decided = self.state.owner_decision.as_ref()?;
        Some(Ruling {
            action: RulingAction::Decide,
            decision: Some(decided.decision.clone()),
            reason: self.decision_reason.clone(),
            by: self.decider()?.into(),
            at: decided.decided_at.clone(),
            dialogue: self.definition.protocol_id.clone(),
        })
    }

    /// Gives a tracker the entries that ran together. Gives their turns, each finding with its id.
    fn absorb(&self, tracker: &mut Tracker, group: Range<usize>) -> Vec<Turn> {
        let entries = self.entries.get(group).unwrap_or_default();
        let so_far = self.turns();
        let unread =
            self.unread.iter().filter(|unread| entries.iter().any(|entry| entry.round_id() == unread.reply.round_id));
        let lost = Vec::from_iter(unread.map(|unread| (unread.reply.attempt_id.clone(), unread.lost(&so_far))));
        let mut turns = Vec::from_iter(entries.iter().filter_map(Entry::taken).map(|taken| taken.view.clone()));
        tracker.absorb(&mut turns, &lost);
        turns
    }

    /// Does what is due once the last entry has completed its blind group, or stands alone.
    pub(super) fn close_group(&mut self) {
        let group = self.definition.group(self.entries.len().saturating_sub(1));
        if group.end != self.entries.len() || !self.definition.has_review_rules() {
            return;
        }
        let mut tracker = std::mem::take(&mut self.tracker);
        let mut turns = self.absorb(&mut tracker, group.clone()).into_iter();
        self.tracker = tracker;
        for entry in self.entries.iter_mut().skip(group.start) {
            if let Entry::Turn(taken) = entry
                && let Some(turn) = turns.next()
            {
                taken.view = turn;
            }
        }
        if self.definition.stop_early && group.end == self.definition.first_round() && self.has_nothing_to_discuss() {
            self.skipped_turns = self.definition.schedule.split_off(group.end).len();
            self.definition.final_round_id = self.entries.last().map(Entry::round_id).unwrap_or_default().into();
        }
    }

    fn has_nothing_to_discuss(&self) -> bool {
        let Tally { findings, softened, overruled, .. } = self.findings();
        let is_content = |turn: &Turn| turn.verdict == Some(Verdict::Approve) || overruled.contains_key(&turn.actor_id);
        self.entries.iter().all(|entry| entry.taken().is_some_and(|taken| is_content(&taken.view)))
            && findings.iter().all(|finding| finding.status != FindingStatus::Open || finding.late)
            && softened.is_empty()
    }

    /// Refuses unless the owner may rule now: after the last turn, and before the decision.
    pub fn check_may_rule(&self) -> Result<()> {
        let (code, problem) = match self.phase() {
            _ if !self.definition.has_review_rules() => (Code::WrongPhase, "this record's rules have no rulings"),
            Phase::OwnerDecided => (Code::WrongPhase, "the review is decided, and its record is closed"),
            Phase::ReadyForOwner if self.state.rulings.len() < limits::RULINGS => return Ok(()),
            Phase::ReadyForOwner => (Code::TooLarge, "the review has as many rulings as one may have"),
            _ => (Code::WrongPhase, "the review is not finished, so its findings are not settled"),
        };
        Err(code.refuse(problem))
    }

    /// An author's answers must leave the owner room to rule.
    fn check_may_answer(&self) -> Result<()> {
        let answers = self.state.rulings.iter().filter(|record| record.ruling.action == RulingAction::Answer);
        match answers.count() {
            _ if !self.definition.answers => {
                Err(Code::WrongPhase.refuse("this record's rules have no answers by the author"))
            }
            limits::ANSWERS.. => Err(Code::TooLarge.refuse("the review has as many answers as one may have")),
            _ => Ok(()),
        }
    }

    pub fn push_ruling(&mut self, record: RulingRecord) -> Result<()> {
        self.check_may_rule()?;
        let RulingRecord { ids, ruling } = &record;
        let dismisses = ruling.action == RulingAction::Dismiss;
        if ids.is_empty() || ruling.action == RulingAction::Decide || (dismisses && ruling.reason.trim().is_empty()) {
            return Err(Code::InvalidState.refuse("a ruling dismisses findings for a reason, or reopens them"));
        }
        let is_answer = ruling.action == RulingAction::Answer;
        if is_answer {
            self.check_may_answer()?;
        }
        let findings = self.tracker.findings();
        for id in ids {
            let found = findings.iter().find(|finding| finding.id == *id);
            let status =
                found.ok_or_else(|| Code::BadRequest.refuse(format!("this review has no finding {id}")))?.status;
            // One that an earlier approval left open has had no ruling of its own yet.
            let was_only_left = found
                .and_then(|finding| finding.ruling.as_ref())
                .is_some_and(|last| last.action == RulingAction::Decide);
            if !is_answer && dismisses != (status == FindingStatus::Open) && !(dismisses && was_only_left) {
                return Err(Code::WrongPhase.refuse(format!("{id} is already {}", crate::base::json::name(&status))));
            }
        }
        for id in ids {
            self.tracker.rule(id, ruling);
        }
        self.state.rulings.push(record);
        Ok(())
    }
}
