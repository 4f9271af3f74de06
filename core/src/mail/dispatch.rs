//! Hands stored mail to live sessions and to people (§6.2, §6.4).

use super::engine::{Caller, Engine};
use super::recovery::Work;
use super::render;
use super::store::Transaction;
use crate::api::mail::{Delivery, DeliveryState, Hook, Message, Route};
use crate::base::refusal::{Code, Result};

/// Whether a session gets all of it, or only a digest.
fn is_pushed(message: &Message, delivery: &Delivery) -> bool {
    delivery.via == Route::Direct || message.urgent
}

impl Engine<'_> {
    /// Without the hook, the delivery stays `sending` for the process that runs its session to recover.
    pub(super) fn can_dispatch(&self, message: &Message, delivery: &Delivery) -> bool {
        self.host.offers(if is_pushed(message, delivery) { "push" } else { "notify" })
    }

    pub(super) fn claim_if_sending(&self, transaction: &Transaction<'_>, delivery: &Delivery) -> Result<()> {
        match delivery.state {
            DeliveryState::Sending if self.host.offers("push") || self.host.offers("notify") => {
                self.claim(transaction, Work::Delivery, &delivery.id)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn dispatch(&self, message: &Message, delivery: &Delivery) -> Result<()> {
        if delivery.state == DeliveryState::Notified {
            self.hook("notify_human", || Hook::NotifyHuman {
                actor: delivery.recipient.clone(),
                message: message.clone(),
            });
        }
        let bound = delivery
            .session
            .clone()
            .filter(|_| delivery.state == DeliveryState::Sending && self.can_dispatch(message, delivery));
        let Some(session) = bound else { return Ok(()) };
        let external = self.read(|transaction| self.is_external(transaction, &message.from))?;
        let message = message.clone();
        let (state, hook) = if is_pushed(&message, delivery) {
            (DeliveryState::Pushed, Hook::Push { session, text: render::push(&message, external), message })
        } else {
            (DeliveryState::Notified, Hook::Notify { session, text: render::digest(&message, external), message })
        };
        let (state, session) =
            self.host.call(&hook).map_or((DeliveryState::Held, None), |_| (state, delivery.session.as_deref()));
        self.write(|transaction| {
            transaction.advance(delivery, state, session);
            transaction.release(Work::Delivery, &delivery.id);
            Ok(())
        })
    }

    /// Gives a session all the held mail of a work item, and says where each delivery then stands.
    pub fn deliver_held(&self, session: &str, item: &str) -> Result<Vec<Delivery>> {
        let claimed = self.write(|transaction| {
            let claim = |held: &Delivery| {
                let delivery = transaction.advance(held, DeliveryState::Sending, Some(session));
                self.claim_if_sending(transaction, &delivery)?;
                Ok(transaction.message(&delivery.message)?.map(|message| (message, delivery)))
            };
            transaction.held_for(item)?.iter().filter_map(|held| claim(held).transpose()).collect::<Result<Vec<_>>>()
        })?;
        claimed.iter().try_for_each(|(message, delivery)| self.dispatch(message, delivery))?;
        self.read(|transaction| {
            let now = claimed
                .iter()
                .map(|(message, _)| transaction.deliveries_of(&message.id))
                .collect::<Result<Vec<_>>>()?;
            Ok(claimed
                .iter()
                .zip(now)
                .filter_map(|((_, old), all)| all.into_iter().find(|delivery| delivery.id == old.id))
                .collect())
        })
    }

    pub fn start_session(&self, caller: &Caller, session: &str, item: Option<&str>) -> Result<Vec<Delivery>> {
        let (session, item) = self.write(|transaction| {
            transaction.require_decider(caller, "start a session")?;
            let session = transaction.profile().complete("run", session, "session")?;
            let item = item.map(|item| transaction.item_id(item)).transpose()?;
            if let Some(other) = transaction.session(&session)?.item.filter(|known| Some(known) != item.as_ref()) {
                return Err(Code::Conflict.on("item", format!("{session} stands for task:{other}")));
            }
            transaction.put_session(&session, item.as_deref(), true);
            transaction.hold_stranded()?;
            Ok((session, item))
        })?;
        item.map_or(Ok(Vec::new()), |item| self.deliver_held(&session, &item))
    }

    pub fn end_session(&self, caller: &Caller, session: &str) -> Result<()> {
        self.write(|transaction| {
            transaction.require_decider(caller, "end a session")?;
            let session = transaction.profile().complete("run", session, "session")?;
            transaction.put_session(&session, None, false);
            transaction.hold_stranded()
        })
    }
}

impl Transaction<'_> {
    /// Mail on its way to a session that has just ended waits for the next.
    fn hold_stranded(&self) -> Result<()> {
        let stranded = self.deliveries(
            "state = 'sending' AND NOT EXISTS (SELECT 1 FROM mail_sessions WHERE address = d.session AND live = 1)",
            Vec::new(),
        )?;
        for delivery in &stranded {
            self.advance(delivery, DeliveryState::Held, None);
        }
        Ok(())
    }
}
