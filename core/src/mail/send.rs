//! Sending, in the order of §4.5: all is checked and stored in one transaction, and only then acted on.

use serde_json::{Value, json};

use super::address::{self, Scheme};
use super::engine::{Caller, Engine, Principal};
use super::input::{self, Origin};
use super::recovery::Work;
use super::registry::{BREAKER, CLOSED};
use super::store::{Transaction, cells};
use super::{Screened, ids, terms};
use crate::api::mail::{Delivery, DeliveryState, Hook, Message, Sent, Wake};
use crate::base::json::{self, Lookup};
use crate::base::refusal::{Code, Refusal, Result};

#[allow(clippy::large_enum_variant, reason = "one exists at a time")]
enum Outcome {
    /// With the gate whose effect this call is to apply.
    Stored(Sent, Option<Message>),
    /// The screen turned it down, and has logged that.
    Refused(Refusal),
    /// The breaker stopped a reply. `earlier` is the time of its last notice in that thread.
    Tripped { reply: Message, count: u64, earlier: Option<String>, is_told: bool },
}

type Also<'a> = dyn Fn(&Transaction<'_>, &Message) -> Result<Option<Value>> + 'a;

fn sent(message: Message, deliveries: Vec<Delivery>) -> Sent {
    Sent {
        wait_seconds: None,
        message,
        deliveries,
        unknown: Vec::new(),
        unanswerable: None,
        downgraded: false,
        replayed: false,
        guarded: false,
        gates: Vec::new(),
        woken: Vec::new(),
    }
}

fn replayed(transaction: &Transaction<'_>, first: Message) -> Result<Outcome> {
    let deliveries = transaction.deliveries_of(&first.id)?;
    Ok(Outcome::Stored(Sent { replayed: true, ..sent(first, deliveries) }, None))
}

