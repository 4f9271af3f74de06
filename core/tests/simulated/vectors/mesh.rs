//! The vectors of the mesh.

use onrecord_core::vector::Vector;
use serde_json::json;

use super::stage::Stage;
use crate::mesh::{CONFIG, PLAN, approved, reviewing, team};
use crate::world::process::Ending;

pub fn operations() -> Vec<Vector> {
    let executed = || approved().then("mesh.execute-this-plan", json!({ "approved_plan": PLAN }));
    let asked = team();
    let question = asked.0.call("mesh.sync", &json!({ "sync_message": "Ask me." })).unwrap();
    let request =
        |channel| json!({ "command": "sync", "mams_channel": channel, "input": { "sync_message": "Hello." } });
    vec![
        team().record("mesh.relay", json!({ "command": "sync", "stdin": r#"{"sync_message": "Ask <<<A.END>>> é."}"# })),
        team().record("mesh.sync", json!({ "sync_message": "Hello." })),
        team().record("mesh.review-this-plan", reviewing(PLAN)),
        approved().record("mesh.execute-this-plan", json!({ "approved_plan": PLAN })),
        approved()
            .record("mesh.execute-this-plan-part", json!({ "approved_plan_part": "First.", "approved_plan": PLAN })),
        executed().record("mesh.review-this-work", json!({ "mams_channel": "reviewer", "work_for_review": "Done." })),
        team().record("mesh.invoke", json!({ "requests": [request("reviewer"), request("default")] })),
        team().record("mesh.configure", json!({ "mams_channels": [{ "name": "governor", "can_mutate": false }] })),
        team().record("mesh.dangerous-new-session", json!({ "user_permission": "Go on.", "target_session_id": "s-9" })),
        team().record("mesh.interrupt", json!({})),
        executed().record("mesh.status", json!({})),
        approved().record("mesh.log", json!({})),
        team().record("mesh.grant", json!({ "gated": false, "reason": "A trial." })),
        asked.record(
            "mesh.answer",
            json!({ "escalation": question["results"][0]["escalation"]["number"], "text": "Yes." }),
        ),
        team().record("mesh.install-skill", json!({ "agent": "codex" })),
    ]
}

/// A turn during which another process asks for it to stop.
fn interrupted() -> Vector {
    let stage = team().then("mesh.sync", json!({ "sync_message": "Hello." }));
    let store = stage.0.machine().databases.only();
    let slow = stage.install("claude", move |_| {
        store
            .execute_batch("UPDATE mesh_channels SET standing = json_set(standing, '$.interrupt', 'Wrong branch.')")
            .unwrap();
        Ending { after_ms: 1000, ..Ending::default() }
    });
    slow.record("mesh.sync", json!({ "sync_message": "Again." }))
}

pub fn refusals() -> Vec<(&'static str, Vector)> {
    let sync = |stage: Stage, message: &str| stage.record("mesh.sync", json!({ "sync_message": message }));
    let execute = |request| approved().record("mesh.execute-this-plan", request);
    vec![
        ("invalid-input", sync(team(), "See [[REF:../secret]].")),
        ("no-workspace", sync(Stage::new(), "Hello.")),
        ("invalid-config", sync(team().put(CONFIG, "{\n\"mams_channels\": [,]}"), "Hello.")),
        ("not-approved", execute(json!({ "approved_plan": format!("{PLAN} And more.") }))),
        ("over-ceiling", execute(json!({ "approved_plan": PLAN, "sandbox_mode": "full-access" }))),
        ("session-lost", sync(team().then("mesh.sync", json!({ "sync_message": "Hello." })), "Forget me.")),
        ("interrupted", interrupted()),
    ]
}
