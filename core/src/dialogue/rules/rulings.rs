//! The ledger's findings: taking in each round, the owner's rulings, and stopping early.

use std::ops::Range;

use super::acts::Ruled;
use super::ledger::{Entry, Ledger};
use super::signature::{self, statements};
use super::state::RulingRecord;
use crate::api::{Duty, Finding, Report};
use crate::api::{FindingStatus, Phase, Ruling, RulingAction, Turn, Verdict};
use crate::base::limits;
use crate::base::refusal::{Code, Result};
use crate::base::{digest, json};
use crate::findings::as_report;
use crate::findings::state::Edition;
use crate::findings::{Tally, Tracker, first_rules};
use std::borrow::Cow;

impl Ledger {
    fn turns(&self) -> Vec<&Turn> {
        self.taken().map(|taken| &taken.view).collect()
    }

    pub fn findings(&self) -> Tally {
        self.findings_with(&[], &[])
    }

    /// With what this machine has of the turns that are due: those that are kept, and what unread replies reported.
    /// That can only add to the findings, since nothing of it is on the record yet.
    pub fn findings_with(&self, kept: &[Turn], unread: &[(String, Vec<Report>)]) -> Tally {
        let turns = self.turns();
        let definition = &self.definition;
        if !definition.has_review_rules() {
            return first_rules::tally(&definition.protocol_id, &definition.seats(), &turns);
        }
        let mut tracker = Cow::Borrowed(&self.tracker);
        // A branch can be cut in the middle of a blind group. What it does hold still counts.
        let unfinished = definition.group(self.entries.len()).start..self.entries.len();
        if !unfinished.is_empty() {
            self.absorb(tracker.to_mut(), unfinished);
        }
        if !kept.is_empty() || !unread.is_empty() {
            let abstaining = |turn: &Turn| Turn { verdict: Some(Verdict::Abstain), ..turn.clone() };
            tracker.to_mut().absorb(&mut Vec::from_iter(kept.iter().map(abstaining)), unread);
        }
        let mut tally = Tally::of(&tracker, &turns, &self.unread);
        for finding in tally.findings.iter_mut().filter(|finding| finding.status == FindingStatus::Open) {
            finding.resembles = crate::findings::standing::nearest(&definition.standing_rulings, finding);
        }
        if let Some(ruling) = self.decision_as_ruling() {
            for finding in tally.findings.iter_mut().filter(|finding| finding.status == FindingStatus::Open) {
                let was_reopened = finding.ruling.as_ref().is_some_and(|last| last.action == RulingAction::Reopen);
                if !was_reopened || definition.edition() == Some(Edition::Second) {
                    finding.ruling = Some(ruling.clone());
                }
            }
        }
        tally
    }

    /// The grave findings of which a turn that is due says nothing. Silence in a check leaves them open, and is not sent back.
    pub fn left_out_by(&self, index: usize, turn: &Turn) -> Vec<String> {
        let owes_accounts = matches!(turn.duty, None | Some(Duty::Part));
        if !self.definition.has_review_rules() || turn.verdict.is_none() || !owes_accounts {
            return Vec::new();
        }
        let mut ids = self.tracker.left_out(turn);
        ids.retain(|id| self.is_asked_about_id(index, id));
        ids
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
        self.extend_schedule();
    }

    fn has_nothing_to_discuss(&self) -> bool {
        let tally = self.findings();
        let overruled = tally.overruled();
        let Tally { findings, softened, .. } = tally;
        let is_content = |turn: &Turn| turn.verdict == Some(Verdict::Approve) || overruled.contains_key(&turn.actor_id);
        self.entries.iter().all(|entry| entry.taken().is_some_and(|taken| is_content(&taken.view)))
            && findings.iter().all(|finding| finding.status != FindingStatus::Open || finding.late || finding.elsewhere)
            && softened.is_empty()
    }

    /// Refuses unless the owner may rule now: after the last turn, and after the decision only with a signature.
    pub fn check_may_rule(&self, is_signed: bool) -> Result<()> {
        if !self.definition.has_review_rules() {
            return Err(Code::WrongPhase.refuse("this record's rules have no rulings"));
        }
        if self.phase() == Phase::Open {
            return Err(Code::WrongPhase.refuse("the review is not finished, so its findings are not settled"));
        }
        if self.phase() == Phase::OwnerDecided && !is_signed {
            return Err(
                Code::WrongPhase.refuse("the review is decided, and its record is closed to all that is not signed")
            );
        }
        if self.state.rulings.len() >= limits::RULINGS {
            return Err(Code::TooLarge.refuse("the review has as many rulings as one may have"));
        }
        Ok(())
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

    /// The findings that a ruling is on. One that is dismissed may be dismissed again, so that it counts for others too.
    fn ruled_on(&self, ids: &[String], action: RulingAction) -> Result<Vec<Finding>> {
        let findings = self.tracker.findings();
        let mut named = Vec::new();
        for id in ids {
            let found = findings.iter().find(|(finding, _)| finding.id == *id);
            let (finding, _) =
                found.ok_or_else(|| Code::BadRequest.refuse(format!("this review has no finding {id}")))?;
            // An older record may have closed it on a guess, which counts for nothing today.
            let may_be_dismissed = matches!(finding.status, FindingStatus::Open | FindingStatus::Dismissed)
                || self.definition.edition() == Some(Edition::Second);
            let is_needless = match action {
                RulingAction::Dismiss => !may_be_dismissed,
                RulingAction::Reopen => finding.status == FindingStatus::Open,
                RulingAction::Answer | RulingAction::Decide => false,
            };
            if is_needless {
                return Err(Code::WrongPhase.refuse(format!("{id} is already {}", json::name(&finding.status))));
            }
            named.push(finding.clone());
        }
        Ok(named)
    }

    /// What a key signs for a ruling that is to come next.
    pub fn ruling_statement(&self, ids: &[String], ruling: &Ruling) -> Result<Vec<u8>> {
        Ok(statements::ruling(self, ruling, &self.ruled_on(ids, ruling.action)?))
    }

    pub fn push_ruling(&mut self, record: RulingRecord) -> Result<()> {
        let RulingRecord { ids, ruling, signature, after_decision } = &record;
        self.check_may_rule(signature.is_some())?;
        Code::InvalidState.require(
            "the ruling's after_decision",
            &self.state.owner_decision.is_some(),
            after_decision,
        )?;
        let dismisses = ruling.action == RulingAction::Dismiss;
        if ids.is_empty() || ruling.action == RulingAction::Decide || (dismisses && ruling.reason.trim().is_empty()) {
            return Err(Code::InvalidState.refuse("a ruling dismisses findings for a reason, or reopens them"));
        }
        if ruling.action == RulingAction::Answer {
            self.check_may_answer()?;
        }
        let findings = self.ruled_on(ids, ruling.action)?;
        let statement = statements::ruling(self, ruling, &findings);
        let key =
            signature.as_ref().map(|signature| signature::signer_of(&statement, signature.as_bytes())).transpose()?;
        for id in ids {
            self.tracker.rule(id, ruling);
        }
        let findings = findings.iter().map(as_report).collect();
        self.ruled.push(Ruled { ruling: ruling.clone(), findings, digest: digest::sha256(statement), key });
        self.state.rulings.push(record);
        self.count_event();
        Ok(())
    }
}
