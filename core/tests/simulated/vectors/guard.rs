//! The vectors of the guard.

use onrecord_core::vector::Vector;
use serde_json::{Value, json};

use super::stage::Stage;
use crate::guard::{PING, binding, bound, by_mail, playing, troupe};
use crate::mail::office;

fn pinging() -> Value {
    json!({ "text": PING, "messages": [{ "role": "A", "message": "ping", "payload": { "id": "é" } }] })
}

pub fn operations() -> Vec<Vector> {
    let pinged = || Stage::new().then("guard.submit", pinging());
    let lines = [r#"{"role": "B", "message": "pong", "payload": {"id": 2, "word": 1.5}}"#, "{"];
    vec![
        Stage::new().record("guard.check", json!({ "text": PING.replace("in id", "in id, in word"), "mermaid": true })),
        Stage::new().record("guard.submit", pinging()),
        pinged().record("guard.watch", json!({ "system": "Ping", "lines": lines })),
        pinged().record("guard.status", json!({})),
        pinged().record("guard.log", json!({})),
        Stage(office()).record("guard.bind", binding()),
        troupe().record("guard.enact", playing()),
        troupe().then("guard.enact", playing()).record("guard.notify", json!({ "name": "game", "text": "Rain." })),
    ]
}

pub fn refusals() -> Vec<(&'static str, Vector)> {
    let mut unsound = binding();
    unsound["text"] = PING.replace("in id", "in id, in word").into();
    let changed = json!({ "text": PING.replace("pong", "pang") });
    vec![
        ("invalid-protocol", Stage::new().record("guard.check", json!({ "text": "Ping { roles A, }" }))),
        ("unsound-protocol", Stage(office()).record("guard.bind", unsound)),
        ("protocol-changed", Stage::new().then("guard.submit", pinging()).record("guard.submit", changed)),
        ("out-of-protocol", Stage(bound()).record("mail.send", by_mail(json!({ "message": "pong" })))),
    ]
}
