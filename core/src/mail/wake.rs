//! Starts a work item for mail that asked to wake it, or asks a person whether to (§6.5, §5.9).

use serde_json::json;

use super::address::{self, Scheme};
use super::engine::{Caller, Engine};
use super::store::cells;
use super::terms::pointing_to;
use super::{gates, terms};
use crate::api::mail::{DeliveryState, Hook, ItemStatus, Message, Profile, Ruling};
use crate::base::json;
use crate::base::refusal::Result;

impl Engine<'_> {
    /// It may run twice, so each gate and notice has a key.
    pub(super) fn handle_wake(&self, message: &Message) -> Result<()> {
        let is_from_person = address::scheme(&message.from) == Some(Scheme::Human);
        let deliveries = self.read(|transaction| transaction.deliveries_of(&message.id))?;
        let held = deliveries
            .iter()
            .filter(|delivery| delivery.state == DeliveryState::Held)
            .map(|delivery| &delivery.recipient);
        for target in
            held.filter(|target| target.starts_with("task:") || (is_from_person && target.starts_with("run:")))
        {
            match self.rule(target, message)? {
                Ruling::Allow => self.wake(target, message)?,
                Ruling::Deny => self.tell_sender(
                    message,
                    target,
                    &format!("Waking {target} was not allowed. Your message is waiting for it."),
                )?,
                Ruling::Ask => {
                    let body =
                        format!("{} wants to wake {target}:\n\n> {}", message.from, terms::first_line(&message.body));
                    let mut gate = gates::raising(
                        &self.owner_of(target)?,
                        &body,
                        json!({ "type": "wake", "target": target, "message": message.id }),
                    );
                    json::extend(
                        &mut gate,
                        json!({ "refs": pointing_to(&message.id), "idempotencyKey": format!("wake {} {target}", message.id) }),
                    );
                    let raised = self.send(&Caller::System, &gate)?.message.id;
                    self.raised.borrow_mut().push(raised);
                }
            }
        }
        self.write(|transaction| {
            transaction.release(self.wake_work(), &message.id);
            Ok(())
        })
    }

    /// The host's policy, or else the work item's. Anything unclear is a refusal.
    fn rule(&self, target: &str, message: &Message) -> Result<Ruling> {
        if let Some(reply) = self.hook("decide", || Hook::Decide { target: target.into(), message: message.clone() }) {
            return Ok(reply.ok().and_then(|ruling| serde_json::from_value(ruling).ok()).unwrap_or(Ruling::Deny));
        }
        self.read(|transaction| {
            let item = transaction.item_of(target)?.map(|id| transaction.item(&id)).transpose()?.flatten();
            Ok(match item {
                Some(item) if transaction.profile() == Profile::Dispatch && item.id.starts_with("e-") => Ruling::Deny,
                Some(item)
                    if item.status != ItemStatus::Ready || (item.runtime.is_none() && !self.host.offers("wake")) =>
                {
                    Ruling::Deny
                }
                Some(_) if address::scheme(&message.from) == Some(Scheme::Human) => Ruling::Allow,
                Some(item) => item.policy,
                None => Ruling::Deny,
            })
        })
    }

    fn wake(&self, target: &str, message: &Message) -> Result<()> {
        let failure = match self.hook("wake", || Hook::Wake { target: target.into(), message: message.clone() }) {
            Some(reply) => reply.err(),
            None => (!self.queue_turn(target, message)?).then(|| "no runtime is tied to it".into()),
        };
        failure.map_or(Ok(()), |reason| self.tell_not_woken(message, target, &reason))
    }

    /// False if the target has no runtime. Mail that a turn has taken already queues no other.
    fn queue_turn(&self, target: &str, message: &Message) -> Result<bool> {
        let queued = self.write(|transaction| {
            let item = transaction.item_of(target)?.map(|id| transaction.item(&id)).transpose()?.flatten();
            let Some(item) = item.filter(|item| item.runtime.is_some()) else { return Ok(None) };
            if transaction.held_for(&item.id)?.iter().any(|held| held.message == message.id) {
                transaction.run("INSERT INTO mail_wakes (message, item) VALUES (?1, ?2)", cells![message.id, item.id]);
            }
            Ok(Some(item.id))
        })?;
        self.woken.borrow_mut().extend(queued.clone());
        Ok(queued.is_some())
    }

    /// The effect of `approve` on a wake gate. Things may have changed since it was raised.
    pub(super) fn wake_approved(&self, gate: &Message) -> Result<()> {
        let target = gate.detail("/target").unwrap_or_default();
        let (live, message) = self.read(|transaction| {
            Ok((transaction.live_session(target)?, transaction.message(gate.detail("/message").unwrap_or_default())?))
        })?;
        match message.filter(|_| live.is_none()) {
            Some(message) if self.rule(target, &message)? == Ruling::Deny => self.tell_sender(
                &message,
                target,
                &format!("Not woken: {target} may no longer be woken. Your message is waiting for it."),
            ),
            Some(message) => self.wake(target, &message),
            None => Ok(()),
        }
    }

    pub(super) fn tell_not_woken(&self, message: &Message, target: &str, reason: &str) -> Result<()> {
        self.tell_sender(
            message,
            target,
            &format!("Could not wake {target}: {}. Your message is waiting for it.", reason.trim_end_matches('.')),
        )
    }

    fn tell_sender(&self, message: &Message, target: &str, body: &str) -> Result<()> {
        let sender = self.read(|transaction| transaction.session(&message.from))?;
        let to = match sender.item.filter(|_| !sender.is_live) {
            Some(item) => address::task(&item),
            // An ended session with no work item has no mailbox left.
            None if !sender.is_live && message.from.starts_with("run:") => return Ok(()),
            None => message.from.clone(),
        };
        let key = format!("not woken {} {}", message.id, crate::base::digest::sha256(format!("{target} {body}")));
        self.tell(&to, body, &key, json!({ "refs": pointing_to(&message.id) })).map(drop)
    }
}
