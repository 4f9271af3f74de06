//! Adds a second person's signature to a signed decision.

use super::decide::Given;
use super::locked::LockedDialogue;
use crate::base::refusal::{Code, Result};
use crate::dialogue::history::journal::Intent;
use crate::dialogue::history::publish;
use crate::dialogue::rules::message::Message;
use crate::dialogue::rules::{decision, layout, signature};
use crate::world::NewFile;

impl LockedDialogue<'_> {
    /// `has_landed` says that an interrupted run got as far as the commit of one.
    pub(super) fn countersign(&mut self, given: &Given<'_>, key: &str, has_landed: bool) -> Result<()> {
        let decided = self
            .record
            .ledger
            .state
            .owner_decision
            .as_ref()
            .map(|decided| decided.decision.clone())
            .unwrap_or_default();
        let agrees =
            |value| decision::choose(value, &self.definition().owner_decisions).is_ok_and(|value| *value == decided);
        if !matches!(given, Given::Value { value, message: None } if agrees(value)) {
            let refusal = Code::WrongPhase.refuse(format!("the owner has already decided {decided} (OWNER_DECIDED)"));
            let command = format!("{} {decided} --sign KEYFILE", self.record.place.command("decide"));
            return Err(refusal.hint(format!("To sign that as it stands, with no words of your own: {command}\nTo decide otherwise takes a new review.")));
        }
        publish::check_committable(self.world(), &self.record.place)?;
        let bytes = self.sign(key, &self.record.ledger.statement)?;
        let mut next = self.successor();
        match signature::add(&mut next, &String::from_utf8_lossy(&bytes)) {
            Err(refusal) if has_landed && refusal.is(Code::WrongPhase) => return Ok(()),
            added => added?,
        }
        let message = Message::countersignature(&next, &bytes);
        let path = layout::countersignature(next.countersigners.len());
        let proposal = self.propose(&mut next, vec![NewFile { path, bytes }], &message);
        self.commit(next, &[proposal], Intent::Countersignature).map(drop)
    }
}
