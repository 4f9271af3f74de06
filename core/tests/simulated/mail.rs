//! Whatever goes wrong at whichever effect, no acknowledged mail is lost, and recovery finishes the rest once.

use serde_json::{Value, json};

use crate::vectors::stage::Stage;
use crate::world::{Mishap, Simulation};

/// A store with an approved agent, and a work item that is tied to a runtime.
pub fn office() -> Simulation {
    let stage = Stage::new().then("mail.set-agent", json!({ "agent": "scout", "status": "approved" }));
    stage.then("mail.set-item", json!({ "item": "docs", "runtime": "claude:m-1" })).0
}

fn asking() -> Value {
    json!({ "principal": "agent:scout", "to": ["task:docs"], "kind": "question", "body": "Is it ready?", "wake": "request", "idempotency_key": "k" })
}

/// With the agent's request to wake the work item waiting at a gate, whose id this gives.
pub fn gated() -> (Simulation, String) {
    let simulation = office();
    let gate = simulation.call("mail.send", &asking()).unwrap()["gates"][0].as_str().unwrap().into();
    (simulation, gate)
}

fn kinds(simulation: &Simulation, recipient: &str) -> Vec<String> {
    let states = ["held", "sending", "pushed", "notified", "read", "answered"];
    let page = simulation.call("mail.inbox", &json!({ "recipient": recipient, "states": states })).unwrap();
    let kind = |entry: &Value| format!("{} {}", entry["message"]["kind"], entry["delivery"]["state"]).replace('"', "");
    page["entries"].as_array().unwrap().iter().map(kind).collect()
}

fn launches(simulation: &Simulation) -> usize {
    simulation.machine().processes.started.iter().filter(|command| command.argv[1] == "-p").count()
}

/// Makes a call with each mishap at each of its effects, and has `check` look at what is left.
pub fn every_mishap(
    start: impl Fn() -> (Simulation, Value),
    operation: &str,
    check: impl Fn(&Simulation, &Value, bool, &str),
) {
    let (rehearsal, request) = start();
    rehearsal.call(operation, &request).unwrap();
    let effects = rehearsal.machine().effects.clone();
    for (at, effect) in effects.iter().enumerate() {
        for mishap in [Mishap::Failure, Mishap::LostReply, Mishap::Crash] {
            let (simulation, request) = start();
            simulation.machine().mishap = Some((at, mishap));
            let is_acknowledged = simulation.call(operation, &request).is_ok();
            check(&simulation, &request, is_acknowledged, &format!("{mishap:?} at effect {at}, {effect}"));
        }
    }
}

#[test]
fn a_request_to_wake_raises_one_gate() {
    every_mishap(
        || (office(), asking()),
        "mail.send",
        |simulation, request, is_acknowledged, case| {
            simulation.call("mail.recover", &json!({})).unwrap();
            let again = simulation.call("mail.send", request).unwrap();
            assert!(again["replayed"] == true || !is_acknowledged, "{case}");
            assert_eq!(kinds(simulation, "task:docs"), ["question held"], "{case}");
            assert_eq!(kinds(simulation, "human:owner"), ["question notified"], "{case}");
        },
    );
}

#[test]
fn an_approved_wake_gives_one_answer_and_never_repeats_a_finished_turn() {
    let start = || {
        let (simulation, gate) = gated();
        (simulation, json!({ "message": gate, "choice": "approve", "idempotency_key": "yes" }))
    };
    every_mishap(start, "mail.reply", |simulation, request, _, case| {
        let was_finished = simulation.machine().events.iter().any(|event| event["event"] == "turn-accepted");
        simulation.call("mail.reply", request).unwrap();
        assert_eq!(simulation.call("mail.recover", &json!({})).unwrap()["unapplied"], json!([]), "{case}");
        // A turn that failed is reported to its sender, and waits for a person.
        if kinds(simulation, "agent:scout") == ["notice held"] {
            simulation.call("mail.wake", &json!({ "item": "docs" })).unwrap();
        }
        assert_eq!(kinds(simulation, "task:docs"), ["question answered"], "{case}");
        assert_eq!(
            kinds(simulation, "agent:scout").iter().filter(|kind| *kind != "notice held").collect::<Vec<_>>(),
            ["answer held"],
            "{case}"
        );
        assert!(launches(simulation) <= if was_finished { 1 } else { 2 }, "{case}");
    });
}

#[test]
fn mail_for_a_live_session_is_pushed_or_held_and_never_stuck() {
    let start = || {
        let stage = Stage(office()).then("mail.start-session", json!({ "session": "s1", "item": "docs" }));
        let stage = stage.with(|machine| machine.databases.hooks.extend([("push", Some(Value::Null))]));
        (stage.0, json!({ "to": ["task:docs"], "body": "Hello.", "idempotency_key": "k" }))
    };
    every_mishap(start, "mail.send", |simulation, request, _, case| {
        simulation.call("mail.send", request).unwrap();
        simulation.call("mail.recover", &json!({})).unwrap();
        simulation.call("mail.start-session", &json!({ "session": "s1", "item": "docs" })).unwrap();
        assert_eq!(kinds(simulation, "task:docs"), ["message pushed"], "{case}");
        assert!(!simulation.machine().databases.hook_calls.is_empty(), "{case}");
    });
}

#[test]
fn recovery_leaves_a_living_owner_its_work_until_the_lease_ends() {
    let (simulation, gate) = gated();
    simulation.machine().databases.hooks.insert("on_answered", None);
    let vector = Stage(simulation.clone()).record("mail.reply", json!({ "message": gate, "choice": "deny" }));
    let effects = serde_json::to_value(&vector.effects).unwrap();
    let lock = effects.as_array().unwrap().iter().find(|effect| effect["import"] == "files.lock").unwrap()["arguments"]
        [0]
    .as_str()
    .unwrap();
    simulation.machine().databases.hooks.insert("on_answered", Some(Value::Null));
    simulation.machine().disk.locks.insert(1, lock.into());
    let replayed = || {
        serde_json::from_str::<Value>(&onrecord_core::call(&simulation, "mail.recover", "{}").unwrap()).unwrap()["replayed"].clone()
    };
    assert_eq!(replayed(), 0);
    simulation.machine().clock_ms += 301_000;
    assert_eq!((replayed(), replayed()), (json!(1), json!(0)));
}

#[test]
fn ids_rise_when_the_clock_steps_back() {
    let simulation = office();
    let send = |clock_ms| {
        simulation.machine().clock_ms = clock_ms;
        simulation.call("mail.send", &json!({ "to": ["human:bo"], "body": "Hello." })).unwrap()["message"]["id"]
            .to_string()
    };
    assert!([90_000, 90_000, 5, 5].map(send).is_sorted_by(|earlier, later| earlier < later));
}