impl Engine<'_> {
    pub fn send(&self, caller: &Caller, input: &Value) -> Result<Sent> {
        self.post(caller, input, Origin::Local)
    }

    pub fn post(&self, caller: &Caller, input: &Value, origin: Origin) -> Result<Sent> {
        self.post_with(caller, input, origin, &|_, _| Ok(None))
    }

    /// `also` adds to the transaction of a new message, and may give an input for the system to send in it.
    pub(super) fn post_with(&self, caller: &Caller, input: &Value, origin: Origin, also: &Also<'_>) -> Result<Sent> {
        let drawn = self.draw_id();
        let (outcome, sequel) = self.write(|transaction| {
            let outcome = self.store(transaction, &transaction.authorize(caller)?, input, origin, drawn)?;
            let sequel = match &outcome {
                Outcome::Stored(sent, _) if !sent.replayed => also(transaction, &sent.message)?,
                _ => None,
            };
            let system = Principal::new(transaction.profile().system(), true);
            Ok((outcome, sequel.map(|input| self.store(transaction, &system, &input, Origin::Local, 0)).transpose()?))
        })?;
        match outcome {
            Outcome::Stored(sent, _) if sent.replayed => Ok(sent),
            Outcome::Stored(sent, gate) => {
                let sent = self.follow_up(sent, gate.as_ref());
                if let Some(Outcome::Stored(sequel, _)) = sequel {
                    self.follow_up(sequel, None);
                }
                Ok(sent)
            }
            Outcome::Refused(refusal) => Err(refusal),
            Outcome::Tripped { reply, count, earlier, is_told } => {
                let paused = format!(
                    "Agents have sent {count} messages in thread {} this hour; further agent replies are paused.",
                    reply.thread
                );
                if !is_told {
                    // Keyed by the notice before it, so that two refusals at once give one.
                    let key = format!("breaker {} {}", reply.thread, earlier.unwrap_or_default());
                    let notice =
                        json!({ "replyTo": reply.reply_to, "data": { "type": BREAKER, "thread": reply.thread } });
                    let _ = self.owner_of(&reply.from).and_then(|owner| self.tell(&owner, &paused, &key, notice));
                }
                Err(Code::Limited.on("replyTo", paused).hint("A person can still reply."))
            }
        }
    }

    /// A reply to a message's sender, which is the answer if it asks (§4.6). `fields` are the rest of the input.
    /// One that a user typed may have its choice in another letter case, and must not contradict what it implies.
    pub fn reply(&self, caller: &Caller, id: &str, mut fields: Value, is_typed: bool) -> Result<Sent> {
        let target = self.read(|transaction| transaction.visible(&transaction.authorize(caller)?, id, "replyTo"))?;
        let typed = fields.at("/choice").as_str().filter(|_| is_typed).map(str::to_lowercase);
        let mut alike = target.choices.iter().flatten().filter(|choice| Some(choice.to_lowercase()) == typed);
        if let (Some(choice), None) = (alike.next(), alike.next()) {
            json::extend(&mut fields, json!({ "choice": choice }));
        }
        let implied =
            json!({ "to": [target.from], "replyTo": id, "kind": if target.asks() { "answer" } else { "message" } });
        let differs =
            |(key, value): &(&String, &Value)| fields.get(key).is_some_and(|given| !given.is_null() && given != *value);
        if let Some((key, value)) = implied.as_object().into_iter().flatten().find(differs).filter(|_| is_typed) {
            let refusal = input::invalid(key, &format!("of this reply is {value}"));
            return Err(refusal.hint("For any other, send a message with replyTo."));
        }
        json::extend(&mut fields, implied);
        self.send(caller, &fields)
    }

    /// A notice from the system, sent once for each key. `fields` are the rest of the input.
    pub(super) fn tell(&self, to: &str, body: &str, key: &str, mut fields: Value) -> Result<Sent> {
        json::extend(
            &mut fields,
            json!({ "to": [to], "kind": "notice", "body": terms::cut(body, "…"), "idempotencyKey": key }),
        );
        self.send(&Caller::System, &fields)
    }

    pub(super) fn draw_id(&self) -> u128 {
        ids::draw(self.host.now_ms(), &self.world.random(10))
    }

    fn store(
        &self,
        transaction: &Transaction<'_>,
        sender: &Principal,
        input: &Value,
        origin: Origin,
        drawn: u128,
    ) -> Result<Outcome> {
        let profile = transaction.profile();
        let key = input::idempotency_key(input)?;
        if let Some(first) = key.as_deref().map(|key| transaction.keyed(&sender.address, key)).transpose()?.flatten() {
            return replayed(transaction, first);
        }
        let target = input::optional(input.at("/replyTo"), |id| {
            transaction.visible(sender, id.as_str().unwrap_or_default(), "replyTo")
        })?;
        let mut message = input::check(input, sender, target.as_ref(), origin, profile)?;
        let is_automated = !profile.is_authority(&sender.address);
        if let Some(tripped) =
            target.as_ref().filter(|_| is_automated).map(|_| breaker(transaction, &message)).transpose()?.flatten()
        {
            return Ok(tripped);
        }
        let question = target.as_ref().filter(|_| message.kind == "answer");
        question.map_or(Ok(()), |question| require_open(transaction, question))?;
        let downgraded = is_automated && message.urgent && is_over_quota(transaction, &sender.address)?;
        message.urgent &= !downgraded;
        message.id = transaction.new_id("m", drawn);
        message.created_at = transaction.now();
        message.thread = target.as_ref().map_or(&message.id, |target| &target.thread).clone();
        let only = match self.screen(transaction, &mut message, target.as_ref())? {
            Screened::Open => None,
            Screened::Only(addresses) => Some(addresses),
            Screened::Refused(refusal) => return Ok(Outcome::Refused(refusal)),
            Screened::Repeat(first) => {
                let gone =
                    || Outcome::Refused(Code::Conflict.on("data", "it repeats a message that is no longer stored"));
                return transaction
                    .message(&first.unwrap_or_default())?
                    .map_or(Ok(gone()), |first| replayed(transaction, first));
            }
        };
        let guarded = only.is_some();
        let deliveries =
            self.resolve(transaction, &mut message, target.as_ref().filter(|_| !guarded), sender.is_muted, only)?;

        transaction.insert_message(&message, key.as_deref());
        for delivery in &deliveries {
            transaction.insert_delivery(delivery);
            transaction.add_party(&message, &delivery.recipient);
            transaction.queue_relay(&message, delivery);
            self.claim_if_sending(transaction, delivery)?;
        }
        question
            .filter(|asked| asked.kind == "handoff" && message.choice.as_deref() == Some("decline"))
            .map_or(Ok(()), |asked| transaction.withdraw_handoff(asked))?;
        let mut gate = None;
        if let Some(question) = question.filter(|_| !message.is_close(profile))
            && self.can_apply(transaction, question, &message)?
        {
            self.claim(transaction, Work::Effect, &question.id)?;
            gate = Some(question.clone());
        }
        if message.wake == Wake::Request {
            self.claim(transaction, self.wake_work(), &message.id)?;
        }
        let unknown = unknown_recipients(transaction, &deliveries, target.as_ref())?;
        Ok(Outcome::Stored(Sent { downgraded, unknown, guarded, ..sent(message, deliveries) }, gate))
    }

    /// The message is safe by now, so nothing here fails the send: what is left undone is recovery's.
    fn follow_up(&self, mut sent: Sent, gate: Option<&Message>) -> Sent {
        let message = &sent.message;
        let _ = gate.map(|gate| self.apply(gate, message));
        self.publish(message);
        for delivery in &sent.deliveries {
            let _ = self.dispatch(message, delivery);
        }
        if message.wake == Wake::Request {
            let _ = self.handle_wake(message);
            sent.gates = self.raised.take();
        }
        if message.wake == Wake::Request
            || sent.deliveries.iter().any(|delivery| delivery.state == DeliveryState::Sending)
        {
            sent.deliveries =
                self.read(|transaction| transaction.deliveries_of(&message.id)).unwrap_or(sent.deliveries);
        }
        sent
    }

    pub(super) fn publish(&self, message: &Message) {
        self.hook("published", || Hook::Published { message: message.clone() });
    }

    /// Settles a question with no decision, no delivery and no effect (§4.8).
    pub fn close(&self, caller: &Caller, id: &str, reason: &str) -> Result<Message> {
        let drawn = self.draw_id();
        let close = self.write(|transaction| {
            let question =
                transaction.visible(&transaction.require_decider(caller, "close a question")?, id, "replyTo")?;
            if !question.asks() {
                return Err(input::invalid("replyTo", "names no question or handoff, so there is nothing to close"));
            }
            require_open(transaction, &question)?;
            if !matches!(caller, Caller::System) {
                transaction.run("UPDATE a2a_tasks SET declined_at = ?1 WHERE id = ?2", cells![transaction.now(), id]);
            }
            let close = transaction.close(question.clone(), reason, drawn);
            transaction.withdraw_handoff(&question).map(|()| close)
        })?;
        self.publish(&close);
        Ok(close)
    }
}

