//! Records the owner's ruling on some findings.

use super::locked::LockedDialogue;
use crate::api::{Phase, Ruling, RulingAction};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{json, text};
use crate::dialogue::history::journal::Intent;
use crate::dialogue::history::publish;
use crate::dialogue::history::publish::NewFile;
use crate::dialogue::rules::layout;
use crate::dialogue::rules::message::Message;
use crate::dialogue::rules::state::RulingRecord;
use crate::findings::reply;

/// In characters. Every later reviewer is given it.
const LONGEST_REASON: usize = 4000;

/// The ids as people type them: `F1 f2`, `F1,F2` or `1 2`.
pub fn read_ids(typed: &[String]) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for word in typed.iter().flat_map(|list| list.split([',', ' '])).filter(|word| !word.is_empty()) {
        let unfit =
            || Code::BadRequest.refuse(format!("{:?} is not a finding's id, such as F1", text::excerpt(word, 40)));
        let id = reply::finding_id(word).ok_or_else(unfit)?;
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    if ids.is_empty() { Err(Code::BadRequest.refuse("a finding's id is needed, such as F1")) } else { Ok(ids) }
}

pub(super) fn check_length(reason: &str) -> Result<()> {
    if reason.chars().count() > LONGEST_REASON {
        return Err(Code::TooLarge.refuse(format!("the reason is over the limit of {LONGEST_REASON} characters")));
    }
    Ok(())
}

/// A ruling that someone wants to make.
pub struct Proposed<'a> {
    pub action: RulingAction,
    pub ids: &'a [String],
    pub reason: &'a str,
    /// Stands in for the name that Git has for the user.
    pub by: Option<String>,
    /// The file of the SSH key to sign with.
    pub key: Option<&'a str>,
}

impl LockedDialogue<'_> {
    pub fn rule(&mut self, Proposed { action, ids, reason, by, key }: Proposed<'_>) -> Result<()> {
        let world = self.world();
        let reason = reason.trim();
        let is_last =
            |last: &RulingRecord| last.ids == ids && last.ruling.action == action && last.ruling.reason == reason;
        if self.writer.landed.take() == Some(Intent::Ruling)
            && self.record.ledger.state.rulings.last().is_some_and(is_last)
        {
            return Ok(());
        }
        if action == RulingAction::Dismiss && reason.is_empty() {
            return Err(Code::BadRequest
                .refuse("a dismissal needs a reason")
                .hint("Later reviewers are told it. Add: -m REASON"));
        }
        check_length(reason)?;
        self.record.ledger.check_may_rule(key.is_some()).map_err(|refusal| self.way_on(refusal))?;
        self.scanner.check("the reason", reason.as_bytes())?;
        self.require_unclaimed()?;
        let user = publish::check_committable(world, &self.record.place)?;
        let by = by.unwrap_or(user);
        let dialogue = self.definition().protocol_id.clone();
        let ruling = Ruling { action, decision: None, reason: reason.into(), by, at: world.timestamp(), dialogue };
        let mut next = self.successor();
        let listing = format!("For the findings: {}", self.record.place.command("findings"));
        let statement = next.ruling_statement(ids, &ruling).map_err(|refusal| refusal.hint(&listing))?;
        let signature = key.map(|key| self.sign(key, &statement)).transpose()?;
        let record = RulingRecord {
            ids: ids.into(),
            ruling,
            signature: signature.map(|signature| String::from_utf8_lossy(&signature).into()),
            after_decision: next.state.owner_decision.is_some(),
        };
        next.push_ruling(record.clone()).map_err(|refusal| refusal.hint(listing))?;
        let file = NewFile { path: layout::ruling(next.state.rulings.len()), bytes: json::pretty(&record).into() };
        let message = Message::ruling(&next, &record, &file.bytes);
        let proposal = self.propose(&mut next, vec![file], &message);
        self.commit(next, &[proposal], Intent::Ruling).map(drop)
    }

    fn way_on(&self, refusal: Refusal) -> Refusal {
        match self.record.ledger.phase() {
            Phase::Open => refusal.hint(format!("To finish the turns: {}", self.record.place.resume_command())),
            Phase::OwnerDecided if self.definition().has_review_rules() => refusal
                .hint("Add --sign KEYFILE, or rule in the next review, which takes its findings over: onrecord review"),
            _ => {
                refusal.hint("The next review takes its findings over, and they can be ruled on there: onrecord review")
            }
        }
    }
}
