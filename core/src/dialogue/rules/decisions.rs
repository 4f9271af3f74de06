//! All that people have decided on a record: its decision, the further signatures of that, and further decisions.

use super::acts::Decided;
use super::ledger::Ledger;
use super::signature::{self, statements};
use super::state::FurtherDecisionRecord;
use super::{decision, keys};
use crate::api::RulingAction;
use crate::base::limits;
use crate::base::refusal::{Code, Result};

impl Ledger {
    /// The digests of its dismissals so far.
    pub fn dismissal_digests(&self) -> Vec<String> {
        let dismissals = self.ruled.iter().filter(|ruled| ruled.ruling.action == RulingAction::Dismiss);
        dismissals.map(|ruled| ruled.digest.clone()).collect()
    }

    pub fn check_may_decide_further(&self) -> Result<()> {
        if !self.definition.has_review_rules() || self.state.owner_decision.is_none() {
            return Err(Code::WrongPhase.refuse("this record has no decision that takes a further one"));
        }
        if self.state.further_decisions.len() >= limits::FURTHER_DECISIONS {
            return Err(Code::TooLarge.refuse("the review has as many decisions as one may have"));
        }
        Ok(())
    }

    pub fn push_further_decision(&mut self, record: FurtherDecisionRecord) -> Result<()> {
        self.check_may_decide_further()?;
        let listed = decision::choose(&record.decision, &self.definition.owner_decisions)?;
        Code::InvalidDecision.require("the decision", listed, &record.decision)?;
        let statement = statements::further_decision(self, &record);
        let key = signature::signer_of(&statement, record.signature.as_bytes())?;
        keys::check_owner(&self.definition.owner_keys, &key)?;
        // Whoever can push could else repeat an approval after its signer has taken it back.
        let mut earlier = self.state.further_decisions.iter().zip(&self.further_signers);
        if earlier.any(|(known, signer)| *signer == key && statements::further_decision(self, known) == statement) {
            return Err(Code::WrongPhase.refuse("this very decision is on the record already"));
        }
        self.decided.push(Decided {
            value: record.decision.clone(),
            at: record.at.clone(),
            key: Some(key.clone()),
            unseen: record.unseen.clone(),
            set_aside: record.set_aside.clone(),
            vouches: record.vouches.clone(),
        });
        self.further_signers.push(key);
        self.state.further_decisions.push(record);
        self.count_event();
        Ok(())
    }
}
