//! The vectors of mail and of its conformance kit.

use onrecord_core::vector::Vector;
use serde_json::{Value, json};

use super::stage::{Stage, printing};
use crate::mail::{gated, office};
use crate::world::process::Launch;

/// A call about the gate that [`gated`] leaves open.
fn about_gate(operation: &str, mut request: Value) -> Vector {
    let (simulation, gate) = gated();
    request["message"] = gate.into();
    Stage(simulation).record(operation, request)
}

/// A folder with one vector, and a shell that plays an adapter which passes it.
fn kit() -> Stage {
    let vector = json!({
        "id": "env.address.bare", "title": "A bare name is no address", "class": "envelope", "level": "MUST", "profile": "core",
        "sections": ["3.1"], "given": {}, "when": [{ "op": "parseAddress", "input": "ana" }],
        "then": { "steps": [{ "ok": false, "error": { "code": "invalid" } }] },
    });
    let adapter = |Launch { input, .. }: Launch<'_>| {
        let answer = Stage::new().0.call("conformance.adapt", &json!({ "line": input })).unwrap();
        printing(answer["line"].as_str().map_or_else(String::new, |line| format!("{line}\n")))
    };
    let file = json!({ "kit": "1.0.0", "class": "envelope", "area": "address", "vectors": [vector] });
    Stage::new().put("/kit/envelope/address.json", file).install("sh", adapter)
}

pub fn operations() -> Vec<Vector> {
    let quiet = || Stage(office());
    let busy = || Stage(gated().0);
    let hooked =
        || busy().with(|machine| machine.databases.hooks.extend([("push", Some(Value::Null)), ("published", None)]));
    let step = json!({ "op": "send", "as": { "address": "human:ana", "canDecide": true }, "input": { "to": ["task:t-aaa001"], "kind": "notice", "body": "Hello." } });
    let line = json!({ "dmp": "run", "vector": { "id": "core.send.one", "given": {}, "when": [step] } });
    vec![
        Stage::new().record(
            "mail.send",
            json!({ "to": ["agent:scout", "human:bo"], "body": "Tide at 6 🌊", "data": { "metres": 1.5 } }),
        ),
        about_gate("mail.reply", json!({ "choice": "Approve" })),
        about_gate("mail.close", json!({ "reason": "overtaken" })),
        about_gate("mail.wait", json!({ "timeout_seconds": 1 })),
        about_gate("mail.thread", json!({})),
        about_gate("mail.read", json!({})),
        busy().record("mail.inbox", json!({ "mark_read": true })),
        busy().record("mail.gates", json!({})),
        quiet().record("mail.join", json!({ "channel": "ops" })),
        quiet().then("mail.join", json!({ "channel": "ops" })).record("mail.leave", json!({ "channel": "ops" })),
        quiet().then("mail.join", json!({ "channel": "ops" })).record("mail.channels", json!({})),
        quiet().record("mail.agents", json!({})),
        quiet().record("mail.register", json!({ "agent": "smith", "client": "an editor" })),
        quiet().record("mail.set-agent", json!({ "agent": "scout", "muted": true })),
        quiet().record("mail.items", json!({})),
        quiet().record("mail.set-item", json!({ "item": "docs", "policy": "allow" })),
        busy().record("mail.wake", json!({ "item": "docs" })),
        hooked().record("mail.start-session", json!({ "session": "s1", "item": "docs" })),
        busy()
            .then("mail.start-session", json!({ "session": "s1", "item": "docs" }))
            .record("mail.end-session", json!({ "session": "s1" })),
        busy().record("mail.recover", json!({})),
        busy()
            .then("mail.send", json!({ "to": ["human:bo"], "body": "Old." }))
            .record("mail.prune", json!({ "older_than_days": 0 })),
        Stage::new().record("mail.configure", json!({ "profile": "dispatch", "owner": "ana" })),
        Stage::new().record("mail.check", json!({ "input": { "to": ["ana"], "kind": "message", "body": "Hello." } })),
        busy().record("app.inbox", json!({})),
        Stage::new().record("conformance.adapt", json!({ "line": line.to_string() })),
        kit().record(
            "conformance.run",
            json!({ "adapter": "adapter", "claims": ["envelope"], "vectors": "/kit", "junit": "/tmp/junit.xml" }),
        ),
    ]
}

pub fn refusals() -> Vec<(&'static str, Vector)> {
    let send = |stage: Stage, request| stage.record("mail.send", request);
    let (simulation, gate) = gated();
    let answered = Stage(simulation).then("mail.reply", json!({ "message": gate, "choice": "deny" }));
    let chatty = Stage(office()).then("mail.configure", json!({ "agent_turns_per_thread_per_hour": 0 }));
    let first = chatty.0.call("mail.send", &json!({ "to": ["agent:scout"], "body": "Hello." })).unwrap();
    let failing = Stage(office()).with(|machine| machine.databases.hooks.extend([("implicit_members", None)]));
    vec![
        ("invalid", send(Stage(office()), json!({ "to": ["human:bo", "bo"], "body": "Hello." }))),
        ("forbidden", send(Stage(office()), json!({ "principal": "agent:stranger" }))),
        ("not-found", about_gate("mail.reply", json!({ "principal": "agent:scout", "choice": "approve" }))),
        ("conflict", answered.record("mail.reply", json!({ "message": gate, "choice": "approve" }))),
        (
            "limited",
            chatty.record(
                "mail.reply",
                json!({ "principal": "agent:scout", "message": first["message"]["id"], "body": "Hi." }),
            ),
        ),
        ("unavailable", send(failing, json!({ "to": ["channel:ops"], "body": "Hello." }))),
        (
            "invalid-kit",
            kit()
                .put("/kit/notes.md", "")
                .record("conformance.run", json!({ "adapter": "adapter", "vectors": "/kit" })),
        ),
    ]
}
