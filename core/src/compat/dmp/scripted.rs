//! The host that a vector describes, and the rows that it starts with.

use std::cell::{Cell, RefCell};

use serde_json::{Value, json};

use crate::api::mail::{Hook, MailSettings, Profile};
use crate::base::json::{self, Lookup};
use crate::base::refusal::{Code, Result};
use crate::base::store::{Parameter, to_json};
use crate::mail::address;
use crate::mail::engine::Host;
use crate::mail::store::Transaction;

pub const CLOCK: &str = "2026-09-23T10:00:00.000Z";

pub struct Scripted {
    /// The vector's `given`, as its `world` steps have changed it.
    given: RefCell<Value>,
    now_ms: Cell<u64>,
    pub calls: RefCell<Vec<Value>>,
}

/// Reads a part of a vector. What this adapter cannot read, it does not support.
pub fn typed<T: serde::de::DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(value).map_err(|error| {
        Code::Unsupported.refuse(format!("cannot read {}: {error}", crate::base::text::excerpt(&value.to_string(), 80)))
    })
}

pub fn text<'v>(value: &'v Value, member: &str) -> &'v str {
    value.get(member).and_then(Value::as_str).unwrap_or_default()
}

pub fn over(mut defaults: Value, given: &Value) -> Value {
    json::extend(&mut defaults, given.clone());
    defaults
}

/// A partial message, with the envelope's defaults.
pub fn envelope(partial: &Value, now: &str) -> Value {
    over(
        json!({ "thread": partial.at("/id"), "refs": [], "urgent": false, "blocking": false, "wake": "none", "createdAt": now }),
        partial,
    )
}

impl Scripted {
    pub fn new(given: &Value) -> Result<Self> {
        let clock = given.text_at("/clock").unwrap_or(CLOCK).parse::<jiff::Timestamp>();
        let now_ms = clock
            .map_err(|error| Code::Unsupported.refuse(format!("cannot read the clock: {error}")))?
            .as_millisecond()
            .unsigned_abs();
        let given = over(json!({ "rulings": {}, "wakeResults": {} }), given);
        Ok(Self { given: given.into(), now_ms: now_ms.into(), calls: RefCell::default() })
    }

    pub fn seed(&self, transaction: &Transaction<'_>) -> Result<()> {
        let given = self.given.borrow();
        let usual = MailSettings::default();
        let settings = MailSettings {
            profile: Profile::Dispatch,
            owner: given.text_at("/owner").map_or(usual.owner, Into::into),
            urgent_per_hour: given.count_at("/limits/urgentPerHour").unwrap_or(usual.urgent_per_hour),
            agent_turns_per_thread_per_hour: given
                .count_at("/limits/agentTurnsPerThreadPerHour")
                .unwrap_or(usual.agent_turns_per_thread_per_hour),
        };
        transaction.run("UPDATE mail_store SET settings = ?1", vec![to_json(&settings).cell()]);
        let texts = |list: &[Value]| Vec::from_iter(list.iter().filter_map(Value::as_str).map(String::from));
        for item in given.list_at("/workItems") {
            for ended in &texts(item.list_at("/sessions")) {
                transaction.put_session(ended, item.text_at("/id"), false);
            }
            if let Some(live) = item.text_at("/liveSession") {
                transaction.put_session(live, item.text_at("/id"), true);
            }
        }
        for session in &texts(given.list_at("/auxSessions")) {
            transaction.put_session(session, None, true);
        }
        for agent in given.list_at("/agents") {
            transaction.put_agent(text(agent, "address"), typed(agent.at("/status"))?, agent.at("/muted") == true);
        }
        for channel in given.list_at("/channels") {
            transaction.add_members(
                text(channel, "name"),
                &Vec::from_iter(channel.list_at("/members").iter().filter_map(Value::as_str)),
            );
        }
        Ok(())
    }

    /// Apart from [`Self::seed`], since these rows depend on the settings that it stores.
    pub fn seed_mail(&self, transaction: &Transaction<'_>) -> Result<()> {
        let given = self.given.borrow();
        let now = transaction.now();
        for message in given.list_at("/store/messages") {
            transaction.insert_message(&typed(&envelope(message, &now))?, None);
        }
        for delivery in given.list_at("/store/deliveries") {
            transaction.insert_delivery(&typed(&over(json!({ "via": "direct", "updatedAt": now }), delivery))?);
        }
        for gate in given.list_at("/store/appliedGates") {
            transaction.run("UPDATE mail_questions SET effect = 'applied' WHERE id = ?1", vec![gate.as_str().cell()]);
        }
        Ok(())
    }

