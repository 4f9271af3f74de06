//! Turns a client's message into a send (§8.4, §8.8).

use serde_json::{Value, json};

use super::extensions;
use crate::api::mail::Sent;
use crate::json::{self, Lookup};
use crate::mail::engine::{Caller, Engine};
use crate::mail::input::{Origin, invalid};
use crate::mail::registry::ENVELOPE_URI;
use crate::mail::wording::{self, KIB};
use crate::refusal::{Code, Result};

pub struct Inbound<'a> {
    pub client: &'a str,
    /// Its `envelope/v1` metadata, or null.
    pub envelope: &'a Value,
    pub text: &'a str,
    pub data_parts: &'a [Value],
    /// The open question that its task is waiting on.
    pub answers: Option<&'a str>,
}

/// Wrapping keeps a client's data from ever being gate data or a marker.
fn content(Inbound { text, data_parts, .. }: &Inbound<'_>) -> Value {
    let data = match data_parts {
        [] => return json!({ "body": text }),
        [only] => json!({ ENVELOPE_URI: only }),
        several => json!({ ENVELOPE_URI: several }),
    };
    let body = if wording::is_blank(text) { "(no text)" } else { text };
    match wording::size(&data) > 64 * KIB {
        true => json!({ "body": format!("{body}\n\n(data part over 64 KiB omitted)") }),
        false => json!({ "body": body, "data": data }),
    }
}

impl Engine<'_> {
    /// A client reaches only the owner.
    pub(crate) fn receive(&self, inbound: &Inbound<'_>) -> Result<Sent> {
        let (envelope, caller, mut input) = (inbound.envelope, Caller::plain(inbound.client), content(inbound));
        extensions::check_envelope(envelope)?;
        json::extend(&mut input, json!({ "refs": envelope.at("/refs") }));
        let fields = if let Some(id) = inbound.answers {
            let question =
                self.read(|transaction| transaction.visible(&transaction.authorize(&caller)?, id, "taskId"))?;
            json!({ "to": [question.from], "kind": "answer", "replyTo": id, "choice": envelope.at("/choice") })
        } else {
            let (kind, owner) = (envelope.text_at("/kind").unwrap_or("question"), self.owner_of(inbound.client)?);
            if kind == "answer" || kind == "handoff" {
                return Err(invalid(
                    "kind",
                    "cannot open an exchange: an answer needs a task, and a handoff the work extension",
                ));
            }
            if let Some(index) = envelope.list_at("/to").iter().position(|to| *to != *owner) {
                return Err(Code::Forbidden.on(format_args!("to[{index}]"), "a client may not write to that address"));
            }
            let asks = kind == "question";
            let choices = Some(envelope.list_at("/choices")).filter(|choices| asks && !choices.is_empty());
            json!({ "to": [owner], "kind": kind, "blocking": asks, "choices": choices, "replyTo": envelope.at("/replyTo") })
        };
        json::extend(&mut input, fields);
        self.post(&caller, &input, Origin::Received)
    }
}
