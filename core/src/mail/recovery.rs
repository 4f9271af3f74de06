//! Finishes what a process left undone after its commit (§6.3), and only if that process is dead or overdue.
//!
//! Whoever commits work that is still to be done claims it in the same transaction. It holds an OS lock
//! for as long as it lives, so its death shows at once; a lease covers one that hangs,
//! or that is on another machine.

use serde_json::json;

use super::engine::{Engine, Ownership};
use super::registry;
use super::store::{Transaction, cells, to_json};
use super::terms::pointing_to;
use crate::api::mail::{Delivery, DeliveryState, Message, Recovered};
use crate::base::refusal::{Doing, Result};
use crate::base::store::location::is_postgres;

const LEASE_MS: u64 = 300_000;
/// On PostgreSQL the lease may be all that shows a death.
const SHARED_LEASE_MS: u64 = 60_000;

/// The marker of an answer that was set aside.
pub const VOIDED: &str = "voided";

#[derive(Clone, Copy)]
pub enum Work {
    /// Handing a delivery to its session.
    Delivery,
    /// Applying a gate's effect.
    Effect,
    /// Acting on a message's request to wake.
    Wake,
    /// The same, in a program whose own hooks rule on it.
    HookedWake,
    /// Running a work item's turn.
    Turn,
}

impl Work {
    fn name(self) -> &'static str {
        match self {
            Self::Delivery => "delivery",
            Self::Effect => "effect",
            Self::Wake => "wake",
            Self::HookedWake => "hooked-wake",
            Self::Turn => "turn",
        }
    }
}

#[derive(Default)]
struct Orphans {
    report: Recovered,
    deliveries: Vec<(Message, Delivery)>,
    /// Each gate with its answer.
    gates: Vec<(Message, Message)>,
    wakes: Vec<Message>,
}

impl Transaction<'_> {
    pub fn release(&self, work: Work, id: &str) {
        self.run("DELETE FROM mail_claims WHERE work = ?1 AND id = ?2", cells![work.name(), id]);
    }

    fn is_claimed(&self, work: Work, id: &str) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM mail_claims WHERE work = ?1 AND id = ?2", cells![work.name(), id])?.is_some())
    }
}