impl Transaction<'_> {
    pub fn close(&self, question: Message, reason: &str, drawn: u128) -> Message {
        let close = Message {
            id: self.new_id("m", drawn),
            reply_to: Some(question.id),
            from: self.profile().system().into(),
            to: vec![question.from],
            kind: "answer".into(),
            body: terms::cut(&format!("Closed: {reason}"), "…"),
            data: Some(json!({ "type": CLOSED, "reason": crate::base::text::excerpt(reason, 4000) })),
            created_at: self.now(),
            thread: question.thread,
            session: None,
            refs: Vec::new(),
            urgent: false,
            blocking: false,
            choices: None,
            choice: None,
            wake: Wake::None,
        };
        self.insert_message(&close, None);
        close
    }
}

/// A person needs no registration, so one is known by having read some mail, by a token, or by having written the target.
fn unknown_recipients(
    transaction: &Transaction<'_>,
    deliveries: &[Delivery],
    target: Option<&Message>,
) -> Result<Vec<String>> {
    let mut unknown = Vec::new();
    for Delivery { recipient, .. } in deliveries {
        let sql = match address::scheme(recipient) {
            _ if *recipient == transaction.settings.owner || target.is_some_and(|target| target.from == *recipient) => {
                continue;
            }
            Some(Scheme::Human) => {
                "SELECT 1 FROM mail_deliveries WHERE recipient = ?1 AND state IN ('read', 'answered') \
                 UNION ALL SELECT 1 FROM mail_tokens WHERE address = ?1 LIMIT 1"
            }
            Some(Scheme::Agent) => "SELECT 1 FROM mail_agents WHERE address = ?1",
            Some(Scheme::Task) => {
                "SELECT 1 FROM mail_items WHERE id = substr(?1, 6) UNION ALL SELECT 1 FROM mail_sessions WHERE item = substr(?1, 6) LIMIT 1"
            }
            _ => continue,
        };
        if transaction.row(sql, cells![recipient])?.is_none() {
            unknown.push(recipient.clone());
        }
    }
    Ok(unknown)
}

fn require_open(transaction: &Transaction<'_>, question: &Message) -> Result<()> {
    let answered = |answer: Message| -> Refusal {
        let reason = answer.detail("/reason").filter(|_| answer.is_close(transaction.profile()));
        let reason = reason.map(|reason| format!("it has been closed: {}", crate::base::text::excerpt(reason, 200)));
        let chose = answer.choice.map(|choice| format!(" ({choice})")).unwrap_or_default();
        let problem = reason.unwrap_or_else(|| format!("it has been answered already, by {}{chose}", answer.from));
        let refusal = Code::Conflict.on("replyTo", problem);
        refusal.hint(format!("To see the answer: onrecord mail thread {}", question.id))
    };
    transaction.answer_to(&question.id)?.map(answered).map_or(Ok(()), Err)
}

fn is_over_quota(transaction: &Transaction<'_>, sender: &str) -> Result<bool> {
    let sql = "SELECT count(*) FROM mail_messages WHERE sender = ?1 AND urgent = 1 AND created_at >= ?2";
    Ok(transaction.count(sql, cells![sender, transaction.an_hour_ago()])? >= transaction.settings.urgent_per_hour)
}

/// Stops agents that talk among themselves without end (§6.6).
fn breaker(transaction: &Transaction<'_>, reply: &Message) -> Result<Option<Outcome>> {
    let thread = &reply.thread;
    let since = transaction.an_hour_ago();
    let senders = transaction
        .texts("SELECT sender FROM mail_messages WHERE thread = ?1 AND created_at >= ?2", cells![thread, since])?;
    let count = senders.iter().filter(|sender| !transaction.profile().is_authority(sender)).count() as u64;
    if count < transaction.settings.agent_turns_per_thread_per_hour {
        return Ok(None);
    }
    let earlier = transaction
        .texts("SELECT max(created_at) FROM mail_messages WHERE thread = ?1 AND marker = ?2", cells![thread, BREAKER])?
        .pop();
    Ok(Some(Outcome::Tripped {
        reply: reply.clone(),
        count,
        is_told: earlier.as_ref().is_some_and(|time| *time >= since),
        earlier,
    }))
}
