//! What a peer says, as mail from its address. Each event has a key, so none gives two messages (§8.9).

use serde_json::{Value, json};

use super::content;
use super::relay::{Due, Relay};
use super::tasks::TERMINAL;
use crate::api::mail::Route;
use crate::base::json::{self, Lookup};
use crate::base::refusal::{Code, Result};
use crate::base::{digest, text};
use crate::mail::engine::{Caller, Engine};
use crate::mail::input::Origin;
use crate::mail::registry::ENVELOPE_URI;
use crate::mail::store::{cells, to_json};
use crate::mail::terms::pointing_to;
use crate::mail::{address, terms};

/// How long a reply that the breaker has stopped waits to be tried again.
const BREAKER_MS: u64 = 300_000;
/// The least time between two notices of work in progress.
const NOTICE_MS: u64 = 60_000;

fn envelope(message: &Value) -> &Value {
    message.at("/metadata").get(ENVELOPE_URI).unwrap_or(&Value::Null)
}

/// A peer's choices, made to fit.
fn choices(message: &Value) -> Option<Vec<String>> {
    let mut kept = Vec::new();
    for choice in envelope(message).list_at("/choices").iter().filter_map(Value::as_str) {
        let line = choice.replace(terms::is_break, " ");
        let line = line.trim();
        let line = line.split_at(line.floor_char_boundary(200)).0.trim_end().to_owned();
        if !terms::is_blank(&line) && !kept.contains(&line) && kept.len() < 20 {
            kept.push(line);
        }
    }
    Some(kept).filter(|kept| !kept.is_empty())
}

impl Relay {
    fn is_direct(&self, kind: &str) -> bool {
        self.delivery.via == Route::Direct && self.message.kind == kind
    }
}