    pub fn change(&self, transaction: &Transaction<'_>, change: &Value) -> Result<()> {
        let (name, value) = change
            .as_object()
            .and_then(|members| members.iter().next())
            .map_or(("", &Value::Null), |(name, value)| (name.as_str(), value));
        let set = |table: &str, member: &str| {
            if let Some(table) = self.given.borrow_mut().get_mut(table) {
                json::extend(table, json!({ text(value, "target"): value.get(member) }));
            }
        };
        match name {
            "startSession" => transaction.put_session(text(value, "session"), value.text_at("/workItem"), true),
            "endSession" => {
                let live = transaction.live_session(&address::task(text(value, "workItem")))?;
                if let Some(session) = &live {
                    transaction.put_session(session, None, false);
                }
            }
            "ruling" => set("rulings", "ruling"),
            "wakeResult" => set("wakeResults", "result"),
            "failPush" | "failOnAnswered" => json::extend(&mut self.given.borrow_mut(), change.clone()),
            "advanceMs" => self.now_ms.set(self.now_ms.get().saturating_add(typed(value)?)),
            "agentStatus" => {
                if let Some((_, muted)) = transaction.standing(text(value, "address"))? {
                    transaction.put_agent(text(value, "address"), typed(value.at("/status"))?, muted);
                }
            }
            _ => return Err(Code::Unsupported.refuse(format!("there is no change called {name:?}"))),
        }
        Ok(())
    }
}

impl Host for Scripted {
    fn offers(&self, _: &str) -> bool {
        true
    }

    fn call(&self, hook: &Hook) -> Result<Value, String> {
        let given = self.given.borrow();
        let note = |call: Value| self.calls.borrow_mut().push(call);
        let listed =
            |table: &str, key: &str| given.get(table).and_then(|table| table.get(key)).cloned().unwrap_or_default();
        let to_session = |name: &str, session: &str, id: &str| {
            note(json!({ "hook": name, "session": session, "message": id }));
            if given.list_at("/failPush").iter().any(|failing| failing == session) {
                Err("scripted".into())
            } else {
                Ok(Value::Null)
            }
        };
        match hook {
            Hook::Push { session, message, .. } => return to_session("push", session, &message.id),
            Hook::Notify { session, message, .. } => return to_session("notify", session, &message.id),
            Hook::NotifyHuman { actor, message } => {
                note(json!({ "hook": "notifyHuman", "actor": actor, "message": message.id }))
            }
            Hook::Published { message } => note(json!({ "hook": "published", "message": message.id })),
            Hook::Decide { target, message } => {
                note(json!({ "hook": "decide", "target": target, "message": message.id }));
                return Ok(listed("rulings", target));
            }
            Hook::Wake { target, message } => {
                note(json!({ "hook": "wake", "target": target, "message": message.id }));
                if let result = listed("wakeResults", target)
                    && result.at("/ok") == false
                {
                    return Err(text(&result, "reason").into());
                }
            }
            Hook::OnAnswered { question, answer } => {
                note(json!({ "hook": "onAnswered", "question": question.id, "answer": answer.id }));
                if given.at("/failOnAnswered") == true {
                    return Err("scripted".into());
                }
                if question.gate_data() == Some("wake") && answer.choice.as_deref() == Some("approve") {
                    note(
                        json!({ "hook": "wake", "target": question.detail("/target"), "message": question.detail("/message") }),
                    );
                }
                // The kit scripts the whole effect.
                return Ok(true.into());
            }
            Hook::Owner { .. } => {}
            Hook::ImplicitMembers { channel } => return Ok(listed("implicit", channel)),
            Hook::External { address } => return Ok(listed("external", address)),
            Hook::AdmitExternal { recipient, message } => {
                if !listed("external", recipient).is_null() {
                    note(json!({ "hook": "admitExternal", "recipient": recipient, "message": message.id }));
                }
                return Ok("deliver".into());
            }
        }
        Ok(Value::Null)
    }

    fn now_ms(&self) -> u64 {
        self.now_ms.get()
    }
}
