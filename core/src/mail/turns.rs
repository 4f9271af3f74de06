//! The store's side of a woken work item's turn.
//!
//! Its mail stays held while it runs, so a crash loses none. One transaction then marks the mail pushed
//! and keeps the replies, so a finished turn is never launched again.

use serde_json::{Value, json};

use super::address;
use super::engine::{Caller, Engine};
use super::store::{Transaction, cells, to_json};
use crate::api::Spent;
use crate::api::mail::{Delivery, DeliveryState, Entry, Item, ItemStatus, Message};
use crate::base::json::{self, Lookup};
use crate::base::refusal::{Code, Result};

/// The most messages that one turn is given. The rest stay held.
const MOST_MESSAGES: usize = 50;
/// The bytes of the earlier messages that it is given.
const EARLIER_BYTES: usize = 60_000;

pub struct Job {
    pub item: Item,
    /// The queued wakes that this turn serves, each with the message that asked; none if a person did.
    wakes: Vec<(u64, Option<String>)>,
    /// Oldest first.
    pub mail: Vec<Entry>,
    /// The latest other messages of their threads, oldest first.
    pub earlier: Vec<Entry>,
    deliveries: Vec<Delivery>,
}

impl Job {
    /// The message that a reply is for, unless it names another.
    pub fn main_message(&self) -> Option<&Entry> {
        self.wakers().last().or(self.mail.last())
    }

    fn wakers(&self) -> impl Iterator<Item = &Entry> {
        self.mail
            .iter()
            .filter(|entry| self.wakes.iter().any(|(_, message)| message.as_ref() == Some(&entry.message.id)))
    }
}

/// Only these: a wake that came during the turn, or whose mail it had no room for, stays queued.
fn dequeue(transaction: &Transaction<'_>, wakes: &[(u64, Option<String>)]) {
    for (number, _) in wakes {
        transaction.run("DELETE FROM mail_wakes WHERE number = ?1", cells![number]);
    }
}

