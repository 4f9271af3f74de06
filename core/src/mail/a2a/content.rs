//! Between A2A's parts and a message's body and data (§8.2, §8.8).

use serde_json::{Value, json};

use crate::api::mail::Message;
use crate::base::json::Lookup;
use crate::mail::registry::ENVELOPE_URI;
use crate::mail::terms::{self, KIB};

/// The text of some parts, with their URLs as links that nothing here fetches.
pub fn text(parts: &[Value]) -> String {
    let link = |part: &Value| {
        let is_plain = |c: &char| !c.is_control() && !terms::is_break(*c) && !"<>[]\\".contains(*c);
        let plain = |text: &str| String::from_iter(text.chars().filter(is_plain));
        let url = part.text_at("/url")?.replace('[', "%5B").replace(']', "%5D");
        Some(format!("[{}](<{}>)", plain(part.text_at("/filename").unwrap_or("link")), plain(&url)))
    };
    let links = Vec::from_iter(parts.iter().filter_map(link)).join("\n");
    let texts = parts.iter().filter_map(|part| part.at("/text").as_str());
    Vec::from_iter(texts.chain(Some(&*links).filter(|links| !links.is_empty()))).join("\n\n")
}

pub fn data(parts: &[Value]) -> Vec<Value> {
    parts.iter().filter_map(|part| part.get("data").cloned()).collect()
}

/// The `body` and `data` of an input. Wrapping keeps an outsider's data from ever being gate data or a marker.
pub fn received(text: &str, data_parts: &[Value]) -> Value {
    let data = match data_parts {
        [] => return json!({ "body": text }),
        [only] => json!({ ENVELOPE_URI: only }),
        several => json!({ ENVELOPE_URI: several }),
    };
    let body = if terms::is_blank(text) { "(no text)" } else { text };
    if terms::size(&data) > 64 * KIB {
        json!({ "body": format!("{body}\n\n(data part over 64 KiB omitted)") })
    } else {
        json!({ "body": body, "data": data })
    }
}

/// A message as parts. Without the envelope extension, its choices are in the text. A turn's evidence stays here.
pub fn parts(message: &Message, media_type: &str, has_envelope: bool, is_echo: bool) -> Value {
    let choices = message
        .choices
        .as_ref()
        .filter(|_| !has_envelope && !is_echo)
        .map(|all| format!("Choices: {}", all.join(" | ")));
    let choice = message.choice.clone().filter(|_| terms::is_blank(&message.body) || !(has_envelope || is_echo));
    let body = Some(message.body.clone()).filter(|body| !terms::is_blank(body) && Some(body) != choice.as_ref());
    let text = Vec::from_iter([choice, body, choices].into_iter().flatten()).join("\n\n");
    let data = message.data.as_ref().filter(|data| data.at("/type") != "x-onrecord-turn");
    let data = data.map(|data| data.get(ENVELOPE_URI).filter(|_| is_echo).unwrap_or(data));
    let data = data.map(|data| json!({ "data": data, "mediaType": "application/json" }));
    [json!({ "text": text, "mediaType": media_type })].into_iter().chain(data).collect()
}

/// The members of `envelope/v1` that a message has. Its recipients are left out.
pub fn envelope(message: &Message) -> Value {
    let Message { id, thread, from, kind, reply_to, blocking, choices, choice, refs, .. } = message;
    let refs = Vec::from_iter(refs.iter().map(|each| json!({ "type": each.kind, "id": each.id })));
    without_nulls(json!({
        "id": id, "thread": thread, "from": from, "kind": kind, "replyTo": reply_to, "blocking": blocking.then_some(true),
        "choices": choices, "choice": choice, "refs": Some(refs).filter(|refs| !refs.is_empty()),
    }))
}

pub fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}