impl Engine<'_> {
    /// Stores one reply. An answer that comes too late is kept as a notice.
    fn record(
        &self,
        relay: &Relay,
        kind: &str,
        event: &str,
        said: &Value,
        parts: &[Value],
        fallback: &str,
    ) -> Result<()> {
        let text = Some(content::text(parts)).filter(|text| !terms::is_blank(text));
        let data = content::data(parts);
        let mut input =
            content::received(text.as_deref().unwrap_or(if data.is_empty() { fallback } else { "" }), &data);
        let body = terms::cut(input.at("/body").as_str().unwrap_or_default(), "[… truncated]");
        let key = format!("peer {}", digest::sha256(format!("{} {event}", relay.message.id)));
        let asked = &relay.message;
        json::extend(
            &mut input,
            json!({ "to": [asked.from], "replyTo": asked.id, "kind": kind, "body": body, "idempotencyKey": key }),
        );
        if kind == "question" {
            json::extend(&mut input, json!({ "blocking": true, "choices": choices(said) }));
        } else if kind == "answer" {
            let chosen = asked.choices.iter().flatten().find(|choice| envelope(said).at("/choice") == *choice);
            json::extend(&mut input, json!({ "choice": chosen }));
        }
        // Data that is nested too deep must not cost the text.
        if input.get("data").is_some_and(|data| terms::depth(data) > crate::base::limits::JSON_DEPTH) {
            input.as_object_mut().map(|members| members.remove("data"));
        }
        let peer = &relay.delivery.recipient;
        // In one commit with a question, so that its answer always finds the peer's task.
        let outcome = self.post_with(&Caller::Peer(peer.clone()), &input, Origin::Received, &|transaction, message| {
            if message.asks() {
                transaction.run(
                    "UPDATE a2a_relays SET question = ?1, progress = ?2 WHERE message = ?3 AND peer = ?4",
                    cells![message.id, to_json(&relay.progress), asked.id, address::part(peer)],
                );
            }
            Ok(None)
        });
        match outcome {
            Err(refusal) if refusal.is(Code::Conflict) && kind == "answer" => {
                self.record(relay, "notice", event, said, parts, fallback)
            }
            outcome => outcome.map(drop),
        }
    }

    /// A question stays open while a recipient other than this peer may yet answer it.
    fn close_if_open(&self, relay: &Relay, reason: &str) -> Result<()> {
        if relay.message.kind == "question" && self.write(|transaction| transaction.leave_to_others(relay))? {
            return Ok(());
        }
        match self.close(&Caller::System, &relay.message.id, reason) {
            Err(refusal) if refusal.field.is_none() => Err(refusal),
            _ => Ok(()),
        }
    }

    /// Tells the sender, and closes a question that nobody else can answer.
    pub(super) fn give_up(&self, relay: &Relay, reason: &str) -> Result<Due> {
        let message = &relay.message;
        let peer = &relay.delivery.recipient;
        let reason = format!(
            "{peer} did not {} the message: {reason}",
            if relay.progress.task.is_some() { "finish with" } else { "take" }
        );
        let sender = self
            .read(|transaction| transaction.item_of(&message.from))?
            .map_or(message.from.clone(), |item| address::task(&item));
        match self.tell(
            &sender,
            &reason,
            &format!("unrelayed {} {peer}", message.id),
            json!({ "refs": pointing_to(&message.id) }),
        ) {
            Err(refusal) if refusal.field.is_none() => return Err(refusal),
            _ if relay.delivery.via == Route::Direct => self.close_if_open(relay, &reason)?,
            _ => {}
        }
        Ok(None)
    }

    pub(super) fn take_response(&self, relay: &mut Relay, response: &Value) -> Result<Due> {
        let said = response.at("/message");
        let task = response.at("/task");
        relay.progress.context = said.text_at("/contextId").or(task.text_at("/contextId")).map(Into::into);
        relay.progress.task = task.text_at("/id").map(Into::into);
        if relay.progress.task.is_some() {
            return self.take_task(relay, task);
        }
        if !said.is_object() {
            return self.give_up(relay, "its response has neither a task nor a message");
        }
        let kind = if relay.is_direct("question") { "answer" } else { "message" };
        match self.record(relay, kind, "response", said, said.list_at("/parts"), "(no text)") {
            Err(refusal) if refusal.is(Code::Limited) => {
                relay.progress.held = Some(response.clone());
                Ok(Some(self.host.now_ms() + BREAKER_MS))
            }
            Err(refusal) if refusal.field.is_none() => Err(refusal),
            Err(refusal) => self.give_up(relay, &format!("its reply was refused, since {}", refusal.message)),
            Ok(_) => Ok(None),
        }
    }

    pub(super) fn take_task(&self, relay: &mut Relay, task: &Value) -> Result<Due> {
        let now = self.host.now_ms();
        let status = task.at("/status");
        let state = status.text_at("/state").unwrap_or_default().trim_start_matches("TASK_STATE_");
        let event = digest::sha256(format!(
            "{state} {}",
            status.text_at("/message/messageId").or(status.text_at("/timestamp")).unwrap_or_default()
        ));
        // Progress that comes too soon after the last stays unseen, and so is told when the minute is up.
        let is_early = state == "WORKING" && now < relay.progress.told_ms + NOTICE_MS;
        if event != relay.progress.seen && !is_early {
            match self.take_event(relay, state, &event, task) {
                Err(refusal) if refusal.is(Code::Limited) => return Ok(Some(now + BREAKER_MS)),
                Err(refusal) if refusal.field.is_none() => return Err(refusal),
                Err(refusal) => {
                    return self.give_up(relay, &format!("its reply was refused, since {}", refusal.message));
                }
                Ok(()) => (relay.progress.seen, relay.progress.seen_ms) = (event, now),
            }
        }
        // A task that has long been quiet is asked less often.
        Ok((!TERMINAL.contains(&state))
            .then(|| now + (now.saturating_sub(relay.progress.seen_ms) / 10).clamp(500, 60_000)))
    }

    fn take_event(&self, relay: &mut Relay, state: &str, event: &str, task: &Value) -> Result<()> {
        let said = task.at("/status/message");
        let peer = relay.delivery.recipient.clone();
        let now = self.host.now_ms();
        let mut parts = said.list_at("/parts").to_vec();
        let word = state.to_lowercase().replace('_', " ");
        let fallback = format!("The task's state is: {word}.");
        let said_id = said.text_at("/messageId").map(digest::sha256);
        match state {
            "COMPLETED" => {
                let content = |part: &Value| json!([part.at("/text"), part.at("/data"), part.at("/url")]).to_string();
                let in_status = std::collections::BTreeSet::from_iter(parts.iter().map(content));
                let results = task.list_at("/artifacts").iter().flat_map(|artifact| artifact.list_at("/parts"));
                parts.extend(results.filter(|part| !in_status.contains(&content(part))).cloned());
                self.record(
                    relay,
                    if relay.is_direct("question") { "answer" } else { "notice" },
                    event,
                    said,
                    &parts,
                    &fallback,
                )?;
            }
            "INPUT_REQUIRED" => {
                relay.progress.asked = said_id;
                self.record(relay, "question", event, said, &parts, &fallback)?;
            }
            "FAILED" | "REJECTED" | "CANCELED" | "AUTH_REQUIRED" => {
                self.record(relay, "notice", event, said, &parts, &fallback)?;
            }
            // A task that has had its answer may still show its question.
            "WORKING" if !parts.is_empty() && (said_id.is_none() || said_id != relay.progress.asked) => {
                self.record(relay, "notice", event, said, &parts, &fallback)?;
                relay.progress.told_ms = now;
            }
            _ => {}
        }
        let settles = if relay.is_direct("handoff") {
            state == "WORKING" || TERMINAL.contains(&state)
        } else {
            relay.is_direct("question") && state != "COMPLETED" && TERMINAL.contains(&state)
        };
        let reason = format!("{peer} says that its task is {word}: {:?}", text::excerpt(&content::text(&parts), 300));
        if settles { self.close_if_open(relay, reason.trim_end_matches(": \"\"")) } else { Ok(()) }
    }
}
