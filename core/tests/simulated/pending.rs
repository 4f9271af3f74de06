//! One list has all that waits for a person.

use serde_json::{Value, json};

use crate::mesh::{PLAN, approved};
use crate::vectors::stage::{d, solo};
use crate::world::Simulation;

fn pending(world: &Simulation) -> Vec<Value> {
    serde_json::from_value(world.call("app.inbox", &json!({})).unwrap()["pending"].take()).unwrap()
}

#[test]
fn every_area_is_on_the_list_until_it_is_dealt_with() {
    let asking = json!({ "principal": "agent:scout", "to": ["human:owner"], "body": "Which?", "choices": ["a", "b"] });
    let waking = json!({ "principal": "agent:scout", "to": ["task:docs"], "body": "Go.", "wake": "request" });
    let stage = approved()
        .then("mesh.execute-this-plan", json!({ "approved_plan": PLAN }))
        .then("mesh.sync", json!({ "sync_message": "Ask me." }))
        .put("/in/d.json", solo(json!({ "owner_decisions": ["SHIP", "HOLD"] })))
        .then("dialogue.init", json!({ "definition": "/in/d.json", "name": "d" }))
        .then("app.run", d(json!({ "launch": true })))
        .then("mail.set-agent", json!({ "agent": "scout", "status": "approved" }))
        .then("mail.set-item", json!({ "item": "docs", "runtime": "claude" }))
        .then("mail.send", asking)
        .then("mail.send", waking);

    let all = pending(&stage.0);
    let kinds = Vec::from_iter(all.iter().map(|each| each["kind"].as_str().unwrap()));
    assert_eq!(kinds, ["decision", "gate", "question", "mesh-question", "unreviewed-work"]);
    assert_eq!((&all[0]["choices"], &all[0]["command"]), (&json!(["SHIP", "HOLD"]), &json!("onrecord decide d")));
    assert_eq!((&all[2]["choices"], &all[2]["summary"]), (&json!(["a", "b"]), &json!("agent:scout: Which?")));

    let token = stage.0.call("mail.create-token", &json!({ "address": "human:owner", "tier": "decide" })).unwrap();
    let headers = json!([format!("authorization: Bearer {}", token["secret"].as_str().unwrap())]);
    let served =
        stage.0.call("server.handle", &json!({ "method": "GET", "target": "/api/pending", "headers": headers }));
    let body: Value = serde_json::from_str(served.unwrap()["body"].as_str().unwrap()).unwrap();
    assert_eq!(body["pending"], json!(all));

    let question: u64 = all[3]["id"].as_str().unwrap().parse().unwrap();
    let stage = stage
        .then("dialogue.decide", d(json!({ "value": "HOLD" })))
        .then("mail.reply", json!({ "message": all[1]["id"], "choice": "deny", "must_answer": true }))
        .then("mail.reply", json!({ "message": all[2]["id"], "choice": "a", "must_answer": true }))
        .then("mesh.answer", json!({ "escalation": question, "text": "Yes." }))
        .then("mesh.review-this-work", json!({ "mams_channel": "reviewer", "work_for_review": "Done." }));
    assert_eq!(pending(&stage.0), [] as [Value; 0]);
}
