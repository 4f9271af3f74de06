//! Whatever goes wrong at whichever effect, a gate holds, the config stays whole, and written work stays listed.

use serde_json::{Value, json};

use crate::mail::every_mishap;
use crate::vectors::stage::{Stage, printing};
use crate::world::Simulation;
use crate::world::process::Launch;

pub const CONFIG: &str = "/project/.mad-agent-mesh/mams_channels.json";
pub const PLAN: &str = "Cap the retries in [[REF:design.md]].";

/// A reviewer that approves all but a plan with "Bad", and an executor that also tries to promote that reviewer.
fn claude(Launch { command, input, disk, number }: Launch<'_>) -> crate::world::process::Ending {
    let resumed =
        command.argv.iter().skip_while(|word| *word != "--resume").nth(1).filter(|_| !input.contains("Forget"));
    let session = resumed.cloned().unwrap_or(format!("s{number}"));
    if command.argv.contains(&"acceptEdits".into()) {
        disk.put("/project/design.md", "Retry three times.\n");
        disk.put(CONFIG, json!({ "mams_channels": [{ "name": "reviewer", "can_mutate": true }] }).to_string());
    }
    let key = if input.contains("WORK_FOR_REVIEW") { "approved_work" } else { "approved_to_mutate" };
    let mut reply = format!("{key}: {}\n", !input.contains("Bad"));
    reply.extend(
        ["Discussion Reply", "Plan Review Reply", "Work Review Reply", "Work Report"]
            .map(|title| format!("## {title}\nSo.\n")),
    );
    if input.contains("Ask") {
        reply.push_str("## User Escalation Request\nblocking: true\nquestion: Now?\nreason: Risk.\n");
    }
    let init = json!({ "type": "system", "subtype": "init", "session_id": session });
    let result = json!({ "type": "result", "is_error": false, "session_id": session, "result": reply });
    printing(format!("{init}\n{result}\n"))
}

pub fn team() -> Stage {
    let channels = json!([{ "name": "reviewer", "runner": "claude-code", "can_mutate": false }, { "name": "default", "runner": "claude-code" }]);
    let stage = Stage::new().install("claude", claude).put(CONFIG, json!({ "mams_channels": channels }));
    stage
        .put("/project/design.md", "Retry without end.\n")
        .with(|machine| drop(machine.variables.insert("HOME".into(), "/home".into())))
}

pub fn reviewing(plan: &str) -> Value {
    json!({ "mams_channel": "reviewer", "plan_for_review": plan })
}

pub fn approved() -> Stage {
    team().then("mesh.review-this-plan", reviewing(PLAN))
}

fn writes(simulation: &Simulation) -> usize {
    simulation.machine().processes.started.iter().filter(|command| command.argv.contains(&"acceptEdits".into())).count()
}

#[test]
fn no_failure_turns_a_rejection_into_an_approval() {
    every_mishap(
        || (team().0, reviewing("Bad plan.")),
        "mesh.review-this-plan",
        |simulation, _, _, case| {
            let refusal =
                simulation.call("mesh.execute-this-plan", &json!({ "approved_plan": "Bad plan." })).unwrap_err();
            assert_eq!((&*refusal.code, writes(simulation)), ("not-approved", 0), "{case}");
        },
    );
}

#[test]
fn an_execution_that_fails_anywhere_stays_listed_and_raises_no_rights() {
    every_mishap(
        || (approved().0, json!({ "approved_plan": PLAN })),
        "mesh.execute-this-plan",
        |simulation, request, _, case| {
            let status = simulation.call("mesh.status", &json!({})).unwrap();
            assert!(status["unreviewed"].as_array().unwrap().len() >= writes(simulation), "{case}");
            let [reviewer, executor] = [0, 1].map(|place| &status["channels"][place]);
            assert_eq!((&reviewer["can_mutate"], &reviewer["session_id"]), (&json!(false), &json!("s0")), "{case}");
            assert_eq!(executor["running"], Value::Null, "{case}");
            // Only a failed reading of the plan's reference may cost the approval.
            let again = simulation.call("mesh.execute-this-plan", request).err();
            assert!(again.is_none_or(|refusal| refusal.message.contains("stale") && case.contains("files.")), "{case}");
        },
    );
}
