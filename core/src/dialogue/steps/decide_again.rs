//! A signed word on a review that is decided: another signature of that decision, or a further decision.

use super::decide::{Accepted, Given};
use super::locked::LockedDialogue;
use super::ruling;
use crate::base::json;
use crate::base::refusal::{Code, Result};
use crate::dialogue::history::journal::Intent;
use crate::dialogue::history::publish;
use crate::dialogue::history::publish::NewFile;
use crate::dialogue::rules::acts::Decided;
use crate::dialogue::rules::message::Message;
use crate::dialogue::rules::signature::statements;
use crate::dialogue::rules::state::FurtherDecisionRecord;
use crate::dialogue::rules::{decision, keys, layout, signature};

impl LockedDialogue<'_> {
    /// `has_landed` says that an interrupted run got as far as the commit of one.
    pub(super) fn decide_again(
        &mut self,
        given: &Given<'_>,
        accepted: &Accepted,
        key: &str,
        has_landed: bool,
    ) -> Result<()> {
        let ledger = &self.record.ledger;
        let bytes = self.bytes_of(given)?;
        let record = self.draft_further(&bytes, accepted)?;
        let has_no_words = record.reason.is_empty();
        let only_agrees = has_no_words && ledger.decided.iter().all(|earlier| adds_nothing(&record, earlier));
        if only_agrees && signature::takes_more(ledger) && ledger.further_signers.is_empty() {
            return self.countersign(key, has_landed);
        }
        ledger.check_may_decide_further()?;
        self.prove_owner(given, &bytes)?;
        let statement = statements::further_decision(ledger, &record);
        let signed = self.sign(key, &statement)?;
        let signer = signature::signer_of(&statement, &signed)?;
        let own_last = ledger.decided.iter().rfind(|earlier| earlier.key.as_ref() == Some(&signer));
        let is_repeat = own_last.is_some_and(|earlier| adds_nothing(&record, earlier));
        if is_repeat && has_landed {
            return Ok(());
        }
        if is_repeat && has_no_words {
            let message = format!("the owner has already decided, and signed with {}", keys::fingerprint(&signer));
            return Err(Code::WrongPhase.refuse(message).hint("To say it again, as of now, add: -m REASON"));
        }
        self.add_decision(FurtherDecisionRecord { signature: String::from_utf8_lossy(&signed).into(), ..record })
    }

    /// A further decision that is not yet signed.
    pub(super) fn draft_further(&self, bytes: &[u8], accepted: &Accepted) -> Result<FurtherDecisionRecord> {
        let ledger = &self.record.ledger;
        let (value, text) = decision::read(bytes, &ledger.definition.owner_decisions)?;
        self.scanner.check("the decision", text.as_bytes())?;
        let reason = decision::reason_in_full(&text);
        ruling::check_length(&reason)?;
        Ok(FurtherDecisionRecord {
            decision: value.clone(),
            reason,
            by: publish::check_committable(self.world(), &self.record.place)?,
            at: self.world().timestamp(),
            unseen: accepted.unseen.clone(),
            set_aside: accepted.set_aside.clone(),
            vouches: ledger.dismissal_digests(),
            signature: String::new(),
        })
    }

    pub(super) fn add_decision(&mut self, record: FurtherDecisionRecord) -> Result<()> {
        let mut next = self.successor();
        let bytes = json::pretty(&record).into_bytes();
        let message = Message::further_decision(&next, &record.decision, &bytes);
        next.push_further_decision(record)?;
        let path = layout::further_decision(next.state.further_decisions.len());
        let proposal = self.propose(&mut next, vec![NewFile { path, bytes }], &message);
        self.commit(next, &[proposal], Intent::FurtherDecision).map(drop)
    }

    fn countersign(&mut self, key: &str, has_landed: bool) -> Result<()> {
        let bytes = self.sign(key, &self.record.ledger.statement)?;
        let mut next = self.successor();
        match signature::add(&mut next, &String::from_utf8_lossy(&bytes)) {
            Err(refusal) if has_landed && refusal.is(Code::WrongPhase) => return Ok(()),
            added => added.map_err(|refusal| refusal.and_hint("To say it again, as of now, add: -m REASON"))?,
        }
        let message = Message::countersignature(&next, &bytes);
        let path = layout::countersignature(next.countersigners.len());
        let proposal = self.propose(&mut next, vec![NewFile { path, bytes }], &message);
        self.commit(next, &[proposal], Intent::Countersignature).map(drop)
    }
}

fn adds_nothing(record: &FurtherDecisionRecord, earlier: &Decided) -> bool {
    record.decision == earlier.value
        && record.vouches == earlier.vouches
        && record.unseen.iter().all(|path| earlier.unseen.contains(path))
        && record.set_aside.iter().all(|commit| earlier.set_aside.contains(commit))
}
