//! The vectors of the server, and of what else reaches past one machine.

use onrecord_core::vector::Vector;
use serde_json::json;

use super::stage::{Stage, d};
use crate::mail::office;
use crate::peers::{adding, asked, replying, task, with_card};
use crate::server::{CLIENT, asking, request, token};

pub fn operations() -> Vec<Vector> {
    let quiet = || Stage(office());
    let known = || Stage(asked());
    let served = office();
    let revoking = office();
    let answering = asked();
    let secret = token(&served, CLIENT);
    let _ = token(&revoking, "human:ana");
    let id = revoking.call("mail.tokens", &json!({})).unwrap()["tokens"][0]["id"].clone();
    replying(&answering, vec![Some((200, json!({ "task": task("COMPLETED", "At six.") })))]);
    vec![
        quiet().record("mail.create-token", json!({ "address": CLIENT, "recipients": ["human:ana"] })),
        quiet().then("mail.create-token", json!({ "address": "agent:scout" })).record("mail.tokens", json!({})),
        Stage(revoking).record("mail.revoke-token", json!({ "token": id })),
        Stage(with_card(&["203.0.113.7"])).record("mail.add-peer", adding("https://peer.example")),
        known().record("mail.peers", json!({})),
        known().record("mail.remove-peer", json!({ "alias": "tides" })),
        quiet().record("mail.copy", json!({ "to": "/in/copy.sqlite3" })),
        Stage(served).record("server.handle", request(&secret, "POST /a2a/v1/message:send", &asking("one"))),
        Stage(answering).record("server.tend", json!({})),
    ]
}

pub fn refusals() -> Vec<(&'static str, Vector)> {
    let pushed = Stage::ready().with(|machine| {
        let tip = machine.repository.refs["refs/heads/onrecord/d"].clone();
        machine.repository.refs.insert("refs/remotes/origin/onrecord/d".into(), tip);
    });
    let diverged = pushed.amend(|commit| commit.message.insert(0, ' '));
    vec![("diverged", diverged.record("dialogue.decide", d(json!({ "value": "APPROVE" }))))]
}