impl Engine<'_> {
    /// Queues a turn on a person's word. Gives the work item's id.
    pub fn request_turn(&self, caller: &Caller, typed: &str) -> Result<String> {
        self.write(|transaction| {
            transaction.require_decider(caller, "wake a work item directly")?;
            let id = transaction.item_id(typed)?;
            let known = transaction.texts("SELECT id FROM mail_items", Vec::new())?;
            if let Some(near) =
                crate::base::text::nearest(&id, known.iter().map(String::as_str)).filter(|_| !known.contains(&id))
            {
                return Err(Code::NotFound
                    .on("item", format!("there is no task:{id}"))
                    .hint(format!("Did you mean {near}?")));
            }
            match transaction.item(&id)?.filter(|item| item.runtime.is_some()) {
                None => Err(Code::NotFound
                    .on("item", format!("no runtime is tied to task:{id}"))
                    .hint(format!("To tie one: onrecord mail items {id} --runtime claude"))),
                Some(item) if item.status != ItemStatus::Ready => {
                    Err(Code::Conflict.on("item", format!("task:{id} is not ready")))
                }
                Some(_) => {
                    transaction.run("INSERT INTO mail_wakes (item) VALUES (?1)", cells![id]);
                    Ok(id)
                }
            }
        })
    }

    /// The work items whose turn is due.
    pub fn waking(&self) -> Result<Vec<String>> {
        self.read(|transaction| transaction.texts("SELECT DISTINCT item FROM mail_wakes ORDER BY item", Vec::new()))
    }

    /// The turn that is due. One with no mail, or that may no longer run, is taken off the queue.
    pub fn next_job(&self, id: &str) -> Result<Option<Job>> {
        self.write(|transaction| {
            let item = transaction.item(id)?.unwrap_or_default();
            let mut deliveries = transaction.held_for(id)?;
            let may_run = item.runtime.is_some()
                && item.status == ItemStatus::Ready
                && transaction.live_session(&address::task(id))?.is_none();
            let holds = |deliveries: &[Delivery], message: &Option<String>| {
                deliveries.iter().any(|held| message.as_ref().is_none_or(|message| held.message == *message))
            };
            let queued = transaction
                .rows("SELECT number, message FROM mail_wakes WHERE item = ?1 ORDER BY number", cells![id])?;
            let (mut wakes, stale): (Vec<_>, Vec<_>) = queued
                .iter()
                .map(|row| (row.number(0), row.optional(1)))
                .partition(|(_, message)| may_run && holds(&deliveries, message));
            dequeue(transaction, &stale);
            if wakes.is_empty() {
                return Ok(None);
            }
            deliveries.sort_by_cached_key(|held| {
                (!wakes.iter().any(|(_, message)| message.as_ref() == Some(&held.message)), held.message.clone())
            });
            deliveries.truncate(MOST_MESSAGES);
            wakes.retain(|(_, message)| holds(&deliveries, message));
            let mut mail = Vec::new();
            for id in std::collections::BTreeSet::from_iter(deliveries.iter().map(|delivery| &delivery.message)) {
                mail.extend(
                    transaction.message(id)?.map(|message| self.entry(transaction, message, None)).transpose()?,
                );
            }
            let earlier = self.earlier(transaction, &mail)?;
            Ok(Some(Job { item, wakes, mail, earlier, deliveries }))
        })
    }

    /// One readable message opens its whole thread (§9.3).
    fn earlier(&self, transaction: &Transaction<'_>, mail: &[Entry]) -> Result<Vec<Entry>> {
        let mut others = Vec::new();
        for thread in std::collections::BTreeSet::from_iter(mail.iter().map(|entry| &entry.message.thread)) {
            let sql = "SELECT envelope FROM mail_messages WHERE thread = ?1 ORDER BY +number DESC LIMIT ?2";
            for row in transaction.rows(sql, cells![thread, 2 * MOST_MESSAGES as u64])? {
                let message: Message = row.json(0)?;
                if mail.iter().all(|entry| entry.message.id != message.id) {
                    others.push(message);
                }
            }
        }
        others.sort_by(|one, other| one.id.cmp(&other.id));
        let mut bytes = 0;
        let fitting = others.iter().rev().take_while(|message| {
            bytes += message.body.len();
            bytes <= EARLIER_BYTES
        });
        let left_out = others.len() - fitting.count().max(others.len().min(1));
        others.into_iter().skip(left_out).map(|message| self.entry(transaction, message, None)).collect()
    }

    /// `replies` are send inputs.
    pub fn keep_turn(&self, job: &Job, session: &str, replies: &[Value], spent: &Spent) -> Result<()> {
        self.write(|transaction| {
            transaction.set_spent(&job.item.id, spent)?;
            transaction.put_session(session, Some(&job.item.id), false);
            transaction
                .run("UPDATE mail_sessions SET unsent = ?1 WHERE address = ?2", cells![to_json(&replies), session]);
            dequeue(transaction, &job.wakes);
            for delivery in &job.deliveries {
                transaction.advance(delivery, DeliveryState::Pushed, Some(session));
            }
            Ok(())
        })
    }

    pub fn note_spent(&self, job: &Job, spent: &Spent) -> Result<()> {
        self.write(|transaction| transaction.set_spent(&job.item.id, spent))
    }

    /// Takes a turn that failed off the queue, and tells whoever asked for it.
    pub fn fail_turn(&self, job: &Job, reason: &str) -> Result<()> {
        for Entry { message, .. } in job.wakers() {
            self.tell_not_woken(message, &address::task(&job.item.id), reason)?;
        }
        self.write(|transaction| {
            dequeue(transaction, &job.wakes);
            Ok(())
        })
    }

    /// Sends the kept replies of one finished turn, or of all. Their keys make this safe to repeat.
    pub fn send_kept(&self, only: Option<&str>) -> Result<Vec<Message>> {
        let kept = self.read(|transaction| {
            transaction.rows("SELECT address, unsent FROM mail_sessions WHERE unsent IS NOT NULL", Vec::new())
        })?;
        let mut sent = Vec::new();
        for row in kept.iter().filter(|row| only.is_none_or(|session| row.text(0) == session)) {
            for reply in row.json::<Vec<Value>>(1)? {
                sent.push(self.send_reply(&row.text(0), reply)?);
            }
            self.write(|transaction| {
                transaction.run("UPDATE mail_sessions SET unsent = NULL WHERE address = ?1", cells![row.text(0)]);
                Ok(())
            })?;
        }
        Ok(sent)
    }

    /// A turn is paid for, so a reply that a rule refuses goes as a plain one, or else to the owner.
    fn send_reply(&self, session: &str, mut reply: Value) -> Result<Message> {
        let send = |reply: &Value| self.send(&Caller::plain(session), reply).map(|sent| sent.message);
        let is_final = |outcome: &Result<Message>| {
            outcome
                .as_ref()
                .err()
                .is_none_or(|refusal| refusal.field.is_none() && !refusal.is(crate::Code::OutOfProtocol))
        };
        let mut outcome = send(&reply);
        if !is_final(&outcome) && !outcome.as_ref().is_err_and(|refusal| refusal.is(crate::Code::OutOfProtocol)) {
            json::extend(&mut reply, json!({ "kind": "message", "choice": null }));
            outcome = send(&reply);
        }
        if !is_final(&outcome) {
            let refs = super::terms::pointing_to(reply.text_at("/replyTo").unwrap_or_default());
            json::extend(&mut reply, json!({ "to": [self.owner_of(session)?], "replyTo": null, "refs": refs }));
            outcome = send(&reply);
        }
        outcome
    }
}
