//! MADP's lock file and claim, which keep it and onrecord from taking one turn twice,
//! and the manual verbs that work through them. A named dialogue needs neither.

use super::Dialect;
use super::locked::{LockedDialogue, Offer};
use super::seat::Seat;
use crate::api::Phase;
use crate::base::json::Node;
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::{limits, text};
use crate::dialogue::history::publish;
use crate::dialogue::rules::evidence::Evidence;
use crate::dialogue::rules::layout::{LOCK, STATE};
use crate::dialogue::rules::state::{CALLER_SUPPLIED, Claim};
use crate::world::{FaultKind, WriteMode};

/// The claim as MADP writes it into the lock file: one line of ASCII JSON.
fn lock_text(claim: &Claim) -> String {
    let keys =
        ["actor_id", "scheduled_actor_id", "actor_selection", "substitution_reason", "round_id", "nonce", "claimed_at"];
    let node = Node::of(claim);
    let members =
        keys.map(|key| format!("\"{key}\": {}", node.get(key).map_or_else(|| "null".into(), Node::canonical)));
    let escape = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii)
            .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
    };
    format!("{{{}}}", members.join(", ")).encode_utf16().map(escape).collect()
}

impl LockedDialogue<'_> {
    pub(super) fn holds_own_claim(&self) -> bool {
        self.working.claim.as_ref().is_some_and(|claim| self.journal().claim.as_ref() == Some(&claim.nonce))
    }

    /// Takes back a dead runner's claim, and refuses if there is anyone else's.
    pub(super) fn require_unclaimed(&mut self) -> Result<()> {
        self.drop_own_claim()?;
        match self.folder() {
            Some(folder) if self.working.claim.is_some() || self.world().exists(&folder.path(LOCK))? => {
                Err(self.claimed())
            }
            _ => Ok(()),
        }
    }

    fn claimed(&self) -> Refusal {
        let holder =
            self.working.claim.as_ref().map(|claim| (claim.round_id.as_str(), claim.selection.actor_id.as_str()));
        let message = match holder {
            Some((round, actor)) => format!("the dialogue is locked: {round} is already claimed by '{actor}'"),
            None => format!("the dialogue is locked: {LOCK} exists, so a turn is being claimed"),
        };
        let label = text::shell_word(&self.record.place.label);
        let actor = text::shell_word(holder.map_or("ACTOR", |(_, actor)| actor));
        Code::Busy
            .refuse(message)
            .hint(format!("If its holder is dead: madp unverified release {label} --actor {actor}"))
    }

    /// Claims for a runner of ours, which a later run may take over from.
    pub(super) fn claim_for_runner(&mut self, seat: &Seat) -> Result<()> {
        let nonce = self.world().random_hex(16);
        if self.folder().is_some() {
            self.writer.note(|journal| journal.claim = Some(nonce.clone()))?;
        }
        self.write_claim(seat, nonce)
    }

    fn write_claim(&mut self, seat: &Seat, nonce: String) -> Result<()> {
        let Some(folder) = self.folder() else { return Ok(()) };
        let world = self.world();
        let round_id = seat.slot.round_id.clone();
        let claim =
            Claim { selection: seat.selection.clone(), round_id, nonce: nonce.clone(), claimed_at: world.timestamp() };
        match world.write(&folder.path(LOCK), lock_text(&claim).as_bytes(), WriteMode::Create) {
            Err(fault) if fault.kind == FaultKind::Exists => return Err(self.claimed()),
            outcome => outcome.doing(format_args!("write {LOCK}"))?,
        }
        // MADP may have taken a whole turn since the state was read.
        let written = self.read_working_state().and_then(|()| {
            // Held from here on: a write that reports failure may still have happened.
            self.working.claim = Some(claim);
            self.working.status = Phase::Claimed;
            self.working.touch(world.timestamp());
            folder.write_state(&self.working)
        });
        written.or_else(|refusal| folder.unlock(&nonce).and(Err(refusal)))
    }

    /// Gives up the claim that a runner of ours took, if any of it is left.
    pub(super) fn drop_own_claim(&mut self) -> Result<()> {
        let (Some(folder), Some(nonce)) = (self.folder(), self.journal().claim.clone()) else { return Ok(()) };
        // A commit whose tidying up failed has used the claim, and the next run finishes that.
        if self.journal().publishing.is_some() {
            return Ok(());
        }
        if self.holds_own_claim() {
            self.clear_claim()?;
        }
        folder.unlock(&nonce)?;
        self.writer.note(|journal| journal.claim = None)
    }

    fn clear_claim(&mut self) -> Result<()> {
        let Some(folder) = self.folder() else { return Ok(()) };
        if self.dialect == Dialect::Onrecord {
            self.working = self.record.ledger.state.clone();
            return self.world().put(&folder.path(STATE), &self.record.file(STATE)?, WriteMode::Replace);
        }
        (self.working.claim, self.working.status) = (None, self.record.ledger.phase());
        self.working.touch(self.world().timestamp());
        folder.write_state(&self.working)
    }

    fn claim_of(&self, actor_id: &str) -> Result<Claim> {
        match &self.working.claim {
            Some(claim) if claim.selection.actor_id == actor_id => Ok(claim.clone()),
            Some(claim) => Err(Code::NoClaim
                .refuse(format!("the claim is held by '{}', not by '{actor_id}'", claim.selection.actor_id))),
            None => {
                Err(Code::NoClaim.refuse(format!("there is no active claim; '{actor_id}' has to claim the turn first")))
            }
        }
    }

    /// Claims the next turn for someone who will hand it in.
    pub fn claim(&mut self, actor_id: &str, reason: Option<&str>, revision: Option<i64>) -> Result<()> {
        let seat = Seat::due(self.world(), self.definition(), self.record.ledger.entries.len(), actor_id, reason)?;
        if let Some(stale) = revision.filter(|revision| u64::try_from(*revision) != Ok(self.working.revision)) {
            let current = self.working.revision;
            return Err(Code::NoClaim
                .refuse(format!("stale revision {stale}; the state is at revision {current}"))
                .values("revision", current, stale));
        }
        self.require_unclaimed()?;
        self.write_claim(&seat, self.world().random_hex(16))
    }

    pub fn release(&mut self, actor_id: &str) -> Result<()> {
        let world = self.world();
        let lock = self.folder().map(|folder| folder.path(LOCK)).unwrap_or_default();
        // MADP, killed between its lock and its state, leaves a lock that belongs to no claim.
        if self.working.claim.is_some() || !world.exists(&lock)? {
            let round_id = self.claim_of(actor_id)?.round_id;
            let is_handed_in = |kept: &crate::dialogue::history::journal::Kept| {
                kept.turn().is_some_and(|turn| turn.record.completed_via == CALLER_SUPPLIED)
            };
            self.writer
                .note(|journal| journal.kept.retain(|kept| kept.round_id() != round_id || !is_handed_in(kept)))?;
            self.clear_claim()?;
        }
        world.delete(&lock)?;
        self.writer.note(|journal| journal.claim = None)
    }

    /// Takes a turn and its evidence on the caller's word, and records that it did.
    pub fn complete(&mut self, actor_id: &str, turn_file: &str, evidence_file: &str) -> Result<()> {
        if self.take_landed(Some(actor_id)).is_some() {
            return Ok(());
        }
        let world = self.world();
        let claim = self.claim_of(actor_id)?;
        let seat =
            Seat::due(world, self.definition(), self.record.ledger.entries.len(), actor_id, claim.selection.reason())?;
        let text = world.read_input("turn", turn_file, limits::TURN, false)?;
        let evidence = world.read_input("runtime evidence", evidence_file, limits::EVIDENCE, false)?;
        let session_id = Evidence::parse(&evidence)?.session_id;
        publish::check_committable(world, &self.record.place)?;
        self.accept(
            &seat,
            Offer {
                text,
                evidence,
                session_id,
                completed_via: CALLER_SUPPLIED,
                attempt: None,
                unaccepted_models: Vec::new(),
                may_go_back: false,
            },
        )?;
        if self.close()?.is_empty() {
            // The rest of its blind group is still to come.
            self.clear_claim()?;
            self.folder().map_or(Ok(()), |folder| folder.unlock(&claim.nonce))?;
        }
        Ok(())
    }
}
