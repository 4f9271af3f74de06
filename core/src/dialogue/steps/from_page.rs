//! What a person does from a page. It counts only for the record that the page showed.

use super::Dialect;
use super::decide::{Accepted, Draft, Given};
use super::locked::LockedDialogue;
use super::staging::Staging;
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::dialogue::history::place::Place;
use crate::dialogue::rules::signature::{self, passkey, statements};
use crate::dialogue::rules::state::FurtherDecisionRecord;
use crate::world::World;

/// How long a person may take over their passkey.
const SIGNING_MS: u64 = 10 * 60_000;

pub struct Choice<'a> {
    pub value: &'a str,
    pub message: Option<&'a str>,
    /// By default, the name that Git has.
    pub by: Option<&'a str>,
    pub accepted: Accepted,
}

impl<'w> LockedDialogue<'w> {
    pub fn open_as_shown(world: &'w dyn World, staging: &'w dyn Staging, label: &str, commit: &str) -> Result<Self> {
        let session = Self::open(world, staging, Place::find(world, label)?, Dialect::Onrecord, &[])?;
        if session.record.tip == commit {
            return Ok(session);
        }
        let refusal = Code::Conflict.on("commit", "the record has changed since the page showed it");
        Err(refusal.hint("Read it again as it stands."))
    }

    fn require_no_proof_command(&self) -> Result<()> {
        if self.definition().owner_proof_argv.is_empty() {
            return Ok(());
        }
        // It would prove the server's user, and not the person at the page.
        let refusal =
            Code::OwnerUnproven.refuse("this dialogue proves its owner by a command, which a page cannot run");
        Err(refusal.hint(format!("Decide in a terminal: {}", self.record.place.command("decide"))))
    }

    fn draft_choice(&mut self, Choice { value, message, by, accepted }: &Choice<'_>, at: &str) -> Result<Draft> {
        self.require_ready()?;
        self.require_no_proof_command()?;
        let given = Given::Value { value, message: *message };
        self.draft(&given, &self.bytes_of(&given)?, accepted, *by, Some(at))
    }

    /// `None` if this would be the record's first decision.
    fn further_choice(&self, choice: &Choice<'_>, at: &str) -> Result<Option<FurtherDecisionRecord>> {
        if self.record.ledger.state.owner_decision.is_none() {
            return Ok(None);
        }
        self.record.ledger.check_may_decide_further()?;
        self.require_no_proof_command()?;
        let bytes = self.bytes_of(&Given::Value { value: choice.value, message: choice.message })?;
        let record = self.draft_further(&bytes, &choice.accepted)?;
        let by = choice.by.map_or(record.by, String::from);
        Ok(Some(FurtherDecisionRecord { by, at: at.into(), ..record }))
    }

    /// The time of the decision, and what a passkey has to sign for it. Nothing is kept.
    pub fn challenge(&mut self, choice: &Choice<'_>) -> Result<(String, String)> {
        let at = self.world().timestamp();
        let statement = match self.further_choice(choice, &at)? {
            Some(record) => statements::further_decision(&self.record.ledger, &record),
            None => self.draft_choice(choice, &at)?.statement()?.bytes(),
        };
        Ok((at, passkey::challenge(&statement)))
    }

    /// `signed` is the time from [`Self::challenge`], and the passkey's answer.
    pub fn decide_from_page(&mut self, choice: &Choice<'_>, signed: Option<(&str, &passkey::Assertion)>) -> Result<()> {
        let now = self.world().timestamp();
        let now_ms = self.world().wall_ms();
        let Some((at, assertion)) = signed else {
            signature::require_unneeded(&self.record.ledger)?;
            let draft = self.draft_choice(choice, &now)?;
            return self.close_with(draft, None);
        };
        // An allowed signer is allowed for a time, so nobody may choose another.
        let is_recent = |time: jiff::Timestamp| {
            let age = u64::try_from(time.as_millisecond()).ok().and_then(|then_ms| now_ms.checked_sub(then_ms));
            age.is_some_and(|age| age <= SIGNING_MS) && at.len() == now.len()
        };
        if !at.parse().is_ok_and(is_recent) {
            let problem = format!("{:?} is not the time of a challenge of the last ten minutes", text::excerpt(at, 40));
            return Err(Code::Invalid.on("decided_at", problem));
        }
        let armored =
            assertion.armored().ok_or_else(|| Code::Invalid.on("passkey", "the passkey's answer is malformed"))?;
        if let Some(record) = self.further_choice(choice, at)? {
            return self.add_decision(FurtherDecisionRecord { signature: armored, ..record });
        }
        let draft = self.draft_choice(choice, at)?;
        self.close_with(draft, Some(armored.as_bytes()))
    }
}