impl<'w> Engine<'w> {
    fn take_ownership(&self, name: String) -> Result<Ownership<'w>> {
        let path = self.lock_path(&name)?;
        Ok(Ownership {
            world: self.world,
            name,
            lock: self.world.lock(&path, false).doing(format_args!("lock {path}"))?,
            path,
        })
    }

    pub(super) fn wake_work(&self) -> Work {
        if self.host.offers("decide") || self.host.offers("wake") { Work::HookedWake } else { Work::Wake }
    }

    pub(super) fn claim(&self, transaction: &Transaction<'_>, work: Work, id: &str) -> Result<()> {
        self.claim_for(transaction, work, id, if is_postgres(&self.location) { SHARED_LEASE_MS } else { LEASE_MS })
    }

    fn claim_for(&self, transaction: &Transaction<'_>, work: Work, id: &str, lease_ms: u64) -> Result<()> {
        let owner = match self.ownership.get() {
            Some(owner) => owner,
            None => self.take_ownership(self.world.random_hex(8)).map(|taken| self.ownership.get_or_init(|| taken))?,
        };
        transaction.run(
            "INSERT INTO mail_claims VALUES (?1, ?2, ?3, ?4) ON CONFLICT (work, id) DO UPDATE SET owner = ?3, expires_ms = ?4",
            cells![work.name(), id, owner.name, transaction.now_ms.saturating_add(lease_ms)],
        );
        Ok(())
    }

    /// It removes a dead owner's lock file, after which that owner looks like one on another machine.
    fn is_dead(&self, owner: String) -> Result<bool> {
        if !crate::base::digest::is_hex(&owner, &[16]) {
            return Ok(true);
        }
        let is_elsewhere = is_postgres(&self.location) && !self.world.exists(&self.lock_path(&owner)?)?;
        Ok(!is_elsewhere && self.take_ownership(owner).is_ok())
    }

    /// Keeps other machines from a work item while `turn` runs; `None` if one of them has it.
    pub fn leasing<T>(&self, item: &str, turn: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        if !is_postgres(&self.location) {
            return turn().map(Some);
        }
        let is_ours = self.write(|transaction| {
            let sql = "SELECT owner, expires_ms FROM mail_claims WHERE work = ?1 AND id = ?2";
            if let Some(claim) = transaction.row(sql, cells![Work::Turn.name(), item])?
                && claim.number(1) >= transaction.now_ms
                && !self.is_dead(claim.text(0))?
            {
                return Ok(false);
            }
            let seconds = transaction.item(item)?.and_then(|item| item.timeout_seconds).unwrap_or(1200);
            self.claim_for(transaction, Work::Turn, item, seconds.saturating_mul(1000).saturating_add(LEASE_MS))?;
            Ok(true)
        })?;
        if !is_ours {
            return Ok(None);
        }
        let outcome = turn();
        self.write(|transaction| {
            transaction.release(Work::Turn, item);
            Ok(())
        })?;
        outcome.map(Some)
    }

    pub fn recover(&self) -> Result<Recovered> {
        let Orphans { mut report, deliveries, gates, wakes } = self.write(|transaction| self.adopt(transaction))?;
        deliveries.iter().try_for_each(|(message, delivery)| self.dispatch(message, delivery))?;
        report.retried = deliveries.len();
        for (gate, answer) in gates {
            if self.read(|transaction| Ok(transaction.profile().is_authority(&answer.from)))? {
                report.replayed += usize::from(self.apply(&gate, &answer).is_ok());
            } else {
                self.void(&gate, answer)?;
                report.voided += 1;
            }
        }
        // One that fails stays claimed, and so is tried again, without holding up the rest.
        for message in &wakes {
            let _ = self.handle_wake(message);
        }
        report.unapplied = self.read(|transaction| {
            transaction.texts("SELECT id FROM mail_questions WHERE effect = 'due' ORDER BY id", Vec::new())
        })?;
        Ok(report)
    }

    /// Claims all the work that has no living owner, and that this process can do.
    fn adopt(&self, transaction: &Transaction<'_>) -> Result<Orphans> {
        let mut orphans = Orphans::default();
        let mut dead = Vec::new();
        for claim in transaction.rows("SELECT work, id, owner, expires_ms FROM mail_claims ORDER BY id", Vec::new())? {
            let work = claim.text(0);
            let id = claim.text(1);
            let owner = claim.text(2);
            if work == Work::HookedWake.name() && work != self.wake_work().name() {
                continue;
            }
            if !dead.contains(&owner) && self.is_dead(owner.clone())? {
                dead.push(owner.clone());
            }
            if dead.contains(&owner) || claim.number(3) < transaction.now_ms {
                transaction.run("DELETE FROM mail_claims WHERE work = ?1 AND id = ?2", cells![work, id]);
                if let Some(message) = transaction.message(&id)?.filter(|_| work.ends_with(Work::Wake.name())) {
                    self.claim(transaction, self.wake_work(), &id)?;
                    orphans.wakes.push(message);
                }
            }
        }
        for delivery in transaction.deliveries("state = 'sending'", Vec::new())? {
            if transaction.is_claimed(Work::Delivery, &delivery.id)? {
                continue;
            }
            if !transaction.session(delivery.session.as_deref().unwrap_or_default())?.is_live {
                transaction.advance(&delivery, DeliveryState::Held, None);
                orphans.report.reverted += 1;
            } else if let Some(message) =
                transaction.message(&delivery.message)?.filter(|message| self.can_dispatch(message, &delivery))
            {
                self.claim(transaction, Work::Delivery, &delivery.id)?;
                orphans.deliveries.push((message, delivery));
            }
        }
        for gate in transaction
            .messages("id IN (SELECT id FROM mail_questions WHERE effect = 'due') ORDER BY number", Vec::new())?
        {
            let is_known = gate.gate_data().and_then(registry::gate_type).is_some();
            let Some(answer) = transaction.answer_to(&gate.id)?.filter(|_| is_known) else { continue };
            let is_ours =
                !transaction.profile().is_authority(&answer.from) || self.can_apply(transaction, &gate, &answer)?;
            if is_ours && !transaction.is_claimed(Work::Effect, &gate.id)? {
                self.claim(transaction, Work::Effect, &gate.id)?;
                orphans.gates.push((gate, answer));
            }
        }
        Ok(orphans)
    }

    /// Opens a gate again that has an answer from no person, as only a bypass could leave (§5.7).
    fn void(&self, gate: &Message, answer: Message) -> Result<()> {
        let voided = Message { kind: "message".into(), ..answer };
        let reopened = self.write(|transaction| {
            transaction.release(Work::Effect, &gate.id);
            if transaction.answer_to(&gate.id)?.is_none_or(|answer| answer.id != voided.id) {
                return Ok(Vec::new());
            }
            transaction.run(
                "UPDATE mail_messages SET envelope = ?1, marker = ?2 WHERE id = ?3",
                cells![to_json(&voided), VOIDED, voided.id],
            );
            transaction.run("UPDATE mail_questions SET answer = NULL, effect = NULL WHERE id = ?1", cells![gate.id]);
            let reopen = |old: &Delivery| {
                let (state, session) = transaction.starting_state(&old.recipient)?;
                let delivery = transaction.advance(old, state, session.as_deref());
                self.claim_if_sending(transaction, &delivery).map(|()| delivery)
            };
            transaction.deliveries("message = ?1 AND state = 'answered'", cells![gate.id])?.iter().map(reopen).collect()
        })?;
        self.publish(&voided);
        reopened.iter().try_for_each(|delivery| self.dispatch(gate, delivery))?;
        let body = format!(
            "An answer from {} to gate {} was set aside; only deciding humans answer gates. The gate is open again.",
            voided.from, gate.id
        );
        let fields = json!({ "replyTo": gate.id, "refs": pointing_to(&voided.id) });
        self.tell(&self.owner_of(&voided.from)?, &body, &format!("voided {}", voided.id), fields).map(drop)
    }
}
