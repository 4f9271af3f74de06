//! The server's writes, with a mishap at every effect.

use serde_json::{Value, json};

use crate::mail::{every_mishap, office};
use crate::world::Simulation;

pub const CLIENT: &str = "agent:a2a.partner";

/// Gives the new token's secret. The vectors get a short one, which no scan takes for a real credential.
pub fn token(simulation: &Simulation, address: &str) -> String {
    let id = simulation.call("mail.create-token", &json!({ "address": address })).unwrap()["token"]["id"].clone();
    let sql = "UPDATE mail_tokens SET hash = ?1 WHERE id = ?2";
    simulation.machine().databases.only().execute(sql, [&crate::world::sha256(address), id.as_str().unwrap()]).unwrap();
    address.into()
}

pub fn request(secret: &str, line: &str, body: &Value) -> Value {
    let (method, target) = line.split_once(' ').unwrap();
    json!({ "method": method, "target": target, "headers": [format!("Authorization: Bearer {secret}")], "body": body.to_string() })
}

pub fn asking(id: &str) -> Value {
    json!({ "message": { "messageId": id, "role": "ROLE_USER", "parts": [{ "text": "When?" }] } })
}

fn count(simulation: &Simulation, table: &str) -> u32 {
    simulation
        .machine()
        .databases
        .only()
        .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))
        .unwrap()
}

fn handing_off() -> (Simulation, Value) {
    let simulation = office();
    let mut body = asking("once");
    body["message"]["metadata"] =
        json!({ "https://dispatch.foo/a2a/ext/work/v1": { "skill": "handoff", "title": "Cap it" } });
    let request = request(&token(&simulation, CLIENT), "POST /a2a/v1/message:send", &body);
    (simulation, request)
}

#[test]
fn a_declined_handoff_cannot_be_started_while_its_effect_is_due() {
    let (simulation, request) = handing_off();
    simulation.call("server.handle", &request).unwrap();
    let first = |sql| simulation.machine().databases.only().query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
    let gate = first("SELECT id FROM mail_questions WHERE gate = 'task-proposal'");
    let item = first("SELECT item FROM a2a_tasks");
    simulation.machine().databases.hooks.insert("on_answered", None);
    simulation.call("mail.reply", &json!({ "message": gate, "choice": "decline" })).unwrap();
    let refusal = simulation.call("mail.set-item", &json!({ "item": item, "status": "ready" })).unwrap_err();
    assert!(refusal.message.contains("turned down"), "{refusal}");
}

#[test]
fn a_handoff_that_is_sent_again_gives_one_task_one_draft_and_one_gate() {
    every_mishap(handing_off, "server.handle", |simulation, request, _, case| {
        let tables = ["a2a_tasks", "mail_items WHERE id != 'docs'", "mail_questions WHERE gate = 'task-proposal'"];
        let counts = || tables.map(|table| count(simulation, table));
        assert!([[0; 3], [1; 3]].contains(&counts()), "{case}");
        let again = simulation.call("server.handle", request).unwrap();
        assert!(again["body"].as_str().unwrap().contains("TASK_STATE_AUTH_REQUIRED"), "{case}");
        assert_eq!(counts(), [1; 3], "{case}");
    });
}

#[test]
fn a_registration_has_its_gate_and_its_token_or_neither() {
    let start =
        || (office(), json!({ "method": "POST", "target": "/api/agents/register", "body": r#"{"name": "far"}"# }));
    every_mishap(start, "server.handle", |simulation, _, _, case| {
        let counts = ["mail_tokens", "mail_agents WHERE status = 'pending'", "mail_questions"]
            .map(|table| count(simulation, table));
        assert!([[0; 3], [1; 3]].contains(&counts), "{case}");
    });
}

#[test]
fn a_copy_that_stops_half_way_is_never_used_and_can_be_repeated() {
    let source = crate::mail::gated().0;
    let request = json!({ "to": "/in/copy" });
    let gates = |simulation: &Simulation, store: Value| simulation.call("mail.gates", &json!({ "store": store }));
    let expected = gates(&source, Value::Null).unwrap();
    let rehearsal = source.clone();
    rehearsal.call("mail.copy", &request).unwrap();
    let effects = rehearsal.machine().effects.len();
    for at in (0..effects).step_by(13) {
        let simulation = source.clone();
        simulation.machine().mishap = Some((at, crate::world::Mishap::Crash));
        simulation.call("mail.copy", &request).unwrap_err();
        assert!(gates(&simulation, "/in/copy".into()).map_or(true, |found| found["entries"] == json!([])), "{at}");
        simulation.call("mail.copy", &request).unwrap();
        assert_eq!(gates(&simulation, "/in/copy".into()).unwrap(), expected, "{at}");
    }
}
